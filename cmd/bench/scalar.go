package main

import (
	"context"
	"database/sql/driver"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/cmd/bench/kernels"
)

func scalarCases() []benchCase {
	var cases []benchCase
	for _, input := range []struct {
		source
		suffix, headline string
	}{{numbers, "", ""}, {someNulls, "-nulls", "Numeric kernel"}} {
		kernel, arrowKernel := linear.call("kernel", input.source, "x, y"), linear.call("arrow", input.source, "x, y")
		byRow := linear.rival(input.source, "x, y")
		byChunk := fromGo("duckdb-go chunk UDF", input.sum("linear_chunks(x, y)", linearChunks))
		expression := versus("SQL expression", input.sum("x * 2 + y"))
		cases = append(cases, benchCase{
			name: "scalar/kernel" + input.suffix, headline: input.headline, ours: kernel,
			rivals: []rival{byRow.with(speedup(18)), byChunk.with(speedup(18)), expression.with(speedup(1.25)), scanOfNumbers(input.source), linear.floor(false, input.source, "x, y")},
		}, benchCase{
			name: "scalar/row" + input.suffix, ours: linear.call("row", input.source, "x, y"),
			rivals: []rival{byRow, expression.with(speedup(1)), scanOfNumbers(input.source)},
		}, benchCase{
			name: "scalar/arrow-kernel" + input.suffix, ours: arrowKernel,
			rivals: []rival{
				versus("Vec kernel", kernel).with(within(1.5)),
				converting(input.source).with(speedup(2)),
				scanOfNumbers(input.source),
			},
		}, benchCase{
			name: "scalar/map" + input.suffix, ours: linear.call("map", input.source, "x, y"),
			rivals: []rival{versus("the kernel as a scalar", kernel).with(within(2)), byRow, scanOfNumbers(input.source)},
		})
	}
	return append(cases, benchCase{
		name: "scalar/string-kernel", headline: "String kernel", size: size{atMost: 2_000_000},
		ours: upper.call("kernel", shortStrings, "s"),
		rivals: []rival{
			upper.rival(shortStrings, "s").with(speedup(2)),
			versus("upper", shortStrings.text("upper(s)")),
			scanOfText(shortStrings),
		},
	}, benchCase{
		name: "scalar/string-row", headline: "String row function", size: size{atMost: 2_000_000},
		ours: byteSum.call("row", shortStrings, "s"),
		rivals: []rival{
			byteSum.rival(shortStrings, "s").with(speedup(5)),
			scanOfText(shortStrings),
		},
	}, benchCase{
		name: "scalar/list-row", headline: "List row function", size: size{atMost: 2_000_000},
		ours: total.call("row", shortLists, "l"),
		rivals: []rival{
			total.rival(shortLists, "l").with(speedup(10)),
			versus("list_sum", shortLists.sum("list_sum(l)")),
			floor(theScan, shortLists.sum("len(l)")),
		},
	}, benchCase{
		name: "scalar/struct-row", headline: "Struct row function", size: size{atMost: 2_000_000},
		ours: points.sum("point_row(p)", benchFunctions),
		rivals: []rival{
			fromGo(rowUDF, points.sum("point_peer(p)", pointPeer)).with(speedup(10)),
			versus("SQL expression", points.sum("p.x * 2 + p.y")),
			floor(theScan, points.query("count(p.x), sum(p.y)")),
		},
	})
}

func scanOfNumbers(s source) rival { return floor(theScan, s.query("count(x), sum(y)")) }
func scanOfText(s source) rival    { return floor(theScan, s.sum("strlen(s)")) }

func peerFunction(name string, scalar *peer.Scalar) need {
	return need{name, func(l *lab) error { return duckdb.RegisterScalarUDF(l.conn, name, scalar) }}
}

func converting(s source) rival {
	return fromGo("data_chunk_to_arrow", s.sum("linear_converting(x, y)", linearConverting))
}

var (
	linearChunks = peerFunction("linear_chunks", peer.Chunks(func(_ context.Context, chunk *duckdb.ChunkIteratorState) error {
		for row, err := range chunk.Rows() {
			if err == nil {
				err = row.SetResult(kernels.Linear((*row.GetValuePtr(0)).(float64), (*row.GetValuePtr(1)).(float64)))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, peer.Double, peer.Double, peer.Double))
	linearConverting = need{"linear_converting", func(l *lab) error {
		release, err := peer.RegisterConverting(l.conn, "linear_converting", kernels.XYSchema, kernels.LinearRecord)
		if err == nil {
			l.onClose(release)
		}
		return err
	}}

	pointPeer = peerFunction("point_peer", peer.Rows(func(v []driver.Value) (any, error) {
		p := v[0].(map[string]any)
		return kernels.Linear(p["x"].(float64), p["y"].(float64)), nil
	}, peer.Double, peer.Point))
)
