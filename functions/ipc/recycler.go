package ipc

import (
	"math/bits"
	"sync"
)

// recycler holds the buffers of finished batches for all scans. The garbage
// collector takes back what they stop using.
var recycler = new(bufferPool)

// A bufferPool is a memory.Allocator that reuses freed buffers. Unlike other
// allocators it does not clear them, so a caller must fill all that it asks for.
type bufferPool struct {
	classes [bits.UintSize << classBits]sync.Pool
}

const (
	classBits     = 3 // eight sizes for each power of two waste an eighth at most
	smallestClass = 512
)

// sizeClass returns the class for buffers of size bytes and their capacity.
func sizeClass(size int) (class, capacity int) {
	last := max(size, smallestClass) - 1
	shift := bits.Len(uint(last)) - 1 - classBits
	steps := last >> shift
	return shift<<classBits + steps, (steps + 1) << shift
}

func (p *bufferPool) Allocate(size int) []byte {
	class, capacity := sizeClass(size)
	if buffer, ok := p.classes[class].Get().(*[]byte); ok {
		return (*buffer)[:size]
	}
	return make([]byte, size, capacity)
}

func (p *bufferPool) Reallocate(size int, old []byte) []byte {
	buffer := p.Allocate(size)
	copy(buffer, old)
	p.Free(old)
	return buffer
}

func (p *bufferPool) Free(buffer []byte) {
	if class, capacity := sizeClass(cap(buffer)); capacity == cap(buffer) {
		p.classes[class].Put(&buffer)
	}
}
