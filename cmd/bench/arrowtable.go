package main

import (
	"fmt"
	"os"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/memory/mallocator"

	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/duck"
)

const usualBatchRows = 65_536

func arrowTableCases() []benchCase {
	twenty := columnsOf(20)
	twenty.size.atMost = 2_000_000
	// RegisterView ignores the projection, so only the leading columns give it right answers.
	const two = "sum(c0), sum(c1)"
	cases := []benchCase{
		arrowTableCase("arrow-table/whole", batchesOf(numbers, "i, x", usualBatchRows), numbers, "sum(i), sum(x)"),
		arrowTableCase("arrow-table/2-of-20", batchesOf(twenty, "*", usualBatchRows), twenty, two),
		arrowTableCase("arrow-table/small-batches", batchesOf(numbers, "i, x", 256), numbers, "sum(i), sum(x)"),
	}
	for i, times := range []float64{1, 2, 2} {
		cases[i].rivals[0] = cases[i].rivals[0].with(speedup(times))
	}
	for _, codec := range []struct {
		suffix, headline string
		options          []ipc.Option
	}{{"", "Arrow file, 2 of 20 columns", nil}, {"-lz4", "", []ipc.Option{ipc.WithLZ4()}}, {"-zstd", "", []ipc.Option{ipc.WithZstd()}}} {
		file := batchesOf(twenty, "*", usualBatchRows).file("twenty"+codec.suffix+".arrows", codec.options...)
		cases = append(cases, benchCase{
			name: "read_ipc/2-of-20" + codec.suffix, headline: codec.headline, size: twenty.size,
			ours: readIPC(file, two), check: twenty.query(two),
			rivals: []rival{fromGo("arrow-go + RegisterView", viewOfFile(file, two)).with(speedup(2))},
		})
	}
	return cases
}

// arrowTableCase aggregates over batches in memory, whose rows DuckDB also has stored.
func arrowTableCase(name string, b batchSet, stored source, aggregates string) benchCase {
	tableName := identifier(name)
	registered := need{tableName, func(l *lab) error {
		batches, err := b.load(l, memory.DefaultAllocator)
		if err != nil {
			return err
		}
		defer releaseAll(batches)
		return duck.Register(l.ctx, l.db, ext.ArrowTable(tableName, batches...))
	}}
	view := func(l *lab) (work, error) {
		if !peer.HasArrow {
			return work{}, peer.ErrNoArrow
		}
		batches, err := b.load(l, mallocator.NewMallocator()) // RegisterView asks for C memory
		if err != nil {
			return work{}, err
		}
		l.onClose(func() { releaseAll(batches) })
		return work{run: func() (any, error) {
			reader, err := array.NewRecordReader(batches[0].Schema(), batches)
			if err != nil {
				return nil, err
			}
			return throughView(l, reader, aggregates)
		}}, nil
	}
	return benchCase{
		name: name, size: b.size, ours: query("SELECT "+aggregates+" FROM "+tableName+"()", registered),
		check:  stored.query(aggregates),
		rivals: []rival{fromGo("RegisterView", view), floor(aTable, stored.query(aggregates))},
	}
}

// throughView aggregates over a reader and releases it. A view can be read once,
// so registering it is part of each query.
func throughView(l *lab, reader array.RecordReader, aggregates string) (any, error) {
	defer reader.Release()
	release, err := peer.View(l.conn, "arrow_view", reader)
	if err != nil {
		return nil, err
	}
	defer release()
	return l.firstRow("SELECT " + aggregates + " FROM arrow_view")
}

func readIPC(file need, aggregates string) way {
	return query(fmt.Sprintf("SELECT %s FROM read_ipc('$dir/%s')", aggregates, file.name), file, shipped)
}

func viewOfFile(file need, aggregates string) way {
	return using([]need{file}, func(l *lab) (any, error) {
		stream, err := os.Open(l.path(file.name))
		if err != nil {
			return nil, err
		}
		defer stream.Close()
		reader, err := ipc.NewReader(stream, ipc.WithAllocator(mallocator.NewMallocator()))
		if err != nil {
			return nil, err
		}
		return throughView(l, reader, aggregates)
	})
}
