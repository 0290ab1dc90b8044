package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pintail-go/pintail/functions"
	"github.com/pintail-go/pintail/internal/sqlformat"
	"github.com/pintail-go/pintail/internal/sqlsplit"
	"github.com/pintail-go/pintail/internal/sqltext"
)

func init() { commands = append(commands, newSQLCommand) }

var sqlFormats = []string{"box", "csv", "json", "arrow"}

type sqlOptions struct {
	file, db, format, null string
	readOnly               bool
}

func newSQLCommand() *cobra.Command {
	var o sqlOptions
	cmd := &cobra.Command{
		Use:   "sql [SQL]",
		Short: "Run SQL with Pintail's functions",
		Long:  "Run the statements in the argument, in --file or on standard input, and stop at the first error.",
		Example: `  pintail sql "SELECT edit_distance('Müller', 'Mueller')"
  pintail sql --db shop.duckdb --format csv --file report.sql`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.file, "file", "f", "", "read the SQL from `FILE`")
	flags.StringVar(&o.db, "db", "", "database `FILE`, created if missing (default: in memory)")
	flags.BoolVar(&o.readOnly, "readonly", false, "open --db for reading only")
	flags.StringVar(&o.format, "format", "box", "box, csv, json or arrow")
	flags.StringVar(&o.null, "null", "", "`TEXT` for NULL (default: NULL in a box, nothing in CSV)")
	completeWith(cmd, "format", sqlFormats...)
	return cmd
}

func (o *sqlOptions) run(cmd *cobra.Command, args []string) (err error) {
	if o.format = strings.ToLower(o.format); !slices.Contains(sqlFormats, o.format) {
		return fmt.Errorf("unknown format %q; use box, csv, json or arrow", o.format)
	}
	if o.format == "arrow" && isTerminal(cmd.OutOrStdout()) {
		return errors.New("--format arrow is binary; send it to a file or a pipe")
	}
	if o.format == "box" && !cmd.Flags().Changed("null") {
		o.null = "NULL"
	}
	script, err := o.script(cmd, args)
	if err != nil {
		return err
	}
	sqltext.Warm()
	ctx, settings := cmd.Context(), map[string]string{}
	if o.readOnly {
		settings["access_mode"] = "read_only"
	}
	db, err := sqltext.Open(o.db, settings)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.RegisterUnchecked(ctx, functions.Defs()); err != nil {
		return err
	}
	conn, err := db.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	statements := sqlsplit.Statements(script)
	if o.format == "arrow" {
		return writeArrow(ctx, cmd.OutOrStdout(), conn, statements)
	}
	progress, err := newQueryProgress(ctx, conn, cmd.OutOrStdout(), cmd.ErrOrStderr())
	for i := 0; i < len(statements) && err == nil; i++ {
		err = progress.during(func(out io.Writer) error {
			return conn.Stream(ctx, statements[i], func(result *sqltext.Result) error { return o.write(out, result) })
		})
	}
	return err
}

func (o *sqlOptions) write(out io.Writer, result *sqltext.Result) error {
	switch {
	case o.format == "csv":
		return sqlformat.CSV(out, result, o.null)
	case o.format == "json":
		return sqlformat.JSON(out, result)
	case sqlformat.IsPlan(result):
		return sqlformat.Plan(out, result)
	}
	return sqlformat.Box(out, result, o.null)
}

func (o *sqlOptions) script(cmd *cobra.Command, args []string) (string, error) {
	source := cmd.InOrStdin()
	switch {
	case len(args) > 1 || len(args) == 1 && o.file != "":
		return "", errors.New("give the SQL once: as one quoted argument, with --file, or on standard input")
	case len(args) == 1 && args[0] != "-":
		if namesScript(args[0]) {
			o.file = args[0]
			return o.script(cmd, nil)
		}
		return args[0], nil
	case o.file != "" && o.file != "-":
		file, err := os.Open(o.file)
		if err != nil {
			return "", err
		}
		defer file.Close()
		source = file
	case isTerminal(source):
		fmt.Fprintln(cmd.ErrOrStderr(), "Reading SQL from the terminal; Ctrl-D runs it.")
	}
	text, err := readAll(cmd.Context(), transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// namesScript tells the path of a .sql file from SQL. No statement is one word, so such a path need not exist.
func namesScript(arg string) bool {
	if !strings.HasSuffix(strings.ToLower(arg), ".sql") {
		return false
	}
	info, err := os.Stat(arg)
	return err == nil && !info.IsDir() || !strings.ContainsAny(arg, " \t\n'\"(*")
}

// readAll is io.ReadAll, except that it gives up when ctx ends.
func readAll(ctx context.Context, source io.Reader) ([]byte, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = io.ReadAll(source)
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
