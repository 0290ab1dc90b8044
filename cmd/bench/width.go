package main

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
)

// widthCases crosses the interfaces with the inputs. They state no target, so the general one applies.
func widthCases() []benchCase {
	var cases []benchCase
	for _, s := range slices.Concat(storedNumbers, shapedNumbers) {
		cases = append(cases, numericWidth(s)...)
	}
	for _, s := range storedNumbers {
		cases = append(cases, tableWidth[float64](s, "x", peer.Double, "sum(v)")...)
	}
	for _, s := range slices.Concat(storedTexts, shapedTexts) {
		cases = append(cases, textWidth(s)...)
	}
	for _, s := range storedTexts {
		cases = append(cases, tableWidth[string](s, "s", peer.Varchar, "sum(strlen(v)), count(v)")...)
	}
	return slices.Concat(cases, listWidth(), columnsWidth(), tenfoldWidth())
}

func (s source) widthCase(via string, ours way, rivals ...rival) benchCase {
	return benchCase{name: "width/" + s.name + "/" + via, size: s.size, ours: ours, rivals: rivals}
}

func (c benchCase) checkedBy(check way) benchCase {
	c.check = check
	return c
}

func numericWidth(s source) []benchCase {
	byRow, scan := fromGo("duckdb-go row UDF", s.sum("linear_peer(x, y)", linearPeer)), scanOfNumbers(s)
	converting := fromGo("data_chunk_to_arrow", s.sum("linear_converting(x, y)", linearConverting))
	meanInGo := foldedInGo(s, "x", func(m *mean, column arrow.Array) {
		for i, x := range doubles(column) {
			if column.NullN() == 0 || column.IsValid(i) {
				m.add(x)
			}
		}
	})
	return []benchCase{
		s.widthCase("row", s.sum("linear_row(x, y)", linearRow), byRow, scan),
		s.widthCase("kernel", s.sum("linear_kernel(x, y)", linearKernel), byRow, scan),
		s.widthCase("arrow-kernel", s.sum("linear_arrow(x, y)", linearArrow), byRow, converting, scan),
		s.widthCase("map", s.mapped("linear_map(x, y)").sum("z", linearMap), byRow, scan),
		s.widthCase("aggregate", s.query("mean_row(x)", meanRow), meanInGo, floor("the scan", s.sum("x"))).checkedBy(s.query("avg(x)")),
		fetchWidth[xy](s, "x, y"),
	}
}

func textWidth(s source) []benchCase {
	writer, scan := fromGo("duckdb-go VectorWriter", s.text("upper_peer(s)", upperPeer)), scanOfText(s)
	meanInGo := foldedInGo(s, "s", func(m *mean, column arrow.Array) {
		texts := column.(*array.String)
		for i := range texts.Len() {
			if texts.IsValid(i) {
				m.addText(texts.Value(i))
			}
		}
	})
	return []benchCase{
		s.widthCase("row", s.sum("byte_sum_row(s)", byteSumRow), fromGo("duckdb-go row UDF", s.sum("byte_sum_peer(s)", byteSumPeer)), scan),
		s.widthCase("kernel", s.text("upper_kernel(s)", upperKernel), writer, scan),
		s.widthCase("arrow-kernel", s.text("upper_arrow(s)", upperArrow), writer, scan),
		s.widthCase("map", s.mapped("upper_map(s)").text("s", upperMap), writer, scan),
		s.widthCase("aggregate", s.query("mean_text(s)", meanText), meanInGo, scan).checkedBy(s.query("avg(byte_sum_peer(s))", byteSumPeer)),
		fetchWidth[textFrame](s, "s"),
	}
}

func listWidth() []benchCase {
	long, nested := longLists, nestedLists
	longPeer := fromGo("duckdb-go row UDF", long.sum("total_peer(l)", totalPeer))
	nestedPeer := fromGo("duckdb-go row UDF", nested.sum("nested_peer(l)", nestedTotalPeer))
	return slices.Concat([]benchCase{
		long.widthCase("row", long.sum("total_row(l)", totalRow), longPeer, scanOfLists(long)),
		long.widthCase("kernel", long.sum("total_kernel(l)", totalKernel), longPeer, scanOfLists(long)),
		long.widthCase("arrow-kernel", long.sum("total_arrow(l)", totalArrow), longPeer, scanOfLists(long)),
		fetchWidth[struct{ L adapt.Vec[[]float64] }](long, "l"),
		nested.widthCase("row", nested.sum("nested_row(l)", nestedTotalRow), nestedPeer, scanOfLists(nested)),
		nested.widthCase("kernel", nested.sum("nested_kernel(l)", nestedTotalKernel), nestedPeer, scanOfLists(nested)),
		fetchWidth[struct{ L adapt.Vec[[][]float64] }](nested, "l"),
	},
		tableWidth[[]float64](long, "l", peer.Doubles, "sum(len(v)), sum(v[-1])"),
		tableWidth[[][]float64](nested, "l", peer.Matrix, "sum(len(v)), sum(v[-1][-1])"))
}

func columnsWidth() []benchCase {
	s, arguments, sums := fifty, "("+series(50, "c%d", ", ")+")", series(50, "sum(c%d)", ", ")
	byRow := fromGo("duckdb-go row UDF", s.sum("across_peer"+arguments, acrossPeer))
	scan := floor("the scan", s.query(sums))
	return []benchCase{
		s.widthCase("row", s.sum("across_row"+arguments, acrossRow), byRow, scan),
		s.widthCase("kernel", s.sum("across_kernel"+arguments, acrossKernel), byRow, scan),
		s.widthCase("fetch", fetchByName(s, "*"), concatenated(s, "*"), queryAlone(s, "*")).checkedBy(digestOfRecords(s, "*")),
		arrowTableCase("width/"+s.name+"/arrow-table", batchesOf(s, "*", usualBatchRows), sums),
	}
}

// tenfoldWidth leaves out duckdb-go's row UDF, which would take minutes, so the floor decides.
func tenfoldWidth() []benchCase {
	s := tenfold
	expression := s.sum("x * 2 + y")
	return []benchCase{
		s.widthCase("row", s.sum("linear_row(x, y)", linearRow), scanOfNumbers(s)).checkedBy(expression),
		s.widthCase("kernel", s.sum("linear_kernel(x, y)", linearKernel), scanOfNumbers(s)).checkedBy(expression),
		s.widthCase("aggregate", s.query("mean_row(x)", meanRow), floor("the scan", s.sum("x"))).checkedBy(s.query("avg(x)")),
		s.widthCase("batches", sumOfBatches(s), queryAlone(s, "i, x")).checkedBy(s.sum("x")),
	}
}

func fetchWidth[F any](s source, columns string) benchCase {
	return s.widthCase("fetch", fetch[F](s, columns), concatenated(s, columns), queryAlone(s, columns)).checkedBy(digestOfRecords(s, columns))
}

// foldedInGo is how a Go program without aggregates takes a mean: it reads the column out.
func foldedInGo(s source, column string, add func(*mean, arrow.Array)) rival {
	return fromGo("duckdb-go Arrow + loop", using(s.needs, func(l *lab) (any, error) {
		var m mean
		err := peer.Records(l.ctx, l.conn, s.selecting(column), func(batch arrow.RecordBatch) { add(&m, batch.Column(0)) })
		return []any{m.result()}, err
	}))
}
