package sqltests_test

import (
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/sqltests"
)

var plain = sqltests.Runner{Engine: sqltests.Embedded()}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func runText(t *testing.T, runner sqltests.Runner, source string) sqltests.Outcome {
	t.Helper()
	return runner.RunFile(t.Context(), writeFile(t, "a.test", source))
}

func wantPass(t *testing.T, outcome sqltests.Outcome) {
	t.Helper()
	if outcome.Failure != nil || outcome.Skip != "" {
		t.Errorf("did not pass: %v %s", outcome.Failure, outcome.Skip)
	}
}

func wantFailure(t *testing.T, outcome sqltests.Outcome, parts ...string) {
	t.Helper()
	if outcome.Failure == nil {
		t.Fatalf("did not fail; want %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(outcome.Failure.Error(), part) {
			t.Errorf("want %q in:\n%v", part, outcome.Failure)
		}
	}
}

func TestDialect(t *testing.T) {
	sqltests.Runner{Engine: plain.Engine, Strict: true}.Test(t, "testdata/*.test")
}

// wrongFiles must fail with these messages.
var wrongFiles = map[string]string{
	"query I\nSELECT 1\n----\n2":                                    "wrong value in row 1, column 1",
	"query I\nSELECT 9007199254740993\n----\n9007199254740992":      "wrong value",
	"query I\nSELECT 100.10\n----\n100.11":                          "wrong value",
	"query I\nSELECT 102::DOUBLE\n----\n100":                        "wrong value",
	"query I\nSELECT '1.0'\n----\n1":                                "wrong value",
	"query I\nSELECT NULL::BOOLEAN\n----\nmaybe":                    "wrong value",
	"query I\nSELECT 'abc'\n----\n<REGEX>:b":                        "wrong value",
	"query I\nSELECT 'abc'\n----\n<!REGEX>:(":                       "cannot use the pattern",
	"query I\nFROM range(2)\n----\n0":                               "wrong row count: expected 1, got 2",
	"query I\nFROM range(1)\n----\n0\n1":                            "wrong row count: expected 2, got 1",
	"query I\nSELECT 1, 2\n----\n1\t2":                              "wrong column count: expected 1, got 2",
	"query II\nSELECT 1, 2\n----\n1 2":                              "put tabs between",
	"query I nosort x\nSELECT 1\n\nquery I nosort x\nSELECT 2":      "label x on line 1",
	"query I nosort x\nSELECT 1\n----\n2":                           "expected 2, got 1",
	"statement ok\nSELEC 1":                                         "the statement failed: Parser Error",
	"statement error\nSELECT 1\n----\n":                             "should have failed",
	"statement error\nSELEC 1\n----\nBinder Error":                  "wrong error message",
	"statement maybe\nSELECT error('INTERNAL')\n----\n":             "never expected",
	"query I\nSELECT 1\n----\n1 values hashing to " + zeroHashValue: "wrong result hash",
}

const zeroHashValue = "00000000000000000000000000000000"

func TestWrongFilesFail(t *testing.T) {
	for source, want := range wrongFiles {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			wantFailure(t, runText(t, plain, source), want)
		})
	}
}

func TestFailureShowsItsPlace(t *testing.T) {
	outcome := runText(t, plain, "foreach t int\n\nloop i 0 9\n\nquery II\nSELECT {i} // 3, 'x'\n----\n0\tx\n\nendloop\n\nendloop\n")
	wantFailure(t, outcome, "a.test:5:", "t=int, i=3", "SELECT 3 // 3", "0\tx", "1\tx")
	outcome = runText(t, plain, "concurrentloop i 0 4\n\nquery I\nSELECT {i} = 2\n----\nfalse\n\nendloop\n")
	wantFailure(t, outcome, "a.test:3:", "i=2")
}

func TestSkips(t *testing.T) {
	const wrong = "\n\nquery I\nSELECT 1\n----\n2\n"
	for source, want := range map[string]string{
		"require no_such_extension" + wrong: "require no_such_extension",
		"require duckdb<2.0" + wrong:        "require duckdb<2.0",
		"require loaded" + wrong:            "require loaded",
		"require ram 900TB" + wrong:         "require ram 900TB",
		"require-env SQLTESTS_NONE" + wrong: "require-env SQLTESTS_NONE",
		"\uFEFF\r\n":                        "the file is empty",
		"mode skip broken" + wrong:          "mode skip broken",
		"onlyif loaded" + wrong[1:]:         "no statement or query ran",
		"set ignore_error_messages a b, boom\n\nstatement ok\nSELECT error('boom')": "ignore_error_messages boom",
	} {
		if outcome := runText(t, plain, source); outcome.Skip != want || outcome.Failure != nil {
			t.Errorf("%q: skip %q, failure %v; want the skip %q", source, outcome.Skip, outcome.Failure, want)
		}
		wantFailure(t, runText(t, sqltests.Runner{Engine: plain.Engine, Strict: true}, source), want)
	}
}

func TestUpdate(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"keeps the rest": {
			"\uFEFF# é \r\nquery  II\r\nSELECT 'abc', 2 \r\n----\r\n<REGEX>:a.*\t3\r\n\r\n\nquery I\nFROM range(2)\n----\n7",
			"\uFEFF# é \r\nquery  II\r\nSELECT 'abc', 2 \r\n----\r\n<REGEX>:a.*\t2\r\n\r\n\nquery I\nFROM range(2)\n----\n0\n1"},
		"value on each line": {"query II\nSELECT 1, ''\n----\n3\n4\n", "query II\nSELECT 1, ''\n----\n1\n(empty)\n"},
		"columns":            {"query I rowsort\nSELECT 1, 'a', 0.5", "query ITR rowsort\nSELECT 1, 'a', 0.5\n----\n1\ta\t0.5"},
		"no rows":            {"query I\nFROM range(0)\n----\n1\n", "query I\nFROM range(0)\n----\n"},
		"line break":         {"query I\nSELECT e'a.\\nb'\n----\n", "query I\nSELECT e'a.\\nb'\n----\n<REGEX>:a\\.\\nb\n"},
		"folder":             {"query I\nSELECT '{TEST_DIR}/a'\n----\n", "query I\nSELECT '{TEST_DIR}/a'\n----\n{TEST_DIR}/a\n"},
		"error": {"statement error\nSELECT error('new')\n----\nold\n",
			"statement error\nSELECT error('new')\n----\nInvalid Input Error: new\n"},
		"hash": {"hash-threshold 2\n\nquery I\nFROM range(1, 4)\n----\n",
			"hash-threshold 2\n\nquery I\nFROM range(1, 4)\n----\n3 values hashing to c0710d6b4f15dfa88f600b0e6b624077\n"},
	} {
		path := writeFile(t, "a.test", c.before)
		wantPass(t, sqltests.Runner{Engine: plain.Engine, Update: true}.RunFile(t.Context(), path))
		if got, _ := os.ReadFile(path); string(got) != c.after {
			t.Errorf("%s: got %q, want %q", name, got, c.after)
		}
		wantPass(t, plain.RunFile(t.Context(), path))
	}
}

func TestUpdateLeavesALoopThatDisagrees(t *testing.T) {
	const source = "loop i 0 2\n\nquery I\nSELECT {i}\n----\n5\n\nendloop\n"
	path := writeFile(t, "a.test", source)
	wantFailure(t, sqltests.Runner{Engine: plain.Engine, Update: true}.RunFile(t.Context(), path), "not updated")
	if got, _ := os.ReadFile(path); string(got) != source {
		t.Errorf("the file became %q", got)
	}
}

func TestSQLiteFiles(t *testing.T) {
	const source = "skipif postgresql\nhalt\n\nquery IIR nosort\nSELECT 7 / 2, 2.7, 1.23456::DOUBLE\n----\n3\n2\n1.235\n\nstatement error\nSELEC\n"
	wantPass(t, runText(t, sqltests.Runner{Engine: plain.Engine, SQLite: true}, source))
	wantPass(t, runText(t, plain, "# name: test/sqlite/select9.test\n\nquery II\nSELECT 7 / 2, 2.7\n----\n3\n3\n"))
}

func TestOtherFiles(t *testing.T) {
	var packed strings.Builder
	zipper := gzip.NewWriter(&packed)
	if _, err := zipper.Write([]byte("a|b\n1|\n")); err != nil || zipper.Close() != nil {
		t.Fatal("cannot compress", err)
	}
	source := "unzip " + writeFile(t, "rows.csv.gz", packed.String()) + "\n\ninclude " +
		writeFile(t, "setup", "statement ok\nCREATE TABLE t AS SELECT 1, NULL") + "\n\nquery II\nFROM t\n----\n<FILE>:{TEST_DIR}/rows.csv\n"
	wantPass(t, runText(t, plain, source))
	wantFailure(t, runText(t, plain, "include {TEST_NAME}"), "does a file include itself?")
}

func TestFunctionsSurviveARestart(t *testing.T) {
	runner := sqltests.Runner{Engine: sqltests.Embedded(ext.Func1("shout", strings.ToUpper))}
	wantPass(t, runText(t, runner, "load {TEST_DIR}/a.db\n\nrestart\n\nload {TEST_DIR}/a.db readonly\n\nquery I\nSELECT shout('a')\n----\nA"))
}

func TestFilesGenerateDataSideBySide(t *testing.T) {
	const source = "statement ok\nCALL dbgen(sf = 0.01)\n\nquery I\nSELECT sum(l_quantity) FROM lineitem\n----\n1536127"
	paths := []string{writeFile(t, "a.test", source), writeFile(t, "b.test", source)}
	for _, outcome := range (sqltests.Runner{Engine: plain.Engine, Jobs: 2}).RunFiles(t.Context(), paths, nil) {
		wantPass(t, outcome)
	}
}

func testTimeout(t *testing.T, runner sqltests.Runner) {
	runner.Timeout = 500 * time.Millisecond
	wantFailure(t, runText(t, runner, "statement error\nSELECT sum(hash(i)) FROM range(1000000000000) t(i)\n----\n"), "ran for more than 500ms")
}

func TestTimeoutIsNotAnExpectedError(t *testing.T) { testTimeout(t, plain) }

func TestFind(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"a.test", "b.txt", "d/c.test_slow", "d/e/f.test", "testdata/g.test"} {
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal("cannot create", path)
		}
	}
	for patterns, want := range map[string]string{
		". a.test":    "a.test d/c.test_slow d/e/f.test",
		"**/*.test":   "a.test d/e/f.test",
		"d/**/f.test": "d/e/f.test",
		"testdata b*": "testdata/g.test b.txt",
	} {
		got, err := sqltests.Find(strings.Fields(patterns)...)
		if diff := cmp.Diff(want, filepath.ToSlash(strings.Join(got, " "))); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", patterns, err, diff)
		}
	}
	if _, err := sqltests.Find(".", "missing"); err == nil {
		t.Error("a pattern that finds nothing is no error")
	}
}
