package duck

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pintail-go/pintail/internal/capi"
	"github.com/pintail-go/pintail/internal/column"
)

// Records streams a query's result as Arrow record batches, which own their memory
// and may be retained. The connection is busy until the reader ends or is released.
// A HUGEINT, as sum gives, becomes decimal128(38, 0), so that other programs can use it;
// cast one of 39 digits to DOUBLE or VARCHAR.
func Records(ctx context.Context, q Querier, query string, args ...any) (array.RecordReader, error) {
	if insideQuery(ctx) { // which the new goroutine could not tell
		ctx = context.WithValue(ctx, insideQueryKey{}, true)
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &recordReader{records: make(chan arrow.RecordBatch, 1), cancel: cancel}
	r.references.Store(1)
	started := make(chan struct{})
	go func() {
		defer close(r.records)
		r.end = withResult(ctx, q, query, args, true, func(result *capi.Result) error {
			return r.produce(ctx, result, started)
		})
		if r.schema == nil {
			close(started)
		}
	}()
	if <-started; r.schema == nil {
		r.Release()
		return nil, r.end
	}
	return r, nil
}

type recordReader struct {
	references atomic.Int64
	schema     *arrow.Schema
	records    chan arrow.RecordBatch
	cancel     context.CancelFunc
	current    arrow.RecordBatch
	end, err   error // end is the producer's, until records is closed
}

func (r *recordReader) produce(ctx context.Context, result *capi.Result, started chan<- struct{}) error {
	for i := range result.Row.Fields {
		if err := result.Unsupported[i]; err != nil {
			return fmt.Errorf("duck: %w", err)
		}
	}
	row := result.Row.Replace(func(t *column.Type) *column.Type {
		if t == column.Named("HUGEINT") {
			return column.DecimalOf(38, 0)
		}
		return t
	}).ForArrow()
	r.schema = arrow.NewSchema(row.ArrowFields(), nil)
	close(started)
	return eachChunk(ctx, result, func(chunk *capi.Chunk) (bool, error) {
		exporter := &column.Exporter{Memory: chunk.Memory(), Copy: true}
		record, err := exporter.Record(&chunk.Rows, row, r.schema, column.Exact)
		if err != nil {
			return false, fmt.Errorf("duck: %w", err)
		}
		select {
		case r.records <- record:
			return true, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	})
}

func (r *recordReader) Schema() *arrow.Schema          { return r.schema }
func (r *recordReader) RecordBatch() arrow.RecordBatch { return r.current }
func (r *recordReader) Record() arrow.RecordBatch      { return r.current }
func (r *recordReader) Err() error                     { return r.err }
func (r *recordReader) Retain()                        { r.references.Add(1) }

func (r *recordReader) Next() (ok bool) {
	if r.current != nil {
		r.current.Release()
	}
	if r.current, ok = <-r.records; !ok {
		r.err = r.end
	}
	return ok
}

func (r *recordReader) Release() {
	if r.references.Add(-1) == 0 {
		r.cancel()
		for range r.records { // waits for the connection to be free
		}
	}
}
