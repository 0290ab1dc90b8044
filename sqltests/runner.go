// Package sqltests runs sqllogictest files, in DuckDB's dialect, against Go functions.
//
// A Go test needs one call:
//
//	func TestSQL(t *testing.T) { sqltests.Run(t, "testdata/*.test", Defs()...) }
//
// A [Runner] gives more control, and runs the same files on another [Engine], such as a stock
// DuckDB that has loaded the functions as an extension.
package sqltests

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-go/pintail/internal/testfile"
)

// Runner runs test files, each on a fresh database. Only Engine is required.
type Runner struct {
	Engine Engine
	// Update rewrites the expected rows and error messages that do not match.
	Update bool
	// Strict fails a file that is skipped or has records under `mode skip`.
	Strict bool
	// SQLite treats every file as one from SQLite's suite.
	SQLite bool
	// Timeout fails a file that runs for longer; 0 sets no limit.
	Timeout time.Duration
	// Jobs is how many files RunFiles runs at once; 0 stands for one on each processor.
	Jobs int
}

// Outcome is what became of one file. It passed if it has neither a Failure nor a Skip.
type Outcome struct {
	Path string
	// Failure is the first thing that went wrong, where the file stopped.
	Failure *Failure
	// Skip is why the file, or the rest of it, did not run.
	Skip string
	// Disabled counts the records under `mode skip`, by reason.
	Disabled map[string]int
	// Updated is the number of expectations that were rewritten.
	Updated  int
	Duration time.Duration
}

// RunFiles runs files in parallel and returns their outcomes in the order of paths. It calls done,
// unless that is nil, as each file ends, one call at a time. Once ctx ends, the files left fail.
func (r Runner) RunFiles(ctx context.Context, paths []string, done func(Outcome)) []Outcome {
	outcomes := make([]Outcome, len(paths))
	var reporting sync.Mutex
	var group errgroup.Group
	group.SetLimit(cmp.Or(max(r.Jobs, 0), runtime.GOMAXPROCS(0)))
	for i, path := range paths {
		group.Go(func() error {
			outcomes[i] = r.RunFile(ctx, path)
			if done != nil {
				reporting.Lock()
				defer reporting.Unlock()
				done(outcomes[i])
			}
			return nil
		})
	}
	_ = group.Wait() // no task returns an error
	return outcomes
}

// RunFile runs one file.
func (r Runner) RunFile(ctx context.Context, path string) Outcome {
	started := time.Now()
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("the file ran for more than %v", r.Timeout))
		defer cancel()
	}
	outcome := Outcome{Path: path}
	err := r.run(ctx, &outcome)
	if reason, ok := errors.AsType[skip](err); ok {
		outcome.Skip, err = string(reason), nil
	}
	if reason := cmp.Or(outcome.Skip, firstKey(outcome.Disabled)); err == nil && r.Strict && reason != "" {
		outcome.Skip, err = "", fmt.Errorf("strict mode allows no skip: %s", reason)
	}
	if err != nil {
		outcome.Failure = asFailure(err, path, 0)
	}
	outcome.Duration = time.Since(started)
	return outcome
}

func (r Runner) run(ctx context.Context, outcome *Outcome) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	source, err := os.ReadFile(outcome.Path)
	if err != nil {
		return err
	}
	if len(bytes.Trim(source, "\uFEFF \t\r\n")) == 0 {
		return skip("the file is empty")
	}
	file, err := testfile.Parse(outcome.Path, source, r.SQLite)
	if err != nil {
		return err
	}
	outcome.Disabled = file.Disabled
	run, err := newFileRun(r, file)
	if err != nil {
		return err
	}
	err = run.execute(ctx)
	if changes := run.updates.changes; len(changes) > 0 && ctx.Err() == nil {
		if err := replaceFile(outcome.Path, testfile.Rewrite(source, changes)); err != nil {
			return err
		}
		outcome.Updated = len(changes)
	}
	if err == nil && !run.checked.Load() && len(file.Records)+len(file.Disabled) > 0 {
		return skip(cmp.Or(firstKey(file.Disabled), "no statement or query ran"))
	}
	return err
}

// skip is the error that ends a file without failing it. It holds the reason.
type skip string

func (s skip) Error() string { return "skipped: " + string(s) }

func firstKey(counts map[string]int) string {
	if len(counts) == 0 {
		return ""
	}
	return slices.Min(slices.Collect(maps.Keys(counts)))
}
