package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"text/tabwriter"
	"time"

	"github.com/pintail-go/pintail/internal/capi"
	"github.com/pintail-go/pintail/internal/udf"
)

// gauge is something that must not grow by more than its slack once the process is warm.
type gauge struct {
	name  string
	slack int
	read  func() (int, error)
}

func exact(name string, read func() int) gauge {
	return gauge{name, 0, func() (int, error) { return read(), nil }}
}

var gauges = []gauge{
	// The runtime keeps what it made for the most threads and goroutines so far, and ext.Prepare has a cache.
	{"Go heap, KB", 1 << 10, func() (int, error) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc >> 10), nil
	}},
	// C's allocator keeps freed memory for each thread.
	{"resident, KB", 48 << 10, func() (int, error) {
		statm, err := os.ReadFile("/proc/self/statm")
		var size, resident int
		if err == nil {
			_, err = fmt.Sscan(string(statm), &size, &resident)
		}
		return resident * os.Getpagesize() >> 10, err
	}},
	{"descriptors", 0, func() (int, error) {
		open, err := os.ReadDir("/proc/self/fd")
		return len(open), err
	}},
	// Each of DuckDB's own threads counts as one from its first call into Go.
	{"goroutines", threads - 1, func() (int, error) { return runtime.NumGoroutine(), nil }},
	exact("handles", capi.LiveHandles),
	exact("aggregate states", udf.LiveStates),
	exact("open readers", func() int { return int(openReaders.Load()) }),
	exact("Arrow bytes", allocator.CurrentAlloc),
}

// measure reads every gauge, once DuckDB's threads have finished with the last queries.
func measure() (readings []int, err error) {
	for range 3 { // two collections empty a sync.Pool
		time.Sleep(100 * time.Millisecond)
		debug.FreeOSMemory()
	}
	readings = make([]int, len(gauges))
	for i := 0; i < len(gauges) && err == nil; i++ {
		readings[i], err = gauges[i].read()
	}
	return readings, err
}

// rounds is how many parts the work is done in. The first warms up.
const rounds = 5

// watch does n units of work, measures after each round and reports what grew.
func (s *soak) watch(units string, n int, work func(count int) error) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	defer table.Flush()
	fmt.Fprint(table, units, "\tfaults\tseconds\t")
	for _, g := range gauges {
		fmt.Fprint(table, g.name, "\t")
	}
	fmt.Fprintln(table)
	var warm, last []int
	start, sprung := time.Now(), s.sprung.Load()
	for round := range rounds {
		done := n * (round + 1) / rounds
		err := work(done - n*round/rounds)
		if err == nil {
			last, err = measure()
		}
		if err != nil {
			return err
		}
		if round == 0 {
			warm = last
		}
		fmt.Fprintf(table, "%d\t%d\t%.0f\t", done, s.sprung.Load()-sprung, time.Since(start).Seconds())
		for _, reading := range last {
			fmt.Fprint(table, reading, "\t")
		}
		fmt.Fprintln(table)
	}
	var grown []error
	for i, g := range gauges {
		if last[i] > warm[i]+g.slack {
			grown = append(grown, fmt.Errorf("over %d %s, %q grew from %d to %d", n, units, g.name, warm[i], last[i]))
		}
	}
	return errors.Join(grown...)
}
