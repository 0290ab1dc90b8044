package column

import (
	"math/bits"
	"sync"
	"unsafe"
)

// Recycler is an Arrow allocator that reuses freed buffers. The collector takes back those that it stops using.
type Recycler struct {
	// Dirty leaves buffers uncleared, unlike Arrow's allocators.
	Dirty bool

	classes [bits.UintSize << classBits]sync.Pool
}

const (
	classBits     = 3   // eight sizes for each power of two waste an eighth at most
	smallestClass = 512 // from which Go aligns those sizes as Arrow wants
)

// sizeClass returns the class for buffers of n bytes, and their capacity.
func sizeClass(n int) (class, capacity int) {
	last := max(n, smallestClass) - 1
	shift := bits.Len(uint(last)) - 1 - classBits
	steps := last >> shift
	return shift<<classBits + steps, (steps + 1) << shift
}

// Allocate returns n bytes.
func (r *Recycler) Allocate(n int) (b []byte) {
	class, capacity := sizeClass(n)
	if start, ok := r.classes[class].Get().(*byte); ok {
		b = unsafe.Slice(start, capacity)[:n]
	} else {
		b = uncleared(capacity)[:n]
	}
	if !r.Dirty {
		clear(b)
	}
	return b
}

// Reallocate returns b with a length of n.
func (r *Recycler) Reallocate(n int, b []byte) []byte {
	if n <= cap(b) {
		clear(b[min(n, len(b)):n])
		return b[:n]
	}
	grown := r.Allocate(n)
	copy(grown, b)
	r.Free(b)
	return grown
}

// Free takes back a buffer, which must no longer be used.
func (r *Recycler) Free(b []byte) {
	if class, capacity := sizeClass(cap(b)); capacity == cap(b) {
		r.classes[class].Put(unsafe.SliceData(b))
	}
}
