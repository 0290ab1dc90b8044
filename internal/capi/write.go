package capi

// #include "bridge.h"
import "C"

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/pintail-go/pintail/internal/column"
)

// sink is a flat vector of results.
type sink struct {
	vector C.pt_vector
	t      *column.Type
	memory *column.Memory
	lease  lease
}

func (s *sink) Type() *column.Type { return s.t }

func (s *sink) Storage(n int) []byte {
	if s.t.Kind == column.List {
		return bytesAt(s.vector.data, 16*n)
	}
	return bytesAt(s.vector.data, n*s.t.Size)
}

func (s *sink) Write(c column.Column, at int) error {
	if c.Type == s.t && c.Layout == column.Values && s.t.IsNumber() {
		return write(&s.vector, &c, at, s.memory)
	}
	conformed, err := c.Conform(s.t, column.Exact, s.memory)
	if err != nil {
		return err
	}
	return write(&s.vector, &conformed, at, s.memory)
}

// write stores a conformed column in a vector that has room for it.
func write(v *C.pt_vector, c *column.Column, at int, m *column.Memory) error {
	if c.Len == 0 {
		return nil
	}
	if c.Type.Kind == column.List || c.Type.Kind == column.Map {
		items, err := writeLists(v, c, at)
		if err != nil {
			return err
		}
		return write(&items, &c.Children[0], int(items.size), m)
	}
	if err := writeValidity(v, c, at); err != nil {
		return err
	}
	switch t := c.Type; {
	case t.IsText():
		return writeText(v, c, at, m)
	case t.Kind == column.Array:
		items := C.pt_child(v.vector, C.PT_ARRAY, 0)
		return write(&items, &c.Children[0], at*t.Length, m)
	case t.Size > 0:
		if dst := bytesAt(v.data, (at+c.Len)*t.Size)[at*t.Size:]; !column.SameStart(dst, c.Data) {
			copy(dst, c.Data)
		}
	}
	for i := range c.Children {
		field := C.pt_child(v.vector, C.PT_STRUCT, C.idx_t(i))
		if err := write(&field, &c.Children[i], at, m); err != nil {
			return err
		}
	}
	return nil
}

// writeLists stores lists but for their items. Those belong in the vector that it returns, from its size on.
func writeLists(v *C.pt_vector, c *column.Column, at int) (C.pt_vector, error) {
	if err := writeValidity(v, c, at); err != nil {
		return C.pt_vector{}, err
	}
	grown := C.pt_grow_list(v.vector, C.idx_t(c.Children[0].Len))
	base, spans := uint64(grown.vector.size), column.As[column.Span](bytesAt(v.data, 16*(at+c.Len)))[at:]
	if copy(spans, column.As[column.Span](c.Data)); base > 0 {
		for i := range spans {
			spans[i].Offset += base
		}
	}
	return grown.vector, thrown(grown.error)
}

func writeValidity(v *C.pt_vector, c *column.Column, at int) error {
	if !c.Validity.HasNulls() {
		if v.validity != nil { // an earlier attempt may have left NULLs
			bitutil.SetBitsTo(validityOf(*v, at+c.Len), int64(at), int64(c.Len), true)
		}
		return nil
	}
	outcome := C.pt_writable_validity(v.vector)
	if err := thrown(outcome.error); err != nil {
		return err
	}
	v.validity = outcome.vector.validity
	bits, offset := c.Validity.Bytes()
	bitutil.CopyBitmap(bits, offset, c.Len, validityOf(*v, at+c.Len), at)
	return nil
}

// maxBlock is the most text that goes to DuckDB as one string, unless a single row is longer.
const maxBlock = 1 << 30

// writeText hands DuckDB all the bytes as one string, then points the rows into it.
func writeText(v *C.pt_vector, c *column.Column, at int, m *column.Memory) error {
	packed := c.Pack(m)
	if packed.Layout == column.Apart {
		return writeEach(v, &packed, at)
	}
	block := packed.Block()
	if len(block) > maxBlock && c.Len > 1 {
		first, second := packed.Slice(0, c.Len/2, m), packed.Slice(c.Len/2, c.Len, m)
		if err := writeText(v, &first, at, m); err != nil {
			return err
		}
		return writeText(v, &second, at+first.Len, m)
	}
	slots := column.As[column.Slot](bytesAt(v.data, 16*(at+c.Len)))[at:]
	var address uint64
	if len(block) > column.InlineLimit {
		if err := addText(v.vector, at, block); err != nil {
			return err
		}
		address = slots[0].Tail
	}
	packed.FillSlots(slots, address)
	return nil
}

// writeEach hands DuckDB the strings one by one, which spares long ones a copy.
func writeEach(v *C.pt_vector, c *column.Column, at int) error {
	clear(bytesAt(v.data, 16*(at+c.Len))[16*at:])
	for i := range c.Validity.ValidRows() {
		if s := c.StringAt(i); s != "" {
			if err := addText(v.vector, at+i, column.BytesOfString(s)); err != nil {
				return err
			}
		}
	}
	return nil
}

func addText(vector C.duckdb_vector, row int, block []byte) error {
	if len(block) > math.MaxUint32 {
		return fmt.Errorf("holds a value of %d bytes, but DuckDB's limit is 4 GiB", len(block))
	}
	// As *C.char, unlike unsafe.Pointer, cgo does not search the enclosing object for pointers.
	return thrown(C.pt_add_text(vector, C.idx_t(row), (*C.char)(unsafe.Pointer(&block[0])), C.idx_t(len(block))))
}
