package exttest_test

import (
	"database/sql"
	"net/netip"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/exttest"
	"github.com/pintail-go/pintail/functions"
	"github.com/pintail-go/pintail/functions/network"
	"github.com/pintail-go/pintail/functions/text"
)

func isLoopback(text string) (bool, error) {
	address, err := netip.ParseAddr(text)
	return address.IsLoopback(), err
}

func TestAFunctionThatRefusesEverythingIsReported(t *testing.T) {
	picky := []ext.Def{ext.Try1("f", isLoopback)}
	wantReport(t, exttest.With(), picky, "was not checked", `exttest.Sample("f", ...)`, "ParseAddr")
	pass(t, picky, exttest.RefusesAll("f"))
	pass(t, picky, exttest.Sample("f", "::1"))
}

func TestSamplesReachAMistake(t *testing.T) {
	sticky := ext.Kernel("f", func(in *one[string], out *adapt.Vec[bool]) error {
		seen := false
		for i := range out.Validity.ValidRows() {
			loopback, err := isLoopback(in.X.Values[i])
			if err != nil {
				return err
			}
			seen = seen || loopback
			out.Values[i] = seen
		}
		return nil
	})
	wantReport(t, exttest.With(exttest.Sample("f", "::1"), exttest.Sample("f", "192.0.2.1")), []ext.Def{sticky},
		"size of the batch", `arguments: ("192.0.2.1")`, "alone: false")
}

func TestOnlySamples(t *testing.T) {
	var mutex sync.Mutex
	var seen []string
	note := func(s string) int {
		mutex.Lock()
		defer mutex.Unlock()
		seen = append(seen, s)
		return 0
	}
	exttest.With(exttest.OnlySamples("f"), exttest.Sample("f", "text"), exttest.Sample("f", adapt.NewDecimal(15, 1), nil)).Check(t,
		ext.Func1("f", note),
		ext.Func2("f", func(d adapt.Decimal, _ *int8) int { return note(d.String()) }).Takes("", "TINYINT"),
	)
	slices.Sort(seen)
	if diff := cmp.Diff([]string{"1.5", "text"}, slices.Compact(seen)); diff != "" {
		t.Error(diff)
	}
}

func TestNamedSample(t *testing.T) {
	var last int64
	exttest.With(exttest.OnlySamples("f"), exttest.Sample("f", sql.Named("STEP", 7), 3)).Check(t,
		counting(ownPosition, func(_ *squares, _ int, i int64) { last = i }))
	if last != 14 {
		t.Errorf("the last row is %d, want 14", last)
	}
}

func TestBadUseIsReported(t *testing.T) {
	defs := []ext.Def{ext.Func1("f", func(x int8) int8 { return x })}
	wantReport(t, exttest.With(), nil, "no functions")
	wantReport(t, exttest.With(), []ext.Def{ext.Func1("f", func(chan int) int { return 0 })}, "no SQL type matches")
	wantReport(t, exttest.With(exttest.Varies("g")), defs, `names "g"`)
	wantReport(t, exttest.With(exttest.Varies("")), defs, `names ""`)
	wantReport(t, exttest.With(exttest.Sample("f", 1, 2)), defs, "2 positional arguments where 1 are needed")
	wantReport(t, exttest.With(exttest.Sample("f", 300)), defs, "does not fit TINYINT")
	wantReport(t, exttest.With(exttest.Sample("f", "x")), defs, "is VARCHAR")
	wantReport(t, exttest.With(exttest.Sample("f", 1, sql.Named("n", 1))), defs, `no named argument "n"`)
	wantReport(t, exttest.With(exttest.OnlySamples("f")), defs, "was not checked")
}

func TestShippedFunctionsPass(t *testing.T) {
	options := []exttest.Option{
		exttest.Sample("ip_in_cidr", "192.0.2.1", "192.0.2.0/24"),
		exttest.Sample("ip_in_cidr", "2001:db8::1", "2001:db8::/32"),
		exttest.Sample("read_ipc", filepath.Join("..", "..", "functions", "ipc", "testdata", "birds.arrow")),
	}
	for _, numbers := range [][]float64{{1}, {-5, 0, 2, 1e6}} {
		sketch, err := ddsketch.NewDefaultDDSketch(0.01)
		if err != nil {
			t.Fatal(err)
		}
		for _, x := range numbers {
			if err := sketch.Add(x); err != nil {
				t.Fatal(err)
			}
		}
		encoded, err := proto.Marshal(sketch.ToProto())
		if err != nil {
			t.Fatal(err)
		}
		options = append(options, exttest.Sample("ddsketch_merge", encoded), exttest.Sample("ddsketch_quantile", encoded, 0.5))
	}
	exttest.With(options...).Check(t, functions.Defs()...)
}

func TestText(t *testing.T) { exttest.Check(t, text.Defs()...) }

func TestNetwork(t *testing.T) {
	exttest.With(
		exttest.Sample("ip_in_cidr", "192.0.2.1", "192.0.2.0/24"),
		exttest.Sample("ip_in_cidr", "2001:db8::1", "2001:db8::/32"),
	).Check(t, network.Defs()...)
}
