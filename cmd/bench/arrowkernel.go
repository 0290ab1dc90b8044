package main

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/ext"
)

// Arrow kernels as a user of arrow-go writes them. Both sides of a comparison run the same one.

var xySchema = arrow.NewSchema([]arrow.Field{
	{Name: "x", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "y", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
}, nil)

func linearRecord(batch arrow.RecordBatch) (arrow.Array, error) {
	values := memory.NewResizableBuffer(ext.Allocator)
	defer values.Release()
	values.Resize(int(batch.NumRows()) * arrow.Float64SizeBytes)
	z := arrow.GetData[float64](values.Bytes())
	x, y := doubles(batch.Column(0))[:len(z)], doubles(batch.Column(1))[:len(z)]
	for i := range z {
		z[i] = linear(x[i], y[i])
	}
	return resultOf(batch, arrow.PrimitiveTypes.Float64, values), nil
}

func doubles(column arrow.Array) []float64 { return column.(*array.Float64).Float64Values() }

// resultOf makes an array of the buffers that is NULL wherever a column of the batch is.
func resultOf(batch arrow.RecordBatch, dataType arrow.DataType, buffers ...*memory.Buffer) arrow.Array {
	n := batch.NumRows()
	all, nullCount := make([]*memory.Buffer, 1, 3), 0
	for _, column := range batch.Columns() {
		if column.NullN() == 0 {
			continue
		}
		if all[0] == nil {
			all[0], nullCount = memory.NewBufferBytes(make([]byte, bitutil.BytesForBits(n))), array.UnknownNullCount
			memory.Set(all[0].Bytes(), 0xff)
		}
		bitutil.BitmapAnd(all[0].Bytes(), column.NullBitmapBytes(), 0, int64(column.Data().Offset()), all[0].Bytes(), 0, n)
	}
	data := array.NewData(dataType, int(n), append(all, buffers...), nil, nullCount, 0)
	defer data.Release()
	return array.MakeFromData(data)
}

func upperRecord(batch arrow.RecordBatch) (arrow.Array, error) {
	texts := batch.Column(0).(*array.String)
	offsets, data := make([]int32, texts.Len()+1), make([]byte, 0, len(texts.ValueBytes()))
	for i := range texts.Len() {
		data = appendUpper(data, texts.Value(i))
		offsets[i+1] = int32(len(data))
	}
	return resultOf(batch, arrow.BinaryTypes.String, memory.NewBufferBytes(arrow.GetBytes(offsets)), memory.NewBufferBytes(data)), nil
}

func totalRecord(batch arrow.RecordBatch) (arrow.Array, error) {
	lists := batch.Column(0).(*array.List)
	items, sums := doubles(lists.ListValues()), make([]float64, lists.Len())
	for i := range sums {
		start, end := lists.ValueOffsets(i)
		sums[i] = total(items[start:end])
	}
	return resultOf(batch, arrow.PrimitiveTypes.Float64, memory.NewBufferBytes(arrow.GetBytes(sums))), nil
}
