package column

import (
	"strings"
	"sync/atomic"
	"unsafe"
)

// uncleared returns n bytes of the Go heap that the collector does not scan, and that need not be zero.
func uncleared(n int) []byte {
	var builder strings.Builder // the one way to allocate without zeroing
	builder.Grow(max(8, (n+7)&^7))
	builder.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(builder.String()), n)
}

// Arena is one block of the Go heap from which goroutines take lasting memory. Allocated
// before the values that will point into it, it spares them the collections that
// many small blocks would start. The zero Arena has no room, but still counts.
type Arena struct {
	block []byte
	asked atomic.Int64
}

// NewArena returns an arena of the given size.
func NewArena(size int) *Arena { return &Arena{block: uncleared(size)} }

// Asked returns how many bytes have been asked of a.
func (a *Arena) Asked() int { return int(a.asked.Load()) }

// take returns n bytes, from the heap if a is full.
func (a *Arena) take(n int) []byte {
	size := max(8, (n+7)&^7)
	if end := int(a.asked.Add(int64(size))); end <= len(a.block) {
		return a.block[end-size:][:n:n]
	}
	return uncleared(n)
}
