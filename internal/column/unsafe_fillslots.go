package column

import "unsafe"

// slotMasks[n] keeps what goes into the slot of a string of n bytes. The last serves all long ones.
var slotMasks = func() (masks [16]struct{ head, tail, address, _ uint64 }) {
	for n := range masks {
		masks[n].head = (1<<(8*min(n, 4)) - 1) << 32
		if n > InlineLimit {
			masks[n].address = 1<<64 - 1
		} else if n > 4 {
			masks[n].tail = 1<<(8*(n-4)) - 1
		}
	}
	return masks
}()

// slotOf reads twelve bytes whatever the length and masks them, so that no branch depends on it.
func slotOf(first unsafe.Pointer, n, address uint64) Slot {
	mask := &slotMasks[(n|(InlineLimit-n)>>60)&15]
	return Slot{n | *(*uint64)(first)<<32&mask.head, *(*uint64)(unsafe.Add(first, 4))&mask.tail | address&mask.address}
}

// paddedBlock lets twelve bytes be read from any place in a block. Those from edge on are in a copy.
type paddedBlock struct {
	base unsafe.Pointer
	edge uintptr
	end  [32]byte
}

func (b *paddedBlock) at(offset uintptr) unsafe.Pointer {
	if offset < b.edge {
		return unsafe.Add(b.base, offset)
	}
	return unsafe.Pointer(&b.end[(offset-b.edge)&15])
}

// FillSlots writes the rows of a column from [Column.Pack] as DuckDB's strings, the
// long ones pointing into a copy of its Block at the given address. A NULL row is empty.
// It panics if offsets lead astray.
//
//go:nocheckptr
func (c *Column) FillSlots(slots []Slot, address uint64) {
	block := c.Block()
	padded := paddedBlock{base: unsafe.Pointer(unsafe.SliceData(block)), edge: uintptr(max(0, len(block)-InlineLimit))}
	copy(padded.end[:], block[padded.edge:])
	switch slots = slots[:c.Len]; {
	case c.Layout == Offsets && 2*c.Validity.NullCount() > c.Len:
		clear(slots)
		offsets := As[int32](c.Data)
		for i := range c.Validity.ValidRows() {
			offset := int(offsets[i]) - int(offsets[0])
			n := len(Sized(len(block))[offset : int(offsets[i+1])-int(offsets[0])])
			slots[i] = slotOf(padded.at(uintptr(offset)), uint64(n), address+uint64(offset))
		}
	case c.Layout == Offsets:
		if !padded.fillFromOffsets(slots, As[int32](c.Data), address) {
			clear(slots)
			panic("the offsets of its strings do not ascend")
		}
		for i := range c.Validity.NullRows() {
			slots[i] = Slot{}
		}
	case !c.Validity.HasNulls():
		padded.fillFromHeaders(slots, As[[2]uintptr](c.Data), address)
	default:
		clear(slots)
		headers := As[[2]uintptr](c.Data)[:len(slots)]
		for i := range c.Validity.ValidRows() {
			offset := headers[i][0] - uintptr(padded.base)
			slots[i] = slotOf(padded.at(offset), uint64(headers[i][1]), address+uint64(offset))
		}
	}
}

// The dense loops are functions of their own, so that their variables stay in registers.

//go:noinline
//go:nocheckptr
func (b *paddedBlock) fillFromOffsets(slots []Slot, offsets []int32, address uint64) (ascend bool) {
	var offset, lengths uint64
	start := int64(offsets[0])
	for i, end := range offsets[1:][:len(slots)] {
		n := uint64(int64(end) - start)
		slots[i] = slotOf(b.at(uintptr(offset)), n, address+offset)
		start, offset, lengths = int64(end), offset+n, lengths|n
	}
	return int64(lengths) >= 0
}

//go:noinline
//go:nocheckptr
func (b *paddedBlock) fillFromHeaders(slots []Slot, headers [][2]uintptr, address uint64) {
	headers = headers[:len(slots)]
	for i := range slots {
		offset := headers[i][0] - uintptr(b.base)
		slots[i] = slotOf(b.at(offset), uint64(headers[i][1]), address+uint64(offset))
	}
}
