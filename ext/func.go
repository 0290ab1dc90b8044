package ext

import (
	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/internal/udf"
	"github.com/pintail-go/pintail/nulls"
)

// Each arity has its own loop, with and without an error, so that a row costs one call.
// They are noinline because Go does not inline the iterator into a closure that was itself inlined.

type (
	args1[A any]    struct{ A adapt.Vec[A] }
	args2[A, B any] struct {
		A adapt.Vec[A]
		B adapt.Vec[B]
	}
	args3[A, B, C any] struct {
		A adapt.Vec[A]
		B adapt.Vec[B]
		C adapt.Vec[C]
	}
	args4[A, B, C, D any] struct {
		A adapt.Vec[A]
		B adapt.Vec[B]
		C adapt.Vec[C]
		D adapt.Vec[D]
	}
)

func rowFunc[In, R any](name string, hasCode bool, loop udf.Kernel[In, adapt.Vec[R]]) Def {
	return define(name, hasCode, func(f *udf.Function) error { return udf.DefineScalar(f, udf.Rows, loop) })
}

// Func0 defines a row function of no arguments. Unless it is [Def.Volatile], it
// may run only once.
//
//go:noinline
func Func0[R any](name string, fn func() R) Def {
	return rowFunc(name, fn != nil, func(_ *struct{}, out *adapt.Vec[R], rows nulls.Bitmap) error {
		r := out.Values
		for i := range rows.ValidRows() {
			r[i] = fn()
		}
		return nil
	})
}

// Func1 defines a row function of one argument. A row whose argument is NULL gives
// NULL without a call, unless A is a sql.Null, a pointer or any. A result of such a
// type can be NULL.
//
//go:noinline
func Func1[A, R any](name string, fn func(A) R) Def {
	return rowFunc(name, fn != nil, func(in *args1[A], out *adapt.Vec[R], rows nulls.Bitmap) error {
		a, r := in.A.Values, out.Values
		for i := range rows.ValidRows() {
			r[i] = fn(a[i])
		}
		return nil
	})
}

// Func2 is [Func1] with two arguments.
//
//go:noinline
func Func2[A, B, R any](name string, fn func(A, B) R) Def {
	return rowFunc(name, fn != nil, func(in *args2[A, B], out *adapt.Vec[R], rows nulls.Bitmap) error {
		a, b, r := in.A.Values, in.B.Values, out.Values
		for i := range rows.ValidRows() {
			r[i] = fn(a[i], b[i])
		}
		return nil
	})
}

// Func3 is [Func1] with three arguments.
//
//go:noinline
func Func3[A, B, C, R any](name string, fn func(A, B, C) R) Def {
	return rowFunc(name, fn != nil, func(in *args3[A, B, C], out *adapt.Vec[R], rows nulls.Bitmap) error {
		a, b, c, r := in.A.Values, in.B.Values, in.C.Values, out.Values
		for i := range rows.ValidRows() {
			r[i] = fn(a[i], b[i], c[i])
		}
		return nil
	})
}

// Func4 is [Func1] with four arguments.
//
//go:noinline
func Func4[A, B, C, D, R any](name string, fn func(A, B, C, D) R) Def {
	return rowFunc(name, fn != nil, func(in *args4[A, B, C, D], out *adapt.Vec[R], rows nulls.Bitmap) error {
		a, b, c, d, r := in.A.Values, in.B.Values, in.C.Values, in.D.Values, out.Values
		for i := range rows.ValidRows() {
			r[i] = fn(a[i], b[i], c[i], d[i])
		}
		return nil
	})
}

// Try0 is [Func0] for a function whose error fails the query.
//
//go:noinline
func Try0[R any](name string, fn func() (R, error)) Def {
	return rowFunc(name, fn != nil, func(_ *struct{}, out *adapt.Vec[R], rows nulls.Bitmap) (err error) {
		r := out.Values
		for i := range rows.ValidRows() {
			if r[i], err = fn(); err != nil {
				break
			}
		}
		return err
	})
}

// Try1 is [Func1] for a function whose error fails the query.
//
//go:noinline
func Try1[A, R any](name string, fn func(A) (R, error)) Def {
	return rowFunc(name, fn != nil, func(in *args1[A], out *adapt.Vec[R], rows nulls.Bitmap) (err error) {
		a, r := in.A.Values, out.Values
		for i := range rows.ValidRows() {
			if r[i], err = fn(a[i]); err != nil {
				break
			}
		}
		return err
	})
}

// Try2 is [Func2] for a function whose error fails the query.
//
//go:noinline
func Try2[A, B, R any](name string, fn func(A, B) (R, error)) Def {
	return rowFunc(name, fn != nil, func(in *args2[A, B], out *adapt.Vec[R], rows nulls.Bitmap) (err error) {
		a, b, r := in.A.Values, in.B.Values, out.Values
		for i := range rows.ValidRows() {
			if r[i], err = fn(a[i], b[i]); err != nil {
				break
			}
		}
		return err
	})
}

// Try3 is [Func3] for a function whose error fails the query.
//
//go:noinline
func Try3[A, B, C, R any](name string, fn func(A, B, C) (R, error)) Def {
	return rowFunc(name, fn != nil, func(in *args3[A, B, C], out *adapt.Vec[R], rows nulls.Bitmap) (err error) {
		a, b, c, r := in.A.Values, in.B.Values, in.C.Values, out.Values
		for i := range rows.ValidRows() {
			if r[i], err = fn(a[i], b[i], c[i]); err != nil {
				break
			}
		}
		return err
	})
}

// Try4 is [Func4] for a function whose error fails the query.
//
//go:noinline
func Try4[A, B, C, D, R any](name string, fn func(A, B, C, D) (R, error)) Def {
	return rowFunc(name, fn != nil, func(in *args4[A, B, C, D], out *adapt.Vec[R], rows nulls.Bitmap) (err error) {
		a, b, c, d, r := in.A.Values, in.B.Values, in.C.Values, in.D.Values, out.Values
		for i := range rows.ValidRows() {
			if r[i], err = fn(a[i], b[i], c[i], d[i]); err != nil {
				break
			}
		}
		return err
	})
}
