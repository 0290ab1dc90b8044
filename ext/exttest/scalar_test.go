package exttest_test

import (
	"database/sql"
	"errors"
	"math/big"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/exttest"
)

// eachRow makes a kernel of a function of a row's index.
func eachRow[In any](row func(in *In, i int) int64) ext.Def {
	return ext.Kernel("f", func(in *In, out *ints) error {
		for i := range out.Values {
			out.Values[i] = row(in, i)
		}
		return nil
	})
}

func sum(values []int64) (total int64) {
	for _, v := range values {
		total += v
	}
	return total
}

func sumValid(in *intLists, i int) (total int64) {
	for k, hi := in.X.Range(i); k < hi; k++ {
		if !in.X.Items.IsNull(k) {
			total += in.X.Items.Values[k]
		}
	}
	return total
}

func TestResultsThatDependOnTheBatch(t *testing.T) {
	type scratch struct {
		X    ints
		seen []int64
	}
	type point struct {
		P adapt.Struct[struct{ X, Y ints }]
	}
	var calls, shared atomic.Int64
	mistakes{
		"running total":     {eachRow(func(in *one[int64], i int) int64 { return sum(in.X.Values[:i+1]) }), "size of the batch"},
		"first row for all": {eachRow(func(in *one[int64], _ int) int64 { return in.X.Values[0] }), "size of the batch"},
		"index in a byte":   {eachRow(func(in *one[int64], i int) int64 { return in.X.Values[uint8(i)] }), "size of the batch"},
		"fixed scratch array": {eachRow(func(in *one[int64], i int) int64 {
			var scratch [1024]int64
			return scratch[i]
		}), "index out of range [1024]"},
		"error of the last row only": {ext.Kernel("f", func(in *one[string], out *ints) (err error) {
			for i := range out.Validity.ValidRows() {
				out.Values[i], err = strconv.ParseInt(in.X.Values[i], 10, 64)
			}
			return err
		}), "no error"},
		"stops at a NULL": {ext.Kernel("f", func(in *one[int64], out *ints) error {
			for i := 0; i < in.X.Len() && !in.X.IsNull(i); i++ {
				out.Values[i] = in.X.Values[i]
			}
			return nil
		}), "where the batch has NULLs"},
		"value under a NULL": {eachRow(func(in *one[int64], i int) int64 { return in.X.Values[i] }).SeesNulls(), "garbage under a NULL"},
		"item under a NULL": {eachRow(func(in *intLists, i int) int64 {
			lo, hi := in.X.Range(i)
			return sum(in.X.Items.Values[lo:hi])
		}), "garbage under a NULL"},
		"field under a NULL": {eachRow(func(in *point, i int) int64 { return in.P.Fields.X.Values[i] }), "garbage under a NULL"},
		"lists end to end": {ext.Kernel("f", func(in *intLists, out *ints) error {
			next := 0
			for i, span := range in.X.Spans {
				if span.Length > 0 && !in.X.Items.IsNull(next) {
					out.Values[i] = in.X.Items.Values[next]
				}
				next += span.Length
			}
			return nil
		}), "end to end"},
		"scratch that is not reset": {ext.Kernel("f", func(in *scratch, out *ints) error {
			in.seen = append(in.seen, in.X.Values...)
			copy(out.Values, in.seen)
			return nil
		}), "earlier calls"},
		"counter": {ext.Func0("f", func() int64 { return calls.Add(1) }), "mark it Volatile"},
		"shared scratch": {ext.Func1("f", func(x int64) int64 {
			shared.Store(x)
			runtime.Gosched()
			return shared.Load()
		}), "several threads"},
		"panic":       {ext.Func2("f", func(a, b int64) int64 { return a / b }), "divide by zero (at scalar_test.go:"},
		"never fails": {ext.Try1("f", strconv.Atoi).NeverFails(), "marked NeverFails"},
	}.areCaught(t)
}

func TestWritesToBorrowedInput(t *testing.T) {
	mistakes{
		"values": {eachRow(func(in *one[int64], i int) int64 {
			in.X.Values[i] = max(in.X.Values[i], 0)
			return in.X.Values[i]
		}), "changed the values of argument 1 (x)"},
		"bitmap": {eachRow(func(in *one[int64], i int) int64 {
			if bits, _ := in.X.Validity.Bytes(); bits != nil {
				bits[i/8] |= 1 << (i % 8)
			}
			return 0
		}), "changed the validity bitmap of argument 1 (x)"},
		"short string": {eachRow(func(in *one[[]byte], i int) int64 {
			if len(in.X.Values[i]) < 8 {
				slices.Reverse(in.X.Values[i])
			}
			return 0
		}), "changed the string bytes"},
		"long string": {eachRow(func(in *one[[]byte], i int) int64 {
			if len(in.X.Values[i]) > 16 {
				in.X.Values[i][16]++
			}
			return 0
		}), "changed the string bytes"},
		"list items": {eachRow(func(in *one[[]float64], i int) int64 {
			slices.Sort(in.X.Values[i])
			return 0
		}), "changed the values of the list items"},
		"list spans": {eachRow(func(in *intLists, i int) int64 {
			in.X.Spans[i].Length = 0
			return 0
		}), "changed the list spans"},
		"volatile": {eachRow(func(in *one[int64], i int) int64 {
			in.X.Values[i]++
			return 0
		}).Volatile(), "writes to borrowed input"},
	}.areCaught(t)
}

func TestKeepingBorrowedInput(t *testing.T) {
	type memo struct {
		X      adapt.Vec[string]
		last   string
		answer int64
	}
	var cache sync.Map
	var latest atomic.Pointer[[]int64]
	mistakes{
		"the last string": {eachRow(func(in *memo, i int) int64 {
			if s := in.X.Values[i]; s != in.last {
				in.last, in.answer = s, 0
				for _, r := range s {
					in.answer += int64(r)
				}
			}
			return in.answer
		}), "keeps borrowed input"},
		"keys of a cache": {eachRow(func(in *one[string], i int) int64 {
			cache.Store(len(in.X.Values[i]), in.X.Values[i])
			return 0
		}), "still refers to the string bytes of argument 1 (x)"},
		"a slice": {eachRow(func(in *one[int64], _ int) int64 {
			latest.Store(new(in.X.Values))
			return 0
		}), "still refers to the values"},
	}.areCaught(t)
	runtime.KeepAlive(&cache)
}

func echo[T any](name string) []ext.Def {
	return []ext.Def{
		ext.Func1("row_"+name, func(x T) T { return x }),
		ext.Kernel("kernel_"+name, func(in *one[T], out *adapt.Vec[T]) error {
			copy(out.Values, in.X.Values)
			return nil
		}),
	}
}

func TestEveryTypeIsGenerated(t *testing.T) {
	type record struct {
		Name sql.Null[string]
		Tags []*int16
	}
	declared := func(name, sqlType string) []ext.Def {
		return []ext.Def{ext.Func1(name, func(s string) string { return s }).Takes(sqlType).Returns(sqlType)}
	}
	exttest.Check(t, slices.Concat(
		echo[bool]("bool"), echo[int8]("int8"), echo[uint64]("uint64"), echo[float32]("float32"), echo[string]("string"),
		echo[[]byte]("blob"), echo[[16]byte]("fixed"), echo[time.Time]("time"), echo[time.Duration]("duration"), echo[uuid.UUID]("uuid"),
		echo[*big.Int]("big"), echo[adapt.Date]("date"), echo[adapt.TimeNS]("time_ns"), echo[adapt.TimeTZ]("timetz"),
		echo[adapt.TimestampNS]("timestamp_ns"), echo[adapt.Interval]("interval"), echo[adapt.UHugeInt]("uhugeint"), echo[adapt.Bit]("bit"),
		echo[[3]sql.Null[float64]]("array"), echo[[][]string]("lists"), echo[map[string]*record]("map"), echo[sql.Null[record]]("struct"),
		echo[struct{}]("empty"), declared("enum", "ENUM('a', 'b')"), declared("json", "JSON"),
		[]ext.Def{
			ext.Func1("decimal", adapt.Decimal.String),
			ext.Func1("bignum", (*big.Int).String).Takes("BIGNUM"),
			ext.Func1("geometry", func(wkb []byte) int { return len(wkb) }).Takes("GEOMETRY"),
			ext.Func1("is_null", func(x any) bool { return x == nil }),
		},
	)...)
}

func TestSoundScalarsPass(t *testing.T) {
	type memo struct {
		X    adapt.Vec[string]
		last string
	}
	var kept sync.Map
	var calls atomic.Int64
	pass(t, []ext.Def{
		ext.Func1("keeps_and_sorts", func(x []string) []string {
			slices.Sort(x)
			kept.Store(len(x), x)
			return x
		}),
		ext.Func0("next", func() int64 { return calls.Add(1) }).Volatile(),
		ext.Try1("atoi", strconv.Atoi),
		ext.Prepare("matches", regexp.Compile, (*regexp.Regexp).MatchString),
		ext.Variadic("total", func(x ...int64) int64 { return sum(x) }).NeverFails(),
		eachRow(sumValid),
		ext.Kernel("divides_under_nulls", func(in *one[int64], out *ints) error {
			for i, x := range in.X.Values {
				if x <= 0 {
					return errors.New("not positive")
				}
				out.Values[i] = 100 / x
			}
			return nil
		}),
		ext.Kernel("clones", func(in *memo, out *adapt.Vec[string]) error {
			for i, s := range in.X.Values {
				if s != in.last {
					in.last = strings.Clone(s)
				}
				adapt.SetBytes(out, i, []byte(in.last))
			}
			return nil
		}),
		ext.Kernel("sets_null_on_input", func(in *one[int64], _ *ints) error {
			in.X.SetNull(0) // this copies the bitmap
			return nil
		}),
	})
}
