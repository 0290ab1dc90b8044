package exttest_test

import (
	"context"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/exttest"
)

type (
	count struct {
		N    int64
		Step int64 `pintail:"step,named"`
	}
	squares struct{ I, Square ints }
)

func square(out *squares, row int, i int64) { out.I.Values[row], out.Square.Values[row] = i, i*i }

// counting defines a table of n rows in each of two parts. newPosition is called for each bind, and its result for each part.
func counting(newPosition func() func() *int64, fill func(out *squares, row int, i int64)) ext.Def {
	return ext.Table("f", count{Step: 1}, func(args count) (ext.Scan[squares], error) {
		position := newPosition()
		return ext.Scan[squares]{Parts: 2, Open: func(context.Context, int) (ext.Reader[squares], error) {
			next := position()
			return ext.ReaderFunc[squares](func(out *squares) (n int, err error) {
				for ; n < out.I.Len(); n++ {
					if *next >= args.N {
						return n, io.EOF
					}
					fill(out, n, *next*args.Step)
					*next++
				}
				return n, nil
			}), nil
		}}, nil
	})
}

func ownPosition() func() *int64 { return func() *int64 { return new(int64) } }

var randomTable = counting(ownPosition, func(out *squares, row int, _ int64) { square(out, row, rand.Int64N(1000)) })

func TestTableMistakes(t *testing.T) {
	var global int64
	mistakes{
		"random":          {randomTable, "scanned again"},
		"global position": {counting(func() func() *int64 { return func() *int64 { global = 0; return &global } }, square), "two scans run at once"},
		"position in the scan": {counting(func() func() *int64 {
			var shared int64
			return func() *int64 { shared = 0; return &shared }
		}, square), "parts are read side by side"},
		"reads a skipped column": {counting(ownPosition, func(out *squares, row int, i int64) {
			if out.I.Wanted() {
				out.I.Values[row] = i
			}
			out.Square.Values[row] = out.I.Values[row] * out.I.Values[row]
		}), "only some columns"},
		"panics":   {counting(ownPosition, func(out *squares, row int, i int64) { square(out, row, 100/i) }), "divide by zero"},
		"no parts": {ext.Table("f", count{}, func(count) (ext.Scan[squares], error) { return ext.Scan[squares]{}, nil }), "it gave no rows"},
		"ignores the columns' order": {ext.ArrowSource("f", struct{}{}, func(context.Context, struct{}) (ext.ArrowScan, error) {
			schema := arrow.NewSchema([]arrow.Field{intSchema.Field(0), {Name: "y", Type: arrow.PrimitiveTypes.Int64}}, nil)
			return ext.ArrowScan{Schema: schema, Parts: 1, Open: func(_ context.Context, _ int, columns []int) (array.RecordReader, error) {
				leading := arrow.NewSchema(schema.Fields()[:len(columns)], nil)
				values := zeros(memory.DefaultAllocator, 5)
				return array.NewRecordReader(leading, []arrow.RecordBatch{array.NewRecordBatch(leading, []arrow.Array{values, values}[:len(columns)], 5)})
			}}, nil
		}), "only some columns"},
	}.areCaught(t)
}

func TestSoundTablesPass(t *testing.T) {
	batch := array.NewRecordBatch(intSchema, []arrow.Array{zeros(memory.DefaultAllocator, 3000)}, 3000)
	pass(t, []ext.Def{
		counting(ownPosition, square),
		ext.ArrowTable("stored", batch),
		ext.Table("endless", struct{}{}, func(struct{}) (ext.Scan[squares], error) {
			return ext.Scan[squares]{Parts: 2, Open: func(context.Context, int) (ext.Reader[squares], error) {
				return ext.ReaderFunc[squares](func(*squares) (int, error) { return 1000, nil }), nil
			}}, nil
		}),
	})
	pass(t, []ext.Def{randomTable}, exttest.Varies("f"))
	stream, err := array.NewRecordReader(intSchema, []arrow.RecordBatch{batch})
	if err != nil {
		t.Fatal(err)
	}
	exttest.Check(t, ext.ArrowStream("stream", stream))
}
