package hosttest

import (
	"context"
	"fmt"
	"testing"

	"github.com/pintail-go/pintail/internal/hosts"
)

// Each extension has a Go runtime of its own, and a Go host has one more.
func TestSeveralRuntimesInOneProcess(t *testing.T) {
	onEveryHost(t, func(s *script) {
		s.load(fixtureExtension, twinExtension, shippedExtension)
		prefixes := []string{"fx_", "twin_"}
		if s.host.Client == hosts.Go {
			prefixes = append(prefixes, "host_")
		}
		mixed := "n"
		for _, prefix := range prefixes {
			mixed = fmt.Sprintf("%sgarbage(%[1]srecover(%s))", prefix, mixed)
		}
		// Each change ends DuckDB's threads, which both runtimes have adopted, and starts others.
		for _, threads := range []string{"8", "1", "3"} {
			s.do("SET threads = " + threads)
			s.gives("SELECT sum("+mixed+") FROM fx_count(16, 12500)", "19999900000")
			for _, prefix := range prefixes {
				s.gives("SELECT "+prefix+"is_preempted()", "true")
				s.fails("SELECT sum("+prefix+"dereference("+mixed+")) FROM fx_count(16, 12500)", prefix+"dereference.*nil pointer")
			}
		}
	})
}

func TestPythonProcesses(t *testing.T) {
	for _, scenario := range []string{"threads", "signals", "spawn", "fork_before_load", "fork_after_load"} {
		t.Run(scenario, func(t *testing.T) { runScenario(t, hosts.Python, "testdata/scenarios.py", scenario) })
	}
}

func TestNodeProcesses(t *testing.T) {
	for _, scenario := range []string{"workers", "children", "signals"} {
		t.Run(scenario, func(t *testing.T) { runScenario(t, hosts.Node, "testdata/scenarios.js", scenario) })
	}
}

// runScenario runs a program that makes its own checks on the fixture and its twin.
func runScenario(t *testing.T, client hosts.Client, program, scenario string) {
	host := stockHost(t, client)
	args := []string{program, scenario, fixtureExtension.path(t), twinExtension.path(t)}
	ctx, cancel := context.WithTimeout(t.Context(), hostTimeout)
	defer cancel()
	if out, err := output(host.Command(ctx, args...)); err != nil || out != "ok" {
		t.Errorf("got %q, want ok: %v", out, err)
	}
}
