package column

import (
	"encoding/binary"
	"unsafe"
)

// stringSize is the size of a Go string header, which is also how a slice header begins.
const stringSize = int(unsafe.Sizeof(""))

// StringAt views the bytes of a valid row of a flat text column.
func (c *Column) StringAt(row int) string {
	switch c.Layout {
	case Inline:
		h := As[Slot](c.Data)[row].text()
		return *(*string)(unsafe.Pointer(&h))
	case Headers, Packed, Apart:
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
	if (c.Layout == Headers || c.Layout == Packed || c.Layout == Apart) && c.Width == stringSize {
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

// joined returns the valid rows of a flat text column end to end, and Arrow's offsets, which
// overflow if the block is too large for T.
func joined[T int32 | int64](c *Column, m *Memory) (block []byte, offsets []T) {
	offsets = As[T](m.Zeroed(int(unsafe.Sizeof(T(0))) * (c.Len + 1)))
	ends := offsets[1:]
	if c.Layout == Inline {
		block = c.copySlots(m.Bytes)
		slots := As[Slot](c.Data)[:len(ends)]
		for i := range c.Validity.ValidRows() {
			ends[i] = T(uint32(slots[i].Head))
		}
	} else {
		values := Make[string](m, c.Len)
		c.FillStrings(values)
		block = CopyStrings(values, m)
		for i, s := range values {
			ends[i] = T(len(s))
		}
	}
	at := T(0)
	for i, n := range ends {
		at += n
		ends[i] = at
	}
	return block, offsets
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

// offsetIn returns where s begins in block. It is past the end if s lies elsewhere.
func offsetIn(block []byte, s string) uintptr {
	return uintptr(unsafe.Pointer(unsafe.StringData(s))) - uintptr(unsafe.Pointer(unsafe.SliceData(block)))
}

// SetText points a string or byte slice at data.
func SetText[T ~string | ~[]byte](dst *T, data []byte) {
	if int(unsafe.Sizeof(*dst)) == stringSize {
		*(*string)(unsafe.Pointer(dst)) = *(*string)(unsafe.Pointer(&data))
	} else {
		*(*[]byte)(unsafe.Pointer(dst)) = data
	}
}
