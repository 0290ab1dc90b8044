package stats

import (
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/pintail-go/pintail/internal/seeded"
)

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-12*math.Abs(want) }

// The values are from Python's statistics module and the C library's erfc.
func TestNormalDistribution(t *testing.T) {
	for _, c := range []struct{ x, pdf, cdf float64 }{
		{-37, 2.120006551524606e-298, 5.725571222525139e-300},
		{-10, 7.69459862670642e-23, 7.619853024160593e-24},
		{-1, 0.24197072451914337, 0.15865525393145707},
		{0, 0.3989422804014327, 0.5},
		{1.96, 0.058440944333451476, 0.9750021048517795},
		{6, 6.075882849823286e-09, 0.9999999990134123},
		{math.Inf(-1), 0, 0},
		{math.Inf(1), 0, 1},
	} {
		if pdf, cdf := standardPDF(c.x), standardCDF(c.x); !near(pdf, c.pdf) || !near(cdf, c.cdf) {
			t.Errorf("at %v: got %v, %v; want %v, %v", c.x, pdf, cdf, c.pdf, c.cdf)
		}
	}
}

func TestQuantileInvertsCDF(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.Float64Range(1e-300, 1-1e-9).Draw(t, "p")
		mean, stddev := rapid.Float64Range(-10, 10).Draw(t, "mean"), rapid.Float64Range(1, 10).Draw(t, "stddev")
		x, quantileErr := normalQuantile(p, mean, stddev)
		back, cdfErr := normalCDF(x, mean, stddev)
		if err := errors.Join(quantileErr, cdfErr); err != nil || !(math.Abs(back-p) <= 1e-11*p) {
			t.Fatalf("%v -> %v -> %v, %v", p, x, back, err)
		}
	})
}

// draws reads one part of a sample in batches of the given size.
func draws(t *testing.T, args sampleArgs, part, batch int) (is []int64, xs []float64) {
	t.Helper()
	reader, err := args.open(t.Context(), part)
	for err == nil {
		var out sampleColumns
		out.I.Values, out.X.Values = make([]int64, batch), make([]float64, batch)
		var n int
		n, err = reader.Read(&out)
		is, xs = append(is, out.I.Values[:n]...), append(xs, out.X.Values[:n]...)
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return is, xs
}

func TestSampleIsNormal(t *testing.T) {
	_, xs := draws(t, sampleArgs{N: partRows, Mean: 5, Stddev: 2, Seed: 1}, 0, 2048)
	slices.Sort(xs)
	var gap float64
	for i, x := range xs {
		gap = max(gap, math.Abs(standardCDF((x-5)/2)-(float64(i)+0.5)/partRows))
	}
	// The Kolmogorov-Smirnov statistic passes 1.95/sqrt(n) in one sample of a thousand.
	if len(xs) != partRows || gap > 1.95/math.Sqrt(partRows) {
		t.Errorf("%d draws are up to %v from the normal distribution", len(xs), gap)
	}
}

func TestSampleDependsOnlyOnRowAndSeed(t *testing.T) {
	args := sampleArgs{N: partRows + 100, Stddev: 1, Seed: 1}
	is, xs := draws(t, args, 1, 7)
	if len(is) != 100 || is[0] != partRows || is[99] != partRows+99 {
		t.Fatalf("the last part has rows %v", is)
	}
	args.N = math.MaxInt64
	if _, longer := draws(t, args, 1, 2048); !slices.Equal(longer[:100], xs) {
		t.Error("another n and batch size give other draws")
	}
	_, otherPart := draws(t, args, 0, 2048)
	args.Seed = 0
	_, otherSeed := draws(t, args, 1, 2048)
	if slices.Contains(otherPart, xs[0]) || slices.Contains(otherSeed, xs[0]) {
		t.Error("another part or seed repeats a draw")
	}
}

func TestPartsCoverEveryRow(t *testing.T) {
	for n, want := range map[int64]int{0: 1, 1: 1, partRows: 1, partRows + 1: 2, math.MaxInt64: 1 << 46} {
		if scan, err := (sampleArgs{N: n}).scan(); err != nil || scan.Parts != want {
			t.Errorf("%d rows: %d parts, %v; want %d", n, scan.Parts, err, want)
		}
	}
}
