package duck_test

import (
	"database/sql"
	"fmt"
	"math/big"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/google/uuid"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

// addressOf returns where the first value of a Go column lies; for a string or slice, its content.
func addressOf(column any) uintptr {
	v := reflect.Indirect(reflect.ValueOf(column))
	for _, inner := range []string{"Items", "Fields", "X"} {
		if field := v.FieldByName(inner); field.IsValid() {
			return addressOf(field.Addr().Interface())
		}
	}
	values := v.FieldByName("Values")
	if first := values.Index(0); first.Kind() == reflect.String || first.Kind() == reflect.Slice {
		return uintptr(first.UnsafePointer())
	}
	return values.Pointer()
}

// holds reports whether an address is within an array's values.
func holds(data arrow.ArrayData, address uintptr) bool {
	for _, buffer := range data.Buffers()[1:] {
		if buffer != nil && address-reflect.ValueOf(buffer.Bytes()).Pointer() < uintptr(buffer.Len()) {
			return true
		}
	}
	if data.DataType().ID() == arrow.DICTIONARY && holds(data.Dictionary(), address) {
		return true
	}
	return slices.ContainsFunc(data.Children(), func(child arrow.ArrayData) bool { return holds(child, address) })
}

// typeLine tries one line of docs/types.md and returns its cells.
type typeLine func(t *testing.T, db database, name string) []string

func line[T any](goType, value, declared string) typeLine {
	return columnLine[adapt.Vec[T]](goType, value, declared, func(in, out *adapt.Vec[T]) { copy(out.Values, in.Values) })
}

func columnLine[C any](goType, value, declared string, pass func(in, out *C)) typeLine {
	type pair struct{ X, Y C }
	return func(t *testing.T, db database, name string) []string {
		var first, second, written, next uintptr
		tagged := reflect.StructOf([]reflect.StructField{{Name: "X", Type: reflect.TypeFor[C]()}})
		if declared != "" {
			tagged = reflect.StructOf([]reflect.StructField{{Name: "X", Type: reflect.TypeFor[C](), Tag: reflect.StructTag(`pintail:",type=` + declared + `"`)}})
		}
		frame := reflect.New(tagged)
		var exported arrow.RecordBatch
		var toArrow bool
		defs := []ext.Def{
			ext.Kernel(name, func(in *pair, out *C) (err error) {
				pass(&in.X, out)
				first, second, written = addressOf(&in.X), addressOf(&in.Y), addressOf(out)
				return nil
			}).Takes(declared, declared).Returns(declared),
			ext.Kernel(name+"_next", func(in *struct{ X C }, out *C) (err error) {
				pass(&in.X, out)
				next = addressOf(&in.X)
				// A column that a program made, which remembers no type.
				frame.Elem().Field(0).Set(reflect.ValueOf(out).Elem())
				record, err := adapt.ToRecord(frame.Interface())
				if err != nil {
					return err
				}
				toArrow = holds(record.Column(0).Data(), addressOf(out))
				owned, err := array.Concatenate([]arrow.Array{record.Column(0), record.Column(0)}, allocator)
				if err == nil {
					exported = array.NewRecordBatch(record.Schema(), []arrow.Array{owned}, int64(owned.Len()))
				}
				return err
			}).Takes(declared).Returns(declared),
		}
		if err := duck.Register(t.Context(), db.DB, defs...); err != nil {
			t.Fatal(err)
		}
		infos, _ := ext.Describe(defs[0])
		_, sqlType, _ := strings.Cut(infos[0].Signature, " -> ")
		db.exec(fmt.Sprintf("CREATE OR REPLACE TABLE t AS SELECT %s::%s x FROM range(3)", value, sqlType))
		db.want(fmt.Sprintf("SELECT count_if(%s_next(%[1]s(x, x))::VARCHAR = x::VARCHAR) FROM t", name), "3")
		if err := adapt.Bind(exported, frame.Interface()); err != nil {
			t.Fatal(err)
		}
		fromArrow := holds(exported.Column(0).Data(), addressOf(frame.Interface()))
		if again, err := adapt.ToRecordAs(frame.Interface(), exported.Schema()); err != nil || again.Column(0).ValueStr(5) != exported.Column(0).ValueStr(5) {
			t.Errorf("%s came back from Arrow as %v, %v", goType, again, err)
		}
		if err := duck.Register(t.Context(), db.DB, ext.ArrowTable(name+"_table", exported)); err != nil {
			t.Fatal(err)
		}
		db.want("SELECT count_if(a.x::VARCHAR = b.x::VARCHAR) FROM "+name+"_table() a, t b", "18")
		word := map[bool]string{true: "view", false: "copy"}
		// An ENUM's strings have the same address everywhere, but it is not DuckDB's.
		telling := goType != "string" || !strings.HasPrefix(sqlType, "ENUM")
		return []string{sqlType, exported.Column(0).DataType().String(), goType, word[telling && first == second], word[telling && written == next], word[fromArrow], word[toArrow]}
	}
}

const (
	aTimestamp = "'2020-02-29 12:34:56'"
	aLongText  = "'text too long to be inlined'"
)

var typeLines = []typeLine{
	line[bool]("bool", "true", ""),
	line[int8]("int8", "-8", ""), line[int16]("int16", "-16", ""), line[int32]("int32", "-32", ""), line[int64]("int64", "-64", ""), line[int]("int", "-1", ""),
	line[uint8]("uint8", "8", ""), line[uint16]("uint16", "16", ""), line[uint32]("uint32", "32", ""), line[uint64]("uint64", "64", ""),
	line[adapt.HugeInt]("adapt.HugeInt", "'-1e30'", ""), line[adapt.UHugeInt]("adapt.UHugeInt", "'3e38'", ""), line[*big.Int]("*big.Int", "'-1e30'", ""),
	line[float32]("float32", "1.5", ""), line[float64]("float64", "2.5", ""),
	line[adapt.Decimal]("adapt.Decimal", "-1.25", "DECIMAL(18,2)"), line[decimal128.Num]("decimal128.Num", "1.25", "DECIMAL(38,2)"), line[int64]("int64", "1.25", "DECIMAL(18,2)"),
	line[adapt.Date]("adapt.Date", aTimestamp, ""), line[arrow.Date32]("arrow.Date32", aTimestamp, ""), line[arrow.Date64]("arrow.Date64", aTimestamp, ""), line[time.Time]("time.Time", aTimestamp, "DATE"),
	line[adapt.Time]("adapt.Time", "'01:02:03'", ""), line[arrow.Time64]("arrow.Time64", "'01:02:03'", ""), line[arrow.Time32]("arrow.Time32", "'01:02:03'", ""),
	line[adapt.TimeNS]("adapt.TimeNS", "'01:02:03.000000004'", ""), line[adapt.TimeTZ]("adapt.TimeTZ", "'01:02:03+04'", ""),
	line[adapt.Timestamp]("adapt.Timestamp", aTimestamp, ""), line[arrow.Timestamp]("arrow.Timestamp", aTimestamp, ""), line[time.Time]("time.Time", aTimestamp, ""),
	line[adapt.TimestampS]("adapt.TimestampS", aTimestamp, ""), line[adapt.TimestampMS]("adapt.TimestampMS", aTimestamp, ""),
	line[adapt.TimestampNS]("adapt.TimestampNS", aTimestamp, ""), line[adapt.TimestampTZ]("adapt.TimestampTZ", aTimestamp, ""),
	line[adapt.Interval]("adapt.Interval", "'1 month 2 days 3 seconds'", ""), line[arrow.MonthDayNanoInterval]("arrow.MonthDayNanoInterval", "'1 month 3 seconds'", ""),
	line[time.Duration]("time.Duration", "'3 seconds'", ""), line[arrow.Duration]("arrow.Duration", "'3 seconds'", ""),
	line[uuid.UUID]("uuid.UUID", "'f0112233-4455-6677-8899-aabbccddeeff'", ""),
	line[string]("string", aLongText, ""), line[string]("string", `'{"long enough": [1, 2]}'`, "JSON"),
	line[[]byte]("[]byte", aLongText, ""), line[[4]byte]("[4]byte", "'abcd'", ""),
	line[adapt.Bit]("adapt.Bit", "'0101100110'", ""), line[*big.Int]("*big.Int", "'-123456789012345678901234567890123456789012345'", "BIGNUM"),
	line[[]byte]("[]byte", "'POINT (1 2)'", "GEOMETRY"),
	line[string]("string", "'b'", "ENUM('a', 'b')"), line[uint8]("uint8", "'b'", "ENUM('a', 'b')"),
	line[sql.Null[int64]]("sql.Null[int64]", "1", ""),
	line[[]int64]("[]int64", "[1, 2]", ""),
	columnLine("adapt.List[adapt.Vec[int64]]", "[1, 2]", "", func(in, out *adapt.List[adapt.Vec[int64]]) {
		copy(out.Spans, in.Spans)
		out.Items.Values = append(out.Items.Values, in.Items.Values...)
	}),
	line[[3]float32]("[3]float32", "[1, 2, 3]", ""),
	line[struct{ X int64 }]("struct{ X int64 }", "{x: 1}", ""),
	columnLine("adapt.Struct[struct{ X adapt.Vec[int64] }]", "{x: 1}", "", func(in, out *adapt.Struct[one[int64]]) { copy(out.Fields.X.Values, in.Fields.X.Values) }),
	line[map[int64]int64]("map[int64]int64", "MAP {1: 2, 3: 4}", ""),
	line[[]adapt.Entry[int64, int64]]("[]adapt.Entry[int64, int64]", "MAP {3: 4, 1: 2}", ""),
}

func TestEachLineOfTheTypeTable(t *testing.T) {
	page, err := os.ReadFile("../../docs/types.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented [][]string
	for text := range strings.Lines(strings.NewReplacer("opaque `", "", "`", "").Replace(string(page))) {
		if cells := strings.Split(strings.Trim(text, "| \n"), " | "); len(cells) == 7 && cells[0] != "SQL" {
			documented = append(documented, cells)
		}
	}
	if len(documented) != len(typeLines) {
		t.Fatalf("the table has %d lines, the test %d", len(documented), len(typeLines))
	}
	db := open(t)
	for i, want := range documented {
		got := typeLines[i](t, db, fmt.Sprint("f", i))
		if strings.Contains(got[1], want[1]) {
			got[1] = want[1]
		}
		if !slices.Equal(got, want) {
			t.Errorf("measured   %q\ndocumented %q", got, want)
		}
	}
}
