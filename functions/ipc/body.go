package ipc

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A body holds the wanted buffers of one message as the file stores them.
type body struct {
	mem     memory.Allocator
	codec   *codec
	budget  *budget
	extents []extent         // one for each buffer in the header
	wanted  []*extent        // those to read, none of them empty
	chunks  []*memory.Buffer // one for each read
}

// An extent is the place of one buffer in a body and, once read, in a chunk.
type extent struct {
	offset, length int64
	chunk          *memory.Buffer
	start          int
}

func (e *extent) bytes() []byte { return e.chunk.Bytes()[e.start:][:e.length] }

const (
	alignment = 8
	// A compressed buffer starts with its decompressed size, or with notCompressed.
	sizePrefix    = 8
	notCompressed = -1
	// anySize asks take for the whole of a buffer.
	anySize = -1
)

// reset checks that every buffer of a header lies in its body, and wants none.
func (b *body) reset(h *batchHeader, budget *budget) error {
	b.codec, b.budget = h.codec, budget
	b.extents, b.wanted = b.extents[:0], b.wanted[:0]
	for i := range len(h.buffers) / pairSize {
		offset, length := h.buffer(i)
		if length != 0 && !within(offset, length, h.bodySize) {
			return damaged("a buffer of %d bytes at offset %d lies outside its body of %d bytes", length, offset, h.bodySize)
		}
		b.extents = append(b.extents, extent{offset: offset, length: length})
	}
	return nil
}

// want marks the buffers from start up to end for reading.
func (b *body) want(start, end int) {
	for i := start; i < end; i++ {
		if b.extents[i].length > 0 {
			b.wanted = append(b.wanted, &b.extents[i])
		}
	}
}

// read fetches the wanted buffers, neighbours in one call, and checks the sizes
// that the compressed ones declare.
func (b *body) read(src *source, bodyOffset int64) error {
	slices.SortFunc(b.wanted, func(x, y *extent) int { return cmp.Compare(x.offset, y.offset) })
	var end int64
	for _, e := range b.wanted {
		if e.offset < end {
			return damaged("two buffers overlap at offset %d of their body", e.offset)
		}
		if err := b.budget.stored.spend(e.length); err != nil {
			return err
		}
		end = e.offset + e.length
	}
	for rest := b.wanted; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].offset-(rest[n-1].offset+rest[n-1].length) <= readCost {
			n++
		}
		if err := b.readChunk(src, bodyOffset, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return b.checkDeclaredSizes()
}

func (b *body) readChunk(src *source, bodyOffset int64, extents []*extent) error {
	start, last := extents[0].offset, extents[len(extents)-1]
	chunk := b.allocate(last.offset + last.length - start)
	b.chunks = append(b.chunks, chunk)
	for _, e := range extents {
		e.chunk, e.start = chunk, int(e.offset-start)
	}
	return src.read(chunk.Bytes(), bodyOffset+start)
}

func (b *body) checkDeclaredSizes() error {
	if b.codec == nil {
		return nil
	}
	for _, e := range b.wanted {
		if e.length < sizePrefix {
			return damaged("a compressed buffer has only %d bytes", e.length)
		}
		size := int64At(e.bytes(), 0)
		if size == notCompressed {
			continue
		}
		if size < 0 || size > (e.length-sizePrefix)*b.codec.maxRatio {
			return damaged("%d bytes of %s cannot hold the %d bytes that they declare", e.length-sizePrefix, b.codec.name, size)
		}
		if err := b.budget.decompressed.spend(size); err != nil {
			return err
		}
	}
	return nil
}

// take returns the first size bytes of wanted buffer i, decompressed and
// aligned. The caller releases them, and may change them: no other buffer
// shares those bytes.
func (b *body) take(i int, size int64) (*memory.Buffer, error) {
	e := b.extents[i]
	available, compressed := e.length, false
	if b.codec != nil && e.length > 0 {
		declared := int64At(e.bytes(), 0)
		e.start, e.length = e.start+sizePrefix, e.length-sizePrefix
		available, compressed = e.length, declared != notCompressed
		if compressed {
			available = declared
		}
	}
	if size == anySize {
		size = available
	}
	switch {
	case size > available:
		return nil, damaged("a buffer has %d bytes where its rows need %d", available, size)
	case size == 0:
		return memory.NewBufferBytes(nil), nil
	case compressed:
		return b.decompress(e.bytes(), available, size)
	case e.start%alignment != 0:
		aligned := b.allocate(size)
		copy(aligned.Bytes(), e.bytes())
		return aligned, nil
	}
	return memory.SliceBuffer(e.chunk, e.start, int(size)), nil
}

func (b *body) decompress(compressed []byte, declared, size int64) (*memory.Buffer, error) {
	const slack = 32 // lets the ZSTD decoder copy in whole vector registers
	if err := b.budget.surplus.spend(declared - size); err != nil {
		return nil, err
	}
	whole := b.allocate(declared + slack)
	defer whole.Release()
	if err := b.codec.decompress(whole.Bytes()[:declared:declared+slack], compressed); err != nil {
		return nil, damaged("a buffer is not valid %s: %w", b.codec.name, err)
	}
	return memory.SliceBuffer(whole, 0, int(size)), nil
}

func (b *body) allocate(size int64) *memory.Buffer {
	return memory.NewBufferWithAllocator(b.mem.Allocate(int(size)), b.mem)
}

// release lets go of the chunks. Buffers from take keep theirs alive.
func (b *body) release() {
	memory.ReleaseBuffers(b.chunks)
	b.chunks = b.chunks[:0]
}
