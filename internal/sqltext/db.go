// Package sqltext runs statements on the embedded DuckDB and gives their values as DuckDB's own
// text. It serves `pintail sql` and the sqllogictest runner.
//
// A statement runs exactly as written. Its result's vectors are then handed, without a copy, to
// a second query that casts them to VARCHAR; see render.go.
package sqltext

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2"
)

// DB is an open database.
type DB struct {
	*sql.DB
	renderers func() (*rendererPool, error) // for types that only this database can cast
}

// Open opens the database file at path, or a new database in memory when path is empty.
func Open(path string, settings map[string]string) (*DB, error) {
	if _, err := url.Parse(path); path != ":memory:" && err != nil || strings.ContainsAny(path, "?#") {
		return nil, fmt.Errorf("cannot open %s: the driver reads a path as a URL, where ?, # and %% have a meaning; rename the file", path)
	}
	query := url.Values{}
	for name, value := range settings {
		query.Set(name, value)
	}
	connector, err := duckdb.NewConnector(path+"?"+query.Encode(), nil)
	if err != nil {
		if cause, ok := errors.AsType[*duckdb.Error](err); ok {
			return nil, cause
		}
		return nil, err
	}
	db := &DB{DB: sql.OpenDB(connector)}
	// A connection that was closed must end its transaction and drop its temporary objects.
	db.SetMaxIdleConns(0)
	db.renderers = sync.OnceValues(func() (*rendererPool, error) { return newRendererPool(db, 0) })
	return db, nil
}

// Conn is a connection. Only Progress may be called while a statement runs.
type Conn struct {
	*sql.Conn
	db *DB

	mu      sync.Mutex
	running bindings.Connection // zero between statements
}

// Connect opens a connection, which must be closed before the database is.
func (db *DB) Connect(ctx context.Context) (*Conn, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &Conn{Conn: conn, db: db}, nil
}

// Run runs a script to its end and then calls read, unless it is nil, with the result of the
// first statement that returns rows, or else of the last. An error's text is DuckDB's own.
func (c *Conn) Run(ctx context.Context, script string, read func(*Result) error) error {
	if err := checkText(script); err != nil {
		return err
	}
	return c.native(ctx, func(conn bindings.Connection) error {
		var result bindings.Result
		defer bindings.DestroyResult(&result)
		if bindings.Query(conn, script, &result) == bindings.StateError {
			return errors.New(bindings.ResultError(&result))
		}
		if read == nil {
			return nil
		}
		return c.readResult(conn, &result, read)
	})
}

// Stream runs one statement and, if it returns rows, calls read while they are being produced.
func (c *Conn) Stream(ctx context.Context, statement string, read func(*Result) error) error {
	return c.eachPart(ctx, statement, func(conn bindings.Connection, part bindings.PreparedStatement) error {
		var result bindings.Result
		defer bindings.DestroyResult(&result)
		if bindings.ExecutePreparedStreaming(part, &result) == bindings.StateError {
			return errors.New(bindings.ResultError(&result))
		}
		if bindings.ResultReturnType(result) != bindings.ResultTypeQueryResult {
			return nil
		}
		return c.readResult(conn, &result, read)
	})
}

// IsSelect reports, without running it, whether statement is a valid SELECT.
func (c *Conn) IsSelect(ctx context.Context, statement string) bool {
	isSelect := false
	err := c.native(ctx, func(conn bindings.Connection) error {
		var prepared bindings.PreparedStatement
		defer bindings.DestroyPrepare(&prepared)
		isSelect = bindings.Prepare(conn, statement, &prepared) == bindings.StateSuccess &&
			bindings.PreparedStatementType(prepared) == bindings.StatementTypeSelect
		return nil
	})
	return err == nil && isSelect
}

// eachPart prepares, one after another, the statements that DuckDB expands statement into: a
// PIVOT, for one, first creates a type.
func (c *Conn) eachPart(ctx context.Context, statement string, run func(bindings.Connection, bindings.PreparedStatement) error) error {
	if err := checkText(statement); err != nil {
		return err
	}
	return c.native(ctx, func(conn bindings.Connection) error {
		var parts bindings.ExtractedStatements
		defer bindings.DestroyExtracted(&parts)
		count := bindings.ExtractStatements(conn, statement, &parts)
		if message := bindings.ExtractStatementsError(parts); message != "" {
			return errors.New(message)
		}
		var err error
		for i := bindings.IdxT(0); i < count && err == nil; i++ {
			var part bindings.PreparedStatement
			if bindings.PrepareExtractedStatement(conn, parts, i, &part) == bindings.StateError {
				err = errors.New(bindings.PrepareError(part))
			} else {
				err = run(conn, part)
			}
			bindings.DestroyPrepare(&part)
		}
		return err
	})
}

// Progress returns how much of the running statement is done, from 0 to 100, or a negative number
// when that is not known. The setting enable_progress_bar must be on.
func (c *Conn) Progress() float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running.Ptr == nil {
		return -1
	}
	progress := bindings.QueryProgress(c.running)
	percent, _, _ := bindings.QueryProgressTypeMembers(&progress)
	return percent
}

// native lends the C connection to use, and interrupts it when ctx ends.
func (c *Conn) native(ctx context.Context, use func(bindings.Connection) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := c.Raw(func(driverConn any) error {
		return duckdb.WithNativeConnection(driverConn.(*duckdb.Conn), func(conn bindings.Connection) error {
			c.setRunning(conn)
			defer c.setRunning(bindings.Connection{})
			defer context.AfterFunc(ctx, func() {
				// DuckDB forgets an interrupt when it starts a statement, so repeat it.
				for c.interrupt() {
					time.Sleep(10 * time.Millisecond)
				}
			})()
			return use(conn)
		})
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *Conn) setRunning(conn bindings.Connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = conn
}

func (c *Conn) interrupt() (running bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running.Ptr != nil {
		bindings.Interrupt(c.running)
	}
	return c.running.Ptr != nil
}

// checkText refuses SQL that the C API would silently cut short.
func checkText(script string) error {
	if strings.Contains(script, "\x00") {
		return errors.New("the SQL holds a NUL byte; save it as UTF-8, and write that character as chr(0)")
	}
	return nil
}
