package main

import (
	"database/sql/driver"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/cmd/bench/kernels"
)

// A logic is one piece of work of package kernels, with the other ways to run it.
type logic struct {
	name, rivalName string
	peer            *peer.Scalar
	bare            peer.Bare
	// consume is the cheapest use of a call's results.
	consume func(s source, call string, needs ...need) way
}

// A workload is what each interface is given to do with one kind of input.
type workload struct {
	columns    string
	scan       string // the cheapest aggregates that read the columns
	row, batch logic
	mean       struct {
		name, arguments string
		bare            peer.Bare
		add             func(*kernels.Mean, arrow.RecordBatch)
	}
	fetch func(s source, columns string) way
	table replay
	// shipped is a call of a shipped function, for the command.
	shipped shippedCall
}

const rowUDF = "duckdb-go row UDF"

func summed(name string, bare peer.Bare, rival *peer.Scalar) logic {
	return logic{name: name, rivalName: rowUDF, peer: rival, bare: bare, consume: source.sum}
}

var (
	linear = summed("linear", bareLinear, peer.Rows(func(v []driver.Value) (any, error) {
		return kernels.Linear(v[0].(float64), v[1].(float64)), nil
	}, peer.Double, peer.Double, peer.Double))
	byteSum = summed("byte_sum", bareByteSum, peer.Rows(func(v []driver.Value) (any, error) {
		return kernels.ByteSum(v[0].(string)), nil
	}, peer.Bigint, peer.Varchar))
	total = summed("total", bareTotal, peer.Rows(func(v []driver.Value) (any, error) {
		return boxedTotal(v[0].([]any)), nil
	}, peer.Double, peer.Doubles))
	nested = summed("nested", bareNested, peer.Rows(func(v []driver.Value) (any, error) {
		sum := 0.0
		for _, list := range v[0].([]any) {
			sum += boxedTotal(list.([]any))
		}
		return sum, nil
	}, peer.Double, peer.Matrix))
	across = summed("across", bareAcross, peer.Rows(func(v []driver.Value) (any, error) {
		return boxedTotal(v), nil
	}, peer.Double, slices.Repeat([]duckdb.TypeInfo{peer.Double}, 50)...))
	upper = logic{name: "upper", rivalName: "duckdb-go VectorWriter", peer: peer.Text(kernels.Upper), bare: bareUpper, consume: source.text}
)

// boxedTotal is kernels.Total on values as duckdb-go gives them.
func boxedTotal[T any](values []T) (sum float64) {
	for _, v := range values {
		sum += any(v).(float64)
	}
	return sum
}

// call returns the way of one form of the work in Pintail: row, kernel, arrow or map.
func (g logic) call(form string, s source, arguments string) way {
	return g.through(g.name+"_"+form, form == "map", s, arguments, benchFunctions)
}

func (g logic) through(function string, isMap bool, s source, arguments string, n need) way {
	if isMap {
		return g.consume(s.mapped(function+"("+arguments+")"), "v", n)
	}
	return g.consume(s, function+"("+arguments+")", n)
}

func (g logic) peerFunction() need { return peerFunction(g.name+"_peer", g.peer) }

func (g logic) rival(s source, arguments string) rival {
	return fromGo(g.rivalName, g.through(g.name+"_peer", false, s, arguments, g.peerFunction()))
}

func (g logic) floor(isMap bool, s source, arguments string) rival {
	name, f := g.name+"_bare", g.bare
	if isMap {
		name, f.Form = name+"_map", peer.AsMap
	}
	return bareFloor(g.through(name, isMap, s, arguments, bareFunction(name, f)))
}

func numberWorkload(served string) workload {
	w := workload{
		columns: "x, y", scan: "count(x), sum(y)", row: linear, batch: linear, fetch: fetch[kernels.XY],
		table: replayOfOne[float64]("linear", served, peer.Double, "sum(v)"), shipped: normalCDF,
	}
	w.mean.name, w.mean.arguments, w.mean.bare = "mean_row", "x", bareMean
	w.mean.add = func(m *kernels.Mean, batch arrow.RecordBatch) { addColumn(m, batch.Column(0)) }
	return w
}

func addColumn(m *kernels.Mean, column arrow.Array) {
	for i, x := range kernels.Doubles(column) {
		if column.NullN() == 0 || column.IsValid(i) {
			m.Add(x)
		}
	}
}

func textWorkload() workload {
	w := workload{
		columns: "s", scan: "sum(strlen(s))", row: byteSum, batch: upper, fetch: fetch[struct{ S adapt.Vec[string] }],
		table: replayOfOne[string]("upper", "s", peer.Varchar, "sum(strlen(v)), count(v)"), shipped: hashOfText,
	}
	w.mean.name, w.mean.arguments, w.mean.bare = "byte_sum_mean", "s", bareByteSumMean
	w.mean.add = func(m *kernels.Mean, batch arrow.RecordBatch) {
		texts := batch.Column(0).(*array.String)
		for i := range texts.Len() {
			if texts.IsValid(i) {
				m.Add(float64(kernels.ByteSum(texts.Value(i))))
			}
		}
	}
	return w
}

// foldedWorkload is for work that turns each row into a DOUBLE, as onArrow does.
func foldedWorkload(g logic, columns, scan string, mean peer.Bare, onArrow func(arrow.RecordBatch) (arrow.Array, error)) workload {
	w := workload{columns: columns, scan: scan, row: g, batch: g}
	w.mean.name, w.mean.arguments, w.mean.bare = g.name+"_mean", columns, mean
	w.mean.add = func(m *kernels.Mean, batch arrow.RecordBatch) {
		results, _ := onArrow(batch) // none fails
		defer results.Release()
		addColumn(m, results)
	}
	return w
}

func listWorkload() workload {
	w := foldedWorkload(total, "l", "sum(len(l))", bareTotalMean, kernels.TotalRecord)
	w.fetch, w.shipped = fetch[struct{ L adapt.Vec[[]float64] }], dotOf("l")
	w.table = replayOfOne[[]float64]("total", "l", peer.Doubles, "sum(len(v)), sum(v[-1])")
	return w
}

func nestedWorkload() workload {
	w := foldedWorkload(nested, "l", "sum(len(l))", bareNestedMean, kernels.TotalRecord)
	w.fetch, w.shipped = fetch[struct{ L adapt.Vec[[][]float64] }], dotOf("flatten(l)")
	w.table = replayOfOne[[][]float64]("nested", "l", peer.Matrix, "sum(len(v)), sum(v[-1][-1])")
	return w
}

func fiftyWorkload() workload {
	columns, sums := series(50, "c%d", ", "), series(50, "sum(c%d)", ", ")
	w := foldedWorkload(across, columns, sums, bareAcrossMean, kernels.AcrossRecord)
	w.fetch, w.table, w.shipped = fetchByName, replayOfFifty(columns, sums), dotOf("["+columns+"]")
	return w
}
