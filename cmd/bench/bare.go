package main

import (
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/cmd/bench/kernels"
)

// The work of package kernels as bare functions, which are the floor of each way to call it.

var (
	bareLinear = peer.Bare{Arguments: 2, Leaf: mapping.TypeDouble, Result: mapping.TypeDouble, Code: func(b *peer.Batch) {
		kernels.LinearAll(peer.Output[float64](b), peer.Input[float64](b, 0), peer.Input[float64](b, 1))
	}}
	bareMean = peer.Bare{Form: peer.AsMean, Arguments: 1, Leaf: mapping.TypeDouble, Result: mapping.TypeDouble, Code: func(b *peer.Batch) {
		addValid(b, peer.Input[float64](b, 0))
	}}
	bareUpper = peer.Bare{Arguments: 1, Leaf: mapping.TypeVarchar, Result: mapping.TypeVarchar, Code: func(b *peer.Batch) {
		b.Rewrite(kernels.Upper)
	}}

	bareByteSum, bareByteSumMean = bareFold(peer.Bare{Arguments: 1, Leaf: mapping.TypeVarchar, Result: mapping.TypeBigInt}, func(b *peer.Batch, sums []int64) {
		texts := peer.Input[peer.Slot](b, 0)
		for i := range b.Rows().ValidRows() {
			sums[i] = kernels.ByteSum(texts[i].String())
		}
	})
	bareTotal, bareTotalMean = bareFold(onDoubles(1, 1), func(b *peer.Batch, sums []float64) {
		items := peer.Input[float64](b, 1)
		for i, list := range peer.Input[peer.Span](b, 0)[:len(sums)] {
			sums[i] = kernels.Total(items[list.Offset:][:list.Length])
		}
	})
	bareNested, bareNestedMean = bareFold(onDoubles(1, 2), func(b *peer.Batch, sums []float64) {
		lists, items := peer.Input[peer.Span](b, 1), peer.Input[float64](b, 2)
		for i, outer := range peer.Input[peer.Span](b, 0)[:len(sums)] {
			sum := 0.0
			for _, list := range lists[outer.Offset:][:outer.Length] {
				sum += kernels.Total(items[list.Offset:][:list.Length])
			}
			sums[i] = sum
		}
	})
	bareAcross, bareAcrossMean = bareFold(onDoubles(50, 0), func(b *peer.Batch, sums []float64) {
		clear(sums)
		for c := range 50 {
			kernels.AddTo(sums, peer.Input[float64](b, c))
		}
	})
)

func onDoubles(arguments, depth int) peer.Bare {
	return peer.Bare{Arguments: arguments, Depth: depth, Leaf: mapping.TypeDouble, Result: mapping.TypeDouble}
}

// bareFold returns a scalar whose results fold works out, and the aggregate that takes their mean.
func bareFold[T int64 | float64](signature peer.Bare, fold func(*peer.Batch, []T)) (scalar, mean peer.Bare) {
	scalar, mean = signature, signature
	scalar.Code = func(b *peer.Batch) { fold(b, peer.Output[T](b)) }
	mean.Form, mean.Result, mean.Code = peer.AsMean, mapping.TypeDouble, func(b *peer.Batch) {
		results := peer.Scratch[T](b)
		fold(b, results)
		addValid(b, results)
	}
	return scalar, mean
}

func addValid[T int64 | float64](b *peer.Batch, values []T) {
	var m kernels.Mean
	for i := range b.Rows().ValidRows() {
		m.Add(float64(values[i]))
	}
	peer.State[kernels.Mean](b).Merge(&m)
}

func bareFunction(name string, f peer.Bare) need {
	return need{name, func(l *lab) error {
		release, err := f.Register(l.conn, name)
		l.onClose(release)
		return err
	}}
}
