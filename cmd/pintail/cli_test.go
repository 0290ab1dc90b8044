package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type ran struct {
	stdout, stderr string
	status         int
}

func runCLI(ctx context.Context, stdin string, args ...string) ran {
	var stdout, stderr strings.Builder
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	status := execute(ctx, root)
	return ran{stdout.String(), stderr.String(), status}
}

func outputOf(t *testing.T, args ...string) string {
	t.Helper()
	got := runCLI(t.Context(), "", args...)
	if got.status != 0 || got.stderr != "" {
		t.Fatalf("%q: status %d: %s", args, got.status, got.stderr)
	}
	return got.stdout
}

func fileWith(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSQLFormats(t *testing.T) {
	const query = `CREATE TABLE t AS SELECT edit_distance('ab', 'b') AS n, e'日"\n' AS s, '' AS e, NULL AS z, ['inf'::DOUBLE] AS l, -.5::DECIMAL(1,1) AS d;
		FROM t; SELECT n FROM t LIMIT 0`
	for format, want := range map[string]string{
		"csv":  "n,s,e,z,l,d\n1,\"日\"\"\n\",\"\",,[inf],-.5\nn\n",
		"json": `[{"n":1,"s":"日\"\n","e":"","z":null,"l":["inf"],"d":-0.5}]` + "\n[]\n",
		"box": `┌───┬───────┬───┬──────┬───────┬─────┐
│ n │ s     │ e │ z    │ l     │   d │
├───┼───────┼───┼──────┼───────┼─────┤
│ 1 │ 日"\n │   │ NULL │ [inf] │ -.5 │
└───┴───────┴───┴──────┴───────┴─────┘
┌───┐
│ n │
├───┤
└───┘
`} {
		if diff := cmp.Diff(want, outputOf(t, "sql", "--format", format, query)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
	}
}

func TestSQLPrintsWhatDuckDBCasts(t *testing.T) {
	const setup = "SET TimeZone = 'America/Lima'; SET Calendar = 'japanese'; "
	want := outputOf(t, "sql", "--format=csv", setup+"SELECT COLUMNS(*)::VARCHAR FROM test_all_types()")
	if diff := cmp.Diff(want, outputOf(t, "sql", "--format=csv", setup+"FROM test_all_types()")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if !json.Valid([]byte(outputOf(t, "sql", "--format=json", "FROM test_all_types()"))) {
		t.Error("the JSON is not valid")
	}
}

func TestSQLKeepsTheOrderOfManyBatches(t *testing.T) {
	const query = "SELECT i, [i] AS l FROM range(300000) t(i) WHERE i % 3 = 0"
	rows, err := csv.NewReader(strings.NewReader(outputOf(t, "sql", "--format=csv", query))).ReadAll()
	var objects []struct{ L []int }
	if err == nil {
		err = json.Unmarshal([]byte(outputOf(t, "sql", "--format=json", query)), &objects)
	}
	if err != nil || len(rows) != 100_001 || len(objects) != 100_000 {
		t.Fatalf("%d rows, %d objects, error %v", len(rows), len(objects), err)
	}
	for i, row := range rows[1:] {
		if row[0] != fmt.Sprint(3*i) || row[1] != "["+row[0]+"]" || objects[i].L[0] != 3*i {
			t.Fatalf("row %d is %q and %v", i, row, objects[i])
		}
	}
}

func TestSQLSources(t *testing.T) {
	dir := t.TempDir()
	const script = "\uFEFFSELECT length('a\r\n;') AS n; -- done\r\n"
	if got := runCLI(t.Context(), script, "sql", "--format=csv"); got != (ran{stdout: "n\n3\n"}) {
		t.Errorf("from standard input: %+v", got)
	}
	if got := outputOf(t, "sql", "--format=csv", "-f", fileWith(t, dir, "q.sql", script)); got != "n\n3\n" {
		t.Errorf("from a file: %q", got)
	}
	db := filepath.Join(dir, "a b.duckdb")
	outputOf(t, "sql", "--db", db, "CREATE TABLE t AS SELECT 7 AS n")
	if got := outputOf(t, "sql", "--db", db, "--readonly", "--format=csv", "FROM t"); got != "n\n7\n" {
		t.Errorf("from --db: %q", got)
	}
}

func TestSQLArrow(t *testing.T) {
	for _, script := range []string{
		`SELECT 0; SELECT i AS "Count" FROM range(5000) t(i)`,
		`CREATE TABLE t AS SELECT i AS "Count" FROM range(5000) t(i); FROM t; INSERT INTO t VALUES (1); DROP TABLE t`,
	} {
		path := fileWith(t, t.TempDir(), "rows.arrows", outputOf(t, "sql", "--format=arrow", script))
		if got := outputOf(t, "sql", "--format=csv", `SELECT sum("Count") AS n FROM read_ipc('`+path+"')"); got != "n\n12497500\n" {
			t.Errorf("%s: %q", script, got)
		}
	}
}

func TestErrorsGoToStandardError(t *testing.T) {
	const late = "SELECT if(i = 3000000, error('late'), i) FROM range(4000000) t(i)"
	for want, args := range map[string][]string{
		"Binder Error":             {"sql", "SELECT nope; SELECT 1"},
		"Error: late":              {"sql", "--format=csv", late},
		"late":                     {"sql", "--format=arrow", late},
		"returns rows":             {"sql", "--format=arrow", "CREATE TABLE t (i INT)"},
		"NUL byte":                 {"sql", "SELECT 1\x00, 2"},
		"rename the file":          {"sql", "--db=100%.duckdb", "SELECT 1"},
		"unknown format":           {"sql", "--format=xml", "SELECT 1"},
		"give the SQL once":        {"sql", "SELECT", "1"},
		"open missing.sql":         {"sql", "missing.sql"},
		"Table with name t":        {"sql", "FROM t -- not report.sql"},
		"no test files found":      {"test", t.TempDir()},
		"need --host":              {"test", "--load=x", "main.go"},
		"no function mentions":     {"functions", "zzz"},
		"see 'pintail sql --help'": {"sql", "--nope"},
	} {
		if got := runCLI(t.Context(), "", args...); got.status != 1 || !strings.Contains(got.stderr, want) {
			t.Errorf("%q: status %d and %q; want 1 and %q", args, got.status, got.stderr, want)
		}
	}
}

func TestSQLIsInterrupted(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if got := runCLI(ctx, "", "sql", "SELECT sum(hash(i)) FROM range(1000000000000) t(i)"); got.status != exitInterrupted {
		t.Errorf("%+v", got)
	}
}

func TestTestCommand(t *testing.T) {
	dir := t.TempDir()
	fileWith(t, dir, "good.test", "query I\nSELECT edit_distance('a', 'ab')\n----\n1\n")
	fileWith(t, dir, "bad.test", "query I\nSELECT '<1>'\n----\n2\n")
	fileWith(t, dir, "skipped.test", "require no_such_extension\n")
	junit := filepath.Join(dir, "junit.xml")
	check := func(status int, last string, args ...string) {
		t.Helper()
		if got := runCLI(t.Context(), "", append([]string{"test", dir}, args...)...); got.status != status || !strings.HasSuffix(got.stdout, last) {
			t.Errorf("%q: %+v", args, got)
		}
	}
	check(1, "skipped 1 file: require no_such_extension\n1 passed, 1 failed, 1 skipped\n", "--junit", junit)
	var report struct {
		Suite junitSuite `xml:"testsuite"`
	}
	document, _ := os.ReadFile(junit)
	if err := xml.Unmarshal(document, &report); err != nil || report.Suite.Failures != 1 || !strings.Contains(report.Suite.Cases[0].Failure.Detail, "<1>") {
		t.Errorf("%v in %s", err, document)
	}
	check(0, "2 passed, 0 failed, 1 skipped\n", "--update")
	check(1, "2 passed, 1 failed, 0 skipped\n", "--strict")
}

func TestListings(t *testing.T) {
	for want, args := range map[string][]string{
		"edit_distance(a VARCHAR, b VARCHAR) -> BIGINT\n    ": {"functions"},
		"\nDuckDB v2.": {"version"},
		"json\n":       {"__complete", "sql", "--format", ""},
	} {
		if got := runCLI(t.Context(), "", args...); !strings.Contains(got.stdout, want) {
			t.Errorf("%q: want %q in %+v", args, want, got)
		}
	}
}
