package main

import (
	"database/sql"
	"math"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/cmd/bench/kernels"
	"github.com/pintail-go/pintail/ext/duck"
)

func fetchCases() []benchCase {
	numeric := benchCase{
		name: "fetch/numbers", headline: "Fetch numbers", ours: fetch[pair[float64]](numbers, "i, x AS v"),
		rivals: []rival{
			concatenated(numbers, "i, x AS v").with(speedup(3)),
			scanned[float64](numbers, "i, x AS v").with(speedup(25)),
			queryAlone(numbers, "i, x AS v"), drained(numbers, "i, x AS v"),
		},
	}
	million := numeric
	million.name, million.headline, million.size = "fetch/numbers-1M", "", size{atMost: 1_000_000}
	return []benchCase{numeric, million, {
		name: "fetch/strings", headline: "Fetch strings", size: size{atMost: 2_000_000},
		ours: fetch[pair[string]](shortStrings, "i, s AS v"),
		rivals: []rival{
			concatenated(shortStrings, "i, s AS v").with(speedup(2)),
			scanned[string](shortStrings, "i, s AS v").with(speedup(8)),
			queryAlone(shortStrings, "i, s AS v"), drained(shortStrings, "i, s AS v"),
		},
	}, {
		name: "fetch/batches", ours: sumOfBatches(numbers), check: numbers.sum("x"),
		rivals: []rival{
			fromGo("duckdb-go Arrow reader", using(numbers.needs, func(l *lab) (any, error) {
				sum := 0.0
				err := peer.Records(l.ctx, l.conn, numbers.selecting("i, x"), func(batch arrow.RecordBatch) {
					sum += kernels.Total(kernels.Doubles(batch.Column(1)))
				})
				return []any{sum}, err
			})),
			preparedAlone(numbers, "i, x").with(within(1.7)), queryAlone(numbers, "i, x"),
		},
	}}
}

type pair[T any] struct {
	I adapt.Vec[int64]
	V adapt.Vec[T]
}

func fetch[F any](s source, columns string) way {
	return using(s.needs, func(l *lab) (any, error) {
		frame, err := duck.Fetch[F](l.ctx, l.conn, s.selecting(columns))
		return digestOfFrame(&frame), err
	})
}

func sumOfBatches(s source) way {
	return using(s.needs, func(l *lab) (any, error) {
		sum := 0.0
		for batch, err := range duck.Batches[kernels.IX](l.ctx, l.conn, l.expand(s.selecting("i, x"))) {
			if err != nil {
				return nil, err
			}
			sum += kernels.Total(batch.X.Values)
		}
		return []any{sum}, nil
	})
}

func queryAlone(s source, columns string) rival {
	return floor("the query alone", using(s.needs, func(l *lab) (any, error) { return nil, peer.Discard(l.conn, s.selecting(columns)) }))
}

// preparedAlone is the floor for a stream, which must be a prepared statement, and so has one thread for its rows.
func preparedAlone(s source, columns string) rival {
	return floor("the query alone, prepared", using(s.needs, func(l *lab) (any, error) {
		rows, err := l.conn.QueryContext(l.ctx, s.selecting(columns))
		if err != nil {
			return nil, err
		}
		return nil, rows.Close()
	}))
}

// drained is the query, DuckDB's copy out of its result, and a memory copy of as many bytes as
// the result takes in Arrow, to new memory that is not cleared.
func drained(s source, columns string) rival {
	return floor("the query and a memory copy", func(l *lab) (work, error) {
		file := batchesOf(s, columns, usualBatchRows).file(identifier(s.name) + "_result.arrows")
		if err := l.provide(file); err != nil {
			return work{}, err
		}
		info, err := os.Stat(l.path(file.name))
		return work{run: func() (any, error) {
			return nil, peer.Drain(l.conn, s.selecting(columns), l.threads, int(info.Size()))
		}}, err
	})
}

// concatenated reads a result through duckdb-go's Arrow reader and joins each column's pieces.
func concatenated(s source, columns string) rival {
	return fromGo("duckdb-go Arrow + concat", using(s.needs, func(l *lab) (any, error) {
		pieces := map[string][]arrow.Array{}
		defer func() {
			for _, column := range pieces {
				releaseAll(column)
			}
		}()
		err := peer.Records(l.ctx, l.conn, s.selecting(columns), func(batch arrow.RecordBatch) {
			for i, piece := range batch.Columns() {
				piece.Retain()
				pieces[batch.ColumnName(i)] = append(pieces[batch.ColumnName(i)], piece)
			}
		})
		if err != nil {
			return nil, err
		}
		joined := map[string]arrow.Array{}
		for name, column := range pieces {
			if joined[name], err = array.Concatenate(column, memory.DefaultAllocator); err != nil {
				return nil, err
			}
		}
		return deferred(func() (any, error) {
			sums := digests{}
			for name, column := range joined {
				sums[name] = digest(column)
			}
			return sums, nil
		}), nil
	}))
}

func releaseAll[T interface{ Release() }](values []T) {
	for _, v := range values {
		v.Release()
	}
}

// scanned reads a result of two columns without NULLs through database/sql.
func scanned[T any](s source, columns string) rival {
	return fromGo("rows.Scan", using(s.needs, func(l *lab) (any, error) {
		var (
			frame pair[T]
			i     int64
			v     T
		)
		err := eachRow(l, s.selecting(columns), func(rows *sql.Rows) error {
			err := rows.Scan(&i, &v)
			frame.I.Values, frame.V.Values = append(frame.I.Values, i), append(frame.V.Values, v)
			return err
		})
		return digestOfFrame(&frame), err
	}))
}

func eachRow(l *lab, query string, visit func(*sql.Rows) error) error {
	rows, err := l.conn.QueryContext(l.ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// fetchColumn is for preparing a way's input.
func fetchColumn[T any](l *lab, s source, expression string) (adapt.Vec[T], error) {
	if err := l.provide(s.needs...); err != nil {
		return adapt.Vec[T]{}, err
	}
	frame, err := duck.Fetch[kernels.One[T]](l.ctx, l.conn, s.selecting(expression+" AS v"))
	return frame.V, err
}

func fetchByName(s source, columns string) way {
	return using(s.needs, func(l *lab) (any, error) {
		vecs, err := duck.FetchColumns(l.ctx, l.conn, s.selecting(columns))
		return deferred(func() (any, error) {
			sums := digests{}
			for name, vec := range vecs {
				column, err := adapt.ToArrow(vec)
				if err != nil {
					return nil, err
				}
				sums[name] = digest(column)
				column.Release()
			}
			return sums, nil
		}), err
	})
}

// digestOfRecords checks a fetch in a build that leaves its rival out.
func digestOfRecords(s source, columns string) way {
	return func(l *lab) (work, error) {
		return work{run: func() (any, error) {
			batches, err := batchesOf(s, columns, math.MaxInt).load(l, memory.DefaultAllocator)
			if err != nil || len(batches) == 0 {
				return nil, err
			}
			defer releaseAll(batches)
			return digestOfBatch(batches[0]), nil
		}}, nil
	}
}
