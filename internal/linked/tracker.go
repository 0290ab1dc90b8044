package linked

import (
	"cmp"
	"context"
	"database/sql"
	"reflect"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/pintail-go/pintail/internal/udf"
)

// tracker follows the queries of one pool through duckdb-go's map of their contexts.
// An entry is there from before a query starts until after it ends.
type tracker struct {
	contexts *sync.Map
	pool     weak.Pointer[sql.DB] // DuckDB holds the tracker, and must not keep the pool alive
}

// Tracker returns a tracker for the pool that c belongs to.
func (c Conn) Tracker(pool *sql.DB) udf.Tracker { return &tracker{c.contexts(), weak.Make(pool)} }

// query stands in the map for a query's context, which the next query may have too.
type query struct {
	context.Context
	contexts   *sync.Map
	connection uint64
}

func (q *query) Ended() bool {
	stored, _ := q.contexts.Load(q.connection)
	return stored != any(q)
}

func (t *tracker) Running() (running []udf.Query) {
	for key, stored := range t.contexts.Range {
		if q, ok := stored.(*query); ok {
			running = append(running, q)
			continue
		}
		connection, isID := key.(uint64)
		ctx, isContext := stored.(context.Context)
		if !isID || !isContext || !reflect.ValueOf(stored).Comparable() {
			return nil
		}
		// If the swap fails, that query has ended or another thread has marked it.
		t.contexts.CompareAndSwap(key, stored, &query{ctx, t.contexts, connection})
		stored, _ = t.contexts.Load(key)
		if q, ok := stored.(*query); ok {
			running = append(running, q)
		}
	}
	slices.SortFunc(running, func(a, b udf.Query) int { return cmp.Compare(a.(*query).connection, b.(*query).connection) })
	return running
}

// SeesAll compares the database's connections with the pool's, since a second
// sql.Open of the same file shares the database but not the map.
func (t *tracker) SeesAll() bool {
	pool := t.pool.Value()
	if pool == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return false
	}
	defer conn.Close()
	var connections int
	before := pool.Stats()
	err = conn.QueryRowContext(ctx, "FROM system.main.duckdb_connection_count()").Scan(&connections)
	after := pool.Stats()
	steady := before.OpenConnections == after.OpenConnections && before.MaxIdleClosed == after.MaxIdleClosed
	return err == nil && steady && connections == after.OpenConnections
}
