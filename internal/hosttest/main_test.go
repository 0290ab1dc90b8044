package hosttest

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pintail-go/pintail/internal/hosts"
)

const (
	repository = "../.."
	// hostTimeout turns a hung host into a failure that shows its last step.
	hostTimeout = 3 * time.Minute
)

// scratch holds what the tests build.
var scratch string

func TestMain(m *testing.M) {
	if os.Getenv(goHostVariable) != "" {
		os.Exit(runGoHost())
	}
	var err error
	if scratch, err = os.MkdirTemp("", "pintail-hosttest-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	os.RemoveAll(scratch)
	os.Exit(status)
}

// artifact is a file that is built when a test first asks for its path.
type artifact func() (string, error)

func (a artifact) path(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests that build extensions")
	}
	path, err := a()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var (
	pintail artifact = sync.OnceValues(func() (string, error) {
		if err := dependOnRepository(); err != nil {
			return "", err
		}
		path := filepath.Join(scratch, "pintail")
		_, err := runIn(repository, "go", "build", "-o", path, "./cmd/pintail")
		return path, err
	})
	shippedExtension  = extension("pintail", "./functions")
	fixtureExtension  = extension("fixture", "./internal/hosttest/fixture")
	twinExtension     = extension("twin", "./internal/hosttest/twin")
	combinedExtension = extension("combined", "./internal/hosttest/twin", "./internal/hosttest/fixture")
)

// dependOnRepository reads every directory. go test notes that, and will not reuse a cached result
// after a change to a file that only the programs started here have read.
func dependOnRepository() error {
	return filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != repository && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}

func extension(name string, packages ...string) artifact {
	return sync.OnceValues(func() (string, error) {
		program, err := pintail()
		if err != nil {
			return "", err
		}
		return runIn(repository, program, append([]string{"build", "--name", name, "--out", scratch}, packages...)...)
	})
}

// runIn returns what a program printed; the error repeats it.
func runIn(dir, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return output(cmd)
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out)), err
}

// stockHost returns the last installed host of a client.
func stockHost(t *testing.T, client hosts.Client) (found hosts.Host) {
	t.Helper()
	for _, host := range hosts.Stock() {
		if host.Client == client {
			found = host
		}
	}
	require(t, found)
	return found
}

func require(t *testing.T, host hosts.Host) {
	t.Helper()
	switch err := host.Check(); {
	case err != nil && os.Getenv("CI") == "true":
		t.Fatal(err)
	case err != nil:
		t.Skip(err)
	}
}

// onEveryHost runs a test on the stock hosts and on a Go program.
func onEveryHost(t *testing.T, test func(s *script)) {
	for _, host := range append(hosts.Stock(), goHost()) {
		t.Run(host.String(), func(t *testing.T) { onHost(t, host, test) })
	}
}

// onHost has test write a script, which starts with a database in memory, and then runs it.
func onHost(t *testing.T, host hosts.Host, test func(s *script)) {
	t.Helper()
	require(t, host)
	s := &script{t: t, host: host}
	s.open(":memory:")
	test(s)
	ctx, cancel := context.WithTimeout(t.Context(), hostTimeout)
	defer cancel()
	results, err := host.Run(ctx, s.steps)
	for i, result := range results {
		if !s.wants[i].met(result) {
			t.Errorf("%s %s\n got: %s%s\nwant: %s", s.steps[i].Action, s.steps[i].Text, result.Value, result.Error, s.wants[i].text)
		}
	}
	if err != nil {
		t.Error(err)
	}
}

// script is the steps for one process, and what each must give.
type script struct {
	t        *testing.T
	host     hosts.Host
	database int // the one that new steps use
	steps    []hosts.Step
	wants    []want
}

type want struct {
	text string
	met  func(hosts.Result) bool
}

var success = want{"no error", func(r hosts.Result) bool { return r.Error == "" }}

func (s *script) add(action, text string, w want) {
	s.steps = append(s.steps, hosts.Step{Database: s.database, Action: action, Text: text})
	s.wants = append(s.wants, w)
}

func (s *script) open(path string) {
	s.add(hosts.Open, path, success)
	s.do("SET autoinstall_known_extensions = false", "SET threads = 4")
}

func (s *script) close() { s.add(hosts.Close, "", success) }

func (s *script) do(statements ...string) {
	for _, statement := range statements {
		s.add(hosts.Query, statement, success)
	}
}

func (s *script) load(extensions ...artifact) {
	for _, extension := range extensions {
		s.do("LOAD " + hosts.Literal(extension.path(s.t)))
	}
}

// gives wants a query of one row and one column to have the text value.
func (s *script) gives(query, value string) {
	s.add(hosts.Query, "SELECT coalesce(v::VARCHAR, 'NULL') FROM ("+query+") AS result(v)",
		want{value, func(r hosts.Result) bool { return r.Error == "" && r.Value == value }})
}

// fails wants an error that matches pattern and leaves the database usable.
func (s *script) fails(statement, pattern string) {
	matcher := regexp.MustCompile("(?s)" + pattern)
	s.add(hosts.Query, statement, want{"an error like " + pattern, func(r hosts.Result) bool { return matcher.MatchString(r.Error) }})
	s.gives("SELECT sum(i) FROM range(4) t(i)", "6")
}
