// Package duck runs Go functions in a DuckDB that is embedded through
// github.com/duckdb/duckdb-go/v2, and reads query results as columns.
// Importing it registers the "duckdb" driver.
package duck

import (
	"context"
	"database/sql"
	"errors"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/internal/capi"
	"github.com/pintail-go/pintail/internal/linked"
	"github.com/pintail-go/pintail/internal/udf"
)

// Register adds functions to a database, for every connection, until it is closed.
// It adds all of them, or none and an error that lists every problem. A name that
// the database already has is refused, so overloads must come in one call.
// A transaction that is already open does not see the new functions.
func Register(ctx context.Context, db *sql.DB, defs ...ext.Def) error {
	if db == nil {
		return errors.New("duck: the database is nil")
	}
	return withConn(ctx, db, func(conn linked.Conn) error {
		return conn.Register(capi.Registration{Specs: udf.Specs(defs), Queries: conn.Queries(), Tracker: conn.Tracker(db)})
	})
}
