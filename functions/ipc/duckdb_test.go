package ipc_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/functions/ipc"
	"github.com/pintail-go/pintail/internal/corpus"
)

func openDB(t testing.TB) *sql.DB {
	t.Helper()
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&threads=4")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	if err := duck.Register(t.Context(), db, ipc.Defs()...); err != nil {
		t.Fatal(err)
	}
	return db
}

func writeFile(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.arrow")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// queryValues returns a query's one column as duckdb-go scans it, which shares
// no code with the conversions under test.
func queryValues(db *sql.DB, query string, args ...any) ([]any, error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []any
	for rows.Next() {
		var value any
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, corpus.GoValue(value, driverValue))
	}
	return values, rows.Err()
}

func driverValue(value any) (any, bool) {
	switch v := value.(type) {
	case duckdb.Decimal:
		return corpus.Decimal(v.Value, int(v.Scale)), true
	case duckdb.Interval:
		return corpus.Interval{Months: int64(v.Months), Days: int64(v.Days), Seconds: corpus.Seconds(v.Micros, time.Microsecond)}, true
	case duckdb.Union:
		return corpus.Union(v.Tag, corpus.GoValue(v.Value, driverValue)), true
	case duckdb.OrderedMap:
		entries := []corpus.Entry{}
		for i, key := range v.Keys() {
			entries = append(entries, corpus.Entry{Key: corpus.GoValue(key, driverValue), Value: corpus.GoValue(v.Values()[i], driverValue)})
		}
		return entries, true
	}
	return nil, false
}

func wantValues(t *testing.T, db *sql.DB, want []any, query string, args ...any) {
	t.Helper()
	got, err := queryValues(db, query, args...)
	if err != nil {
		t.Errorf("%s: %v", query, err)
	} else if diff := corpus.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", query, diff)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func number(n int) []any { return []any{big.NewRat(int64(n), 1)} }

func TestCorpus(t *testing.T) {
	db := openDB(t)
	for _, c := range corpus.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			columns := c.Columns(t)
			wide := slices.IndexFunc(columns, func(c corpus.Column) bool { return c.Type.Digits() > 38 })
			for _, path := range []string{c.File, c.Stream} {
				if wide >= 0 {
					_, err := db.Exec("FROM read_ipc(?)", path)
					wantError(t, err, path, `"`+columns[wide].Name+`"`, "decimal256")
					continue
				}
				for i, column := range columns {
					query, want := fmt.Sprintf("SELECT #%d FROM read_ipc(?)", i+1), slices.Concat(column.Batches...)
					if column.Type.Name == "time" || column.Type.Name == "timestamp" && column.Type.Unit == "NANOSECOND" {
						query, want = fmt.Sprintf(nanosecondQuery, i+1), nanoseconds(want)
					}
					if slices.ContainsFunc(want, func(value any) bool { return !duckDBHolds(column.Type, value) }) {
						_, err := queryValues(db, query, path)
						wantError(t, err, path, `"`+column.Name+`"`, "does not fit")
					} else {
						wantValues(t, db, want, query, path)
					}
				}
			}
		})
	}
}

// nanosecondQuery serves for the times that duckdb-go cannot scan. DuckDB calls
// the largest timestamp infinity.
const nanosecondQuery = `SELECT if(t::VARCHAR = 'infinity', 9223372036854775807, epoch_ns(t)) FROM (SELECT #%d AS t FROM read_ipc(?))`

func nanoseconds(values []any) []any {
	for i, value := range values {
		switch v := value.(type) {
		case time.Duration:
			values[i] = big.NewRat(v.Nanoseconds(), 1)
		case time.Time:
			values[i] = big.NewRat(v.UnixNano(), 1)
		}
	}
	return values
}

// duckDBHolds reports whether a value fits the SQL type of its column exactly.
func duckDBHolds(t corpus.Type, value any) bool {
	switch v := value.(type) {
	case corpus.Interval:
		micros := new(big.Rat).Mul(v.Seconds, big.NewRat(1e6, 1))
		return micros.IsInt() && micros.Num().IsInt64()
	case time.Time: // files before Arrow 2.0 have dates with a time of day
		return t.Name != "date" || v.Unix()%86400 == 0 && v.Nanosecond() == 0
	case *big.Rat: // and decimals beyond their precision
		return t.Name != "decimal" || new(big.Rat).Abs(v).Cmp(new(big.Rat).Inv(corpus.Decimal(big.NewInt(1), t.Digits()-t.Scale))) < 0
	}
	return true
}

func TestEveryLayoutInEveryFormat(t *testing.T) {
	db := openDB(t)
	columns := ipc.SampleColumns(t)
	for _, format := range ipc.Formats {
		path := writeFile(t, format.Encode(t, ipc.Batch(columns...), ipc.Batch(columns...)))
		for i, column := range columns {
			wantValues(t, db, slices.Repeat(corpus.ArrowValues(column), 2), fmt.Sprintf("SELECT #%d FROM read_ipc(?)", i+1), path)
		}
	}
}

func TestRowsKeepFileOrder(t *testing.T) {
	db := openDB(t)
	var paths []string
	rows := 0
	for _, format := range ipc.Formats[:4] {
		var batches []arrow.RecordBatch
		for _, size := range []int{0, 1, 2049, 150_000, 0, 5000, 150_000, 100} {
			batches = append(batches, ipc.Batch(ipc.Sequence(rows, size), ipc.Sequence(0, size)))
			rows += size
		}
		paths = append(paths, writeFile(t, format.Encode(t, batches...)))
	}
	got, err := duck.Fetch[struct{ A adapt.Vec[int64] }](t.Context(), db, "SELECT a FROM read_ipc(?)", paths)
	if err != nil || !slices.Equal(got.A.Values, ipc.Sequence(0, rows).(*array.Int64).Values()) {
		t.Errorf("%d rows are not the %d of the files in order; error %v", got.A.Len(), rows, err)
	}
	if _, err := db.Exec("CREATE TABLE copied AS FROM read_ipc(?)", paths); err != nil {
		t.Fatal(err)
	}
	wantValues(t, db, number(rows), "SELECT count(*) FROM copied WHERE a = rowid")
	wantValues(t, db, number(rows), "SELECT count(*) FROM read_ipc(?)", paths)
	wantValues(t, db, number(400_000), "SELECT a FROM read_ipc(?) LIMIT 1 OFFSET 400000", paths)
	wantValues(t, db, number(0), "SELECT count(*) FROM read_ipc(?) WITH ORDINALITY WHERE ordinality <> a + 1", paths)
}

func TestSchemasThatDiffer(t *testing.T) {
	db := openDB(t)
	numbers := ipc.Sequence(0, 2)
	named := func(name string, column arrow.Array) arrow.RecordBatch {
		return array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: name, Type: column.DataType()}}, nil), []arrow.Array{column}, -1)
	}
	first := writeFile(t, ipc.PlainFile.Encode(t, ipc.Batch(numbers)))
	for cause, batch := range map[string]arrow.RecordBatch{
		"2 columns, not 1":             ipc.Batch(numbers, numbers),
		`"z" of type int64, not "a"`:   named("z", numbers),
		`"a" of type utf8, not "a" of`: ipc.Batch(ipc.Strings(t, `["x"]`)),
	} {
		other := writeFile(t, ipc.PlainStream.Encode(t, batch))
		_, err := db.Exec("FROM read_ipc([?, ?]) LIMIT 1", first, other)
		wantError(t, err, first, other, cause)
	}
	alike := writeFile(t, ipc.ZSTDStream.Encode(t, named("A", numbers)))
	wantValues(t, db, number(2), "SELECT sum(a)::INT FROM read_ipc([?, ?])", first, alike)
}

func TestFaultInLastBatchFailsTheQuery(t *testing.T) {
	db := openDB(t)
	good := writeFile(t, ipc.PlainFile.Encode(t, ipc.Batch(ipc.Strings(t, `["fine"]`))))
	for _, dt := range []arrow.DataType{arrow.BinaryTypes.String, arrow.BinaryTypes.StringView} {
		data := ipc.PlainStream.Encode(t, ipc.Batch(ipc.FromJSON(t, dt, `["fine"]`)), ipc.Batch(ipc.FromJSON(t, dt, `["soon bad"]`)))
		paths := []string{writeFile(t, bytes.Replace(data, []byte("bad"), []byte("\xff\xfe\xfd"), 1))}
		if dt.ID() == arrow.STRING {
			paths = []string{good, paths[0], good}
		}
		_, err := queryValues(db, "FROM read_ipc(?)", paths)
		wantError(t, err, paths[len(paths)/2], `"a"`, "UTF-8")
	}
	values := ipc.Strings(t, `["a"]`)
	path := writeFile(t, ipc.PlainFile.Encode(t, ipc.Batch(ipc.Encoded(t, `[0]`, values)), ipc.Batch(ipc.Encoded(t, `[7]`, values))))
	_, err := queryValues(db, "FROM read_ipc(?)", path)
	wantError(t, err, path, "batch 2", `"a"`, "outside its dictionary")
	if n := strings.Count(fmt.Sprint(err), path); n != 1 {
		t.Errorf("the error names the file %d times: %v", n, err)
	}
}

func TestValuesThatDuckDBCannotHold(t *testing.T) {
	db := openDB(t)
	for _, dt := range []arrow.DataType{
		&arrow.TimestampType{Unit: arrow.Second}, &arrow.Decimal64Type{Precision: 18}, arrow.PrimitiveTypes.Date64,
		arrow.FixedWidthTypes.Duration_ns, arrow.FixedWidthTypes.Time64us,
	} {
		huge := array.MakeFromData(array.NewData(dt, 1, ipc.Sequence(1<<62, 1).Data().Buffers(), nil, 0, 0))
		path := writeFile(t, ipc.PlainFile.Encode(t, ipc.Batch(huge)))
		_, err := queryValues(db, "SELECT a::VARCHAR FROM read_ipc(?)", path)
		wantError(t, err, path, `column "a"`, "does not fit")
	}
}

// A batch of these rows would take 20 GB if each had its own copy of the value.
func TestRowsShareLongDictionaryValue(t *testing.T) {
	const rows, length = 2048, 10_000_000
	column := ipc.Encoded(t, "["+strings.Repeat("0,", rows-1)+"0]", ipc.Strings(t, `["`+strings.Repeat("x", length)+`"]`))
	path := writeFile(t, ipc.ZSTDStream.Encode(t, ipc.Batch(column)))
	wantValues(t, openDB(t), number(rows*length), "SELECT sum(strlen(a))::BIGINT FROM read_ipc(?)", path)
}

func TestAccessRulesBindEveryExecution(t *testing.T) {
	for _, batches := range [][]arrow.RecordBatch{{ipc.Batch(ipc.Sequence(0, 3))}, {ipc.Batch(ipc.Sequence(0, 0))}} {
		db, data := openDB(t), ipc.PlainFile.Encode(t, batches...)
		inside, outside := writeFile(t, data), writeFile(t, data)
		conn, err := db.Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		run := func(format string, args ...any) error {
			_, err := conn.ExecContext(t.Context(), fmt.Sprintf(format, args...))
			return err
		}
		statement, err := conn.PrepareContext(t.Context(), fmt.Sprintf("SELECT count(*) FROM read_ipc('%s')", outside))
		if err != nil {
			t.Fatal(err)
		}
		defer statement.Close()
		_, err = statement.Exec()
		err = errors.Join(err,
			run("PREPARE inside AS FROM read_ipc('%s')", inside),
			run("PREPARE outside AS FROM read_ipc('%s')", outside),
			run("CREATE VIEW viewed AS FROM read_ipc('%s')", outside),
			run("EXECUTE outside"),
			run("SET allowed_directories = ['%s']", filepath.Dir(inside)),
			run("SET enable_external_access = false"),
			run("EXECUTE inside"),
			run("FROM read_ipc('%s')", inside))
		if err != nil {
			t.Fatal(err)
		}
		_, err = statement.Exec()
		escaping := filepath.Dir(inside) + "/../" + filepath.Base(filepath.Dir(outside)) + "/" + filepath.Base(outside)
		for _, err := range []error{
			err, run("EXECUTE outside"), run("FROM viewed"), run("DESCRIBE FROM read_ipc('%s')", outside),
			run("FROM read_ipc(['%s', '%s']) LIMIT 0", inside, outside), run("FROM read_ipc('%s')", escaping),
		} {
			wantError(t, err, filepath.Base(outside), "disabled by configuration")
		}
	}
}

func TestPreparedStatementSeesRewrittenFile(t *testing.T) {
	db := openDB(t)
	path := writeFile(t, ipc.PlainFile.Encode(t, ipc.Batch(ipc.Sequence(0, 1))))
	statement, err := db.Prepare(fmt.Sprintf("SELECT count(a) FROM read_ipc('%s')", path))
	if err != nil {
		t.Fatal(err)
	}
	defer statement.Close()
	count := func(batches ...arrow.RecordBatch) (n int, err error) {
		if err := os.WriteFile(path, ipc.PlainStream.Encode(t, batches...), 0o600); err != nil {
			t.Fatal(err)
		}
		err = statement.QueryRow().Scan(&n)
		return n, err
	}
	for _, rows := range []int{2, 300_000, 1} {
		batch := ipc.Batch(ipc.Sequence(0, rows))
		if n, err := count(batch, batch); err != nil || n != 2*rows {
			t.Errorf("counted %d of %d rows, error %v", n, 2*rows, err)
		}
	}
	// With another schema DuckDB may plan again; the old plan must not be used.
	if n, err := count(ipc.Batch(ipc.Strings(t, `["a", null]`))); err == nil && n != 1 {
		t.Errorf("counted %d strings, want 1", n)
	}
}

// FuzzQuery checks that no file harms the database, and that errors name it.
func FuzzQuery(f *testing.F) {
	ipc.AddSeeds(f)
	db, path := openDB(f), writeFile(f, nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := db.Exec("SELECT max(COLUMNS(*)::VARCHAR) FROM (FROM read_ipc(?) LIMIT 10000)", path); err != nil {
			wantError(t, err, path)
		}
		wantValues(t, db, number(1), "SELECT 1")
	})
}
