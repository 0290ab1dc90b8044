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
	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/functions/vector/internal/sums"
)

// Defs returns the definitions of the vector functions.
func Defs() []ext.Def {
	return []ext.Def{
		ext.Kernel("vec_dot", dot.kernel).Doc(
			"Dot product of two lists or arrays of numbers.",
			"SELECT vec_dot([1, 2, 3]::FLOAT[3], [4, 5, 6]::FLOAT[3])"),
		ext.Kernel("vec_cosine", cosine.kernel).Doc(
			"Cosine similarity of two lists or arrays of numbers, from -1 to 1. It is NULL if either is empty or all zeros.",
			"SELECT vec_cosine([3, 4]::FLOAT[], [4, 3]::FLOAT[])"),
		ext.Kernel("vec_l2", l2.kernel).Doc(
			"Euclidean distance between two lists or arrays of numbers.",
			"SELECT vec_l2([0, 0]::DOUBLE[], [3, 4]::DOUBLE[])"),
	}
}

type pairs struct {
	A, B adapt.Floats
	// An unexported field lasts from one call to the next on a thread.
	products [][3]float64
}

// A measure is one of the functions. Each is symmetric in its arguments.
type measure int

const (
	dot measure = iota
	cosine
	l2
)

func (m measure) kernel(in *pairs, out *adapt.Vec[float64]) error {
	switch a, b := &in.A, &in.B; {
	case a.F32 != nil && b.F32 != nil:
		return batch[float32, float32]{sums.Singles, a.F32, b.F32, out}.compute(m, &in.products)
	case a.F32 != nil:
		return batch[float32, float64]{sums.Mixed, a.F32, b.F64, out}.compute(m, &in.products)
	case b.F32 != nil:
		return batch[float32, float64]{sums.Mixed, b.F32, a.F64, out}.compute(m, &in.products)
	default:
		return batch[float64, float64]{sums.Doubles, a.F64, b.F64, out}.compute(m, &in.products)
	}
}
