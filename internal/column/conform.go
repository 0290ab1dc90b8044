package column

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Conform returns c as a column of type t that keeps every rule that DuckDB and
// Arrow assume but do not check. Fields bind by name. At every level the result
// is flat, NULL under a NULL parent, and has lists that follow each other from 0.
func (c *Column) Conform(t *Type, mode Mode, m *Memory) (Column, error) {
	flat := c.Flat(m)
	if flat.Type.Kind == Null && t.Kind != Null {
		flat = Nulls(t, c.Len, m)
	}
	switch from := flat.Type; {
	case t.IsSequence() && from.IsSequence():
		return flat.conformSequence(t, mode, m)
	case (t.Kind == Struct || t.Kind == Union) && from.Kind == t.Kind:
		return flat.conformFields(t, mode, false, m)
	}
	leaf, err := flat.Cast(t, mode, m)
	if err != nil {
		return Column{}, err
	}
	if t.Kind == String && (leaf.Layout != Inline || flat.Type.Alias != t.Alias) {
		leaf = leaf.Pack(m)
	}
	return leaf, leaf.check(m)
}

func (c *Column) conformSequence(t *Type, mode Mode, m *Memory) (Column, error) {
	var spans []Span
	var items Column
	var err error
	if t.Kind == Array {
		items, _, err = c.Elements(t.Length, m)
	} else {
		spans, items, err = c.Items(m)
	}
	if err != nil {
		return Column{}, err
	}
	if t.Kind == Map && items.Type.Kind == Struct {
		items, err = items.conformFields(t.Item(), mode, true, m)
	} else {
		items, err = items.Conform(t.Item(), mode, m)
	}
	if err != nil {
		return Column{}, t.Within(0, err)
	}
	lists := OfLists(t, spans, c.Validity, items, m)
	switch t.Kind {
	case Array:
		return OfChildren(t, c.Validity, lists.Children), nil
	case Map:
		err = checkKeys(spans, &lists.Children[0].Children[0], m)
	}
	return lists, err
}

func (c *Column) conformFields(t *Type, mode Mode, byPosition bool, m *Memory) (Column, error) {
	if len(c.Type.Fields) != len(t.Fields) {
		return Column{}, &Mismatch{Have: c.Type, Want: t}
	}
	children := Make[Column](m, len(t.Fields))
	for i, f := range t.Fields {
		source, err := i, error(nil)
		if !byPosition && c.Type.Fields[i].Name != f.Name {
			if source, err = c.Type.Find(f.Name); err != nil {
				return Column{}, err
			}
			if t.Kind == Union && source != i {
				return Column{}, &Mismatch{Have: c.Type, Want: t}
			}
		}
		field := c.Field(source, m)
		if children[i], err = field.Conform(f.Type, mode, m); err != nil {
			return Column{}, t.Within(i, err)
		}
	}
	return OfChildren(t, c.Validity, children), nil
}

// check refuses values of a flat leaf column that its type does not have.
func (c *Column) check(m *Memory) error {
	t := c.Type
	switch t.Kind {
	case Decimal:
		return c.checkPrecision()
	case Time, TimeTZ:
		return c.checkTimeOfDay()
	case Enum:
		for i := range c.Validity.ValidRows() {
			if code := unsignedAt(c.Data, c.Width, i); code >= uint64(len(t.Members)) {
				return misfit(fmt.Sprint("the code ", code), t)
			}
		}
	case String:
		if c.Layout == Inline {
			return nil
		}
		if err := c.checkUTF8(); err != nil || t.Alias != "JSON" {
			return err
		}
		return c.checkEach(m, func(s string) bool { return json.Valid([]byte(s)) })
	case Blob:
		if t.Length > 0 {
			return c.checkEach(m, func(s string) bool { return len(s) == t.Length })
		}
	case Bit:
		return c.checkEach(m, validBits)
	case BigNum:
		return c.checkEach(m, validBigNum)
	}
	return nil
}

func (c *Column) checkEach(m *Memory, valid func(string) bool) error {
	values := c.Strings(m)
	for i := range c.Validity.ValidRows() {
		if !valid(values[i]) {
			return misfit(fmt.Sprintf("%.40q", values[i]), c.Type)
		}
	}
	return nil
}

// The faults of a map's keys.
var (
	ErrNullKey      = errors.New("holds a map with a NULL key")
	ErrDuplicateKey = errors.New("holds a map with a duplicate key")
)

func checkKeys(spans []Span, keys *Column, m *Memory) error {
	if keys.Validity.HasNulls() {
		return ErrNullKey
	}
	identities := keys.identities(true, m)
	for _, span := range spans {
		row := identities[span.Offset:][:span.Length]
		slices.Sort(row)
		if len(slices.Compact(row)) != int(span.Length) {
			return ErrDuplicateKey
		}
	}
	return nil
}

// identities returns for each row of a conformed column a string that is equal
// for equal values. With asSQL, the two zeros are equal, and so are all NaNs.
func (c *Column) identities(asSQL bool, m *Memory) []string {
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
