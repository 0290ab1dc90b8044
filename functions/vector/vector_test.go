package vector

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/functions/vector/internal/sums"
	_ "github.com/pintail-go/pintail/internal/seeded"
)

func TestAgainstGonum(t *testing.T) {
	floatScales, doubleScales := []float64{1, 1e-18, 1e-30, 1e15, 1e30}, []float64{1, 1e-150, 1e-30, 1e150}
	t.Run("singles", againstGonum(sums.Singles, floatScales, 1e-5))
	t.Run("mixed", againstGonum(sums.Mixed, floatScales, 1e-13))
	t.Run("doubles", againstGonum(sums.Doubles, doubleScales, 1e-13))
	t.Run("portable singles", againstGonum(sums.Portable[float32, float32](), floatScales, 1e-13))
	t.Run("portable doubles", againstGonum(sums.Portable[float64, float64](), doubleScales, 1e-13))
}

// one measures a single pair, and reports whether the result is not NULL.
func one[A, B sums.Float](t rapid.TB, loops sums.Loops[A, B], m measure, a []A, b []B) (float64, bool) {
	out := adapt.Vec[float64]{Values: make([]float64, 1)}
	if err := (batch[A, B]{loops, [][]A{a}, [][]B{b}, &out}).compute(m, new([][3]float64)); err != nil {
		t.Fatal(err)
	}
	return out.Values[0], !out.IsNull(0)
}

// draw returns the same vector in T and in float64.
func draw[T sums.Float](random *rand.Rand, n int, scale float64) ([]T, []float64) {
	narrow, wide := make([]T, n), make([]float64, n)
	for i := range n {
		narrow[i] = T(scale * random.NormFloat64())
		wide[i] = float64(narrow[i])
	}
	return narrow, wide
}

func againstGonum[A, B sums.Float](loops sums.Loops[A, B], scales []float64, tolerance float64) func(*testing.T) {
	return rapid.MakeCheck(func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		n := rapid.OneOf(rapid.IntRange(1, 70), rapid.Just(384), rapid.Just(1536)).Draw(t, "n")
		a, x := draw[A](random, n, rapid.SampledFrom(scales).Draw(t, "scale of a"))
		b, y := draw[B](random, n, rapid.SampledFrom(scales).Draw(t, "scale of b"))
		expect := func(name string, m measure, want, size float64) {
			if got, defined := one(t, loops, m, a, b); !defined || !(math.Abs(got-want) <= tolerance*size) {
				t.Fatalf("%s = %v, %v; want %v", name, got, defined, want)
			}
		}
		norms := floats.Norm(x, 2) * floats.Norm(y, 2)
		expect("dot", dot, floats.Dot(x, y), norms+math.SmallestNonzeroFloat32/tolerance*float64(n))
		expect("cosine", cosine, floats.Dot(x, y)/norms, 1)
		expect("l2", l2, floats.Distance(x, y, 2), floats.Distance(x, y, 2))
	})
}

func TestEdges(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		name    string
		measure measure
		a, b    []float64
		want    float64
		defined bool
	}{
		{"dot of nothing", dot, nil, nil, 0, true},
		{"l2 of nothing", l2, nil, nil, 0, true},
		{"cosine of nothing", cosine, nil, nil, nan, false},
		{"cosine with zeros", cosine, []float64{0, 0}, []float64{1, 2}, nan, false},
		{"cosine with itself", cosine, []float64{0.1, 0.7}, []float64{0.1, 0.7}, 1, true},
		{"cosine of extremes", cosine, []float64{1e300, 0}, []float64{-5e-324, 0}, -1, true},
		{"cosine with NaN", cosine, []float64{nan, 1}, []float64{1, 1}, nan, true},
		{"l2 of extremes", l2, []float64{0x3p1000, 0}, []float64{0, 0x4p1000}, 0x5p1000, true},
		{"l2 with infinity", l2, []float64{inf, 0}, []float64{0, 0}, inf, true},
		{"l2 with NaN", l2, []float64{inf, nan}, []float64{0, 0}, nan, true},
	} {
		got, defined := one(t, sums.Doubles, c.measure, c.a, c.b)
		if same := got == c.want || math.IsNaN(got) && math.IsNaN(c.want); !same || defined != c.defined {
			t.Errorf("%s = %v, %v; want %v, %v", c.name, got, defined, c.want, c.defined)
		}
	}
}
