package main

import (
	"context"
	"database/sql"
	"errors"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext/duck"
)

// visitor is given each row, and reports whether it wants more.
type visitor func(i int64, s sql.Null[string]) bool

// fetch is one way to read a result.
type fetch struct {
	name string
	read func(ctx context.Context, db *sql.DB, query string, visit visitor) error
}

var fetches = []fetch{{"Query", byQuery}, {"Fetch", byFetch}, {"FetchColumns", byColumns}, {"Batches", byBatches}, {"Records", byRecords}}

// labelled is the columns of every query.
type labelled struct {
	I adapt.Vec[int64]
	S adapt.Vec[string]
}

func (l *labelled) each(visit visitor) bool {
	for row, i := range l.I.Values {
		if !visit(i, sql.Null[string]{V: l.S.Values[row], Valid: !l.S.IsNull(row)}) {
			return false
		}
	}
	return true
}

func byQuery(ctx context.Context, db *sql.DB, query string, visit visitor) (err error) {
	defer func() { // duckdb-go does not always say that the context caused an interrupt
		if cause, ok := errors.AsType[*duckdb.Error](err); ok && cause.Type == duckdb.ErrorTypeInterrupt {
			err = errors.Join(err, ctx.Err())
		}
	}()
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	for more := true; more && rows.Next(); {
		var i int64
		var s sql.Null[string]
		err = rows.Scan(&i, &s)
		more = err == nil && visit(i, s)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

func byFetch(ctx context.Context, db *sql.DB, query string, visit visitor) error {
	all, err := duck.Fetch[labelled](ctx, db, query)
	all.each(visit)
	return err
}

func byColumns(ctx context.Context, db *sql.DB, query string, visit visitor) error {
	columns, err := duck.FetchColumns(ctx, db, query)
	if err == nil {
		(&labelled{columns["i"].(adapt.Vec[int64]), columns["s"].(adapt.Vec[string])}).each(visit)
	}
	return err
}

func byBatches(ctx context.Context, db *sql.DB, query string, visit visitor) error {
	for batch, err := range duck.Batches[labelled](ctx, db, query) {
		if err != nil || !batch.each(visit) {
			return err
		}
	}
	return nil
}

func byRecords(ctx context.Context, db *sql.DB, query string, visit visitor) error {
	reader, err := duck.Records(ctx, db, query)
	if err != nil {
		return err
	}
	defer reader.Release()
	for more := true; more && reader.Next(); {
		var batch labelled
		if err := adapt.Bind(reader.RecordBatch(), &batch); err != nil {
			return err
		}
		more = batch.each(visit)
		adapt.Release(&batch)
	}
	return reader.Err()
}
