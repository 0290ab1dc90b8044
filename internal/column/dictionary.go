package column

import "math"

type index interface {
	uint8 | uint16 | uint32 | uint64
}

// decodeDictionary is Take for all rows of a dictionary whose values are the given column.
func (c *Column) decodeDictionary(values *Column, m *Memory) Column {
	switch c.Width {
	case 1:
		return lookUp(c, c.Data, values, m)
	case 2:
		return lookUp(c, As[uint16](c.Data), values, m)
	case 4:
		return lookUp(c, As[uint32](c.Data), values, m)
	}
	return lookUp(c, As[uint64](c.Data), values, m)
}

func lookUp[I index](c *Column, indices []I, values *Column, m *Memory) Column {
	if !values.Validity.HasNulls() && (values.Layout == Packed || values.Layout == Values && values.Type.Size > 0) {
		flat := *values // Extra keeps alive what a Packed column's headers point to
		flat.Len, flat.Validity = c.Len, c.Validity
		switch values.Width {
		case 4:
			flat.Data = lookUpAs(c, indices, As[uint32](values.Data), m)
			return flat
		case 8:
			flat.Data = lookUpAs(c, indices, As[uint64](values.Data), m)
			return flat
		case 16:
			flat.Data = lookUpAs(c, indices, As[Span](values.Data), m)
			return flat
		}
	}
	rows := Numbers[int](m, c.Len)
	for i, index := range indices {
		rows[i] = int(min(uint64(index), math.MaxInt32<<16)) // so that none looks like the -1 of a NULL
	}
	for i := range c.Validity.NullRows() {
		rows[i] = -1
	}
	return values.Take(rows, m)
}

func lookUpAs[I index, V any](c *Column, indices []I, values []V, m *Memory) []byte {
	taken := Numbers[V](m, len(indices))[:len(indices)]
	if c.Validity.HasNulls() {
		clear(taken)
		for i := range c.Validity.ValidRows() {
			taken[i] = values[indices[i]]
		}
	} else {
		for i, index := range indices {
			taken[i] = values[index]
		}
	}
	return BytesOf(taken)
}

// conformSmallDictionary packs and checks the strings of a dictionary once, and not for each row.
// It reports false if that would be slower, or if one is at fault, which no row may use.
func (c *Column) conformSmallDictionary(t *Type, mode Mode, m *Memory) (Column, bool) {
	values := &c.Children[0]
	if t.Kind != String || values.Layout != Offsets || values.Len > c.Len || len(values.Extra) > 64*c.Len {
		return Column{}, false
	}
	conformed, err := values.Conform(t, mode, m)
	if err != nil {
		return Column{}, false
	}
	conformed = conformed.packHeaders(m)
	return c.decodeDictionary(&conformed, m), true
}
