package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-go/pintail/internal/hosts"
)

// loadBudget is the longest that a LOAD should take, in seconds.
const loadBudget = 0.050

// race is a query in two spellings. In each, ROWS is the number of rows.
type race struct {
	work, ours, rival, theirs string
	target                    float64
}

var races = []race{
	{"numeric kernel", "sum(linear_kernel(x, y)) FROM numbers", "x*2+y", "sum(x*2+y) FROM numbers", 1.25},
	{"numeric kernel, 10% NULL", "sum(linear_kernel(gappy, y)) FROM numbers", "x*2+y", "sum(gappy*2+y) FROM numbers", 1.25},
	{"numeric row function, 10% NULL", "sum(linear_row(gappy, y)) FROM numbers", "x*2+y", "sum(gappy*2+y) FROM numbers", 1},
	{"table function", "sum(i) + sum(x) FROM halves(ROWS)", "range()", "sum(i) + sum(i * 0.5::DOUBLE) FROM range(ROWS) t(i)", 0.8},
	{"edit_distance", "sum(edit_distance(a, b)) FROM strings", "levenshtein", "sum(levenshtein(a, b)) FROM strings", 7},
}

// tables returns the statements that make the data. Whole numbers sum alike in any order, and
// the strings have 5 to 45 bytes.
func tables(opts options) []string {
	return []string{
		fmt.Sprint("SET threads = ", threads),
		fmt.Sprintf(`CREATE TABLE numbers AS SELECT (i %% 1000)::DOUBLE AS x, (i %% 77)::DOUBLE AS y,
			CASE WHEN hash(i) %% 10 > 0 THEN x END AS gappy FROM range(%d) t(i)`, opts.rows),
		fmt.Sprintf(`CREATE TABLE strings AS SELECT left(sha256(i::VARCHAR), 5 + (hash(i) %% 41)::INT) AS a,
			left(sha256((-i)::VARCHAR), 5 + (hash(-i) %% 41)::INT) AS b FROM range(%d) t(i)`, opts.rows/5),
	}
}

// afterLoad runs statements in a new process. The first result is that of LOAD.
func afterLoad(ctx context.Context, host hosts.Host, opts options, statements []string) ([]hosts.Result, error) {
	if err := host.Check(); err != nil {
		return nil, err
	}
	steps := []hosts.Step{{Action: hosts.Open, Text: ":memory:"}, {Action: hosts.Query, Text: "LOAD " + hosts.Literal(opts.extension)}}
	for _, statement := range statements {
		steps = append(steps, hosts.Step{Action: hosts.Query, Text: statement})
	}
	results, err := host.Run(ctx, steps)
	if err != nil {
		return nil, err
	}
	for i, result := range results {
		if result.Error != "" {
			return nil, fmt.Errorf("%s: %s: %s", host, steps[i].Text, result.Error)
		}
	}
	return results[1:], nil
}

func timeLoads(ctx context.Context, opts options) (all []comparison, err error) {
	for _, host := range hosts.Stock() {
		c := comparison{Host: host.String(), Work: "first LOAD in a process", Rival: "the budget", Theirs: []float64{loadBudget}, Target: 1}
		for range opts.runs + 1 {
			results, err := afterLoad(ctx, host, opts, nil)
			if err != nil {
				return nil, err
			}
			c.Ours = append(c.Ours, results[0].Seconds)
		}
		c.Ours = c.Ours[1:]
		all = append(all, c)
	}
	return all, nil
}

func timeAgainstSQL(ctx context.Context, opts options) (all []comparison, err error) {
	setup := tables(opts)
	statements := slices.Clone(setup)
	for _, r := range races {
		for range opts.runs + 1 {
			statements = append(statements, query(r.ours, opts), query(r.theirs, opts))
		}
	}
	for _, host := range hosts.Stock() {
		results, err := afterLoad(ctx, host, opts, statements)
		if err != nil {
			return nil, err
		}
		results = results[1+len(setup):]
		for _, r := range races {
			c := comparison{Host: host.String(), Work: r.work, Rival: r.rival, Target: r.target}
			for range opts.runs + 1 {
				ours, theirs := results[0], results[1]
				if ours.Value != theirs.Value {
					return nil, fmt.Errorf("%s: %s gives %s, but %s gives %s", host, r.work, ours.Value, r.rival, theirs.Value)
				}
				c.Ours, c.Theirs, results = append(c.Ours, ours.Seconds), append(c.Theirs, theirs.Seconds), results[2:]
			}
			c.Ours, c.Theirs = c.Ours[1:], c.Theirs[1:]
			all = append(all, c)
		}
	}
	return all, nil
}

func query(text string, opts options) string {
	return "SELECT v::VARCHAR FROM (SELECT " + strings.ReplaceAll(text, "ROWS", strconv.Itoa(opts.rows)) + ") result(v)"
}
