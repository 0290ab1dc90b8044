package peer

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/pintail-go/pintail/internal/column"
)

func withNative(conn *sql.Conn, use func(mapping.Connection) error) error {
	return conn.Raw(func(raw any) error { return duckdb.WithNativeConnection(raw.(driver.Conn), use) })
}

func registerScalar(conn mapping.Connection, name string, arguments int, parameter, result mapping.LogicalType, info, callback unsafe.Pointer) error {
	function := mapping.CreateScalarFunction()
	defer mapping.DestroyScalarFunction(&function)
	mapping.ScalarFunctionSetName(function, name)
	for range arguments {
		mapping.ScalarFunctionAddParameter(function, parameter)
	}
	mapping.ScalarFunctionSetReturnType(function, result)
	mapping.ScalarFunctionSetExtraInfo(function, info, nil)
	mapping.ScalarFunctionSetFunction(function, callback)
	if mapping.RegisterScalarFunction(conn, function) == mapping.StateError {
		return fmt.Errorf("DuckDB refused the function %s", name)
	}
	return nil
}

func withResult(conn *sql.Conn, query string, use func(mapping.Result)) error {
	return withNative(conn, func(native mapping.Connection) error {
		var result mapping.Result
		defer mapping.DestroyResult(&result)
		if mapping.Query(native, query, &result) == mapping.StateError {
			return errors.New(mapping.ResultError(&result))
		}
		use(result)
		return nil
	})
}

// Discard runs a query and reads none of its result.
func Discard(conn *sql.Conn, query string) error {
	return withResult(conn, query, func(mapping.Result) {})
}

// Drain does the least that fetching a result takes: it runs the query, has DuckDB hand over each
// chunk, and writes the chunk's share of a new block from a buffer in cache, on so many goroutines.
func Drain(conn *sql.Conn, query string, goroutines, size int) error {
	return withResult(conn, query, func(result mapping.Result) {
		chunks, dst := int(mapping.ResultChunkCount(result)), (*column.Memory)(nil).Lasting(size) //nolint:staticcheck // the only way to fetch side by side
		var next atomic.Int64
		drain := func() {
			for i := int(next.Add(1) - 1); i < chunks; i = int(next.Add(1) - 1) {
				chunk := mapping.ResultGetChunk(result, mapping.IdxT(i))
				for share := dst[len(dst)*i/chunks : len(dst)*(i+1)/chunks]; len(share) > 0; {
					share = share[copy(share, inCache[:]):]
				}
				mapping.DestroyDataChunk(&chunk)
			}
		}
		var group sync.WaitGroup
		for range min(goroutines, chunks) - 1 {
			group.Go(drain)
		}
		drain()
		group.Wait()
	})
}

// DrainStream streams a result and reads none of its chunks.
func DrainStream(conn *sql.Conn, query string) error {
	return withNative(conn, func(native mapping.Connection) error {
		var statement mapping.PreparedStatement
		var result mapping.Result
		defer mapping.DestroyPrepare(&statement)
		defer mapping.DestroyResult(&result)
		if mapping.Prepare(native, query, &statement) == mapping.StateError {
			return errors.New(mapping.PrepareError(statement))
		}
		bindings.ExecutePreparedStreaming(statement, &result)
		for chunk := bindings.FetchChunk(result); chunk.Ptr != nil; chunk = bindings.FetchChunk(result) {
			mapping.DestroyDataChunk(&chunk)
		}
		if message := mapping.ResultError(&result); message != "" {
			return errors.New(message)
		}
		return nil
	})
}

var inCache [16 << 10]byte
