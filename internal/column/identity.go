package column

import (
	"encoding/binary"
	"math"
)

// Identities returns for each row of a conformed column a string that is equal
// for equal values. With asSQL, the two zeros are equal, and so are all NaNs.
func (c *Column) Identities(asSQL bool, m *Memory) []string {
	values := Make[string](m, c.Len)
	block := m.Bytes(24 * c.Len)[:0]
	for i := range values {
		start := len(block)
		block = c.appendIdentity(block, i, asSQL)
		values[i] = StringOf(block[start:])
	}
	return values
}

func (c *Column) appendIdentity(block []byte, row int, asSQL bool) []byte {
	if c.Validity.IsNull(row) {
		return append(block, 0)
	}
	block = append(block, 1)
	switch t := c.Type; {
	case t.Kind == Float && asSQL:
		v := c.floatAt(row)
		if v == 0 {
			v = 0
		} else if math.IsNaN(v) {
			v = math.NaN()
		}
		return binary.LittleEndian.AppendUint64(block, math.Float64bits(v))
	case t.IsText():
		s := c.StringAt(row)
		return append(binary.AppendUvarint(block, uint64(len(s))), s...)
	case t.IsSequence():
		span := c.spanAt(row)
		block = binary.AppendUvarint(block, span.Length)
		for k := range span.Length {
			block = c.Children[0].appendIdentity(block, int(span.Offset+k), asSQL)
		}
		return block
	}
	for i := range c.Children {
		block = c.Children[i].appendIdentity(block, row, asSQL)
	}
	return append(block, c.Data[row*c.Width:][:c.Width]...)
}

// IsConstant reports whether every row of a column from DuckDB is valid and has the bytes of the first.
func (c *Column) IsConstant() bool {
	return c.Len > 0 && !c.Validity.HasNulls() && (c.Len == 1 || c.repeats())
}

func (c *Column) repeats() bool {
	switch {
	case c.Type.Kind == Array:
		item := &c.Children[0]
		stride := item.Width * c.Type.Length
		return item.Layout == Values && stride > 0 && !item.Validity.HasNulls() && repeatsEvery(item.Data, stride)
	case c.Layout == Values && len(c.Children) > 0:
		for i := range c.Children {
			if !c.Children[i].IsConstant() {
				return false
			}
		}
		return true
	}
	return (c.Layout == Values || c.Layout == Inline || c.Layout == Spans) && repeatsEvery(c.Data, c.Width)
}

func repeatsEvery(data []byte, stride int) bool {
	return string(data[stride:]) == string(data[:len(data)-stride])
}
