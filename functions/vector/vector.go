// Package vector compares embeddings.
//
//	vec_dot(a, b) -> DOUBLE
//	vec_cosine(a, b) -> DOUBLE
//	vec_l2(a, b) -> DOUBLE
//
// Each argument is a LIST or an ARRAY of any size. FLOAT and DOUBLE elements are
// read in place, in any mix, and other numbers are converted. Two FLOAT vectors
// may be summed in FLOAT precision. Unequal lengths and NULL elements are errors.
package vector

import (
	"fmt"
	"math"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/functions/vector/internal/sums"
)

// Defs returns the definitions of the vector functions.
func Defs() []ext.Def {
	return []ext.Def{
		ext.Kernel("vec_dot", measures{dot[float32, float32], dot[float32, float64], dot[float64, float64]}.kernel).Doc(
			"Dot product of two lists or arrays of numbers.",
			"SELECT vec_dot([1, 2, 3]::FLOAT[3], [4, 5, 6]::FLOAT[3])"),
		ext.Kernel("vec_cosine", measures{cosine[float32, float32], cosine[float32, float64], cosine[float64, float64]}.kernel).Doc(
			"Cosine similarity of two lists or arrays of numbers, from -1 to 1. It is NULL if either is empty or all zeros.",
			"SELECT vec_cosine([3, 4]::FLOAT[], [4, 3]::FLOAT[])"),
		ext.Kernel("vec_l2", measures{l2[float32, float32], l2[float32, float64], l2[float64, float64]}.kernel).Doc(
			"Euclidean distance between two lists or arrays of numbers.",
			"SELECT vec_l2([0, 0]::DOUBLE[], [3, 4]::DOUBLE[])"),
	}
}

type pairs struct{ A, B adapt.Floats }

// A measure compares two vectors of equal length, if it is defined for them.
type measure[A, B sums.Float] func(loops *sums.Loops[A, B], a []A, b []B) (value float64, defined bool)

// measures is one symmetric measure for each mix of element types.
type measures struct {
	singles measure[float32, float32]
	mixed   measure[float32, float64]
	doubles measure[float64, float64]
}

func (m measures) kernel(in *pairs, out *adapt.Vec[float64]) error {
	switch a, b := &in.A, &in.B; {
	case a.F32 != nil && b.F32 != nil:
		return m.singles.eachRow(&sums.Singles, a.F32, b.F32, out)
	case a.F32 != nil:
		return m.mixed.eachRow(&sums.Mixed, a.F32, b.F64, out)
	case b.F32 != nil:
		return m.mixed.eachRow(&sums.Mixed, b.F32, a.F64, out)
	default:
		return m.doubles.eachRow(&sums.Doubles, a.F64, b.F64, out)
	}
}

func (m measure[A, B]) eachRow(loops *sums.Loops[A, B], a [][]A, b [][]B, out *adapt.Vec[float64]) error {
	for i := range out.Values {
		if out.IsNull(i) {
			continue
		}
		if x, y := len(a[i]), len(b[i]); x != y {
			return fmt.Errorf("the vectors have unequal lengths, %d and %d; both need the same number of elements", min(x, y), max(x, y))
		}
		var defined bool
		if out.Values[i], defined = m(loops, a[i], b[i]); !defined {
			out.SetNull(i)
		}
	}
	return nil
}

func dot[A, B sums.Float](loops *sums.Loops[A, B], a []A, b []B) (float64, bool) {
	// Sparse vectors often give 0, so that is trusted even though it may be an underflow.
	if sum := loops.Dot(a, b); sum == 0 || inSafeRange(math.Abs(sum)) {
		return sum, true
	}
	return sums.Portable[A, B]().Dot(a, b), true
}

func cosine[A, B sums.Float](loops *sums.Loops[A, B], a []A, b []B) (float64, bool) {
	ab, aa, bb := loops.Products(a, b)
	if !inSafeRange(aa) || !inSafeRange(bb) {
		ab, aa, bb = scaledProducts(a, b)
	}
	return max(-1, min(ab/math.Sqrt(aa*bb), 1)), aa != 0 && bb != 0
}

func l2[A, B sums.Float](loops *sums.Loops[A, B], a []A, b []B) (float64, bool) {
	if sum := loops.SquaredDistance(a, b); inSafeRange(sum) {
		return math.Sqrt(sum), true
	}
	var length float64
	for i := range a {
		if step := float64(a[i]) - float64(b[i]); math.IsNaN(step) {
			return step, true
		} else if step != 0 {
			length = math.Hypot(length, step)
		}
	}
	return length, true
}

// inSafeRange reports whether a positive sum has lost nothing to overflow or
// underflow, even if it was added up in float32.
func inSafeRange(sum float64) bool { return sum > 1e-30 && sum < 1e37 }

// scaledProducts is Products for a and b each divided by its greatest magnitude.
func scaledProducts[A, B sums.Float](a []A, b []B) (ab, aa, bb float64) {
	scaleA, scaleB := math.SmallestNonzeroFloat64, math.SmallestNonzeroFloat64
	for i := range a {
		scaleA, scaleB = max(scaleA, math.Abs(float64(a[i]))), max(scaleB, math.Abs(float64(b[i])))
	}
	for i := range a {
		x, y := float64(a[i])/scaleA, float64(b[i])/scaleB
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab, aa, bb
}
