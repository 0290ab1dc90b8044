package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pintail-go/pintail/ext"
)

const parts = 3

type tableArgs struct {
	N, At, Trap int64
	Pull        bool `pintail:"pull,named"`
	file        string
}

// spans cuts a part into ranges of at most size rows.
func (a tableArgs) spans(part int, size int64) iter.Seq2[int64, int64] {
	return func(yield func(lo, hi int64) bool) {
		end := a.N * int64(part+1) / parts
		for lo := a.N * int64(part) / parts; lo < end && yield(lo, min(lo+size, end)); {
			lo += size
		}
	}
}

func (a tableArgs) springWithin(lo, hi int64) error {
	if a.At < lo || a.At >= hi {
		return nil
	}
	return spring(a.Trap, calling)
}

// openReaders counts the readers that have not been closed.
var openReaders atomic.Int64

func (a tableArgs) scan() (ext.Scan[labelled], error) {
	return ext.Scan[labelled]{Parts: parts, Rows: a.N, Open: a.open}, spring(a.Trap, binding)
}

func (a tableArgs) open(_ context.Context, part int) (ext.Reader[labelled], error) {
	if err := spring(a.Trap, opening); err != nil {
		return nil, err
	}
	const size = 500
	r := &reader{tableArgs: a, stop: func() {}}
	if a.Pull {
		r.next, r.stop = iter.Pull2(a.spans(part, size))
	} else {
		at, end := a.N*int64(part)/parts, a.N*int64(part+1)/parts
		r.next = func() (lo, hi int64, ok bool) {
			lo, at = at, min(at+size, end)
			return lo, at, lo < end
		}
	}
	openReaders.Add(1)
	return r, nil
}

type reader struct {
	tableArgs
	next func() (lo, hi int64, ok bool)
	stop func()
}

func (r *reader) Read(out *labelled) (int, error) {
	lo, hi, ok := r.next()
	if !ok {
		return 0, io.EOF
	}
	for row := range int(hi - lo) {
		out.I.Values[row] = lo + int64(row)
		setLabel(&out.S, row, lo+int64(row))
	}
	return int(hi - lo), r.springWithin(lo, hi)
}

func (r *reader) Close() error {
	r.stop()
	openReaders.Add(-1)
	return spring(r.Trap, closing)
}

// readFile reads through DuckDB and leaves the file for Pintail to close.
func (a tableArgs) readFile(ctx context.Context) error {
	file, err := ext.OpenFile(ctx, a.file)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
	if err == nil && string(text) != labelPrefix {
		err = fmt.Errorf("the file reads as %q", text)
	}
	return err
}

func arrowScan(ctx context.Context, a tableArgs) (ext.ArrowScan, error) {
	if err := a.readFile(ctx); err != nil {
		return ext.ArrowScan{}, err
	}
	return ext.ArrowScan{Schema: labelledSchema, Parts: parts, Open: a.openArrow}, spring(a.Trap, binding)
}

func (a tableArgs) openArrow(ctx context.Context, part int, _ []int) (array.RecordReader, error) {
	if err := a.readFile(ctx); err != nil {
		return nil, err
	}
	if err := spring(a.Trap, opening); err != nil {
		return nil, err
	}
	return array.ReaderFromIter(labelledSchema, func(yield func(arrow.RecordBatch, error) bool) {
		for lo, hi := range a.spans(part, []int64{100, 2100, 2048}[part]) {
			if err := a.springWithin(lo, hi); err != nil {
				yield(nil, err)
				return
			}
			if !yield(rangeBatch(lo, hi), nil) {
				return
			}
		}
	}), nil
}
