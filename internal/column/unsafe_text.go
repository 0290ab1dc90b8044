package column

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf8"
	"unsafe"
)

// stringSize is the size of a Go string header, which is also how a slice header begins.
const stringSize = int(unsafe.Sizeof(""))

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

// text has no branch, since short and long strings mix unpredictably.
func (s *Slot) text() header {
	n := int(uint32(s.Head))
	distance := int(s.Tail) - int(uintptr(unsafe.Pointer(s)))
	long := (InlineLimit - n) >> 63
	return header{unsafe.Add(unsafe.Pointer(s), distance&long|4&^long), n}
}

// StringAt views the bytes of a valid row of a flat text column.
func (c *Column) StringAt(row int) string {
	switch c.Layout {
	case Inline:
		h := As[Slot](c.Data)[row].text()
		return *(*string)(unsafe.Pointer(&h))
	case Headers, Packed:
		return *(*string)(unsafe.Pointer(&c.Data[row*c.Width]))
	case Offsets:
		return StringOf(c.Extra[signedAt(c.Data, c.Width, row):signedAt(c.Data, c.Width, row+1)])
	case Views:
		view := c.Data[16*row:][:16]
		n := binary.LittleEndian.Uint32(view)
		if n <= InlineLimit {
			return StringOf(view[4:][:n])
		}
		return StringOf(c.Buffers[binary.LittleEndian.Uint32(view[8:])][binary.LittleEndian.Uint32(view[12:]):][:n])
	}
	return StringOf(c.Data[row*c.Width:][:c.Width])
}

// Strings views the rows of a flat text column. The result is read-only, and
// what it holds for a NULL row is unspecified but safe to read.
func (c *Column) Strings(m *Memory) []string {
	if (c.Layout == Headers || c.Layout == Packed) && c.Width == stringSize {
		return As[string](c.Data)
	}
	values := Make[string](m, c.Len)
	c.FillStrings(values)
	return values
}

// FillStrings stores a view of each valid row of a flat text column in values.
func (c *Column) FillStrings(values []string) {
	switch {
	case c.Layout == Inline:
		slots, headers := As[Slot](c.Data), As[header](BytesOf(values))
		if !c.Validity.HasNulls() {
			for i := range slots {
				headers[i] = slots[i].text()
			}
			return
		}
		for i := range c.Validity.ValidRows() {
			headers[i] = slots[i].text()
		}
	case c.Layout == Offsets && c.Width == 4:
		fillFromOffsets(c, values, As[int32](c.Data))
	case c.Layout == Offsets:
		fillFromOffsets(c, values, As[int64](c.Data))
	default:
		for i := range c.Validity.ValidRows() {
			values[i] = c.StringAt(i)
		}
	}
}

func fillFromOffsets[T int32 | int64](c *Column, values []string, offsets []T) {
	text, ends := StringOf(c.Extra), offsets[1:]
	start := offsets[0]
	for i, end := range ends {
		values[i] = text[start:end]
		start = end
	}
	for i := range c.Validity.NullRows() {
		values[i] = ""
	}
}

// OwnStrings is FillStrings with the bytes copied to one block of the Go heap.
func (c *Column) OwnStrings(values []string, m *Memory) {
	if c.Layout != Inline {
		c.FillStrings(values)
		CopyStrings(values, nil)
		return
	}
	block, headers := c.copySlots(m), As[header](BytesOf(values))
	slots, at := As[Slot](c.Data), unsafe.Pointer(unsafe.SliceData(block))
	for i := range c.Validity.ValidRows() {
		n := int(uint32(slots[i].Head))
		headers[i], at = header{at, n}, unsafe.Add(at, n)
	}
}

// LendOwnStrings is OwnStrings into headers of its own, which are valid until m is
// reset. The collector does not scan them, so making them costs no write barriers.
func (c *Column) LendOwnStrings(m *Memory) []string {
	block, headers := c.copySlots(m), As[[2]uintptr](m.Zeroed(stringSize*c.Len))
	slots, at := As[Slot](c.Data), offsetIn(nil, StringOf(block))
	for i := range c.Validity.ValidRows() {
		n := uintptr(uint32(slots[i].Head))
		headers[i], at = [2]uintptr{at, n}, at+n
	}
	return As[string](BytesOf(headers))
}

// copySlots returns the valid rows of an Inline column end to end, and some padding.
//
// A short string is moved as a fixed number of bytes, since a branch on its length
// would be mispredicted. The excess is read only where it lies within the string's page.
//
//go:norace
//go:nocheckptr
func (c *Column) copySlots(m *Memory) []byte {
	const stride, page = 48, 4096
	slots, total := As[Slot](c.Data), 0
	for i := range c.Validity.ValidRows() {
		total += int(uint32(slots[i].Head))
	}
	block := m.Lasting(total + stride)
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
	return block
}

// CopyStrings moves values into one new block, which it returns.
func CopyStrings(values []string, m *Memory) []byte {
	total := 0
	for _, s := range values {
		total += len(s)
	}
	block := m.Bytes(total)
	text, at := StringOf(block), 0
	for i, s := range values {
		copy(block[at:], s)
		values[i] = text[at : at+len(s)]
		at += len(s)
	}
	return block
}

// copyOnce is CopyStrings that copies bytes only once where long strings overlap, as
// those of a constant or a dictionary do, so that the block is no larger than its sources.
func copyOnce(values []string, m *Memory) []byte {
	const worthSorting = 256 // bytes a row
	total := 0
	for _, s := range values {
		total += len(s)
	}
	if total <= worthSorting*len(values) {
		return CopyStrings(values, m)
	}
	start := func(i int) uintptr { return offsetIn(nil, values[i]) }
	order := Sequence(0, len(values), m)
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(start(a), start(b)) })
	// Row i begins behind[i] bytes before the end of what has been copied, and adds fresh[i].
	fresh, behind, end := Numbers[int](m, len(values)), Numbers[int](m, len(values)), uintptr(0)
	total = 0
	for _, i := range order {
		behind[i] = int(max(end, start(i)) - start(i))
		fresh[i] = max(0, len(values[i])-behind[i])
		end, total = max(end, start(i)+uintptr(len(values[i]))), total+fresh[i]
	}
	block, at := m.Bytes(total), 0
	for _, i := range order {
		if s := values[i]; s != "" {
			copy(block[at:], s[len(s)-fresh[i]:])
			values[i], at = StringOf(block[at-behind[i]:][:len(s)]), at+fresh[i]
		}
	}
	return block
}

// offsetIn returns where s begins in block. It is past the end if s lies elsewhere.
func offsetIn(block []byte, s string) uintptr {
	return uintptr(unsafe.Pointer(unsafe.StringData(s))) - uintptr(unsafe.Pointer(unsafe.SliceData(block)))
}

// Pack returns a flat text column in the Packed layout, with a block no larger
// than its rows need. It copies only if the rows are not in one block already.
func (c *Column) Pack(m *Memory) Column {
	if c.Layout == Packed {
		return *c
	}
	values := c.Strings(m)
	block, ok := enclosing(c.Extra, values)
	if !ok {
		values = Make[string](m, c.Len)
		c.FillStrings(values)
		block = copyOnce(values, m)
	}
	packed := OfStrings(c.Type, values, c.Validity)
	packed.Layout, packed.Extra = Packed, block
	return packed
}

// enclosing returns the part of block that holds all values, unless copying it whole
// would cost more than copying them one by one.
func enclosing(block []byte, values []string) ([]byte, bool) {
	lo, hi, total := uintptr(len(block)), uintptr(0), uintptr(0)
	for _, s := range values {
		if len(s) == 0 {
			continue
		}
		at := offsetIn(block, s)
		if at >= uintptr(len(block)) {
			return nil, false
		}
		lo, hi, total = min(lo, at), max(hi, at+uintptr(len(s))), total+uintptr(len(s))
	}
	if total == 0 {
		return nil, true
	}
	if hi > uintptr(len(block)) || hi-lo > 2*total+64*uintptr(len(values)) {
		return nil, false
	}
	return block[lo:hi], true
}

// checkUTF8 checks the valid rows of a Packed column.
func (c *Column) checkUTF8() error {
	if isASCII(c.Extra) {
		return nil
	}
	values, whole := As[string](c.Data), utf8.Valid(c.Extra)
	for i := range c.Validity.ValidRows() {
		s := values[i]
		if len(s) == 0 {
			continue
		}
		// A part of valid text is valid if it is cut between characters.
		end := int(offsetIn(c.Extra, s)) + len(s)
		if whole && utf8.RuneStart(s[0]) && (end == len(c.Extra) || utf8.RuneStart(c.Extra[end])) {
			continue
		}
		if !utf8.ValidString(s) {
			return fmt.Errorf("holds invalid UTF-8, %.40q; use BLOB ([]byte) for bytes", s)
		}
	}
	return nil
}

func isASCII(text []byte) bool {
	var seen uint64
	for ; len(text) >= 32; text = text[32:] {
		seen |= binary.LittleEndian.Uint64(text) | binary.LittleEndian.Uint64(text[8:]) |
			binary.LittleEndian.Uint64(text[16:]) | binary.LittleEndian.Uint64(text[24:])
	}
	for _, b := range text {
		seen |= uint64(b)
	}
	return seen&0x8080808080808080 == 0
}

// slotMasks[n] keeps the bytes of a string of n bytes that go into a slot's head and tail.
var slotMasks = func() (masks [InlineLimit + 2]Slot) {
	for n := range masks {
		masks[n].Head = 1<<(8*min(n, 4)) - 1
		if n > 4 && n <= InlineLimit {
			masks[n].Tail = 1<<(8*(n-4)) - 1
		}
	}
	return masks
}()

// FillSlots writes the rows of a Packed column as DuckDB's strings, the long
// ones pointing into a copy of Extra at the given address. A NULL row is empty.
func (c *Column) FillSlots(slots []Slot, address uint64) {
	block, values := c.Extra, As[string](c.Data)
	slots = slots[:len(values)]
	var padded [InlineLimit]byte
	for i, s := range values {
		// Read twelve bytes whatever the length and mask them, so that no branch depends on it.
		at, first := offsetIn(block, s), (*[InlineLimit]byte)(nil)
		if at < uintptr(len(block)) && uintptr(len(block))-at >= InlineLimit {
			first = (*[InlineLimit]byte)(block[at:])
		} else {
			copy(padded[:], s)
			first = &padded
		}
		mask, long := &slotMasks[min(len(s), InlineLimit+1)], uint64((InlineLimit-len(s))>>63)
		slots[i] = Slot{
			Head: uint64(len(s)) | uint64(binary.LittleEndian.Uint32(first[:]))&mask.Head<<32,
			Tail: binary.LittleEndian.Uint64(first[4:])&mask.Tail | (address+uint64(at))&long,
		}
	}
	for i := range c.Validity.NullRows() {
		slots[i] = Slot{}
	}
}

// SetText points a string or byte slice at data.
func SetText[T ~string | ~[]byte](dst *T, data []byte) {
	if int(unsafe.Sizeof(*dst)) == stringSize {
		*(*string)(unsafe.Pointer(dst)) = *(*string)(unsafe.Pointer(&data))
	} else {
		*(*[]byte)(unsafe.Pointer(dst)) = data
	}
}
