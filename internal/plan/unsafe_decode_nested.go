package plan

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
)

func nullElement(n *Node) error {
	outer := n.Go.String()
	if n.Go.Name() == "" {
		outer = outer[:len(outer)-len(n.elem.Go.String())]
	} else {
		outer = "[]"
	}
	return fmt.Errorf("holds a %w element, but its Go type is %s; use %ssql.Null[%s]", ErrNull, n.Go, outer, n.elem.Go)
}

// sharesItems reports whether slices of n can point at the items of c where they lie.
func (n *Node) sharesItems(items *column.Column) bool {
	return n.shape == plain && items.Layout == column.Values && items.Type.Kind != column.Bool && items.Type.SameValues(n.storageFor(items.Type))
}

func (d *Decoder) slices(n *Node, c *column.Column, dst cells) error {
	if !c.Type.IsSequence() {
		return mismatch(n, c)
	}
	if !d.Copy && c.Len > 1 && c.Layout == column.Spans && c.IsConstant() { // one conversion serves all rows
		first := c.Slice(0, 1, d.Memory)
		err := d.slices(n, &first, dst)
		for i := 1; i < c.Len; i++ {
			*(*sliceHeader)(dst.at(i)) = *(*sliceHeader)(dst.base)
		}
		return err
	}
	var spans []column.Span
	var block cells
	if items := &c.Children[0]; !d.Copy && n.elem.sharesItems(items) {
		spans, block = c.Spans(d.Memory), cells{unsafe.Pointer(unsafe.SliceData(items.Data)), n.elem.size}
		if items.Validity.HasNulls() {
			for _, span := range spans {
				if items.Validity.Slice(int(span.Offset), int(span.Offset+span.Length)).HasNulls() {
					return nullElement(n)
				}
			}
		}
	} else {
		packed, items, err := c.Items(d.Memory)
		if err != nil {
			return err
		}
		if block, err = d.block(n.elem, &items, !d.Copy, d.lasting()); err != nil {
			return c.Type.Within(0, err)
		}
		if spans = packed; !n.elem.Nullable() && items.Validity.HasNulls() {
			return nullElement(n)
		}
	}
	if dst.stride == n.size && !c.Validity.HasNulls() {
		block.windows(unsafe.Slice((*sliceHeader)(dst.base), c.Len), spans)
		return nil
	}
	for i := range c.Validity.ValidRows() {
		*(*sliceHeader)(dst.at(i)) = block.window(spans[i])
	}
	return nil
}

// windows is a function of its own, so that its variables stay in registers.
//
//go:noinline
func (c cells) windows(headers []sliceHeader, spans []column.Span) {
	for i, span := range spans[:len(headers)] {
		headers[i] = c.window(span)
	}
}

// elements returns the items of a flat sequence that is read as Go arrays.
func (d *Decoder) elements(n *Node, c *column.Column) (column.Column, error) {
	if !c.Type.IsSequence() || c.Type.Kind == column.Array && c.Type.Length != n.Go.Len() {
		return column.Column{}, mismatch(n, c)
	}
	items, live, err := c.Elements(n.Go.Len(), d.Memory)
	if err == nil && !n.elem.Nullable() && items.Validity.NullCount() != live.NullCount() {
		err = nullElement(n)
	}
	return items, err
}

func (d *Decoder) arrays(n *Node, c *column.Column, dst cells) error {
	items, err := d.elements(n, c)
	if err != nil {
		return err
	}
	whole := dst
	if dst.stride != n.size {
		whole = cells{d.Memory.Typed(n.Go, c.Len), n.size}
	}
	if err := d.values(n.elem, &items, cells{whole.base, n.elem.size}); err != nil {
		return c.Type.Within(0, err)
	}
	if whole != dst {
		for i := range c.Validity.ValidRows() {
			reflect.NewAt(n.Go, dst.at(i)).Elem().Set(reflect.NewAt(n.Go, whole.at(i)).Elem())
		}
	}
	return nil
}

func (d *Decoder) records(n *Node, c *column.Column, dst cells) error {
	if c.Type.Kind != column.Struct && c.Type.Kind != column.Union {
		return mismatch(n, c)
	}
	nullCount := c.Validity.NullCount()
	for i := range n.Fields {
		f := &n.Fields[i]
		source, err := c.Type.Find(f.Name)
		if err != nil {
			return err
		}
		field, target := c.Field(source, d.Memory), dst
		if c.Len > 0 {
			target = dst.inner(f.Offset)
		}
		err = d.values(f.Node, &field, target)
		if err == nil && !f.Node.Nullable() && field.Validity.NullCount() != nullCount {
			err = fmt.Errorf("holds %w, but its Go type is %s; use sql.Null[%[2]s]", ErrNull, f.Node.Go)
		}
		if err != nil {
			return c.Type.Within(source, err)
		}
	}
	return nil
}

// reflected decodes a flat column as a Go slice whose elements are copied elsewhere.
func (d *Decoder) reflected(n *Node, c *column.Column) (reflect.Value, error) {
	block, err := d.block(n, c, false, d.Memory)
	return reflect.SliceAt(n.Go, block.base, c.Len), err
}

func (d *Decoder) maps(n *Node, c *column.Column, dst cells) error {
	if (c.Type.Kind == column.Struct || c.Type.Kind == column.Union) && n.key.shape == text && n.elem.shape == dynamic {
		return d.fieldMaps(n, c, dst)
	}
	if c.Type.Kind != column.Map {
		return mismatch(n, c)
	}
	spans, entries, err := c.Items(d.Memory)
	if err != nil {
		return err
	}
	keyColumn, valueColumn := entries.Field(0, d.Memory), entries.Field(1, d.Memory)
	keys, err := d.reflected(n.key, &keyColumn)
	if err != nil {
		return entries.Type.Within(0, err)
	}
	values, err := d.reflected(n.elem, &valueColumn)
	switch {
	case err != nil:
		return entries.Type.Within(1, err)
	case keyColumn.Validity.HasNulls():
		return column.ErrNullKey
	case valueColumn.Validity.HasNulls() && !n.elem.Nullable():
		return nullElement(n)
	}
	for i := range c.Validity.ValidRows() {
		lo, size := int(spans[i].Offset), int(spans[i].Length)
		row := reflect.MakeMapWithSize(n.Go, size)
		for k := lo; k < lo+size; k++ {
			row.SetMapIndex(keys.Index(k), values.Index(k))
		}
		if row.Len() != size {
			return column.ErrDuplicateKey
		}
		*(*unsafe.Pointer)(dst.at(i)) = row.UnsafePointer()
	}
	return nil
}

// fieldMaps decodes structs as maps from field names. A union has only the member that is set.
func (d *Decoder) fieldMaps(n *Node, c *column.Column, dst cells) error {
	rowAt := func(i int) *map[string]any { return (*map[string]any)(dst.at(i)) }
	for i := range c.Validity.ValidRows() {
		*rowAt(i) = map[string]any{}
	}
	isUnion := c.Type.Kind == column.Union
	for k, f := range c.Type.Fields {
		if isUnion && k == 0 {
			continue
		}
		if _, err := c.Type.Find(f.Name); err != nil {
			return err
		}
		field := c.Field(k, d.Memory)
		block, err := d.block(n.elem, &field, false, d.Memory)
		if err != nil {
			return c.Type.Within(k, err)
		}
		for i := range c.Validity.ValidRows() {
			if !isUnion || int(c.Children[0].Data[i]) == k-1 {
				(*rowAt(i))[f.Name] = *(*any)(block.at(i))
			}
		}
	}
	return nil
}
