package sqltext

import (
	"context"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/internal/capi"
	"github.com/pintail-go/pintail/internal/linked"
	"github.com/pintail-go/pintail/internal/udf"
)

// RegisterUnchecked is duck.Register for functions whose names DuckDB is known not to have.
// Looking them up takes several times as long as opening a database.
func (db *DB) RegisterUnchecked(ctx context.Context, defs []ext.Def) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driverConn any) error {
		return linked.With(driverConn, func(conn linked.Conn) error {
			return conn.Register(capi.Registration{Specs: udf.Specs(defs), Queries: conn.Queries(), NamesAreFree: true})
		})
	})
}
