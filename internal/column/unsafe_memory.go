package column

import (
	"reflect"
	"unsafe"

	"github.com/pintail-go/pintail/nulls"
)

// Memory is scratch space for one batch: Reset takes back all that it handed
// out, so a warm caller allocates nothing. A nil Memory allocates from the Go
// heap, for values that must outlive the batch.
type Memory struct {
	// Arena, if set, is where Lasting takes from.
	Arena *Arena

	bytes []byte
	used  int
	slabs []*slab
	kept  [][]byte

	garbage     int
	collections uint64 // when garbage was last zero
	ballast     *[]byte
}

// slab holds values of a type with pointers, which the collector must see.
// Its unused part is always zero.
type slab struct {
	elem  reflect.Type
	slice reflect.Value // settable; its length is the part in use
}

// Reset invalidates everything that m has handed out.
func (m *Memory) Reset() {
	clear(m.kept)
	m.used, m.kept = 0, m.kept[:0]
	for _, s := range m.slabs {
		s.slice.Clear()
		s.slice.SetLen(0)
	}
}

// Bytes returns n bytes, aligned for any number. They need not be zero.
func (m *Memory) Bytes(n int) []byte {
	const align = 64
	size := (n + align - 1) &^ (align - 1)
	if m == nil {
		return make([]byte, n, size)[:n:n]
	}
	if m.used+size > len(m.bytes) {
		m.bytes, m.used = make([]byte, 2*len(m.bytes)+size), 0
	}
	m.used += size
	return m.bytes[m.used-size:][:n:n]
}

// Lasting returns n bytes of the Go heap that the caller must fill. They outlive
// Reset, and until then stay alive even if only noscan memory points to them.
func (m *Memory) Lasting(n int) []byte {
	switch {
	case m == nil:
		return uncleared(n)
	case m.Arena != nil:
		m.kept = append(m.kept, m.Arena.take(n))
	default:
		m.kept = append(m.kept, uncleared(n))
		m.ExpectGarbage(n)
	}
	return m.kept[len(m.kept)-1]
}

// Overwritten is Bytes for a caller that writes every byte, so that not even the heap's need be cleared.
func (m *Memory) Overwritten(n int) []byte {
	if m == nil {
		return m.Lasting(n)
	}
	return m.Bytes(n)
}

// Zeroed is Bytes, cleared.
func (m *Memory) Zeroed(n int) []byte {
	data := m.Bytes(n)
	if m != nil {
		clear(data)
	}
	return data
}

// Bitmap returns n valid rows that can be made NULL without an allocation.
func (m *Memory) Bitmap(n int) nulls.Bitmap {
	if m == nil {
		return nulls.AllValid(n)
	}
	return nulls.AllValidIn(m.Bytes((n+7)/8), n)
}

// Typed returns the address of n zero values of a type.
func (m *Memory) Typed(elem reflect.Type, n int) unsafe.Pointer {
	if m == nil || n == 0 {
		if n == 0 {
			return unsafe.Pointer(&nothing)
		}
		return reflect.MakeSlice(reflect.SliceOf(elem), n, n).UnsafePointer()
	}
	s := m.slab(elem)
	used := s.slice.Len()
	if used+n > s.slice.Cap() {
		s.slice.Set(reflect.MakeSlice(s.slice.Type(), 0, 2*s.slice.Cap()+n))
		used = 0
	}
	s.slice.SetLen(used + n)
	return unsafe.Add(s.slice.UnsafePointer(), used*int(elem.Size()))
}

// nothing is the address of empty slices that are not nil.
var nothing [8]uint64

func (m *Memory) slab(elem reflect.Type) *slab {
	for _, s := range m.slabs {
		if s.elem == elem {
			return s
		}
	}
	s := &slab{elem, reflect.New(reflect.SliceOf(elem)).Elem()}
	m.slabs = append(m.slabs, s)
	return s
}

// Make returns n zero values of a type that may hold pointers.
func Make[T any](m *Memory, n int) []T {
	if m == nil || n == 0 {
		return make([]T, n)
	}
	return unsafe.Slice((*T)(m.Typed(reflect.TypeFor[T](), n)), n)
}

// Numbers returns n values of a type without pointers. They need not be zero.
func Numbers[T any](m *Memory, n int) []T {
	var zero T
	return As[T](m.Bytes(n * int(unsafe.Sizeof(zero))))
}

// As views data as the values of T that fit in it.
func As[T any](data []byte) []T {
	var zero T
	n := len(data) / int(unsafe.Sizeof(zero))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), n)
}

// BytesOf views the memory of values.
func BytesOf[T any](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}

// StringOf views data, which must not change while the string is in use.
func StringOf(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// BytesOfString views s, to be read only.
func BytesOfString(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// SameStart reports whether a and b begin at the same address.
func SameStart(a, b []byte) bool { return unsafe.SliceData(a) == unsafe.SliceData(b) }

// aligned returns data, or a copy if values of the given width are not aligned in it.
func aligned(data []byte, width int, m *Memory) []byte {
	if width == 0 || uintptr(unsafe.Pointer(unsafe.SliceData(data)))%uintptr(min(width&-width, 8)) == 0 {
		return data
	}
	return append(m.Bytes(len(data))[:0], data...)
}
