package nulls_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/pintail-go/pintail/internal/seeded"
	"github.com/pintail-go/pintail/nulls"
)

var lengths = rapid.OneOf(rapid.SampledFrom([]int{0, 1, 7, 8, 63, 64, 65, 128, 2048}), rapid.IntRange(0, 300))

// drawBitmap returns a bitmap of n rows, borrowed at any offset or without a buffer, and its model.
func drawBitmap(t *rapid.T, n int) (nulls.Bitmap, []bool) {
	model := slices.Repeat([]bool{true}, n)
	if rapid.IntRange(0, 4).Draw(t, "form") == 0 {
		return nulls.AllValid(n), model
	}
	offset := rapid.IntRange(0, 70).Draw(t, "offset")
	size := (offset + n + 7) / 8
	oneByte := rapid.SampledFrom([]*rapid.Generator[byte]{rapid.Byte(), rapid.Just[byte](0xff), rapid.SampledFrom([]byte{0, 0xff})}).Draw(t, "density")
	buffer := rapid.SliceOfN(oneByte, size, size).Draw(t, "buffer")
	for i := range model {
		model[i] = buffer[(offset+i)/8]>>((offset+i)%8)&1 == 1
	}
	before := slices.Clone(buffer)
	t.Cleanup(func() {
		if !bytes.Equal(before, buffer) {
			t.Errorf("the borrowed buffer was written to")
		}
	})
	return nulls.FromBytes(buffer, offset, n), model
}

func checkBitmap(t *rapid.T, b nulls.Bitmap, model []bool) {
	t.Helper()
	var valid, null, inRuns []int
	for i, ok := range model {
		if ok {
			valid = append(valid, i)
		} else {
			null = append(null, i)
		}
		if b.IsNull(i) == ok {
			t.Fatalf("IsNull(%d) = %v", i, ok)
		}
	}
	end := -1
	for lo, hi := range b.Runs() {
		if lo <= end || hi <= lo {
			t.Fatalf("run %d..%d follows one that ends at %d", lo, hi, end)
		}
		for end = hi; lo < hi; lo++ {
			inRuns = append(inRuns, lo)
		}
	}
	got := fmt.Sprint(b.Len(), b.NullCount(), b.HasNulls(), b.Bools(), slices.Collect(b.ValidRows()), slices.Collect(b.NullRows()), inRuns)
	if want := fmt.Sprint(len(model), len(null), len(null) > 0, model, valid, null, valid); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func TestReadingMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, model := drawBitmap(t, lengths.Draw(t, "n"))
		checkBitmap(t, b, model)
		checkBitmap(t, b.Clone(), model)
		checkBitmap(t, nulls.FromBools(model), model)
		lo := rapid.IntRange(0, len(model)).Draw(t, "lo")
		hi := rapid.IntRange(lo, len(model)).Draw(t, "hi")
		checkBitmap(t, b.Slice(lo, hi), model[lo:hi])
	})
}

func TestCombiningMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := lengths.Draw(t, "n")
		a, x := drawBitmap(t, n)
		b, y := drawBitmap(t, n)
		and, or, andNot := make([]bool, n), make([]bool, n), make([]bool, n)
		for i := range n {
			and[i], or[i], andNot[i] = x[i] && y[i], x[i] || y[i], x[i] && !y[i]
			if nulls.FieldIsNull(a, b, i) == and[i] {
				t.Fatalf("FieldIsNull(%d) = %v", i, and[i])
			}
		}
		checkBitmap(t, nulls.And(a, b), and)
		checkBitmap(t, nulls.Or(a, b), or)
		checkBitmap(t, nulls.AndNot(a, b), andNot)
		a.Intersect(b)
		checkBitmap(t, a, and)
	})
}

func TestChangingMatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, model := drawBitmap(t, lengths.Draw(t, "n"))
		for range 6 {
			switch step := rapid.IntRange(0, 3).Draw(t, "step"); {
			case step == 0:
				other, more := drawBitmap(t, lengths.Draw(t, "more"))
				b.Append(other)
				model = append(model, more...)
			case step == 1:
				n := lengths.Draw(t, "size")
				b.Resize(n)
				model = append(model, slices.Repeat([]bool{true}, n)...)[:n]
			case len(model) > 0:
				i := rapid.IntRange(0, len(model)-1).Draw(t, "row")
				if model[i] = step == 2; model[i] {
					b.SetValid(i)
				} else {
					b.SetNull(i)
				}
			}
			checkBitmap(t, b, model)
		}
	})
}

func TestMisuseIsRefused(t *testing.T) {
	for name, misuse := range map[string]func(){
		"short buffer":    func() { nulls.FromBytes([]byte{0}, 1, 8) },
		"slice past end":  func() { nulls.AllNull(3).Slice(0, 4) },
		"unequal lengths": func() { nulls.And(nulls.AllNull(3), nulls.AllNull(4)) },
		"row past end":    func() { b := nulls.AllValid(3); b.SetNull(3) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			misuse()
		})
	}
}

func ExampleBitmap_Runs() {
	validity := nulls.FromBools([]bool{true, true, false, true})
	for lo, hi := range validity.Runs() {
		fmt.Println(lo, hi)
	}
	// Output:
	// 0 2
	// 3 4
}

func BenchmarkBools(b *testing.B) {
	valid := slices.Repeat([]bool{true, false, true}, 1<<14)
	b.SetBytes(int64(len(valid)))
	for b.Loop() {
		nulls.FromBools(valid).Bools()
	}
}
