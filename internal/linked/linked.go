// Package linked connects package capi to the DuckDB that duckdb-go links.
package linked

/*
#cgo CFLAGS: -I${SRCDIR}/../capi
void *const *pt_linked_functions(void);
*/
import "C"

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/pintail-go/pintail/internal/capi"
)

func init() { capi.UseLinked(unsafe.Pointer(C.pt_linked_functions())) }

// Conn is a connection of duckdb-go, borrowed within sql.Conn.Raw.
type Conn struct {
	capi.Conn
	Driver *duckdb.Conn
}

// With lends the connection that sql.Conn.Raw has passed.
func With(driverConn any, use func(Conn) error) error {
	conn, ok := driverConn.(*duckdb.Conn)
	if !ok {
		return fmt.Errorf("the database's driver gives a %T, not a connection of github.com/duckdb/duckdb-go/v2", driverConn)
	}
	return duckdb.WithNativeConnection(conn, func(native mapping.Connection) error {
		return use(Conn{capi.ConnAt(native.Ptr), conn})
	})
}

// private returns the address of an unexported field of type T, or nil.
//
// duckdb-go lends neither its statements nor its queries' contexts. Reading them
// keeps parameters and cancellation exactly as they are in database/sql. The
// fields are found by type, and tests fail if a new version lacks them.
func private[T any](structure reflect.Value) *T {
	for field, value := range structure.Elem().Fields() {
		if field.Type == reflect.TypeFor[T]() {
			return (*T)(value.Addr().UnsafePointer())
		}
	}
	return nil
}

// contexts returns the map in which duckdb-go keeps the context of each connection's running query.
func (c Conn) contexts() *sync.Map {
	for field, value := range reflect.ValueOf(c.Driver).Elem().Fields() {
		if t := field.Type; t.Kind() == reflect.Pointer && t.Elem().Name() == "contextStore" && !value.IsNil() {
			if contexts := private[sync.Map](value); contexts != nil {
				return contexts
			}
		}
	}
	return new(sync.Map)
}

// Queries returns the contexts of the queries of the connection's pool.
func (c Conn) Queries() capi.Queries {
	contexts := c.contexts()
	return func(connection uint64) context.Context {
		stored, _ := contexts.Load(connection)
		ctx, _ := stored.(context.Context)
		return ctx
	}
}

// SetContext makes ctx that of the connection's query, for Queries, until clear is called.
func (c Conn) SetContext(ctx context.Context) (clear func()) {
	contexts, id := c.contexts(), c.ID()
	contexts.Store(id, ctx)
	return func() { contexts.Delete(id) }
}

// Execute runs a statement of duckdb-go whose parameters are bound.
func Execute(statement driver.Stmt, streamed bool) (*capi.Result, error) {
	native := private[*mapping.PreparedStatement](reflect.ValueOf(statement))
	if native == nil || *native == nil {
		return nil, errors.New("this version of duckdb-go is not supported: its statements have changed")
	}
	return capi.Execute((*native).Ptr, streamed)
}
