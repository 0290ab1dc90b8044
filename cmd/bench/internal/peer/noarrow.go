//go:build !duckdb_arrow

package peer

import (
	"context"
	"database/sql"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// HasArrow reports whether duckdb-go was built with its Arrow interface.
const HasArrow = false

// Records returns [ErrNoArrow].
func Records(context.Context, *sql.Conn, string, func(arrow.RecordBatch)) error { return ErrNoArrow }

// View returns [ErrNoArrow].
func View(*sql.Conn, string, array.RecordReader) (release func(), err error) { return nil, ErrNoArrow }

// RegisterConverting returns [ErrNoArrow].
func RegisterConverting(*sql.Conn, string, *arrow.Schema, func(arrow.RecordBatch) (arrow.Array, error)) (release func(), err error) {
	return nil, ErrNoArrow
}
