package main

import (
	"cmp"
	"database/sql"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

// stage is the part of a function in which a fault happens.
type stage string

const (
	calling    stage = "call"
	compiling  stage = "compile"
	merging    stage = "merge"
	finalizing stage = "result"
	binding    stage = "bind"
	opening    stage = "open"
	closing    stage = "close"
)

// function is a query on one kind of function. $rows is $n rows of (i, trap), where
// trap is $id in row $at and 0 elsewhere.
type function struct {
	name   string
	stages []stage
	query  string
}

const heapAggregate, windowAggregate = "heap aggregate", "window aggregate"

var (
	scalarStages    = []stage{calling}
	aggregateStages = []stage{calling, merging, finalizing}
	tableStages     = []stage{calling, calling, binding, opening, closing}

	functions = []function{
		{"row", scalarStages, "SELECT i, by_row(i, trap) AS s FROM $rows"},
		{"variadic", scalarStages, "SELECT i, by_variadic(i, 0, trap) AS s FROM $rows"},
		{"prepared", []stage{compiling}, "SELECT i, by_prepared(i, trap) AS s FROM $rows"},
		{"kernel", scalarStages, "SELECT i, by_kernel(CASE WHEN i % 7 <> 0 THEN i END, trap) AS s FROM $rows"},
		{"arrow kernel", scalarStages, "SELECT i, by_arrow(i, trap) AS s FROM $rows"},
		{"map", scalarStages, "SELECT unnest(by_map(i, trap), max_depth := 2) FROM $rows"},
		{"arrow map", scalarStages, "SELECT unnest(by_arrow_map(i, trap), max_depth := 2) FROM $rows"},
		{"inline aggregate", aggregateStages, "SELECT i, by_inline(i, trap) AS s FROM (FROM $rows UNION ALL FROM $rows) GROUP BY i"},
		{heapAggregate, aggregateStages, "SELECT i, by_heap(i, trap) AS s FROM (FROM $rows UNION ALL FROM $rows) GROUP BY i"},
		{windowAggregate, aggregateStages, "SELECT i, by_heap(i, trap) OVER (ORDER BY i ROWS 40 PRECEDING) AS s FROM $rows"},
		{"list aggregate", []stage{calling, finalizing}, "SELECT i, list_by_heap([0, i], [trap, 0]) AS s FROM $rows"},
		{"table", tableStages, "FROM by_table($n, $at, $id)"},
		{"iterator table", tableStages, "FROM by_table($n, $at, $id, pull := true)"},
		{"arrow source", []stage{calling, calling, binding, opening}, "FROM by_source($n, $at, $id)"},
		{"arrow table", scalarStages, "SELECT i, s FROM by_stored() WHERE i < $n AND by_row(1, CASE WHEN i = $at THEN $id ELSE 0 END) <> ''"},
	}
)

const labelPrefix = "a label too long for a row "

// label is what every function gives for i: NULL, a short string or a long one.
func label(i int64) sql.Null[string] {
	if i%7 == 0 {
		return sql.Null[string]{}
	}
	return sql.Null[string]{V: labelPrefix[:i%2*int64(len(labelPrefix))] + strconv.FormatInt(i, 10), Valid: true}
}

func setLabel(labels *adapt.Vec[string], row int, i int64) {
	if s := label(i); s.Valid {
		adapt.SetBytes(labels, row, []byte(s.V))
	} else {
		labels.SetNull(row)
	}
}

func springAll(traps []int64) error { return spring(slices.Max(traps), calling) }

type trapped struct{ I, Trap adapt.Vec[int64] }

func defs(dataFile string, stored arrow.RecordBatch) []ext.Def {
	byRow := func(i, trap int64) (sql.Null[string], error) { return label(i), spring(trap, calling) }
	return []ext.Def{
		ext.Try2("by_row", byRow),
		ext.TryVariadic1("by_variadic", func(i int64, traps ...int64) (sql.Null[string], error) { return label(i), springAll(traps) }),
		ext.Prepare("by_prepared", func(trap int64) (int64, error) { return trap, spring(trap, compiling) },
			func(_, i int64) sql.Null[string] { return label(i) }),
		ext.Kernel("by_kernel", byKernel),
		ext.Map("by_map", func(in *trapped, out *labelled) error {
			out.I, out.S.Values = in.I, make([]string, in.I.Len())
			for row, i := range in.I.Values {
				setLabel(&out.S, row, i)
			}
			return springAll(in.Trap.Values)
		}),
		ext.ArrowKernel("by_arrow", trappedSchema, arrow.BinaryTypes.String, func(rec arrow.RecordBatch) (arrow.Array, error) {
			if err := springAll(int64s(rec, 1)); err != nil {
				return nil, err
			}
			return arrowLabels(int64s(rec, 0)), nil
		}),
		ext.ArrowMap("by_arrow_map", trappedSchema, labelledSchema, func(rec arrow.RecordBatch) (arrow.RecordBatch, error) {
			if err := springAll(int64s(rec, 1)); err != nil {
				return nil, err
			}
			return labelledBatch(rec.Column(0)), nil
		}),
		greatestDef("by_inline", func(g *greatest) *greatest { return g }),
		greatestDef("by_heap", func(g **greatest) *greatest {
			*g = cmp.Or(*g, new(greatest))
			return *g
		}),
		ext.Table("by_table", tableArgs{}, tableArgs.scan),
		ext.ArrowSource("by_source", tableArgs{file: dataFile}, arrowScan),
		ext.ArrowTable("by_stored", stored),
	}
}

func byKernel(in *trapped, out *adapt.Vec[string]) error {
	for row := range out.Validity.ValidRows() {
		setLabel(out, row, in.I.Values[row])
		if err := spring(in.Trap.Values[row], calling); err != nil {
			return err
		}
	}
	return nil
}

// greatest is the state of an aggregate that labels the greatest i.
type greatest struct{ i, trap int64 }

func (g *greatest) take(i, trap int64) { g.i, g.trap = max(g.i, i), max(g.trap, trap) }

// greatestDef defines that aggregate on a state S, in which open finds a greatest.
func greatestDef[S any](name string, open func(*S) *greatest) ext.Def {
	return ext.AggregateKernel(name, func(states []*S, in *trapped) error {
		for row, s := range states {
			open(s).take(in.I.Values[row], in.Trap.Values[row])
		}
		return springAll(in.Trap.Values)
	}, func(into, from *S) error {
		source := *from
		open(into).take(open(&source).i, open(&source).trap)
		return spring(open(into).trap, merging)
	}, func(s *S) (sql.Null[string], error) {
		state := *s
		return label(open(&state).i), spring(open(&state).trap, finalizing)
	})
}

var (
	allocator = memory.NewCheckedAllocator(memory.DefaultAllocator)

	iField         = arrow.Field{Name: "i", Type: arrow.PrimitiveTypes.Int64}
	trappedSchema  = arrow.NewSchema([]arrow.Field{iField, {Name: "trap", Type: iField.Type}}, nil)
	labelledSchema = arrow.NewSchema([]arrow.Field{iField, {Name: "s", Type: arrow.BinaryTypes.String, Nullable: true}}, nil)
)

func int64s(rec arrow.RecordBatch, column int) []int64 {
	return rec.Column(column).(*array.Int64).Int64Values()
}

func arrowLabels(numbers []int64) arrow.Array {
	builder := array.NewStringBuilder(allocator)
	defer builder.Release()
	for _, i := range numbers {
		if s := label(i); s.Valid {
			builder.Append(s.V)
		} else {
			builder.AppendNull()
		}
	}
	return builder.NewArray()
}

func labelledBatch(numbers arrow.Array) arrow.RecordBatch {
	labels := arrowLabels(numbers.(*array.Int64).Int64Values())
	defer labels.Release()
	return array.NewRecordBatch(labelledSchema, []arrow.Array{numbers, labels}, int64(numbers.Len()))
}

// rangeBatch returns rows lo up to hi.
func rangeBatch(lo, hi int64) arrow.RecordBatch {
	builder := array.NewInt64Builder(allocator)
	defer builder.Release()
	for i := lo; i < hi; i++ {
		builder.Append(i)
	}
	numbers := builder.NewArray()
	defer numbers.Release()
	return labelledBatch(numbers)
}

// storedRows is the most rows of a query. Each of three parts then fills a batch, which DuckDB borrows.
const storedRows = 6500

func storedBatch() arrow.RecordBatch { return rangeBatch(0, storedRows) }
