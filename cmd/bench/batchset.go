package main

import (
	"errors"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/ext/duck"
)

// A batchSet is some columns of a source as Arrow record batches.
type batchSet struct {
	source
	columns      string
	batchRows    int
	asDictionary bool
}

func batchesOf(s source, columns string, batchRows int) batchSet {
	return batchSet{source: s, columns: columns, batchRows: batchRows}
}

// load builds the batches, each with buffers of its own, from mem.
func (b batchSet) load(l *lab, mem memory.Allocator) ([]arrow.RecordBatch, error) {
	if err := l.provide(b.needs...); err != nil {
		return nil, err
	}
	reader, err := duck.Records(l.ctx, l.conn, l.expand(b.selecting(b.columns)))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	var batches, pending []arrow.RecordBatch
	rows := int64(0)
	flush := func() {
		batch, joinErr := b.join(pending, rows, mem)
		releaseAll(pending)
		batches, pending, rows, err = append(batches, batch), nil, 0, errors.Join(err, joinErr)
	}
	for reader.Next() {
		piece := reader.RecordBatch()
		for start := int64(0); start < piece.NumRows(); {
			n := min(piece.NumRows()-start, int64(b.batchRows)-rows)
			pending = append(pending, piece.NewSlice(start, start+n))
			if start, rows = start+n, rows+n; rows == int64(b.batchRows) {
				flush()
			}
		}
	}
	if rows > 0 {
		flush()
	}
	return batches, errors.Join(err, reader.Err())
}

func (b batchSet) join(pieces []arrow.RecordBatch, rows int64, mem memory.Allocator) (arrow.RecordBatch, error) {
	var columns []arrow.Array
	defer func() { releaseAll(columns) }()
	fields := pieces[0].Schema().Fields()
	for c := range fields {
		var parts []arrow.Array
		for _, piece := range pieces {
			parts = append(parts, piece.Column(c))
		}
		column, err := array.Concatenate(parts, mem)
		if err == nil && b.asDictionary {
			column, err = dictionaryOf(column, mem)
		}
		if err != nil {
			return nil, err
		}
		columns, fields[c].Type = append(columns, column), column.DataType()
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, rows), nil
}

// dictionaryOf encodes and releases a column.
func dictionaryOf(column arrow.Array, mem memory.Allocator) (arrow.Array, error) {
	defer column.Release()
	builder := array.NewDictionaryBuilder(mem, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: column.DataType()})
	defer builder.Release()
	err := builder.AppendArray(column)
	return builder.NewArray(), err
}

// file is the batches as an IPC stream in the lab's folder.
func (b batchSet) file(name string, options ...ipc.Option) need {
	return fileNeed(name, func(l *lab, path string) error {
		batches, err := b.load(l, memory.DefaultAllocator)
		if err != nil {
			return err
		}
		defer releaseAll(batches)
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		writer := ipc.NewWriter(file, append([]ipc.Option{ipc.WithSchema(batches[0].Schema())}, options...)...)
		for _, batch := range batches {
			err = errors.Join(err, writer.Write(batch))
		}
		return errors.Join(err, writer.Close(), file.Close())
	})
}
