package duck_test

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/internal/udf"
)

type total struct{ sum int64 }

func (s *total) add(x int64)       { s.sum += x }
func (s *total) merge(from *total) { s.sum += from.sum }
func (s *total) result() int64     { return s.sum }

var (
	totalDef = ext.Aggregate("total", (*total).add, (*total).merge, (*total).result)

	totalKernelDef = ext.AggregateKernel("total_kernel",
		func(states []*total, in *one[int64]) error {
			if only, ok := ext.OneGroup(states); ok {
				for _, x := range in.X.Values {
					only.sum += x
				}
				return nil
			}
			for i, s := range states {
				s.add(in.X.Values[i])
			}
			return nil
		},
		func(into, from *total) error { into.merge(from); return nil },
		func(s *total) (int64, error) { return s.sum, nil })

	// collectDef has its state on the Go heap, and a nested result.
	collectDef = ext.Aggregate("collected",
		func(s *[]string, x string) { *s = append(*s, x) },
		func(into, from *[]string) { *into = append(*into, *from...) },
		func(s *[]string) []string { return slices.Sorted(slices.Values(*s)) })
)

func TestAggregatesMatchBuiltIns(t *testing.T) {
	db := open(t, totalDef, totalKernelDef, collectDef)
	db.exec("CREATE TABLE t AS SELECT i, CASE WHEN i % 7 > 0 AND i % 3000 <> 1 THEN i % 1000 END x FROM range(9000) t(i)")
	shapes := []string{
		"SELECT @(x) FROM t",
		"SELECT @(x) FROM t WHERE i < 0",
		"SELECT @(DISTINCT x) FROM t",
		"SELECT @(x) FILTER (i % 2 = 0) FROM t",
		"SELECT @(x) FILTER (false) FROM t",
		"SELECT @(x ORDER BY -i) FROM t",
		"SELECT i % 3, @(x) FROM t GROUP BY 1",
		"SELECT (i % 3000)::VARCHAR, @(x) FROM t GROUP BY 1",
		"SELECT i % 3000, @(x ORDER BY -i) FROM t GROUP BY 1",
		"SELECT i % 5, @(DISTINCT x) FROM t GROUP BY ROLLUP (i % 5)",
		"SELECT i, @(x) OVER () FROM t WHERE i < 300",
		"SELECT i, @(x) OVER (PARTITION BY i % 3000) FROM t",
		"SELECT i, @(x) OVER (ROWS UNBOUNDED PRECEDING) FROM t WHERE i < 100",
		"SELECT i, @(x) OVER (ORDER BY i ROWS 40 PRECEDING) FROM t",
		"SELECT i, @(x) OVER (ORDER BY i // 3 RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE GROUP) FROM t",
		"SELECT i, @(x) OVER (ORDER BY i // 3 GROUPS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM t",
		"SELECT i, @(DISTINCT x) OVER (ORDER BY i ROWS 20 PRECEDING) FROM t",
		"SELECT i, @(x ORDER BY -i) OVER (ORDER BY i ROWS 5 PRECEDING) FROM t WHERE i < 3000",
	}
	for _, shape := range shapes {
		builtIn := strings.ReplaceAll(shape, "@", "sum")
		db.same(strings.ReplaceAll(shape, "@", "total"), builtIn)
		db.same(strings.ReplaceAll(shape, "@", "total_kernel"), builtIn)
		// The last column, a list, is summed.
		ours := strings.NewReplacer("@(x", "collected(x::VARCHAR", "@(DISTINCT x", "collected(DISTINCT x::VARCHAR").Replace(shape)
		if strings.HasPrefix(shape, "SELECT @") {
			db.same("SELECT list_sum(l::BIGINT[]) FROM ("+ours+") q(l)", builtIn)
		} else {
			db.same("SELECT k, list_sum(l::BIGINT[]) FROM ("+ours+") q(k, l)", builtIn)
		}
	}
	db.same("SELECT list_aggregate([i, x, NULL], 'total') FROM t", "SELECT i + coalesce(x, 0) FROM t")
	for _, f := range []string{"list_total", "list_total_kernel"} {
		db.same("SELECT i % 3, "+f+"(list(x)) FROM t GROUP BY 1", "SELECT i % 3, sum(x) FROM t GROUP BY 1")
		db.want("SELECT "+f+"(l) FROM (VALUES ([1, NULL, 2]), ([]), (NULL), ([NULL])) t(l)", "3; NULL; NULL; NULL")
	}
	db.want("SELECT list_collected(['b', NULL, 'a'])", "[a, b]")
}

func TestAggregatesSpill(t *testing.T) {
	db := open(t, totalDef, ext.Aggregate("boxed",
		func(s *[]int64, x int64) { *s = append(*s, x) },
		func(into, from *[]int64) { *into = append(*into, *from...) },
		func(s *[]int64) int { return len(*s) }))
	db.exec("SET threads = 2; SET memory_limit = '60MB'; SET temp_directory = '" + t.TempDir() + "'")
	db.want("SELECT count(*), sum(s), sum(n) FROM (SELECT total(i) s, boxed(i) n FROM range(1500000) t(i) GROUP BY repeat('k', 20) || i % 1000000)",
		"1000000 1124999250000 1500000")
}

func TestAggregateOptions(t *testing.T) {
	same := func(s *total) int64 { return s.sum }
	db := open(t,
		ext.Aggregate("counted", func(s *total, _ any) { s.sum++ }, (*total).merge, same).AnswersEmpty(),
		ext.Aggregate("missing", func(s *total, x sql.Null[int64]) {
			if !x.Valid {
				s.sum++
			}
		}, (*total).merge, same),
		ext.Aggregate2("dot", func(s *total, a, b int64) { s.sum += a * b }, (*total).merge, same),
		ext.Aggregate3("dot", func(s *total, a, b, c int64) { s.sum += a * b * c }, (*total).merge, same),
		ext.Aggregate("joined",
			func(s *[]byte, x string) { *s = append(*s, x...) },
			func(into, from *[]byte) { *into = append(*into, *from...) },
			func(s *[]byte) string { return string(*s) }))
	db.want("SELECT counted(i), missing(i), list_counted(list(i)) FROM range(0) t(i)", "0 NULL 0")
	db.want("SELECT counted(i) OVER (), counted(i) OVER (PARTITION BY i % 2) FROM range(100) t(i) LIMIT 1", "100 50")
	db.want("SELECT missing(a), dot(a, b), dot(a, b, b), list_dot(list(a), list(b)) FROM (VALUES (2, 3), (NULL, 5), (7, NULL)) t(a, b)", "1 6 18 6")
	db.fails("SELECT list_dot([1, 2], [1])", "list_dot: argument 2 has 1 elements, but the one before it has 2")
	db.exec("CREATE TABLE t AS SELECT i, (i % 10)::VARCHAR s FROM range(300000) t(i)")
	db.want("SELECT joined(s ORDER BY -i) = string_agg(s, '' ORDER BY -i) FROM t", "true")
}

func TestAggregateFaultsLeaveNoState(t *testing.T) {
	var fault string
	started := make(chan struct{}, 1)
	db := open(t, ext.AggregateKernel("faulty",
		func(states []*[]int64, in *one[int64]) error {
			for i, s := range states {
				if *s = append(*s, in.X.Values[i]); in.X.Values[i] == 150000 {
					if fault == "cancel" {
						started <- struct{}{}
					}
					if err := inject(fault, "add"); err != nil {
						return err
					}
				}
			}
			return nil
		},
		func(into, from *[]int64) error { *into = append(*into, *from...); return inject(fault, "merge") },
		func(s *[]int64) (adapt.Interval, error) {
			return adapt.Interval{Days: int32(len(*s))}, inject(fault, "result")
		}))
	before := udf.LiveStates()
	noneLeft := func() bool { return udf.LiveStates() == before }
	db.exec("CREATE TABLE t AS FROM range(300000) t(i)")
	for _, stage := range []string{"add", "merge", "result"} {
		for _, kind := range []string{"error", "panic"} {
			fault = kind + " in " + stage
			db.fails("SELECT faulty(i) FROM t", "faulty: ", fault)
			eventually(t, "states are freed after "+fault, noneLeft)
		}
	}
	fault = "error in add"
	db.fails("SELECT faulty(i) FROM t GROUP BY (i % 100000)::VARCHAR", "faulty: error in add")
	eventually(t, "groups are freed after an error", noneLeft)

	fault = ""
	db.fails("SELECT faulty(CASE WHEN i = 4000 THEN error('x') ELSE i END) FROM range(5000) t(i) GROUP BY i::VARCHAR", "x")
	eventually(t, "groups are freed after another function's error", noneLeft)

	fault = "cancel"
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-started; cancel() }()
	if _, err := db.ExecContext(ctx, "SELECT faulty(i) FROM range(1000000000000) t(i) GROUP BY (i % 1000)::VARCHAR"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled query gave %v", err)
	}
	eventually(t, "groups are freed after cancelling", noneLeft)

	fault = ""
	for range 20 {
		db.exec("SELECT faulty(i) FROM range(5000) t(i) GROUP BY i::VARCHAR LIMIT 1")
	}
	eventually(t, "the groups that a LIMIT skips are freed", noneLeft)

	fault = "error in result"
	db.fails("SELECT faulty(i) OVER (ORDER BY i ROWS 10 PRECEDING) FROM range(5000) t(i)", fault)
	eventually(t, "a failed window's frames are freed", noneLeft)
}

// A paused query has states that look just like abandoned ones.
func TestLiveStatesAreNeverReclaimed(t *testing.T) {
	const groups, query = 200000, "SELECT collected(i::VARCHAR)[1]::BIGINT x FROM range(200000) t(i) GROUP BY i::VARCHAR"
	path := filepath.Join(t.TempDir(), "test.db")
	db := openAt(t, path, collectDef)
	before := udf.LiveStates()
	for _, name := range []string{"the same pool", "another pool"} {
		reader := db
		if name == "another pool" {
			reader = openAt(t, path)
		}
		// This one makes the first pool look busy while the other's states are made.
		busy, release := iter.Pull2(duck.Batches[one[int64]](t.Context(), db.DB, "FROM range(1000000000) t(x)"))
		if _, err, _ := busy(); err != nil {
			t.Fatal(err)
		}
		var sum int64
		for batch, err := range duck.Batches[one[int64]](t.Context(), reader.DB, query) {
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if sum == 0 {
				release()
				db.exec(query + " LIMIT 1")
				time.Sleep(300 * time.Millisecond) // several sweeps
			}
			for _, x := range batch.X.Values {
				sum += x
			}
		}
		if sum != groups*(groups-1)/2 {
			t.Errorf("%s: the sum is %d", name, sum)
		}
		if reader != db {
			_ = reader.Close()
		}
		eventually(t, "the abandoned states are freed", func() bool { return udf.LiveStates() == before })
	}
}
