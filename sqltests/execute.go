package sqltests

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintail-go/pintail/internal/testfile"
)

const maxIncludeDepth = 16

var (
	errHalt     = errors.New("halt")
	errContinue = errors.New("continue")
)

// fileRun is the state of one file as it runs.
type fileRun struct {
	Runner
	file      *testfile.File
	session   *session
	variables *variables
	updates   updates
	checked   atomic.Bool // a statement or query has run

	mu            sync.Mutex // guards the rest, for concurrent loops
	labels        map[string]labelled
	hashThreshold int
	ignoredErrors []string
	fatalErrors   []string
}

// scope is where a record runs.
type scope struct {
	path     string // of the file that holds the record
	includes int    // how many deep
	loops    []binding
	conn     Conn // the iteration's own, in a concurrent loop
}

func newFileRun(runner Runner, file *testfile.File) (*fileRun, error) {
	dir, err := os.MkdirTemp("", "sqltests")
	if err != nil {
		return nil, err
	}
	return &fileRun{
		Runner:      runner,
		file:        file,
		session:     newSession(runner.Engine, dir, file.SQLite),
		variables:   newVariables(file.Path, dir),
		labels:      map[string]labelled{},
		fatalErrors: []string{"INTERNAL"},
	}, nil
}

// execute runs the file and then removes everything that it opened.
func (r *fileRun) execute(ctx context.Context) error {
	err := r.records(ctx, scope{path: r.file.Path}, r.file.Records)
	if errors.Is(err, errHalt) {
		err = nil
	}
	return cmp.Or(err, errors.Join(r.session.close(), os.RemoveAll(r.session.dir)))
}

func (r *fileRun) records(ctx context.Context, in scope, records []*testfile.Record) error {
	for _, record := range records {
		runs, err := r.conditionsHold(ctx, in, record.Conditions)
		if runs {
			err = r.record(ctx, in, record)
		}
		if err == nil {
			continue
		}
		if errors.Is(err, errHalt) || errors.Is(err, errContinue) || errors.As(err, new(skip)) {
			return err
		}
		failure := asFailure(err, in.path, record.Line)
		failure.Loop = cmp.Or(failure.Loop, describeLoops(in.loops))
		return failure
	}
	return nil
}

func (r *fileRun) record(ctx context.Context, in scope, record *testfile.Record) error {
	switch d := record.Directive.(type) {
	case *testfile.Statement:
		return r.statement(ctx, in, record, d)
	case *testfile.Query:
		return r.query(ctx, in, record, d)
	case *testfile.Loop:
		return r.loop(ctx, in, d)
	case *testfile.Continue:
		return errContinue
	case *testfile.Halt:
		return errHalt
	case *testfile.Load:
		target := *d
		target.Path = r.variables.expand(d.Path, in.loops)
		return r.session.load(ctx, target)
	case *testfile.Restart:
		return r.session.restart(ctx)
	case *testfile.Reconnect:
		return r.session.reconnect()
	case *testfile.Require:
		return r.require(ctx, d)
	case *testfile.RequireHost:
		return r.requireHost(ctx, d.Condition)
	case *testfile.RequireEnv:
		return r.requireEnv(d)
	case *testfile.TestEnv:
		r.variables.set(d.Name, cmp.Or(os.Getenv(d.Name), d.Default))
		return nil
	case *testfile.SetVariable:
		return r.setVariable(ctx, d)
	case *testfile.SetSeed:
		conn, err := r.connection(ctx, in, "")
		if err != nil {
			return err
		}
		return conn.Exec(ctx, fmt.Sprintf("SELECT setseed(%v)", d.Seed))
	case *testfile.Sleep:
		select {
		case <-time.After(d.Duration):
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	case *testfile.Unzip:
		from := r.variables.expand(d.From, in.loops)
		to := cmp.Or(d.To, filepath.Join(r.session.dir, strings.TrimSuffix(filepath.Base(from), ".gz")))
		return unzip(from, r.variables.expand(to, in.loops))
	case *testfile.Include:
		return r.include(ctx, in, r.variables.expand(d.Path, in.loops))
	}
	return r.configure(record.Directive)
}

// configure runs the directives that change only how later results are checked.
func (r *fileRun) configure(directive any) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch d := directive.(type) {
	case *testfile.HashThreshold:
		r.hashThreshold = d.Values
	case *testfile.SetIgnoredErrors:
		r.ignoredErrors = d.Parts
	case *testfile.SetFatalErrors:
		r.fatalErrors = d.Parts
	case *testfile.ResetLabel:
		if _, ok := r.labels[d.Label]; !ok {
			return fmt.Errorf("no query has had the label %s", d.Label)
		}
		delete(r.labels, d.Label)
	default:
		return fmt.Errorf("the runner cannot run a %T", directive)
	}
	return nil
}

func (r *fileRun) connection(ctx context.Context, in scope, name string) (Conn, error) {
	if in.conn != nil {
		return in.conn, nil
	}
	return r.session.connection(ctx, name)
}

// include runs the file at path, which is relative to the working folder as in DuckDB's suite.
func (r *fileRun) include(ctx context.Context, in scope, path string) error {
	if in.includes == maxIncludeDepth {
		return fmt.Errorf("includes are nested more than %d deep; does a file include itself?", maxIncludeDepth)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, err := testfile.Parse(path, source, r.file.SQLite)
	if err != nil {
		return err
	}
	for reason, records := range file.Disabled {
		r.file.Disabled[reason] += records
	}
	in.path = path
	in.includes++
	return r.records(ctx, in, file.Records)
}

func unzip(from, to string) error {
	packed, err := os.Open(from)
	if err != nil {
		return err
	}
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, unpacked)
	return errors.Join(err, out.Close())
}
