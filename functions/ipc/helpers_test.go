package ipc

import (
	"bytes"
	"context"
	"io/fs"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/internal/corpus"
)

// A memoryDisk holds files, and counts how they are used.
type memoryDisk struct {
	files           map[string][]byte
	open, bytesRead int
}

type memoryFile struct {
	*bytes.Reader
	disk *memoryDisk
}

func (f memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	f.disk.bytesRead += len(p)
	return f.Reader.ReadAt(p, offset)
}

func (f memoryFile) Close() error {
	f.disk.open--
	return nil
}

func (d *memoryDisk) openFile(_ context.Context, path string) (file, error) {
	data, ok := d.files[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	d.open++
	return memoryFile{bytes.NewReader(data), d}, nil
}

const testPath = "test.arrow"

// newScan returns a scan of a disk that has data at testPath. The test fails
// if it leaves a file open or a buffer unreleased.
func newScan(t testing.TB, data []byte) (*scan, *memoryDisk) {
	disk := &memoryDisk{files: map[string][]byte{testPath: data}}
	mem := memory.NewCheckedAllocator(recycler)
	t.Cleanup(func() {
		mem.AssertSize(t, 0)
		if disk.open != 0 {
			t.Errorf("%d files are still open", disk.open)
		}
	})
	return &scan{openFile: disk.openFile, mem: mem}, disk
}

// eachBatch reads the given columns of every part, or all if there are none.
func eachBatch(s *scan, use func(arrow.RecordBatch), columns ...int) error {
	if columns == nil {
		for i := range s.schema.NumFields() {
			columns = append(columns, i)
		}
	}
	for part := range s.parts {
		reader, err := s.open(context.Background(), part, columns)
		if err != nil {
			return err
		}
		for reader.Next() {
			use(reader.RecordBatch())
		}
		err = reader.Err()
		reader.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// readColumn returns the values of one column of a file.
func readColumn(t testing.TB, data []byte, column int) ([]any, error) {
	s, _ := newScan(t, data)
	if err := s.add(t.Context(), testPath); err != nil {
		return nil, err
	}
	var values []any
	err := eachBatch(s, func(batch arrow.RecordBatch) {
		values = append(values, corpus.ArrowValues(batch.Column(0))...)
	}, column)
	return values, err
}

// readAll reads every column of a file, and returns the error if there is one.
func readAll(t testing.TB, data []byte, use func(arrow.RecordBatch)) error {
	s, _ := newScan(t, data)
	if err := s.add(t.Context(), testPath); err != nil {
		return err
	}
	return eachBatch(s, use)
}

func ignoreBatch(arrow.RecordBatch) {}

func wantColumn(t *testing.T, data []byte, column int, want []any) {
	t.Helper()
	got, err := readColumn(t, data, column)
	if err != nil {
		t.Fatal(err)
	}
	if diff := corpus.Diff(want, got); diff != "" {
		t.Errorf("column %d (-want +got):\n%s", column, diff)
	}
}

func wantRefusal(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), testPath) {
		t.Errorf("got error %v, want one that names %s and has %q", err, testPath, cause)
	}
}

// The helpers below also serve the tests that go through DuckDB.

// FromJSON builds an array.
func FromJSON(t testing.TB, dt arrow.DataType, text string) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(memory.NewGoAllocator(), dt, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// Batch builds a batch whose columns are named a, b, c and so on.
func Batch(columns ...arrow.Array) arrow.RecordBatch {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: string(rune('a' + i)), Type: column.DataType(), Nullable: true}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, -1)
}

// A Format is one way to store batches.
type Format struct {
	Name    string
	IsFile  bool
	Options []arrowipc.Option
}

// Formats are files and streams with each kind of compression.
var (
	PlainStream = Format{Name: "stream"}
	PlainFile   = Format{Name: "file", IsFile: true}
	LZ4Stream   = Format{"lz4_stream", false, []arrowipc.Option{arrowipc.WithLZ4()}}
	ZSTDStream  = Format{"zstd_stream", false, []arrowipc.Option{arrowipc.WithZstd()}}
	DeltaStream = Format{"delta_stream", false, []arrowipc.Option{arrowipc.WithDictionaryDeltas(true)}}
	Formats     = []Format{
		PlainStream, PlainFile, LZ4Stream, ZSTDStream,
		{"lz4_file", true, LZ4Stream.Options}, {"zstd_file", true, ZSTDStream.Options},
	}
)

// Encode writes batches with arrow-go.
func (f Format) Encode(t testing.TB, batches ...arrow.RecordBatch) []byte {
	t.Helper()
	var out bytes.Buffer
	options := append([]arrowipc.Option{arrowipc.WithSchema(batches[0].Schema())}, f.Options...)
	var writer interface {
		Write(arrow.RecordBatch) error
		Close() error
	} = arrowipc.NewWriter(&out, options...)
	if f.IsFile {
		var err error
		if writer, err = arrowipc.NewFileWriter(&out, options...); err != nil {
			t.Fatal(err)
		}
	}
	for _, batch := range batches {
		if err := writer.Write(batch); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// Sequence returns the n numbers from start on.
func Sequence(start, n int) arrow.Array {
	builder := array.NewInt64Builder(memory.NewGoAllocator())
	for i := range n {
		builder.Append(int64(start + i))
	}
	return builder.NewArray()
}

// Encoded returns a dictionary array.
func Encoded(t testing.TB, indices string, values arrow.Array) arrow.Array {
	dt := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: values.DataType()}
	return array.NewDictionaryArray(dt, FromJSON(t, dt.IndexType, indices), values)
}

// Strings returns a string array.
func Strings(t testing.TB, text string) arrow.Array {
	return FromJSON(t, arrow.BinaryTypes.String, text)
}
