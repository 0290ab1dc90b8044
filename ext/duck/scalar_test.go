package duck_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

func TestEachArity(t *testing.T) {
	db := open(t,
		ext.Func0("f", func() int64 { return 0 }),
		ext.Func1("f", func(a int64) int64 { return a }),
		ext.Func2("f", func(a, b int64) int64 { return 10*a + b }),
		ext.Func3("f", func(a, b, c int64) int64 { return 100*a + 10*b + c }),
		ext.Func4("f", func(a, b, c, d int64) int64 { return 1000*a + 100*b + 10*c + d }),
		ext.Func1("f", strings.ToUpper),
		ext.Try0("g", func() (int, error) { return strconv.Atoi("0") }),
		ext.Try1("g", strconv.Atoi),
		ext.Try2("g", func(a, b string) (int, error) { return strconv.Atoi(a + b) }),
		ext.Try3("g", func(a, b, c string) (int, error) { return strconv.Atoi(a + b + c) }),
		ext.Try4("g", func(a, b, c, d string) (int, error) { return strconv.Atoi(a + b + c + d) }),
	)
	db.want("SELECT f(), f(1), f(1, 2), f(1, 2, 3), f(1, 2, 3, 4), f('a')", "0 1 12 123 1234 A")
	db.want("SELECT g(), g('1'), g('1', '2'), g('1', '2', '3'), g('1', '2', '3', '4')", "0 1 12 123 1234")
	for _, args := range []string{"'x'", "'1', 'x'", "'1', '2', 'x'", "'1', '2', '3', 'x'"} {
		db.fails("SELECT g("+args+")", "g: strconv.Atoi")
	}
	db.same("SELECT f(nullif(i % 3, 0), nullif(i % 5, 0), i, nullif(i % 7, 0)) FROM range(9000) t(i)",
		"SELECT 1000 * nullif(i % 3, 0) + 100 * nullif(i % 5, 0) + 10 * i + nullif(i % 7, 0) FROM range(9000) t(i)")
}

func TestNullInGivesNullOut(t *testing.T) {
	divide := func(in *one[int64], out *adapt.Vec[int64]) error {
		for i, x := range in.X.Values {
			out.Values[i] = 100 / x
		}
		return nil
	}
	db := open(t,
		ext.Func1("by_row", func(x int64) int64 { return 100 / x }),
		ext.Kernel("by_kernel", divide),
		ext.Kernel("by_volatile", divide).Volatile(),
		ext.Kernel("unmasks", func(_ *one[int64], out *adapt.Vec[int64]) error {
			*out = adapt.Vec[int64]{Values: slices.Repeat([]int64{25}, out.Len())}
			return nil
		}))
	db.exec("CREATE TABLE t AS SELECT CASE WHEN i <> 64 THEN 4 END::BIGINT x FROM range(65) t(i)")
	for _, f := range []string{"by_row", "by_kernel", "by_volatile", "unmasks"} {
		db.want("SELECT "+f+"(x) FROM (VALUES (4), (NULL)) t(x)", "25; NULL")
		db.want("SELECT "+f+"(NULL), "+f+"(nullif(i, 0)) FROM range(1) t(i)", "NULL NULL")
		db.want("SELECT count("+f+"(x)) FROM t", "64")
		db.want("SELECT count("+f+"(nullif(i % 2, 0))) FROM range(5000) t(i)", "2500")
	}
	db.fails("SELECT by_kernel(x) FROM (VALUES (0), (NULL)) t(x)", "by_kernel: panic", "divide by zero")
}

func TestAskingForNulls(t *testing.T) {
	db := open(t,
		ext.Func1("or_zero", func(x sql.Null[int64]) int64 { return x.V }),
		ext.Func2("first_or", func(x *string, y string) string {
			if x == nil {
				return y
			}
			return *x
		}),
		ext.Func1("odd", func(x int64) sql.NullInt64 { return sql.NullInt64{Int64: x, Valid: x%2 == 1} }),
		ext.Kernel("to_int", func(in *one[string], out *adapt.Vec[int]) (err error) {
			for i, s := range in.X.Values {
				if out.Values[i], err = strconv.Atoi(s); err != nil {
					out.SetNull(i)
				}
			}
			return nil
		}),
		ext.Kernel("missing", func(in *one[bool], out *adapt.Vec[bool]) error {
			for i := range out.Values {
				out.Values[i] = in.X.IsNull(i)
			}
			return nil
		}).SeesNulls())
	db.want("SELECT or_zero(NULL), sum(or_zero(CASE WHEN i % 2 = 0 THEN i END)) FROM range(5000) t(i)", "0 6247500")
	db.want("SELECT first_or(a, b) FROM (VALUES ('a', 'b'), (NULL, 'b'), ('a', NULL)) t(a, b)", "a; b; NULL")
	db.want("SELECT odd(i) FROM range(3) t(i)", "NULL; 1; NULL")
	db.want("SELECT to_int(s) FROM (VALUES ('7'), ('x'), (NULL)) t(s)", "7; NULL; NULL")
	db.want("SELECT missing(NULL), missing(b) FROM (VALUES (true), (NULL)) t(b)", "true false; true true")
}

func TestNothingUnderANullIsRead(t *testing.T) {
	db := open(t,
		ext.Kernel("nbytes", func(in *one[string], out *adapt.Vec[int]) error {
			for i, s := range in.X.Values {
				out.Values[i] = strings.Count(s, "x")
			}
			return nil
		}).SeesNulls(),
		ext.Kernel("nitems", func(in *one[[]string], out *adapt.Vec[int]) error {
			for i, items := range in.X.Values {
				out.Values[i] = len(strings.Join(items, ""))
			}
			return nil
		}).SeesNulls())
	db.want("SELECT sum(nbytes(CASE WHEN i % 2 = 0 THEN repeat('x', 99) || i END)) FROM range(200000) t(i)", "9900000")
	db.want("SELECT sum(nitems(CASE WHEN i % 2 = 0 THEN [repeat('x', 20 + i % 2), 'y'] END)) FROM range(20000) t(i)", "210000")
}

func TestStrings(t *testing.T) {
	var buffer sync.Pool
	db := open(t,
		ext.Func1("by_row", echo[string]),
		ext.Kernel("by_alias", echoKernel[string]),
		ext.Kernel("by_buffer", func(in *one[string], out *adapt.Vec[string]) error {
			reused, _ := buffer.Get().(*[]byte)
			if reused == nil {
				reused = new([]byte)
			}
			defer buffer.Put(reused)
			for i, s := range in.X.Values {
				if *reused = append((*reused)[:0], s...); i%5 == 0 {
					out.Values[i] = s
				} else {
					adapt.SetBytes(out, i, *reused)
				}
			}
			return nil
		}),
		ext.Kernel("in_place", func(in *one[string], out *adapt.Vec[string]) error {
			for i, s := range in.X.Values {
				copy(adapt.MakeBytes(out, i, len(s)), s)
			}
			return nil
		}))
	db.exec(`CREATE TABLE t AS SELECT CASE WHEN i % 11 > 0 THEN left(repeat(CASE WHEN i > 9000 THEN 'é' ELSE '' END || md5(i::VARCHAR), 3),
		CASE WHEN i < 3000 THEN 40 ELSE hash(i) % 30 END::INT) END s FROM range(20000) t(i)`)
	for _, f := range []string{"by_row", "by_alias", "by_buffer", "in_place"} {
		db.want("SELECT count(*) FROM t WHERE "+f+"(s) IS DISTINCT FROM s", "0")
		db.same("SELECT "+f+"(s) FROM t ORDER BY 1", "FROM t")
		db.want("SELECT strlen("+f+"('a' || chr(0) || 'b')), "+f+"('') = ''", "3 true")
		db.want("SELECT strlen("+f+"(repeat('x', 5000000)))", "5000000")
	}
}

func TestLongStringsThatLieApart(t *testing.T) {
	repeat := func(s string, n int) (string, error) { return strings.Repeat(s, n), nil }
	db := open(t, ext.Try2("repeated", repeat), ext.Func1("spoilt", func(n int) string { return strings.Repeat("é", n)[1:] }))
	const arguments = "(nullif(i % 10, 3) || 'é', CASE WHEN i % 7 > 1 THEN 1500 ELSE i % 7 END) FROM range(3000) t(i)"
	db.same("SELECT i, repeated"+arguments, "SELECT i, repeat"+arguments)
	db.fails("SELECT spoilt(5000)", "spoilt", "invalid UTF-8")
}

func TestOverlappingStringsAreCopiedOnce(t *testing.T) {
	text := strings.Repeat("0123456789", 2_000_000) // 2,048 copies would take 40 GB
	db := open(t, ext.Func1("tail", func(i int) string { return []string{text[i:], "", text[i : 2*i], "short"}[i%4] }))
	db.want("SELECT sum(strlen(tail(i))) FROM range(2048) t(i)", "10240003584")
	db.same("SELECT i, tail(i)[:20] FROM range(24) t(i)",
		"SELECT i, [s[i + 1:i + 20], '', s[i + 1:2 * i][:20], 'short'][i % 4 + 1] FROM range(24) t(i), (SELECT repeat('0123456789', 9) s)")
}

func TestInvalidUTF8IsAnError(t *testing.T) {
	db := open(t,
		ext.Func1("as_text", func(b []byte) string { return string(b) }),
		ext.Func1("first_byte", func(s string) string { return s[:1] }),
		ext.Func1("first_byte_blob", func(s string) []byte { return []byte(s[:1]) }),
		ext.Func1("in_list", func(s string) []string { return []string{s[:1], s[1:]} }),
		ext.Try1("bad_message", func(string) (int, error) { return 0, errors.New("a\x00b\xffc") }))
	db.fails("SELECT first_byte('é')", "first_byte: the result holds invalid UTF-8")
	db.fails(`SELECT as_text('a long string that ends in \xFF'::BLOB)`, "as_text: the result holds invalid UTF-8")
	db.fails(`SELECT as_text(b) FROM (VALUES ('\xC3'::BLOB), ('\xA9'::BLOB)) t(b)`, "invalid UTF-8") // valid only when joined
	db.fails("SELECT in_list('é')", "in_list: the result has an element that holds invalid UTF-8")
	db.fails("SELECT bad_message('')", "bad_message: a\\0b\uFFFDc")
	db.want("SELECT first_byte_blob('é')", `\xC3`)
}

func TestRowFunctionsOwnTheirArguments(t *testing.T) {
	var mutex sync.Mutex
	var kept []string
	db := open(t,
		ext.Func1("keep", func(s string) bool {
			mutex.Lock()
			defer mutex.Unlock()
			kept = append(kept, s)
			return true
		}).Volatile(),
		ext.Func1("sorted", func(xs []int64) []int64 { slices.Sort(xs); return append(xs, 9) }),
		ext.Func1("blanked", func(b []byte) []byte { clear(b); return append(b, 'z') }),
		ext.Kernel("meddles", func(in *one[[]int64], out *adapt.Vec[[]int64]) error {
			for i, xs := range in.X.Values {
				out.Values[i] = append(xs, 9)
			}
			in.X.SetNull(0)
			return nil
		}))
	db.exec("SELECT keep(repeat('k', 20) || i) FROM range(10000) t(i)")
	for i, s := range kept {
		if want := strings.Repeat("k", 20) + strconv.Itoa(i); s != want || len(kept) != 10000 {
			t.Fatalf("kept %q as string %d of %d", s, i, len(kept))
		}
	}
	db.exec("CREATE TABLE t AS FROM (VALUES ([2, 1]::BIGINT[], 'ab'::BLOB), ([4, 3], 'cd'), (NULL, NULL)) t(l, b)")
	db.want("SELECT sorted(l), meddles(l), l, blanked(b), b FROM t",
		`[1, 2, 9] [2, 1, 9] [2, 1] \x00\x00z ab; [3, 4, 9] [4, 3, 9] [4, 3] \x00\x00z cd; NULL NULL NULL NULL NULL`)
}

func TestErrorsAndPanics(t *testing.T) {
	boom := func(i int64) int64 { return []int64{i}[min(1, max(0, 1-(i-2)*(i-2)))] }
	db := open(t,
		ext.Func1("boom", boom),
		ext.Try1("parse", strconv.Atoi),
		ext.Kernel("short", func(_ *one[int64], out *adapt.Vec[int64]) error { out.Values = out.Values[:0]; return nil }),
		ext.Kernel("long", func(_ *one[int64], out *adapt.Vec[int64]) error { out.Append(1); return nil }),
		ext.Func1("panics_with_error", func(int64) int64 { panic(errors.New("why")) }))
	db.exec("CREATE TABLE t AS FROM range(1000000) t(i)")
	db.fails("SELECT sum(boom(i)) FROM t", "boom: panic: runtime error: index out of range", "scalar_test.go:")
	db.fails("SELECT panics_with_error(1)", "panics_with_error: panic: why")
	db.fails("SELECT short(i) FROM t", "short: the result has 0 rows for 2048 rows of input")
	db.fails("SELECT long(1)", "long: the result has 2 rows for 1 rows of input")
	db.want("SELECT TRY(boom(i)) FROM range(4) t(i)", "0; 1; NULL; 3")
	db.want("SELECT count(TRY(boom(i))) FROM range(5000) t(i)", "4999")
	db.want("SELECT TRY(parse(s)) FROM (VALUES ('1'), ('x')) t(s)", "1; NULL")

	db.exec(`ATTACH ':memory:' AS m (COMPRESS);
		CREATE TABLE m.t AS SELECT CASE WHEN i % 100 = 0 THEN 'x' ELSE (i % 3)::VARCHAR END s FROM range(300000) t(i); CHECKPOINT m`)
	db.fails("SELECT parse(s) FROM m.t", "parse: strconv.Atoi")
	db.want("SELECT count(TRY(parse(s))), count(CASE WHEN s <> 'x' THEN parse(s) END) FROM m.t", "297000 297000")
}

func TestOutOfMemoryInAResultIsAnError(t *testing.T) {
	db := open(t,
		ext.Func1("big_text", func(n int) string { return strings.Repeat("x", n) }),
		ext.Func1("big_list", func(n int) []int64 { return make([]int64, n) }))
	db.exec("SET memory_limit = '20MB'; SET temp_directory = ''")
	for _, query := range []string{"big_text(i + 30000000)", "big_list(i + 4000000)"} {
		db.fails("CREATE TABLE t AS SELECT "+query+" FROM range(2) t(i)", "Out of Memory")
	}
}

func TestVolatility(t *testing.T) {
	var next atomic.Int64
	db := open(t,
		ext.Func0("next_id", func() int64 { return next.Add(1) }).Volatile(),
		ext.Func1("next_after", func(x int64) int64 { return x + next.Add(1) }).Volatile(),
		ext.Func0("answer", func() string { return "the same for every row" }))
	db.want("SELECT count(DISTINCT next_id()), count(DISTINCT next_after(1)), count(answer()) FROM range(5000)", "5000 5000 5000")
}

func TestPrepare(t *testing.T) {
	var compiled atomic.Int64
	db := open(t,
		ext.Prepare("matches", func(p string) (*regexp.Regexp, error) { compiled.Add(1); return regexp.Compile(p) }, (*regexp.Regexp).MatchString),
		ext.TryPrepare("rank_in", func(xs []int64) ([]int64, error) { slices.Sort(xs); return xs, nil }, func(xs []int64, x int64) (int, error) {
			if i, ok := slices.BinarySearch(xs, x); ok {
				return i, nil
			}
			return 0, fmt.Errorf("%d is absent", x)
		}))
	db.exec("CREATE TABLE t AS SELECT i, i::VARCHAR s FROM range(300000) t(i)")
	db.want("SELECT count(*) FROM t WHERE matches(s, '^1[0-9]$|^a long pattern$')", "10")
	if n := compiled.Load(); n != 1 {
		t.Errorf("a constant was compiled %d times", n)
	}
	db.same("SELECT i, matches(s, nullif(i % 4, 3) || '$') FROM t", "SELECT i, regexp_matches(s, nullif(i % 4, 3) || '$') FROM t")
	if n := compiled.Load(); n != 4 {
		t.Errorf("four patterns were compiled %d times", n)
	}
	db.want("SELECT count(*) FROM t WHERE i < 3000 AND matches(s, '^' || s)", "3000") // more than are kept
	db.want("SELECT matches(s, (SELECT max(s) FROM t u WHERE u.i = t.i)) FROM t WHERE i < 2", "true; true")
	db.want("SELECT * FROM (SELECT matches(s, '^7$') m FROM t) WHERE m", "true")
	db.want("SELECT matches(s, p) FROM (VALUES (NULL, '('), ('a', 'a')) t(s, p)", "NULL; true")
	db.fails("SELECT matches(s, '(') FROM t", "matches: argument 2 is not usable", "missing closing )")
	db.want("SELECT rank_in(i, [2, 0, 1]), rank_in(i, [i + 1, i]) FROM range(3) t(i)", "0 0; 1 0; 2 0")
	db.want("SELECT rank_in(nullif(i, i), [NULL]) FROM range(2) t(i)", "NULL; NULL")
	db.fails("SELECT rank_in(5, [1])", "rank_in: 5 is absent")
}

func TestPrepareTriesAgainAfterAFailure(t *testing.T) {
	fault := "error in compile"
	db := open(t, ext.Prepare("f", func(p int) (int, error) { return p, inject(fault, "compile") }, func(p, a int) int { return p + a }))
	db.fails("SELECT f(1, 2)", fault)
	fault = "panic in compile"
	db.fails("SELECT f(1, 2)", fault)
	fault = ""
	db.want("SELECT f(1, 2)", "3")
}

func TestLargeArgumentsComeInPieces(t *testing.T) {
	db := open(t,
		ext.Func2("nth", func(xs []int64, i int) []int64 { return xs[i : i+1] }),
		ext.Aggregate2("nths", func(s *total, xs []int64, i int) { s.sum += xs[i] }, (*total).merge, (*total).result),
		ext.Kernel("text", echoKernel[string]),
		ext.Kernel("items", func(in *struct {
			L adapt.List[adapt.Vec[string]]
			I adapt.Vec[int]
		}, out *adapt.Vec[int]) error {
			for i := range out.Values {
				out.Values[i] = in.L.Items.Len() + len(in.L.Items.Values[in.L.Spans[i].Offset+in.I.Values[i]])
			}
			return nil
		}))
	// All at once, these 2,048 lists would be more than a batch may hold.
	db.want("SELECT sum(nth(l, i)[1]), nths(l, i) FROM range(2048) t(i), (SELECT range(140000) l)", "2096128 2096128")
	db.want("SELECT max(items(range(3000)::VARCHAR[], i)) FROM range(2048) t(i)", "3004")
	db.want("SELECT count_if(text(s) IS NOT DISTINCT FROM s) FROM (SELECT repeat(nullif(i % 7, 0)::VARCHAR, i) s FROM range(4000) t(i))", "4000")
}

func TestVariadicAndAny(t *testing.T) {
	type columns struct {
		Scale adapt.Vec[float64]
		Terms []adapt.Vec[float64]
	}
	db := open(t,
		ext.Variadic("longest", func(all ...string) string {
			return slices.MaxFunc(append(all, ""), func(a, b string) int { return len(a) - len(b) })
		}),
		ext.Variadic1("sprintf", fmt.Sprintf),
		ext.TryVariadic("go_types", func(all ...any) (string, error) { return fmt.Sprintf(strings.Repeat("%T,", len(all)), all...), nil }),
		ext.Kernel("scaled_sum", func(in *columns, out *adapt.Vec[float64]) error {
			for _, term := range in.Terms {
				for i, x := range term.Values {
					out.Values[i] += in.Scale.Values[i] * x
				}
			}
			return nil
		}))
	db.want("SELECT longest(), longest('a', 'ccc', 'bb'), longest('a', s) FROM (VALUES (NULL), ('zz')) t(s)", " ccc NULL;  ccc zz")
	db.want("SELECT sprintf('%d %q %v %v %v', 1, 'a', [1.5, NULL], {k: true}, NULL)", `1 "a" [1.5 <nil>] map[k:true] <nil>`)
	db.want("SELECT go_types(), go_types(NULL, [], DATE '2020-01-01', 1::HUGEINT, MAP {1: 2})",
		" <nil>,[]interface {},time.Time,adapt.HugeInt,[]adapt.Entry[interface {},interface {}],")
	db.fails("SELECT go_types(1::VARIANT)", "go_types: argument 1 holds VARIANT")
	db.want("SELECT scaled_sum(2), scaled_sum(2, i, i, 1), scaled_sum(1"+strings.Repeat(", i", 50)+") FROM range(2) t(i)", "0.0 2.0 0.0; 0.0 6.0 50.0")
}

func TestLongListsAndLambdas(t *testing.T) {
	db := open(t, ext.Func1("root", math.Sqrt), ext.Func1("count_of", func(xs []int64) int { return len(xs) }))
	db.want("SELECT count_of(range(100000)), list_transform(range(5000), lambda x: root(x * x))[5000]", "100000 4999.0")
}
