//go:build cgo

package ext_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

// show prints the rows of a query on a new database that has the given functions.
func show(query string, defs ...ext.Def) {
	ctx := context.Background()
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	if err := duck.Register(ctx, db, defs...); err != nil {
		log.Fatal(err)
	}
	result, err := duck.Fetch[struct{ Line adapt.Vec[string] }](ctx, db,
		"SELECT concat_ws(' ', *COLUMNS(*)) AS line FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM ("+query+"))")
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(strings.Join(result.Line.Values, "\n"))
}

func Example() {
	show(`SELECT hypot(3, 4), unquote('"a"'), fields('a b')`,
		ext.Func2("hypot", math.Hypot),
		ext.Try1("unquote", strconv.Unquote),
		ext.Func1("fields", strings.Fields))
	// Output: 5.0 a [a, b]
}

func ExampleFunc1() {
	orZero := ext.Func1("or_zero", func(x sql.Null[int64]) int64 { return x.V })
	toInt := ext.Func1("to_int", func(s string) sql.Null[int] {
		n, err := strconv.Atoi(s)
		return sql.Null[int]{V: n, Valid: err == nil}
	})
	show("SELECT or_zero(NULL), to_int('7'), to_int('x'), to_int(NULL)", orZero, toInt)
	// Output: 0 7 NULL NULL
}

func ExampleTry1() {
	show("SELECT to_int('x')", ext.Try1("to_int", strconv.Atoi))
	// Output: Invalid Input Error: to_int: strconv.Atoi: parsing "x": invalid syntax
}

func ExampleDef_Returns() {
	type week struct {
		Year, Number int
		Monday       time.Time `pintail:",type=DATE"`
	}
	isoWeek := ext.Func1("iso_week", func(day time.Time) week {
		year, number := day.ISOWeek()
		return week{year, number, day.AddDate(0, 0, -(int(day.Weekday())+6)%7)}
	}).Takes("DATE")
	price := ext.Func1("from_cents", func(cents int64) adapt.Decimal {
		return adapt.NewDecimal(cents, 2)
	}).Returns("DECIMAL(18,2)")
	show("SELECT iso_week('2027-01-02'), from_cents(1999)", isoWeek, price)
	// Output: {'year': 2026, 'number': 53, 'monday': 2026-12-28} 19.99
}

func ExampleDef_Volatile() {
	var last atomic.Int64
	nextID := ext.Func0("next_id", func() int64 { return last.Add(1) }).Volatile()
	show("SELECT max(next_id()) FROM range(3)", nextID)
	// Output: 3
}

func ExamplePrepare() {
	matches := ext.Prepare("matches", regexp.Compile, (*regexp.Regexp).MatchString)
	show("SELECT count(*) FROM range(100) t(i) WHERE matches(i::VARCHAR, '^1')", matches)
	// Output: 11
}

func ExampleVariadic1() {
	show("SELECT sprintf('%s has %d', 'Ada', 3)", ext.Variadic1("sprintf", fmt.Sprintf))
	// Output: Ada has 3
}

func ExampleKernel() {
	type xy struct{ X, Y adapt.Vec[float64] }
	norm2 := ext.Kernel("norm2", func(in *xy, out *adapt.Vec[float64]) error {
		x, y := in.X.Values, in.Y.Values
		for i := range out.Values {
			out.Values[i] = x[i]*x[i] + y[i]*y[i]
		}
		return nil
	})
	show("SELECT norm2(3, 4), norm2(3, NULL)", norm2)
	// Output: 25.0 NULL
}

func ExampleKernel_strings() {
	type number struct {
		N      adapt.Vec[int64]
		buffer []byte // unexported, so not an argument
	}
	base36 := ext.Kernel("base36", func(in *number, out *adapt.Vec[string]) error {
		for i := range out.Validity.ValidRows() {
			in.buffer = strconv.AppendInt(in.buffer[:0], in.N.Values[i], 36)
			adapt.SetBytes(out, i, in.buffer)
		}
		return nil
	})
	show("SELECT base36(1295)", base36)
	// Output: zz
}

func ExampleKernel_lists() {
	type lists struct {
		L adapt.List[adapt.Vec[float64]]
	}
	gaps := ext.Kernel("count_gaps", func(in *lists, out *adapt.Vec[int]) error {
		for i := range out.Values {
			out.Values[i] = in.L.Items.Validity.Slice(in.L.Range(i)).NullCount()
		}
		return nil
	})
	show("SELECT count_gaps([1, NULL, 3, NULL])", gaps)
	// Output: 2
}

type squaresArgs struct {
	N    int64
	Step int64 `pintail:"step,named"`
}

type squaresCols struct{ I, Square adapt.Vec[int64] }

func (a squaresArgs) open(context.Context, int) (ext.Reader[squaresCols], error) {
	next := int64(0)
	return ext.ReaderFunc[squaresCols](func(out *squaresCols) (n int, err error) {
		for ; n < out.I.Len(); n, next = n+1, next+a.Step {
			if next >= a.N {
				return n, io.EOF
			}
			out.I.Values[n], out.Square.Values[n] = next, next*next
		}
		return n, nil
	}), nil
}

func ExampleTable() {
	squares := ext.Table("squares", squaresArgs{Step: 1}, func(a squaresArgs) (ext.Scan[squaresCols], error) {
		return ext.Scan[squaresCols]{Parts: 1, Open: a.open}, nil
	})
	show("FROM squares(5, step := 2)", squares)
	// Output:
	// 0 0
	// 2 4
	// 4 16
}

type logMean struct{ sum, n float64 }

func (m *logMean) add(x float64)       { m.sum, m.n = m.sum+math.Log2(x), m.n+1 }
func (m *logMean) merge(from *logMean) { m.sum, m.n = m.sum+from.sum, m.n+from.n }
func (m *logMean) result() float64     { return math.Exp2(m.sum / m.n) }

func ExampleAggregate() {
	mean := ext.Aggregate("log_mean", (*logMean).add, (*logMean).merge, (*logMean).result)
	show("SELECT log_mean(x), list_log_mean(list(x)) FROM (VALUES (2), (8), (NULL)) t(x)", mean)
	// Output: 4.0 4.0
}

func ExampleAggregateKernel() {
	type input struct{ X adapt.Vec[float64] }
	sumSquares := ext.AggregateKernel("sum_squares",
		func(sums []*float64, in *input) error {
			for i, x := range in.X.Values {
				*sums[i] += x * x
			}
			return nil
		},
		func(into, from *float64) error { *into += *from; return nil },
		func(sum *float64) (float64, error) { return *sum, nil })
	show("SELECT i % 2, sum_squares(i) FROM range(4) t(i) GROUP BY 1 ORDER BY 1", sumSquares)
	// Output:
	// 0 4.0
	// 1 10.0
}

func ExampleMap() {
	type docs struct {
		ID   adapt.Vec[sql.Null[int64]]
		Text adapt.Vec[string]
	}
	type tokens struct {
		ID    adapt.Vec[sql.Null[int64]]
		Token adapt.Vec[string]
	}
	split := ext.Map("tokens", func(in *docs, out *tokens) error {
		for i, text := range in.Text.Values {
			for token := range strings.FieldsSeq(text) {
				out.ID.Append(in.ID.Values[i])
				out.Token.Append(token)
			}
		}
		return nil
	})
	show("SELECT unnest(tokens(id, text), max_depth := 2) FROM (VALUES (1, 'a b'), (2, '')) docs(id, text)", split)
	// Output:
	// 1 a
	// 1 b
}

func ExampleArrowKernel() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "value", Type: ext.Any}}, nil)
	render := ext.ArrowKernel("render", schema, arrow.BinaryTypes.String, func(rec arrow.RecordBatch) (arrow.Array, error) {
		text := array.NewStringBuilder(ext.Allocator)
		defer text.Release()
		for i := range int(rec.NumRows()) {
			text.Append(rec.Column(0).ValueStr(i))
		}
		return text.NewArray(), nil
	})
	show("SELECT render([1, 2]), render(DATE '2027-01-02')", render)
	// Output: [1,2] 2027-01-02
}

func ExampleArrowTable() {
	batch, err := adapt.ToRecord(struct{ Clicks adapt.Vec[int64] }{adapt.Vec[int64]{Values: []int64{3, 4}}})
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()
	show("SELECT sum(clicks) FROM events()", ext.ArrowTable("events", batch))
	// Output: 7
}

func ExampleArrowSource() {
	type args struct{ Columns []string }
	blank := ext.ArrowSource("blank", args{}, func(_ context.Context, a args) (ext.ArrowScan, error) {
		var fields []arrow.Field
		for _, name := range a.Columns {
			fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64, Nullable: true})
		}
		schema := arrow.NewSchema(fields, nil)
		return ext.ArrowScan{Schema: schema, Parts: 1, Open: func(context.Context, int, []int) (array.RecordReader, error) {
			return array.NewJSONReader(strings.NewReader(`{"b": 1}`), schema), nil
		}}, nil
	})
	show("FROM blank(['a', 'b'])", blank)
	// Output: NULL 1
}

func ExampleDescribe() {
	infos, err := ext.Describe(ext.Func2("hypot", math.Hypot).Params("x", "y").Doc("The length of a vector.", "SELECT hypot(3, 4)"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(infos[0].Signature)
	// Output: hypot(x DOUBLE, y DOUBLE) -> DOUBLE
}
