package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/cmd/bench/kernels"
	"github.com/pintail-go/pintail/ext/duck"
)

const chunkSource = "duckdb-go chunk source"

func tableCases() []benchCase {
	const sums = "SELECT sum(i), sum(x) FROM "
	return []benchCase{{
		name: "table/one-part", headline: "Table function", ours: query(sums+"halves($rows)", benchFunctions),
		rivals: []rival{
			fromGo(chunkSource, query(sums+"halves_peer()", halvesPeer)).with(speedup(8)),
			versus("range", query(sums+"(SELECT i, i * 0.5::DOUBLE AS x FROM range($rows) AS r(i))")).with(speedup(0.8)),
			floor("range, one column", query("SELECT sum(i) FROM range($rows) AS r(i)")),
		},
	}, {
		name: "table/two-parts", threads: 2, ours: query(sums+"churned($rows, parts := 2)", benchFunctions),
		rivals: []rival{versus("one part", query(sums+"churned($rows)", benchFunctions)).with(speedup(1.7))},
	}}
}

var halvesPeer = need{"halves_peer", func(l *lab) error {
	columns := []duckdb.ColumnInfo{{Name: "i", T: peer.Bigint}, {Name: "x", T: peer.Double}}
	return duckdb.RegisterTableUDF(l.conn, "halves_peer", peer.Table(columns, l.rows, math.MaxInt, 1, func(chunk duckdb.DataChunk, first, n int) error {
		for row := range n {
			if err := duckdb.SetChunkValue(chunk, 0, row, int64(first+row)); err != nil {
				return err
			}
			if err := duckdb.SetChunkValue(chunk, 1, row, kernels.Half(first+row)); err != nil {
				return err
			}
		}
		return nil
	}))
}}

// A replay is some columns of an input that are served from Go's memory, and aggregated.
type replay struct {
	function, columns, aggregates string
	// peer returns duckdb-go's table function for the rows in a file.
	peer func(path string, batchRows int) (duckdb.ParallelChunkTableFunction, error)
	// count streams the columns and counts the rows.
	count func(source) way
}

func replayOfOne[T any](name, column string, sqlType duckdb.TypeInfo, aggregates string) replay {
	r := replay{function: name + "_replay", columns: column + " AS v", aggregates: aggregates}
	r.count = countOfBatches(func(batch *kernels.One[T]) int { return batch.V.Len() })
	r.peer = func(path string, batchRows int) (duckdb.ParallelChunkTableFunction, error) {
		all, err := kernels.ReadFrame[kernels.One[T]](path)
		if err != nil {
			return duckdb.ParallelChunkTableFunction{}, err
		}
		return peer.Table([]duckdb.ColumnInfo{{Name: "v", T: sqlType}}, all.V.Len(), batchRows, 0, func(chunk duckdb.DataChunk, first, n int) error {
			return peer.FillColumn(chunk, 0, all.V.Values[first:first+n], all.V.Validity.Slice(first, first+n))
		}), nil
	}
	return r
}

func replayOfFifty(columns, aggregates string) replay {
	r := replay{function: "across_replay", columns: columns, aggregates: aggregates}
	r.count = countOfBatches(func(batch *kernels.Fifty) int { return batch.C0.Len() })
	r.peer = func(path string, batchRows int) (duckdb.ParallelChunkTableFunction, error) {
		all, err := kernels.ReadFrame[kernels.Fifty](path)
		if err != nil {
			return duckdb.ParallelChunkTableFunction{}, err
		}
		infos := make([]duckdb.ColumnInfo, 50)
		for c := range infos {
			infos[c] = duckdb.ColumnInfo{Name: fmt.Sprint("c", c), T: peer.Double}
		}
		return peer.Table(infos, all.C0.Len(), batchRows, 0, func(chunk duckdb.DataChunk, first, n int) (err error) {
			for c := 0; c < len(infos) && err == nil; c++ {
				err = peer.FillColumn(chunk, c, all.Column(c).Values[first:first+n], all.Column(c).Validity.Slice(first, first+n))
			}
			return err
		}), nil
	}
	return r
}

func countOfBatches[F any](length func(*F) int) func(source) way {
	return func(s source) way {
		return using(s.needs, func(l *lab) (any, error) {
			rows := 0
			for batch, err := range duck.Batches[F](l.ctx, l.conn, s.selecting("*")) {
				if err != nil {
					return nil, err
				}
				rows += length(batch)
			}
			return []any{rows}, nil
		})
	}
}

// served is the input's columns as a table function gives them, and stored a DuckDB table of just those rows.
func (in input) served() (served, stored source) {
	served, stored = in.source, in.source
	served.from, stored.from = "("+in.selecting(in.table.columns)+")", identifier("served_"+in.name)
	stored.needs = append(slices.Clip(in.needs), need{stored.from, func(l *lab) error {
		return l.exec("CREATE TABLE " + stored.from + " AS FROM " + served.from)
	}})
	return served, stored
}

func (in input) tableCase() benchCase {
	served, stored := in.served()
	name, batchRows := identifier("replay_"+in.name), min(in.batchRows, 2048)
	file := batchesOf(served, "*", math.MaxInt).file(name + ".arrows")
	theirs := need{name, func(l *lab) error {
		function, err := in.table.peer(l.path(file.name), batchRows)
		if err != nil {
			return err
		}
		return duckdb.RegisterTableUDF(l.conn, name, function)
	}}
	aggregates := "SELECT " + in.table.aggregates + " FROM "
	return in.widthCase("table", query(fmt.Sprintf("%s%s('$dir/%s', %d)", aggregates, in.table.function, file.name, batchRows), file, benchFunctions),
		fromGo(chunkSource, query(aggregates+name+"()", file, theirs)), floor(aTable, stored.query(in.table.aggregates)), copied(file, batchRows))
}

func (in input) batches() (batchSet, source) {
	served, stored := in.served()
	b := batchesOf(served, "*", in.batchRows)
	b.asDictionary = in.repeats
	return b, stored
}

func (in input) arrowTableCase() benchCase {
	b, stored := in.batches()
	return arrowTableCase("width/"+in.name+"/arrow-table", b, stored, in.table.aggregates)
}

func (in input) fileCase() benchCase {
	b, stored := in.batches()
	file, check := b.file(identifier(in.name)+".arrows"), stored.query(in.table.aggregates)
	return in.widthCase("read_ipc", readIPC(file, in.table.aggregates),
		fromGo("arrow-go + RegisterView", viewOfFile(file, in.table.aggregates)), floor(aTable, check), readAndScanned(file, check)).checkedBy(check)
}

// copied copies as many bytes as a file has from memory, a batch at a time, to a buffer for each thread.
func copied(file need, batchRows int) rival {
	return floor("a memory copy", func(l *lab) (work, error) {
		if err := l.provide(file); err != nil {
			return work{}, err
		}
		data, err := os.ReadFile(l.path(file.name))
		step := max(1, len(data)*min(batchRows, l.rows/l.threads)/l.rows)
		buffers := make([]byte, l.threads*step)
		return work{run: func() (any, error) {
			onThreads(l, func(i int) {
				for batch := range slices.Chunk(data[len(data)*i/l.threads:len(data)*(i+1)/l.threads], step) {
					copy(buffers[i*step:], batch)
				}
			})
			return nil, nil
		}}, err
	})
}

// readAndScanned copies a file out of the page cache on all threads, and then aggregates a DuckDB table of its rows.
func readAndScanned(file need, scan way) rival {
	return floor("a memory copy and a DuckDB table", func(l *lab) (work, error) {
		scanning, err := scan(l)
		if err = errors.Join(err, l.provide(file)); err != nil {
			return work{}, err
		}
		stream, err := os.Open(l.path(file.name))
		if err != nil {
			return work{}, err
		}
		l.onClose(func() { stream.Close() })
		const step = 256 << 10
		buffers := make([][step]byte, l.threads)
		return work{run: func() (any, error) {
			onThreads(l, func(i int) {
				for at, err := i*step, error(nil); err == nil; at += len(buffers) * step {
					_, err = stream.ReadAt(buffers[i][:], int64(at))
				}
			})
			return scanning.run()
		}}, nil
	})
}
