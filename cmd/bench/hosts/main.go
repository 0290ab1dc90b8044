// Command hosts times a built extension in DuckDB's stock clients and in Spark, each beside its
// rival there. Run it from the top of the repository, after `.ci/run install`:
//
//	go run ./cmd/bench/hosts [-only load,sql,python,spark] [-rows N] [-runs N]
//
// The two sides of a comparison take turns, must give equal results, and are judged by medians.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/pintail-go/pintail/internal/builder"
)

// threads is how many threads DuckDB, and how many cores Spark, may use.
const threads = 2

type options struct {
	extension  string
	rows, runs int
}

var suites = map[string]func(context.Context, options) ([]comparison, error){
	"load":   timeLoads,
	"sql":    timeAgainstSQL,
	"python": pythonSuite("python_udfs.py"),
	"spark":  pythonSuite("spark_jobs.py"),
}

func main() {
	var opts options
	only := flag.String("only", "load,sql,python,spark", "the suites to run")
	flag.StringVar(&opts.extension, "extension", "", "a file built from ./functions and ./cmd/bench/kernels (default: build one)")
	flag.IntVar(&opts.rows, "rows", 10_000_000, "rows of numbers; there are a fifth as many strings")
	flag.IntVar(&opts.runs, "runs", 5, "timed runs of each side, after warming up")
	flag.Parse()
	if err := run(opts, strings.Split(*only, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "hosts:", err)
		os.Exit(1)
	}
}

func run(opts options, names []string) error {
	if opts.rows < 5 || opts.runs < 1 {
		return errors.New("-rows must be at least 5, and -runs at least 1")
	}
	for _, name := range names {
		if suites[name] == nil {
			return fmt.Errorf("there is no suite %q; choose from load, sql, python and spark", name)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if opts.extension == "" {
		dir, err := os.MkdirTemp("", "pintail-bench-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		packages := []string{"./functions", "./cmd/bench/kernels"}
		if opts.extension, err = builder.Build(ctx, builder.Options{Packages: packages, Name: "bench", OutDir: dir}); err != nil {
			return err
		}
	}
	var all []comparison
	for _, name := range names {
		comparisons, err := suites[name](ctx, opts)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, comparisons...)
	}
	_, err := fmt.Println(report(all))
	return err
}
