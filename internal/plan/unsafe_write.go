package plan

import (
	"fmt"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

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
	if r.holdsNumbers(target) && r.private().Origin == nil {
		return column.Of(target, bytesAt(r.head().data, n*target.Size), validity), nil
	}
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
