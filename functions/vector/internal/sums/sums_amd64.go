//go:build !purego

package sums

import "golang.org/x/sys/cpu"

// lanes is a number of elements that fills whole registers in every loop.
const lanes = 8

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		Singles = anyLength(Loops[float32, float32]{dot32x32, squaredDistance32x32, products32x32})
		Mixed = anyLength(Loops[float32, float64]{dot32x64, squaredDistance32x64, products32x64})
		Doubles = anyLength(Loops[float64, float64]{dot64x64, squaredDistance64x64, products64x64})
	}
}

// anyLength completes loops that read only whole registers and check no bounds.
func anyLength[A, B Float](whole Loops[A, B]) Loops[A, B] {
	return Loops[A, B]{
		Dot: func(a []A, b []B) float64 {
			n := len(a) &^ (lanes - 1)
			return whole.Dot(a[:n], b[:n]) + dot(a[n:], b[n:])
		},
		SquaredDistance: func(a []A, b []B) float64 {
			n := len(a) &^ (lanes - 1)
			return whole.SquaredDistance(a[:n], b[:n]) + squaredDistance(a[n:], b[n:])
		},
		Products: func(a []A, b []B) (float64, float64, float64) {
			n := len(a) &^ (lanes - 1)
			ab, aa, bb := whole.Products(a[:n], b[:n])
			restAB, restAA, restBB := products(a[n:], b[n:])
			return ab + restAB, aa + restAA, bb + restBB
		},
	}
}
