package kernels

import (
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/nulls"
)

// Arrow kernels as a user of arrow-go writes them. Both sides of a comparison run the same one.

// XYSchema is the schema of the arguments of [LinearRecord].
var XYSchema = schemaOf(2, arrow.PrimitiveTypes.Float64)

func schemaOf(columns int, dataType arrow.DataType) *arrow.Schema {
	fields := make([]arrow.Field, columns)
	for i := range fields {
		fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: dataType, Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

func newBuffer[T arrow.FixedWidthType](n int) (*memory.Buffer, []T) {
	buffer := memory.NewResizableBuffer(ext.Allocator)
	buffer.Resize(n * int(reflect.TypeFor[T]().Size()))
	return buffer, arrow.GetData[T](buffer.Bytes())
}

// LinearRecord is [Linear] on a record batch.
func LinearRecord(batch arrow.RecordBatch) (arrow.Array, error) {
	values, z := newBuffer[float64](int(batch.NumRows()))
	LinearAll(z, Doubles(batch.Column(0)), Doubles(batch.Column(1)))
	return resultOf(batch, arrow.PrimitiveTypes.Float64, values), nil
}

// Doubles returns the values of a column of DOUBLEs.
func Doubles(column arrow.Array) []float64 { return column.(*array.Float64).Float64Values() }

// resultOf takes over the buffers for an array that is NULL wherever a column of the batch is.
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
	for _, buffer := range buffers {
		buffer.Release()
	}
	return array.MakeFromData(data)
}

func upperRecord(batch arrow.RecordBatch) (arrow.Array, error) {
	texts := batch.Column(0).(*array.String)
	offsetBuffer, offsets := newBuffer[int32](texts.Len() + 1)
	dataBuffer, data := newBuffer[byte](len(texts.ValueBytes()))
	from := texts.ValueOffsets()
	for i, offset := range from {
		offsets[i] = offset - from[0]
	}
	for i := range nulls.FromBytes(texts.NullBitmapBytes(), texts.Data().Offset(), texts.Len()).ValidRows() {
		Upper(data[offsets[i]:], texts.Value(i))
	}
	return resultOf(batch, arrow.BinaryTypes.String, offsetBuffer, dataBuffer), nil
}

// TotalRecord adds up each row of a column of lists, or of lists of lists.
func TotalRecord(batch arrow.RecordBatch) (arrow.Array, error) {
	lists := batch.Column(0).(*array.List)
	values, sums := newBuffer[float64](lists.Len())
	if inner, nested := lists.ListValues().(*array.List); nested {
		items := Doubles(inner.ListValues())
		for i := range sums {
			for j, end := lists.ValueOffsets(i); j < end; j++ {
				lo, hi := inner.ValueOffsets(int(j))
				sums[i] += Total(items[lo:hi])
			}
		}
	} else {
		items := Doubles(lists.ListValues())
		for i := range sums {
			lo, hi := lists.ValueOffsets(i)
			sums[i] = Total(items[lo:hi])
		}
	}
	return resultOf(batch, arrow.PrimitiveTypes.Float64, values), nil
}

// AcrossRecord adds up the columns of each row.
func AcrossRecord(batch arrow.RecordBatch) (arrow.Array, error) {
	values, sums := newBuffer[float64](int(batch.NumRows()))
	for _, column := range batch.Columns() {
		AddTo(sums, Doubles(column))
	}
	return resultOf(batch, arrow.PrimitiveTypes.Float64, values), nil
}
