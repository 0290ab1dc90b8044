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

// Go keeps no register across a call, so for the cheapest functions the loop costs
// as much as the call. Full batches of the commonest arities share it among rows.
const unroll = 8

func unrolled1[A, R any](r []R, a []A, fn func(A) R) {
	for i := 0; i < len(r); i += unroll {
		r, a := (*[unroll]R)(r[i:]), (*[unroll]A)(a[i:])
		r[0] = fn(a[0])
		r[1] = fn(a[1])
		r[2] = fn(a[2])
		r[3] = fn(a[3])
		r[4] = fn(a[4])
		r[5] = fn(a[5])
		r[6] = fn(a[6])
		r[7] = fn(a[7])
	}
}

func unrolled2[A, B, R any](r []R, a []A, b []B, fn func(A, B) R) {
	for i := 0; i < len(r); i += unroll {
		r, a, b := (*[unroll]R)(r[i:]), (*[unroll]A)(a[i:]), (*[unroll]B)(b[i:])
		r[0] = fn(a[0], b[0])
		r[1] = fn(a[1], b[1])
		r[2] = fn(a[2], b[2])
		r[3] = fn(a[3], b[3])
		r[4] = fn(a[4], b[4])
		r[5] = fn(a[5], b[5])
		r[6] = fn(a[6], b[6])
		r[7] = fn(a[7], b[7])
	}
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
		r := out.Values
		a := in.A.Values[:len(r)]
		if len(r)%unroll == 0 && !rows.HasNulls() {
			unrolled1(r, a, fn)
			return nil
		}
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
		r := out.Values
		a, b := in.A.Values[:len(r)], in.B.Values[:len(r)]
		if len(r)%unroll == 0 && !rows.HasNulls() {
			unrolled2(r, a, b, fn)
			return nil
		}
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
		r := out.Values
		a, b, c := in.A.Values[:len(r)], in.B.Values[:len(r)], in.C.Values[:len(r)]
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
		r := out.Values
		a, b, c, d := in.A.Values[:len(r)], in.B.Values[:len(r)], in.C.Values[:len(r)], in.D.Values[:len(r)]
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
		r := out.Values
		a := in.A.Values[:len(r)]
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
		r := out.Values
		a, b := in.A.Values[:len(r)], in.B.Values[:len(r)]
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
		r := out.Values
		a, b, c := in.A.Values[:len(r)], in.B.Values[:len(r)], in.C.Values[:len(r)]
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
		r := out.Values
		a, b, c, d := in.A.Values[:len(r)], in.B.Values[:len(r)], in.C.Values[:len(r)], in.D.Values[:len(r)]
		for i := range rows.ValidRows() {
			if r[i], err = fn(a[i], b[i], c[i], d[i]); err != nil {
				break
			}
		}
		return err
	})
}
