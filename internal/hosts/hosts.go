// Package hosts runs scripts of SQL in the stock DuckDB clients that .ci/run installs, for the
// tests and the benchmark of built extensions.
package hosts

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var (
	//go:embed driver.py
	pythonDriver string
	//go:embed driver.js
	nodeDriver string
)

// Client is the kind of program around DuckDB.
type Client string

// The clients.
const (
	CLI    Client = "cli"
	Python Client = "python"
	Node   Client = "node"
	Go     Client = "go"
)

// Host is one client with one version of DuckDB.
type Host struct {
	Client  Client
	Version string // DuckDB's, such as 1.5.1
	Home    string // where it is installed
	Program string
	Args    []string // make Program run the steps on its standard input
	Env     []string
}

// Step is one thing for a host to do on one of its databases.
type Step struct {
	Database int    `json:"database"` // the CLI has only one at a time
	Action   string `json:"action"`   // Open, Close or Query
	Text     string `json:"text"`
}

// The actions of a Step.
const (
	Open  = "open"  // Text is the path of a database, or :memory:
	Close = "close" // Text is unused
	Query = "query" // Text is one statement; a SELECT must give one VARCHAR
)

// Result is what came of a Step.
type Result struct {
	Value   string  `json:"value"`
	Error   string  `json:"error"`
	Seconds float64 `json:"seconds"`
}

// Stock returns the hosts that .ci/run installs, whether or not they are there.
func Stock() []Host {
	conda := filepath.Join(cacheDir(), "conda")
	all := []Host{
		{
			Client: CLI, Version: "1.5.1", Home: conda, Program: filepath.Join(conda, "bin", "duckdb"),
			Args: []string{"-init", os.DevNull, "-unsigned", "-batch", "-list", "-noheader"},
		},
		{
			Client: Python, Version: "1.5.1", Home: conda, Program: filepath.Join(conda, "bin", "python"),
			Args: []string{"-c", pythonDriver},
		},
	}
	for _, version := range []string{"1.5.6", "2.0.0"} {
		home := filepath.Join(cacheDir(), "node-"+version+"-r.1")
		all = append(all, Host{
			Client: Node, Version: version, Home: home, Program: "node", Args: []string{"-e", nodeDriver},
			Env: []string{"NODE_PATH=" + filepath.Join(home, "node_modules")},
		})
	}
	return all
}

func cacheDir() string {
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(dir, "pintail")
	}
	return filepath.Join(os.Getenv("HOME"), ".cache", "pintail")
}

func (h Host) String() string { return string(h.Client) + "-" + h.Version }

// IsDuckDB2 reports whether the host's DuckDB is 2.0 or later.
func (h Host) IsDuckDB2() bool { return !strings.HasPrefix(h.Version, "1.") }

// Check reports a host that is not installed.
func (h Host) Check() error {
	_, err := exec.LookPath(h.Program)
	if err == nil {
		_, err = os.Stat(h.Home)
	}
	if err != nil {
		return fmt.Errorf("host %s is missing (%w); `.ci/run install` installs it", h, err)
	}
	return nil
}

// Command returns the host's program with other arguments than its own.
func (h Host) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, h.Program, args...)
	cmd.Env = append(os.Environ(), h.Env...)
	return cmd
}

// Run takes the steps in a new process and returns a result for each. A step that fails does not
// stop the others; the error is for a process that did not end well.
func (h Host) Run(ctx context.Context, steps []Step) ([]Result, error) {
	input, err := json.Marshal(steps)
	if err != nil {
		return nil, err
	}
	if h.Client == CLI {
		input = cliScript(steps)
	}
	var output bytes.Buffer
	cmd := h.Command(ctx, h.Args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &output, &output
	err = cmd.Run()
	results := parseResults(h.Client, output.String())
	// The CLI's status is 1 after any statement has failed.
	if h.Client == CLI && cmd.ProcessState != nil && cmd.ProcessState.ExitCode() == 1 {
		err = nil
	}
	if len(results) < len(steps) {
		return results, fmt.Errorf("%s stopped (%s) at %q:\n%s", h, cmd.ProcessState, steps[len(results)].Text, tail(output.String()))
	}
	if err != nil {
		return results, fmt.Errorf("%s did not exit cleanly: %w:\n%s", h, err, tail(output.String()))
	}
	return results, nil
}

func parseResults(client Client, output string) []Result {
	if client == CLI {
		return cliResults(output)
	}
	var results []Result
	for line := range strings.Lines(output) {
		var result Result
		if strings.HasPrefix(line, "{") && json.Unmarshal([]byte(line), &result) == nil {
			results = append(results, result)
		}
	}
	return results
}

// tail returns the start of what a host printed after its last result.
func tail(output string) string {
	const limit = 4000
	output = output[max(0, strings.LastIndex(output, cliStepEnd), strings.LastIndex(output, `{"value"`)):]
	return output[:min(len(output), limit)]
}

// Literal returns text as a SQL string.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
