package hosttest

import (
	"path/filepath"
	"testing"

	"github.com/pintail-go/pintail/internal/hosts"
)

// With --strict, a file that a host would skip fails.
func TestWholeSuiteOnStockHosts(t *testing.T) {
	hostFlags := map[hosts.Client]string{hosts.CLI: "duckdb", hosts.Node: "node"}
	for _, host := range hosts.Stock() {
		flag, ok := hostFlags[host.Client]
		if !ok {
			continue
		}
		t.Run(host.String(), func(t *testing.T) {
			require(t, host)
			runner := hosts.Host{Program: pintail.path(t), Env: host.Env}
			out, err := output(runner.Command(t.Context(), "test", "--strict", "--timeout", hostTimeout.String(),
				"--host", flag, "--program", host.Program, "--load", shippedExtension.path(t),
				filepath.Join(repository, "sqltests")))
			if err != nil {
				t.Fatal(err)
			}
			t.Log(out)
		})
	}
}
