package sums

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLoops(t *testing.T) {
	t.Run("singles", func(t *testing.T) { testLoops(t, Singles) })
	t.Run("mixed", func(t *testing.T) { testLoops(t, Mixed) })
	t.Run("doubles", func(t *testing.T) { testLoops(t, Doubles) })
	t.Run("portable singles", func(t *testing.T) { testLoops(t, Portable[float32, float32]()) })
	t.Run("portable mixed", func(t *testing.T) { testLoops(t, Portable[float32, float64]()) })
	t.Run("portable doubles", func(t *testing.T) { testLoops(t, Portable[float64, float64]()) })
}

// testLoops uses small integers, whose sums are exact in any order, and puts a
// NaN on either side of each vector to catch a read out of bounds.
func testLoops[A, B Float](t *testing.T, loops Loops[A, B]) {
	const rows = 200
	random := rand.New(rand.NewPCG(1, 2))
	a, b, want := make([][]A, rows), make([][]B, rows), make([][5]float64, rows)
	for n := range rows {
		x, y := slices.Repeat([]A{A(math.NaN())}, n+2), slices.Repeat([]B{B(math.NaN())}, n+2)
		a[n], b[n] = x[1:n+1+n%3/2], y[1:n+1+n%3%2] // at most one of them is too long
		var ab, aa, bb, distance int
		for i := range n {
			x, y := random.IntN(201)-100, random.IntN(201)-100
			a[n][i], b[n][i] = A(x), B(y)
			ab, aa, bb, distance = ab+x*y, aa+x*x, bb+y*y, distance+(x-y)*(x-y)
		}
		want[n] = [5]float64{float64(ab), float64(distance), float64(ab), float64(aa), float64(bb)}
	}
	a[0] = nil
	dots, distances, products := make([]float64, rows), make([]float64, rows), make([][3]float64, rows)
	loops.Dot(nil, nil, nil)
	loops.Dot(dots, a, b)
	loops.SquaredDistance(distances, a, b)
	loops.Products(products, a, b)
	for n, p := range products {
		if got := [5]float64{dots[n], distances[n], p[0], p[1], p[2]}; got != want[n] {
			t.Fatalf("length %d: got %v, want %v", n, got, want[n])
		}
	}
}

// BenchmarkProducts compares one of DuckDB's batches with a constant.
func BenchmarkProducts(b *testing.B) {
	const rows = 2048
	for _, size := range []int{384, 1536} {
		column := slices.Collect(slices.Chunk(slices.Repeat([]float32{1}, rows*size), size))
		constant, out := slices.Repeat(column[:1], rows), make([][3]float64, rows)
		for name, loops := range map[string]Loops[float32, float32]{"fastest": Singles, "portable": Portable[float32, float32]()} {
			b.Run(fmt.Sprintf("%s/%d", name, size), func(b *testing.B) {
				for b.Loop() {
					loops.Products(out, column, constant)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
			})
		}
	}
}
