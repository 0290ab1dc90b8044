package adapt

import "github.com/pintail-go/pintail/nulls"

// Go can inline a function of a package that the user does not import only if a
// package that they do import has inlined it. This does so for what runs once a row.
func inlineForImporters(b nulls.Bitmap) (n int) { //nolint:unused // compiling it is its purpose
	b.Resize(b.Len())
	b.SetNull(0)
	for i := range b.ValidRows() {
		n += i
	}
	for i := range b.NullRows() {
		n += i
	}
	for lo, hi := range b.Runs() {
		if !b.IsNull(lo) {
			n += hi
		}
	}
	return n
}
