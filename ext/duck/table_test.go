package duck_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

type countArgs struct {
	N     int64
	Parts int    `pintail:"parts,named"`
	Fault string `pintail:"fault,named"`
}

type countCols struct {
	A adapt.Vec[int64]
	B adapt.Vec[string]
	C adapt.Vec[[]int64]
}

// counter is a table function that records what happens to its readers.
type counter struct {
	opened, closed, closedEarly, wroteB atomic.Int64
}

type countReader struct {
	*counter
	ctx       context.Context
	fault     string
	next, end int64
	reads     int
}

func (c *counter) def() ext.Def {
	return ext.Table("gen", countArgs{Parts: 1}, func(a countArgs) (ext.Scan[countCols], error) {
		if err := inject(a.Fault, "bind"); err != nil {
			return ext.Scan[countCols]{}, err
		}
		scan := ext.Scan[countCols]{Parts: a.Parts, Rows: a.N}
		if a.Fault == "underestimate" {
			scan.Rows = 1
		}
		scan.Open = func(ctx context.Context, part int) (ext.Reader[countCols], error) {
			if err := inject(a.Fault, "open"); err != nil {
				return nil, err
			}
			c.opened.Add(1)
			bound := func(part int) int64 { return a.N * int64(part) / int64(a.Parts) }
			return &countReader{counter: c, ctx: ctx, fault: a.Fault, next: bound(part), end: bound(part + 1)}, nil
		}
		return scan, nil
	})
}

func inject(fault, stage string) error {
	switch fault {
	case "panic in " + stage:
		panic(fault)
	case "error in " + stage:
		return errors.New(fault)
	}
	return nil
}

func (r *countReader) Read(out *countCols) (n int, err error) {
	if r.reads++; r.reads == 3 {
		switch r.fault {
		case "empty batch":
			return 0, nil
		case "too many":
			return out.A.Len() + 1, nil
		case "wrapped EOF":
			return 0, fmt.Errorf("reading a header: %w", io.EOF)
		case "block":
			<-r.ctx.Done()
			return 0, r.ctx.Err()
		}
		if err := inject(r.fault, "read"); err != nil {
			return 0, err
		}
	}
	for ; n < out.A.Len() && r.next < r.end; n, r.next = n+1, r.next+1 {
		out.A.Values[n], out.C.Values[n] = r.next, []int64{r.next, -r.next}
		if out.B.Wanted() {
			out.B.Values[n] = "row " + strconv.FormatInt(r.next, 10)
			r.wroteB.Add(1)
		}
		if r.next%10 == 9 {
			out.B.SetNull(n)
		}
	}
	if r.next == r.end {
		return n, io.EOF
	}
	return n, nil
}

func (r *countReader) Close() error {
	if r.ctx.Err() == nil {
		r.closedEarly.Add(1)
	}
	r.closed.Add(1)
	return inject(r.fault, "close")
}

func (c *counter) checkClosed(t *testing.T) {
	t.Helper()
	eventually(t, "every reader is closed", func() bool { return c.opened.Load() == c.closed.Load() })
	if c.opened.Load() == 0 || c.closedEarly.Load() != 0 {
		t.Errorf("%d readers were opened, and %d closed before their context was cancelled", c.opened.Load(), c.closedEarly.Load())
	}
}

func TestTableProjection(t *testing.T) {
	c := new(counter)
	db := open(t, c.def())
	db.want("SELECT count(*) FROM gen(100)", "100")
	db.want("SELECT c, a FROM gen(2)", "[0, 0] 0; [1, -1] 1")
	db.want("SELECT a FROM gen(100) WHERE c[1] > 97", "98; 99")
	if n := c.wroteB.Load(); n != 0 {
		t.Errorf("an unwanted column was wanted for %d rows", n)
	}
	db.same("FROM gen(10000, parts := 7)", "SELECT i, CASE WHEN i % 10 < 9 THEN 'row ' || i END, [i, -i] FROM range(10000) t(i)")
	db.want("SELECT count(*) FROM gen(10000, fault := 'empty batch')", "10000")
	db.want("SELECT count(*) FROM gen(3, parts := 50)", "3")
	db.want("SELECT count(*) FROM gen(3, parts := 0)", "0")
	db.want("SELECT sum(big) FROM gen(5000, fault := 'underestimate'), (SELECT 4000000000000000000 big)", "20000000000000000000000")
	c.checkClosed(t)
}

func TestTableKeepsOrder(t *testing.T) {
	db := open(t, new(counter).def())
	got, err := duck.Fetch[struct{ A adapt.Vec[int64] }](t.Context(), db.DB, "SELECT a FROM gen(300000, parts := 40)")
	if err != nil || got.A.Len() != 300000 || !slices.IsSorted(got.A.Values) {
		t.Errorf("%d rows, error %v, sorted %v", got.A.Len(), err, slices.IsSorted(got.A.Values))
	}
}

func TestTablePartsRunInParallel(t *testing.T) {
	var waiting atomic.Int64
	db := open(t, ext.Table("meet", struct{}{}, func(struct{}) (ext.Scan[one[bool]], error) {
		return ext.Scan[one[bool]]{Parts: 2, Open: func(context.Context, int) (ext.Reader[one[bool]], error) {
			return ext.ReaderFunc[one[bool]](func(out *one[bool]) (int, error) {
				waiting.Add(1)
				for deadline := time.Now().Add(10 * time.Second); waiting.Load() < 2 && time.Now().Before(deadline); {
					time.Sleep(time.Millisecond)
				}
				out.X.Values[0] = waiting.Load() == 2
				return 1, io.EOF
			}), nil
		}}, nil
	}))
	db.want("SELECT count_if(x) FROM meet()", "2")
}

func TestTableRunsAgain(t *testing.T) {
	c := new(counter)
	db := open(t, c.def())
	for _, query := range []string{"SELECT sum(a) FROM gen(100) WHERE 100 = ?", "SELECT sum(a) FROM gen(?)"} {
		statement, err := db.Prepare(query)
		if err != nil {
			t.Fatal(err)
		}
		for range 3 {
			var sum int
			if err := statement.QueryRow(100).Scan(&sum); err != nil || sum != 4950 {
				t.Errorf("%s: %d, %v", query, sum, err)
			}
		}
		_ = statement.Close()
	}
	db.want("WITH g AS NOT MATERIALIZED (FROM gen(10)) SELECT count(*) FROM g, g h", "100")
	db.want("SELECT count(*) FROM gen(10) WHERE false", "0")
	c.checkClosed(t)
}

func TestTableFaults(t *testing.T) {
	c := new(counter)
	db := open(t, c.def())
	for _, stage := range []string{"bind", "open", "read", "close"} {
		for _, kind := range []string{"error", "panic"} {
			fault := kind + " in " + stage
			db.fails("SELECT sum(a) FROM gen(100000, parts := 4, fault := '"+fault+"')", "gen: ", fault)
		}
	}
	db.fails("SELECT sum(a) FROM gen(10000, fault := 'too many')", "gen: the reader reported 2049 rows")
	db.fails("SELECT sum(a) FROM gen(10000, fault := 'wrapped EOF')", "gen: reading a header")
	db.fails("FROM gen(1, parts := -1)", "gen: the scan has -1 parts")
	db.want("SELECT a FROM gen(1000000000000, parts := 3) LIMIT 1", "0")
	db.want("SELECT a FROM gen(1000000000000, fault := 'panic in close') LIMIT 1", "0")
	c.checkClosed(t)
}

func TestCancellingReachesABlockedReader(t *testing.T) {
	c := new(counter)
	db := open(t, c.def())
	const query = "SELECT sum(a)::BIGINT x FROM gen(100000, parts := 2, fault := 'block')"
	for name, run := range map[string]func(context.Context) error{
		"database/sql": func(ctx context.Context) error { _, err := db.ExecContext(ctx, query); return err },
		"Fetch":        func(ctx context.Context) error { _, err := duck.Fetch[one[int64]](ctx, db.DB, query); return err },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		before := c.opened.Load()
		go func() {
			for c.opened.Load() == before {
				time.Sleep(time.Millisecond)
			}
			cancel()
		}()
		if err := run(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", name, err)
		}
	}
	db.want("SELECT count(*) FROM gen(10)", "10")
	c.checkClosed(t)
}

// describe returns a table function that shows the arguments it was given.
func describe[A any](name string, defaults A) ext.Def {
	return ext.Table(name, defaults, func(a A) (ext.Scan[one[string]], error) {
		return ext.Scan[one[string]]{Parts: 1, Open: func(context.Context, int) (ext.Reader[one[string]], error) {
			return ext.ReaderFunc[one[string]](func(out *one[string]) (int, error) {
				out.X.Values[0] = fmt.Sprintf("%v", a)
				return 1, io.EOF
			}), nil
		}}, nil
	})
}

func TestTableArguments(t *testing.T) {
	type stepArgs struct {
		Step sql.Null[int64] `pintail:"step,named"`
		Text string
		Size int `pintail:",named"`
	}
	type nestedArgs struct {
		List  []sql.Null[int64]
		Point struct{ X, Y float64 }
		Tags  map[string][]int32 `pintail:",named"`
		Day   time.Time          `pintail:",named,type=DATE"`
		Price adapt.Decimal      `pintail:",named"`
	}
	db := open(t,
		describe("steps", stepArgs{Step: sql.Null[int64]{V: 1, Valid: true}, Size: 5}),
		describe("nested", nestedArgs{Tags: map[string][]int32{"default": nil}}))
	db.want("FROM steps('a')", "{{1 true} a 5}")
	db.want("FROM steps('a', step := 2, SIZE := 3)", "{{2 true} a 3}")
	db.want("FROM steps('a' || chr(0) || 'b', step := NULL)", "{{0 false} a\x00b 5}")
	db.fails("FROM steps(NULL)", "steps: argument 1 (text) is NULL", "sql.Null[string]")
	db.fails("FROM steps('a', size := NULL)", "(size) is NULL")
	db.fails("FROM steps('a', other := 1)", "other")
	db.want("FROM nested([1, NULL], {y: 2, x: 1}, tags := MAP {'k': [7]}, day := '2020-02-29', price := 1.25)",
		"{[{1 true} {0 false}] {1 2} map[k:[7]] 2020-02-29 00:00:00 +0000 UTC 1.25}")
	db.want("FROM nested([], {x: 0, y: 0})", "{[] {0 0} map[default:[]] 0001-01-01 00:00:00 +0000 UTC 0}")
}

func TestReaderThatResizesItsColumns(t *testing.T) {
	db := open(t, ext.Table("resized", struct{ Grow bool }{}, func(a struct{ Grow bool }) (ext.Scan[one[int]], error) {
		return ext.Scan[one[int]]{Parts: 1, Open: func(context.Context, int) (ext.Reader[one[int]], error) {
			return ext.ReaderFunc[one[int]](func(out *one[int]) (int, error) {
				if out.X.SetNull(1); a.Grow {
					out.X.Append(7)
				} else {
					out.X.Values = out.X.Values[:2]
				}
				return 2, io.EOF
			}), nil
		}}, nil
	}))
	db.want("FROM resized(false)", "0; NULL")
	db.fails("FROM resized(true)", `resized: column "x" has grown past the batch`)
}

func TestReaderMayUseIterPull(t *testing.T) {
	start := func() ext.Reader[one[int]] {
		next, stop := iter.Pull(slices.Values(slices.Repeat([]int{1}, 300)))
		return ext.ReaderFunc[one[int]](func(out *one[int]) (int, error) {
			var ok bool
			if out.X.Values[0], ok = next(); !ok {
				stop()
				return 0, io.EOF
			}
			return 1, nil
		})
	}
	db := open(t, ext.Table("pulled", struct{ InBind bool }{}, func(a struct{ InBind bool }) (ext.Scan[one[int]], error) {
		if a.InBind {
			reader := start()
			return ext.Scan[one[int]]{Parts: 1, Open: func(context.Context, int) (ext.Reader[one[int]], error) { return reader, nil }}, nil
		}
		return ext.Scan[one[int]]{Parts: 8, Open: func(context.Context, int) (ext.Reader[one[int]], error) { return start(), nil }}, nil
	}))
	db.want("SELECT sum(x) FROM pulled(false)", "2400")
	db.want("SELECT sum(x) FROM pulled(true)", "300")
}

func TestOpenFileObeysDuckDB(t *testing.T) {
	path := filepath.Join(t.TempDir(), "note.txt")
	if err := os.WriteFile(path, []byte("hello"), 0o600); err != nil {
		t.Fatal(err)
	}
	var leftOpen ext.File
	db := open(t, ext.Table("slurp", struct{ Path string }{}, func(a struct{ Path string }) (ext.Scan[one[string]], error) {
		return ext.Scan[one[string]]{Parts: 1, Open: func(ctx context.Context, _ int) (_ ext.Reader[one[string]], err error) {
			file, err := ext.OpenFile(ctx, a.Path)
			if err != nil {
				return nil, err
			}
			leftOpen = file
			return ext.ReaderFunc[one[string]](func(out *one[string]) (int, error) {
				text := make([]byte, file.Size()+1)
				n, err := file.ReadAt(text, 1)
				out.X.Values[0] = string(text[:n])
				return 1, err
			}), nil
		}}, nil
	}))
	db.SetMaxOpenConns(1)
	db.want("FROM slurp('"+path+"')", "ello")
	eventually(t, "the file is closed with the scan", func() bool {
		_, err := leftOpen.ReadAt(make([]byte, 1), 0)
		return errors.Is(err, os.ErrClosed)
	})
	db.fails("FROM slurp('"+path+".missing')", "slurp: ", "note.txt.missing")
	db.exec("PREPARE p AS FROM slurp('" + path + "'); EXECUTE p; SET enable_external_access = false")
	db.fails("EXECUTE p", "slurp: ", "disabled")
	_, err := ext.OpenFile(t.Context(), path)
	wantError(t, err, "only with the context")
}
