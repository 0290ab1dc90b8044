package column

import (
	"math/bits"
	"sync"
	"unsafe"
)

// Recycler is an Arrow allocator with a pool for each power of two.
type Recycler struct{ pools [largestClass + 1]sync.Pool }

// Buffers of 64 bytes to 16 MiB are recycled. Go aligns those sizes as Arrow wants.
const smallestClass, largestClass = 6, 24

func sizeClass(n int) int { return max(smallestClass, bits.Len(uint(max(n, 1)-1))) }

// Allocate returns n zero bytes.
func (r *Recycler) Allocate(n int) []byte {
	class := sizeClass(n)
	if class > largestClass {
		return make([]byte, n)
	}
	start, ok := r.pools[class].Get().(*byte)
	if !ok {
		return make([]byte, n, 1<<class)
	}
	b := unsafe.Slice(start, 1<<class)[:n]
	clear(b)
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
	if class := sizeClass(cap(b)); class <= largestClass && cap(b) == 1<<class {
		r.pools[class].Put(unsafe.SliceData(b))
	}
}
