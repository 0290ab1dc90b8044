package capi

// #include "bridge.h"
import "C"

import (
	"runtime/cgo"
	"sync"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/udf"
)

// function is a function as one database holds it.
type function struct {
	*udf.Function
	params     []*column.Type // as this host stores them
	result     *column.Type
	aggregator udf.Aggregator
	queries    Queries
	onRelease  func()
	callers    sync.Pool
}

func newFunction(f *udf.Function, r *Registration) *function {
	fn := &function{Function: f, queries: r.Queries}
	for _, p := range f.Params {
		fn.params = append(fn.params, storable(p.Registered()))
	}
	if f.Result != nil {
		fn.result = storable(f.Result)
	}
	if f.NewAggregator != nil {
		fn.aggregator = f.NewAggregator(r.Tracker)
		fn.onRelease = fn.aggregator.Close
	}
	if f.Acquire != nil {
		fn.onRelease = f.Acquire()
	}
	return fn
}

func (fn *function) release() {
	if fn.onRelease != nil {
		fn.onRelease()
	}
}

// caller is the scratch space of one call at a time.
type caller struct {
	reader
	batch  udf.Batch
	out    sink
	scalar udf.Scalar
}

// call runs code on a batch of the given arguments, and reports to C.
func call(handle C.uintptr_t, args []C.pt_vector, rows C.idx_t, result *C.pt_vector, code func(*function, *caller) error) *C.char {
	fn := cgo.Handle(handle).Value().(*function)
	c, _ := fn.callers.Get().(*caller)
	if c == nil {
		c = new(caller)
	}
	err := fn.Guard(func() (err error) {
		c.batch = udf.Batch{Args: column.Make[column.Column](&c.memory, len(args)), Len: int(rows), Out: &c.out, Memory: &c.memory}
		for i, v := range args {
			if t := fn.params[min(i, len(fn.params)-1)]; t.Kind == column.Any {
				err = c.describeUntyped(&c.batch.Args[i], v, int(rows))
			} else {
				err = c.describe(&c.batch.Args[i], v, t, int(rows))
			}
			if err != nil {
				return fn.ArgumentError(i, err)
			}
		}
		if result != nil {
			c.out = sink{vector: *result, t: fn.result, memory: &c.memory}
		}
		if rows == 0 {
			return nil
		}
		return code(fn, c)
	})
	c.reset()
	fn.callers.Put(c)
	return toC(err)
}

//export pintailScalar
func pintailScalar(handle C.uintptr_t, args *C.pt_vector, count, rows C.idx_t, result *C.pt_vector) *C.char {
	return call(handle, unsafe.Slice(args, count), rows, result, func(fn *function, c *caller) error {
		if c.scalar == nil {
			c.scalar = fn.NewScalar()
		}
		return c.scalar(&c.batch)
	})
}

func registerScalars(conn C.duckdb_connection, overloads []*udf.Function, r *Registration, types *logicalTypes) bool {
	name := types.names.add(overloads[0].Name)
	set := C.pt_create_scalar_function_set(name)
	defer C.pt_destroy_scalar_function_set(&set)
	for _, f := range overloads {
		fn, made := newFunction(f, r), C.pt_create_scalar_function()
		defer C.pt_destroy_scalar_function(&made)
		C.pt_attach_scalar(made, newBox(fn))
		C.pt_scalar_function_set_name(made, name)
		for i, t := range fn.params {
			if f.Variadic && i == len(fn.params)-1 {
				C.pt_scalar_function_set_varargs(made, types.add(t))
			} else {
				C.pt_scalar_function_add_parameter(made, types.add(t))
			}
		}
		C.pt_scalar_function_set_return_type(made, types.add(fn.result))
		if f.Special {
			C.pt_scalar_function_set_special_handling(made)
		}
		if f.Volatile || host.runsExcludedRows && !f.NeverFails {
			C.pt_scalar_function_set_volatile(made)
		}
		if C.pt_add_scalar_function_to_set(set, made) != 0 {
			return false
		}
	}
	return types.err == nil && C.pt_register_scalar_function_set(conn, set) == 0
}
