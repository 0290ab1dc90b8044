package plan

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// Ref is a Go column or frame, with its plan.
type Ref struct {
	*Plan
	at unsafe.Pointer
}

// At returns a reference to target, a pointer to a value of p.Go.
func (p *Plan) At(target any) Ref { return Ref{p, reflect.ValueOf(target).UnsafePointer()} }

// Member returns column i of a frame.
func (r Ref) Member(i int) Ref { return r.child(&r.Members[i]) }

// Resize makes the Rest of a frame of arguments n columns long.
func (r Ref) Resize(n int, m *column.Memory) {
	*r.child(r.Rest).head() = sliceHeader{m.Typed(r.Rest.Plan.Go, n), n, n}
}

// Argument returns column i of a frame of arguments, counting on into its Rest.
func (r Ref) Argument(i int) Ref {
	if i < len(r.Members) {
		return r.Member(i)
	}
	return Ref{r.Rest.Plan, cells{r.child(r.Rest).head().data, r.Rest.Plan.Go.Size()}.at(i - len(r.Members))}
}

func (r Ref) child(m *Member) Ref { return Ref{m.Plan, unsafe.Add(r.at, m.Offset)} }

// head returns the slice that a vector or lists begin with.
func (r Ref) head() *sliceHeader { return (*sliceHeader)(r.at) }

func (r Ref) bitmap() *nulls.Bitmap { return (*nulls.Bitmap)(unsafe.Add(r.at, r.validity)) }

func (r Ref) private() *State { return (*State)(unsafe.Add(r.at, r.state)) }

func (r Ref) spans() *[]column.Span { return (*[]column.Span)(r.at) }

// EachState visits the private part of each outermost column.
func (r Ref) EachState(visit func(*State)) {
	if r.form != frame {
		visit(r.private())
	}
	for i := range r.Members {
		r.Member(i).EachState(visit)
	}
}

// Len returns the number of rows, taken from the first column of a frame.
func (r Ref) Len() int {
	switch {
	case r.form == structs:
		return r.child(r.inner).Len()
	case r.form != frame:
		return r.head().len
	case len(r.Members) == 0:
		return 0
	}
	return r.Member(0).Len()
}

// Intersect makes a column NULL wherever mask is. A frame has no validity to change.
func (r Ref) Intersect(mask nulls.Bitmap) {
	if r.form != frame {
		r.bitmap().Intersect(mask)
	}
}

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
		if r.inner.Plan.shares(&items) {
			*r.spans() = flat.Spans(d.Memory)
		} else if *r.spans(), items, err = flat.Items(d.Memory); err != nil {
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

// Blank makes r a column of n valid zero values in m, with room for as much as
// it held last time. If storage is not nil, it is where n values of type stored
// belong, and a vector that matches it is placed there.
func (r Ref) Blank(n int, storage []byte, stored *column.Type, m *column.Memory) {
	if r.form == frame {
		for i := range r.Members {
			r.Member(i).Blank(n, nil, nil, m)
		}
		return
	}
	room := max(n, r.Len())
	*r.bitmap(), *r.private() = m.Bitmap(room), State{Text: m.Bytes(cap(r.private().Text))[:0]}
	r.bitmap().Resize(n)
	switch {
	case r.form == structs:
		r.child(r.inner).Blank(n, nil, nil, m)
	case r.form == lists:
		*r.spans() = column.As[column.Span](m.Zeroed(16 * room))[:n]
		r.child(r.inner).Blank(0, nil, nil, m)
	case storage != nil && r.value.shape == plain && r.value.storageFor(stored).SameValues(stored):
		clear(storage)
		*r.head() = sliceHeader{unsafe.Pointer(unsafe.SliceData(storage)), n, n}
	default:
		*r.head() = sliceHeader{m.Typed(r.value.Go, room), n, room}
	}
}

// Discard is Blank for a column that nobody will read. Numbers are not cleared.
func (r Ref) Discard(n int, m *column.Memory) {
	if r.form == vector && r.value.shape == plain && r.Type.Kind != column.Bool {
		*r.head(), *r.bitmap() = sliceHeader{unsafe.Pointer(unsafe.SliceData(m.Bytes(n * int(r.value.size)))), n, n}, m.Bitmap(n)
	} else {
		r.Blank(n, nil, nil, m)
	}
	r.EachState(func(s *State) { s.Unwanted = true })
}

// Encode describes the first rows of r as a column, which points into it. It has
// as many rows as mask, and does not read those that are NULL there. target is
// the type that the column will be conformed to.
func (r Ref) Encode(mask nulls.Bitmap, target *column.Type, m *column.Memory) (_ column.Column, err error) {
	n := mask.Len()
	if r.form == frame {
		children := column.Make[column.Column](m, len(r.Members))
		for i := range children {
			member := r.Member(i)
			if member.Len() != r.Len() {
				return column.Column{}, fmt.Errorf("has %d rows in %q but %d in %q", r.Len(), r.Members[0].Name, member.Len(), r.Members[i].Name)
			}
			if children[i], err = member.Encode(mask, fieldType(target, r.Members[i].Name), m); err != nil {
				return column.Column{}, r.Type.Within(i, err)
			}
		}
		return column.OfChildren(r.Type, mask, children), nil
	}
	if r.Len() < n {
		return column.Column{}, fmt.Errorf("has %d rows where %d are needed", r.Len(), n)
	}
	validity := *r.bitmap()
	if buffer, _ := validity.Bytes(); buffer != nil && validity.Len() != r.Len() {
		return column.Column{}, fmt.Errorf("has %d values but a validity bitmap of %d rows", r.Len(), validity.Len())
	}
	validity = column.Both(validity.Slice(0, n), mask, m)
	switch r.form {
	case vector:
		state := r.private()
		s := source{cells: cells{r.head().data, r.value.size}, validity: validity, text: state.Text, origin: state.Origin, target: target}
		return r.value.encode(&s, m)
	case structs:
		return r.child(r.inner).Encode(validity, target, m)
	case lists:
		return r.encodeLists(validity, target, m)
	}
	return column.Column{}, fmt.Errorf("has the Go type %s, which serves only as a kernel's argument", r.Go)
}

func (r Ref) encodeLists(validity nulls.Bitmap, target *column.Type, m *column.Memory) (column.Column, error) {
	inner, spans := r.child(r.inner), (*r.spans())[:validity.Len()]
	items, err := inner.Encode(nulls.AllValid(inner.Len()), itemType(target), m)
	if err != nil {
		return column.Column{}, r.Type.Within(0, err)
	}
	total := uint64(items.Len)
	for i := range validity.ValidRows() {
		if span := spans[i]; span.Offset > total || span.Length > total-span.Offset {
			return column.Column{}, fmt.Errorf("has a list of %d items at offset %d, but only %d items", int(span.Length), int(span.Offset), total)
		}
	}
	return column.OfLists(r.Type, spans, validity, items, m), nil
}

// Natural returns the type that r is exported as by default: the one that it was read from, if any.
func (r Ref) Natural() *column.Type { return r.natural(nil) }

func (r Ref) natural(origin *column.Type) *column.Type {
	switch r.form {
	case vector:
		return r.value.natural(r.private().Origin)
	case structs:
		return r.child(r.inner).natural(r.private().Origin)
	case lists:
		origin = r.private().Origin
		item := r.child(r.inner).natural(itemType(origin))
		if origin == nil {
			return column.ListOf(item)
		}
		return withFields(origin, []column.Field{{Name: origin.Fields[0].Name, Type: item}})
	case floats:
		return r.Type
	}
	return naturalStruct(origin, len(r.Members), func(i int) (string, *column.Type) { return r.Members[i].Name, r.Member(i).Natural() })
}

// Writable refuses a plan whose values cannot be encoded.
func (p *Plan) Writable() error {
	switch {
	case p.form == floats || p.Type.Contains(func(t *column.Type) bool { return t.Kind == column.Any }):
		return fmt.Errorf("has the Go type %s, which can be read but not written", p.Go)
	case p.inner != nil:
		return p.inner.Plan.Writable()
	}
	for _, member := range p.Members {
		if err := member.Plan.Writable(); err != nil {
			return err
		}
	}
	return nil
}
