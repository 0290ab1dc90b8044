package main

import (
	"context"
	"database/sql/driver"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/nulls"
)

func scalarCases() []benchCase {
	var cases []benchCase
	for _, input := range []struct {
		source
		suffix, headline string
	}{{numbers, "", ""}, {someNulls, "-nulls", "Numeric kernel"}} {
		kernel := input.sum("linear_kernel(x, y)", linearKernel)
		arrowKernel := input.sum("linear_arrow(x, y)", linearArrow)
		byRow := fromGo("duckdb-go row UDF", input.sum("linear_peer(x, y)", linearPeer))
		byChunk := fromGo("duckdb-go chunk UDF", input.sum("linear_chunks(x, y)", linearChunks))
		expression := versus("SQL expression", input.sum("x * 2 + y"))
		cases = append(cases, benchCase{
			name: "scalar/kernel" + input.suffix, headline: input.headline, ours: kernel,
			rivals: []rival{byRow.with(speedup(18)), byChunk.with(speedup(18)), expression.with(speedup(1.25)), scanOfNumbers(input.source)},
		}, benchCase{
			name: "scalar/row" + input.suffix, ours: input.sum("linear_row(x, y)", linearRow),
			rivals: []rival{byRow, expression.with(speedup(1)), scanOfNumbers(input.source)},
		}, benchCase{
			name: "scalar/arrow-kernel" + input.suffix, ours: arrowKernel,
			rivals: []rival{
				versus("Vec kernel", kernel).with(within(1.5)),
				fromGo("data_chunk_to_arrow", input.sum("linear_converting(x, y)", linearConverting)).with(speedup(2)),
				scanOfNumbers(input.source),
			},
		}, benchCase{
			name: "scalar/map" + input.suffix, ours: input.mapped("linear_map(x, y)").sum("z", linearMap),
			rivals: []rival{versus("the kernel as a scalar", kernel).with(within(2)), byRow, scanOfNumbers(input.source)},
		})
	}
	return append(cases, benchCase{
		name: "scalar/string-kernel", headline: "String kernel", size: size{atMost: 2_000_000},
		ours: shortStrings.text("upper_kernel(s)", upperKernel),
		rivals: []rival{
			fromGo("duckdb-go VectorWriter", shortStrings.text("upper_peer(s)", upperPeer)).with(speedup(2)),
			versus("upper", shortStrings.text("upper(s)")),
			scanOfText(shortStrings),
		},
	}, benchCase{
		name: "scalar/string-row", headline: "String row function", size: size{atMost: 2_000_000},
		ours: shortStrings.sum("byte_sum_row(s)", byteSumRow),
		rivals: []rival{
			fromGo("duckdb-go row UDF", shortStrings.sum("byte_sum_peer(s)", byteSumPeer)).with(speedup(5)),
			scanOfText(shortStrings),
		},
	}, benchCase{
		name: "scalar/list-row", headline: "List row function", size: size{atMost: 2_000_000},
		ours: shortLists.sum("total_row(l)", totalRow),
		rivals: []rival{
			fromGo("duckdb-go row UDF", shortLists.sum("total_peer(l)", totalPeer)).with(speedup(10)),
			versus("list_sum", shortLists.sum("list_sum(l)")),
			scanOfLists(shortLists),
		},
	}, benchCase{
		name: "scalar/struct-row", headline: "Struct row function", size: size{atMost: 2_000_000},
		ours: points.sum("point_row(p)", pointRow),
		rivals: []rival{
			fromGo("duckdb-go row UDF", points.sum("point_peer(p)", pointPeer)).with(speedup(10)),
			versus("SQL expression", points.sum("p.x * 2 + p.y")),
			floor("the scan", points.query("count(p.x), sum(p.y)")),
		},
	})
}

func scanOfNumbers(s source) rival { return floor("the scan", s.query("count(x), sum(y)")) }
func scanOfText(s source) rival    { return floor("the scan", s.sum("strlen(s)")) }
func scanOfLists(s source) rival   { return floor("the scan", s.sum("len(l)")) }

// mapped is the rows that a call of a map gives.
func (s source) mapped(call string) source {
	s.from = "(" + s.selecting("unnest("+call+", max_depth := 2)") + ")"
	return s
}

func peerFunction(name string, scalar *peer.Scalar) need {
	return need{name, func(l *lab) error { return duckdb.RegisterScalarUDF(l.conn, name, scalar) }}
}

type (
	xy        struct{ X, Y adapt.Vec[float64] }
	zColumn   struct{ Z adapt.Vec[float64] }
	textFrame struct{ S adapt.Vec[string] }
	point     struct{ X, Y float64 }
)

func linearVec(in *xy, out *adapt.Vec[float64]) error {
	z := out.Values
	x, y := in.X.Values[:len(z)], in.Y.Values[:len(z)]
	for i := range z {
		z[i] = linear(x[i], y[i])
	}
	return nil
}

func upperVec(in *textFrame, out *adapt.Vec[string]) error {
	buffer := make([]byte, 0, 64)
	for i := range out.Validity.ValidRows() {
		buffer = appendUpper(buffer[:0], in.S.Values[i])
		adapt.SetBytes(out, i, buffer)
	}
	return nil
}

var (
	linearKernel = function(ext.Kernel("linear_kernel", linearVec))
	linearRow    = function(ext.Func2("linear_row", linear))
	linearArrow  = function(ext.ArrowKernel("linear_arrow", xySchema, arrow.PrimitiveTypes.Float64, linearRecord))
	linearMap    = function(ext.Map("linear_map", func(in *xy, out *zColumn) error {
		out.Z.Values = append(out.Z.Values, make([]float64, in.X.Len())...)
		out.Z.Validity = nulls.And(in.X.Validity, in.Y.Validity)
		return linearVec(in, &out.Z)
	}))
	linearPeerScalar = peer.Rows(func(v []driver.Value) (any, error) {
		return linear(v[0].(float64), v[1].(float64)), nil
	}, peer.Double, peer.Double, peer.Double)
	linearPeer   = peerFunction("linear_peer", linearPeerScalar)
	linearChunks = peerFunction("linear_chunks", peer.Chunks(func(_ context.Context, chunk *duckdb.ChunkIteratorState) error {
		for row, err := range chunk.Rows() {
			if err == nil {
				err = row.SetResult(linear((*row.GetValuePtr(0)).(float64), (*row.GetValuePtr(1)).(float64)))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, peer.Double, peer.Double, peer.Double))
	linearConverting = need{"linear_converting", func(l *lab) error {
		release, err := peer.RegisterConverting(l.conn, "linear_converting", xySchema, linearRecord)
		if err == nil {
			l.onClose(release)
		}
		return err
	}}

	upperKernel = function(ext.Kernel("upper_kernel", upperVec))
	upperPeer   = peerFunction("upper_peer", peer.Text(appendUpper))

	byteSumRow  = function(ext.Func1("byte_sum_row", byteSum))
	byteSumPeer = peerFunction("byte_sum_peer", peer.Rows(func(v []driver.Value) (any, error) {
		return byteSum(v[0].(string)), nil
	}, peer.Bigint, peer.Varchar))

	totalRow  = function(ext.Func1("total_row", total))
	totalPeer = peerFunction("total_peer", peer.Rows(func(v []driver.Value) (any, error) {
		return boxedTotal(v[0]), nil
	}, peer.Double, peer.Doubles))

	pointRow  = function(ext.Func1("point_row", func(p point) float64 { return linear(p.X, p.Y) }))
	pointPeer = peerFunction("point_peer", peer.Rows(func(v []driver.Value) (any, error) {
		p := v[0].(map[string]any)
		return linear(p["x"].(float64), p["y"].(float64)), nil
	}, peer.Double, peer.Point))
)
