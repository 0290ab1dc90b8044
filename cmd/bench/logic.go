package main

// The work on each row, which Pintail's functions and their rivals share.

func linear(x, y float64) float64 { return x*2 + y }

// appendUpper appends s with its ASCII letters in upper case.
func appendUpper(buffer []byte, s string) []byte {
	start := len(buffer)
	buffer = append(buffer, s...)
	added := buffer[start:]
	for i, c := range added {
		added[i] = upperCase[c]
	}
	return buffer
}

var upperCase = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
		if 'a' <= c && c <= 'z' {
			table[c] -= 'a' - 'A'
		}
	}
	return table
}()

// byteSum adds up the bytes of s.
func byteSum(s string) (sum int64) {
	for i := range len(s) {
		sum += int64(s[i])
	}
	return sum
}

func total(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

// boxedTotal is total on a list as duckdb-go gives it.
func boxedTotal(list any) (sum float64) {
	for _, v := range list.([]any) {
		sum += v.(float64)
	}
	return sum
}

func half(i int) float64 { return float64(i) / 2 }

// churn stands for real work: a chain of some fifty dependent steps.
func churn(i int) float64 {
	state := uint64(i)
	for range 16 {
		state = (state ^ state>>29) * 0x9e3779b97f4a7c15
	}
	return float64(state >> 44)
}
