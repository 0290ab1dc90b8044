package duck

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/internal/capi"
	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/linked"
	"github.com/pintail-go/pintail/internal/sqlsplit"
	"github.com/pintail-go/pintail/internal/udf"
)

// Querier is a *sql.DB or a *sql.Conn. To query within a transaction, begin it on a
// *sql.Conn and pass that.
//
// Where waiting for the connection could be waiting for oneself, a query fails after
// a second: inside a function, and while the only connection is in a [Batches] loop.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	PingContext(ctx context.Context) error
}

// reentryPatience is how long a function that DuckDB is running waits for a
// connection, which may be the very one that is waiting for the function.
const reentryPatience = time.Second

var errReentry = errors.New("duck: the connection is busy, probably with the query that this code is part of; use another connection")

// streaming holds each *sql.Conn whose result is being read by the user's code.
var streaming sync.Map

type insideQueryKey struct{}

// insideQuery reports whether the caller is a function that DuckDB is running.
func insideQuery(ctx context.Context) bool {
	return capi.InCallback() || udf.InScope(ctx) || ctx.Value(insideQueryKey{}) != nil
}

func withConn(ctx context.Context, q Querier, use func(linked.Conn) error) error {
	conn, done, err := acquire(ctx, q)
	if err != nil {
		return err
	}
	defer done()
	return conn.Raw(func(driverConn any) error { return linked.With(driverConn, use) })
}

func acquire(ctx context.Context, q Querier) (conn *sql.Conn, done func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	_, isStreaming := streaming.Load(q)
	if db, ok := q.(*sql.DB); ok && isStreaming {
		isStreaming = db.Stats().MaxOpenConnections == 1
	}
	mayDeadlock := isStreaming || insideQuery(ctx)
	if mayDeadlock {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, reentryPatience, errReentry)
		defer cancel()
	}
	switch q := q.(type) {
	case *sql.DB:
		if conn, err = q.Conn(ctx); err != nil {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return nil, nil, err
		}
		return conn, func() { _ = conn.Close() }, nil
	case *sql.Conn:
		if mayDeadlock {
			idle := make(chan error, 1)
			go func() { idle <- q.Raw(func(any) error { return nil }) }()
			select {
			case err := <-idle:
				if err != nil {
					return nil, nil, err
				}
			case <-ctx.Done():
				return nil, nil, context.Cause(ctx)
			}
		}
		return q, func() {}, nil
	}
	return nil, nil, fmt.Errorf("duck: cannot query a %T; pass a *sql.DB or a *sql.Conn", q)
}

// withResult runs a query and lends its result. Cancelling ctx interrupts both.
func withResult(ctx context.Context, q Querier, query string, args []any, streamed bool, use func(*capi.Result) error) error {
	err := withConn(ctx, q, func(conn linked.Conn) error {
		if streamed {
			conn.PrepareToStream()
			if _, already := streaming.LoadOrStore(q, true); !already {
				defer streaming.Delete(q)
			}
		}
		defer interruptOnCancel(ctx, conn.Conn)()
		defer conn.SetContext(ctx)()
		result, closeStatement, err := execute(ctx, conn, query, args, streamed)
		defer closeStatement()
		if err != nil {
			return err
		}
		if streamed {
			defer conn.CloseStream(result)
		} else {
			defer result.Close()
		}
		if err := column.CheckNames(result.Row.Fields); err != nil {
			return fmt.Errorf("duck: the result %w with AS", err)
		}
		return use(result)
	})
	if fromEngine, ok := errors.AsType[*capi.Error](err); ok {
		err = &duckdb.Error{Type: duckdb.ErrorType(fromEngine.Type), Msg: fromEngine.Message}
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, ctx.Err()) {
		return errors.Join(ctx.Err(), err)
	}
	return err
}

// execute runs a query as plain text where it can. DuckDB 2.0 produces the rows of a prepared
// statement on one thread if they must keep their order, but only such a statement streams.
func execute(ctx context.Context, conn linked.Conn, query string, args []any, streamed bool) (_ *capi.Result, closeStatement func(), err error) {
	plain := !streamed && len(args) == 0 && len(sqlsplit.Statements(query)) == 1
	closeStatement = func() {}
	var statement driver.Stmt
	if !plain || strings.ContainsAny(query, "?$") { // it may have parameters that were not given
		if statement, err = prepare(ctx, conn.Driver, query, args); err != nil {
			return nil, closeStatement, err
		}
		closeStatement = func() { _ = statement.Close() }
	}
	var result *capi.Result
	if plain {
		result, err = conn.Query(query)
	} else {
		result, err = linked.Execute(statement, streamed)
	}
	return result, closeStatement, err
}

// interruptOnCancel repeats the interrupt, since DuckDB clears it when a statement starts.
func interruptOnCancel(ctx context.Context, conn capi.Conn) (stop func()) {
	finished, gone := make(chan struct{}), make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(gone)
		for {
			conn.Interrupt()
			select {
			case <-finished:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() {
		if close(finished); !unwatch() {
			<-gone
		}
	}
}

// prepare converts and binds parameters as database/sql would.
func prepare(ctx context.Context, conn *duckdb.Conn, query string, args []any) (driver.Stmt, error) {
	values := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		value := &values[i]
		value.Ordinal, value.Value = i+1, arg
		if named, ok := arg.(sql.NamedArg); ok {
			value.Name, value.Value = named.Name, named.Value
		}
		err := conn.CheckNamedValue(value)
		if errors.Is(err, driver.ErrSkip) {
			value.Value, err = driver.DefaultParameterConverter.ConvertValue(value.Value)
		}
		if err != nil {
			return nil, fmt.Errorf("duck: parameter %d: %w", i+1, err)
		}
	}
	statement, err := conn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if n := statement.NumInput(); n != len(args) {
		err = fmt.Errorf("duck: the query has %d parameters, but %d arguments were given", n, len(args))
	} else {
		err = statement.(*duckdb.Stmt).Bind(values)
	}
	if err != nil {
		return nil, errors.Join(err, statement.Close())
	}
	return statement, nil
}

// eachChunk visits the batches of a result until visit returns false or an error.
func eachChunk(ctx context.Context, result *capi.Result, visit func(*capi.Chunk) (bool, error)) error {
	var chunk capi.Chunk
	defer chunk.Close()
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		more, err := result.Next(&chunk)
		if more {
			more, err = visit(&chunk)
		}
		if !more || err != nil {
			return err
		}
	}
}
