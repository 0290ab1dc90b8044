package duck_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

type mixed struct {
	ID    adapt.Vec[int64]
	Half  adapt.Vec[float64]
	Name  adapt.Vec[string]
	Odd   adapt.Vec[bool]
	Words adapt.List[adapt.Vec[string]]
	Point adapt.Struct[struct{ X adapt.Vec[int64] }]
	Pair  adapt.Vec[[]int64]
}

const mixedSQL = `SELECT i id, CASE WHEN i > 5000 AND i % 3 = 0 THEN NULL ELSE i / 2 END half, repeat('n', i % 20) || i AS "NAME", 'unread' AS extra,
	CASE WHEN i % 5 > 0 THEN i % 2 = 1 END odd, CASE WHEN i % 4 > 0 THEN ['w' || i, 'x'] END words,
	CASE WHEN i % 6 > 0 THEN {x: i} END point, [i, -i] pair FROM range(?) t(i)`

// checkMixed checks rows that start at number first.
func checkMixed(t *testing.T, m *mixed, first int) {
	t.Helper()
	for k := range m.ID.Len() {
		i := first + k
		lo, hi := m.Words.Range(k)
		ok := m.ID.Values[k] == int64(i) && m.Name.Values[k] == fmt.Sprint(strings.Repeat("n", i%20), i) &&
			m.Half.IsNull(k) == (i > 5000 && i%3 == 0) && (m.Half.IsNull(k) || m.Half.Values[k] == float64(i)/2) &&
			m.Odd.IsNull(k) == (i%5 == 0) && m.Odd.Values[k] == (i%5 > 0 && i%2 == 1) &&
			m.Words.IsNull(k) == (i%4 == 0) && (i%4 == 0 && lo == hi || hi == lo+2 && m.Words.Items.Values[lo] == fmt.Sprint("w", i)) &&
			m.Point.IsNull(k) == (i%6 == 0) && m.Point.Fields.X.IsNull(k) == (i%6 == 0) && (i%6 == 0 || m.Point.Fields.X.Values[k] == int64(i)) &&
			m.Pair.Values[k][1] == int64(-i)
		if !ok {
			t.Fatalf("row %d is wrong", i)
		}
	}
}

func TestFetchOwnsItsColumns(t *testing.T) {
	for _, n := range []int{0, 1, 2049, 300000} {
		db := open(t)
		got, err := duck.Fetch[mixed](t.Context(), db.DB, mixedSQL, n)
		if err != nil || got.ID.Len() != n {
			t.Fatalf("%d of %d rows, %v", got.ID.Len(), n, err)
		}
		_ = db.Close()
		runtime.GC()
		checkMixed(t, &got, 0)
		if bits, _ := got.ID.Validity.Bytes(); bits != nil {
			t.Error("a column with no NULL has a bitmap")
		}
		for i := range got.Half.Validity.NullRows() {
			if got.Half.Values[i] != 0 {
				t.Fatalf("row %d holds %v under its NULL", i, got.Half.Values[i])
			}
		}
	}
}

func TestBatches(t *testing.T) {
	c := new(counter)
	db := open(t, c.def())
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, q := range []duck.Querier{db.DB, conn} {
		rows := 0
		for batch, err := range duck.Batches[mixed](t.Context(), q, mixedSQL, 10000) {
			if err != nil {
				t.Fatal(err)
			}
			checkMixed(t, batch, rows)
			rows += batch.ID.Len()
		}
		if rows != 10000 {
			t.Errorf("%d rows", rows)
		}
		for _, err := range duck.Batches[one[int64]](t.Context(), q, "SELECT a x FROM gen(1000000000000)") {
			if err != nil {
				t.Error(err)
			}
			break
		}
		c.checkClosed(t)
	}
	if inUse := db.Stats().InUse; inUse != 1 {
		t.Errorf("%d connections are in use", inUse)
	}
	for _, outer := range duck.Batches[one[int32]](t.Context(), conn, "SELECT 1 x") {
		if outer != nil {
			t.Fatal(outer)
		}
		_, err = duck.Fetch[one[int32]](t.Context(), conn, "SELECT 1 x")
	}
	wantError(t, err, "the connection is busy")
}

func TestStreamingRespectsTheUsersSettings(t *testing.T) {
	for setup, want := range map[string]string{
		"SELECT 1":                             "512.0 KiB",
		"SET streaming_buffer_size = '3MiB'":   "3.0 MiB",
		"SET lock_configuration = true; BEGIN": "10.0 MiB",
	} {
		db := open(t)
		db.SetMaxOpenConns(1)
		db.exec(setup)
		if err := fetchError[one[int32]](db, "SELECT 1 x"); err != nil {
			t.Error(err)
		}
		db.want("SELECT current_setting('streaming_buffer_size')", want)
	}
}

func TestAnErrorInMidStreamIsNotTheEnd(t *testing.T) {
	db := open(t)
	const query = "SELECT CASE WHEN i = 3000000 THEN error('halfway') ELSE i END x FROM range(6000000) t(i)"
	var last error
	for _, last = range duck.Batches[one[int64]](t.Context(), db.DB, query) {
	}
	wantError(t, last, "halfway")
	if typed, ok := errors.AsType[*duckdb.Error](last); !ok || typed.Type != duckdb.ErrorTypeInvalidInput {
		t.Errorf("the error is %#v", last)
	}
	reader, err := duck.Records(t.Context(), db.DB, query)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	for reader.Next() {
	}
	wantError(t, reader.Err(), "halfway")
	_, err = duck.Fetch[one[int64]](t.Context(), db.DB, query)
	wantError(t, err, "halfway")
}

func TestFetchHonoursItsContext(t *testing.T) {
	db := open(t)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := duck.Fetch[one[int64]](ctx, db.DB, "SELECT max(i) x FROM range(1000000000000) t(i)"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Fetch gave %v", err)
	}
	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range duck.Batches[one[int64]](ctx, db.DB, "FROM range(1000000000000) t(x)") {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("Batches ended with %v", last)
	}
	db.want("SELECT 1", "1")
}

func TestFetchParameters(t *testing.T) {
	db := open(t)
	when := time.Date(2020, 2, 29, 1, 2, 3, 0, time.UTC)
	got, err := duck.Fetch[one[string]](t.Context(), db.DB, "CREATE TABLE t AS SELECT 1; SELECT concat_ws('|', ?, ?::BIGINT[]::VARCHAR, ?::TIMESTAMP, ?, ?::INT) x FROM t",
		"'; DROP TABLE t; --", []int64{1, 2}, when, sql.NullString{String: "valuer", Valid: true}, nil)
	if want := "'; DROP TABLE t; --|[1, 2]|2020-02-29 01:02:03|valuer"; err != nil || got.X.Values[0] != want {
		t.Errorf("%q, %v", got.X.Values, err)
	}
	got, err = duck.Fetch[one[string]](t.Context(), db.DB, "SELECT $b || $a AS x", sql.Named("a", "1"), sql.Named("b", "2"))
	if err != nil || got.X.Values[0] != "21" {
		t.Errorf("%q, %v", got.X.Values, err)
	}
}

func fetchError[F any](db database, query string, args ...any) error {
	_, fetched := duck.Fetch[F](context.Background(), db.DB, query, args...)
	var streamed error
	for _, streamed = range duck.Batches[F](context.Background(), db.DB, query, args...) {
	}
	if fmt.Sprint(fetched) != fmt.Sprint(streamed) {
		db.t.Errorf("Fetch gave %v, but Batches %v", fetched, streamed)
	}
	return fetched
}

func TestFetchRefusals(t *testing.T) {
	db := open(t)
	wantError(t, fetchError[one[int32]](db, "SELECT 1 x, 2 X"), `the name "X" more than once; name them apart`)
	wantError(t, fetchError[one[int32]](db, "SELECT 1 y"), `has no "x" among ["y"]`)
	wantError(t, fetchError[one[int64]](db, "SELECT 1.5::DOUBLE x WHERE false"), `column "x" is DOUBLE, which does not match Go's int64 (BIGINT); cast it to BIGINT`)
	wantError(t, fetchError[one[[]int64]](db, "SELECT ['a'] x WHERE false"), "has an element that is VARCHAR")
	wantError(t, fetchError[one[adapt.Time]](db, "SELECT TIMETZ '01:00:00+02' x"), "is TIMETZ", "cast it to TIME")
	wantError(t, fetchError[one[adapt.Timestamp]](db, "SELECT TIMESTAMP_NS '2020-01-01 00:00:00.000000001' x"), "does not fit TIMESTAMP")
	wantError(t, fetchError[one[any]](db, "SELECT 1::VARIANT x"), `column "x" holds VARIANT`)
	wantError(t, fetchError[one[int32]](db, "SELECT ? x"), "has 1 parameters, but 0 arguments")
	wantError(t, fetchError[one[int32]](db, "SELEC"), "syntax error")
	wantError(t, fetchError[int](db, "SELECT 1"), "not a struct of columns")
	if err := fetchError[one[int32]](db, "SELECT 1 x, 1::VARIANT unread"); err != nil {
		t.Error(err)
	}
	tx, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	if _, isQuerier := any(tx).(duck.Querier); isQuerier {
		t.Error("a *sql.Tx, which lends no connection, is a Querier")
	}
}

func TestFetchColumns(t *testing.T) {
	db := open(t)
	full, err := duck.FetchColumns(t.Context(), db.DB, "FROM test_all_types()")
	if err != nil {
		t.Fatal(err)
	}
	for _, filter := range []string{"false", "bool IS NULL", "bool"} {
		part, err := duck.FetchColumns(t.Context(), db.DB, "FROM test_all_types() WHERE "+filter)
		if err != nil {
			t.Fatal(err)
		}
		for name, column := range full {
			if reflect.TypeOf(part[name]) != reflect.TypeOf(column) {
				t.Errorf("%s is a %T, but a %T where %s", name, column, part[name], filter)
			}
		}
	}
	if got := fmt.Sprint(full["tinyint"].(adapt.Vec[int8]).Values, full["int_array"].(adapt.Vec[[]any]).Values); got != "[-128 127 0] [[] [42 999 <nil> <nil> -42] []]" {
		t.Error(got)
	}
	if dt := full["timestamp_ms"].(adapt.Vec[time.Time]).DataType(); !arrow.TypeEqual(dt, &arrow.TimestampType{Unit: arrow.Millisecond}) {
		t.Error(dt)
	}
}

func TestRecordsRoundTrip(t *testing.T) {
	db := open(t)
	db.exec("CREATE TABLE t AS SELECT * EXCLUDE (hugeint, tuple), 1::HUGEINT small FROM test_all_types(), range(1000)")
	reader, err := duck.Records(t.Context(), db.DB, "FROM t")
	if err != nil {
		t.Fatal(err)
	}
	var batches []arrow.RecordBatch
	for reader.Next() {
		reader.RecordBatch().Retain()
		batches = append(batches, reader.RecordBatch())
	}
	reader.Release()
	if err := errors.Join(reader.Err(), duck.Register(t.Context(), db.DB, ext.ArrowTable("back", batches...))); err != nil {
		t.Fatal(err)
	}
	db.same("SELECT COLUMNS(*)::VARCHAR FROM back()", "SELECT COLUMNS(*)::VARCHAR FROM t")

	endless, err := duck.Records(t.Context(), db.DB, "FROM range(1000000000000)")
	if err != nil || !endless.Next() {
		t.Fatal(err)
	}
	if endless.Release(); db.Stats().InUse != 0 {
		t.Error("a released reader still holds its connection")
	}
}

// Chunks are fetched by number and filled in side by side, and beyond some thousands of them in turn.
func TestFetchKeepsTheOrderOfManyChunks(t *testing.T) {
	type row struct {
		I adapt.Vec[int]
		S adapt.Vec[string]
		L adapt.Vec[[]int]
		F adapt.List[adapt.Vec[int]]
	}
	db := open(t)
	// The strings grow, so that no sample foretells their size.
	db.exec("CREATE TABLE t AS SELECT i, repeat('x', i * i // 4e9::BIGINT) || i AS s, range(i, i + i % 3) AS l, l AS f FROM range(600000) r(i)")
	got, err := duck.Fetch[row](t.Context(), db.DB, "FROM t WHERE i % 5 > 0")
	if err != nil || got.I.Len() != 480_000 {
		t.Fatalf("%d rows, %v", got.I.Len(), err)
	}
	runtime.GC()
	for n, i := range got.I.Values {
		list := []int{i, i + 1}[:i%3]
		lo, hi := got.F.Range(n)
		if i != n+n/4+1 || got.S.Values[n] != strings.Repeat("x", i*i/4e9)+strconv.Itoa(i) ||
			!slices.Equal(got.L.Values[n], list) || !slices.Equal(got.F.Items.Values[lo:hi], list) {
			t.Fatalf("row %d is %d, %q, %v", n, i, got.S.Values[n], got.L.Values[n])
		}
	}
	_, err = duck.Fetch[one[[]int]](t.Context(), db.DB, "SELECT [nullif(i, 444444)] AS x FROM t")
	wantError(t, err, `column "x"`, "NULL element")

	const many = 17_000 * 2048
	bytes, err := duck.Fetch[one[uint8]](t.Context(), db.DB, "SELECT (i >> 11 & 255)::UTINYINT AS x FROM range(?) r(i)", many)
	if err != nil || bytes.X.Len() != many {
		t.Fatalf("%d rows, %v", bytes.X.Len(), err)
	}
	for i := 0; i < many; i += 1024 {
		if bytes.X.Values[i] != uint8(i>>11) {
			t.Fatalf("row %d is %d", i, bytes.X.Values[i])
		}
	}
}

func TestFetchRunsOnSeveralThreads(t *testing.T) {
	var arrived atomic.Int64
	meet := func(i int) bool { // the first rows of two row groups wait for each other
		if i%122_880 == 0 {
			arrived.Add(1)
			for deadline := time.Now().Add(10 * time.Second); arrived.Load() < 2 && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
		}
		return arrived.Load() == 2
	}
	db := open(t, ext.Func1("meet", meet).Volatile())
	db.exec("CREATE TABLE t AS FROM range(200000) r(i)")
	for _, query := range []string{"SELECT meet(i) AS x FROM t;", "SELECT meet(i) AS x, '$?' AS y FROM t"} {
		arrived.Store(0)
		got, err := duck.Fetch[one[bool]](t.Context(), db.DB, query)
		if err != nil || got.X.Len() != 200_000 || slices.Contains(got.X.Values, false) {
			t.Errorf("%s ran on one thread, or failed: %v", query, err)
		}
	}
}

func TestFetchGivesTheResultOfTheLastStatement(t *testing.T) {
	db := open(t)
	db.exec("CREATE TABLE t AS SELECT 'x' AS k, 7 AS v")
	for query, want := range map[string]string{
		"SELECT 1 AS x; SELECT 2 AS x":                    "[2]",
		"PIVOT t ON k USING first(v)":                     "[7]",
		"INSERT INTO t VALUES ('x', 7) RETURNING v AS x;": "[7]",
		"SELECT 1 AS x WHERE false":                       "[]",
	} {
		if got, err := duck.Fetch[one[int32]](t.Context(), db.DB, query); err != nil || fmt.Sprint(got.X.Values) != want {
			t.Errorf("%s: got %v, %v", query, got.X.Values, err)
		}
	}
	db.want("SELECT count(*) FROM t", "2")
	for _, query := range []string{"CREATE TABLE u (i INT)", "SET threads = 4", "DELETE FROM t"} {
		if _, err := duck.FetchColumns(t.Context(), db.DB, query); err != nil {
			t.Errorf("%s: %v", query, err)
		}
	}
}
