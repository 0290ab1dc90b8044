package udf

import (
	"reflect"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
	"github.com/pintail-go/pintail/nulls"
)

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
		return inPieces(func(b *Batch) error {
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
		}, varying)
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
