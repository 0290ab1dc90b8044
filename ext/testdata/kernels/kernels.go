// Package kernels imports adapt alone.
package kernels

import "github.com/pintail-go/pintail/adapt"

func Sum(a, b *adapt.Vec[int32]) (sum int32) {
	for i := range a.Validity.ValidRows() {
		if !b.IsNull(i) {
			sum += a.Values[i]
		}
	}
	return sum
}
