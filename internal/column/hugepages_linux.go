package column

import (
	"os"
	"strings"
	"syscall"
)

// Go's own switch for programs that want no huge pages in their heap.
var hugePagesRefused = strings.Contains(os.Getenv("GODEBUG"), "disablethp=1")

func adviseHugePages(block []byte) {
	if !hugePagesRefused {
		_ = syscall.Madvise(block, syscall.MADV_HUGEPAGE) // only speed depends on it
	}
}
