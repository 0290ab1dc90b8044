package vector

import (
	"fmt"
	"math"
	"slices"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/functions/vector/internal/sums"
)

// A batch is a kernel's call once the element types are known. Each measure
// sums all rows at once, then goes back over the few whose sums it cannot trust.
type batch[A, B sums.Float] struct {
	loops sums.Loops[A, B]
	a     [][]A
	b     [][]B
	out   *adapt.Vec[float64]
}

func (v batch[A, B]) compute(m measure, scratch *[][3]float64) error {
	for i := range v.a {
		if x, y := len(v.a[i]), len(v.b[i]); x != y && !v.out.IsNull(i) {
			return fmt.Errorf("the vectors have unequal lengths, %d and %d; both need the same number of elements", min(x, y), max(x, y))
		}
	}
	switch m {
	case dot:
		v.dots()
	case l2:
		v.distances()
	case cosine:
		*scratch = slices.Grow((*scratch)[:0], len(v.a))[:len(v.a)]
		v.cosines(*scratch)
	}
	return nil
}

// inSafeRange reports whether a positive sum has lost nothing to overflow or
// underflow, even if it was added up in float32.
func inSafeRange(sum float64) bool { return sum > 1e-30 && sum < 1e37 }

func (v batch[A, B]) dots() {
	v.loops.Dot(v.out.Values, v.a, v.b)
	for i, sum := range v.out.Values {
		// Sparse vectors often give 0, so that is trusted even though it may be an underflow.
		if sum != 0 && !inSafeRange(math.Abs(sum)) && !v.out.IsNull(i) {
			v.out.Values[i] = sums.Dot(v.a[i], v.b[i])
		}
	}
}

func (v batch[A, B]) distances() {
	v.loops.SquaredDistance(v.out.Values, v.a, v.b)
	for i, sum := range v.out.Values {
		if inSafeRange(sum) {
			v.out.Values[i] = math.Sqrt(sum)
		} else if !math.IsNaN(sum) && !v.out.IsNull(i) {
			v.out.Values[i] = scaledDistance(v.a[i], v.b[i])
		}
	}
}

func (v batch[A, B]) cosines(products [][3]float64) {
	v.loops.Products(products, v.a, v.b)
	for i := range products {
		ab, aa, bb := products[i][0], products[i][1], products[i][2]
		if !inSafeRange(aa) || !inSafeRange(bb) {
			if v.out.IsNull(i) {
				continue
			}
			if ab, aa, bb = scaledProducts(v.a[i], v.b[i]); aa == 0 || bb == 0 {
				v.out.SetNull(i)
			}
		}
		similarity := ab / math.Sqrt(aa*bb)
		if math.Abs(similarity) > 1 {
			similarity = math.Copysign(1, similarity)
		}
		v.out.Values[i] = similarity
	}
}

// scaledDistance never squares a number, so it has the whole range of float64.
func scaledDistance[A, B sums.Float](a []A, b []B) (length float64) {
	for i := range a {
		if step := float64(a[i]) - float64(b[i]); step != 0 {
			length = math.Hypot(length, step)
		}
	}
	return length
}

// scaledProducts first divides each vector by its greatest magnitude.
func scaledProducts[A, B sums.Float](a []A, b []B) (ab, aa, bb float64) {
	var scaleA, scaleB float64
	for i := range a {
		scaleA, scaleB = max(scaleA, math.Abs(float64(a[i]))), max(scaleB, math.Abs(float64(b[i])))
	}
	if scaleA == 0 || scaleB == 0 {
		return 0, 0, 0
	}
	for i := range a {
		x, y := float64(a[i])/scaleA, float64(b[i])/scaleB
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab, aa, bb
}
