package peer

/*
#include <stdlib.h>
#include "bare.h"
*/
import "C"

import (
	"database/sql"
	"fmt"
	"runtime/cgo"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/pintail-go/pintail/nulls"
)

// A Bare function is Go code on DuckDB's raw pointers, with no check, no recovery and no copy. It is
// the least that any function in Go must do, and is right only for the benchmark's queries.
type Bare struct {
	Form      Form
	Arguments int
	// Each argument is a Leaf within Depth lists.
	Leaf, Result mapping.Type
	Depth        int
	Code         func(*Batch)
}

// Form is how SQL calls a bare function.
type Form int

// The forms.
const (
	AsScalar Form = iota
	AsMap         // the results are the field v of one list of structs, for unnest
	AsMean        // an aggregate of one group, whose result is its state: a sum and a count
)

// Batch is one call of a bare function.
type Batch struct{ raw C.bare_batch }

// Rows returns the rows in which no argument is NULL.
func (b *Batch) Rows() nulls.Bitmap {
	if b.raw.has_nulls == 0 {
		return nulls.AllValid(int(b.raw.rows))
	}
	return nulls.FromBytes(unsafe.Slice((*byte)(unsafe.Pointer(&b.raw.validity)), 256), 0, int(b.raw.rows))
}

// Input returns vector i, counting the arguments and then the items of each list. It runs past its end.
func Input[T any](b *Batch, i int) []T { return unsafe.Slice((*T)(b.raw.data[i]), 1<<28) }

// Output returns where the results belong.
func Output[T any](b *Batch) []T { return unsafe.Slice((*T)(b.raw.result), b.raw.rows) }

// State returns the state of an aggregate.
func State[T any](b *Batch) *T { return (*T)(b.raw.result) }

// Scratch returns room for a value for each row.
func Scratch[T any](b *Batch) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(b.raw.scratch)), b.raw.rows)
}

// Span is DuckDB's list.
type Span struct{ Offset, Length int }

// Slot is DuckDB's string.
type Slot struct {
	length uint32
	bytes  [12]byte
}

const inlineLimit = 12

// at returns long for a string that does not fit its slot, without a branch.
//
//go:nocheckptr
func (s *Slot) at(long uintptr) *byte {
	inline := unsafe.Pointer(&s.bytes)
	return (*byte)(unsafe.Add(inline, (int(long)-int(uintptr(inline)))&((inlineLimit-int(s.length))>>63)))
}

func (s *Slot) address() *uintptr { return (*uintptr)(unsafe.Pointer(&s.bytes[4])) }

//go:nocheckptr
func (s *Slot) String() string { return unsafe.String(s.at(*s.address()), s.length) }

// Rewrite gives each string a result of its length. Long ones stay in the thread's scratch space.
//
//go:nocheckptr
func (b *Batch) Rewrite(fill func(dst []byte, s string)) {
	in, out, free := Input[Slot](b, 0), Output[Slot](b), uintptr(unsafe.Pointer(b.raw.scratch))
	for i := range b.Rows().ValidRows() {
		s, slot := in[i].String(), &out[i]
		*slot = Slot{length: uint32(len(s))}
		*slot.address() = free & uintptr((inlineLimit-len(s))>>63)
		start := slot.at(free)
		fill(unsafe.Slice(start, len(s)), s)
		*(*[4]byte)(slot.bytes[:]) = *(*[4]byte)(unsafe.Pointer(start))
		free += uintptr(len(s))
	}
}

//export benchBareCall
func benchBareCall(code C.uintptr_t, batch *C.bare_batch) {
	cgo.Handle(code).Value().(func(*Batch))((*Batch)(unsafe.Pointer(batch)))
}

// Register registers the function until release is called.
func (f Bare) Register(conn *sql.Conn, name string) (release func(), err error) {
	code, info := cgo.NewHandle(f.Code), (*C.bare_function)(C.calloc(1, C.sizeof_bare_function))
	info.code, info.arguments, info.depth = C.uintptr_t(code), C.int(f.Arguments), C.int(f.Depth)
	release = func() {
		code.Delete()
		C.free(unsafe.Pointer(info))
	}
	var types []mapping.LogicalType
	keep := func(t mapping.LogicalType) mapping.LogicalType {
		types = append(types, t)
		return t
	}
	defer func() {
		for i := range types {
			mapping.DestroyLogicalType(&types[i])
		}
	}()
	parameter, result := keep(mapping.CreateLogicalType(f.Leaf)), keep(mapping.CreateLogicalType(f.Result))
	for range f.Depth {
		parameter = keep(mapping.CreateListType(parameter))
	}
	if f.Form == AsMap {
		info.as_list = 1
		result = keep(mapping.CreateListType(keep(mapping.CreateStructType([]mapping.LogicalType{result}, []string{"v"}))))
	}
	return release, withNative(conn, func(native mapping.Connection) error {
		if f.Form != AsMean {
			return registerScalar(native, name, f.Arguments, parameter, result, unsafe.Pointer(info), C.bare_scalar)
		}
		text := C.CString(name)
		defer C.free(unsafe.Pointer(text))
		if C.bare_register_mean(native.Ptr, text, info, parameter.Ptr, result.Ptr) != 0 {
			return fmt.Errorf("DuckDB refused the aggregate %s", name)
		}
		return nil
	})
}
