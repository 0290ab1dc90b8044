package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

const megabyte = 1 << 20

// memoryCases sets ten times the rows beside the usual number.
func memoryCases() []benchCase {
	counted := func(rows string) source {
		return source{from: "(SELECT i, i * 0.5::DOUBLE AS x, 1::DOUBLE AS y FROM range(" + rows + ") AS r(i))"}
	}
	large, small := counted("$rows"), counted("$tenth")
	flat := func(name string, ours, tenth, check way) benchCase {
		return benchCase{
			name: "memory/" + name, meter: peakGrowth, size: size{times: 10}, anySize: true, ours: ours, check: check,
			rivals: []rival{yardstick("a tenth of the rows", tenth).with(noMoreThan(16*megabyte, "16 MB"))},
		}
	}
	kernel := func(s source) way { return s.sum("linear_kernel(x, y)", benchFunctions) }
	allocations := flat("kernel-allocations", kernel(large), kernel(small), large.sum("x * 2 + y"))
	allocations.meter, allocations.rivals[0] = allocationCount, allocations.rivals[0].with(noMoreThan(50, "50"))

	file := flat("read_ipc", readIPC(batchesOf(large, "i, x", usualBatchRows).file("large.arrows"), "sum(x)"),
		readIPC(batchesOf(small, "i, x", usualBatchRows).file("small.arrows"), "sum(x)"), large.sum("x"))
	file.size.atMost = 2_000_000

	return []benchCase{
		flat("kernel", kernel(large), kernel(small), large.sum("x * 2 + y")),
		flat("table", query("SELECT sum(x) FROM halves($rows)", benchFunctions), query("SELECT sum(x) FROM halves($tenth)", benchFunctions), large.sum("x")),
		flat("batches", sumOfBatches(large), sumOfBatches(small), large.sum("x")),
		file, allocations,
		{
			name: "memory/one-long-string", meter: allocatedBytes, size: size{exactly: 4000}, threads: noDatabase, anySize: true,
			ours:   viewed[string](oneLongString),
			rivals: []rival{versus("loop over Value(i)", looped(oneLongString, stringValues)).with(under(megabyte, "1 MB"))},
		},
	}
}

func oneLongString(rows int) arrow.Array {
	return built(array.NewStringBuilder, rows, func(i int) string {
		if i == rows/2 {
			return strings.Repeat("x", 100_000)
		}
		return "short"
	})
}

func formatBytes(n float64) string { return threeDigits(n/megabyte) + " MB" }

var (
	allocatedBytes  = heapMeter(func(s *runtime.MemStats) uint64 { return s.TotalAlloc }, formatBytes)
	allocationCount = heapMeter(func(s *runtime.MemStats) uint64 { return s.Mallocs }, func(n float64) string { return fmt.Sprintf("%.0f allocs", n) })
)

func heapMeter(counter func(*runtime.MemStats) uint64, format func(float64) string) *meter {
	return &meter{format: format, sample: func(w work, _ time.Duration) (float64, error) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := w.run()
		runtime.ReadMemStats(&after)
		return float64(counter(&after) - counter(&before)), err
	}}
}

// peakGrowth measures how far one run raises the process's resident memory, which is Go's and DuckDB's.
var peakGrowth = &meter{format: formatBytes, sample: func(w work, _ time.Duration) (float64, error) {
	debug.FreeOSMemory()
	start, err := residentBytes()
	if err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() {
		_, err := w.run()
		done <- err
	}()
	for peak, finished := start, false; ; {
		select {
		case err = <-done:
			finished = true
		case <-time.After(2 * time.Millisecond):
		}
		now, _ := residentBytes() // it has just worked
		if peak = max(peak, now); finished {
			return float64(peak - start), err
		}
	}
}}

func residentBytes() (int, error) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, fmt.Errorf("resident memory is measured only on Linux: %w", errors.ErrUnsupported)
	}
	var mapped, resident int
	_, err = fmt.Sscan(string(text), &mapped, &resident)
	return resident * os.Getpagesize(), err
}
