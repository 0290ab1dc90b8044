package ipc

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// SampleColumns returns a small column of each layout.
func SampleColumns(t testing.TB) []arrow.Array {
	int16s, text := arrow.PrimitiveTypes.Int16, arrow.BinaryTypes.String
	members := []arrow.Field{{Name: "n", Type: int16s, Nullable: true}, {Name: "s", Type: text, Nullable: true}}
	const words, lists = `["a", null, "more than twelve bytes"]`, `[[1, null], null, [3, 4]]`
	inner := Encoded(t, `[2, 0, null]`, Strings(t, words))
	outer, err := array.NewStructArray([]arrow.Array{inner}, []string{"inner"})
	if err != nil {
		t.Fatal(err)
	}
	return []arrow.Array{
		array.NewNull(3),
		FromJSON(t, arrow.FixedWidthTypes.Boolean, `[true, null, false]`),
		FromJSON(t, arrow.PrimitiveTypes.Float64, `[1.5, null, -2]`),
		FromJSON(t, &arrow.Decimal128Type{Precision: 20, Scale: 2}, `["1.25", null, "-3"]`),
		FromJSON(t, &arrow.Decimal32Type{Precision: 5, Scale: 2}, `["1.25", null, "-3"]`),
		FromJSON(t, &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "UTC"}, `[1, null, 3]`),
		FromJSON(t, arrow.FixedWidthTypes.DayTimeInterval, `[{"days": 1, "milliseconds": 2}, null, null]`),
		FromJSON(t, arrow.FixedWidthTypes.MonthDayNanoInterval, `[{"months": 1, "days": 2, "nanoseconds": 3000}, null, null]`),
		FromJSON(t, &arrow.FixedSizeBinaryType{ByteWidth: 4}, `["YWJjZA==", null, null]`),
		FromJSON(t, text, words),
		FromJSON(t, arrow.BinaryTypes.LargeString, words),
		FromJSON(t, arrow.BinaryTypes.StringView, words),
		FromJSON(t, arrow.ListOf(int16s), lists),
		FromJSON(t, arrow.LargeListOf(int16s), lists),
		FromJSON(t, arrow.ListViewOf(int16s), lists),
		FromJSON(t, arrow.LargeListViewOf(int16s), lists),
		FromJSON(t, arrow.FixedSizeListOf(2, int16s), lists),
		FromJSON(t, arrow.StructOf(members...), `[{"n": 1, "s": "a"}, null, {"n": null, "s": "b"}]`),
		FromJSON(t, arrow.MapOf(text, int16s), `[[{"key": "a", "value": 1}], null, []]`),
		FromJSON(t, arrow.SparseUnionOf(members, []int8{3, 7}), `[[3, 1], [7, "a"], [3, null]]`),
		FromJSON(t, arrow.DenseUnionOf(members, []int8{3, 7}), `[[3, 1], [7, "a"], [3, null]]`),
		array.NewRunEndEncodedArray(FromJSON(t, int16s, `[2, 3]`), Strings(t, `["a", null]`), 3, 0),
		inner,
		Encoded(t, `[0, 1, null]`, outer),
	}
}

// AddSeeds gives a fuzz test each layout in several formats.
func AddSeeds(f *testing.F) {
	for i, column := range SampleColumns(f) {
		f.Add(PlainStream.Encode(f, Batch(column)))
		f.Add(Formats[1+i%(len(Formats)-1)].Encode(f, Batch(column), Batch(column)))
	}
	f.Add(DeltaStream.Encode(f,
		Batch(Encoded(f, `[0]`, Strings(f, `["a"]`))), Batch(Encoded(f, `[1]`, Strings(f, `["a", "b"]`)))))
}

// FuzzScan checks that any input gives an error that names the file, or batches
// that pass arrow-go's own validation, and that nothing leaks either way.
func FuzzScan(f *testing.F) {
	AddSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		err := readAll(t, data, func(batch arrow.RecordBatch) {
			// Text is checked later, by package ext. arrow-go takes a binary
			// type of width zero for invalid, which the format allows.
			err := array.ValidateRecordFull(batch)
			if err != nil && !strings.Contains(err.Error(), "not valid utf8") && !strings.Contains(err.Error(), "invalid fixed width 0") {
				t.Errorf("an invalid batch got through: %v", err)
			}
		})
		if err != nil {
			wantRefusal(t, err, "")
		}
	})
}
