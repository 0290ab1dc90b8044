package column

import (
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-go/pintail/nulls"
)

// Take returns a flat column of the given rows of c, in that order. A negative
// row number gives NULL. Text and the items of lists stay where they are.
func (c *Column) Take(rows []int, m *Memory) Column {
	validity := m.Bitmap(len(rows))
	rows = c.dropNulls(rows, &validity, m)
	switch {
	case c.Layout == Dictionary || c.Layout == RunEnds:
		return c.Children[0].Take(c.valueRows(rows, m), m)
	case c.Layout == UnionCodes:
		return c.takeUnion(rows, validity, m)
	case c.Layout == Bits:
		values := m.Zeroed(len(rows))
		for i := range validity.ValidRows() {
			bit := c.Offset + rows[i]
			values[i] = c.Data[bit>>3] >> (bit & 7) & 1
		}
		return Of(c.Type, values, validity)
	case c.Type.IsText():
		return c.takeText(rows, validity, m)
	case c.Type.Kind == List || c.Type.Kind == Map:
		spans := As[Span](m.Zeroed(16 * len(rows)))
		for i := range validity.ValidRows() {
			spans[i] = c.spanAt(rows[i])
		}
		return OfLists(c.Type, spans, validity, c.Children[0], m)
	case len(c.Type.Fields) == 0:
		return Of(c.Type, gather(c.Data, c.Width, rows, m), validity)
	}
	if c.Type.Kind == Array {
		rows = spread(rows, c.Type.Length, m)
	}
	children := Make[Column](m, len(c.Children))
	for i := range children {
		children[i] = c.Children[i].Take(rows, m)
	}
	return OfChildren(c.Type, validity, children)
}

func (c *Column) takeText(rows []int, validity nulls.Bitmap, m *Memory) Column {
	values := Make[string](m, len(rows))
	if c.Layout == Offsets && c.Width == 4 {
		text, offsets := StringOf(c.Extra), As[int32](c.Data)
		for i, row := range rows {
			if row >= 0 {
				values[i] = text[offsets[row]:offsets[row+1]]
			}
		}
	} else {
		for i := range validity.ValidRows() {
			values[i] = c.StringAt(rows[i])
		}
	}
	taken := OfStrings(c.Type, values, validity)
	taken.Extra = c.Extra
	return taken
}

// dropNulls returns rows with -1 for each NULL, which it also marks in validity.
func (c *Column) dropNulls(rows []int, validity *nulls.Bitmap, m *Memory) []int {
	kept, copied, source := rows, false, c.Validity
	size := Sized(c.Len)
	for i, row := range rows {
		if row >= 0 {
			if _ = size[row]; !source.IsNull(row) {
				continue
			}
		}
		validity.SetNull(i)
		if row >= 0 {
			if !copied {
				kept, copied = Numbers[int](m, len(rows)), true
				copy(kept, rows)
			}
			kept[i] = -1
		}
	}
	return kept
}

// valueRows maps rows of a dictionary or of runs to rows of their values.
func (c *Column) valueRows(rows []int, m *Memory) []int {
	mapped := Numbers[int](m, len(rows))
	run, start, end := 0, 0, 0
	for i, row := range rows {
		switch {
		case row < 0:
			mapped[i] = -1
		case c.Layout == Dictionary:
			mapped[i] = int(unsignedAt(c.Data, c.Width, row))
			_ = Sized(c.Children[0].Len)[mapped[i]] // not negative
		default:
			if row += c.Offset; row < start || row >= end {
				run = sort.Search(len(c.Data)/c.Width, func(k int) bool { return int(signedAt(c.Data, c.Width, k)) > row })
				start, end = row, int(signedAt(c.Data, c.Width, run))
			}
			mapped[i] = run
		}
	}
	return mapped
}

// Sized returns a slice that takes no memory, to check indices and ranges against n.
func Sized(n int) []struct{} { return make([]struct{}, n) }

// takeUnion converts Arrow's union to DuckDB's. Arrow's has no validity of its
// own, so a row is NULL if the member that it holds is.
func (c *Column) takeUnion(rows []int, validity nulls.Bitmap, m *Memory) Column {
	memberOf := storageOf(c.Type.Arrow).(arrow.UnionType).ChildIDs()
	tags := m.Zeroed(len(rows))
	for i := range validity.ValidRows() {
		member := memberOf[c.Data[rows[i]]]
		_ = c.Children[member]
		tags[i] = byte(member)
	}
	children := Make[Column](m, 1+len(c.Children))
	for member := range c.Children {
		chosen := Numbers[int](m, len(rows))
		for i, row := range rows {
			switch {
			case row < 0 || int(tags[i]) != member:
				chosen[i] = -1
			case c.Extra != nil:
				chosen[i] = int(As[uint32](c.Extra)[row])
			default:
				chosen[i] = row
			}
		}
		children[1+member] = c.Children[member].Take(chosen, m)
	}
	for i, tag := range tags {
		if rows[i] >= 0 && children[1+int(tag)].Validity.IsNull(i) {
			validity.SetNull(i)
		}
	}
	children[0] = Of(c.Type.Fields[0].Type, tags, validity)
	return OfChildren(c.Type, validity, children)
}

// spread turns rows of arrays of n items into the rows of those items.
func spread(rows []int, n int, m *Memory) []int {
	items := Numbers[int](m, len(rows)*n)
	for i, row := range rows {
		for k := range n {
			items[i*n+k] = row*n + k // negative under a NULL
		}
	}
	return items
}

func gather(data []byte, width int, rows []int, m *Memory) []byte {
	taken := m.Zeroed(width * len(rows))
	switch width {
	case 4:
		gatherAs(As[uint32](taken), As[uint32](data), rows)
	case 8:
		gatherAs(As[uint64](taken), As[uint64](data), rows)
	default:
		for i, row := range rows {
			if row >= 0 {
				copy(taken[i*width:], data[row*width:(row+1)*width])
			}
		}
	}
	return taken
}

func gatherAs[T any](dst, src []T, rows []int) {
	for i, row := range rows {
		if row >= 0 {
			dst[i] = src[row]
		}
	}
}
