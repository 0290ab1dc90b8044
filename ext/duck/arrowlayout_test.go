package duck_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/internal/corpus"
)

// Which way a column takes to DuckDB depends on its layout, its NULLs, and the sizes of its batch and its values.

func dictionaryOf(indices, values arrow.Array) arrow.Array {
	return array.NewDictionaryArray(&arrow.DictionaryType{IndexType: indices.DataType(), ValueType: values.DataType()}, indices, values)
}

func mustArrow[T any](t rapid.TB, v adapt.Vec[T]) arrow.Array {
	a, err := adapt.ToArrow(v)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return a
}

// survives serves random values in batches of random sizes, and reads them back twice.
func survives[T any](t *testing.T, value func(random *rand.Rand, scale int) T) {
	db, tables := open(t), 0
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		scale, nullIn := rapid.SampledFrom([]int{1, 8, 150}).Draw(t, "scale"), rapid.SampledFrom([]int{0, 1, 9}).Draw(t, "NULLs in ten")
		distinct := rapid.SampledFrom([]int{0, 0, 3, 2500}).Draw(t, "dictionary")
		var batches []arrow.RecordBatch
		var want []sql.Null[T]
		for _, rows := range rapid.SliceOfN(rapid.SampledFrom([]int{1, 70, 1100, 2049}), 1, 3).Draw(t, "batches") {
			var values, dictionary adapt.Vec[T]
			var indices adapt.Vec[int16]
			for range distinct {
				dictionary.Append(value(random, scale))
			}
			const skipped = 3
			for i := range skipped + rows {
				row, index := sql.Null[T]{Valid: random.IntN(10) >= nullIn}, random.IntN(max(1, distinct))
				if !row.Valid {
					values.AppendNull()
					indices.AppendNull()
				} else if indices.Append(int16(index)); distinct > 0 {
					row.V = dictionary.Values[index]
				} else {
					row.V = value(random, scale)
					values.Append(row.V)
				}
				if i >= skipped {
					want = append(want, row)
				}
			}
			column := dictionaryOf(mustArrow(t, indices), mustArrow(t, dictionary))
			if distinct == 0 {
				column = mustArrow(t, values)
			}
			batches = append(batches, recordOf(array.NewSlice(column, skipped, int64(column.Len()))))
		}
		tables++
		if err := duck.Register(t.Context(), db.DB, ext.ArrowTable(fmt.Sprint("t", tables), batches...)); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			got, err := duck.Fetch[one[sql.Null[T]]](t.Context(), db.DB, fmt.Sprintf("FROM t%d()", tables))
			if err != nil || fmt.Sprint(got.X.Values) != fmt.Sprint(want) {
				t.Fatalf("%v %.2000s", err, cmp.Diff(want, got.X.Values, cmpopts.EquateEmpty()))
			}
		}
	})
}

func several[T any](n int, value func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value()
	}
	return values
}

func randomText(random *rand.Rand, scale int) string {
	return strings.Repeat([]string{"a", "é", "b🦆"}[random.IntN(3)], random.IntN(2*scale))
}

func TestArrowColumnsOfAnySizeSurvive(t *testing.T) {
	t.Run("numbers", func(t *testing.T) { survives(t, func(r *rand.Rand, _ int) int32 { return r.Int32() }) })
	t.Run("text", func(t *testing.T) { survives(t, randomText) })
	t.Run("lists", func(t *testing.T) {
		survives(t, func(r *rand.Rand, scale int) []int64 { return several(r.IntN(2+scale/20), r.Int64) })
	})
	t.Run("lists of lists of text", func(t *testing.T) {
		survives(t, func(r *rand.Rand, scale int) [][]string {
			return several(r.IntN(3), func() []string { return several(r.IntN(3), func() string { return randomText(r, scale) }) })
		})
	})
}

// The public files have only small batches, which are copied. Here each of their columns
// is repeated into a large one, and must read the same so, in a dictionary and in lists.
func TestEveryArrowTypeInLargeBatches(t *testing.T) {
	const rows = 3000
	db, compared := open(t), 0
	for n, c := range corpus.Cases(t) {
		if !strings.HasPrefix(c.Name, "cpp-") {
			continue
		}
		var defs []ext.Def
		for i, small := range firstColumns(t, c.Stream) {
			copies := rows/small.Len() + 1
			large, err := array.Concatenate(slices.Repeat([]arrow.Array{small}, copies), allocator)
			if err != nil {
				continue // arrow-go cannot join every layout
			}
			counting := make([]int32, large.Len()+1)
			for row := range counting {
				counting[row] = int32(row)
			}
			name := func(form string) string { return fmt.Sprint(form, "_", n, "_", i) }
			forms := []ext.Def{
				ext.ArrowTable(name("small"), slices.Repeat([]arrow.RecordBatch{recordOf(small)}, copies)...),
				ext.ArrowTable(name("coded"), recordOf(dictionaryOf(mustArrow(t, adapt.Vec[int32]{Values: counting[:large.Len()]}), large))),
				ext.ArrowTable(name("listed"), recordOf(rawArray(arrow.ListOf(large.DataType()), nil, counting, nil, large.Data()))),
				ext.ArrowTable(name("large"), recordOf(large)),
			}
			if _, err := ext.Describe(forms...); err == nil { // DuckDB lacks some types
				defs = append(defs, forms...)
			}
		}
		if err := duck.Register(t.Context(), db.DB, defs...); err != nil {
			t.Fatal(err)
		}
		infos, _ := ext.Describe(defs...)
		for forms := range slices.Chunk(infos, 4) {
			want, wantErr := db.text("SELECT x FROM " + forms[0].Name + "()")
			for k, x := range []string{"x", "x[1]", "x"} {
				if got, err := db.text("SELECT " + x + " FROM " + forms[k+1].Name + "()"); got != want || (err == nil) != (wantErr == nil) {
					t.Errorf("%s, %s\n got: %.200s %v\nwant: %.200s %v", c.Name, forms[k+1].Signature, got, err, want, wantErr)
				}
			}
			compared++
		}
	}
	if compared < 100 {
		t.Errorf("only %d columns were compared", compared)
	}
}

// firstColumns returns the columns of the first batch of a stream that has rows, if any has.
func firstColumns(t *testing.T, path string) []arrow.Array {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader, err := ipc.NewReader(bytes.NewReader(data))
	for err == nil && reader.Next() {
		if reader.RecordBatch().NumRows() > 0 {
			return reader.RecordBatch().Columns()
		}
	}
	return nil
}

func rawArray(dt arrow.DataType, validity []byte, offsets []int32, text []byte, items ...arrow.ArrayData) arrow.Array {
	buffers := []*memory.Buffer{memory.NewBufferBytes(validity), memory.NewBufferBytes(arrow.GetBytes(offsets))}
	if items == nil {
		buffers = append(buffers, memory.NewBufferBytes(text))
	}
	return array.MakeFromData(array.NewData(dt, len(offsets)-1, buffers, items, array.UnknownNullCount, 0))
}

func TestOnlyTheValuesThatRowsUseAreChecked(t *testing.T) {
	text, long := arrow.BinaryTypes.String, strings.Repeat("x", 300_000)
	end := int32(len(long))
	faulty := func(validity []byte) arrow.Array {
		return rawArray(text, validity, []int32{0, end, end + 1}, []byte(long+"\xff"))
	}
	index := func(indices string) arrow.Array { return fromJSON(t, allocator, bigint, indices) }
	shortFaulty := rawArray(text, nil, []int32{0, 1, 2}, []byte("a\xff"))
	table := func(name string, a arrow.Array) ext.Def { return ext.ArrowTable(name, recordOf(a)) }
	db := open(t,
		table("under_null", faulty([]byte{1})), table("in_a_row", faulty(nil)),
		table("under_null_list", rawArray(arrow.ListOf(text), []byte{1}, []int32{0, 1, 2}, nil, faulty(nil).Data())),
		table("in_a_list", rawArray(arrow.ListOf(text), nil, []int32{0, 1, 2}, nil, faulty(nil).Data())),
		table("unused_entry", dictionaryOf(index("[0, 0]"), shortFaulty)), table("used_entry", dictionaryOf(index("[0, 1]"), shortFaulty)),
		table("no_entry", dictionaryOf(index("[0, 2]"), fromJSON(t, allocator, bigint, "[7, 8]"))),
		table("split_character", rawArray(text, nil, []int32{0, 1, 2}, []byte("é"))),
		table("wild_null", rawArray(text, []byte{0b1001}, []int32{0, 1, 1 << 30, 2, end}, []byte(long))),
		table("falling", rawArray(text, nil, []int32{0, 20, 3, 30}, []byte(long))),
		table("falling_among_nulls", rawArray(text, []byte{0b0010}, []int32{0, 20, 3, 30, 30}, []byte(long))),
		table("astray_among_nulls", rawArray(text, []byte{0b0010}, []int32{0, 40, 60, 30, 30}, []byte(long))))
	for range 2 { // the second scan trusts the first
		db.want("SELECT len(x) FROM under_null()", "300000; NULL")
		db.want("SELECT len(x[1]) FROM under_null_list()", "300000; NULL")
		db.want("FROM unused_entry()", "a; a")
		for _, name := range []string{"in_a_row", "in_a_list", "used_entry", "split_character"} {
			db.fails("FROM "+name+"()", name, "invalid UTF-8")
		}
		for _, name := range []string{"no_entry", "wild_null", "falling", "falling_among_nulls", "astray_among_nulls"} {
			db.fails("FROM "+name+"()", name, "malformed")
		}
	}
}

func TestListsThatOverlapAreStoredOnce(t *testing.T) {
	const items = 200_000 // for each of 2,048 rows
	strs := mustArrow(t, adapt.Vec[[]string]{Values: [][]string{{"unused"}, several(items, func() string { return "ab" }), {"last"}}})
	indices := adapt.Vec[int8]{Values: several(2048, func() int8 { return 1 })}
	indices.Values[5] = 2
	suffixes := ext.Kernel("suffixes", func(in *one[int], out *adapt.List[adapt.Vec[int]]) error {
		for i := range items {
			out.Items.Append(i)
		}
		for row, x := range in.X.Values {
			out.Spans[row] = adapt.Span{Offset: 2 * x % 3001, Length: items - 3001 - x}
		}
		return nil
	})
	db := open(t, ext.ArrowTable("repeated", recordOf(dictionaryOf(mustArrow(t, indices), strs))), suffixes)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	db.want("SELECT sum(len(x)), count(*) FILTER (x[-1] = 'last') FROM repeated()", fmt.Sprint(2047*items+1, " 1"))
	db.want("SELECT bool_and(l[1] = 2 * i % 3001 AND l[-1] - l[1] = 196998 - i) FROM (SELECT i, suffixes(i) AS l FROM range(2048) t(i))", "true")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 200<<20 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestReadersThatNeverPull(t *testing.T) {
	mem := memory.NewCheckedAllocator(allocator)
	source := ext.ArrowSource("direct", struct{ FailAt int }{}, func(_ context.Context, args struct{ FailAt int }) (ext.ArrowScan, error) {
		schema := schemaOf(bigint, arrow.BinaryTypes.String, arrow.PrimitiveTypes.Float64)
		return ext.ArrowScan{Schema: schema, Parts: 4, Open: func(_ context.Context, part int, _ []int) (array.RecordReader, error) {
			if part == args.FailAt {
				panic("no such part")
			}
			lo := 5000 * part
			batches := []arrow.RecordBatch{numbered(mem, lo, lo+3), numbered(mem, lo+3, lo+3), numbered(mem, lo+3, lo+5000)}
			reader, err := array.NewRecordReader(schema, batches)
			for _, batch := range batches {
				batch.Release()
			}
			return reader, err
		}}, nil
	})
	db := open(t, source.NeverPulls())
	db.same("FROM direct(-1)", numberedSQL(20_000))
	db.want("SELECT x FROM direct(-1) LIMIT 2 OFFSET 2", "2; 3")
	db.fails("SELECT sum(x) FROM direct(2)", "direct: panic: no such part")
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "every batch is released", func() bool { return mem.CurrentAlloc() == 0 })
}
