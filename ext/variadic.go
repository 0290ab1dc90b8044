package ext

import (
	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/nulls"
)

type (
	variadicArgs[V any]     struct{ Rest []adapt.Vec[V] }
	variadicArgs1[A, V any] struct {
		A    adapt.Vec[A]
		Rest []adapt.Vec[V]
	}
)

// eachVariadic gives each row its own slice of one new block, which fn may keep.
func eachVariadic[V, R any](rest []adapt.Vec[V], out *adapt.Vec[R], rows nulls.Bitmap, fn func(int, []V) (R, error)) (err error) {
	n := len(rest)
	block := make([]V, n*rows.Len())
	for i := range rows.ValidRows() {
		row := block[i*n:][:n:n]
		for k := range row {
			row[k] = rest[k].Values[i]
		}
		if out.Values[i], err = fn(i, row); err != nil {
			break
		}
	}
	return err
}

// Variadic defines a row function of any number of arguments of one type.
// A [Kernel] is variadic if its input ends in a slice of columns.
func Variadic[V, R any](name string, fn func(...V) R) Def {
	return variadic(name, fn != nil, func(_ int, rest []V) (R, error) { return fn(rest...), nil })
}

// TryVariadic is [Variadic] for a function whose error fails the query.
func TryVariadic[V, R any](name string, fn func(...V) (R, error)) Def {
	return variadic(name, fn != nil, func(_ int, rest []V) (R, error) { return fn(rest...) })
}

func variadic[V, R any](name string, hasCode bool, fn func(int, []V) (R, error)) Def {
	return rowFunc(name, hasCode, func(in *variadicArgs[V], out *adapt.Vec[R], rows nulls.Bitmap) error {
		return eachVariadic(in.Rest, out, rows, fn)
	})
}

// Variadic1 is [Variadic] with one argument of another type first, as fmt.Sprintf has.
func Variadic1[A, V, R any](name string, fn func(A, ...V) R) Def {
	if fn == nil {
		return TryVariadic1[A, V, R](name, nil)
	}
	return TryVariadic1(name, func(a A, rest ...V) (R, error) { return fn(a, rest...), nil })
}

// TryVariadic1 is [Variadic1] for a function whose error fails the query.
func TryVariadic1[A, V, R any](name string, fn func(A, ...V) (R, error)) Def {
	return rowFunc(name, fn != nil, func(in *variadicArgs1[A, V], out *adapt.Vec[R], rows nulls.Bitmap) error {
		return eachVariadic(in.Rest, out, rows, func(i int, rest []V) (R, error) { return fn(in.A.Values[i], rest...) })
	})
}
