package ipc

import (
	"fmt"
	"math"
)

// The limits that docs/read_ipc.md states. Each is checked against what a
// file declares, before memory is set aside for it.
const (
	maxMetadataBytes = 64 << 20 // one message header or footer; also a schema's text
	maxDepth         = 64       // levels of a nested type
	maxFields        = 250_000  // fields of a schema, nested ones included
	maxArrayLength   = math.MaxInt32
)

// A budget is what one batch, or one dictionary with its deltas, may still
// take. Only the columns that are read count.
type budget struct {
	stored       allowance
	decompressed allowance
	surplus      allowance
	unbacked     allowance
}

func newBudget() budget {
	return budget{
		stored:       allowance{limit: 16 << 30, what: "bytes"},
		decompressed: allowance{limit: 4 << 30, what: "decompressed bytes"},
		surplus:      allowance{limit: 64 << 20, what: "decompressed bytes that no row uses"},
		unbacked:     allowance{limit: 1 << 26, what: "list elements that take no space in the file"},
	}
}

type allowance struct {
	limit, spent int64
	what         string
}

// spend takes n, which must not be negative, from the allowance.
func (a *allowance) spend(n int64) error {
	if n > a.limit-a.spent {
		return fmt.Errorf("it declares more than the limit of %d %s; write the file in smaller batches", a.limit, a.what)
	}
	a.spent += n
	return nil
}
