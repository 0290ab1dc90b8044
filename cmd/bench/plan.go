package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"time"
)

// A step is one case at one size and thread count.
type step struct {
	benchCase
	rows, threadCount int
}

func (s step) String() string {
	if s.threadCount == noDatabase {
		return fmt.Sprintf("%s (rows %s)", s.name, formatCount(s.rows))
	}
	return fmt.Sprintf("%s (rows %s, threads %d)", s.name, formatCount(s.rows), s.threadCount)
}

// plan lists the steps of the matching cases, in the order of the table.
func plan(cases []benchCase, match *regexp.Regexp, sizes, threadCounts []int) []step {
	var steps []step
	for _, c := range cases {
		if !match.MatchString(c.name) {
			continue
		}
		var rowCounts []int
		for _, asked := range sizes {
			rowCounts = append(rowCounts, c.size.rows(asked))
		}
		slices.Sort(rowCounts)
		counts := threadCounts
		if c.threads != 0 {
			counts = []int{c.threads}
		}
		for _, rows := range slices.Compact(rowCounts) {
			for _, threads := range counts {
				steps = append(steps, step{c, rows, threads})
			}
		}
	}
	return steps
}

// labs holds a lab for each row count.
type labs map[int]*lab

func (ls labs) open(ctx context.Context, s step) (*lab, error) {
	if ls[s.rows] == nil {
		l, err := newLab(ctx, s.rows)
		if err != nil {
			return nil, err
		}
		ls[s.rows] = l
	}
	return ls[s.rows], ls[s.rows].setThreads(s.threadCount)
}

func (ls labs) close() {
	for _, l := range ls {
		l.close()
	}
	clear(ls)
}

// measureAll takes the steps in order of size, so that one lab is open at a time.
// It goes on after a failure, and returns the other results in the steps' order.
func measureAll(ctx context.Context, steps []step, repeats int, sampleTime time.Duration, progress io.Writer) ([]result, error) {
	order := make([]int, len(steps))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(steps[a].rows, steps[b].rows) })

	open := labs{}
	defer open.close()
	results := make([]result, len(steps))
	var failures []error
	for done, i := range order {
		s := steps[i]
		fmt.Fprintf(progress, "\r\x1b[K%d/%d %s", done+1, len(steps), s)
		if open[s.rows] == nil {
			open.close()
		}
		l, err := open.open(ctx, s)
		if err == nil {
			results[i], err = s.measure(l, repeats, sampleTime)
			results[i].threads = s.threadCount
		}
		if err != nil && !leftOut(err) {
			failures = append(failures, fmt.Errorf("%s: %w", s, err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	fmt.Fprint(progress, "\r\x1b[K")
	return slices.DeleteFunc(results, func(r result) bool { return r.name == "" }), errors.Join(failures...)
}

// profile writes a CPU profile of our way alone, running each step for the given time.
func profile(ctx context.Context, steps []step, each time.Duration, path string) (err error) {
	open := labs{}
	defer open.close()
	works := make([]work, len(steps))
	for i, s := range steps {
		l, err := open.open(ctx, s)
		if err == nil {
			works[i], err = s.ours(l)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	for i, s := range steps {
		if _, err = open.open(ctx, s); err == nil {
			_, err = stopwatch.sample(works[i], each)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
	}
	return nil
}
