package kernels

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

// IX is a row number and a value.
type IX struct {
	I adapt.Vec[int64]
	X adapt.Vec[float64]
}

func tables() []ext.Def {
	return []ext.Def{
		generator("halves", func(is []int64, xs []float64, first int) {
			for row := range xs[:len(is)] {
				is[row], xs[row] = int64(first+row), Half(first+row)
			}
		}),
		generator("churned", func(is []int64, xs []float64, first int) {
			for row := range is {
				is[row], xs[row] = int64(first+row), churn(first+row)
			}
		}),
		replayOne[float64]("linear_replay"), replayOne[string]("upper_replay"),
		replayOne[[]float64]("total_replay"), replayOne[[][]float64]("nested_replay"),
		replay("across_replay", func(f *Fifty) int { return f.C0.Len() }, func(out, all *Fifty, first, n int) {
			for c := range 50 {
				copyRows(out.Column(c), all.Column(c), first, n)
			}
		}),
	}
}

// inParts scans so many rows. fill writes at most so many from first on, and returns how many it wrote.
func inParts[C any](rows, parts int, fill func(out *C, first, most int) int) ext.Scan[C] {
	return ext.Scan[C]{Parts: parts, Rows: int64(rows), Open: func(_ context.Context, part int) (ext.Reader[C], error) {
		next, end := rows*part/parts, rows*(part+1)/parts
		return ext.ReaderFunc[C](func(out *C) (int, error) {
			n := fill(out, next, end-next)
			if next += n; next == end {
				return n, io.EOF
			}
			return n, nil
		}), nil
	}}
}

// generator is the table function name(rows, parts := 1).
func generator(name string, fill func(is []int64, xs []float64, first int)) ext.Def {
	type arguments struct {
		Rows  int
		Parts int `pintail:"parts,named"`
	}
	return ext.Table(name, arguments{Parts: 1}, func(a arguments) (ext.Scan[IX], error) {
		return inParts(a.Rows, a.Parts, func(out *IX, first, most int) int {
			n := min(out.I.Len(), most)
			fill(out.I.Values[:n], out.X.Values[:n], first)
			return n
		}), nil
	})
}

// replay is the table function name(path, batch), which serves the one record batch of an
// Arrow stream from memory, at most so many rows at a time. It keeps the last file that it has read.
func replay[C any](name string, length func(*C) int, fill func(out, all *C, first, n int)) ext.Def {
	type arguments struct {
		Path  string
		Batch int
	}
	var last struct {
		sync.Mutex
		path  string
		frame *C
	}
	return ext.Table(name, arguments{}, func(a arguments) (ext.Scan[C], error) {
		last.Lock()
		defer last.Unlock()
		if a.Path != last.path {
			frame, err := ReadFrame[C](a.Path)
			if err != nil {
				return ext.Scan[C]{}, err
			}
			last.path, last.frame = a.Path, frame
		}
		all := last.frame
		return inParts(length(all), min(8, 1+length(all)/a.Batch), func(out *C, first, most int) int {
			n := min(length(out), a.Batch, most)
			fill(out, all, first, n)
			return n
		}), nil
	})
}

func replayOne[T any](name string) ext.Def {
	return replay(name, func(f *One[T]) int { return f.V.Len() }, func(out, all *One[T], first, n int) { copyRows(&out.V, &all.V, first, n) })
}

func copyRows[T any](out, all *adapt.Vec[T], first, n int) {
	copy(out.Values, all.Values[first:first+n])
	for row := range all.Validity.Slice(first, first+n).NullRows() {
		out.SetNull(row)
	}
}

// ReadFrame returns the first record batch of an Arrow stream.
func ReadFrame[C any](path string) (*C, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := ipc.NewReader(file)
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	if !reader.Next() {
		return nil, errors.Join(errors.New(path+" has no record batch"), reader.Err())
	}
	frame := new(C)
	return frame, adapt.Bind(reader.RecordBatch(), frame)
}
