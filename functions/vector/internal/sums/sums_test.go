package sums

import (
	"fmt"
	"math"
	"math/rand/v2"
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
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 200 {
		a, b := make([]A, n+2), make([]B, n+2)
		a[0], a[n+1], b[0], b[n+1] = A(math.NaN()), A(math.NaN()), B(math.NaN()), B(math.NaN())
		a, b = a[1:n+1], b[1:n+1]
		var ab, aa, bb, distance int
		for i := range n {
			x, y := random.IntN(201)-100, random.IntN(201)-100
			a[i], b[i] = A(x), B(y)
			ab, aa, bb, distance = ab+x*y, aa+x*x, bb+y*y, distance+(x-y)*(x-y)
		}
		got := [5]float64{loops.Dot(a, b), loops.SquaredDistance(a, b)}
		got[2], got[3], got[4] = loops.Products(a, b)
		if want := [5]float64{float64(ab), float64(distance), float64(ab), float64(aa), float64(bb)}; got != want {
			t.Fatalf("length %d: got %v, want %v", n, got, want)
		}
	}
}

func BenchmarkProducts(b *testing.B) {
	for _, size := range []int{384, 1536} {
		for _, rows := range []int{8, 16 << 20 / size} {
			x, y := make([]float32, rows*size), make([]float32, rows*size)
			for i := range x {
				x[i], y[i] = 1, 2
			}
			for name, loops := range map[string]Loops[float32, float32]{"fastest": Singles, "portable": Portable[float32, float32]()} {
				b.Run(fmt.Sprintf("%s/%dx%d", name, rows, size), func(b *testing.B) {
					b.SetBytes(int64(8 * len(x)))
					for b.Loop() {
						for at := 0; at < len(x); at += size {
							loops.Products(x[at:at+size], y[at:at+size])
						}
					}
				})
			}
		}
	}
}
