package sqltext

import (
	"errors"
	"fmt"
	"io"
	"strings"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// valuesPerBatch bounds a batch: enough to spread the cost of the query that renders it, and few
// enough to stay in the processor's cache.
const valuesPerBatch = 64 << 10

// Result is a statement's rows. It and its batches are valid until the function that was given
// it returns.
type Result struct {
	Columns []Column
	// NestedAsJSON, set before the first call of Next, renders Nested columns as JSON.
	NestedAsJSON bool

	db       *DB
	native   *bindings.Result
	types    []bindings.LogicalType
	direct   []bindings.Type // per column: its type if a Vector reads it as it is, else TypeInvalid
	cast     []int           // the other columns
	ownCasts bool            // one of them can be cast only by its own database
	locale   locale
	end      error
}

func (c *Conn) readResult(conn bindings.Connection, native *bindings.Result, read func(*Result) error) error {
	r := &Result{db: c.db, native: native}
	for i := range bindings.ColumnCount(native) {
		logical := bindings.ColumnLogicalType(native, i)
		defer bindings.DestroyLogicalType(&logical)
		id, extension := bindings.GetTypeId(logical), hasExtensionType(logical)
		if extension || !readsDirectly(id) {
			id = bindings.TypeInvalid
			r.cast = append(r.cast, int(i))
			r.ownCasts = r.ownCasts || extension
		}
		r.Columns = append(r.Columns, Column{Name: bindings.ColumnName(native, i), Kind: kindOf(logical)})
		r.types = append(r.types, logical)
		r.direct = append(r.direct, id)
	}
	if len(r.cast) > 0 {
		r.locale = localeOf(conn)
	}
	return read(r)
}

// Next fetches the next rows, or returns io.EOF. The batch must be closed.
func (r *Result) Next() (*Batch, error) {
	batch := &Batch{result: r}
	for values := 0; r.end == nil && values < valuesPerBatch; {
		chunk := bindings.FetchChunk(*r.native)
		if chunk.Ptr == nil {
			r.end = io.EOF
			if message := bindings.ResultError(r.native); message != "" {
				r.end = errors.New(message)
			}
			break
		}
		batch.fetched = append(batch.fetched, chunk)
		for column, logical := range r.types {
			values += weigh(chunk, column, bindings.GetTypeId(logical))
		}
	}
	if len(batch.fetched) == 0 {
		return nil, r.end
	}
	return batch, nil
}

// castList is the select list that turns the cast columns into text.
func (r *Result) castList() string {
	if !r.NestedAsJSON {
		return "COLUMNS(*)::VARCHAR"
	}
	casts := make([]string, len(r.cast))
	for i, column := range r.cast {
		casts[i] = fmt.Sprintf("#%d::VARCHAR", i+1)
		if r.Columns[column].Kind == Nested {
			casts[i] = fmt.Sprintf("to_json(#%d)", i+1)
		}
	}
	return strings.Join(casts, ", ")
}

// Batch is consecutive rows of a result. Different batches may be used on different goroutines.
type Batch struct {
	result   *Result
	fetched  []bindings.DataChunk
	rendered []bindings.DataChunk // the cast columns as text
}

// Chunk is up to 2,048 rows, as one Vector for each column.
type Chunk struct {
	Rows    int
	Vectors []Vector
}

// RoughSize returns the size of the chunk's strings, with a few bytes around each value.
func (c Chunk) RoughSize() int {
	total := 4 * c.Rows * len(c.Vectors)
	for i := range c.Vectors {
		if v := &c.Vectors[i]; v.id == bindings.TypeVarchar {
			total += v.stringBytes(c.Rows)
		}
	}
	return total
}

// Render returns the batch's rows as text, valid until Close. Call it once.
func (b *Batch) Render() ([]Chunk, error) {
	r := b.result
	if len(r.cast) > 0 {
		open := sharedRenderers
		if r.ownCasts {
			open = r.db.renderers
		}
		pool, err := open()
		if err == nil {
			err = pool.render(b)
		}
		if err != nil {
			return nil, fmt.Errorf("casting the result to text: %w", err)
		}
	}
	return b.chunks()
}

// chunks lines up the fetched and the rendered rows, which DuckDB may have grouped differently.
func (b *Batch) chunks() ([]Chunk, error) {
	r := b.result
	var chunks []Chunk
	rendered, renderedRow := b.rendered, 0
	for _, fetched := range b.fetched {
		for row := 0; row < rowsIn(fetched); {
			chunk := Chunk{Rows: rowsIn(fetched) - row, Vectors: make([]Vector, len(r.Columns))}
			for column, id := range r.direct {
				if id != bindings.TypeInvalid {
					chunk.Vectors[column] = viewVector(fetched, column, id, row)
				}
			}
			if len(r.cast) > 0 {
				if len(rendered) == 0 {
					return nil, errors.New("casting the result to text lost rows")
				}
				for i, column := range r.cast {
					chunk.Vectors[column] = viewVector(rendered[0], i, bindings.TypeVarchar, renderedRow)
				}
				chunk.Rows = min(chunk.Rows, rowsIn(rendered[0])-renderedRow)
				if renderedRow += chunk.Rows; renderedRow == rowsIn(rendered[0]) {
					rendered, renderedRow = rendered[1:], 0
				}
			}
			chunks = append(chunks, chunk)
			row += chunk.Rows
		}
	}
	return chunks, nil
}

func rowsIn(chunk bindings.DataChunk) int { return int(bindings.DataChunkGetSize(chunk)) }

// Close frees the batch.
func (b *Batch) Close() {
	for _, chunk := range append(b.fetched, b.rendered...) {
		bindings.DestroyDataChunk(&chunk)
	}
	b.fetched, b.rendered = nil, nil
}
