package sqltests

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/internal/sqltext"
)

// Embedded returns the engine that is linked into this program. It registers defs in every
// database that it opens.
func Embedded(defs ...ext.Def) Engine { return &embedded{defs: defs} }

type embedded struct {
	defs         []ext.Def
	namesAreFree atomic.Bool // one database has taken defs, so the next need not look for clashes
}

func (e *embedded) Open(ctx context.Context, path string, settings map[string]string) (Database, error) {
	db, err := sqltext.Open(path, settings)
	if err != nil {
		return nil, err
	}
	if e.namesAreFree.Load() {
		err = db.RegisterUnchecked(ctx, e.defs)
	} else if len(e.defs) > 0 {
		err = duck.Register(ctx, db.DB, e.defs...)
		e.namesAreFree.Store(err == nil)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return embeddedDatabase{db}, nil
}

type embeddedDatabase struct{ *sqltext.DB }

func (embeddedDatabase) Host() Host { return Host{Version: mapping.LibraryVersion()} }

func (d embeddedDatabase) Connect(ctx context.Context) (Conn, error) {
	conn, err := d.DB.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return embeddedConn{conn}, nil
}

type embeddedConn struct{ *sqltext.Conn }

func (c embeddedConn) Exec(ctx context.Context, sql string) error {
	return c.run(ctx, sql, nil)
}

// generating is held while dbgen or dsdgen runs. They keep their state in globals, so two at once
// crash the process even in different databases.
var generating sync.Mutex

func (c embeddedConn) run(ctx context.Context, sql string, read func(*sqltext.Result) error) error {
	if lower := strings.ToLower(sql); strings.Contains(lower, "dbgen") || strings.Contains(lower, "dsdgen") {
		generating.Lock()
		defer generating.Unlock()
	}
	err := c.Run(ctx, sql, read)
	if err == nil || ctx.Err() != nil {
		return err
	}
	return SQLError(err.Error())
}

func (c embeddedConn) Query(ctx context.Context, sql string) (*Result, error) {
	result := &Result{}
	return result, c.run(ctx, sql, result.read)
}

func (r *Result) read(rows *sqltext.Result) error {
	for _, column := range rows.Columns {
		r.Columns = append(r.Columns, column.Kind)
	}
	for {
		batch, err := rows.Next()
		if err == nil {
			r.Values, err = appendValues(r.Values, batch)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// appendValues closes batch after copying its text, into one block for each chunk.
func appendValues(values []string, batch *sqltext.Batch) ([]string, error) {
	defer batch.Close()
	chunks, err := batch.Render()
	var text []byte
	var ends []int
	for _, chunk := range chunks {
		text, ends = text[:0], ends[:0]
		for row := range chunk.Rows {
			for i := range chunk.Vectors {
				if vector := &chunk.Vectors[i]; vector.IsNull(row) {
					text = append(text, null...)
				} else {
					text = append(text, vector.Text(row)...)
				}
				ends = append(ends, len(text))
			}
		}
		block, start := string(text), 0
		for _, end := range ends {
			values, start = append(values, block[start:end]), end
		}
	}
	return values, err
}
