// Command bench measures Pintail beside duckdb-go's fastest ways and DuckDB's own functions.
//
//	go run -tags duckdb_arrow ./cmd/bench --run '^scalar/' --rows 10M --threads 2
//
// The ways of a case take turns within one process, and the table shows medians. Results that
// differ fail the command; a missed target does not. Without the tag, duckdb-go has no Arrow
// interface, and the rivals that need it are left out.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

type options struct {
	run, format, cpuProfile, chart string
	rows                           []string
	threads                        []int
	repeats                        int
	sampleTime, profileTime        time.Duration
	rank, list                     bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop)
	if err := newCommand(allCases()).ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func newCommand(cases []benchCase) *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:           "bench",
		Short:         "Measure Pintail beside duckdb-go and DuckDB's own functions",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(cmd *cobra.Command, _ []string) error { return o.execute(cmd.Context(), cases, cmd.OutOrStdout()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.run, "run", "", "measure only the cases whose name matches this `regexp`")
	flags.StringSliceVar(&o.rows, "rows", []string{"1k", "10M"}, "`sizes` of the input; cases with wide rows or slow rivals take fewer")
	flags.IntSliceVar(&o.threads, "threads", []int{1, 2}, "DuckDB's thread `counts`")
	flags.IntVar(&o.repeats, "repeats", 5, "samples of each way")
	flags.DurationVar(&o.sampleTime, "sample-time", 50*time.Millisecond, "repeat quick work until a sample takes this long")
	flags.StringVar(&o.format, "format", "table", "table or markdown")
	flags.BoolVar(&o.rank, "rank", false, "put the rows furthest from their target first")
	flags.BoolVar(&o.list, "list", false, "list the cases and measure nothing")
	flags.StringVar(&o.chart, "chart", "", "draw the headline ratios in this SVG `file`")
	flags.StringVar(&o.cpuProfile, "cpuprofile", "", "afterwards run Pintail's side alone and write its profile to this `file`")
	flags.DurationVar(&o.profileTime, "profile-time", 2*time.Second, "how long to profile each row")
	return cmd
}

func (o options) plan(cases []benchCase) ([]step, error) {
	match, err := regexp.Compile(o.run)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--run: %w", err)
	case o.format != "table" && o.format != "markdown":
		return nil, fmt.Errorf("--format is %q; use table or markdown", o.format)
	case o.repeats < 1 || len(o.rows) == 0 || len(o.threads) == 0 || slices.Min(o.threads) < 1:
		return nil, errors.New("--rows, --threads and --repeats must be 1 or more")
	}
	var sizes []int
	for _, text := range o.rows {
		n, err := strconv.Atoi(strings.NewReplacer("k", "000", "m", "000000").Replace(strings.ToLower(text)))
		if err != nil || n < 100 {
			return nil, fmt.Errorf("--rows has %q; give counts of 100 or more, such as 5000, 1k or 10M", text)
		}
		sizes = append(sizes, n)
	}
	steps := plan(cases, match, sizes, o.threads)
	if len(steps) == 0 {
		return nil, fmt.Errorf("no case matches %q; see --list", o.run)
	}
	return steps, nil
}

func (o options) execute(ctx context.Context, cases []benchCase, out io.Writer) error {
	steps, err := o.plan(cases)
	if err != nil {
		return err
	}
	if o.list {
		for _, s := range slices.CompactFunc(steps, func(a, b step) bool { return a.name == b.name }) {
			fmt.Fprintln(out, s.name)
		}
		return nil
	}
	progress := io.Discard
	if term.IsTerminal(int(os.Stderr.Fd())) {
		progress = os.Stderr
	}
	results, failures := measureAll(ctx, steps, o.repeats, o.sampleTime, progress)
	shown := slices.Clone(results)
	if o.rank {
		rank(shown)
	}
	if err := errors.Join(failures, report(out, shown, o.format == "markdown")); err != nil {
		return err
	}
	if o.chart != "" {
		svg, err := chart(results)
		if err == nil {
			err = os.WriteFile(o.chart, []byte(svg), 0o644)
		}
		if err != nil {
			return fmt.Errorf("--chart: %w", err)
		}
	}
	if o.cpuProfile != "" {
		return profile(ctx, steps, o.profileTime, o.cpuProfile)
	}
	return nil
}
