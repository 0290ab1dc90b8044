package sqltests

import (
	"context"

	"github.com/pintail-go/pintail/internal/sqltext"
)

// Engine opens the databases that test files run on. It is used from several goroutines at once.
type Engine interface {
	// Open opens the database file at path, or a new database in memory when path is empty.
	// The settings are DuckDB's configuration options.
	Open(ctx context.Context, path string, settings map[string]string) (Database, error)
}

// Database is an open database. Its connections are closed before it is.
type Database interface {
	// Connect returns an error that wraps [errors.ErrUnsupported] if the host has no further
	// connection to give; the file is then skipped.
	Connect(ctx context.Context) (Conn, error)
	Host() Host
	Close() error
}

// Host describes the DuckDB behind a [Database], for `skipif`, `onlyif` and `require`.
type Host struct {
	Version string // such as v2.0.1
	Loaded  bool   // the functions under test come from a loaded extension
}

// Conn runs SQL, which may be several statements. When DuckDB rejects the SQL the error is an
// [SQLError]; any other error fails the file even where an error is expected.
type Conn interface {
	Exec(ctx context.Context, sql string) error
	// Query returns the result of the first statement that returns rows, or else of the last.
	Query(ctx context.Context, sql string) (*Result, error)
	Close() error
}

// SQLError is an error message from DuckDB.
type SQLError string

func (e SQLError) Error() string { return string(e) }

// Result is the rows of a query. The runner may change it.
type Result struct {
	Columns []Kind
	// Values holds row after row, each value as DuckDB casts it to VARCHAR, and NULL as "NULL".
	Values []string
}

// Kind tells how a column's values are compared.
type Kind = sqltext.Kind

// The kinds of column. Every type that is not named here is Text.
const (
	Text    = sqltext.Other
	Boolean = sqltext.Boolean
	Integer = sqltext.Integer
	Decimal = sqltext.Decimal
	Float   = sqltext.Float
	Double  = sqltext.Double
)

const null = "NULL"
