package udf

import (
	"errors"
	"reflect"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// Kernel is the form that every scalar on Go columns takes. rows are those to compute.
type Kernel[In, Out any] func(in *In, out *Out, rows nulls.Bitmap) error

// DefineScalar completes f as a scalar function.
func DefineScalar[In, Out any](f *Function, tier Tier, kernel Kernel[In, Out]) error {
	return defineScalar(f, tier, func() (func(*Batch) error, Kernel[In, Out]) { return nil, kernel })
}

// defineScalar takes code that has a state for each thread and may change the batch before it is viewed.
func defineScalar[In, Out any](f *Function, tier Tier, newCode func() (before func(*Batch) error, kernel Kernel[In, Out])) error {
	args, err := f.planArguments(reflect.TypeFor[In](), tier)
	if err != nil {
		return err
	}
	result, err := f.planResult(reflect.TypeFor[Out]())
	if err != nil {
		return err
	}
	f.Kind = ScalarKind
	f.NewScalar = func() Scalar {
		in, out := new(In), new(Out)
		inRef, outRef := args.frame.At(in), result.At(out)
		before, kernel := newCode()
		call := func(b *Batch) error {
			rows := wanted(b, args.sees)
			if before != nil {
				if err := before(b); err != nil {
					return err
				}
			}
			if err := args.view(inRef, b, rows); err != nil {
				return err
			}
			outRef.Blank(b.Len, b.Out.Storage(b.Len), b.Out.Type(), b.Memory)
			if tier == Kernels {
				outRef.Intersect(rows)
			}
			if err := kernel(in, out, rows); err != nil {
				return err
			}
			return emit(outRef, rows, b, 0)
		}
		switch {
		case tier == Rows: // the argument that is prepared is copied only once if it is constant
			return inPieces(call, func(b *Batch, i int) bool { return before == nil || i == 0 || varying(b, i) })
		case f.Result.IsText():
			return inPieces(f.forgivingNulls(call), varying)
		}
		return f.forgivingNulls(call)
	}
	return nil
}

// forgivingNulls keeps the garbage under a NULL from failing a query. If a kernel
// that does not ask for NULLs fails on a batch with some, it gets the other rows alone.
func (f *Function) forgivingNulls(call Scalar) Scalar {
	if f.SeesNulls {
		return call
	}
	sees := []bool{false}
	return func(b *Batch) error {
		rows := wanted(b, sees)
		if !rows.HasNulls() {
			return call(b)
		}
		// A volatile kernel must not see a row twice, so it never sees a NULL.
		if !f.Volatile {
			if err := quietly(call, b); err == nil || errors.Is(err, errKept) {
				return err
			}
		}
		if rows.NullCount() == b.Len {
			return b.Out.Write(column.Nulls(b.Out.Type(), b.Len, b.Memory), 0)
		}
		spread := &column.Make[spreadingSink](b.Memory, 1)[0]
		*spread = spreadingSink{b.Out, rows, b.Memory}
		return call(b.take(column.ValidRows(rows, b.Memory), spread))
	}
}

var errPanicked = errors.New("panicked")

// quietly makes a call whose panic is not worth a report.
func quietly(call Scalar, b *Batch) (err error) {
	defer func() {
		if recover() != nil {
			err = errPanicked
		}
	}()
	return call(b)
}

// spreadingSink puts consecutive results at the valid rows, and NULL between them.
type spreadingSink struct {
	Sink
	rows   nulls.Bitmap
	memory *column.Memory
}

func (*spreadingSink) Storage(int) []byte { return nil }

func (s *spreadingSink) Write(c column.Column, at int) error {
	sources, next := column.Numbers[int](s.memory, s.rows.Len()), 0
	for i := range sources {
		if sources[i] = -1; !s.rows.IsNull(i) {
			sources[i], next = next, next+1
		}
	}
	return s.Sink.Write(c.Take(sources, s.memory), at)
}
