package sqltests

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pintail-go/pintail/internal/sqltext"
)

// EngineClock is the embedded engine with a clock that runs while DuckDB works on a file's own SQL.
type EngineClock struct{ total atomic.Int64 }

func (c *EngineClock) Total() time.Duration { return time.Duration(c.total.Load()) }

func (c *EngineClock) addSince(start time.Time) { c.total.Add(int64(time.Since(start))) }

func (c *EngineClock) Open(ctx context.Context, path string, settings map[string]string) (Database, error) {
	defer c.addSince(time.Now())
	db, err := Embedded().Open(ctx, path, settings)
	return timedDatabase{db, c}, err
}

type timedDatabase struct {
	Database
	clock *EngineClock
}

func (d timedDatabase) Connect(ctx context.Context) (Conn, error) {
	defer d.clock.addSince(time.Now())
	conn, err := d.Database.Connect(ctx)
	return timedConn{conn, d.clock}, err
}

func (d timedDatabase) Close() error {
	defer d.clock.addSince(time.Now())
	return d.Database.Close()
}

type timedConn struct {
	Conn
	clock *EngineClock
}

func (c timedConn) Exec(ctx context.Context, sql string) error {
	defer c.clock.addSince(time.Now())
	return c.Conn.Exec(ctx, sql)
}

func (c timedConn) Query(ctx context.Context, sql string) (*Result, error) {
	result, start := &Result{}, time.Now()
	err := c.Conn.(embeddedConn).run(ctx, sql, func(rows *sqltext.Result) error {
		c.clock.addSince(start)
		return result.read(rows)
	})
	return result, err
}
