package functions_test

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	_ "github.com/duckdb/duckdb-go/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/functions"
	"github.com/pintail-go/pintail/functions/geo"
	"github.com/pintail-go/pintail/functions/hash"
	"github.com/pintail-go/pintail/functions/ipc"
	"github.com/pintail-go/pintail/functions/network"
	"github.com/pintail-go/pintail/functions/stats"
	"github.com/pintail-go/pintail/functions/text"
	"github.com/pintail-go/pintail/functions/vector"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

var families = map[string]func() []ext.Def{
	"geo": geo.Defs, "hash": hash.Defs, "ipc": ipc.Defs, "network": network.Defs,
	"stats": stats.Defs, "text": text.Defs, "vector": vector.Defs,
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func describe(t *testing.T, defs []ext.Def) []ext.Info {
	t.Helper()
	infos, err := ext.Describe(defs...)
	check(t, err)
	return infos
}

// openExamples returns a database with every function, and moves the test into
// a folder that has the files that the examples name.
func openExamples(t *testing.T) *sql.DB {
	t.Chdir(t.TempDir())
	schema := arrow.NewSchema([]arrow.Field{{Name: "bird", Type: arrow.BinaryTypes.String}}, nil)
	birds, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"bird": "pintail"}, {"bird": "teal"}]`))
	check(t, err)
	file, err := os.Create("birds.arrow")
	check(t, err)
	writer, err := arrowipc.NewFileWriter(file, arrowipc.WithSchema(schema))
	check(t, err)
	check(t, writer.Write(birds))
	check(t, writer.Close())
	check(t, file.Close())

	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	check(t, duck.Register(t.Context(), db, functions.Defs()...))
	return db
}

// run returns the rows of a query as DuckDB prints their values.
func run(t *testing.T, db *sql.DB, query string) []string {
	t.Helper()
	rows, err := duck.Fetch[struct{ Line adapt.Vec[string] }](t.Context(), db,
		"SELECT concat_ws(' | ', *COLUMNS(*)) AS line FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM ("+query+"))")
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return rows.Line.Values
}

func TestEveryExampleRuns(t *testing.T) {
	db := openExamples(t)
	for _, f := range describe(t, functions.Defs()) {
		if strings.HasPrefix(f.Name, "list_") {
			continue // ext derives these from the aggregates, with no example
		}
		if f.Description == "" || !strings.Contains(f.Example, f.Name+"(") {
			t.Errorf("%s needs a description and an example that calls it", f.Signature)
		} else if rows := run(t, db, f.Example); len(rows) == 0 || slices.Contains(rows, "NULL") {
			t.Errorf("%s gives %q", f.Example, rows)
		}
	}
}

// section lists each function's overloads, then its examples with their results.
func section(t *testing.T, db *sql.DB, infos []ext.Info) string {
	var page strings.Builder
	for len(infos) > 0 {
		name := infos[0].Name
		var examples strings.Builder
		fmt.Fprintf(&page, "\n### %s\n\n| Signature | Kind | Description |\n|---|---|---|\n", name)
		for described := ""; len(infos) > 0 && strings.TrimPrefix(infos[0].Name, "list_") == name; infos = infos[1:] {
			f := infos[0]
			description := f.Description
			switch {
			case f.Name != name:
				description = "The same over a list."
			case description == described:
				description = "The same."
			default:
				described = description
				fmt.Fprintf(&examples, "%s;\n-- %s\n", f.Example, strings.Join(run(t, db, f.Example), "\n-- "))
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", f.Signature, f.Kind, description)
		}
		fmt.Fprintf(&page, "\n```sql\n%s```\n", &examples)
	}
	return page.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	path, err := filepath.Abs("../docs/functions.md")
	check(t, err)
	layout, err := os.ReadFile("testdata/functions.md.tmpl")
	check(t, err)
	db := openExamples(t)
	page, err := template.New("").Funcs(template.FuncMap{
		"family": func(name string) string { return section(t, db, describe(t, families[name]())) },
	}).Parse(string(layout))
	check(t, err)
	var want strings.Builder
	check(t, page.Execute(&want, nil))
	for _, f := range describe(t, functions.Defs()) {
		if !strings.Contains(want.String(), f.Signature) {
			t.Errorf("the template leaves out the family of %s", f.Signature)
		}
	}
	if *update {
		check(t, os.WriteFile(path, []byte(want.String()), 0o644))
	}
	got, err := os.ReadFile(path)
	check(t, err)
	lines := func(s string) []string { return strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n") }
	if diff := cmp.Diff(lines(want.String()), lines(string(got))); diff != "" {
		t.Errorf("docs/functions.md is out of date; run go generate ./functions (-want +got):\n%s", diff)
	}
}
