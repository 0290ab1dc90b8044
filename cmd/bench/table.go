package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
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

type oneColumn[T any] struct{ V adapt.Vec[T] }

func (c *oneColumn[T]) length() int { return c.V.Len() }

// tableWidth serves a column of a source from Go's memory, as the column v of a table function and of an Arrow table.
func tableWidth[T any](s source, column string, sqlType duckdb.TypeInfo, aggregates string) []benchCase {
	s.from = "(" + s.selecting(column+" AS v") + ")"
	name := identifier("replay_" + s.name)
	both := need{name, func(l *lab) error {
		v, err := fetchColumn[T](l, s, "v")
		if err != nil {
			return err
		}
		ours := generator(name, (*oneColumn[T]).length, func(out *oneColumn[T], first, n int) {
			copy(out.V.Values, v.Values[first:first+n])
			for row := range v.Validity.Slice(first, first+n).NullRows() {
				out.V.SetNull(row)
			}
		})
		theirs := peer.Table([]duckdb.ColumnInfo{{Name: "v", T: sqlType}}, v.Len(), 0, func(chunk duckdb.DataChunk, first, n int) (err error) {
			for row := 0; row < n && err == nil; row++ {
				if v.IsNull(first + row) {
					err = chunk.SetValue(0, row, nil)
				} else {
					err = duckdb.SetChunkValue(chunk, 0, row, v.Values[first+row])
				}
			}
			return err
		})
		return errors.Join(duck.Register(l.ctx, l.db, ours), duckdb.RegisterTableUDF(l.conn, name+"_peer", theirs),
			l.exec(fmt.Sprintf("CREATE VIEW %s_view AS FROM %[1]s(%d, parts := 8)", name, v.Len())))
	}}
	return []benchCase{
		s.widthCase("table", query("SELECT "+aggregates+" FROM "+name+"_view", both),
			fromGo("duckdb-go chunk source", query("SELECT "+aggregates+" FROM "+name+"_peer()", both)),
			floor("a DuckDB table", s.query(aggregates))).checkedBy(s.query(aggregates)),
		arrowTableCase("width/"+s.name+"/arrow-table", batchesOf(s, "v", usualBatchRows), aggregates),
	}
}
