package capi

// #include "bridge.h"
import "C"

import (
	"context"
	"runtime/cgo"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/udf"
)

// Queries returns the context of the query that a connection is running, or nil.
type Queries func(connection uint64) context.Context

func registerTable(conn C.duckdb_connection, f *udf.Function, r *Registration, types *logicalTypes) bool {
	fn, made := newFunction(f, r), C.pt_create_table_function()
	defer C.pt_destroy_table_function(&made)
	C.pt_attach_table(made, newBox(fn))
	C.pt_table_function_set_name(made, types.names.add(f.Name))
	for i, t := range fn.params {
		if p := f.Params[i]; p.Named {
			C.pt_table_function_add_named_parameter(made, types.names.add(p.Name), types.add(t))
		} else {
			C.pt_table_function_add_parameter(made, types.add(t))
		}
	}
	return types.err == nil && C.pt_register_table_function(conn, made) == 0
}

// binding is one bind of a table function.
type binding struct {
	*udf.Binding
	fn     *function
	client C.duckdb_client_context // does not own the connection
	types  []*column.Type
}

func (b *binding) release() { C.pt_destroy_client_context(&b.client) }

func (b *binding) scope() *udf.Scope {
	connection := uint64(C.pt_client_context_get_connection_id(b.client))
	return &udf.Scope{
		OpenFile: func(path string) (udf.File, error) { return openFile(b.client, path) },
		Query: func() context.Context {
			if b.fn.queries != nil {
				if ctx := b.fn.queries(connection); ctx != nil {
					return ctx
				}
			}
			return context.Background()
		},
	}
}

//export pintailBind
func pintailBind(handle C.uintptr_t, info C.duckdb_bind_info) *C.char {
	var client C.duckdb_client_context
	C.pt_table_function_get_client_context(info, &client)
	b := &binding{fn: cgo.Handle(handle).Value().(*function), client: client}
	C.pt_attach_binding(info, newBox(b))
	return toC(b.fn.Guard(func() error { return b.bind(info) }))
}

func (b *binding) bind(info C.duckdb_bind_info) (err error) {
	var r reader
	defer r.reset()
	var types logicalTypes
	defer types.free()
	args := make([]*column.Column, len(b.fn.Params))
	for i, p := range b.fn.Params {
		var value C.duckdb_value
		if !p.Named {
			value = C.pt_bind_get_parameter(info, C.idx_t(i))
		} else if value = C.pt_bind_get_named_parameter(info, types.names.add(p.Name)); value == nil {
			continue
		}
		// Read by its own type, since DuckDB below 2.0 does not cast the elements of a list.
		if args[i], err = r.value(value); err != nil {
			return b.fn.ArgumentError(i, err)
		}
	}
	if b.Binding, err = b.fn.Bind(b.scope(), args, &r.memory); err != nil {
		return err
	}
	for _, c := range b.Columns {
		b.types = append(b.types, storable(c.Type))
		C.pt_bind_add_result_column(info, types.names.add(c.Name), types.add(storable(c.Type)))
	}
	if b.Rows > 0 { // as an estimate only, so that a wrong count cannot give a wrong result
		C.pt_bind_set_cardinality(info, C.idx_t(b.Rows), C.bool(host.cardinalityInverted))
	}
	return types.err
}

// scan is one execution of a binding.
type scan struct {
	*udf.Scan
	positions []int // in the output chunk, of the columns that are the function's
	types     []*column.Type
}

func (s *scan) release() { s.Close() }

//export pintailStartScan
func pintailStartScan(handle C.uintptr_t, info C.duckdb_init_info) *C.char {
	b := cgo.Handle(handle).Value().(*binding)
	return toC(b.fn.Guard(func() (err error) {
		s := new(scan)
		var wanted []int
		for position := range C.pt_init_get_column_count(info) {
			if i := C.pt_init_get_column_index(info, position); i < C.idx_t(len(b.types)) { // others are virtual
				wanted, s.positions, s.types = append(wanted, int(i)), append(s.positions, int(position)), append(s.types, b.types[i])
			}
		}
		if s.Scan, err = b.Start(wanted); err != nil {
			return err
		}
		C.pt_attach_scan(info, newBox(s))
		C.pt_init_set_max_threads(info, C.idx_t(max(1, s.Parts())))
		return nil
	}))
}

// worker is the part of a scan that one of DuckDB's tasks runs.
type worker struct {
	*udf.Worker
	sinks  []sink
	out    udf.Output
	memory column.Memory
}

func newWorker(s *scan) *worker {
	w := &worker{Worker: s.NewWorker(), sinks: make([]sink, len(s.types))}
	w.out = udf.Output{Capacity: host.batchRows, Memory: &w.memory}
	for k, t := range s.types {
		w.sinks[k] = sink{t: t, memory: &w.memory}
		w.out.Sinks = append(w.out.Sinks, &w.sinks[k])
	}
	return w
}

func (w *worker) release() {
	w.Close()
	for k := range w.sinks {
		w.sinks[k].lease.drop()
	}
}

//export pintailRead
func pintailRead(scanHandle C.uintptr_t, workerHandle *C.uintptr_t, columns *C.pt_vector, count C.idx_t, rows *C.idx_t) *C.char {
	s := cgo.Handle(scanHandle).Value().(*scan)
	if *workerHandle == 0 {
		*workerHandle = newHandle(newWorker(s))
	}
	w := cgo.Handle(*workerHandle).Value().(*worker)
	w.memory.Reset()
	for k, position := range s.positions {
		w.sinks[k].vector = unsafe.Slice(columns, count)[position]
	}
	n, err := w.Read(&w.out)
	*rows = C.idx_t(n)
	return toC(err)
}
