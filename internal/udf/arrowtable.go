package udf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// ArrowScan is what a table function on Arrow values returns for its arguments.
type ArrowScan struct {
	Schema *arrow.Schema
	Parts  int
	Rows   int64
	Open   func(ctx context.Context, part int, columns []int) (array.RecordReader, error)
	Origin func(part int) string
}

// DefineArrowSource completes f as a table function that reads record batches.
func DefineArrowSource[A any](f *Function, defaults A, bind func(context.Context, A) (ArrowScan, error)) error {
	return defineTable(f, defaults, func(ctx context.Context, args A) (*source, error) {
		var scan ArrowScan
		if _, err := f.aside(func() (err error) { scan, err = bind(ctx, args); return err }); err != nil {
			return nil, err
		}
		blame := func(part int, err error) error {
			if scan.Origin == nil {
				return err
			}
			return fmt.Errorf("%s: %w", scan.Origin(part), err)
		}
		rows, err := newArrowRows(scan.Schema)
		if err != nil {
			if scan.Parts > 0 {
				err = blame(0, err)
			}
			return nil, err
		}
		return newSource(rows.stored.Fields, scan.Parts, scan.Rows, scan.Open != nil, func(ctx context.Context, i int, wanted []int) (part, error) {
			p := &arrowPart{rows: rows, wanted: wanted, blame: func(err error) error { return blame(i, err) }}
			p.pieces = &openReader{ctx: ctx, open: func() (array.RecordReader, error) { return scan.Open(ctx, i, slices.Clone(wanted)) }}
			if !f.NeverPulls {
				p.pieces = startFeed(ctx, f, p.pieces)
			}
			return p, nil
		})
	})
}

// DefineArrowStream completes f as a table function that reads one reader, once.
// All registrations of the reader share used.
func DefineArrowStream(f *Function, reader array.RecordReader, used *atomic.Bool) error {
	if reader == nil {
		return errors.New("the reader is nil")
	}
	scan := ArrowScan{Schema: reader.Schema(), Parts: 1, Open: func(context.Context, int, []int) (array.RecordReader, error) {
		if used.Swap(true) {
			return nil, errors.New("the stream has been read already; store it in a table, or use ext.ArrowTable or ext.ArrowSource")
		}
		reader.Retain()
		return reader, nil
	}}
	rows, err := newArrowRows(scan.Schema)
	if err != nil {
		return err
	}
	f.Result, f.Acquire = rows.stored, func() func() {
		reader.Retain()
		return func() { _, _ = f.aside(func() error { reader.Release(); return nil }) }
	}
	return DefineArrowSource(f, struct{}{}, func(context.Context, struct{}) (ArrowScan, error) { return scan, nil })
}

// morselRows is about how many rows of an ArrowTable make one part: a row group of DuckDB's.
const morselRows = 60 * 2048

// DefineArrowTable completes f as a table function over batches in memory.
func DefineArrowTable(f *Function, batches []arrow.RecordBatch) error {
	if len(batches) == 0 || slices.Contains(batches, nil) {
		return errors.New("needs at least one record batch, for its schema, and none that is nil; a batch may have no rows")
	}
	rows, err := newArrowRows(batches[0].Schema())
	if err != nil {
		return err
	}
	morsels, room, total := [][]piece{nil}, morselRows, int64(0)
	for i, batch := range batches {
		described, err := rows.describe(batch, rows.all, nil)
		if err == nil && int(batch.NumCols()) != len(rows.all) {
			err = fmt.Errorf("has %d columns, but the first has %d", batch.NumCols(), len(rows.all))
		}
		if err != nil {
			return fmt.Errorf("batch %d: %w", i, err)
		}
		for lo := 0; lo < described.Len; {
			if room <= 0 {
				morsels, room = append(morsels, nil), morselRows
			}
			hi := min(described.Len, lo+morselRows)
			morsels[len(morsels)-1] = append(morsels[len(morsels)-1], piece{batch, described.Children, make([]atomic.Bool, len(rows.all)), lo, hi, rowBytes(batch)})
			room, lo = room-(hi-lo), hi
		}
		total += batch.NumRows()
	}
	f.Result, f.Acquire = rows.stored, func() func() {
		for _, batch := range batches {
			batch.Retain()
		}
		return func() {
			for _, batch := range batches {
				batch.Release()
			}
		}
	}
	return defineTable(f, struct{}{}, func(context.Context, struct{}) (*source, error) {
		return newSource(rows.stored.Fields, len(morsels), total, true, func(_ context.Context, i int, wanted []int) (part, error) {
			stored := storedPieces(morsels[i])
			return &arrowPart{rows: rows, wanted: wanted, pieces: &stored, blame: func(err error) error { return err }}, nil
		})
	})
}
