package sqltests_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pintail-go/pintail/sqltests"
)

// corpus returns the folder that holds a sample of DuckDB's own suite, and its files.
func corpus(tb testing.TB) (root string, paths []string) {
	tb.Helper()
	if os.Getenv("PINTAIL_CORPUS") == "" {
		tb.Skip("set PINTAIL_CORPUS to a folder whose sqllogictest/ holds files of DuckDB's test/sql")
	}
	root = filepath.Join(os.Getenv("PINTAIL_CORPUS"), "sqllogictest")
	paths, err := sqltests.Find(root)
	if err != nil {
		tb.Fatal(err)
	}
	return root, paths
}

// TestCorpus wants every file to pass, except that the listed ones must fail at the listed line.
func TestCorpus(t *testing.T) {
	root, paths := corpus(t)
	list, err := os.ReadFile("testdata/corpus_failures.tsv")
	if err != nil {
		t.Fatal(err)
	}
	failsAt := map[string]string{}
	for line := range strings.Lines(string(list)) {
		place, _, _ := strings.Cut(line, "\t")
		name, number, _ := strings.Cut(place, ":")
		failsAt[filepath.Join(root, name)] = number
	}
	passed := 0
	for _, outcome := range plain.RunFiles(t.Context(), paths, nil) {
		if outcome.Failure == nil && outcome.Skip == "" {
			passed++
		}
		switch line, listed := failsAt[outcome.Path]; {
		case !listed:
			wantPass(t, outcome)
		case outcome.Failure == nil || strconv.Itoa(outcome.Failure.Line) != line:
			t.Errorf("%s is listed as failing on line %s, but its failure is: %v", outcome.Path, line, outcome.Failure)
		}
	}
	t.Logf("%d of %d files pass", passed, len(paths))
}

// BenchmarkCorpusJobs runs the corpus one and two files at a time.
func BenchmarkCorpusJobs(b *testing.B) {
	_, paths := corpus(b)
	for _, jobs := range []int{1, 2} {
		b.Run(strconv.Itoa(jobs), func(b *testing.B) {
			for b.Loop() {
				sqltests.Runner{Engine: plain.Engine, Jobs: jobs}.RunFiles(b.Context(), paths, nil)
			}
		})
	}
}

// BenchmarkCorpusOverhead reports the time that the runner adds to the engine's own. The engine's
// is what it takes to open, connect, execute and close; reading a result, having it cast to text,
// parsing and comparing all count against the runner.
func BenchmarkCorpusOverhead(b *testing.B) {
	_, paths := corpus(b)
	var clock sqltests.EngineClock
	var total time.Duration
	runner := sqltests.Runner{Engine: &clock}
	for b.Loop() {
		for _, path := range paths {
			total += runner.RunFile(b.Context(), path).Duration
		}
	}
	b.ReportMetric(100*float64(total-clock.Total())/float64(clock.Total()), "%added")
}
