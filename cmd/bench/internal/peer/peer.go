// Package peer does the benchmark's work without Pintail, through duckdb-go's fastest interfaces.
package peer

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/nulls"
)

// ErrNoArrow is the error of whatever needs duckdb-go's Arrow interface in a build without it.
var ErrNoArrow = errors.New("duckdb-go's Arrow interface; to include it, use go run -tags duckdb_arrow ./cmd/bench")

// The types of the benchmark's functions.
var (
	Bigint   = must(duckdb.NewTypeInfo(duckdb.TYPE_BIGINT))
	Boolean  = must(duckdb.NewTypeInfo(duckdb.TYPE_BOOLEAN))
	Double   = must(duckdb.NewTypeInfo(duckdb.TYPE_DOUBLE))
	Varchar  = must(duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR))
	Doubles  = must(duckdb.NewListInfo(Double))
	Matrix   = must(duckdb.NewListInfo(Doubles))
	Ubigint  = must(duckdb.NewTypeInfo(duckdb.TYPE_UBIGINT))
	Varchars = must(duckdb.NewListInfo(Varchar))
	URL      = structOf(Varchar, "scheme", "host", "path", "query")
	Point    = structOf(Double, "x", "y")
)

func structOf(t duckdb.TypeInfo, names ...string) duckdb.TypeInfo {
	var entries []duckdb.StructEntry
	for _, name := range names {
		entries = append(entries, must(duckdb.NewStructEntry(t, name)))
	}
	return must(duckdb.NewStructInfo(entries[0], entries[1:]...))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A Scalar is a scalar function of duckdb-go.
type Scalar struct {
	config   duckdb.ScalarFuncConfig
	executor duckdb.ScalarFuncExecutor
}

// Config implements duckdb.ScalarFunc.
func (s *Scalar) Config() duckdb.ScalarFuncConfig { return s.config }

// Executor implements duckdb.ScalarFunc.
func (s *Scalar) Executor() duckdb.ScalarFuncExecutor { return s.executor }

// Rows is a function that duckdb-go calls for each row.
func Rows(fn func([]driver.Value) (any, error), result duckdb.TypeInfo, params ...duckdb.TypeInfo) *Scalar {
	return &Scalar{duckdb.ScalarFuncConfig{InputTypeInfos: params, ResultTypeInfo: result}, duckdb.ScalarFuncExecutor{RowExecutor: fn}}
}

// Chunks is a function that duckdb-go calls for each batch.
func Chunks(fn duckdb.ChunkContextExecutorFn, result duckdb.TypeInfo, params ...duckdb.TypeInfo) *Scalar {
	return &Scalar{duckdb.ScalarFuncConfig{InputTypeInfos: params, ResultTypeInfo: result}, duckdb.ScalarFuncExecutor{ChunkContextExecutor: fn}}
}

// Text is a function from VARCHAR to VARCHAR of the same length, on borrowed strings and a VectorWriter,
// with no allocation for each row.
func Text(fill func(dst []byte, s string)) *Scalar {
	s := Chunks(func(_ context.Context, chunk *duckdb.ChunkIteratorState) error {
		vector, err := chunk.GetInputChunk().GetVector(0)
		in, viewErr := duckdb.GetVectorView[string](vector)
		out, writerErr := duckdb.GetVectorWriter[string](chunk.GetResultVector())
		if err := errors.Join(err, viewErr, writerErr); err != nil {
			return err
		}
		var buffer []byte
		for i := range in.Len() {
			s, valid, err := in.GetValueBorrowed(i)
			if valid {
				buffer = slices.Grow(buffer[:0], len(s))[:len(s)]
				fill(buffer, s)
				err = out.Set(i, unsafe.String(unsafe.SliceData(buffer), len(buffer)))
			} else if err == nil {
				err = out.SetNull(i)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, Varchar, Varchar)
	s.config.SpecialNullHandling = true // saves duckdb-go's second pass over the rows
	return s
}

// A Fill writes the rows from first on to the first n rows of chunk.
type Fill func(chunk duckdb.DataChunk, first, n int) error

// FillColumn writes the first rows of a column of chunk.
func FillColumn[T any](chunk duckdb.DataChunk, column int, values []T, validity nulls.Bitmap) (err error) {
	for row := 0; row < len(values) && err == nil; row++ {
		if validity.IsNull(row) {
			err = chunk.SetValue(column, row, nil)
		} else {
			err = duckdb.SetChunkValue(chunk, column, row, values[row])
		}
	}
	return err
}

// Table is a chunk source of so many rows, which at most so many threads read in batches of at most so many.
func Table(columns []duckdb.ColumnInfo, rows, batchRows, threads int, fill Fill) duckdb.ParallelChunkTableFunction {
	return duckdb.ParallelChunkTableFunction{
		BindArguments: func(map[string]any, ...any) (duckdb.ParallelChunkTableSource, error) {
			return &chunkSource{columns: columns, rows: rows, batchRows: min(batchRows, duckdb.GetDataChunkCapacity()), threads: threads, fill: fill}, nil
		},
	}
}

type chunkSource struct {
	columns                  []duckdb.ColumnInfo
	rows, batchRows, threads int
	fill                     Fill
	claimed                  atomic.Int64
}

func (s *chunkSource) ColumnInfos() []duckdb.ColumnInfo { return s.columns }
func (s *chunkSource) NewLocalState() any               { return s }

func (s *chunkSource) Cardinality() *duckdb.CardinalityInfo {
	return &duckdb.CardinalityInfo{Cardinality: uint(s.rows), Exact: true}
}

func (s *chunkSource) Init() duckdb.ParallelTableSourceInfo {
	s.claimed.Store(0)
	return duckdb.ParallelTableSourceInfo{MaxThreads: s.threads}
}

func (s *chunkSource) FillChunk(_ any, chunk duckdb.DataChunk) error {
	first := min(s.rows, int(s.claimed.Add(int64(s.batchRows)))-s.batchRows)
	n := min(s.batchRows, s.rows-first)
	if err := s.fill(chunk, first, n); err != nil {
		return err
	}
	return chunk.SetSize(n)
}
