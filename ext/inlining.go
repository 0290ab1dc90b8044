package ext

import "github.com/pintail-go/pintail/nulls"

// inlineForImporters does for the loops of row functions what its namesake in package adapt does for kernels.
func inlineForImporters(b nulls.Bitmap) (n int) { //nolint:unused // compiling it is its purpose
	for i := range b.ValidRows() {
		n += i
	}
	return n
}
