package capi

// #include "bridge.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// Conn is a borrowed connection.
type Conn struct{ handle C.duckdb_connection }

// ConnAt wraps a duckdb_connection.
func ConnAt(handle unsafe.Pointer) Conn { return Conn{C.duckdb_connection(handle)} }

// Interrupt asks the running query to stop. It may be called from any goroutine.
func (c Conn) Interrupt() { C.pt_interrupt(c.handle) }

// setting returns the text of a setting, or "" if there is none of that name.
func (c Conn) setting(name string) string {
	var text cStrings
	defer text.free()
	var client C.duckdb_client_context
	C.pt_connection_get_client_context(c.handle, &client)
	defer C.pt_destroy_client_context(&client)
	value := C.pt_client_context_get_config_option(client, text.add(name), nil)
	if value == nil {
		return ""
	}
	defer C.pt_destroy_value(&value)
	return takeString(C.pt_get_varchar(value))
}

// PrepareToStream shrinks the connection's buffer for streamed results, unless the
// user has sized it. With the default, chunks leave the cache before they are read,
// and a stream takes four times as long. The setting stays, but nothing in duckdb-go uses it.
func (c Conn) PrepareToStream() {
	if c.setting("streaming_buffer_size") == "10.0 MiB" && c.setting("lock_configuration") == "false" {
		_ = c.exec("SET SESSION streaming_buffer_size = '512KiB'") // only speed depends on it
	}
}

// CloseStream closes a streamed result. If it was not read to its end, DuckDB
// lets go of the query only when the next one starts, so this starts one.
func (c Conn) CloseStream(r *Result) {
	if r.Close(); !r.ended {
		_ = c.exec("SELECT 1")
	}
}

// ID returns the number that [Queries] knows the connection by.
func (c Conn) ID() uint64 {
	var client C.duckdb_client_context
	C.pt_connection_get_client_context(c.handle, &client)
	defer C.pt_destroy_client_context(&client)
	return uint64(C.pt_client_context_get_connection_id(client))
}

// Error is an error that DuckDB gave for a query.
type Error struct {
	Type    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Result is the result of a query. It must be closed.
type Result struct {
	// Row is a struct of the columns. A column of a type that is not supported has
	// the kind Null, and the reason in Unsupported.
	Row         *column.Type
	Unsupported map[int]error

	handle C.duckdb_result
	ended  bool
}

// Query runs SQL that has no parameters.
func (c Conn) Query(sql string) (*Result, error) {
	var text cStrings
	defer text.free()
	var handle C.duckdb_result
	return newResult(C.pt_query(c.handle, text.add(sql), &handle), &handle)
}

// Execute runs a duckdb_prepared_statement. A streamed result is computed as it
// is read, and dies with the connection's next query.
func Execute(statement unsafe.Pointer, streamed bool) (*Result, error) {
	var handle C.duckdb_result
	if streamed {
		return newResult(C.pt_execute_prepared_streaming(C.duckdb_prepared_statement(statement), &handle), &handle)
	}
	return newResult(C.pt_execute_prepared(C.duckdb_prepared_statement(statement), &handle), &handle)
}

func newResult(state C.duckdb_state, handle *C.duckdb_result) (*Result, error) {
	if err := resultError(handle); err != nil || state != 0 {
		C.pt_destroy_result(handle)
		if err == nil {
			err = &Error{Message: "DuckDB could not run the statement"}
		}
		return nil, err
	}
	r := &Result{Row: column.StructOf(make([]column.Field, C.pt_column_count(handle))), Unsupported: map[int]error{}}
	for i := range r.Row.Fields {
		name := C.GoString(C.pt_column_name(handle, C.idx_t(i)))
		t, err := takeType(C.pt_column_logical_type(handle, C.idx_t(i)), 0)
		if err != nil {
			t, r.Unsupported[i] = column.Named("NULL"), fmt.Errorf("column %q %w", name, err)
		}
		r.Row.Fields[i] = column.Field{Name: name, Type: t}
	}
	r.handle = *handle
	return r, nil
}

func resultError(handle *C.duckdb_result) error {
	if message := C.pt_result_error(handle); message != nil {
		return &Error{int(C.pt_result_error_type(handle)), C.GoString(message)}
	}
	return nil
}

// Rows returns the number of rows of a result that is not streamed.
func (r *Result) Rows() int { return int(C.pt_row_count(&r.handle)) }

// Close frees the result, but not the chunks taken from it.
func (r *Result) Close() { C.pt_destroy_result(&r.handle) }

// Chunk holds one batch of a result at a time. It must be closed.
type Chunk struct {
	reader
	handle  C.duckdb_data_chunk
	vectors []C.pt_vector
	// Rows is a column of structs. It and Memory are valid until the chunk is refilled or closed.
	Rows column.Column
}

// Memory returns scratch space that lives as long as Rows.
func (c *Chunk) Memory() *column.Memory { return &c.memory }

// Close frees the batch. The chunk can be used again.
func (c *Chunk) Close() {
	c.reset()
	if c.handle != nil {
		C.pt_free_chunk(c.handle)
		c.handle = nil
	}
}

// Next puts the next batch in c, or reports false at the end.
func (r *Result) Next(c *Chunk) (ok bool, err error) {
	if c.Close(); r.ended {
		return false, nil // DuckDB would report an error for a second fetch
	}
	if c.handle = C.pt_fetch_chunk(r.handle); c.handle == nil {
		r.ended = true
		return false, resultError(&r.handle)
	}
	err = r.describe(c)
	return err == nil, err
}

// Chunks returns the number of batches of a result that is not streamed.
func (r *Result) Chunks() int { return int(C.pt_result_chunk_count(r.handle)) }

// At puts batch i of a result that is not streamed in c. Goroutines may call it side by
// side, but not beside Next. DuckDB finds the batch by a search that is linear in i.
func (r *Result) At(i int, c *Chunk) error {
	c.Close()
	if c.handle = C.pt_result_get_chunk(r.handle, C.idx_t(i)); c.handle == nil {
		return &Error{Message: "DuckDB could not read its result, probably for want of memory"}
	}
	return r.describe(c)
}

func (r *Result) describe(c *Chunk) error {
	if len(c.vectors) != len(r.Row.Fields) {
		c.vectors = make([]C.pt_vector, len(r.Row.Fields))
	}
	n := int(C.pt_describe_chunk(c.handle, unsafe.SliceData(c.vectors), C.idx_t(len(c.vectors))))
	c.Rows = column.OfChildren(r.Row, nulls.AllValid(n), column.Make[column.Column](&c.memory, len(c.vectors)))
	for i, v := range c.vectors {
		if err := c.describe(&c.Rows.Children[i], v, r.Row.Fields[i].Type, n); err != nil {
			return err
		}
	}
	return nil
}
