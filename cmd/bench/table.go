package main

import (
	"context"
	"io"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/ext"
)

func tableCases() []benchCase {
	const sums = "SELECT sum(i), sum(x) FROM "
	return []benchCase{{
		name: "table/one-part", headline: "Table function", ours: query(sums+"halves($rows)", halves),
		rivals: []rival{
			fromGo("duckdb-go chunk source", query(sums+"halves_peer()", halvesPeer)).with(speedup(8)),
			versus("range", query(sums+"(SELECT i, i * 0.5::DOUBLE AS x FROM range($rows) AS r(i))")).with(speedup(0.8)),
			floor("range, one column", query("SELECT sum(i) FROM range($rows) AS r(i)")),
		},
	}, {
		name: "table/two-parts", threads: 2, ours: query(sums+"churned($rows, parts := 2)", churned),
		rivals: []rival{versus("one part", query(sums+"churned($rows)", churned)).with(speedup(1.7))},
	}}
}

type (
	ix struct {
		I adapt.Vec[int64]
		X adapt.Vec[float64]
	}
	generate struct {
		Rows  int64
		Parts int64 `pintail:"parts,named"`
	}
)

// generator is the table function name(rows, parts := 1), whose fill writes n rows from first on.
func generator[C any](name string, batchLength func(*C) int, fill func(out *C, first, n int)) ext.Def {
	return ext.Table(name, generate{Parts: 1}, func(a generate) (ext.Scan[C], error) {
		open := func(_ context.Context, part int) (ext.Reader[C], error) {
			next, end := int(a.Rows)*part/int(a.Parts), int(a.Rows)*(part+1)/int(a.Parts)
			return ext.ReaderFunc[C](func(out *C) (int, error) {
				n := min(batchLength(out), end-next)
				fill(out, next, n)
				if next += n; next == end {
					return n, io.EOF
				}
				return n, nil
			}), nil
		}
		return ext.Scan[C]{Parts: int(a.Parts), Rows: a.Rows, Open: open}, nil
	})
}

func (c *ix) length() int { return c.I.Len() }

var (
	halves = function(generator("halves", (*ix).length, func(out *ix, first, n int) {
		is, xs := out.I.Values[:n], out.X.Values[:n]
		for row := range is {
			is[row], xs[row] = int64(first+row), half(first+row)
		}
	}))
	churned = function(generator("churned", (*ix).length, func(out *ix, first, n int) {
		for row := range n {
			out.I.Values[row], out.X.Values[row] = int64(first+row), churn(first+row)
		}
	}))
	halvesPeer = need{"halves_peer", func(l *lab) error {
		columns := []duckdb.ColumnInfo{{Name: "i", T: peer.Bigint}, {Name: "x", T: peer.Double}}
		return duckdb.RegisterTableUDF(l.conn, "halves_peer", peer.Table(columns, l.rows, 1, func(chunk duckdb.DataChunk, first, n int) error {
			for row := range n {
				if err := duckdb.SetChunkValue(chunk, 0, row, int64(first+row)); err != nil {
					return err
				}
				if err := duckdb.SetChunkValue(chunk, 1, row, half(first+row)); err != nil {
					return err
				}
			}
			return nil
		}))
	}}
)
