package duck_test

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
	_ "github.com/pintail-go/pintail/internal/seeded"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // many tests panic on purpose
	os.Exit(m.Run())
}

const offline = "?autoinstall_known_extensions=false&threads=4"

// database is a DuckDB with assertions.
type database struct {
	*sql.DB
	t testing.TB
}

func open(t testing.TB, defs ...ext.Def) database { return openAt(t, "", defs...) }

func openAt(t testing.TB, path string, defs ...ext.Def) database {
	t.Helper()
	db, err := sql.Open("duckdb", path+offline)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if err := duck.Register(context.Background(), db, defs...); err != nil {
		t.Fatal(err)
	}
	return database{db, t}
}

func (db database) exec(query string) {
	db.t.Helper()
	if _, err := db.Exec(query); err != nil {
		db.t.Fatalf("%s: %v", query, err)
	}
}

// text returns a result as DuckDB prints it, with " " between columns and "; " between rows.
func (db database) text(query string) (string, error) {
	rows, err := db.Query("SELECT concat_ws(' ', *COLUMNS(*)) FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM (" + query + "))")
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var lines []string
	for rows.Next() {
		var line string
		if err := rows.Scan(&line); err != nil {
			return "", err
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; "), rows.Err()
}

func (db database) want(query, want string) {
	db.t.Helper()
	if got, err := db.text(query); err != nil || got != want {
		db.t.Errorf("%s\n got: %.400s %v\nwant: %s", query, got, err, want)
	}
}

// same checks that two queries give the same rows, in any order, and that there are some.
func (db database) same(a, b string) {
	db.t.Helper()
	db.want(fmt.Sprintf(`WITH a AS MATERIALIZED (%s), b AS MATERIALIZED (%s) SELECT (SELECT count(*) > 0 FROM a),
		(SELECT count(*) FROM (FROM a EXCEPT ALL FROM b)), (SELECT count(*) FROM (FROM b EXCEPT ALL FROM a))`, a, b), "true 0 0")
}

// fails checks a query's error, and that the database works after it.
func (db database) fails(query string, parts ...string) {
	db.t.Helper()
	_, err := db.Exec(query)
	wantError(db.t, err, parts...)
	db.want("SELECT 1", "1")
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error, want one with %q", parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
}

// eventually waits for something that DuckDB's threads finish after a query has returned.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

type one[T any] struct{ X adapt.Vec[T] }

func echo[T any](x T) T { return x }

func echoKernel[T any](in *one[T], out *adapt.Vec[T]) error {
	copy(out.Values, in.X.Values)
	return nil
}
