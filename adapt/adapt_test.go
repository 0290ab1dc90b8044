package adapt_test

import (
	"database/sql"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/nulls"
)

var bigint = arrow.PrimitiveTypes.Int64

func parseArray(t testing.TB, dt arrow.DataType, text string) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(memory.DefaultAllocator, dt, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func mustView[T any](t testing.TB, a arrow.Array) adapt.Vec[T] {
	t.Helper()
	v, err := adapt.View[T](a)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func viewError[T any](a arrow.Array) error {
	_, err := adapt.View[T](a)
	return err
}

func second[T any](_ T, err error) error { return err }

func field(name string, dt arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: dt, Nullable: true}
}

func TestVecGrows(t *testing.T) {
	v := adapt.Vec[string]{Values: []string{"a", "b"}}
	v.SetNull(1)
	v.Append("c")
	v.AppendNull()
	v.Values = append(v.Values, "")
	adapt.SetBytes(&v, 4, []byte("e"))
	v.Append("f")
	if got := fmt.Sprint(v.Values, v.Validity.Bools()); got != "[a b c  e f] [true false true false true true]" {
		t.Error(got)
	}
}

func TestChangingAViewLeavesItsArray(t *testing.T) {
	whole := parseArray(t, bigint, "[1, null, 3, 4]")
	v := mustView[int64](t, array.NewSlice(whole, 1, 3))
	v.SetNull(1)
	v.Append(9)
	if got := fmt.Sprint(whole, v.Values[2], v.Validity.Bools()); got != "[1 (null) 3 4] 9 [false false true]" {
		t.Error(got)
	}
}

func TestNestedViews(t *testing.T) {
	points := parseArray(t, arrow.StructOf(field("X", bigint), field("other", bigint)), `[{"X": 0}, {"X": 1}, {"X": 2}, {"X": null}]`)
	// The struct is NULL in row 1, where its field holds a value.
	data := array.NewData(points.DataType(), 3, []*memory.Buffer{memory.NewBufferBytes([]byte{0b1101})}, points.Data().Children(), 1, 1)
	var s adapt.Struct[struct{ X adapt.Vec[int64] }]
	if err := adapt.ViewAs(array.MakeFromData(data), &s); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(s.Validity.Bools(), s.Fields.X.Validity.Bools(), s.Fields.X.Values[1]); got != "[false true true] [false true false] 2" {
		t.Error(got)
	}

	lists := array.NewSlice(parseArray(t, arrow.ListOf(bigint), "[[1], [2, 3], null, [], [4]]"), 1, 5)
	var l adapt.List[adapt.Vec[int64]]
	if err := adapt.ViewAs(lists, &l); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(l.Spans, l.Items.Values, l.IsNull(1)); got != "[{1 2} {0 0} {3 0} {3 1}] [1 2 3 4] true" {
		t.Error(got)
	}
	if rows := mustView[[]int64](t, lists).Values; !reflect.DeepEqual(rows, [][]int64{{2, 3}, nil, {}, {4}}) || cap(rows[0]) != 2 {
		t.Errorf("%#v", rows)
	}
	if got := mustView[[]uint8](t, parseArray(t, arrow.ListOf(arrow.PrimitiveTypes.Uint8), "[[1, 2]]")).Values[0]; !slices.Equal(got, []uint8{1, 2}) {
		t.Error(got)
	}
	if got := mustView[string](t, parseArray(t, arrow.BinaryTypes.String, `["a\u0000"]`)).Values[0]; got != "a\x00" {
		t.Errorf("%q", got)
	}
}

func TestTimestampsKeepUnitAndZone(t *testing.T) {
	dt := &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "+09:00"}
	a := parseArray(t, dt, "[1500, null]")
	instants, raw := mustView[time.Time](t, a), mustView[arrow.Timestamp](t, a)
	if got := fmt.Sprint(instants.Values[0].Format(time.RFC3339Nano), " ", raw.Values[0], mustView[adapt.Timestamp](t, a).Values[0]); got != "1970-01-01T09:00:01.5+09:00 1500 1500000" {
		t.Error(got)
	}
	for _, v := range []any{instants, raw, mustView[adapt.TimestampNS](t, a)} {
		if back, err := adapt.ToArrow(v); err != nil || !array.Equal(back, a) {
			t.Errorf("%T came back as %v, %v", v, back, err)
		}
	}
	if micros, err := adapt.ToArrowAs(raw, &arrow.TimestampType{Unit: arrow.Microsecond}); err != nil || micros.(*array.Timestamp).Value(0) != 1500000 {
		t.Errorf("%v, %v", micros, err)
	}
}

func TestAViewKeepsItsArrayAlive(t *testing.T) {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	a, _, _ := array.FromJSON(mem, bigint, strings.NewReader("[1, 2]"))
	v := mustView[int64](t, a)
	a.Release()
	back, err := adapt.ToArrow(v)
	if err != nil {
		t.Fatal(err)
	}
	for _, release := range []func(){v.Release, v.Release, back.Release} {
		if mem.CurrentAlloc() == 0 {
			t.Error("the memory was freed early")
		}
		release()
	}
	mem.AssertSize(t, 0)
}

func TestFramesBindByName(t *testing.T) {
	type frame struct {
		UserID   adapt.Vec[int64]
		HTTPCode adapt.Vec[sql.Null[string]]
		Renamed  adapt.Vec[bool] `pintail:"flag"`
	}
	schema := arrow.NewSchema([]arrow.Field{field("FLAG", arrow.FixedWidthTypes.Boolean), field("http_code", arrow.BinaryTypes.LargeString), field("user_id", bigint)}, nil)
	in := frame{adapt.Vec[int64]{Values: []int64{7}}, adapt.Vec[sql.Null[string]]{Values: make([]sql.Null[string], 1)}, adapt.Vec[bool]{Values: []bool{true}}}
	record, err := adapt.ToRecordAs(in, schema)
	if err != nil {
		t.Fatal(err)
	}
	var out frame
	if err := adapt.Bind(record, &out); err != nil {
		t.Fatal(err)
	}
	defer adapt.Release(&out)
	if got := fmt.Sprint(record.Columns(), out.UserID.Values, out.HTTPCode.IsNull(0), out.Renamed.Values); got != "[[true] [(null)] [7]] [7] true [true]" {
		t.Error(got)
	}
}

func TestRefusals(t *testing.T) {
	type x = struct{ X adapt.Vec[int64] }
	numbers, two := parseArray(t, bigint, "[1]"), adapt.Vec[int64]{Values: []int64{1, 2}}
	twice := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{field("x", bigint), field("x", bigint)}, nil), []arrow.Array{numbers, numbers}, 1)
	int32s := func(values ...int32) *memory.Buffer { return memory.NewBufferBytes(arrow.GetBytes(values)) }
	beyond := array.NewListData(array.NewData(arrow.ListOf(bigint), 1, []*memory.Buffer{nil, int32s(0, 5)}, []arrow.ArrayData{numbers.Data()}, 0, 0))
	deep := bigint
	for range 100 {
		deep = arrow.ListOf(deep)
	}
	for want, err := range map[string]error{
		"is Arrow int64, which does not match Go's float64 (DOUBLE); cast it to DOUBLE": viewError[float64](numbers),
		"does not match Go's int32":                viewError[int32](numbers),
		"does not match Go's []int64":              viewError[[]int64](numbers),
		"the Go type chan int":                     viewError[chan int](numbers),
		"is nil":                                   viewError[int64](nil),
		"is malformed":                             viewError[[]int64](beyond),
		"nests deeper than 64":                     viewError[any](parseArray(t, deep, "[]")),
		"use []sql.Null[int64]":                    viewError[[]int64](parseArray(t, arrow.ListOf(bigint), "[[null]]")),
		"a map with a duplicate key":               viewError[map[int64]int64](parseArray(t, arrow.MapOf(bigint, bigint), `[[{"key": 1, "value": 1}, {"key": 1, "value": 2}]]`)),
		"holds 1 ns, which does not fit TIMESTAMP": viewError[adapt.Timestamp](parseArray(t, &arrow.TimestampType{Unit: arrow.Nanosecond}, "[1]")),
		`the name "x" more than once`:              adapt.Bind(twice, new(x)),
		`has no "y" among ["x" "x"]`:               adapt.Bind(twice, new(struct{ Y adapt.Vec[int64] })),
		"needs a pointer":                          adapt.Bind(twice, x{}),
		"has 2 values but a validity bitmap of 3":  second(adapt.ToArrow(adapt.Vec[int64]{Values: two.Values, Validity: nulls.AllNull(3)})),
		"invalid UTF-8":                            second(adapt.ToArrow(adapt.Vec[string]{Values: []string{"\xff"}})),
		"does not match Arrow int32":               second(adapt.ToArrowAs(two, arrow.PrimitiveTypes.Int32)),
		"has no width and scale":                   second(adapt.ToArrow(adapt.Vec[adapt.Decimal]{})),
		`has 2 rows in "a" but 0 in "b"`:           second(adapt.ToRecord(struct{ A, B adapt.Vec[int64] }{A: two})),
		`has no "y" among ["x"]`:                   second(adapt.ToRecordAs(x{two}, arrow.NewSchema([]arrow.Field{field("y", bigint)}, nil))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// allocated returns the bytes that a call allocates.
func allocated(call func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestViewsAllocateLittle(t *testing.T) {
	words := slices.Repeat([]string{"word"}, 4000)
	words[17] = strings.Repeat("x", 100_000)
	text, _ := adapt.ToArrow(adapt.Vec[string]{Values: words})
	if n := allocated(func() { mustView[string](t, text) }); n > 100_000 {
		t.Errorf("a view of strings took %d bytes", n)
	}
	million := adapt.Vec[int64]{Values: make([]int64, 1_000_000)}
	million.SetNull(5)
	numbers, _ := adapt.ToArrow(million)
	sliced := array.NewSlice(numbers, 3, 999_999)
	mustView[int64](t, sliced)
	if n := allocated(func() { mustView[int64](t, sliced) }); n > 2000 {
		t.Errorf("a view of numbers took %d bytes", n)
	}
}
