package udf

import (
	"errors"
	"reflect"
	"slices"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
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
		if tier == Kernels {
			return f.forgivingNulls(call)
		}
		return call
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

// offsetSink moves results further down.
type offsetSink struct {
	Sink
	offset int
}

func (*offsetSink) Storage(int) []byte { return nil }

func (s *offsetSink) Write(c column.Column, at int) error { return s.Sink.Write(c, s.offset+at) }

// TryTwin returns try_NAME for a scalar: the same function, but NULL where it would fail.
func TryTwin(f *Function) *Function {
	twin := &Function{Options: f.Options, Kind: f.Kind, Params: f.Params, Variadic: f.Variadic, Result: f.Result, Special: f.Special, Derived: true}
	twin.Name, twin.NeverFails = "try_"+f.Name, true
	twin.NewScalar = func() Scalar {
		call := f.NewScalar()
		var try func(b *Batch, lo, hi int) error
		try = func(b *Batch, lo, hi int) error {
			part := *b
			part.Len, part.Args, part.Out = hi-lo, slices.Clone(b.Args), &offsetSink{b.Out, lo}
			for i := range part.Args {
				part.Args[i] = b.Args[i].Slice(lo, hi, b.Memory)
			}
			switch mid := (lo + hi) / 2; {
			case f.catch(func() error { return call(&part) }) == nil:
				return nil
			case mid == lo:
				return part.Out.Write(column.Nulls(b.Out.Type(), 1, b.Memory), 0)
			default:
				if err := try(b, lo, mid); err != nil {
					return err
				}
				return try(b, mid, hi)
			}
		}
		return func(b *Batch) error { return try(b, 0, b.Len) }
	}
	return twin
}

// DefineMap completes f as a function whose rows of output do not match those of its input.
func DefineMap[In, Out any](f *Function, transform func(*In, *Out) error) error {
	f.SeesNulls, f.Volatile = true, true
	args, err := f.planArguments(reflect.TypeFor[In](), Kernels)
	if err != nil {
		return err
	}
	if _, err := plan.FrameOf(reflect.TypeFor[Out]()); err != nil {
		return resultError(err)
	}
	result, err := f.planResult(reflect.TypeFor[Out]())
	if err != nil {
		return err
	}
	f.Kind, f.Result = MapKind, column.ListOf(f.Result)
	f.NewScalar = func() Scalar {
		in, out := new(In), new(Out)
		inRef, outRef := args.frame.At(in), result.At(out)
		return func(b *Batch) error {
			if err := args.view(inRef, b, nulls.AllValid(b.Len)); err != nil {
				return err
			}
			outRef.Blank(0, nil, nil, b.Memory)
			if err := transform(in, out); err != nil {
				return err
			}
			rows, err := outRef.Encode(nulls.AllValid(outRef.Len()), b.Out.Type().Item(), b.Memory)
			if err != nil {
				return resultError(err)
			}
			return emitMapped(rows, b)
		}
	}
	return nil
}

// emitMapped writes a Map's output as one list in the batch's first row, for SQL to unnest.
func emitMapped(rows column.Column, b *Batch) error {
	n := b.Len
	if empty := b.Out.Storage(n); empty != nil {
		clear(empty)
		n = 1
	}
	spans := column.As[column.Span](b.Memory.Zeroed(16 * n))
	spans[0].Length = uint64(rows.Len)
	lists := column.Make[column.Type](b.Memory, 1)
	lists[0] = column.Type{Kind: column.List, Fields: b.Out.Type().Fields}
	return resultError(b.Out.Write(column.OfLists(&lists[0], spans, nulls.AllValid(n), rows, b.Memory), 0))
}
