package testfile

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const sample = `# a comment
require duckdb >= 2.0

foreach a,b 1,x 2,y

skipif a=1&&loaded
query IT rowsort label
SELECT {a},
  '{b}'
----
# a value

endloop

onlyif mysql # not this system
statement ok
never

mode skip flaky

query I
SELECT 1

mode unskip

statement error con1
oops
----
Parser Error
`

func parse(t *testing.T, source string) *File {
	t.Helper()
	file, err := Parse("a.test", []byte(source), false)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestParse(t *testing.T) {
	want := &File{Path: "a.test", Disabled: map[string]int{"mode skip flaky": 1}, Records: []*Record{
		{Line: 2, Directive: &RequireHost{Condition{Subject: Version, Operator: ">=", Value: "2.0"}}},
		{Line: 4, Directive: &Loop{Variable: "a,b", Items: []string{"1,x", "2,y"}, Body: []*Record{{
			Line:       7,
			Conditions: []Condition{{Skip: true, Subject: "a", Operator: "=", Value: "1"}, {Skip: true, Subject: Loaded}},
			Directive: &Query{Types: "IT", Sort: RowSort, Label: "label",
				Text: Text{SQL: "SELECT {a},\n  '{b}'", Expected: []string{"# a value"}}},
		}}}},
		{Line: 26, Directive: &Statement{Outcome: Error, Connection: "con1", Text: Text{SQL: "oops", Expected: []string{"Parser Error"}}}},
	}}
	for name, source := range map[string]string{
		"clean":                  sample,
		"CRLF":                   strings.ReplaceAll(sample, "\n", "\r\n"),
		"spaces between records": strings.ReplaceAll(sample, "\n\nendloop", "\n \t\nendloop"),
		"BOM":                    byteOrderMark + sample,
		"no last newline":        strings.TrimSuffix(sample, "\n"),
		"letter case":            strings.NewReplacer("query IT rowsort", "QUERY it RowSort", "statement error", "Statement ERROR").Replace(sample),
	} {
		if diff := cmp.Diff(want, parse(t, source), cmpopts.IgnoreUnexported(Text{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for source, want := range map[string]string{
		"\n\nstmt ok\nSELECT 1":                       `a.test:3: unknown directive "stmt"`,
		"require missing\n\nbogus":                    `a.test:3: unknown directive "bogus"`,
		"\nloop i 0 2\n\nloop j 0 2\n\nendloop":       "a.test:2: this loop has no endloop",
		"# a\rhalt\r":                                 "a.test:1: the lines end in CR alone",
		"endloop":                                     "a.test:1: endloop without a loop",
		"loop i 0 x":                                  "a.test:1: expected `loop VARIABLE FROM TO`",
		"loop i 0 2\nstatement ok":                    "a.test:1: loop must be followed by an empty line",
		"continue":                                    "a.test:1: continue outside a loop",
		"query X\nSELECT 1":                           "a.test:1: query must be followed by one letter",
		"query I\n----\n1":                            "a.test:1: the query has no SQL",
		"statement ok\nSELECT 1\n----\n1":             "a.test:1: statement ok takes no ----",
		"statement fine\nSELECT 1":                    "a.test:1: statement must be followed by ok",
		"skipif duckdb\n\nhalt":                       "a.test:1: skipif and onlyif go on the line just above",
		"skipif i=1\nhalt":                            "a.test:2: the condition tests i",
		"skipif duckdb<two\nhalt":                     `a.test:1: "two" is not a version`,
		"mode loud":                                   `a.test:1: unknown mode "loud"`,
		"concurrentloop i 0 2\n\nrestart":             "a.test:3: restart cannot be used inside a concurrent loop",
		"h\x00a\x00l\x00t\x00":                        "a.test:1: the file holds NUL bytes",
		strings.Repeat("loop i 0 1\n\n", 100_000):     "a.test:129: loops are nested more than 64 deep",
		"concurrentloop i 0 2\n\nquery I c\nSELECT 1": "a.test:3: a named connection cannot be used",
	} {
		if _, err := Parse("a.test", []byte(source), false); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", source, err, want)
		}
	}
}

func TestVersionConditions(t *testing.T) {
	for condition, want := range map[string]bool{
		"duckdb<2.0": true, "duckdb>=2.0": false, "duckdb=1.10": true, "duckdb>1.9": true,
		"duckdb>1": false, "duckdb<=1.10.1": false, "duckdb<>1.10.2": false, "duckdb!=2": true,
	} {
		parsed, err := parseConditions([]string{condition}, false)
		if err != nil || parsed[0].HoldsForVersion("v1.10.2-dev5") != want {
			t.Errorf("%s on 1.10.2: want %v; error %v", condition, want, err)
		}
	}
}

func queries(records []*Record) (found []*Record) {
	for _, record := range records {
		switch directive := record.Directive.(type) {
		case *Query:
			found = append(found, record)
		case *Loop:
			found = append(found, queries(directive.Body)...)
		}
	}
	return found
}

// FuzzParse checks that an error has a place in the file, that line endings change nothing, and
// that what Rewrite writes is what Parse reads back.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, "query I\nSELECT 1", "query I\r\nSELECT 1\r\n# note\r\nhalt", "load a readonly\n\nsleep 1 milli\n\nset seed 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		file, err := Parse("a.test", []byte(source), false)
		if err != nil {
			syntax, ok := errors.AsType[*SyntaxError](err)
			if !ok || syntax.Line < 1 || syntax.Line > strings.Count(source, "\n")+1 {
				t.Fatalf("an error with no place: %v", err)
			}
			return
		}
		if diff := cmp.Diff(file, parse(t, strings.ReplaceAll(source, "\n", "\r\n")), cmp.AllowUnexported(Text{}), cmpopts.EquateNaNs()); diff != "" {
			t.Fatalf("CRLF changed the file:\n%s", diff)
		}
		lines, changes := []string{"1\t2", "3\t4"}, map[*Record]Expectation{}
		for _, record := range queries(file.Records) {
			changes[record] = Expectation{Types: record.Directive.(*Query).Types, Lines: lines}
		}
		rewritten := queries(parse(t, string(Rewrite([]byte(source), changes))).Records)
		if len(rewritten) != len(changes) {
			t.Fatalf("%d queries became %d", len(changes), len(rewritten))
		}
		for _, record := range rewritten {
			if diff := cmp.Diff(lines, record.Directive.(*Query).Expected); diff != "" {
				t.Fatalf("line %d:\n%s", record.Line, diff)
			}
		}
	})
}
