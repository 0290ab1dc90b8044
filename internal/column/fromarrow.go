package column

import (
	"fmt"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-go/pintail/nulls"
)

// RecoverMalformed is deferred to turn the panic of a failed bounds check into
// an error. Every read of Arrow data is checked so, in place of a pass beforehand.
func RecoverMalformed(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error, string:
		*err = fmt.Errorf("is malformed: %v", cause)
	default:
		panic(cause)
	}
}

// NamesOf returns a struct type with the names of a record batch's columns and no types.
func NamesOf(record arrow.RecordBatch) *Type {
	names := make([]Field, record.NumCols())
	for i := range names {
		names[i].Name = record.ColumnName(i)
	}
	return StructOf(names)
}

// FromArrow describes Arrow data, in time that does not depend on its length.
// t is from [TypeFromArrow]. It panics if a buffer is too short.
func FromArrow(data arrow.ArrayData, t *Type, m *Memory) Column {
	n, offset := data.Len(), data.Offset()
	if n == 0 || t.Kind == Null {
		_ = Sized(8 * MaxItems)[:n] // no buffer bounds the length of such an array
		return Nulls(t, n, m)
	}
	buffer := func(i int) []byte {
		if data.Buffers()[i] == nil {
			return nil
		}
		bytes := data.Buffers()[i].Bytes()
		return bytes[:len(bytes):len(bytes)]
	}
	rows := func(i, width, extra int) []byte {
		return aligned(buffer(i)[offset*width:][:(n+extra)*width], width, m)
	}
	dt := storageOf(data.DataType())
	c := Column{Type: t, Len: n, Validity: nulls.AllValid(n)}
	if id := dt.ID(); id != arrow.RUN_END_ENCODED && !arrow.IsUnion(id) && data.NullN() != 0 {
		c.Validity = nulls.FromBytes(buffer(0), offset, n)
	}
	switch dt := dt.(type) {
	case *arrow.DictionaryType:
		c.Layout, c.Width = Dictionary, dt.IndexType.(arrow.FixedWidthDataType).Bytes()
		c.Data = rows(1, c.Width, 0)
		c.Children = encodedValues(data.Dictionary(), t, m)
		return c
	case *arrow.RunEndEncodedType:
		ends := data.Children()[0]
		c.Layout, c.Offset, c.Width = RunEnds, offset, dt.RunEnds().(arrow.FixedWidthDataType).Bytes()
		c.Data = FromArrow(ends, &Type{Kind: Int, Size: c.Width}, m).Data
		c.Children = encodedValues(data.Children()[1], t, m)
		return c
	case *arrow.BooleanType:
		c.Layout, c.Data, c.Offset = Bits, buffer(1)[:(offset+n+7)/8], offset
		return c
	case arrow.FixedWidthDataType:
		c.Width = dt.Bytes()
		c.Data = rows(1, c.Width, 0)
		return c
	case arrow.BinaryViewDataType:
		c.Layout, c.Width, c.Data = Views, 16, rows(1, 16, 0)
		c.Buffers = Make[[]byte](m, len(data.Buffers())-2)
		for i := range c.Buffers {
			c.Buffers[i] = buffer(2 + i)
		}
		return c
	case arrow.BinaryDataType:
		c.Layout, c.Width = Offsets, offsetWidth(dt)
		c.Data, c.Extra = rows(1, c.Width, 1), buffer(2)
		return c
	}
	fields, sliced := t.Fields, false
	switch dt.ID() {
	case arrow.STRUCT, arrow.FIXED_SIZE_LIST:
		sliced = true
	case arrow.SPARSE_UNION, arrow.DENSE_UNION:
		fields, sliced = fields[1:], dt.ID() == arrow.SPARSE_UNION
		c.Layout, c.Width, c.Data = UnionCodes, 1, rows(1, 1, 0)
		if !sliced {
			c.Extra = rows(2, 4, 0)
		}
	case arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW:
		c.Layout, c.Width = ListViews, offsetWidth(dt)
		c.Data, c.Extra = rows(1, c.Width, 0), rows(2, c.Width, 0)
	default:
		c.Layout, c.Width = Offsets, offsetWidth(dt)
		c.Data = rows(1, c.Width, 1)
	}
	c.Children = Make[Column](m, len(fields))
	for i, f := range fields {
		child := FromArrow(data.Children()[i], f.Type, m)
		if sliced {
			lo, hi := offset*t.fanout(), (offset+n)*t.fanout()
			_ = Sized(child.Len)[lo:hi]
			child = child.Slice(lo, hi, m)
		}
		c.Children[i] = child
	}
	return c
}

func encodedValues(values arrow.ArrayData, t *Type, m *Memory) []Column {
	plain := Make[Type](m, 1)
	plain[0] = *t
	plain[0].Arrow = values.DataType()
	children := Make[Column](m, 1)
	children[0] = FromArrow(values, &plain[0], m)
	return children
}

func offsetWidth(dt arrow.DataType) int {
	switch dt.ID() {
	case arrow.LARGE_STRING, arrow.LARGE_BINARY, arrow.LARGE_LIST, arrow.LARGE_LIST_VIEW:
		return 8
	}
	return 4
}
