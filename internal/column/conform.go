package column

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Conform returns c as a column of type t that keeps every rule that DuckDB and
// Arrow assume but do not check. Fields bind by name. At every level the result
// is flat, NULL under a NULL parent, and has lists that follow each other from 0,
// except that DuckDB's may overlap.
func (c *Column) Conform(t *Type, mode Mode, m *Memory) (Column, error) {
	if c.Layout == Dictionary {
		if conformed, ok := c.conformSmallDictionary(t, mode, m); ok {
			return conformed, nil
		}
	}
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
	switch {
	case t.Kind == Array:
		items, _, err = c.Elements(t.Length, m)
	case t.Kind == List && t.Arrow == nil:
		spans, items, err = c.itemsOnce(m)
	default:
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
	case Timestamp:
		if t.Engine && t.Unit > Micro {
			return c.checkCoarseTimestamps()
		}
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
	identities := keys.Identities(true, m)
	for _, span := range spans {
		row := identities[span.Offset:][:span.Length]
		slices.Sort(row)
		if len(slices.Compact(row)) != int(span.Length) {
			return ErrDuplicateKey
		}
	}
	return nil
}
