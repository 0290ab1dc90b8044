package ipc

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
)

// A partReader is an array.RecordReader over some columns of one part.
type partReader struct {
	references atomic.Int64
	ctx        context.Context
	path       string
	file       io.Closer
	index      *index
	decoder    *decoder
	rest       part

	schema  *arrow.Schema
	columns []int // where the fields of schema are in the file
	arrays  []arrow.Array
	budget  budget
	current arrow.RecordBatch
	err     error
}

func (r *partReader) Next() bool {
	r.releaseCurrent()
	if r.err != nil || r.rest.start == r.rest.end {
		return false
	}
	if r.err = r.ctx.Err(); r.err != nil {
		return false
	}
	batch := r.rest.start
	r.rest.start++
	if r.current, r.err = r.read(batch); r.err != nil {
		r.err = inFile(r.path, fmt.Errorf("batch %d: %w", batch+1, r.err))
	}
	return r.err == nil
}

func (r *partReader) read(batch int) (_ arrow.RecordBatch, err error) {
	defer catchDamage(&err)
	d, fields := r.decoder, r.index.schema.columns
	header, err := d.src.listedHeader(r.index.batches[batch], arrowipc.MessageRecordBatch)
	if err != nil {
		return nil, err
	}
	defer func() {
		d.body.release()
		releaseArrays(r.arrays)
		r.arrays = r.arrays[:0]
	}()
	r.budget = newBudget()
	if err := d.load(header, batch, fields, r.columns, &r.budget); err != nil {
		return nil, err
	}
	for position, i := range r.columns {
		column, err := d.column(i, fields[i])
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", r.schema.Field(position).Name, err)
		}
		r.arrays = append(r.arrays, column)
	}
	return array.NewRecordBatch(r.schema, r.arrays, header.rows), nil
}

func (r *partReader) Schema() *arrow.Schema          { return r.schema }
func (r *partReader) RecordBatch() arrow.RecordBatch { return r.current }
func (r *partReader) Record() arrow.RecordBatch      { return r.current }
func (r *partReader) Err() error                     { return r.err }
func (r *partReader) Retain()                        { r.references.Add(1) }

func (r *partReader) Release() {
	if r.references.Add(-1) == 0 {
		r.releaseCurrent()
		r.decoder.dictionaries.release()
		r.decoder.src.release()
		r.file.Close()
	}
}

func (r *partReader) releaseCurrent() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}
