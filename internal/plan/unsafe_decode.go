package plan

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// Decoder turns columns into Go values.
type Decoder struct {
	Memory *column.Memory
	Mode   column.Mode
	// Copy puts the bytes of strings, slices and pointers on the Go heap, one
	// block a column. Otherwise they stay in the column or in Memory.
	Copy bool
}

// lasting returns the memory for what the values point to.
func (d *Decoder) lasting() *column.Memory {
	if d.Copy {
		return nil
	}
	return d.Memory
}

// cells are the zero Go values that a column is decoded into, stride bytes apart.
type cells struct {
	base   unsafe.Pointer
	stride uintptr
}

func (c cells) at(i int) unsafe.Pointer    { return unsafe.Add(c.base, uintptr(i)*c.stride) }
func (c cells) inner(offset uintptr) cells { return cells{unsafe.Add(c.base, offset), c.stride} }

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// nothing is the address of empty slices that are not nil.
var nothing = (*column.Memory)(nil).Typed(nil, 0)

// window returns n of the cells, from the one at offset, as a slice that cannot be appended to in place.
func (c cells) window(span column.Span) sliceHeader {
	if span.Length == 0 { // an address past the end would keep the next object alive
		return sliceHeader{data: nothing}
	}
	return sliceHeader{c.at(int(span.Offset)), int(span.Length), int(span.Length)}
}

func bytesAt(p unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(p), n) }

// Value decodes the only row of c into the field of target, a pointer to a struct.
func (d *Decoder) Value(f *Field, c *column.Column, target any) error {
	flat, dst := c.Flat(d.Memory), unsafe.Add(reflect.ValueOf(target).UnsafePointer(), f.Offset)
	if flat.Validity.HasNulls() && !f.Node.Nullable() {
		return fmt.Errorf("is %w, but its Go type is %s; use sql.Null[%[2]s] to accept that", ErrNull, f.Node.Go)
	}
	reflect.NewAt(f.Node.Go, dst).Elem().SetZero()
	return d.values(f.Node, &flat, cells{dst, f.Node.size})
}

func (d *Decoder) cast(n *Node, c *column.Column, to *column.Type) (column.Column, error) {
	if c.Type.SameValues(to) && len(to.Fields) == 0 {
		return *c, nil
	}
	cast, err := c.Cast(to, d.Mode, d.Memory)
	if err != nil && errors.As(err, new(*column.Mismatch)) {
		err = mismatch(n, c)
	}
	return cast, err
}

func mismatch(n *Node, c *column.Column) error {
	return &column.Mismatch{Have: c.Type, Want: n.Type, Go: n.Go}
}

// block returns the rows of a flat column as consecutive Go values in m, or in
// the column itself if they lie so there and share allows it.
func (d *Decoder) block(n *Node, c *column.Column, share bool, m *column.Memory) (cells, error) {
	if share {
		if data, ok, err := d.view(n, c); ok || err != nil {
			return cells{unsafe.Pointer(unsafe.SliceData(data)), n.size}, err
		}
	}
	if m == nil && n.shape == plain && c.Len > 0 {
		dst := cells{unsafe.Pointer(unsafe.SliceData(d.Memory.Lasting(c.Len * int(n.size)))), n.size}
		if c.Type.Kind != column.Null { // else nothing would fill it
			return dst, d.values(n, c, dst)
		}
	}
	dst := cells{m.Typed(n.Go, c.Len), n.size}
	return dst, d.values(n, c, dst)
}

// arguments is block for a row function, which is given the values one by one and
// never the block. The commonest shapes can thus have headers that the collector
// does not scan, and so need no write barriers, while Memory keeps their targets alive.
func (d *Decoder) arguments(n *Node, c *column.Column) (cells, error) {
	switch {
	case c.Len == 0:
	case n.shape == text && c.Layout == column.Inline && c.Type.Kind == column.String:
		return cells{unsafe.Pointer(unsafe.SliceData(c.LendOwnStrings(d.Memory))), n.size}, nil
	case n.shape == slice && c.Type.IsSequence() && n.elem.sharesItems(&c.Children[0]):
		spans, items, err := c.Items(d.Memory)
		if err != nil {
			return cells{}, err
		}
		if items.Validity.HasNulls() {
			return cells{}, nullElement(n)
		}
		block := d.Memory.Lasting(len(items.Data) + 1) // the last empty slice must point within it
		copy(block, items.Data)
		headers, start := column.Numbers[[3]uintptr](d.Memory, c.Len), uintptr(unsafe.Pointer(unsafe.SliceData(block)))
		for i, span := range spans {
			headers[i] = [3]uintptr{start + uintptr(span.Offset)*n.elem.size, uintptr(span.Length), uintptr(span.Length)}
		}
		return cells{unsafe.Pointer(unsafe.SliceData(headers)), n.size}, nil
	}
	return d.block(n, c, n.shape == plain, d.Memory)
}

// view returns the rows of a flat column as the bytes of Go values, if no more than a cast is needed.
func (d *Decoder) view(n *Node, c *column.Column) (data []byte, ok bool, err error) {
	switch {
	case n.shape == plain && (n.storage.Kind != column.Bool || !c.Validity.HasNulls() || c.Type.Arrow != nil):
		// Under one of DuckDB's NULLs, a BOOLEAN may be neither 0 nor 1.
		cast, err := d.cast(n, c, n.storageFor(c.Type))
		return cast.Data, true, err
	case n.shape == fixedBlob && c.Type.Kind == column.Blob && c.Layout == column.Values && c.Width == int(n.size):
		return c.Data, true, nil
	case n.shape == array && n.elem.shape == plain && c.Type.Kind == column.Array:
		items, err := d.elements(n, c)
		if err != nil {
			return nil, false, err
		}
		return d.view(n.elem, &items)
	}
	return nil, false, nil
}

// values decodes the valid rows of a flat column.
func (d *Decoder) values(n *Node, c *column.Column, dst cells) error {
	if c.Type.Kind == column.Null {
		return nil
	}
	if c.Len == 0 { // types are still checked, but no address is formed
		dst = cells{base: nothing}
	}
	switch n.shape {
	case plain:
		cast, err := d.cast(n, c, n.storageFor(c.Type))
		if err == nil {
			scatter(cast.Data, int(n.size), c.Validity, dst)
		}
		return err
	case text, blob, fixedBlob:
		if n.shape != text && c.Type.IsSequence() {
			return d.values(byteSequence(n), c, dst)
		}
		return d.text(n, c, dst)
	case instant:
		return d.instants(n, c, dst)
	case scaled, bigInt:
		return d.numbers(n, c, dst)
	case dynamic:
		return d.boxed(c, dst)
	case optional:
		for i := range c.Validity.ValidRows() {
			*(*bool)(unsafe.Add(dst.at(i), n.valid)) = true
		}
		return d.values(n.elem, c, dst)
	case pointer:
		targets, err := d.block(n.elem, c, false, d.lasting())
		for i := range c.Validity.ValidRows() {
			*(*unsafe.Pointer)(dst.at(i)) = targets.at(i)
		}
		return err
	case record:
		return d.records(n, c, dst)
	case goMap:
		return d.maps(n, c, dst)
	case array:
		return d.arrays(n, c, dst)
	}
	return d.slices(n, c, dst)
}

// byteSequence plans []byte or [N]byte as a sequence of UTINYINT.
func byteSequence(n *Node) *Node {
	sequence, _ := NodeOf(n.Go, column.Named("UTINYINT"))
	return sequence
}

func scatter(data []byte, size int, validity nulls.Bitmap, dst cells) {
	switch {
	case dst.stride == uintptr(size) && size == 8:
		copyValid(column.As[[8]byte](bytesAt(dst.base, len(data))), column.As[[8]byte](data), validity)
	case dst.stride == uintptr(size) && size == 4:
		copyValid(column.As[[4]byte](bytesAt(dst.base, len(data))), column.As[[4]byte](data), validity)
	case dst.stride == uintptr(size):
		whole := bytesAt(dst.base, len(data))
		copy(whole, data)
		for i := range validity.NullRows() {
			clear(whole[i*size:][:size])
		}
	case size == 8:
		words := column.As[[8]byte](data)
		for i := range validity.ValidRows() {
			*(*[8]byte)(dst.at(i)) = words[i]
		}
	default:
		for i := range validity.ValidRows() {
			copy(bytesAt(dst.at(i), size), data[i*size:])
		}
	}
}

// copyValid copies the valid rows and zeroes the others, visiting whichever are fewer.
func copyValid[T any](dst, src []T, validity nulls.Bitmap) {
	if 2*validity.NullCount() > len(src) {
		clear(dst)
		for i := range validity.ValidRows() {
			dst[i] = src[i]
		}
		return
	}
	copy(dst, src)
	for i := range validity.NullRows() {
		dst[i] = *new(T)
	}
}

func (d *Decoder) text(n *Node, c *column.Column, dst cells) error {
	cast, err := d.cast(n, c, n.storage)
	if err != nil {
		return err
	}
	if n.shape == blob && dst.stride == n.size && !d.Copy && cast.Layout == column.Inline {
		cast.FillBytes(unsafe.Slice((*[]byte)(dst.base), c.Len))
		return nil
	}
	var values []string
	direct := n.shape == text && dst.stride == n.size
	if direct {
		values = unsafe.Slice((*string)(dst.base), c.Len)
	} else {
		values = column.Make[string](d.Memory, c.Len)
	}
	if d.Copy && n.shape != fixedBlob {
		cast.OwnStrings(values, d.Memory)
	} else {
		cast.FillStrings(values)
	}
	if direct {
		return nil
	}
	for i := range c.Validity.ValidRows() {
		switch s := values[i]; n.shape {
		case text:
			*(*string)(dst.at(i)) = s
		case blob:
			*(*sliceHeader)(dst.at(i)) = cells{base: unsafe.Pointer(unsafe.StringData(s))}.window(column.Span{Length: uint64(len(s))})
		default:
			if len(s) != int(n.size) {
				return fmt.Errorf("holds %d bytes, which do not fit Go's %s", len(s), n.Go)
			}
			copy(bytesAt(dst.at(i), len(s)), s)
		}
	}
	return nil
}

// scaledValue is the layout of a value of the shape scaled.
type scaledValue struct {
	unscaled [16]byte
	scale    int
}

func (d *Decoder) numbers(n *Node, c *column.Column, dst cells) error {
	t := c.Type
	isInteger := t.Kind == column.Int || t.Kind == column.Uint || t.Kind == column.BigNum || t.Kind == column.Decimal && t.Scale == 0
	if n.shape == bigInt {
		if !isInteger {
			return mismatch(n, c)
		}
		numbers := make([]big.Int, c.Len)
		for i := range c.Validity.ValidRows() {
			*(**big.Int)(dst.at(i)) = c.BigAt(&numbers[i], i)
		}
		return nil
	}
	if t.Kind != column.Decimal && (!isInteger || d.Mode == column.Exact) {
		return mismatch(n, c)
	}
	wide := column.Make[column.Type](d.Memory, 1)
	wide[0] = column.Type{Kind: column.Decimal, Size: 16, Precision: 38, Scale: t.Scale}
	if n.Type.Precision != 0 {
		wide[0].Precision, wide[0].Scale = n.Type.Precision, n.Type.Scale
	}
	cast, err := c.Cast(&wide[0], column.Implicit, d.Memory)
	if err != nil {
		return err
	}
	unscaled := column.As[[16]byte](cast.Data)
	for i := range c.Validity.ValidRows() {
		*(*scaledValue)(dst.at(i)) = scaledValue{unscaled[i], wide[0].Scale}
	}
	return nil
}

func (d *Decoder) boxed(c *column.Column, dst cells) error {
	p, err := Natural(c.Type)
	if err != nil {
		return err
	}
	values, err := d.block(p.value, c, false, d.Memory)
	if err != nil {
		return err
	}
	all := reflect.SliceAt(p.value.Go, values.base, c.Len)
	for i := range c.Validity.ValidRows() {
		*(*any)(dst.at(i)) = all.Index(i).Interface()
	}
	return nil
}
