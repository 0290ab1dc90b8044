package main

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/pintail-go/pintail/adapt"
)

// A fingerprint is a hash of a column's values and NULLs, whatever their layout.
type fingerprint struct{ InOrder, InAnyOrder uint64 }

func digest(column arrow.Array) (f fingerprint) {
	hash := hasher(column)
	for i := range column.Len() {
		h := hash(i)
		f.InOrder, f.InAnyOrder = mix(f.InOrder, h), f.InAnyOrder+mix(h, 0)
	}
	return f
}

func mix(sum, value uint64) uint64 { return (sum^sum>>31)*0x9e3779b97f4a7c15 + value + 1 }

func hasher(column arrow.Array) func(row int) uint64 {
	hash := func(i int) uint64 { return xxh3.HashString(column.ValueStr(i)) }
	switch c := column.(type) {
	case *array.Int64:
		hash = func(i int) uint64 { return uint64(c.Value(i)) }
	case *array.Float64:
		hash = func(i int) uint64 { return math.Float64bits(c.Value(i)) }
	case array.ListLike:
		item := hasher(c.ListValues())
		hash = func(i int) (sum uint64) {
			for j, end := c.ValueOffsets(i); j < end; j++ {
				sum = mix(sum, item(int(j)))
			}
			return sum
		}
	}
	return func(i int) uint64 {
		if column.IsNull(i) {
			return math.MaxUint64
		}
		return hash(i)
	}
}

// digests is the answer of whatever produces columns: the digest of each, by name.
type digests map[string]fingerprint

func digestOfFrame(frame any) deferred {
	return func() (any, error) {
		batch, err := adapt.ToRecord(frame)
		if err != nil {
			return nil, err
		}
		defer batch.Release()
		return digestOfBatch(batch), nil
	}
}

func digestOfBatch(batch arrow.RecordBatch) digests {
	sums := digests{}
	for i, column := range batch.Columns() {
		sums[batch.ColumnName(i)] = digest(column)
	}
	return sums
}
