package exttest_test

import (
	"slices"
	"testing"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/exttest"
)

var countsBatches = ext.Map("f", func(in, out *one[int64]) error {
	out.X.Append(int64(in.X.Len()))
	return nil
})

func TestMapMistakes(t *testing.T) {
	mistakes{
		"a row for each batch": {countsBatches, "size of the batch"},
		"drops NULLs from the bitmap": {ext.Map("f", func(in, out *one[int64]) error {
			out.X.Values = append(out.X.Values, in.X.Values...)
			return nil
		}), "garbage under a NULL"},
		"filters in place": {ext.Map("f", func(in, out *one[int64]) error {
			out.X.Values = slices.DeleteFunc(in.X.Values, func(x int64) bool { return x < 0 })
			return nil
		}), "writes to borrowed input"},
	}.areCaught(t)
}

func TestSoundMapsPass(t *testing.T) {
	pass(t, []ext.Def{
		countsBatches,
		ext.Map("assigns", func(in, out *one[string]) error { out.X = in.X; return nil }),
		ext.Map("sorts_and_repeats", func(in, out *one[int64]) error {
			for i := range in.X.Validity.ValidRows() {
				for range in.X.Values[i] % 3 {
					out.X.Append(in.X.Values[i])
				}
			}
			slices.Sort(out.X.Values)
			return nil
		}),
	}, exttest.Varies("f"))
}
