// Package sums adds up products of two vectors of equal length, with AVX2
// where the processor has it. Two float32 vectors may be summed in float32.
package sums

//go:generate go run -C ../../../internal/asmgen ./sums -pkg sums -out ../../vector/internal/sums/avx2_amd64.s -stubs ../../vector/internal/sums/avx2_amd64.go

// Float is the type of a vector's elements.
type Float interface{ float32 | float64 }

// Loops holds the sums for one pair of element types. Each of them needs b to
// be at least as long as a.
type Loops[A, B Float] struct {
	// Dot sums a[i]*b[i].
	Dot func(a []A, b []B) float64
	// SquaredDistance sums the squares of a[i]-b[i].
	SquaredDistance func(a []A, b []B) float64
	// Products returns the three dot products of a and b from one pass.
	Products func(a []A, b []B) (ab, aa, bb float64)
}

// Portable returns the loops that run on every processor. They sum in float64.
func Portable[A, B Float]() Loops[A, B] {
	return Loops[A, B]{dot[A, B], squaredDistance[A, B], products[A, B]}
}

// The fastest loops that this processor has for each pair of types.
var (
	Singles = Portable[float32, float32]()
	Mixed   = Portable[float32, float64]()
	Doubles = Portable[float64, float64]()
)

func dot[A, B Float](a []A, b []B) float64 {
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

func products[A, B Float](a []A, b []B) (ab, aa, bb float64) {
	b = b[:len(a)]
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab += x * y
		aa += x * x
		bb += y * y
	}
	return ab, aa, bb
}
