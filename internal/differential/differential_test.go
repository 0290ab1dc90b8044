package differential

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-go/pintail/internal/builder"
	"github.com/pintail-go/pintail/internal/hosts"
	_ "github.com/pintail-go/pintail/internal/seeded"
	"github.com/pintail-go/pintail/sqltests"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.checks", "12"); err != nil { // the command line still overrides this
		panic(err)
	}
	os.Exit(m.Run())
}

func TestEmbedded(t *testing.T) { compareOn(t, sqltests.Embedded(Defs()...)) }

func TestLoaded(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the tests that build extensions")
	}
	dir, extension := t.TempDir(), ""
	for _, host := range hosts.Stock() {
		engine := map[hosts.Client]func(string, ...string) sqltests.Engine{hosts.CLI: sqltests.CLI, hosts.Node: sqltests.Node}[host.Client]
		if engine == nil {
			continue
		}
		t.Run(host.String(), func(t *testing.T) {
			err := host.Check()
			if err != nil && os.Getenv("CI") != "true" {
				t.Skip(err)
			}
			if err == nil && extension == "" {
				extension, err = builder.Build(t.Context(), builder.Options{Packages: []string{"."}, OutDir: dir})
			}
			if err != nil {
				t.Fatal(err)
			}
			for _, setting := range host.Env {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			compareOn(t, engine(host.Program, extension))
		})
	}
}

// setup makes a database whose tables are compressed at a checkpoint. seen shows a
// value's text, and its hash, which also reads the padding of strings and the
// children of structs.
const setup = `ATTACH ':memory:' AS stored (COMPRESS); USE stored; SET threads = 3;
CREATE MACRO seen(x) AS x::VARCHAR || ' #' || hash(x)`

// runner runs SQL and returns the values of its result.
type runner func(sql string) ([]string, error)

func compareOn(t *testing.T, engine sqltests.Engine) {
	db, err := engine.Open(t.Context(), "", map[string]string{"allow_unsigned_extensions": "true", "autoinstall_known_extensions": "false"})
	if err != nil {
		t.Fatal(err)
	}
	conn, err := db.Connect(t.Context())
	if err != nil {
		t.Fatal(err, db.Close())
	}
	defer func() {
		if err := errors.Join(conn.Close(), db.Close()); err != nil {
			t.Error(err)
		}
	}()
	run := func(sql string) ([]string, error) {
		result, err := conn.Query(context.Background(), sql)
		if err != nil {
			return nil, err
		}
		return result.Values, nil
	}
	must(t, run, setup)
	goFamilies := slices.DeleteFunc(slices.Clone(Families()), func(f Family) bool { return f.IsArrow })
	for _, kind := range []struct {
		name     string
		families []Family
		draw     func(*rapid.T, Family, sqltests.Host) pair
	}{
		{"scalar", goFamilies, drawScalar},
		{"arrow", Families()[len(goFamilies):], drawScalar},
		{"aggregate", goFamilies, drawAggregate},
		{"map", Families(), drawMap},
		{"table", goFamilies, drawUnpack},
	} {
		t.Run(kind.name, rapid.MakeCheck(func(t *rapid.T) {
			f := evenly(t, kind.families...)
			t.Log(f)
			must(t, run, drawTable(t, f.Type))
			if kind.name == "table" {
				must(t, run, "SET VARIABLE items = (SELECT list(a ORDER BY id) FROM t)")
			}
			for range 3 {
				compare(t, run, kind.draw(t, f, db.Host()).replace("#(", f.Suffix+"(", "$rows", drawRows(t, f.Type), "$type", f.Type.String()))
			}
		}))
	}
}

type failer interface {
	Helper()
	Log(...any)
	Fatalf(string, ...any)
}

func must(t failer, run runner, sql string) []string {
	t.Helper()
	if _, drawn := t.(*rapid.T); drawn { // shown only for the case that fails
		t.Log(sql + ";")
	}
	values, err := run(sql)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return values
}

// compare checks that both sides of a pair give the same rows, in any order.
func compare(t *rapid.T, run runner, p pair) {
	t.Helper()
	const store = "CREATE OR REPLACE TEMP TABLE %s AS SELECT id, v::VARCHAR AS v FROM (%s) AS result(id, v)"
	must(t, run, fmt.Sprintf(store, "want", p.inSQL))
	must(t, run, fmt.Sprintf(store, "got", p.inGo))
	differences, err := run(`SELECT side || id || ' ' || coalesce(replace(left(v, 600), chr(0), '?'), 'NULL') FROM (
		SELECT 'Go:  ' AS side, * FROM (FROM got EXCEPT ALL FROM want) UNION ALL SELECT 'SQL: ', * FROM (FROM want EXCEPT ALL FROM got)
	) ORDER BY id, side LIMIT 4`)
	if err != nil || len(differences) > 0 {
		t.Fatalf("the rows differ: %v\n%s", err, strings.Join(differences, "\n"))
	}
}
