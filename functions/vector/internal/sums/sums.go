// Package sums adds up products of vectors, a batch at a time, with AVX2
// where the processor has it. Two float32 vectors may be summed in float32.
package sums

//go:generate go run -C ../../../internal/asmgen ./sums -pkg sums -out ../../vector/internal/sums/avx2_amd64.s -stubs ../../vector/internal/sums/avx2_amd64.go

// Float is the type of a vector's elements.
type Float interface{ float32 | float64 }

// Loops holds the sums for one pair of element types. Each sets out[i] from the
// vectors a[i] and b[i], up to the end of the shorter one. All three arguments
// have the same number of rows.
type Loops[A, B Float] struct {
	// Dot sums the products of the elements.
	Dot func(out []float64, a [][]A, b [][]B)
	// SquaredDistance sums the squares of their differences.
	SquaredDistance func(out []float64, a [][]A, b [][]B)
	// Products gives a·b, a·a and b·b from one pass.
	Products func(out [][3]float64, a [][]A, b [][]B)
}

// Portable returns the loops that run on every processor. They sum in float64.
func Portable[A, B Float]() Loops[A, B] {
	return Loops[A, B]{eachRow(Dot[A, B]), eachRow(squaredDistance[A, B]), eachRow(products[A, B])}
}

func eachRow[A, B Float, Sum any](sum func([]A, []B) Sum) func([]Sum, [][]A, [][]B) {
	return func(out []Sum, a [][]A, b [][]B) {
		for i := range out {
			n := min(len(a[i]), len(b[i]))
			out[i] = sum(a[i][:n], b[i][:n])
		}
	}
}

// The fastest loops that this processor has for each pair of types.
var (
	Singles = Portable[float32, float32]()
	Mixed   = Portable[float32, float64]()
	Doubles = Portable[float64, float64]()
)

// Dot returns the dot product of two vectors of equal length, summed in float64.
func Dot[A, B Float](a []A, b []B) float64 {
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += float64(a[0]) * float64(b[0])
		s1 += float64(a[1]) * float64(b[1])
		s2 += float64(a[2]) * float64(b[2])
		s3 += float64(a[3]) * float64(b[3])
	}
	for i, x := range a {
		s0 += float64(x) * float64(b[i])
	}
	return s0 + s1 + s2 + s3
}

func squaredDistance[A, B Float](a []A, b []B) float64 {
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += square(float64(a[0]) - float64(b[0]))
		s1 += square(float64(a[1]) - float64(b[1]))
		s2 += square(float64(a[2]) - float64(b[2]))
		s3 += square(float64(a[3]) - float64(b[3]))
	}
	for i, x := range a {
		s0 += square(float64(x) - float64(b[i]))
	}
	return s0 + s1 + s2 + s3
}

func square(x float64) float64 { return x * x }

func products[A, B Float](a []A, b []B) [3]float64 {
	var ab, aa, bb float64
	b = b[:len(a)]
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab += x * y
		aa += x * x
		bb += y * y
	}
	return [3]float64{ab, aa, bb}
}
