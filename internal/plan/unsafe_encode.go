package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// source is the Go values that become a column: evenly spaced, or scattered.
type source struct {
	cells
	scattered []unsafe.Pointer
	offset    uintptr // from each address to the value
	validity  nulls.Bitmap
	text      []byte // a block that may hold the strings
	// origin is the type that the values were read from and target the one that
	// they will be conformed to. Either may be nil or unrelated.
	origin, target *column.Type
}

func (s *source) at(i int) unsafe.Pointer {
	if s.scattered != nil {
		return unsafe.Add(s.scattered[i], s.offset)
	}
	return unsafe.Add(s.cells.at(i), s.offset)
}

// bytes returns the values if they lie one after another.
func (s *source) bytes(size uintptr) ([]byte, bool) {
	if s.scattered != nil || s.stride != size || s.validity.Len() == 0 {
		return nil, false
	}
	return bytesAt(s.at(0), s.validity.Len()*int(size)), true
}

// items returns a source for n values within the sequences of s, still without addresses.
func (s *source) items(n int) source {
	return source{validity: nulls.AllValid(n), origin: itemType(s.origin), target: itemType(s.target)}
}

// without returns the validity of s with each row NULL for which isNull holds.
func (s *source) without(isNull func(unsafe.Pointer) bool, m *column.Memory) nulls.Bitmap {
	validity := m.Bitmap(s.validity.Len())
	validity.Intersect(s.validity)
	for i := range s.validity.ValidRows() {
		if isNull(s.at(i)) {
			validity.SetNull(i)
		}
	}
	return validity
}

func isNil(p unsafe.Pointer) bool { return *(*unsafe.Pointer)(p) == nil }

// encode describes Go values as a column, which may point into them.
func (n *Node) encode(s *source, m *column.Memory) (column.Column, error) {
	switch n.shape {
	case plain, fixedBlob:
		origin := cmp.Or(s.origin, s.target)
		c := column.Of(n.storageFor(origin), s.gather(n.size, m), s.validity)
		if c.Width = int(n.size); c.Type.Kind == column.Decimal && c.Type.Precision == 0 {
			return c, column.ErrNoScale
		}
		return c, nil
	case text, blob:
		return n.encodeText(s, m), nil
	case instant:
		return n.encodeInstants(s, m)
	case scaled:
		return n.encodeScaled(s, m)
	case bigInt:
		return encodeBigInts(s, m)
	case optional:
		inner := *s
		inner.validity = s.without(func(p unsafe.Pointer) bool { return !*(*bool)(unsafe.Add(p, n.valid)) }, m)
		return n.elem.encode(&inner, m)
	case pointer:
		inner := source{validity: s.without(isNil, m), origin: s.origin, target: s.target}
		inner.scattered = column.Make[unsafe.Pointer](m, s.validity.Len())
		for i := range inner.validity.ValidRows() {
			inner.scattered[i] = *(*unsafe.Pointer)(s.at(i))
		}
		return n.elem.encode(&inner, m)
	case record:
		return n.encodeRecords(s, m)
	case slice:
		return n.encodeSlices(s, m)
	case array:
		return n.encodeArrays(s, m)
	case goMap:
		return n.encodeMaps(s, m)
	}
	return column.Column{}, errors.New("has the Go type any, which can be read but not written")
}

func (s *source) gather(size uintptr, m *column.Memory) []byte {
	if data, ok := s.bytes(size); ok {
		return data
	}
	data := m.Zeroed(s.validity.Len() * int(size))
	if size == 8 {
		words := column.As[[8]byte](data)
		for i := range s.validity.ValidRows() {
			words[i] = *(*[8]byte)(s.at(i))
		}
		return data
	}
	for i := range s.validity.ValidRows() {
		copy(data[i*int(size):], bytesAt(s.at(i), int(size)))
	}
	return data
}

func (n *Node) encodeText(s *source, m *column.Memory) column.Column {
	if headers, ok := s.bytes(n.size); ok {
		c := column.Of(n.storage, headers, s.validity)
		c.Layout, c.Width, c.Extra = column.Headers, int(n.size), s.text
		return c
	}
	values := column.Make[string](m, s.validity.Len())
	for i := range s.validity.ValidRows() {
		values[i] = *(*string)(s.at(i))
	}
	return column.OfStrings(n.storage, values, s.validity)
}

// writtenAs returns the target if it is of one of two kinds, else the declared type.
func (n *Node) writtenAs(s *source, a, b column.Kind) *column.Type {
	if s.target != nil && (s.target.Kind == a || s.target.Kind == b) {
		return s.target
	}
	return n.Type
}

func (n *Node) encodeInstants(s *source, m *column.Memory) (column.Column, error) {
	t := n.writtenAs(s, column.Date, column.Timestamp)
	data := m.Zeroed(t.Size * s.validity.Len())
	narrow, wide := column.As[int32](data), column.As[int64](data)
	for i := range s.validity.ValidRows() {
		ticks, err := t.Ticks(*(*time.Time)(s.at(i)))
		switch {
		case err != nil:
			return column.Column{}, err
		case t.Size == 4:
			narrow[i] = int32(ticks)
		default:
			wide[i] = ticks
		}
	}
	return column.Of(t, data, s.validity), nil
}

func (n *Node) encodeScaled(s *source, m *column.Memory) (column.Column, error) {
	t := n.writtenAs(s, column.Decimal, column.Decimal)
	if t.Precision == 0 {
		return column.Column{}, column.ErrNoScale
	}
	unscaled := column.Of(column.Named("HUGEINT"), s.gather(16, m), s.validity)
	data := m.Zeroed(t.Size * unscaled.Len)
	for i := range s.validity.ValidRows() {
		if err := unscaled.PutDecimal(i, (*scaledValue)(s.at(i)).scale, data, t, i); err != nil {
			return column.Column{}, err
		}
	}
	return column.Of(t, data, s.validity), nil
}

func encodeBigInts(s *source, m *column.Memory) (_ column.Column, err error) {
	validity := s.without(isNil, m)
	values := column.Make[string](m, validity.Len())
	for i := range validity.ValidRows() {
		if values[i], err = column.EncodeBigNum(*(**big.Int)(s.at(i)), m); err != nil {
			return column.Column{}, err
		}
	}
	return column.OfStrings(column.Named("BIGNUM"), values, validity), nil
}

func (n *Node) encodeRecords(s *source, m *column.Memory) (_ column.Column, err error) {
	children := column.Make[column.Column](m, len(n.Fields))
	for i := range n.Fields {
		f, field := &n.Fields[i], *s
		field.offset, field.origin, field.target = s.offset+f.Offset, fieldType(s.origin, f.Name), fieldType(s.target, f.Name)
		if children[i], err = f.Node.encode(&field, m); err != nil {
			return column.Column{}, n.Type.Within(i, err)
		}
	}
	return column.OfChildren(n.Type, s.validity, children), nil
}

// spans lays the sequences of s end to end.
func (s *source) spans(length func(unsafe.Pointer) int, m *column.Memory) (spans []column.Span, total int) {
	spans = column.As[column.Span](m.Zeroed(16 * s.validity.Len()))
	for i := range s.validity.ValidRows() {
		n := length(s.at(i))
		spans[i] = column.Span{Offset: uint64(total), Length: uint64(n)}
		total += n
	}
	return spans, total
}

// encodeItems encodes the elements of slices or arrays, given where those of each row begin.
func (n *Node) encodeItems(s *source, items source, spans []column.Span, m *column.Memory) (column.Column, error) {
	size, total := n.elem.size, items.validity.Len()
	first := func(i int) unsafe.Pointer {
		if n.shape == array {
			return s.at(i)
		}
		return (*sliceHeader)(s.at(i)).data
	}
	if n.elem.shape == plain {
		data := m.Bytes(total * int(size))
		for i := range s.validity.ValidRows() {
			copy(data[spans[i].Offset*uint64(size):], bytesAt(first(i), int(spans[i].Length)*int(size)))
		}
		items.cells = cells{unsafe.Pointer(unsafe.SliceData(data)), size}
	} else {
		items.scattered = column.Make[unsafe.Pointer](m, total)
		for i := range s.validity.ValidRows() {
			row := cells{first(i), size}
			for k := range int(spans[i].Length) {
				items.scattered[int(spans[i].Offset)+k] = row.at(k)
			}
		}
	}
	c, err := n.elem.encode(&items, m)
	if err != nil {
		err = n.Type.Within(0, err)
	}
	return c, err
}

func (n *Node) encodeSlices(s *source, m *column.Memory) (column.Column, error) {
	spans, total := s.spans(func(p unsafe.Pointer) int { return (*sliceHeader)(p).len }, m)
	items, err := n.encodeItems(s, s.items(total), spans, m)
	return column.OfLists(n.Type, spans, s.validity, items, m), err
}

func (n *Node) encodeArrays(s *source, m *column.Memory) (_ column.Column, err error) {
	length := n.Go.Len()
	if _, ok := s.bytes(n.size); ok && n.elem.shape == plain {
		items, children := s.items(length*s.validity.Len()), column.Make[column.Column](m, 1)
		items.cells = cells{s.at(0), n.elem.size}
		children[0], err = n.elem.encode(&items, m)
		return column.OfChildren(n.Type, s.validity, children), err
	}
	// As lists, NULL rows need no items. Conforming spreads them out again.
	spans, total := s.spans(func(unsafe.Pointer) int { return length }, m)
	items, err := n.encodeItems(s, s.items(total), spans, m)
	lists := column.Make[column.Type](m, 1)
	lists[0] = column.Type{Kind: column.List, Fields: n.Type.Fields}
	return column.OfLists(&lists[0], spans, s.validity, items, m), err
}

// encodeMaps orders entries by key, since SQL compares maps entry by entry.
func (n *Node) encodeMaps(s *source, m *column.Memory) (_ column.Column, err error) {
	spans, total := s.spans(func(p unsafe.Pointer) int { return reflect.NewAt(n.Go, p).Elem().Len() }, m)
	parts := [2]*Node{n.key, n.elem}
	blocks := [2]cells{{m.Typed(n.key.Go, total), n.key.size}, {m.Typed(n.elem.Go, total), n.elem.size}}
	keys, values := reflect.SliceAt(n.key.Go, blocks[0].base, total), reflect.SliceAt(n.elem.Go, blocks[1].base, total)
	order := column.Sequence(0, total, m)
	var entries reflect.MapIter
	for i := range s.validity.ValidRows() {
		entries.Reset(reflect.NewAt(n.Go, s.at(i)).Elem())
		for k := int(spans[i].Offset); entries.Next(); k++ {
			keys.Index(k).SetIterKey(&entries)
			values.Index(k).SetIterValue(&entries)
		}
		slices.SortFunc(order[spans[i].Offset:][:spans[i].Length], func(a, b int) int { return compareKeys(keys.Index(a), keys.Index(b)) })
	}
	children, entry := column.Make[column.Column](m, 2), s.items(total)
	for k, f := range n.Type.Item().Fields {
		part := source{cells: blocks[k], validity: entry.validity, origin: fieldType(entry.origin, f.Name), target: fieldType(entry.target, f.Name)}
		unordered, err := parts[k].encode(&part, m)
		if err != nil {
			return column.Column{}, n.Type.Item().Within(k, err)
		}
		children[k] = unordered.Take(order, m)
	}
	return column.OfLists(n.Type, spans, s.validity, column.OfChildren(n.Type.Item(), entry.validity, children), m), nil
}

func compareKeys(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}
