package column

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pintail-go/pintail/nulls"
)

// MaxItems is the most list items that one batch may expand to where lists
// overlap or items take no space, since then the input's size is no bound.
const MaxItems = 1 << 28

// spanAt returns the span of a valid row, and panics if it is out of range.
func (c *Column) spanAt(row int) Span {
	var lo, hi int64
	switch c.Layout {
	case Spans:
		span := As[Span](c.Data)[row]
		lo, hi = int64(span.Offset), int64(span.Offset+span.Length)
	case Offsets:
		lo, hi = signedAt(c.Data, c.Width, row), signedAt(c.Data, c.Width, row+1)
	case ListViews:
		lo = signedAt(c.Data, c.Width, row)
		hi = lo + signedAt(c.Extra, c.Width, row)
	default:
		lo, hi = int64(row*c.Type.Length), int64((row+1)*c.Type.Length)
	}
	if lo == hi {
		lo = min(max(lo, 0), int64(c.Children[0].Len))
		hi = lo
	}
	return Span{uint64(lo), uint64(len(Sized(c.Children[0].Len)[lo:hi]))}
}

// Spans returns where each row of a flat sequence lies in Children[0]. A NULL
// row is empty. Spans may overlap, repeat or leave gaps.
func (c *Column) Spans(m *Memory) []Span {
	if c.Layout == Spans && !c.Validity.HasNulls() && within(As[Span](c.Data), uint64(c.Children[0].Len)) {
		return As[Span](c.Data)
	}
	spans := Numbers[Span](m, c.Len)
	switch {
	case c.Layout == Spans:
		copy(spans, As[Span](c.Data))
	case c.Layout == Values:
		for i := range spans {
			spans[i] = Span{uint64(i * c.Type.Length), uint64(c.Type.Length)}
		}
	case c.Layout == Offsets && c.Width == 4 && c.Len > 0:
		offsets := As[int32](c.Data)
		for i, end := range offsets[1:] {
			spans[i] = Span{uint64(offsets[i]), uint64(end - offsets[i])}
		}
	default:
		for i := range c.Validity.ValidRows() {
			spans[i] = c.spanAt(i)
		}
	}
	for i := range c.Validity.NullRows() {
		spans[i] = Span{}
	}
	if !within(spans, uint64(c.Children[0].Len)) { // an empty list may point anywhere
		for i := range c.Validity.ValidRows() {
			spans[i] = c.spanAt(i)
		}
	}
	return spans
}

func within(spans []Span, n uint64) bool {
	for _, span := range spans {
		if span.Offset > n || span.Length > n-span.Offset {
			return false
		}
	}
	return true
}

// Weight estimates the bytes that copying each row of a column from DuckDB would take.
func (c *Column) Weight() (bytes float64) {
	var total uint64
	switch c.Layout {
	case Inline:
		slots := As[Slot](c.Data)
		for i := range c.Validity.ValidRows() {
			total += uint64(uint32(slots[i].Head))
		}
		return float64(total) + float64(stringSize*c.Len)
	case Spans:
		spans, items := As[Span](c.Data), &c.Children[0]
		for i := range c.Validity.ValidRows() {
			total += min(spans[i].Length, uint64(items.Len)) // a row that no list uses may hold anything
		}
		return float64(total) * items.Weight() / float64(max(1, items.Len))
	}
	for i := range c.Children {
		bytes += c.Children[i].Weight()
	}
	return bytes + float64(c.Width*c.Len)
}

func followFromZero(spans []Span) (total uint64, ok bool) {
	var misplaced, lengths uint64
	for _, span := range spans {
		misplaced, lengths, total = misplaced|(span.Offset^total), lengths|span.Length, total+span.Length
	}
	return total, misplaced == 0 && lengths < 1<<32 // so the total has not wrapped
}

// Items returns the flat items of the valid rows of a flat sequence, and no
// others, with spans that follow each other from 0. It copies items only if
// they do not already lie that way.
func (c *Column) Items(m *Memory) ([]Span, Column, error) {
	source := &c.Children[0]
	if c.Layout == Spans && !c.Validity.HasNulls() {
		if total, ok := followFromZero(As[Span](c.Data)); ok && total <= uint64(source.Len) && total <= MaxItems {
			items := source.Slice(0, int(total), m)
			return As[Span](c.Data), items.Flat(m), nil
		}
	}
	spans := c.Spans(m)
	packed := Numbers[Span](m, len(spans))
	var start, total uint64
	contiguous := true
	for i, span := range spans {
		if total == 0 {
			start = span.Offset
		}
		contiguous = contiguous && (span.Offset == start+total || span.Length == 0)
		packed[i] = Span{total, span.Length}
		if total += span.Length; total > MaxItems && (!contiguous || len(source.Data) < source.Len/8) {
			return nil, Column{}, fmt.Errorf("holds more than %d list items in one batch", MaxItems)
		}
	}
	if contiguous {
		items := source.Slice(int(start), int(start+total), m)
		return packed, items.Flat(m), nil
	}
	if size := uint64(source.Type.Size); source.Layout == Values && size > 0 && !source.Validity.HasNulls() {
		data := m.Bytes(int(total * size))
		for i, span := range spans {
			copy(data[packed[i].Offset*size:], source.Data[span.Offset*size:][:span.Length*size])
		}
		return packed, Of(source.Type, data, nulls.AllValid(int(total))), nil
	}
	rows := Numbers[int](m, int(total))[:0]
	for _, span := range spans {
		for k := range span.Length {
			rows = append(rows, int(span.Offset+k))
		}
	}
	return packed, source.Take(rows, m), nil
}

// itemsOnce is Items, except that lists go on overlapping where that saves much, as a dictionary's do.
func (c *Column) itemsOnce(m *Memory) ([]Span, Column, error) {
	if c.Layout != Spans && c.Layout != ListViews {
		return c.Items(m)
	}
	spans, total := c.Spans(m), uint64(0)
	for _, span := range spans {
		total += span.Length
	}
	if total <= 2*uint64(c.Children[0].Len) {
		return c.Items(m)
	}
	order := Sequence(0, c.Len, m)
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(spans[a].Offset, spans[b].Offset) })
	// Each list adds the part of it that lies past the end of those before it.
	added, moved := Numbers[Span](m, c.Len), Numbers[Span](m, c.Len)
	var end, taken uint64
	for k, row := range order {
		span := spans[row]
		start := max(span.Offset, end)
		end = max(end, span.Offset+span.Length)
		added[k], moved[row] = Span{start, end - start}, Span{taken - (start - span.Offset), span.Length}
		taken += end - start
	}
	parts := OfLists(c.Type, added, nulls.AllValid(c.Len), c.Children[0], m)
	_, items, err := parts.Items(m)
	return moved, items, err
}

// ItemsInPlace is Items for a column of 32-bit Offsets, but leaves the items as they are. It reports
// false if there are none, or others between them, as there may be under a NULL, or if it is malformed.
func (c *Column) ItemsInPlace(m *Memory) (spans []Span, items Column, ok bool) {
	if c.Width != 4 || !Ascend(As[int32](c.Data)) {
		return nil, items, false
	}
	offsets := As[int32](c.Data)
	first, last, start := offsets[0], offsets[c.Len], offsets[0]
	spans = Numbers[Span](m, c.Len)
	for i, end := range offsets[1:][:len(spans)] {
		spans[i], start = Span{uint64(start - first), uint64(end - start)}, end
	}
	ok = first < last && int(last) <= c.Children[0].Len
	for i := range c.Validity.NullRows() {
		ok = ok && spans[i].Length == 0
	}
	if ok {
		items = c.Children[0].Slice(int(first), int(last), m)
	}
	return spans, items, ok
}

// Elements returns exactly n flat items for each row of a flat sequence. The
// items of a NULL row are NULL, and live tells them from other NULL items.
func (c *Column) Elements(n int, m *Memory) (items Column, live nulls.Bitmap, err error) {
	live = m.Bitmap(c.Len * n)
	for row := range c.Validity.NullRows() {
		for k := range n {
			live.SetNull(row*n + k)
		}
	}
	if c.Type.Kind == Array && c.Type.Length == n {
		items = c.Children[0].Masked(live, m)
		return items.Flat(m), live, nil
	}
	rows := Numbers[int](m, c.Len*n)
	for row, span := range c.Spans(m) {
		first := int(span.Offset)
		if c.Validity.IsNull(row) {
			first = -n
		} else if int(span.Length) != n {
			return items, live, fmt.Errorf("holds a list of %d elements where %d are needed", span.Length, n)
		}
		for k := range n {
			rows[row*n+k] = first + k
		}
	}
	return c.Children[0].Take(rows, m), live, nil
}
