package duck_test

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"path/filepath"
	"testing"
	"time"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/internal/capi"
)

func TestRegisterReportsEveryProblem(t *testing.T) {
	type tree struct{ Children []tree }
	type twice struct {
		ID int
		Id int //nolint:revive,staticcheck // the clash is the point
	}
	db := open(t, ext.Func1("mine", math.Abs))
	db.exec("CREATE MACRO my_macro(x) AS x")
	err := duck.Register(t.Context(), db.DB,
		ext.Func1("good", math.Abs),
		ext.Func1("ABS", func(int64) int64 { return 99 }),
		ext.Func1("sum", math.Abs),
		ext.Func1("coalesce", math.Abs),
		ext.Func1("my_macro", math.Abs),
		ext.Func1("mine", echo[string]),
		describe("range", struct{}{}),
		ext.Func1("channel", func(chan int) int { return 0 }),
		ext.Func1("complex", func(int) complex128 { return 0 }),
		ext.Func1("recursive", func(tree) int { return 0 }),
		ext.Func1("repeated", func(twice) int { return 0 }),
		ext.Func1("unknown_result", echo[any]),
		ext.Func1("no_scale", echo[adapt.Decimal]),
		ext.Func1("wrong_type", echo[float64]).Returns("DATE"),
		ext.Func1("no_type", echo[string]).Takes("VARCHAR); DROP"),
		ext.Func1("blind", math.Abs).SeesNulls(),
		ext.Func1[int, int]("no_code", nil),
		ext.Func1("", math.Abs),
		ext.Def{},
		ext.Func1("same", math.Abs), ext.Func1("SAME", func(float64) int { return 0 }),
		ext.Func1("mixed", math.Abs), describe("mixed", struct{}{}),
		describe("table_twice", struct{}{}), describe("table_twice", struct{ N int }{}),
		ext.Kernel("bare_slice", func(*struct{ X []int }, *adapt.Vec[int]) error { return nil }),
		ext.Kernel("hidden", func(in *struct{ x adapt.Vec[int] }, out *adapt.Vec[int]) error { *out = in.x; return nil }),
		ext.Aggregate("no_merge", func(*int, int) {}, nil, func(*int) int { return 0 }),
		ext.AggregateKernel("no_args", func([]*int, *struct{}) error { return nil }, func(_, _ *int) error { return nil }, func(*int) (int, error) { return 0, nil }),
	)
	wantError(t, err,
		"ABS: DuckDB already has", "sum: DuckDB already has", "coalesce: DuckDB already has", "my_macro: DuckDB already has", "mine: DuckDB already has", "range: DuckDB already has",
		"channel: argument 1 has the Go type chan int", "complex: the result has the Go type complex128", "recursive: argument 1", "contains itself",
		`repeated: argument 1 has the name "id" more than once`, "unknown_result: the result", "no_scale: the result has no width and scale",
		"wrong_type: the result has the Go type float64, which cannot be declared as DATE", "no_type: argument 1", "blind: is marked SeesNulls",
		"no_code: a Go function in the definition is nil", `"" is not a usable function name`, "the zero Def",
		"SAME: DuckDB cannot tell the overloads", "mixed: is defined both as scalar and as table", "table_twice: is defined twice",
		"bare_slice: the input has a field X that has the Go type []int", "hidden: the input has the column x, which must be exported",
		"no_merge: has no merge", "no_args: is an aggregate, which needs")
	db.want("SELECT abs(-5::BIGINT)", "5")
	db.fails("SELECT good(1)", "good does not exist")
}

func TestNamesStayText(t *testing.T) {
	db := open(t, ext.Func1(`it's "odd"; --`, math.Abs))
	db.want(`SELECT "it's ""odd""; --"(-1)`, "1.0")
}

func TestEveryConnectionSeesTheFunction(t *testing.T) {
	db := open(t)
	var conns []*sql.Conn
	for range 3 {
		conn, err := db.Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		conns = append(conns, conn)
	}
	if _, err := conns[0].ExecContext(t.Context(), "BEGIN; CREATE TABLE t(i INT)"); err != nil {
		t.Fatal(err)
	}
	if err := duck.Register(t.Context(), db.DB, ext.Func1("root", math.Sqrt)); err != nil {
		t.Fatal(err)
	}
	if _, err := conns[0].ExecContext(t.Context(), "ROLLBACK"); err != nil {
		t.Fatal(err)
	}
	for _, conn := range conns {
		var root float64
		if err := conn.QueryRowContext(t.Context(), "SELECT root(9)").Scan(&root); err != nil || root != 3 {
			t.Errorf("%v, %v", root, err)
		}
	}
}

func TestRegisterRefusesAnOpenTransaction(t *testing.T) {
	db := open(t)
	db.SetMaxOpenConns(1)
	db.exec("BEGIN")
	wantError(t, duck.Register(t.Context(), db.DB, ext.Func1("root", math.Sqrt)), "inside a transaction")
}

func TestClosingReleasesEverything(t *testing.T) {
	before, path := capi.LiveHandles(), filepath.Join(t.TempDir(), "test.db")
	for i := range 2 {
		db := openAt(t, path, ext.Func1("f", math.Abs), ext.Func1("f", echo[string]), new(counter).def(), collectDef)
		wantError(t, duck.Register(t.Context(), db.DB, ext.Func1("f", math.Abs)), "already has")
		db.exec("CREATE TABLE IF NOT EXISTS t(a BIGINT); INSERT INTO t SELECT f(a) FROM gen(10)")
		db.want("SELECT count(*) FROM t", []string{"10", "20"}[i])
		if err := db.Close(); err != nil {
			t.Fatal(err)
		}
		if left := capi.LiveHandles() - before; left != 0 {
			t.Fatalf("%d handles are left", left)
		}
	}
}

func TestQueryingFromAFunction(t *testing.T) {
	var q duck.Querier
	db := open(t, ext.Try1("lookup", func(x int64) (int64, error) {
		found, err := duck.Fetch[one[int64]](context.Background(), q, "SELECT ?::BIGINT + 1 AS x", x)
		if err != nil {
			return 0, err
		}
		return found.X.Values[0], nil
	}).Volatile())
	q = db.DB
	db.want("SELECT lookup(1)", "2")

	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	q = conn
	_, err = conn.ExecContext(t.Context(), "SELECT lookup(1)")
	wantError(t, err, "lookup: ", "the connection is busy")
	_ = conn.Close()

	db.SetMaxOpenConns(1)
	q = db.DB
	db.fails("SELECT lookup(1)", "lookup: ", "the connection is busy")
}

func TestCancellingAndRunningAgain(t *testing.T) {
	started := make(chan struct{}, 1)
	db := open(t, ext.Func1("slow", func(i int64) int64 {
		if i == 10000 {
			started <- struct{}{}
		}
		return i
	}))
	statement, err := db.Prepare("SELECT sum(slow(i)) FROM range(?) t(i)")
	if err != nil {
		t.Fatal(err)
	}
	defer statement.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	go func() { <-started; cancel() }()
	var sum int64
	if err := statement.QueryRowContext(ctx, int64(1e12)).Scan(&sum); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled query gave %v", err)
	}
	if err := statement.QueryRow(10).Scan(&sum); err != nil || sum != 45 {
		t.Errorf("the next run gave %d, %v", sum, err)
	}
}
