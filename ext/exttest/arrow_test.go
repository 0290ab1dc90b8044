package exttest_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/exttest"
)

var intSchema = arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}, nil)

// arrowEcho is an Arrow kernel that returns its argument after doing something with the batch.
func arrowEcho(first func(arrow.RecordBatch) error) ext.Def {
	return ext.ArrowKernel("f", intSchema, arrow.PrimitiveTypes.Int64, func(rec arrow.RecordBatch) (arrow.Array, error) {
		if err := first(rec); err != nil {
			return nil, err
		}
		rec.Column(0).Retain()
		return rec.Column(0), nil
	})
}

func zeros(allocator memory.Allocator, n int) arrow.Array {
	builder := array.NewInt64Builder(allocator)
	defer builder.Release()
	builder.AppendEmptyValues(n)
	return builder.NewArray()
}

func TestArrowMistakes(t *testing.T) {
	const keeps = "keeps its record batch"
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	var kept sync.Map
	mistakes{
		"retains": {arrowEcho(func(rec arrow.RecordBatch) error { rec.Retain(); return nil }), keeps},
		"retains large batches": {arrowEcho(func(rec arrow.RecordBatch) error {
			if rec.NumRows() > 1000 {
				rec.Column(0).Retain()
			}
			return nil
		}), keeps},
		"binds": {arrowEcho(func(rec arrow.RecordBatch) error { return adapt.Bind(rec, new(one[int64])) }), keeps},
		"slices, then fails": {arrowEcho(func(rec arrow.RecordBatch) error {
			first := array.NewSlice(rec.Column(0), 0, 1).(*array.Int64)
			if first.Value(0) < 0 {
				return errors.New("negative")
			}
			first.Release()
			return nil
		}), keeps},
		"keeps values": {arrowEcho(func(rec arrow.RecordBatch) error {
			kept.Store(0, rec.Column(0).(*array.Int64).Int64Values())
			return nil
		}), "keeps borrowed input"},
		"writes": {arrowEcho(func(rec arrow.RecordBatch) error {
			clear(rec.Column(0).(*array.Int64).Int64Values())
			return nil
		}), "writes to borrowed input"},
		"leaks": {arrowEcho(func(arrow.RecordBatch) error { zeros(allocator, 1); return nil }), "leaks Arrow memory"},
		"map retains twice": {ext.ArrowMap("f", intSchema, intSchema, func(rec arrow.RecordBatch) (arrow.RecordBatch, error) {
			rec.Retain()
			return rec.NewSlice(0, rec.NumRows()), nil
		}), keeps},
	}.areCaught(t, exttest.Allocator(allocator))
}

func TestSoundArrowFunctionsPass(t *testing.T) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	union := arrow.SparseUnionOf([]arrow.Field{intSchema.Field(0), {Name: "s", Type: arrow.BinaryTypes.String, Nullable: true}}, []arrow.UnionTypeCode{0, 1})
	mixed := arrow.NewSchema([]arrow.Field{{Name: "a", Type: ext.Any}, {Name: "u", Type: union}}, nil)
	pass(t, []ext.Def{
		arrowEcho(func(rec arrow.RecordBatch) error {
			var frame one[int64]
			defer adapt.Release(&frame)
			return adapt.Bind(rec, &frame)
		}),
		ext.ArrowKernel("zero", mixed, arrow.PrimitiveTypes.Int64, func(rec arrow.RecordBatch) (arrow.Array, error) {
			return zeros(allocator, int(rec.NumRows())), nil
		}),
		ext.ArrowMap("same", intSchema, intSchema, func(rec arrow.RecordBatch) (arrow.RecordBatch, error) {
			return rec.NewSlice(0, rec.NumRows()), nil
		}),
	}, exttest.Allocator(allocator))
}
