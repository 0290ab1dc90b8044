package exttest_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/exttest"
)

// printer stands in for a test's *testing.T. It prints the first line of each report.
type printer struct{ testing.TB }

func (printer) Helper() {}

func (printer) Errorf(format string, args ...any) {
	first, _, _ := strings.Cut(fmt.Sprintf(format, args...), "\n")
	fmt.Println(first)
}

func ExampleCheck() {
	var t printer
	type input struct{ Samples adapt.Vec[[]float64] }
	median := ext.Kernel("middle", func(in *input, out *adapt.Vec[float64]) error {
		for i, samples := range in.Samples.Values {
			if len(samples) > 0 {
				slices.Sort(samples) // the mistake: this is DuckDB's memory
				out.Values[i] = samples[len(samples)/2]
			}
		}
		return nil
	})
	exttest.Check(t, ext.Func1("shout", strings.ToUpper), median)
	// Output:
	// exttest: middle(samples DOUBLE[]) -> DOUBLE writes to borrowed input, which other parts of the query and the table itself may share
}

func ExampleWith() {
	var t printer
	bits := ext.Try1("prefix_bits", func(text string) (int, error) {
		prefix, err := netip.ParsePrefix(text)
		return prefix.Bits(), err
	})
	exttest.Check(t, bits)
	exttest.With(exttest.Sample("prefix_bits", "192.0.2.0/24"), exttest.Sample("prefix_bits", "2001:db8::/32")).Check(t, bits)
	// Output:
	// exttest: prefix_bits(VARCHAR) -> BIGINT was not checked, since no arguments gave a result
}
