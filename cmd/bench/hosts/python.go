package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pintail-go/pintail/internal/hosts"
)

// pythonSuite runs a script that reads its settings and prints its comparisons, both as JSON.
func pythonSuite(script string) func(context.Context, options) ([]comparison, error) {
	return func(ctx context.Context, opts options) ([]comparison, error) {
		stock := hosts.Stock()
		python := stock[slices.IndexFunc(stock, func(h hosts.Host) bool { return h.Client == hosts.Python })]
		if err := python.Check(); err != nil {
			return nil, err
		}
		settings, err := json.Marshal(map[string]any{
			"extension": opts.extension, "rows": opts.rows, "runs": opts.runs, "threads": threads, "tables": tables(opts),
		})
		if err != nil {
			return nil, err
		}
		sparkPackage, err := filepath.Abs("ext/spark")
		if err != nil {
			return nil, err
		}
		cmd := python.Command(ctx, filepath.Join("cmd/bench/hosts", script))
		cmd.Env = append(cmd.Env, "PYTHONPATH="+sparkPackage, "JAVA_HOME="+filepath.Join(python.Home, "lib", "jvm"))
		cmd.Stdin, cmd.Stderr = bytes.NewReader(settings), os.Stderr
		out, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", script, err)
		}
		var comparisons []comparison
		err = json.Unmarshal(out, &comparisons)
		return comparisons, err
	}
}
