package udf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
	"github.com/pintail-go/pintail/nulls"
)

// Reader fills frames of C.
type Reader[C any] interface {
	Read(out *C) (int, error)
}

// FrameScan is what a table function on frames returns for its arguments.
type FrameScan[C any] struct {
	Parts int
	Rows  int64
	Open  func(ctx context.Context, part int) (Reader[C], error)
}

// DefineTable completes f as a table function that fills frames of C.
func DefineTable[A, C any](f *Function, defaults A, bind func(A) (FrameScan[C], error)) error {
	frame, err := plan.FrameOf(reflect.TypeFor[C]())
	if err == nil {
		err = frame.Writable()
	}
	if err == nil && len(frame.Members) == 0 {
		err = errors.New("has no columns")
	}
	if err != nil {
		return resultError(err)
	}
	if err := f.setResult(frame.Type); err != nil {
		return err
	}
	return defineTable(f, defaults, func(_ context.Context, args A) (*source, error) {
		var scan FrameScan[C]
		spawned, err := f.aside(func() (err error) { scan, err = bind(args); return err })
		if err != nil {
			return nil, err
		}
		open := func(ctx context.Context, i int, wanted []int) (part, error) {
			p := &framePart[C]{frame: new(C), wanted: wanted, pilot: newPilot(f)}
			p.ref, p.pilot.spawned = frame.At(p.frame), spawned
			p.step = func() (err error) {
				if p.reader == nil { // opened with the first read, to share its trip to the pilot
					reader, err := scan.Open(ctx, i)
					if err == nil && reader == nil {
						err = errNoReader
					}
					if err != nil {
						return errors.Join(err) // never io.EOF itself
					}
					p.reader = reader
				}
				p.rows, err = p.reader.Read(p.frame)
				return err
			}
			return p, nil
		}
		return newSource(f.Result.Fields, scan.Parts, scan.Rows, scan.Open != nil, open)
	})
}

var errNoReader = errors.New("the scan's Open returned no reader")

// newSource checks what a user has said about a scan.
func newSource(columns []column.Field, parts int, rows int64, canOpen bool, open func(context.Context, int, []int) (part, error)) (*source, error) {
	switch {
	case parts < 0:
		return nil, fmt.Errorf("the scan has %d parts", parts)
	case parts > 0 && !canOpen:
		return nil, errors.New("the scan has parts but no Open")
	}
	return &source{columns, parts, rows, open}, nil
}

type framePart[C any] struct {
	frame  *C
	ref    plan.Ref
	wanted []int
	reader Reader[C]
	pilot  *pilot
	step   func() error
	rows   int
}

func (p *framePart[C]) read(out *Output) (int, error) {
	for i := range p.ref.Members {
		if k := slices.Index(p.wanted, i); k >= 0 {
			p.ref.Member(i).Blank(out.Capacity, out.Sinks[k].Storage(out.Capacity), out.Sinks[k].Type(), out.Memory)
		} else {
			p.ref.Member(i).Discard(out.Capacity, out.Memory)
		}
	}
	p.rows = 0
	end := p.pilot.run(p.step)
	if end != nil && end != io.EOF { //nolint:errorlint // see Worker.read
		return 0, end
	}
	if p.rows < 0 || p.rows > out.Capacity {
		return 0, fmt.Errorf("the reader reported %d rows for a batch of %d", p.rows, out.Capacity)
	}
	for k, i := range p.wanted {
		if p.ref.Member(i).Len() > out.Capacity {
			return 0, fmt.Errorf("column %q has grown past the batch; it arrives at full length, so set its rows and do not append", p.ref.Members[i].Name)
		}
		p.ref.Member(i).TrimValidity()
		c, err := p.ref.Member(i).Encode(nulls.AllValid(p.rows), out.Sinks[k].Type(), out.Memory)
		if err == nil {
			err = out.Sinks[k].Write(c, 0)
		}
		if err != nil {
			return 0, fmt.Errorf("column %q %w", p.ref.Members[i].Name, err)
		}
	}
	return p.rows, end
}

func (p *framePart[C]) close() error {
	defer p.pilot.stop()
	if closer, ok := p.reader.(io.Closer); ok {
		return p.pilot.run(closer.Close)
	}
	return nil
}
