package ipc

import (
	"bytes"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/endian"

	"github.com/pintail-go/pintail/internal/corpus"
)

// toBigEndian reverses the numbers in a buffer, whose widths repeat as given.
// A negative width stands for bytes that are no number.
func toBigEndian(data []byte, widths ...int) {
	for i := 0; len(data) > 0; i++ {
		width := widths[i%len(widths)]
		size := min(max(width, -width), len(data))
		if width > 0 {
			slices.Reverse(data[:size])
		}
		data = data[size:]
	}
}

func TestBigEndianStream(t *testing.T) {
	int16s := arrow.PrimitiveTypes.Int16
	members := []arrow.Field{{Name: "n", Type: int16s, Nullable: true}}
	for _, c := range []struct {
		column arrow.Array
		widths map[int][]int // by buffer
	}{
		{FromJSON(t, arrow.PrimitiveTypes.Float64, `[1.5, null]`), map[int][]int{1: {8}}},
		{FromJSON(t, &arrow.Decimal32Type{Precision: 5}, `["-3"]`), map[int][]int{1: {4}}},
		{FromJSON(t, &arrow.Decimal128Type{Precision: 30}, `["-123456789012345678901234"]`), map[int][]int{1: {16}}},
		{FromJSON(t, &arrow.FixedSizeBinaryType{ByteWidth: 4}, `["YWJjZA=="]`), nil},
		{FromJSON(t, arrow.FixedWidthTypes.DayTimeInterval, `[{"days": 1, "milliseconds": 2}]`), map[int][]int{1: {4}}},
		{FromJSON(t, arrow.FixedWidthTypes.MonthDayNanoInterval, `[{"months": 1, "days": 2, "nanoseconds": 3}]`), map[int][]int{1: {4, 4, 8}}},
		{Strings(t, `["ab", "cde"]`), map[int][]int{1: {4}}},
		{
			FromJSON(t, arrow.BinaryTypes.StringView, `["twelve bytes", "more than twelve", "and one more of those"]`),
			map[int][]int{1: {4, -12, 4, -4, 4, 4, 4, -4, 4, 4}},
		},
		{FromJSON(t, arrow.LargeListViewOf(int16s), `[[1], [2, 3]]`), map[int][]int{1: {8}, 2: {8}, 4: {2}}},
		{FromJSON(t, arrow.DenseUnionOf(members, []int8{5}), `[[5, 1], [5, 2]]`), map[int][]int{1: {4}, 3: {2}}},
		{array.NewRunEndEncodedArray(FromJSON(t, int16s, `[2, 3]`), Sequence(1, 2), 3, 0), map[int][]int{1: {2}, 3: {8}}},
	} {
		t.Run(c.column.DataType().Name(), func(t *testing.T) {
			schema := Batch(c.column).Schema().WithEndianness(endian.BigEndian)
			data := PlainStream.Encode(t, array.NewRecordBatch(schema, []arrow.Array{c.column}, -1))
			for buffer, widths := range c.widths {
				toBigEndian(splitStream(t, data)[1].buffer(buffer), widths...)
			}
			wantColumn(t, data, 0, corpus.ArrowValues(c.column))
		})
	}
}

func TestMisalignedBufferIsRead(t *testing.T) {
	data := PlainStream.Encode(t, Batch(FromJSON(t, arrow.PrimitiveTypes.Int32, `[1, null, 3]`)))
	m := splitStream(t, data)[1]
	copy(m.body[5:], bytes.Clone(m.buffer(1)))
	put64(m.batch.buffers, 1, 1)
	put64(m.batch.buffers, 2, 5)
	wantColumn(t, data, 0, corpus.ArrowValues(FromJSON(t, arrow.PrimitiveTypes.Int32, `[1, null, 3]`)))
}
