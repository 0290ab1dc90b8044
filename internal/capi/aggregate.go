package capi

// #include "bridge.h"
import "C"

import (
	"unsafe"

	"github.com/pintail-go/pintail/internal/udf"
)

func slotsAt(p unsafe.Pointer, n C.idx_t) []udf.Slot { return unsafe.Slice((*udf.Slot)(p), n) }

//export pintailUpdate
func pintailUpdate(handle C.uintptr_t, args *C.pt_vector, count, rows C.idx_t, slots unsafe.Pointer) *C.char {
	return call(handle, unsafe.Slice(args, count), rows, nil, func(fn *function, c *caller) error {
		return fn.aggregator.Update(slotsAt(slots, rows), &c.batch)
	})
}

//export pintailCombine
func pintailCombine(handle C.uintptr_t, from, into unsafe.Pointer, count C.idx_t) *C.char {
	return call(handle, nil, count, nil, func(fn *function, c *caller) error {
		return fn.aggregator.Combine(slotsAt(from, count), slotsAt(into, count), &c.memory)
	})
}

//export pintailFinalize
func pintailFinalize(handle C.uintptr_t, slots unsafe.Pointer, count C.idx_t, result *C.pt_vector, offset C.idx_t) *C.char {
	return call(handle, nil, count, result, func(fn *function, c *caller) error {
		return fn.aggregator.Finalize(slotsAt(slots, count), &c.batch, int(offset))
	})
}

//export pintailDestroy
func pintailDestroy(slots unsafe.Pointer, count C.idx_t) { udf.Destroy(slotsAt(slots, count)) }

func registerAggregates(conn C.duckdb_connection, overloads []*udf.Function, r *Registration, types *logicalTypes) bool {
	name := types.names.add(overloads[0].Name)
	set := C.pt_create_aggregate_function_set(name)
	defer C.pt_destroy_aggregate_function_set(&set)
	for _, f := range overloads {
		fn, made := newFunction(f, r), C.pt_create_aggregate_function()
		defer C.pt_destroy_aggregate_function(&made)
		C.pt_attach_aggregate(made, newBox(fn), C.idx_t(fn.aggregator.SlotSize()), C.bool(fn.aggregator.OnHeap()))
		C.pt_aggregate_function_set_name(made, name)
		for _, t := range fn.params {
			C.pt_aggregate_function_add_parameter(made, types.add(t))
		}
		C.pt_aggregate_function_set_return_type(made, types.add(fn.result))
		if f.Special || f.AnswersEmpty {
			C.pt_aggregate_function_set_special_handling(made)
		}
		if C.pt_add_aggregate_function_to_set(set, made) != 0 {
			return false
		}
	}
	return types.err == nil && C.pt_register_aggregate_function_set(conn, set) == 0
}
