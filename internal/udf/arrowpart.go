package udf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pintail-go/pintail/internal/column"
)

// piece is rows lo up to hi of a record batch. If it can be read again, columns
// describes all its columns, and checked tells which have been read without an error.
type piece struct {
	record   arrow.RecordBatch
	columns  []column.Column
	checked  []atomic.Bool
	lo, hi   int
	rowBytes int
}

func rowBytes(record arrow.RecordBatch) (n int) {
	for _, array := range record.Columns() {
		n += ownBytes(array.Data())
	}
	return n / max(1, int(record.NumRows()))
}

// ownBytes leaves out what batches share: dictionaries, and the arrays that they are slices of.
func ownBytes(data arrow.ArrayData) (n int) {
	if data.Offset() > 0 {
		return 0
	}
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			n += buffer.Len()
		}
	}
	for _, child := range data.Children() {
		n += ownBytes(child)
	}
	return n
}

// pieces yields the record batches of a part. Each stays alive until the next is taken.
type pieces interface {
	// next returns io.EOF at the end. It may return no rows, as it does rather than wait unless told to.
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

// openReader is the batches of a RecordReader, which it opens when the first is wanted.
type openReader struct {
	ctx    context.Context
	open   func() (array.RecordReader, error)
	reader array.RecordReader
}

// next returns io.EOF only at the true end.
func (r *openReader) next(bool) (piece, error) {
	if r.reader == nil {
		reader, err := r.open()
		if err == nil && reader == nil {
			err = errNoReader
		}
		if err != nil {
			return piece{}, errors.Join(err)
		}
		r.reader = reader
	}
	// After a panic in Next it is not released, since Arrow's readers would release their last batch twice.
	reader := r.reader
	r.reader = nil
	more := reader.Next()
	if r.reader = reader; !more {
		return piece{}, cmp.Or(errors.Join(reader.Err(), r.ctx.Err()), io.EOF)
	}
	record := reader.RecordBatch()
	if record == nil {
		return piece{}, nil
	}
	return piece{record: record, hi: int(record.NumRows()), rowBytes: rowBytes(record)}, nil
}

func (r *openReader) close() error {
	if r.reader != nil {
		r.reader.Release()
	}
	return nil
}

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

// aloneBytes is the size from which rows are worth a batch of their own, which can be lent, however few they are.
const aloneBytes = 256 << 10

// cachedBytes is the largest record batch that is taken to be in cache.
const cachedBytes = 2 << 20

func (p *arrowPart) read(out *Output) (n int, err error) {
	for joined, alone := 0, false; n < out.Capacity && joined < feedBytes && !alone; {
		if p.current.lo == p.current.hi {
			if err := p.advance(n == 0); err != nil || p.current.lo == p.current.hi {
				return n, err
			}
		}
		lo, left := p.current.lo, p.current.hi-p.current.lo
		if alone = 2*left > out.Capacity || left*p.current.rowBytes >= aloneBytes; alone && n > 0 {
			break
		}
		count := min(left, out.Capacity-n)
		joined += count * p.current.rowBytes
		for k, c := range p.columns {
			if err := p.write(k, count, out, n, alone); err != nil {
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

// write stores the next rows of wanted column k, from row at on.
func (p *arrowPart) write(k, count int, out *Output, at int, alone bool) (err error) {
	defer column.RecoverMalformed(&err)
	rows := p.columns[k].Slice(p.current.lo, p.current.lo+count, out.Memory)
	// Numbers that a reader has just made are still in cache, and quicker copied than lent.
	fresh := p.current.columns == nil && rows.Layout == column.Values && p.current.hi*p.current.rowBytes <= cachedBytes
	if alone && !fresh {
		checked := p.current.checked != nil && p.current.checked[p.wanted[k]].Load()
		if shared, err := out.Sinks[k].Share(rows, p.current.record, checked); shared {
			return err
		}
	}
	return out.Sinks[k].Write(rows, at)
}

func (p *arrowPart) close() error { return p.pieces.close() }
