package column

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	simd "github.com/segmentio/asm/utf8"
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
		values, block = packOffsets(c.Extra, As[int32](c.Data), m)
	case c.Layout == Offsets:
		values, block = packOffsets(c.Extra, As[int64](c.Data), m)
	default:
		var ok bool
		values = c.Strings(m)
		if block, ok = enclosing(c.Extra, values); !ok {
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
func packOffsets[T int32 | int64](text []byte, offsets []T, m *Memory) ([]string, []byte) {
	start, ends := offsets[0], offsets[1:]
	block := text[start:offsets[len(ends)]]
	headers, base := Numbers[[2]uintptr](m, len(ends)), offsetIn(nil, StringOf(text))
	var backwards T
	for i, end := range ends {
		// An empty string at the very end must not point past it.
		headers[i], backwards = [2]uintptr{base + uintptr(min(int(start), len(text)-1)), uintptr(end - start)}, backwards|(end-start)|end
		start = end
	}
	if backwards < 0 {
		panic("the offsets of its strings do not ascend")
	}
	if len(block) == 0 {
		clear(headers)
	}
	return As[string](BytesOf(headers)), block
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
	whole := simd.Validate(c.Extra)
	if whole.IsASCII() {
		return nil
	}
	values := As[string](c.Data)
	for i := range c.Validity.ValidRows() {
		s := values[i]
		if len(s) == 0 {
			continue
		}
		// A part of valid text is valid if it is cut between characters.
		end := int(offsetIn(c.Extra, s)) + len(s)
		if whole.IsUTF8() && utf8.RuneStart(s[0]) && (end == len(c.Extra) || utf8.RuneStart(c.Extra[end])) {
			continue
		}
		if !utf8.ValidString(s) {
			return fmt.Errorf("holds invalid UTF-8, %.40q; use BLOB ([]byte) for bytes", s)
		}
	}
	return nil
}
