package column

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	simd "github.com/segmentio/asm/utf8"

	"github.com/pintail-go/pintail/nulls"
)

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

// Pack returns a flat text column in the Packed layout, with a block no larger
// than its rows need. It copies only if the rows are not in one block already.
func (c *Column) Pack(m *Memory) Column {
	if c.Layout == Packed {
		return *c
	}
	var values []string
	var block []byte
	switch {
	case c.Layout == Offsets && c.Width == 4:
		values, block = packOffsets(c, As[int32](c.Data), m)
	case c.Layout == Offsets:
		values, block = packOffsets(c, As[int64](c.Data), m)
	default:
		var ok bool
		values = c.Strings(m)
		if block, ok = enclosing(c.Extra, values, c.Validity); !ok {
			values = Make[string](m, c.Len)
			c.FillStrings(values)
			block = copyOnce(values, m)
		}
	}
	packed := OfStrings(c.Type, values, c.Validity)
	packed.Layout, packed.Extra = Packed, block
	return packed
}

// packOffsets makes headers that the collector does not scan, which spares their
// write barriers. The block that it returns keeps their bytes alive.
func packOffsets[T int32 | int64](c *Column, offsets []T, m *Memory) ([]string, []byte) {
	first, last := offsets[0], offsets[c.Len]
	block, starts, ends := c.Extra[first:last], offsets[:c.Len], offsets[1:][:c.Len]
	headers := Numbers[[2]uintptr](m, c.Len)[:c.Len]
	if c.Validity.HasNulls() {
		clear(headers)
	}
	// An empty string at the very end must not point past it.
	base, lastByte := offsetIn(nil, StringOf(c.Extra)), max(last-1, 0)
	var misplaced T
	for i := range c.Validity.ValidRows() {
		start, end := starts[i], ends[i]
		headers[i] = [2]uintptr{base + uintptr(min(start, lastByte)), uintptr(end - start)}
		misplaced |= start | end | (start - first) | (end - start) | (last - end)
	}
	if misplaced < 0 {
		panic("the offsets of its strings do not ascend")
	}
	if len(block) == 0 {
		clear(headers)
	}
	return As[string](BytesOf(headers)), block
}

// enclosing returns the part of block that holds all valid values, unless copying
// it whole would cost more than copying them one by one.
func enclosing(block []byte, values []string, validity nulls.Bitmap) ([]byte, bool) {
	if len(block) == 0 {
		return nil, false
	}
	base := offsetIn(nil, StringOf(block))
	lo, hi, total := ^uintptr(0), uintptr(0), uintptr(0)
	for i := range validity.ValidRows() {
		start, n := offsetIn(nil, values[i]), uintptr(len(values[i]))
		empty := uintptr((int(n) - 1) >> 63) // which may point anywhere
		lo, hi, total = min(lo, start|empty), max(hi, (start+n)&^empty), total+n
	}
	if total == 0 {
		return nil, true
	}
	if lo < base || hi > base+uintptr(len(block)) || hi-lo > 2*total+64*uintptr(len(values)) {
		return nil, false
	}
	return block[lo-base : hi-base], true
}

// checkUTF8 checks the valid rows of a Packed column.
func (c *Column) checkUTF8() error {
	if whole := simd.Validate(c.Extra); whole.IsASCII() || whole.IsUTF8() && c.cutBetweenCharacters() {
		return nil
	}
	values := As[string](c.Data)
	for i := range c.Validity.ValidRows() {
		if !utf8.ValidString(values[i]) {
			return fmt.Errorf("holds invalid UTF-8, %.40q; use BLOB ([]byte) for bytes", values[i])
		}
	}
	return nil
}

// cutBetweenCharacters reports whether no valid row of a Packed column begins or ends within a character.
func (c *Column) cutBetweenCharacters() bool {
	block, values := c.Extra, As[string](c.Data)
	var within byte // has its top bit set by a byte 10xxxxxx
	for i := range c.Validity.ValidRows() {
		start := offsetIn(block, values[i])
		if start < uintptr(len(block)) {
			within |= block[start] &^ (block[start] << 1)
		}
		if end := start + uintptr(len(values[i])); end < uintptr(len(block)) {
			within |= block[end] &^ (block[end] << 1)
		}
	}
	return within < 0x80
}

// TextBytes returns how many bytes the rows of a text column of Offsets take.
func (c *Column) TextBytes() int {
	return int(signedAt(c.Data, c.Width, c.Len) - signedAt(c.Data, c.Width, 0))
}
