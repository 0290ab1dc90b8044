package ext

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/udf"
)

// Any is the type of a schema's field that takes an argument of every type. The
// record batch has the Arrow type of what was passed.
var Any = column.ArrowAny

// Allocator recycles the buffers that are released to it. A kernel that builds its
// result with it spares the collector a buffer for each batch, which for a simple
// kernel is most of the cost.
var Allocator memory.Allocator = new(column.Recycler)

// ArrowKernel is [Kernel] on Arrow values. Each field of schema is an argument, and
// the kernel returns an array of the type result, as long as the batch.
//
// Pintail releases that array, so retain one that is used elsewhere. The batch is
// read-only and mostly DuckDB's own memory: release whatever you retain of it before
// returning. A kernel that never does so is given copies. One that does so only at
// times fails the query. exttest.Check reports both.
func ArrowKernel(name string, schema *arrow.Schema, result arrow.DataType, kernel func(arrow.RecordBatch) (arrow.Array, error)) Def {
	return define(name, kernel != nil, func(f *udf.Function) error { return udf.DefineArrowKernel(f, schema, result, kernel) })
}

// ArrowMap is [Map] on Arrow values, with the lifetimes of [ArrowKernel]. The
// columns of the returned batch bind to out by name. A nil batch has no rows.
func ArrowMap(name string, in, out *arrow.Schema, transform func(arrow.RecordBatch) (arrow.RecordBatch, error)) Def {
	return define(name, transform != nil, func(f *udf.Function) error { return udf.DefineArrowMap(f, in, out, transform) })
}

// ArrowTable defines a table function of no arguments over record batches of one
// schema. It can be scanned any number of times, in parallel. Registering it
// retains the batches until the database is closed.
func ArrowTable(name string, batches ...arrow.RecordBatch) Def {
	batches = slices.Clone(batches)
	return define(name, true, func(f *udf.Function) error { return udf.DefineArrowTable(f, batches) })
}

// ArrowStream is [ArrowTable] for a reader, which registering it retains. A second scan is an error.
func ArrowStream(name string, reader array.RecordReader) Def {
	used := new(atomic.Bool)
	return define(name, true, func(f *udf.Function) error { return udf.DefineArrowStream(f, reader, used) })
}

// ArrowSource is [Table] on Arrow values, with a schema that may depend on the
// arguments. ctx serves for [OpenFile] and ends when bind returns.
func ArrowSource[A any](name string, defaults A, bind func(ctx context.Context, args A) (ArrowScan, error)) Def {
	return define(name, bind != nil, func(f *udf.Function) error {
		return udf.DefineArrowSource(f, defaults, func(ctx context.Context, args A) (udf.ArrowScan, error) {
			scan, err := bind(ctx, args)
			return udf.ArrowScan(scan), err
		})
	})
}

// ArrowScan is [Scan] on Arrow values.
type ArrowScan struct {
	Schema *arrow.Schema
	Parts  int
	Rows   int64
	// Open starts one part. Its batches need only have the columns of Schema with
	// the given indices, and bind by name. Pintail drives the reader from a goroutine
	// of its own, retains each batch for as long as DuckDB reads it, and releases the reader.
	Open func(ctx context.Context, part int, columns []int) (array.RecordReader, error)
	// Origin, if set, names where a part comes from, for errors about its data.
	Origin func(part int) string
}
