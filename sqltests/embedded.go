package sqltests

import (
	"context"
	"errors"
	"io"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
	"github.com/pintail-go/pintail/internal/sqltext"
)

// Embedded returns the engine that is linked into this program. It registers defs in every
// database that it opens.
func Embedded(defs ...ext.Def) Engine { return embedded{defs} }

type embedded struct{ defs []ext.Def }

func (e embedded) Open(ctx context.Context, path string, settings map[string]string) (Database, error) {
	db, err := sqltext.Open(path, settings)
	if err != nil {
		return nil, err
	}
	if len(e.defs) > 0 {
		if err := duck.Register(ctx, db.DB, e.defs...); err != nil {
			return nil, errors.Join(err, db.Close())
		}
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
	return asSQLError(ctx, c.Run(ctx, sql, nil))
}

func (c embeddedConn) Query(ctx context.Context, sql string) (*Result, error) {
	result := &Result{}
	err := c.Run(ctx, sql, func(rows *sqltext.Result) error {
		for _, column := range rows.Columns {
			result.Columns = append(result.Columns, column.Kind)
		}
		for {
			batch, err := rows.Next()
			if err == nil {
				result.Values, err = appendValues(result.Values, batch)
			}
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
	return result, asSQLError(ctx, err)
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

func asSQLError(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return SQLError(err.Error())
}
