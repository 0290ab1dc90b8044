package column

import (
	"github.com/pintail-go/pintail/internal/bitpack"
	"github.com/pintail-go/pintail/nulls"
)

// Layout says how a column's rows lie in memory.
type Layout uint8

// The layouts. Data has one entry of Width bytes a row unless noted.
const (
	Values     Layout = iota // fixed-width values; no Data for Null, Array, Struct and Union
	Bits                     // booleans, from bit Offset of Data
	Inline                   // DuckDB's strings
	Views                    // Arrow's string views into Buffers
	Headers                  // Go strings or byte slices; Extra may be a block that holds them
	Packed                   // Go strings, the valid ones all within Extra
	Apart                    // long Go strings that do not overlap
	Offsets                  // Len+1 offsets into Extra for text, into Children[0] for lists
	Spans                    // lists, as [Span]s
	ListViews                // offsets into Children[0], with the sizes in Extra
	Dictionary               // unsigned indices into Children[0]
	RunEnds                  // Data holds where each run of Children[0] ends; row 0 is at Offset
	UnionCodes               // Arrow's type codes; Extra holds the offsets of a dense union
)

// Column is a read-only description of rows that live elsewhere. Slicing it
// costs nothing for each row. What lies under a NULL is garbage, children
// included: reach them through [Column.Field], [Column.Items] and [Column.Elements].
type Column struct {
	Type     *Type
	Len      int
	Validity nulls.Bitmap // always of Len rows
	Layout   Layout
	Width    int
	Offset   int
	Data     []byte
	Extra    []byte
	Buffers  [][]byte
	Children []Column
}

// Span is the place of one list among its column's items. It is DuckDB's list entry.
type Span struct{ Offset, Length uint64 }

// Of returns a column of fixed-width values.
func Of(t *Type, data []byte, validity nulls.Bitmap) Column {
	return Column{Type: t, Len: validity.Len(), Validity: validity, Width: t.Size, Data: data}
}

// OfStrings returns a column of text.
func OfStrings(t *Type, values []string, validity nulls.Bitmap) Column {
	return Column{Type: t, Len: len(values), Validity: validity, Layout: Headers, Width: stringSize, Data: BytesOf(values)}
}

// OfLists returns a column of lists or maps.
func OfLists(t *Type, spans []Span, validity nulls.Bitmap, items Column, m *Memory) Column {
	children := Make[Column](m, 1)
	children[0] = items
	return Column{Type: t, Len: len(spans), Validity: validity, Layout: Spans, Width: 16, Data: BytesOf(spans), Children: children}
}

// OfChildren returns a column of structs, unions or arrays.
func OfChildren(t *Type, validity nulls.Bitmap, children []Column) Column {
	return Column{Type: t, Len: validity.Len(), Validity: validity, Children: children}
}

// Nulls returns n NULLs of a type.
func Nulls(t *Type, n int, m *Memory) Column {
	validity := nulls.FromBytes(m.Zeroed((n+7)/8), 0, n)
	switch {
	case t.IsText():
		return OfStrings(t, Make[string](m, n), validity)
	case t.Kind == List || t.Kind == Map:
		return OfLists(t, As[Span](m.Zeroed(16*n)), validity, Nulls(t.Item(), 0, m), m)
	case len(t.Fields) == 0:
		return Of(t, m.Zeroed(n*t.Size), validity)
	}
	children := Make[Column](m, len(t.Fields))
	for i, f := range t.Fields {
		children[i] = Nulls(f.Type, n*t.fanout(), m)
	}
	return OfChildren(t, validity, children)
}

// fanout is the number of child rows that one row of a Struct, Union or Array has.
func (t *Type) fanout() int {
	if t.Kind == Array {
		return t.Length
	}
	return 1
}

// Slice returns rows lo up to hi.
func (c *Column) Slice(lo, hi int, m *Memory) Column {
	s := *c
	if lo == 0 && hi == c.Len {
		return s
	}
	s.Len, s.Validity = hi-lo, c.Validity.Slice(lo, hi)
	switch c.Layout {
	case Bits, RunEnds:
		s.Offset += lo
		return s
	case Offsets:
		s.Data = c.Data[lo*c.Width : (hi+1)*c.Width]
		return s
	case Packed:
		s.Layout = Headers
	case ListViews:
		s.Extra = c.Extra[lo*c.Width : hi*c.Width]
	case UnionCodes:
		if c.Extra != nil {
			s.Extra = c.Extra[4*lo : 4*hi]
		}
	}
	s.Data = c.Data[lo*c.Width : hi*c.Width]
	if c.Layout == Values && len(c.Children) > 0 || c.Layout == UnionCodes && c.Extra == nil {
		s.Children = Make[Column](m, len(c.Children))
		for i := range s.Children {
			s.Children[i] = c.Children[i].Slice(lo*c.Type.fanout(), hi*c.Type.fanout(), m)
		}
	}
	return s
}

// Masked returns c with each row NULL that is NULL in mask.
func (c *Column) Masked(mask nulls.Bitmap, m *Memory) Column {
	masked := *c
	masked.Validity = Both(c.Validity, mask, m)
	return masked
}

// Both returns the rows that are valid in a and in b. The result is read-only.
func Both(a, b nulls.Bitmap, m *Memory) nulls.Bitmap {
	if !b.HasNulls() {
		return a
	}
	if !a.HasNulls() {
		return b
	}
	both := m.Bitmap(a.Len())
	both.Intersect(a)
	both.Intersect(b)
	return both
}

// Flat decodes the top level of a dictionary, of runs, of Arrow's unions and of
// packed booleans. Only then is Validity complete and Data one value a row.
func (c *Column) Flat(m *Memory) Column {
	switch c.Layout {
	case Bits:
		values := As[bool](m.Overwritten(c.Len))
		bitpack.Unpack(values, c.Data, c.Offset)
		return Of(c.Type, BytesOf(values), c.Validity)
	case Dictionary:
		return c.decodeDictionary(&c.Children[0], m)
	case RunEnds, UnionCodes:
		return c.Take(Sequence(0, c.Len, m), m)
	}
	return *c
}

// Field returns flat field i of a flat Struct or Union, NULL wherever c is.
func (c *Column) Field(i int, m *Memory) Column {
	field := c.Children[i].Masked(c.Validity, m)
	if c.Type.Kind == Union && i > 0 {
		chosen := m.Bitmap(c.Len)
		for row, tag := range c.Children[0].Data[:c.Len] {
			if int(tag) != i-1 {
				chosen.SetNull(row)
			}
		}
		field = field.Masked(chosen, m)
	}
	return field.Flat(m)
}

// Sequence returns the row numbers from lo up to hi.
func Sequence(lo, hi int, m *Memory) []int {
	rows := Numbers[int](m, hi-lo)
	for i := range rows {
		rows[i] = lo + i
	}
	return rows
}

// ValidRows returns the numbers of the valid rows.
func ValidRows(validity nulls.Bitmap, m *Memory) []int {
	rows := Numbers[int](m, validity.Len())[:0]
	for i := range validity.ValidRows() {
		rows = append(rows, i)
	}
	return rows
}

// signedAt returns entry i of little-endian signed integers of the given width.
func signedAt(data []byte, width, i int) int64 {
	switch width {
	case 1:
		return int64(int8(data[i]))
	case 2:
		return int64(As[int16](data)[i])
	case 4:
		return int64(As[int32](data)[i])
	}
	return As[int64](data)[i]
}

func unsignedAt(data []byte, width, i int) uint64 {
	return uint64(signedAt(data, width, i)) & (1<<(8*width) - 1)
}

// putInteger stores the low width bytes of v as entry i.
func putInteger(data []byte, width, i int, v int64) {
	switch width {
	case 1:
		data[i] = byte(v)
	case 2:
		As[int16](data)[i] = int16(v)
	case 4:
		As[int32](data)[i] = int32(v)
	default:
		As[int64](data)[i] = v
	}
}
