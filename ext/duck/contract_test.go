package duck_test

// These tests pin rules of DuckDB's C API that no feature's own test meets.

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

// tableOf defines a table function of one column and one part.
func tableOf[T any](name string, read func(ctx context.Context, out *adapt.Vec[T]) (int, error)) ext.Def {
	open := func(ctx context.Context, _ int) (ext.Reader[one[T]], error) {
		return ext.ReaderFunc[one[T]](func(out *one[T]) (int, error) { return read(ctx, &out.X) }), nil
	}
	return ext.Table(name, struct{}{}, func(struct{}) (ext.Scan[one[T]], error) {
		return ext.Scan[one[T]]{Parts: 1, Open: open}, nil
	})
}

func TestTryRetriesIntoAVectorOfOneRow(t *testing.T) {
	type row struct {
		Text  string
		Items []string
		Pair  [2]*int64
	}
	db := open(t, ext.Try1("f", func(i int64) (row, error) {
		if i%1000 == 7 {
			return row{}, errors.New("unlucky")
		}
		text := "longer than twelve bytes " + strconv.FormatInt(i, 10)
		return row{text, []string{text, ""}, [2]*int64{nil, &i}}, nil
	}))
	db.same("SELECT i, TRY(f(nullif(i, 9))) FROM range(5000) t(i)", `SELECT i, CASE WHEN i % 1000 <> 7 AND i <> 9 THEN [{text: s, items: [s, ''], pair: [NULL, i]}] END[1]
		FROM (SELECT i, 'longer than twelve bytes ' || i s FROM range(5000) t(i))`)
}

func TestAPanicThatTrySwallowsIsLoggedOnce(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	db := open(t, ext.Func1("inverse", func(i int64) int64 { return 1 / (i % 2) }))
	db.want("SELECT TRY(inverse(i)) FROM range(4) t(i)", "NULL; 1; NULL; 1")
	if got := log.String(); strings.Count(got, "function=inverse") != 1 || !strings.Contains(got, "divide by zero") {
		t.Errorf("the log is %q", got)
	}
}

func TestStaleCodesAndBooleansUnderNulls(t *testing.T) {
	const moods = "ENUM('sad', 'fine')"
	db := open(t,
		ext.Kernel("letters", func(in *one[string], out *adapt.Vec[int]) error {
			for i, s := range in.X.Values {
				out.Values[i] = len(s)
			}
			return nil
		}).Takes(moods).SeesNulls(),
		ext.Kernel("flag", echoKernel[bool]).SeesNulls())
	// DuckDB's rows of a join hold the least or greatest integer where they are NULL.
	db.exec("CREATE TABLE t AS SELECT i, [NULL, 'fine'][i % 2 + 1]::" + moods + " m, [NULL, true][i % 2 + 1] b FROM range(5000) t(i)")
	db.want("SELECT sum(letters(m)), sum(flag(b)::UTINYINT) FROM range(20000) r(i) LEFT JOIN t USING (i)", "10000 2500")
}

func TestClosuresOfOneFunctionAreNotMerged(t *testing.T) {
	plus := func(n int64) func(int64) int64 { return func(x int64) int64 { return x + n } }
	scaled := func(name string, n int64) ext.Def {
		return ext.Aggregate(name, (*total).add, (*total).merge, func(s *total) int64 { return n * s.sum })
	}
	db := open(t, ext.Func1("plus_1", plus(1)), ext.Func1("plus_2", plus(2)), scaled("twice", 2), scaled("thrice", 3))
	db.want("SELECT plus_1(i), plus_2(i), plus_1(i) * plus_2(i) FROM range(2) t(i)", "1 2 2; 2 3 6")
	db.want("SELECT twice(i), thrice(i) FROM range(3) t(i)", "6 9")
	db.want("SELECT twice(i) OVER (), thrice(i) OVER () FROM range(2) t(i)", "2 3; 2 3")
}

func TestAnArrayOfAnotherSizeIsRefused(t *testing.T) {
	db := open(t, ext.Func1("third", func(xs [3]int32) int32 { return xs[2] }))
	db.want("SELECT third(array_value(i, i, 7)::INT[3]) FROM range(2) t(i)", "7; 7")
	for _, argument := range []string{"array_value(i, i)::INT[2]", "array_value(i, i, i, i)::INT[4]"} {
		db.fails("SELECT third("+argument+") FROM range(3000) t(i)", "third")
	}
}

func TestMapsEnumsAndUnionsSurviveStorage(t *testing.T) {
	members := []arrow.Field{
		{Name: "n", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
		{Name: "s", Type: arrow.BinaryTypes.String, Nullable: true},
	}
	union := arrow.SparseUnionOf(members, []arrow.UnionTypeCode{0, 1})
	// Arrow leaves values in the members that a row does not hold; DuckDB needs NULL there.
	both := ext.ArrowKernel("either", schemaOf(arrow.PrimitiveTypes.Int8, members[0].Type, members[1].Type), union,
		func(record arrow.RecordBatch) (arrow.Array, error) {
			return array.NewSparseUnionFromArraysWithFields(record.Column(0), record.Columns()[1:], []string{"n", "s"})
		})
	defs := []ext.Def{both, ext.Func1("entry", func(i int64) map[int64]string { return map[int64]string{i + 1: "b", i: "a"} })}
	sizes := []int{255, 256, 65535, 65536} // the codes widen between each pair
	for _, n := range sizes {
		last := func(i int64) string { return "enum_" + strconv.Itoa(n-1-int(i%2)) }
		defs = append(defs, ext.Func1("last_of_"+strconv.Itoa(n), last).Returns(enumOf(n)))
	}
	db := openAt(t, filepath.Join(t.TempDir(), "test.db"), defs...)
	db.exec("CREATE TABLE o AS SELECT i, entry(nullif(i, 7)) m, either((i % 2)::TINYINT, i, 'text') u FROM range(5000) t(i); CHECKPOINT")
	db.want("SELECT count_if(m = MAP {i: 'a', i + 1: 'b'}), count(m), count(u.n), count(u.s), sum(u.n) FROM o", "4999 4999 2500 2500 6247500")
	for _, n := range sizes {
		db.want("SELECT enum_code(last_of_"+strconv.Itoa(n)+"(i)) FROM range(2) t(i)", strconv.Itoa(n-1)+"; "+strconv.Itoa(n-2))
	}
}

func TestListsThatAJoinRepeatsAndReorders(t *testing.T) {
	db := open(t, ext.Func1("by_row", echo[[]string]), ext.Kernel("by_kernel", echoKernel[[]string]),
		ext.Kernel("flat", func(in *struct{ L adapt.List[adapt.Vec[string]] }, out *adapt.List[adapt.Vec[string]]) error {
			*out = in.L
			return nil
		}))
	db.exec("CREATE TABLE t AS SELECT k, list_transform(range(k % 5), lambda x: repeat('x', k % 20) || x) l FROM range(100) t(k)")
	const joined = " FROM range(9000) r(i) LEFT JOIN t ON k = i * 37 % 120 WHERE i % 3 > 0"
	for _, f := range []string{"by_row", "by_kernel", "flat"} {
		db.same("SELECT i, "+f+"(l)"+joined, "SELECT i, l"+joined)
	}
}

func TestInvalidUTF8FromTablesAggregatesAndMaps(t *testing.T) {
	db := open(t,
		tableOf("bad_table", func(_ context.Context, out *adapt.Vec[string]) (int, error) {
			out.Values[0] = "\xff"
			return 1, io.EOF
		}),
		ext.Aggregate("bad_aggregate", (*total).add, (*total).merge, func(*total) string { return "\xff" }),
		ext.Map("bad_map", func(_ *one[int64], out *one[string]) error { out.X.Append("\xff"); return nil }))
	db.fails("FROM bad_table()", "bad_table: ", "invalid UTF-8")
	db.fails("SELECT bad_aggregate(1)", "bad_aggregate: ", "invalid UTF-8")
	db.fails("SELECT unnest(bad_map(1))", "bad_map: ", "invalid UTF-8")
}

func TestFinalizeKeepsEarlierRowsOfItsVector(t *testing.T) {
	type summary struct {
		Items []int64
		Text  string
	}
	db := open(t, ext.Aggregate("digest",
		func(s *[]int64, x int64) { *s = append(*s, x) },
		func(into, from *[]int64) { *into = append(*into, *from...) },
		func(s *[]int64) *summary {
			if (*s)[0]%3 == 0 {
				return nil
			}
			return &summary{*s, "longer than twelve bytes " + strconv.FormatInt((*s)[0], 10)}
		}))
	const want = "SELECT i, CASE WHEN i % 3 > 0 THEN {items: [i], text: 'longer than twelve bytes ' || i} END FROM range(5000) t(i)"
	db.same("SELECT i, digest(i) OVER (PARTITION BY i) FROM range(5000) t(i)", want)
	db.same("SELECT i, digest(i ORDER BY -i) FROM range(5000) t(i) GROUP BY i", want)
}

func TestStatesOfAbsentGroups(t *testing.T) {
	db := open(t, totalDef, collectDef)
	// So small a range of keys gets a slot for each, present or not, and PIVOT asks for the result of no rows.
	db.exec("CREATE TABLE t AS SELECT i, (i % 4 * 30)::UTINYINT k, i % 2 parity FROM range(3000) t(i)")
	db.same("SELECT k, total(i), len(collected(i::VARCHAR)) FROM t GROUP BY k", "SELECT k, sum(i), count(*) FROM t GROUP BY k")
	pivot := "PIVOT t ON k IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 30, 60, 90) USING @(i) GROUP BY parity"
	db.same(strings.Replace(pivot, "@", "total", 1), strings.Replace(pivot, "@", "sum", 1))
}

func TestTableFunctionsOfferNoRowIDAndNoLateralArguments(t *testing.T) {
	db := open(t, new(counter).def())
	db.fails("SELECT rowid FROM gen(3)", "Binder Error", "rowid")
	db.fails("FROM range(3) t(i), gen(i)", "Binder Error", "gen")
}

func TestLimitLeavesNoGoroutine(t *testing.T) {
	record := recordOfOneRow(t)
	db := open(t, new(counter).def(), ext.ArrowSource("endless", struct{}{}, func(context.Context, struct{}) (ext.ArrowScan, error) {
		return ext.ArrowScan{Schema: record.Schema(), Parts: 1, Open: func(context.Context, int, []int) (array.RecordReader, error) {
			return array.ReaderFromIter(record.Schema(), func(yield func(arrow.RecordBatch, error) bool) {
				for record.Retain(); yield(record, nil); {
					record.Retain()
				}
			}), nil
		}}, nil
	}))
	for range 10 {
		db.want("SELECT a FROM gen(1000000000000, parts := 4) LIMIT 1", "0")
		db.want("FROM endless() LIMIT 1", "7")
	}
	// Counting would not do, since each of DuckDB's threads keeps a goroutine once it has called Go.
	stacks := make([]byte, 1<<20)
	var all string
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(all)
		}
	})
	eventually(t, "the readers' goroutines end", func() bool {
		all = string(stacks[:runtime.Stack(stacks, true)])
		return !strings.Contains(all, "pintail/internal/udf.") && !strings.Contains(all, "iter.Pull2")
	})
}

func recordOfOneRow(t *testing.T) arrow.RecordBatch {
	t.Helper()
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schemaOf(arrow.PrimitiveTypes.Int64), strings.NewReader(`[{"x": 7}]`))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(record.Release)
	return record
}

func TestThreadsShareOneFile(t *testing.T) {
	const parts = 250
	path, content := filepath.Join(t.TempDir(), "blocks"), []byte(nil)
	for part := range parts {
		content = append(content, bytes.Repeat([]byte{byte(part)}, 1000)...)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	db := open(t, tableOf("blocks", func(ctx context.Context, out *adapt.Vec[bool]) (int, error) {
		file, err := ext.OpenFile(ctx, path)
		if err != nil {
			return 0, err
		}
		var readers sync.WaitGroup
		for part := range parts {
			readers.Go(func() {
				block := make([]byte, 1000)
				_, err := file.ReadAt(block, int64(1000*part))
				out.Values[part] = err == nil && bytes.Count(block, []byte{byte(part)}) == len(block)
			})
		}
		readers.Wait()
		return parts, io.EOF
	}))
	db.want("SELECT count_if(x) FROM blocks()", "250")
}

func TestRecordsOutliveTheirDatabase(t *testing.T) {
	db := open(t)
	reader, err := duck.Records(t.Context(), db.DB, "SELECT repeat('x', 99) || i s, i FROM range(2) t(i)")
	if err != nil {
		t.Fatal(err)
	}
	if !reader.Next() {
		t.Fatal(reader.Err())
	}
	record := reader.RecordBatch()
	record.Retain()
	defer record.Release()
	reader.Release()
	_ = db.Close()
	open(t).exec("SELECT repeat('y', 99) || i, -i FROM range(5000) t(i)") // reuses the memory
	if s, i := record.Column(0).ValueStr(1), record.Column(1).ValueStr(1); s != strings.Repeat("x", 99)+"1" || i != "1" {
		t.Errorf("the record now holds %q, %s", s, i)
	}
}

func TestOneDefinitionServesTwoDatabases(t *testing.T) {
	defs := []ext.Def{ext.Func1("f", strings.ToUpper), collectDef, ext.ArrowTable("v", recordOfOneRow(t))}
	first, second := open(t, defs...), open(t, defs...)
	const query = "SELECT collected(f('a' || x)) FROM v()"
	first.want(query, "[A7]")
	_ = first.Close()
	second.want(query, "[A7]")
}
