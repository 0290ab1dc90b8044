package column

import (
	"cmp"
	"slices"

	"github.com/pintail-go/pintail/nulls"
)

// overlaps says how strings lie in each other. Taken in order, string i begins behind[i]
// bytes before the end of those before it, and adds fresh[i]. They span total bytes.
type overlaps struct {
	order, behind, fresh []int
	total                int
}

func overlapsOf(values []string, m *Memory) overlaps {
	start := func(i int) uintptr { return offsetIn(nil, values[i]) }
	o := overlaps{order: Sequence(0, len(values), m), behind: Numbers[int](m, len(values)), fresh: Numbers[int](m, len(values))}
	slices.SortFunc(o.order, func(a, b int) int { return cmp.Compare(start(a), start(b)) })
	end := uintptr(0)
	for _, i := range o.order {
		o.behind[i] = int(max(end, start(i)) - start(i))
		o.fresh[i] = max(0, len(values[i])-o.behind[i])
		end, o.total = max(end, start(i)+uintptr(len(values[i]))), o.total+o.fresh[i]
	}
	return o
}

// copyOnce is CopyStrings with a block no larger than its sources.
func (o overlaps) copyOnce(values []string, m *Memory) []byte {
	block, at := m.Bytes(o.total), 0
	for _, i := range o.order {
		if s := values[i]; s != "" {
			copy(block[at:], s[len(s)-o.fresh[i]:])
			values[i], at = StringOf(block[at-o.behind[i]:][:len(s)]), at+o.fresh[i]
		}
	}
	return block
}

// Pack returns a flat text column as DuckDB takes it quickest: in one [Column.Block] that is no
// larger than its rows need, as Packed or as 32-bit Offsets, or else Apart. It copies only if it must.
func (c *Column) Pack(m *Memory) Column {
	if c.Layout == Packed || c.Layout == Apart || c.Layout == Offsets && c.Width == 4 {
		return *c
	}
	return c.packHeaders(m)
}

// Bytes a row from which it pays to look for strings that overlap, as those
// of a constant or a dictionary do, and to leave the others where they are.
const worthSorting, worthLeaving = 256, 1024

func (c *Column) packHeaders(m *Memory) Column {
	packed := OfStrings(c.Type, c.Strings(m), c.Validity)
	var enclosed bool
	packed.Layout = Packed
	if packed.Extra, enclosed = enclosing(c.Extra, As[string](packed.Data), c.Validity); enclosed {
		return packed
	}
	values, total := Make[string](m, c.Len), 0
	c.FillStrings(values)
	for _, s := range values {
		total += len(s)
	}
	if packed.Data = BytesOf(values); total <= worthSorting*c.Len {
		packed.Extra = CopyStrings(values, m)
	} else if o := overlapsOf(values, m); o.total < total || total <= worthLeaving*c.Len {
		packed.Extra = o.copyOnce(values, m)
	} else {
		packed.Layout = Apart
	}
	return packed
}

// Block returns the bytes that hold the rows of a Packed column, or of one of Offsets.
func (c *Column) Block() []byte {
	if c.Layout == Offsets {
		return c.Extra[signedAt(c.Data, c.Width, 0):signedAt(c.Data, c.Width, c.Len)]
	}
	return c.Extra
}

// Ascend reports whether offsets are not negative and never fall.
func Ascend[T int32 | int64](offsets []T) bool {
	previous, negative := T(0), T(0)
	for ; len(offsets) >= 4; offsets = offsets[4:] {
		a, b, c, d := offsets[0], offsets[1], offsets[2], offsets[3]
		previous, negative = d, negative|a|b|c|d|(a-previous)|(b-a)|(c-b)|(d-c)
	}
	for _, offset := range offsets {
		previous, negative = offset, negative|offset|(offset-previous)
	}
	return negative >= 0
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
