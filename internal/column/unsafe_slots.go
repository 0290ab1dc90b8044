package column

import "unsafe"

// InlineLimit is the longest string that DuckDB and Arrow's views hold in the row itself.
const InlineLimit = 12

// Slot is DuckDB's string: a 32-bit length, then the bytes if they fit, else
// the first four and an address. The address is an integer because the slot of
// a short or NULL string holds other bits there.
type Slot struct{ Head, Tail uint64 }

type header struct {
	data unsafe.Pointer
	len  int
}

// text has no branch, since short and long strings mix unpredictably. A long one
// lies in another allocation than its slot, which checkptr would take for a mistake.
//
//go:nocheckptr
func (s *Slot) text() header {
	n := int(uint32(s.Head))
	distance := int(s.Tail) - int(uintptr(unsafe.Pointer(s)))
	long := (InlineLimit - n) >> 63
	return header{unsafe.Add(unsafe.Pointer(s), distance&long|4&^long), n}
}

// OwnStrings is FillStrings with the bytes copied to one block of the Go heap.
func (c *Column) OwnStrings(values []string, m *Memory) {
	if c.Layout != Inline {
		c.FillStrings(values)
		CopyStrings(values, nil)
		return
	}
	block, headers := c.copySlots(m.Lasting), As[header](BytesOf(values))
	slots, at := As[Slot](c.Data), unsafe.Pointer(unsafe.SliceData(block))
	for i := range c.Validity.ValidRows() {
		n := int(uint32(slots[i].Head))
		headers[i], at = header{at, n}, unsafe.Add(at, n)
	}
}

// LendOwnStrings is OwnStrings into headers of its own, which are valid until m is
// reset. The collector does not scan them, so making them costs no write barriers.
func (c *Column) LendOwnStrings(m *Memory) []string {
	block, headers := c.copySlots(m.Lasting), As[[2]uintptr](m.Zeroed(stringSize*c.Len))
	slots, at := As[Slot](c.Data), offsetIn(nil, StringOf(block))
	for i := range c.Validity.ValidRows() {
		n := uintptr(uint32(slots[i].Head))
		headers[i], at = [2]uintptr{at, n}, at+n
	}
	return As[string](BytesOf(headers))
}

// copySlots returns the valid rows of an Inline column end to end, in a block with room to spare.
//
// A short string is moved as a fixed number of bytes, since a branch on its length
// would be mispredicted. The excess is read only where it lies within the string's page.
//
//go:norace
//go:nocheckptr
func (c *Column) copySlots(allocate func(int) []byte) []byte {
	const stride, page = 48, 4096
	slots, total := As[Slot](c.Data), 0
	for i := range c.Validity.ValidRows() {
		total += int(uint32(slots[i].Head))
	}
	block := allocate(total + stride)
	at := unsafe.Pointer(unsafe.SliceData(block))
	for i := range c.Validity.ValidRows() {
		s := slots[i].text()
		if s.len <= stride && uintptr(s.data)%page <= page-stride {
			from, to := (*[3][16]byte)(s.data), (*[3][16]byte)(at)
			to[0] = from[0]
			to[1] = from[1]
			to[2] = from[2]
		} else {
			copy(unsafe.Slice((*byte)(at), s.len), unsafe.Slice((*byte)(s.data), s.len))
		}
		at = unsafe.Add(at, s.len)
	}
	return block[:total]
}

// FillBytes is FillStrings for byte slices, of an Inline column.
func (c *Column) FillBytes(values [][]byte) {
	slots, headers := As[Slot](c.Data), As[struct {
		header
		cap int
	}](BytesOf(values))
	for i := range c.Validity.ValidRows() {
		text := slots[i].text()
		headers[i].header, headers[i].cap = text, text.len
	}
}
