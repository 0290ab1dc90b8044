package sqltests_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pintail-go/pintail/internal/hosts"
	"github.com/pintail-go/pintail/sqltests"
)

func TestStockHosts(t *testing.T) {
	engines := map[hosts.Client]func(string, ...string) sqltests.Engine{hosts.CLI: sqltests.CLI, hosts.Node: sqltests.Node}
	for _, host := range hosts.Stock() {
		newEngine, ok := engines[host.Client]
		if !ok {
			continue
		}
		t.Run(host.String(), func(t *testing.T) {
			if err := host.Check(); err != nil && os.Getenv("CI") == "true" {
				t.Fatal(err)
			} else if err != nil {
				t.Skip(err)
			}
			t.Setenv("NODE_PATH", filepath.Join(host.Home, "node_modules"))
			runner := sqltests.Runner{Engine: newEngine(host.Program)}
			for _, name := range []string{"values", "control", "connections"} {
				outcome := runner.RunFile(t.Context(), filepath.Join("testdata", name+".test"))
				if host.Client != hosts.CLI || name != "connections" {
					wantPass(t, outcome)
				} else if outcome.Skip != "the host has only one connection" {
					t.Errorf("want a skip, got %+v", outcome)
				}
			}
			wantFailure(t, runText(t, runner, "query I\nSELECT 100.10\n----\n100.11"), "wrong value")
			wantFailure(t, runText(t, runner, "query I\nSELECT 1, 2 WHERE false\n----\n"), "wrong column count")
			testTimeout(t, runner)
			runner.Engine = newEngine(host.Program, "missing.duckdb_extension")
			wantFailure(t, runText(t, runner, "statement error\nSELECT f(1)\n----\n"), "cannot load missing.duckdb_extension")
		})
	}
}
