package kernels

// The work on each row. Loops are not inlined, so that every way runs the same machine code.

// Linear is the cheapest work on two numbers.
func Linear(x, y float64) float64 { return x*2 + y }

// LinearAll is Linear for each row of z.
//
//go:noinline
func LinearAll(z, x, y []float64) {
	x, y = x[:len(z)], y[:len(z)]
	for i := range z {
		z[i] = Linear(x[i], y[i])
	}
}

// Upper fills dst with s, its ASCII letters in upper case.
//
//go:noinline
func Upper(dst []byte, s string) {
	dst = dst[:len(s)]
	for i := range dst {
		dst[i] = upperCase[s[i]]
	}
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

// ByteSum adds up the bytes of s.
//
//go:noinline
func ByteSum(s string) (sum int64) {
	for i := range len(s) {
		sum += int64(s[i])
	}
	return sum
}

// Total adds up a list.
//
//go:noinline
func Total(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

func nestedTotal(lists [][]float64) (sum float64) {
	for _, list := range lists {
		sum += Total(list)
	}
	return sum
}

// AddTo adds a column to the sums of its rows.
//
//go:noinline
func AddTo(sums, column []float64) {
	for i, v := range column[:len(sums)] {
		sums[i] += v
	}
}

// Half is the value that the table function halves gives for row i.
func Half(i int) float64 { return float64(i) / 2 }

// churn stands for real work: a chain of some fifty dependent steps.
func churn(i int) float64 {
	state := uint64(i)
	for range 16 {
		state = (state ^ state>>29) * 0x9e3779b97f4a7c15
	}
	return float64(state >> 44)
}

// Mean is the state of every aggregate.
type Mean struct {
	Sum   float64
	Count int64
}

// Add adds one value.
func (m *Mean) Add(x float64) { m.Sum, m.Count = m.Sum+x, m.Count+1 }

// Merge adds the values of another state.
func (m *Mean) Merge(from *Mean) { m.Sum, m.Count = m.Sum+from.Sum, m.Count+from.Count }

// Result returns the mean.
func (m *Mean) Result() float64 { return m.Sum / float64(m.Count) }
