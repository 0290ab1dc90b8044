package ipc

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

type file interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// A scan is the plan for reading a list of files. It keeps none of them open:
// each part opens its file again, so the rules for access apply every time.
type scan struct {
	openFile        func(ctx context.Context, path string) (file, error)
	mem             memory.Allocator
	allowMissingEnd bool

	schema *arrow.Schema
	parts  []filePart
	rows   int64 // or unknownRows
}

type filePart struct {
	part
	path  string
	index *index
}

// add appends the parts of a file, which must have the schema of the first.
func (s *scan) add(ctx context.Context, path string) error {
	x, err := s.readIndex(ctx, path)
	if err != nil {
		return inFile(path, err)
	}
	if len(s.parts) == 0 {
		s.schema = x.schema.arrow
	} else {
		first := s.parts[0]
		if err := first.index.schema.difference(x.schema); err != nil {
			return inFile(path, fmt.Errorf("its schema differs from that of '%s': %w; read the files apart and combine them with UNION ALL BY NAME", first.path, err))
		}
		if first.index.schema.canRead(x.schema) {
			x.schema = first.index.schema // one copy serves any number of files
		}
	}
	for _, p := range x.parts {
		s.parts = append(s.parts, filePart{p, path, x})
	}
	if s.rows == unknownRows || x.rows == unknownRows {
		s.rows = unknownRows
	} else {
		s.rows += x.rows
	}
	return nil
}

func (s *scan) readIndex(ctx context.Context, path string) (*index, error) {
	f, err := s.openFile(ctx, path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	src := &source{file: f, size: f.Size()}
	defer src.release()
	return readIndex(ctx, src, s.allowMissingEnd)
}

// open returns a reader of the given columns of part i.
func (s *scan) open(ctx context.Context, i int, columns []int) (array.RecordReader, error) {
	p := s.parts[i]
	f, err := s.openFile(ctx, p.path)
	if err != nil {
		return nil, inFile(p.path, err)
	}
	fields := make([]arrow.Field, len(columns))
	for position, column := range columns {
		fields[position] = s.schema.Field(column)
	}
	src := &source{file: f, size: f.Size()}
	dictionaries := &dictionaries{index: p.index, src: src, mem: s.mem, end: p.end, loaded: map[int64]loadedDictionary{}}
	r := &partReader{
		ctx: ctx, path: p.path, file: f, index: p.index, decoder: dictionaries.newDecoder(), rest: p.part,
		schema: arrow.NewSchema(fields, nil), columns: slices.Clone(columns),
	}
	r.Retain()
	if err := p.index.stamp.check(src); err != nil {
		r.Release()
		return nil, inFile(p.path, err)
	}
	return r, nil
}

func inFile(path string, err error) error {
	return fmt.Errorf("%s: %w", describeFile(path), err)
}

func describeFile(path string) string { return "file '" + path + "'" }
