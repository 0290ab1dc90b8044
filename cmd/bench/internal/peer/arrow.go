//go:build duckdb_arrow

package peer

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/duckdb/duckdb-go/v2"
)

// HasArrow reports whether duckdb-go was built with its Arrow interface.
const HasArrow = true

func withArrow(conn *sql.Conn, use func(*duckdb.Arrow) error) error {
	return conn.Raw(func(raw any) error {
		a, err := duckdb.NewArrowFromConn(raw.(driver.Conn))
		if err != nil {
			return err
		}
		return use(a)
	})
}

// Records lends each batch of a query's result to visit.
func Records(ctx context.Context, conn *sql.Conn, query string, visit func(arrow.RecordBatch)) error {
	return withArrow(conn, func(a *duckdb.Arrow) error {
		reader, err := a.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		defer reader.Release()
		for reader.Next() {
			visit(reader.RecordBatch())
		}
		return reader.Err()
	})
}

// View registers a reader as a view that can be read once, until release is called.
func View(conn *sql.Conn, name string, reader array.RecordReader) (release func(), err error) {
	err = withArrow(conn, func(a *duckdb.Arrow) error {
		release, err = a.RegisterView(reader, name)
		return err
	})
	return release, err
}
