//go:build !purego

package sums

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		Singles = Loops[float32, float32]{dot32x32, squaredDistance32x32, products32x32}
		Mixed = Loops[float32, float64]{dot32x64, squaredDistance32x64, products32x64}
		Doubles = Loops[float64, float64]{dot64x64, squaredDistance64x64, products64x64}
	}
}
