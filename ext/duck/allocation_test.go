//go:build !race && !asan

// The race detector makes sync.Pool drop values at random, and -asan moves variables to the heap.

package duck_test

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"testing"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

func TestWarmBatchesAllocateNothing(t *testing.T) {
	db := open(t, totalDef, totalKernelDef,
		ext.Kernel("kernel", func(in *one[int64], out *adapt.Vec[int64]) error { out.SetNull(1); return echoKernel(in, out) }),
		ext.Func1("by_row", echo[int64]),
		ext.Kernel("lists", echoKernel[[]int64]),
		ext.Kernel("text", func(in *one[string], out *adapt.Vec[string]) error {
			for i, s := range in.X.Values {
				copy(adapt.MakeBytes(out, i, 20), s)
			}
			return nil
		}),
		ext.Table("zeros", struct{ N int }{}, func(a struct{ N int }) (ext.Scan[one[int64]], error) {
			return ext.Scan[one[int64]]{Parts: 1, Open: func(context.Context, int) (ext.Reader[one[int64]], error) {
				return ext.ReaderFunc[one[int64]](func(out *one[int64]) (int, error) {
					if a.N -= out.X.Len(); a.N < 0 {
						return 0, io.EOF
					}
					return out.X.Len(), nil
				}), nil
			}}, nil
		}))
	db.exec("SET threads = 1")
	const batches = 1000
	check := func(name string, run func()) {
		run()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		run()
		runtime.ReadMemStats(&after)
		if n := after.Mallocs - before.Mallocs; n > batches/4 { // a query has some of its own
			t.Errorf("%s: %d allocations in %d batches", name, n, batches)
		}
	}
	for _, call := range []string{"kernel(x)", "kernel(nullif(x % 9, 0))", "by_row(nullif(x % 9, 0))", "len(lists([x, x]))", "strlen(text(['a'][1 + x % 2]))"} {
		check(call, func() { db.exec(fmt.Sprintf("SELECT max(%s) FROM range(%d) t(x)", call, 2048*batches)) })
	}
	check("aggregates of a table function", func() {
		db.exec(fmt.Sprintf("SELECT total(x), total_kernel(nullif(x, 0)) FROM zeros(%d)", 2048*batches))
	})
	check("Batches", func() {
		for _, err := range duck.Batches[one[int64]](t.Context(), db.DB, "FROM range(?) t(x)", 2048*batches) {
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}
