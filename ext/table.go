package ext

import (
	"context"
	"io"

	"github.com/pintail-go/pintail/internal/udf"
)

// Table defines a table function whose columns are the fields of the frame C.
//
// Each exported field of A is an argument: positional, in field order, or passed
// by name if it is tagged `pintail:"name,named"`, with its value in defaults as the
// default. A NULL argument is an error unless the field is a sql.Null or a pointer.
// bind may be called any number of times for one query, with or without a scan, so
// it must have no side effects.
func Table[A, C any](name string, defaults A, bind func(args A) (Scan[C], error)) Def {
	return define(name, bind != nil, func(f *udf.Function) error {
		return udf.DefineTable(f, defaults, func(args A) (udf.FrameScan[C], error) {
			scan, err := bind(args)
			adapted := udf.FrameScan[C]{Parts: scan.Parts, Rows: scan.Rows}
			if scan.Open != nil {
				adapted.Open = func(ctx context.Context, part int) (udf.Reader[C], error) { return scan.Open(ctx, part) }
			}
			return adapted, err
		})
	})
}

// Scan says how to produce a table function's rows.
type Scan[C any] struct {
	// Parts is the number of parts, which threads claim in ascending order. A query
	// that keeps the order of rows reads them one after another. With none there are no rows.
	Parts int
	// Rows is the number of rows, for the planner, or 0 if it is not known.
	Rows int64
	// Open starts one part. ctx is cancelled when the part ends, the query fails or
	// is cancelled, or a LIMIT is reached.
	Open func(ctx context.Context, part int) (Reader[C], error)
}

// Reader produces the rows of one part. If it is an io.Closer it is closed,
// however the part ends. A reader that uses iter.Pull must call it in bind, Open or
// its first Read: Go aborts the process if any other is resumed on DuckDB's threads.
type Reader[C any] interface {
	// Read fills the first n rows of out, whose columns arrive at full batch length
	// with zero values and die with the call. It ends with io.EOF, which may come
	// with rows. It may skip the columns that are not Wanted, whose values are unspecified.
	Read(out *C) (n int, err error)
}

// ReaderFunc makes a [Reader] of a function.
type ReaderFunc[C any] func(out *C) (n int, err error)

// Read calls f.
func (f ReaderFunc[C]) Read(out *C) (int, error) { return f(out) }

// File is a file opened by [OpenFile]. It is safe for concurrent use, but its reads take turns.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// OpenFile opens a file for reading through DuckDB, so that its file systems and
// the settings enable_external_access and allowed_directories apply, which os.Open
// would bypass. ctx must be one that a table function was given. The file is closed
// when that bind or scan ends, if not before.
func OpenFile(ctx context.Context, path string) (File, error) { return udf.OpenFile(ctx, path) }
