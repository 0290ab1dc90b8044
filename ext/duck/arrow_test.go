package duck_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

var (
	allocator = memory.DefaultAllocator
	bigint    = arrow.PrimitiveTypes.Int64
)

func fromJSON(t testing.TB, mem memory.Allocator, dt arrow.DataType, text string) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(mem, dt, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// recordOf takes over arrays as the columns x, y and z.
func recordOf(arrays ...arrow.Array) arrow.RecordBatch {
	types := make([]arrow.DataType, len(arrays))
	for i, a := range arrays {
		types[i] = a.DataType()
		defer a.Release()
	}
	return array.NewRecordBatch(schemaOf(types...), arrays, int64(arrays[0].Len()))
}

// numbered returns the rows from lo up to hi: the number, its text, and the number or NULL.
func numbered(mem memory.Allocator, lo, hi int) arrow.RecordBatch {
	x, y, z := array.NewInt64Builder(mem), array.NewStringBuilder(mem), array.NewFloat64Builder(mem)
	for i := lo; i < hi; i++ {
		x.Append(int64(i))
		y.Append(fmt.Sprint("the number is ", i))
		z.AppendValues([]float64{float64(i)}, []bool{i%3 > 0})
	}
	return recordOf(x.NewArray(), y.NewArray(), z.NewArray())
}

func numberedSQL(n int) string {
	return fmt.Sprintf("SELECT i, 'the number is ' || i, CASE WHEN i %% 3 > 0 THEN i::DOUBLE END FROM range(%d) t(i)", n)
}

func TestArrowKernel(t *testing.T) {
	var shared atomic.Int64
	returning := func(name string, dt arrow.DataType, text string) ext.Def {
		return ext.ArrowKernel(name, schemaOf(bigint), arrow.StructOf(arrow.Field{Name: "a", Type: bigint}), func(arrow.RecordBatch) (arrow.Array, error) {
			return fromJSON(t, allocator, dt, text), nil
		})
	}
	db := open(t,
		ext.ArrowKernel("plus", schemaOf(bigint, bigint), bigint, func(record arrow.RecordBatch) (arrow.Array, error) {
			x, y := record.Column(0).(*array.Int64), record.Column(1).(*array.Int64)
			if &x.Int64Values()[0] == &y.Int64Values()[0] {
				shared.Add(1)
			}
			sum, err := compute.Add(context.Background(), compute.ArithmeticOptions{}, compute.NewDatumWithoutOwning(x), compute.NewDatumWithoutOwning(y))
			if err != nil {
				return nil, err
			}
			defer sum.Release()
			return sum.(*compute.ArrayDatum).MakeArray(), nil
		}),
		ext.ArrowKernel("type_of", schemaOf(ext.Any), arrow.BinaryTypes.String, func(record arrow.RecordBatch) (arrow.Array, error) {
			names := adapt.Vec[string]{}
			for range record.NumRows() {
				names.Append(record.Column(0).DataType().String())
			}
			return adapt.ToArrow(names)
		}).SeesNulls(),
		returning("wrong_type", bigint, "[1]"),
		returning("wrong_length", arrow.StructOf(arrow.Field{Name: "a", Type: bigint}), `[{"a": 1}, {"a": 2}]`),
		ext.ArrowKernel("nothing", schemaOf(bigint), bigint, func(arrow.RecordBatch) (arrow.Array, error) { return nil, nil }))
	db.same("SELECT plus(nullif(i % 5, 0), i) FROM range(9000) t(i)", "SELECT nullif(i % 5, 0) + i FROM range(9000) t(i)")
	db.exec("CREATE TABLE t AS FROM range(9000) t(i)")
	db.want("SELECT sum(plus(i, i)) FROM t", "80991000")
	if shared.Load() != 5 {
		t.Errorf("%d of 5 batches were DuckDB's own memory", shared.Load())
	}
	db.fails("SELECT plus(i, 9223372036854775807) FROM range(2) t(i)", "plus: ", "overflow")
	db.want("SELECT type_of(1), type_of('a'), type_of(NULL), type_of(1.5), type_of([true])", "int32 utf8 null decimal(2, 1) list<item: bool, nullable>")
	db.fails("SELECT wrong_type(1)", "wrong_type: the result is Arrow int64, but struct<a: int64> was declared")
	db.fails("SELECT wrong_length(1)", "wrong_length: the result has 2 rows for 1 rows")
	db.fails("SELECT nothing(1)", "nothing: the result is nil")
}

func TestArrowKernelGetsTheTypesItDeclares(t *testing.T) {
	text := arrow.BinaryTypes.String
	cases := map[arrow.DataType]string{
		arrow.BinaryTypes.LargeString: "repeat('é', i % 9)",
		arrow.BinaryTypes.StringView:  "repeat('é', i % 9)",
		&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}: "repeat('é', i % 9)",
		arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, bigint):                    "i // 100",
		arrow.ListViewOf(bigint):                                         "range(i % 4)",
		arrow.LargeListOf(text):                                          "[i::VARCHAR, NULL]",
		arrow.FixedWidthTypes.Date64:                                     "DATE '2020-01-01' + i::INT",
		arrow.FixedWidthTypes.Duration_s:                                 "to_seconds(i)",
		&arrow.TimestampType{Unit: arrow.Second, TimeZone: "Asia/Tokyo"}: "to_timestamp(i)",
		&arrow.Decimal32Type{Precision: 7, Scale: 2}:                     "i::DECIMAL(6,1)",
	}
	for dt, value := range cases {
		db := open(t, ext.ArrowKernel("f", schemaOf(dt), dt, func(record arrow.RecordBatch) (arrow.Array, error) {
			a, _ := firstColumn(record)
			return a, array.ValidateFull(a)
		}))
		db.want("SELECT count_if(f(x) IS NOT DISTINCT FROM x) FROM (SELECT CASE WHEN i % 7 > 0 THEN "+value+" END x FROM range(9000) t(i))", "9000")
	}
}

func TestArrowKernelThatKeepsItsBatch(t *testing.T) {
	var kept []arrow.RecordBatch
	keeping := func(name string, from int) ext.Def {
		calls := 0
		return ext.ArrowKernel(name, schemaOf(bigint), bigint, func(record arrow.RecordBatch) (arrow.Array, error) {
			if calls++; calls > from {
				record.Retain()
				kept = append(kept, record)
			}
			return firstColumn(record)
		})
	}
	db := open(t, keeping("always", 0), keeping("later", 3))
	db.want("SELECT count(always(i)) FROM range(10000) t(i)", "10000")
	for i, record := range kept {
		if first := record.Column(0).(*array.Int64).Value(0); first != int64(2048*i) || len(kept) != 5 {
			t.Errorf("kept batch %d of %d now starts with %d", i, len(kept), first)
		}
	}
	db.fails("SELECT count(later(nullif(i % 9, 0))) FROM range(10000) t(i)", "later: kept its record batch")
}

func TestOneKernelRunsOnDuckDBAndOnArrow(t *testing.T) {
	type frame struct {
		Y adapt.Vec[string]
		Z adapt.Vec[float64]
	}
	kernel := func(in *frame, out *adapt.Vec[float64]) error {
		for i := range in.Z.Validity.ValidRows() {
			out.Values[i] += in.Z.Values[i] + float64(len(in.Y.Values[i]))
		}
		return nil
	}
	record := numbered(allocator, 0, 3)
	var in frame
	out := adapt.Vec[float64]{Values: make([]float64, 3)}
	if err := errors.Join(adapt.Bind(record, &in), kernel(&in, &out)); err != nil || fmt.Sprint(out.Values) != "[0 16 17]" {
		t.Errorf("on Arrow: %v, %v", out.Values, err)
	}
	open(t, ext.Kernel("f", kernel), ext.ArrowTable("t", record)).want("SELECT f(y, z) FROM t()", "NULL; 16.0; 17.0")
}

func TestArrowTable(t *testing.T) {
	mem, path := memory.NewCheckedAllocator(memory.NewGoAllocator()), filepath.Join(t.TempDir(), "test.db")
	var batches []arrow.RecordBatch
	rows := 0
	for _, n := range []int{0, 2049, 1, 0, 300000, 100, 100, 2048, 5000} {
		whole := numbered(mem, rows-3, rows+n)
		batches, rows = append(batches, whole.NewSlice(3, int64(3+n))), rows+n
		whole.Release()
	}
	var seen sync.Map
	db := openAt(t, path, ext.ArrowTable("v", batches...), ext.ArrowTable("empty", batches[0]),
		ext.Kernel("watch", func(in *one[int64], out *adapt.Vec[int64]) error {
			seen.Store(&in.X.Values[0], true)
			runtime.GC()
			return echoKernel(in, out)
		}))
	first := &batches[4].Column(0).(*array.Int64).Int64Values()[0]
	for _, batch := range batches {
		batch.Release()
	}
	db.same("FROM v()", numberedSQL(rows))
	db.want("SELECT count(*) FROM v() a JOIN v() b USING (x)", fmt.Sprint(rows))
	db.want("SELECT count(*) FROM (SELECT x, lag(x) OVER () p FROM v()) WHERE x <> p + 1", "0")
	db.want("SELECT z, x FROM v() ORDER BY z DESC LIMIT 1", fmt.Sprintf("%d.0 %[1]d", rows-2))
	db.want("SELECT x FROM v() LIMIT 1", "0")
	db.want("SELECT count(*) FROM empty()", "0")
	db.exec("CREATE TABLE copied AS FROM v(); SELECT max(watch(x)) FROM (FROM v() LIMIT 8000)")
	if _, ok := seen.Load(first); !ok {
		t.Error("a kernel did not see the record batch's own memory")
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	mem.AssertSize(t, 0)
	openAt(t, path).same("FROM copied", numberedSQL(rows))
}

func TestArrowTableLayouts(t *testing.T) {
	items := fromJSON(t, allocator, bigint, "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]")
	buffer := func(values ...int32) *memory.Buffer { return memory.NewBufferBytes(arrow.GetBytes(values)) }
	windows := array.NewListViewData(array.NewData(arrow.ListViewOf(bigint), 2, []*memory.Buffer{nil, buffer(6, 1), buffer(2, 3)}, []arrow.ArrayData{items.Data()}, 0, 0))
	beyond := array.NewListViewData(array.NewData(arrow.ListViewOf(bigint), 1, []*memory.Buffer{nil, buffer(9), buffer(2)}, []arrow.ArrayData{items.Data()}, 0, 0))
	structs := fromJSON(t, allocator, arrow.StructOf(arrow.Field{Name: "a", Type: bigint, Nullable: true}), `[{"a": 0}, {"a": 1}, null, {"a": 3}]`)
	words := fromJSON(t, allocator, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String},
		"["+strings.Repeat(`"a", null, "b", "a", null, `, 1000)+`"c"]`)
	notText := array.NewStringData(array.NewData(arrow.BinaryTypes.String, 1, []*memory.Buffer{nil, buffer(0, 1), memory.NewBufferBytes([]byte{0xff})}, nil, 0, 0))
	db := open(t,
		ext.ArrowTable("windows", recordOf(windows)), ext.ArrowTable("beyond", recordOf(beyond)), ext.ArrowTable("not_text", recordOf(notText)),
		ext.ArrowTable("sliced", recordOf(array.NewSlice(structs, 2, 4))), ext.ArrowTable("words", recordOf(words)),
		ext.ArrowTable("void", recordOf(array.NewNull(3000))),
		ext.ArrowTable("distant", recordOf(fromJSON(t, allocator, &arrow.TimestampType{Unit: arrow.Second}, "[4611686018427387904]"))),
		ext.ArrowTable("brief", recordOf(fromJSON(t, allocator, arrow.FixedWidthTypes.Duration_ns, "[1]"))))
	db.want("SELECT list_sum(x) FROM windows()", "13; 6")
	db.want("SELECT x, x.a FROM sliced()", "NULL NULL; {'a': 3} 3")
	db.want("SELECT x, count(*) FROM words() GROUP BY x ORDER BY x", "a 2000; b 1000; c 1; NULL 2000")
	db.want("SELECT count(x), count(*) FROM void()", "0 3000")
	db.fails("FROM beyond()", `beyond: column "x"`, "is malformed")
	db.fails("FROM not_text()", `not_text: column "x"`, "invalid UTF-8")
	db.fails("FROM distant()", "does not fit TIMESTAMP_S")
	db.fails("FROM brief()", `brief: column "x" of type Arrow duration[ns]`, "does not fit INTERVAL")

	_, err := ext.Describe(ext.ArrowTable("none"), ext.ArrowTable("mixed", numbered(allocator, 0, 1), recordOf(items)),
		ext.ArrowTable("wide", recordOf(array.MakeArrayOfNull(allocator, &arrow.Decimal256Type{Precision: 50}, 1))))
	wantError(t, err, "none: needs at least one record batch", "mixed: batch 1", `wide: column "x" is Arrow decimal256(50, 0)`)
}

func TestArrowReaders(t *testing.T) {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	schema := numbered(allocator, 0, 0).Schema()
	batches := func(ctx context.Context, n int, end string) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) {
			for i := range n {
				if !yield(numbered(mem, 700*i, 700*(i+1)), nil) {
					return
				}
			}
			if end == "block" {
				<-ctx.Done()
			} else if end == "other schema" {
				yield(recordOf(array.NewNull(1)), nil)
			} else if err := inject(end, "next"); err != nil {
				yield(nil, err)
			}
		}
	}
	type args struct {
		N   int
		End string `pintail:",named"`
	}
	var columns atomic.Value
	stream := array.ReaderFromIter(schema, batches(t.Context(), 3, ""))
	db := open(t, ext.ArrowStream("once", stream),
		ext.ArrowSource("source", args{}, func(_ context.Context, a args) (ext.ArrowScan, error) {
			return ext.ArrowScan{Schema: schema, Parts: 1, Open: func(ctx context.Context, _ int, wanted []int) (array.RecordReader, error) {
				columns.Store(wanted)
				return array.ReaderFromIter(schema, batches(ctx, a.N, a.End)), nil
			}}, nil
		}))
	stream.Release()
	db.same("FROM source(100)", numberedSQL(70000))
	db.want("SELECT sum(z), sum(x) FROM source(1)", "162867.0 244650")
	if wanted := columns.Load(); !reflect.DeepEqual(wanted, []int{2, 0}) && !reflect.DeepEqual(wanted, []int{0, 2}) {
		t.Errorf("the reader was asked for columns %v", wanted)
	}
	db.want("SELECT x FROM source(1000000000) LIMIT 1", "0")
	db.want(`SELECT x FROM source(1, "end" := 'block') LIMIT 1`, "0")
	db.fails(`SELECT sum(x) FROM source(50, "end" := 'error in next')`, "source: error in next")
	db.fails(`SELECT sum(x) FROM source(50, "end" := 'panic in next')`, "source: panic: panic in next")
	db.fails(`SELECT sum(x) FROM source(1, "end" := 'other schema')`, `source: column "x" is Arrow null in a record batch, but int64 in the schema`)
	db.want("SELECT count(*) FROM once()", "2100")
	db.fails("SELECT count(*) FROM once()", "once: the stream has been read already")
	_ = db.Close()
	eventually(t, "every buffer is freed", func() bool { return mem.CurrentAlloc() == 0 })
}

func TestReadersOfLargeRowsDoNotRunFarAhead(t *testing.T) {
	large, _ := adapt.ToRecord(one[[]byte]{adapt.Vec[[]byte]{Values: [][]byte{make([]byte, 1<<20)}}})
	var produced atomic.Int64
	reader := array.ReaderFromIter(large.Schema(), func(yield func(arrow.RecordBatch, error) bool) {
		for large.Retain(); yield(large, nil); large.Retain() {
			produced.Add(1)
		}
	})
	db := open(t, ext.ArrowStream("large", reader))
	reader.Release()
	db.want("SELECT octet_length(x) FROM large() LIMIT 1", "1048576")
	if n := produced.Load(); n > 64 {
		t.Errorf("%d batches of 1 MiB were read for one row", n)
	}
}

func TestMap(t *testing.T) {
	type docs struct {
		ID   adapt.Vec[int64]
		Text adapt.Vec[string]
	}
	type tokens struct {
		ID    adapt.Vec[int64]
		Token adapt.Vec[string]
	}
	separator := " " // a closure's variable is the same on every thread
	db := open(t,
		ext.Map("tokens", func(in *docs, out *tokens) error {
			for i, text := range in.Text.Values {
				if in.Text.IsNull(i) {
					out.ID.Append(in.ID.Values[i])
					out.Token.AppendNull()
				}
				for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return string(r) == separator }) {
					out.ID.Append(in.ID.Values[i])
					out.Token.Append(token)
				}
			}
			return nil
		}),
		ext.Map("renamed", func(in *docs, out *tokens) error { out.ID, out.Token = in.ID, in.Text; return nil }),
		ext.Map("ragged", func(in *docs, out *tokens) error { out.ID = in.ID; return nil }),
		ext.ArrowMap("first_swapped", schemaOf(bigint, bigint), schemaOf(bigint, bigint), func(in arrow.RecordBatch) (arrow.RecordBatch, error) {
			if in.NumRows() == 1 {
				return nil, nil
			}
			fields := in.Schema().Fields()
			swapped := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{fields[1], fields[0]}, nil), in.Columns(), in.NumRows())
			defer swapped.Release()
			return swapped.NewSlice(0, 1), nil
		}))
	db.exec("CREATE TABLE docs AS SELECT i id, CASE WHEN i % 9 > 0 THEN repeat('word' || i || ' ', i % 4) END AS text FROM range(300000) t(i)")
	db.same("SELECT unnest(tokens(id, text), max_depth := 2) FROM docs",
		"SELECT id, unnest(coalesce(regexp_extract_all(text, '[^ ]+'), [NULL])) FROM docs")
	db.same("SELECT unnest(renamed(id, text), max_depth := 2) FROM docs", "FROM docs")
	const long = "(SELECT i id, repeat('x', i) AS text FROM range(3000) t(i))" // mapped in several pieces
	db.same("SELECT unnest(renamed(id, text), max_depth := 2) FROM "+long, "FROM "+long)
	db.want("SELECT count(*) FROM (SELECT unnest(tokens(1, 'a b')) FROM range(5000))", "10000")
	db.want("SELECT unnest(first_swapped(i, i + 10), max_depth := 2) FROM range(2049) t(i)", "10 0")
	db.fails("SELECT ragged(id, text) FROM docs", `ragged: the result has 2048 rows in "id" but 0 in "token"`)

	db.SetMaxOpenConns(1)
	db.exec("BEGIN; CREATE TEMP TABLE draft AS SELECT 1 id, 'not committed' AS text")
	db.want("SELECT unnest(tokens(id, text), max_depth := 2) FROM draft", "1 not; 1 committed")
}
