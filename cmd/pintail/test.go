package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/pintail-go/pintail/functions"
	"github.com/pintail-go/pintail/sqltests"
)

func init() { commands = append(commands, newTestCommand) }

type testOptions struct {
	runner     sqltests.Runner
	host       string
	program    string
	extensions []string
	junit      string
	verbose    bool
}

func newTestCommand() *cobra.Command {
	var o testOptions
	cmd := &cobra.Command{
		Use:   "test PATH...",
		Short: "Run sqllogictest files",
		Long: "Run .test files, or the folders that hold them, each on a fresh database with Pintail's functions.\n" +
			"For your own functions, call sqltests.Run from `go test`, or pass the built file with --host and --load.",
		Example: `  pintail test sqltests
  pintail test --update sqltests/new.test
  pintail test --host duckdb --load dist/pintail.duckdb_extension sqltests`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.runner.Update, "update", false, "rewrite the expected rows and errors that do not match")
	flags.BoolVar(&o.runner.Strict, "strict", false, "fail files that are skipped, in whole or by mode skip")
	flags.BoolVar(&o.runner.SQLite, "sqlite", false, "read every file as one from SQLite's suite")
	flags.DurationVar(&o.runner.Timeout, "timeout", 0, "fail a file that runs for longer, such as 30s")
	flags.IntVarP(&o.runner.Jobs, "jobs", "j", 0, "files to run at once (default: one on each processor)")
	flags.StringVar(&o.host, "host", "embedded", "where the SQL runs: embedded, duckdb or node")
	flags.StringVar(&o.program, "program", "", "the host's executable `FILE` (default: duckdb or node from PATH)")
	flags.StringArrayVar(&o.extensions, "load", nil, "extension `FILE` for the host to load; may be repeated")
	flags.StringVar(&o.junit, "junit", "", "write a JUnit report to `FILE`")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "list every file with its time")
	completeWith(cmd, "host", "embedded", "duckdb", "node")
	return cmd
}

func (o *testOptions) run(cmd *cobra.Command, patterns []string) error {
	if len(patterns) == 0 {
		return errors.New("no test files given; name a .test file or a folder, such as `pintail test .`")
	}
	paths, err := sqltests.Find(patterns...)
	if err != nil {
		return err
	}
	if o.runner.Engine, err = o.engine(); err != nil {
		return err
	}
	report := newTestReport(cmd.OutOrStdout(), cmd.ErrOrStderr(), len(paths), o.verbose)
	outcomes := o.runner.RunFiles(cmd.Context(), paths, func(outcome sqltests.Outcome) {
		if cmd.Context().Err() == nil {
			report.add(outcome)
		}
	})
	report.finish()
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	if o.junit != "" {
		if err := writeJUnit(o.junit, outcomes); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	if report.failed > 0 {
		return errReported
	}
	return nil
}

func (o *testOptions) engine() (sqltests.Engine, error) {
	if o.host == "embedded" {
		if len(o.extensions) > 0 || o.program != "" {
			return nil, errors.New("--load and --program need --host duckdb or --host node: the embedded host has the shipped functions and loads none")
		}
		return sqltests.Embedded(functions.Defs()...), nil
	}
	newEngine, ok := map[string]func(string, ...string) sqltests.Engine{"duckdb": sqltests.CLI, "node": sqltests.Node}[o.host]
	if !ok {
		return nil, fmt.Errorf("unknown host %q; use embedded, duckdb or node", o.host)
	}
	program, err := exec.LookPath(cmp.Or(o.program, o.host))
	if err != nil {
		return nil, fmt.Errorf("%w; install it, or give its path with --program", err)
	}
	for _, extension := range o.extensions {
		if _, err := os.Stat(extension); err != nil {
			return nil, fmt.Errorf("--load: %w; make the file with `pintail build`", err)
		}
	}
	return newEngine(program, o.extensions...), nil
}

// completeWith offers a flag's values to the shell.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
