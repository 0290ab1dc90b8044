package sqltests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pintail-go/pintail/ext"
)

// Run runs the test files that match glob as parallel subtests of t, each on a fresh embedded
// database that has defs. The glob is read as [Find] reads it; one that finds no file fails t.
// With PINTAIL_UPDATE=1 in the environment, expectations that do not match are rewritten.
func Run(t *testing.T, glob string, defs ...ext.Def) {
	t.Helper()
	Runner{Engine: Embedded(defs...), Update: os.Getenv("PINTAIL_UPDATE") == "1"}.Test(t, glob)
}

// Test is [Run] with this runner's engine and options. Jobs gives way to go test's -parallel.
func (r Runner) Test(t *testing.T, glob string) {
	t.Helper()
	paths, err := Find(glob)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		t.Run(filepath.ToSlash(path), func(t *testing.T) {
			t.Parallel()
			outcome := r.RunFile(t.Context(), path)
			for reason, records := range outcome.Disabled {
				t.Logf("%d records not run: %s", records, reason)
			}
			if outcome.Updated > 0 {
				t.Logf("%d expectations rewritten", outcome.Updated)
			}
			if outcome.Failure != nil {
				t.Fatal(outcome.Failure)
			}
			if outcome.Skip != "" {
				t.Skip(outcome.Skip)
			}
		})
	}
}
