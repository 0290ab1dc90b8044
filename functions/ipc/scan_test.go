package ipc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/big"
	"os"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/internal/corpus"
)

// The decoder must also get right the columns that DuckDB cannot hold.
func TestEachCorpusColumnDecodesAlone(t *testing.T) {
	for _, c := range corpus.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			columns := c.Columns(t)
			for _, path := range []string{c.File, c.Stream} {
				data, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				for i, column := range columns {
					wantColumn(t, data, i, slices.Concat(column.Batches...))
				}
			}
		})
	}
}

// The files come from pyarrow 0.17.1, which names the codec in a message's metadata.
func TestCompressionOfArrow017(t *testing.T) {
	for _, codec := range []string{"lz4", "zstd"} {
		data, err := os.ReadFile("testdata/arrow_0.17_" + codec + ".feather")
		if err != nil {
			t.Fatal(err)
		}
		wantColumn(t, data, 0, []any{big.NewRat(1, 1), nil, big.NewRat(3, 1)})
		wantColumn(t, data, 1, []any{"teal", "teal", nil})
	}
}

func wideBatches(batches, columns, rows int) []arrow.RecordBatch {
	result := make([]arrow.RecordBatch, batches)
	for i := range result {
		result[i] = Batch(slices.Repeat([]arrow.Array{Sequence(i*rows, rows)}, columns)...)
	}
	return result
}

func TestProjectionReadsOnlyItsColumns(t *testing.T) {
	batches := wideBatches(2, 20, 20_000)
	for _, format := range Formats {
		data := format.Encode(t, batches...)
		s, disk := newScan(t, data)
		if err := errors.Join(s.add(t.Context(), testPath), eachBatch(s, ignoreBatch, 17, 3)); err != nil {
			t.Fatal(err)
		}
		if limit := len(data)/10 + bulkRead + 16*readCost; disk.bytesRead > limit {
			t.Errorf("%s: read %d of %d bytes for 2 of 20 columns", format.Name, disk.bytesRead, len(data))
		}
	}
}

func TestPartsKeepOrderAndHoldOneBatch(t *testing.T) {
	const batches, rows = maxCountedBatches + 1, 4000
	for _, format := range []Format{PlainFile, PlainStream} {
		s, _ := newScan(t, format.Encode(t, wideBatches(batches, 1, rows)...))
		if err := s.add(t.Context(), testPath); err != nil {
			t.Fatal(err)
		}
		var next int64
		err := eachBatch(s, func(batch arrow.RecordBatch) {
			if first := batch.Column(0).(*array.Int64).Value(0); first != next {
				t.Fatalf("a batch starts at %d, want %d", first, next)
			}
			if held := s.mem.(*memory.CheckedAllocator).CurrentAlloc(); held != 8*rows {
				t.Fatalf("%d bytes are held for a batch of %d", held, 8*rows)
			}
			next += batch.NumRows()
		})
		if err != nil || next != batches*rows || len(s.parts) < 3 {
			t.Errorf("%s: %d rows in %d parts, error %v", format.Name, next, len(s.parts), err)
		}
	}
}

func TestDictionaryDeltasAndReplacements(t *testing.T) {
	batches := []arrow.RecordBatch{
		Batch(Encoded(t, `[1, null, 0]`, Strings(t, `["a", "b"]`))),
		Batch(Encoded(t, `[2, 0]`, Strings(t, `["a", "b", "c"]`))),
		Batch(Encoded(t, `[3]`, Strings(t, `["a", "b", "c", null]`))),
		Batch(Encoded(t, `[0]`, Strings(t, `["x"]`))),
		Batch(Encoded(t, `[1, 0]`, Strings(t, `["x", "y"]`))),
	}
	want := []any{"b", nil, "a", "c", "a", nil, "x", "y", "x"}
	for _, format := range []Format{PlainStream, DeltaStream, ZSTDStream} {
		data := format.Encode(t, batches...)
		wantColumn(t, data, 0, want)

		// Any batch may be the first of a part.
		s, _ := newScan(t, data)
		if err := s.add(t.Context(), testPath); err != nil {
			t.Fatal(err)
		}
		s.parts = slices.Repeat(s.parts, len(batches))
		for i := range s.parts {
			s.parts[i].part = part{i, i + 1}
		}
		var got []any
		err := eachBatch(s, func(batch arrow.RecordBatch) { got = append(got, corpus.ArrowValues(batch.Column(0))...) })
		if diff := corpus.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s in parts: error %v\n%s", format.Name, err, diff)
		}
	}
}

func TestDeltasOfEveryLayout(t *testing.T) {
	for _, values := range SampleColumns(t) {
		id := values.DataType().ID()
		if id == arrow.DICTIONARY || id == arrow.LIST_VIEW || id == arrow.LARGE_LIST_VIEW {
			continue // arrow-go cannot write these
		}
		t.Run(values.DataType().Name(), func(t *testing.T) {
			first, grown := Encoded(t, `[0]`, array.NewSlice(values, 0, 1)), Encoded(t, `[2, 1, 0]`, values)
			data := DeltaStream.Encode(t, Batch(first), Batch(grown))
			if arrow.IsUnion(id) {
				wantRefusal(t, readAll(t, data, ignoreBatch), "deltas cannot be joined")
				return
			}
			wantColumn(t, data, 0, slices.Concat(corpus.ArrowValues(first), corpus.ArrowValues(grown)))
		})
	}
}

func TestDeltasAreJoinedOnce(t *testing.T) {
	const deltas = 200
	values := Sequence(0, deltas)
	var batches []arrow.RecordBatch
	for i := range int64(deltas) {
		batches = append(batches, Batch(Encoded(t, fmt.Sprintf("[%d]", i), array.NewSlice(values, 0, i+1))))
	}
	data := DeltaStream.Encode(t, batches...)
	wantColumn(t, data, 0, corpus.ArrowValues(values))
	dictionaries := map[arrow.ArrayData]bool{}
	err := readAll(t, data, func(batch arrow.RecordBatch) { dictionaries[batch.Column(0).Data().Dictionary()] = true })
	if err != nil || len(dictionaries) != 1 {
		t.Errorf("%d dictionaries were built, error %v", len(dictionaries), err)
	}
}

func TestDictionaryMayFollowBatchOfNulls(t *testing.T) {
	values := Strings(t, `["a"]`)
	m := splitStream(t, PlainStream.Encode(t, Batch(Encoded(t, `[null]`, values)), Batch(Encoded(t, `[0]`, values))))
	schema, dictionary, nulls, valid, end := m[0].data, m[1].data, m[2].data, m[3].data, m[4].data
	wantColumn(t, slices.Concat(schema, nulls, dictionary, valid, end), 0, []any{nil, "a"})
	wantRefusal(t, readAll(t, slices.Concat(schema, valid, dictionary, end), ignoreBatch), "outside its dictionary of 0 values")
}

func TestIndexCannotReachLaterDelta(t *testing.T) {
	m := splitStream(t, DeltaStream.Encode(t,
		Batch(Encoded(t, `[0]`, Strings(t, `["a"]`))), Batch(Encoded(t, `[1]`, Strings(t, `["a", "b"]`)))))
	early := slices.Concat(m[0].data, m[1].data, m[4].data, m[3].data, m[2].data, m[5].data)
	wantRefusal(t, readAll(t, early, ignoreBatch), "outside its dictionary of 1 values")
}

func TestChangedFileIsRefused(t *testing.T) {
	for _, format := range []Format{PlainFile, PlainStream} {
		original := format.Encode(t, Batch(Sequence(0, 4)))
		for _, changed := range [][]byte{
			format.Encode(t, Batch(Sequence(0, 100))),
			format.Encode(t, Batch(FromJSON(t, arrow.PrimitiveTypes.Uint64, `[0, 1, 2, 3]`))),
			bytes.ReplaceAll(original, []byte("\x01\x00\x00\x00a"), []byte("\x01\x00\x00\x00z")),
		} {
			s, disk := newScan(t, original)
			if err := s.add(t.Context(), testPath); err != nil {
				t.Fatal(err)
			}
			disk.files[testPath] = changed
			wantRefusal(t, eachBatch(s, ignoreBatch), "has changed")
		}
	}
}

func TestCancelledContextStopsReading(t *testing.T) {
	s, _ := newScan(t, PlainStream.Encode(t, wideBatches(2, 1, 1)...))
	ctx, cancel := context.WithCancel(t.Context())
	if err := s.add(ctx, testPath); err != nil {
		t.Fatal(err)
	}
	reader, err := s.open(ctx, 0, []int{0})
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	cancel()
	if reader.Next() || !errors.Is(reader.Err(), context.Canceled) {
		t.Errorf("reading gave %v", reader.Err())
	}
	if err := s.add(ctx, testPath); !errors.Is(err, context.Canceled) {
		t.Errorf("indexing gave %v", err)
	}
}

func BenchmarkTwoOfTwentyColumns(b *testing.B) {
	for _, rows := range []int{50, 1000, 65536} {
		batches := wideBatches(131072/rows, 20, rows)
		for _, format := range []Format{PlainFile, PlainStream, LZ4Stream, ZSTDStream} {
			b.Run(fmt.Sprintf("%s/rows=%d", format.Name, rows), func(b *testing.B) {
				disk := &memoryDisk{files: map[string][]byte{testPath: format.Encode(b, batches...)}}
				b.SetBytes(int64(2 * 8 * rows * len(batches)))
				b.ReportAllocs()
				for b.Loop() {
					s := &scan{openFile: disk.openFile, mem: recycler}
					if err := errors.Join(s.add(b.Context(), testPath), eachBatch(s, ignoreBatch, 2, 11)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
