package plan

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
)

func (r Ref) mismatch(c *column.Column) error {
	return &column.Mismatch{Have: c.Type, Want: r.Type, Go: r.Go}
}

// nested returns c flat, as a type of the plan's kind.
func (r Ref) nested(c *column.Column, m *column.Memory) (column.Column, error) {
	flat := c.Flat(m)
	switch kind := flat.Type.Kind; {
	case r.form == vector:
	case kind == column.Null:
		return column.Nulls(r.Type, c.Len, m), nil
	case r.Type.Kind == column.List && !flat.Type.IsSequence(), r.Type.Kind == column.Struct && kind != column.Struct && kind != column.Union:
		return flat, r.mismatch(c)
	}
	return flat, nil
}

// eachMember pairs the columns of a frame with the fields of a flat column of structs, by name.
func (r Ref) eachMember(c *column.Column, m *column.Memory, visit func(Ref, column.Column) error) error {
	for i := range r.Members {
		source, err := c.Type.Find(r.Members[i].Name)
		if err != nil {
			return err
		}
		if err := visit(r.Member(i), c.Field(source, m)); err != nil {
			return c.Type.Within(source, err)
		}
	}
	return nil
}

// View points r at the rows of c, copying only what Go lays out otherwise. With
// d.Copy, the values may be kept but r may not, and those of NULL rows are unspecified.
func (d *Decoder) View(r Ref, c *column.Column) error {
	if r.holdsNumbers(c.Type) && c.Layout == column.Values && c.Len > 0 {
		*r.bitmap(), *r.private() = c.Validity.Slice(0, c.Len), State{Origin: c.Type}
		*r.head() = sliceHeader{unsafe.Pointer(unsafe.SliceData(c.Data)), c.Len, c.Len}
		return nil
	}
	flat, err := r.nested(c, d.Memory)
	if err != nil {
		return err
	}
	if r.form == frame {
		return r.eachMember(&flat, d.Memory, func(member Ref, field column.Column) error { return d.View(member, &field) })
	}
	*r.bitmap(), *r.private() = flat.Validity.Slice(0, flat.Len), State{Origin: flat.Type}
	head, value := r.head(), r.value
	switch r.form {
	case structs:
		return d.View(r.child(r.inner), &flat)
	case lists:
		items := flat.Children[0]
		switch {
		case r.inner.Plan.shares(&items):
			*r.spans() = flat.Spans(d.Memory)
		case flat.Layout == column.Spans && flat.IsConstant(): // the items of one row serve all
			first := flat.Slice(0, 1, d.Memory)
			_, items, err = first.Items(d.Memory)
			*r.spans() = column.Numbers[column.Span](d.Memory, flat.Len)
			for i := range *r.spans() {
				(*r.spans())[i] = column.Span{Length: uint64(items.Len)}
			}
		default:
			*r.spans(), items, err = flat.Items(d.Memory)
		}
		if err != nil {
			return err
		}
		if err := d.View(r.child(r.inner), &items); err != nil {
			return flat.Type.Within(0, err)
		}
		return nil
	case floats:
		other := (*sliceHeader)(unsafe.Add(r.at, r.inner.Offset))
		if item := flat.Type.Item(); item.Kind != column.Float || item.Size == 8 {
			head, other, value = other, head, r.wide
		}
		*other = sliceHeader{}
	}
	var block cells
	if d.Copy {
		block, err = d.arguments(value, &flat)
	} else {
		block, err = d.block(value, &flat, true, d.Memory)
	}
	if r.form == floats && errors.Is(err, ErrNull) {
		return fmt.Errorf("holds a %w element; remove or replace it, as list_filter and list_transform can", ErrNull)
	}
	if err == nil {
		*head = block.window(column.Span{Length: uint64(flat.Len)})
	}
	return err
}

// shares reports whether a column can be viewed without reading any of its rows.
func (p *Plan) shares(c *column.Column) bool {
	switch {
	case p.form == vector:
		return p.value.sharesItems(c)
	case p.form == structs:
		return p.inner.Plan.shares(c)
	case p.form != frame || c.Type.Kind != column.Struct || c.Layout != column.Values:
		return false
	}
	for _, member := range p.Members {
		if i, err := c.Type.Find(member.Name); err != nil || !member.Plan.shares(&c.Children[i]) {
			return false
		}
	}
	return true
}

// Reserve makes room for Append to add n rows without moving any.
func (r Ref) Reserve(n int) {
	switch r.form {
	case vector, lists:
		if head := r.head(); r.form == vector && r.value.shape == plain && head.cap == 0 && n > 0 {
			block := (*column.Memory)(nil).Lasting(n * int(r.value.size)) // Append writes every byte
			*head = sliceHeader{unsafe.Pointer(unsafe.SliceData(block)), 0, n}
		}
		reflect.NewAt(r.Go, r.at).Elem().Field(0).Grow(n)
	case structs:
		r.child(r.inner).Reserve(n)
	}
	for i := range r.Members {
		r.Member(i).Reserve(n)
	}
}

// Claim lengthens a Vec by the rows of a flat column, within what was reserved, and
// returns where they begin. Any goroutine may then Fill them. It reports false for other forms.
func (r Ref) Claim(c *column.Column) (at int, ok bool) {
	if r.form != vector {
		return 0, false
	}
	_ = column.Sized(r.head().cap)[:r.head().len+c.Len]
	r.bitmap().Append(c.Validity)
	at, r.head().len = r.head().len, r.head().len+c.Len
	return at, true
}

// Fill copies the rows of a flat column to their place in a Vec. d.Copy must be set.
func (d *Decoder) Fill(r Ref, at int, c *column.Column) error {
	place := cells{cells{r.head().data, r.value.size}.window(column.Span{Offset: uint64(at), Length: uint64(c.Len)}).data, r.value.size}
	if c.Type.Kind == column.Null && r.value.shape == plain {
		clear(bytesAt(place.base, c.Len*int(r.value.size)))
	}
	return d.values(r.value, c, place)
}

// Append adds copies of the rows of c to r. d.Copy must be set.
func (d *Decoder) Append(r Ref, c *column.Column) error {
	flat, err := r.nested(c, d.Memory)
	switch {
	case err != nil:
		return err
	case r.form == floats:
		return fmt.Errorf("has the Go type %s, which serves only as a kernel's argument", r.Go)
	case r.form == frame:
		return r.eachMember(&flat, d.Memory, func(member Ref, field column.Column) error { return d.Append(member, &field) })
	}
	if r.private().Origin == nil {
		r.private().Origin = c.Type
	}
	if r.form == vector {
		r.Reserve(flat.Len)
		at, _ := r.Claim(&flat)
		return d.Fill(r, at, &flat)
	}
	r.bitmap().Append(flat.Validity)
	if r.form == structs {
		return d.Append(r.child(r.inner), &flat)
	}
	spans, items, err := flat.Items(d.Memory)
	if err != nil {
		return err
	}
	base := uint64(r.child(r.inner).Len())
	for _, span := range spans {
		*r.spans() = append(*r.spans(), column.Span{Offset: base + span.Offset, Length: span.Length})
	}
	if err := d.Append(r.child(r.inner), &items); err != nil {
		return flat.Type.Within(0, err)
	}
	return nil
}
