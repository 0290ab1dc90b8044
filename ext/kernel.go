package ext

import (
	"github.com/pintail-go/pintail/internal/udf"
	"github.com/pintail-go/pintail/nulls"
)

// Kernel defines a scalar function that is called once for each batch.
//
// In is a struct of columns, one for each argument in order; they are read-only
// and die with the call. Out is an adapt.Vec, List or Struct. It arrives at the
// batch's length with zero values, NULL wherever an argument is, and those rows
// stay NULL whatever the kernel does, unless it is marked [Def.SeesNulls].
//
// A kernel may compute NULL rows along with the others. If it then fails or
// panics, it is called again with the other rows alone, so what lies under a NULL
// never fails a query. A [Def.Volatile] kernel gets only those from the start.
//
// Unexported fields of In keep their values between calls on one thread, and can
// hold scratch space.
func Kernel[In, Out any](name string, kernel func(in *In, out *Out) error) Def {
	return define(name, kernel != nil, func(f *udf.Function) error {
		return udf.DefineScalar(f, udf.Kernels, func(in *In, out *Out, _ nulls.Bitmap) error { return kernel(in, out) })
	})
}

// Prepare defines the row function name(a, p), for which p must first be compiled,
// as a pattern must. Each distinct p is compiled once, and the most recent thousand
// or so are kept. Threads share them, so run must not change its first argument.
func Prepare[P, C, A, R any](name string, compile func(P) (C, error), run func(C, A) R) Def {
	if run == nil {
		return TryPrepare[P, C, A, R](name, compile, nil)
	}
	return TryPrepare(name, compile, func(compiled C, a A) (R, error) { return run(compiled, a), nil })
}

// TryPrepare is [Prepare] for a function whose error fails the query.
func TryPrepare[P, C, A, R any](name string, compile func(P) (C, error), run func(C, A) (R, error)) Def {
	return define(name, compile != nil && run != nil, func(f *udf.Function) error { return udf.DefinePrepared(f, compile, run) })
}

// Map defines a function that turns each batch into any number of rows of other
// columns, inside the caller's query and transaction and on all its threads:
//
//	SELECT unnest(tokens(id, text), max_depth := 2) FROM docs
//
// In is as for a [Kernel] that sees NULLs. Out is a struct of columns that arrive
// empty; append to all of them alike, or assign them, from In if you like. The
// rows of the result belong to the batch and not to a row of it, so pass through
// Out any column that must accompany them.
func Map[In, Out any](name string, transform func(in *In, out *Out) error) Def {
	return define(name, transform != nil, func(f *udf.Function) error { return udf.DefineMap(f, transform) })
}
