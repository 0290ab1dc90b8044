package udf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pintail-go/pintail/internal/column"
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
			feed := startFeed(ctx, f, func() (array.RecordReader, error) { return scan.Open(ctx, i, slices.Clone(wanted)) })
			return &arrowPart{rows: rows, wanted: wanted, pieces: feed, blame: func(err error) error { return blame(i, err) }}, nil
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
			morsels[len(morsels)-1] = append(morsels[len(morsels)-1], piece{batch, described.Children, make([]atomic.Bool, len(rows.all)), lo, hi})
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

// piece is rows lo up to hi of a record batch. If it can be read again, columns
// describes all its columns, and checked tells which have been read without an error.
type piece struct {
	record  arrow.RecordBatch
	columns []column.Column
	checked []atomic.Bool
	lo, hi  int
}

// pieces yields the record batches of a part. Each stays alive until the next is taken.
type pieces interface {
	// next returns io.EOF at the end. Unless told to wait, it may return no rows.
	next(wait bool) (piece, error)
	close() error
}

type storedPieces []piece

func (s *storedPieces) next(bool) (piece, error) {
	if len(*s) == 0 {
		return piece{}, io.EOF
	}
	first := (*s)[0]
	*s = (*s)[1:]
	return first, nil
}

func (*storedPieces) close() error { return nil }

// arrowPart cuts large record batches to DuckDB's size and joins small ones.
type arrowPart struct {
	rows    *arrowRows
	wanted  []int
	pieces  pieces
	blame   func(error) error
	current piece
	columns []*column.Column // of current, by wanted column
}

func (p *arrowPart) advance(wait bool) (err error) {
	if p.current, err = p.pieces.next(wait); err != nil || p.current.record == nil {
		return err
	}
	p.columns = p.columns[:0]
	if p.current.columns != nil {
		for _, i := range p.wanted {
			p.columns = append(p.columns, &p.current.columns[i])
		}
		return nil
	}
	described, err := p.rows.describe(p.current.record, p.wanted, nil)
	if err != nil {
		return p.blame(err)
	}
	for k := range described.Children {
		p.columns = append(p.columns, &described.Children[k])
	}
	return nil
}

func (p *arrowPart) read(out *Output) (n int, err error) {
	for joined := 0; n < out.Capacity && joined < feedBytes; {
		if p.current.lo == p.current.hi {
			if err := p.advance(n == 0); err != nil || p.current.lo == p.current.hi {
				return n, err
			}
			if p.current.hi < out.Capacity && p.current.columns == nil { // from a reader, so not in memory anyway
				joined += recordBytes(p.current.record)
			}
		}
		lo := p.current.lo
		count := min(p.current.hi-lo, out.Capacity-n)
		if n > 0 && p.current.hi-lo >= out.Capacity { // it can be shared if it starts a batch
			break
		}
		for k, c := range p.columns {
			if err := p.write(c, lo, lo+count, out, k, n); err != nil {
				return 0, p.blame(fmt.Errorf("column %q of type %s %w", p.rows.row.Fields[p.wanted[k]].Name, c.Type.Describe(), err))
			}
		}
		if p.current.lo, n = lo+count, n+count; p.current.lo == p.current.hi && p.current.checked != nil {
			for _, i := range p.wanted {
				p.current.checked[i].Store(true)
			}
		}
	}
	return n, nil
}

func (p *arrowPart) write(c *column.Column, lo, hi int, out *Output, k, at int) (err error) {
	defer column.RecoverMalformed(&err)
	rows := c.Slice(lo, hi, out.Memory)
	checked := p.current.checked != nil && p.current.checked[p.wanted[k]].Load()
	if rows.Len == out.Capacity && out.Sinks[k].Share(rows, p.current.record, checked) {
		return nil
	}
	return out.Sinks[k].Write(rows, at)
}

func (p *arrowPart) close() error { return p.pieces.close() }
