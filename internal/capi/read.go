package capi

// #include "bridge.h"
import "C"

import (
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// reader describes flat vectors as columns, which are valid until reset.
type reader struct {
	memory column.Memory
	copies []C.duckdb_vector
}

func (r *reader) reset() {
	for i := range r.copies {
		C.pt_destroy_vector(&r.copies[i])
	}
	r.copies = r.copies[:0]
	r.memory.Reset()
}

// adopt takes over a new vector.
func (r *reader) adopt(outcome C.pt_outcome) (C.pt_vector, error) {
	r.copies = append(r.copies, outcome.vector.vector)
	return outcome.vector, thrown(outcome.error)
}

func bytesAt(p unsafe.Pointer, n int) []byte {
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(p), n)
}

func validityOf(v C.pt_vector, n int) []byte {
	if v.validity == nil {
		return nil
	}
	return bytesAt(unsafe.Pointer(v.validity), (n+63)/64*8)
}

// describe sets c, which is zero, to a vector. It does not return one, since that would be copied.
func (r *reader) describe(c *column.Column, v C.pt_vector, t *column.Type, n int) (err error) {
	if t.Kind == column.Null || n == 0 {
		*c = column.Nulls(t, n, &r.memory)
		return nil
	}
	c.Type, c.Len, c.Validity, c.Width = t, n, nulls.FromBytes(validityOf(v, n), 0, n), t.Size
	if len(t.Fields) > 0 {
		c.Children = column.Make[column.Column](&r.memory, len(t.Fields))
	}
	switch t.Kind {
	case column.List, column.Map:
		c.Layout, c.Width, c.Data = column.Spans, 16, bytesAt(v.data, 16*n)
		items := C.pt_child(v.vector, C.PT_LIST, 0)
		size := items.size
		if spans := column.As[column.Span](c.Data); host.constantListItems && size > 1 && spans[0] == spans[n-1] {
			if items, err = r.adopt(C.pt_flat_copy(items.vector, size)); err != nil {
				return err
			}
		}
		return r.describe(&c.Children[0], items, t.Item(), int(size))
	case column.Array:
		return r.describe(&c.Children[0], C.pt_child(v.vector, C.PT_ARRAY, 0), t.Item(), n*t.Length)
	case column.Struct, column.Union:
		for i := 0; i < len(t.Fields) && err == nil; i++ {
			err = r.describe(&c.Children[i], C.pt_child(v.vector, C.PT_STRUCT, C.idx_t(i)), t.Fields[i].Type, n)
		}
	default:
		if t.IsText() {
			c.Layout, c.Width = column.Inline, 16
		}
		c.Data = bytesAt(v.data, c.Width*n)
	}
	return err
}

// describeUntyped is describe for a vector whose type is known only now.
func (r *reader) describeUntyped(c *column.Column, v C.pt_vector, n int) error {
	t, err := takeType(C.pt_vector_get_column_type(v.vector), 0)
	if err != nil {
		return err
	}
	return r.describe(c, v, t, n)
}

// value describes and destroys a value.
func (r *reader) value(value C.duckdb_value) (*column.Column, error) {
	defer C.pt_destroy_value(&value)
	v, err := r.adopt(C.pt_value_vector(value))
	if err != nil {
		return nil, err
	}
	c := new(column.Column)
	return c, r.describeUntyped(c, v, 1)
}
