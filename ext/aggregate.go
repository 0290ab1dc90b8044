package ext

import (
	"errors"

	"github.com/pintail-go/pintail/internal/udf"
	"github.com/pintail-go/pintail/nulls"
)

// Aggregate defines an aggregate function with a state S, whose zero value is the
// empty state. add is a row function: rows with a NULL argument are skipped unless
// its type asks for them. A group with no rows gives NULL; see [Def.AnswersEmpty].
//
// merge adds from to into. It must leave from as it is and share no memory with it,
// and result must leave the state as it is, since windows use a state many times.
//
// A state without pointers lives in DuckDB's memory and can spill to disk. Any other
// lives on the Go heap, outside memory_limit.
//
// Every host also gets list_NAME, a scalar that aggregates a list. DuckDB below 2.0
// gets only that, since it corrupts the states of aggregates from extensions.
//
//go:noinline
func Aggregate[S, A, R any](name string, add func(*S, A), merge func(into, from *S), result func(*S) R) Def {
	return rowAggregate(name, add != nil, merge, result, func(states []*S, in *args1[A], rows nulls.Bitmap) error {
		a := in.A.Values[:len(states)]
		if len(a)%unroll == 0 && !rows.HasNulls() {
			unrolledAdd(states, a, add)
			return nil
		}
		for i := range rows.ValidRows() {
			add(states[i], a[i])
		}
		return nil
	})
}

func unrolledAdd[S, A any](states []*S, a []A, add func(*S, A)) {
	for i := 0; i < len(a); i += unroll {
		s, a := (*[unroll]*S)(states[i:]), (*[unroll]A)(a[i:])
		add(s[0], a[0])
		add(s[1], a[1])
		add(s[2], a[2])
		add(s[3], a[3])
		add(s[4], a[4])
		add(s[5], a[5])
		add(s[6], a[6])
		add(s[7], a[7])
	}
}

// Aggregate2 is [Aggregate] with two arguments.
//
//go:noinline
func Aggregate2[S, A, B, R any](name string, add func(*S, A, B), merge func(into, from *S), result func(*S) R) Def {
	return rowAggregate(name, add != nil, merge, result, func(states []*S, in *args2[A, B], rows nulls.Bitmap) error {
		a, b := in.A.Values[:len(states)], in.B.Values[:len(states)]
		for i := range rows.ValidRows() {
			add(states[i], a[i], b[i])
		}
		return nil
	})
}

// Aggregate3 is [Aggregate] with three arguments.
//
//go:noinline
func Aggregate3[S, A, B, C, R any](name string, add func(*S, A, B, C), merge func(into, from *S), result func(*S) R) Def {
	return rowAggregate(name, add != nil, merge, result, func(states []*S, in *args3[A, B, C], rows nulls.Bitmap) error {
		a, b, c := in.A.Values[:len(states)], in.B.Values[:len(states)], in.C.Values[:len(states)]
		for i := range rows.ValidRows() {
			add(states[i], a[i], b[i], c[i])
		}
		return nil
	})
}

func rowAggregate[S, In, R any](name string, hasAdd bool, merge func(into, from *S), result func(*S) R, add func([]*S, *In, nulls.Bitmap) error) Def {
	return aggregate(name, hasAdd && result != nil, merge != nil, udf.Fold[S, In, R]{
		Tier:   udf.Rows,
		Add:    add,
		Merge:  func(into, from *S) error { merge(into, from); return nil },
		Result: func(state *S) (R, error) { return result(state), nil },
	})
}

// AggregateKernel is [Aggregate] with one call for each batch, in which row i belongs
// to states[i]; a state may recur. In is as for a [Kernel], but without the rows where
// an argument is NULL, unless it is marked [Def.SeesNulls]. Clone what a state keeps of it.
func AggregateKernel[S, In, R any](name string, add func(states []*S, in *In) error, merge func(into, from *S) error, result func(*S) (R, error)) Def {
	return aggregate(name, add != nil && result != nil, merge != nil, udf.Fold[S, In, R]{
		Tier:   udf.Kernels,
		Add:    func(states []*S, in *In, _ nulls.Bitmap) error { return add(states, in) },
		Merge:  merge,
		Result: result,
	})
}

func aggregate[S, In, R any](name string, hasCode, hasMerge bool, fold udf.Fold[S, In, R]) Def {
	return define(name, hasCode, func(f *udf.Function) error {
		if !hasMerge {
			return errors.New("has no merge, which DuckDB needs for threads and windows; for a function of ordered rows, define a scalar over list(x ORDER BY y)")
		}
		return udf.DefineAggregate(f, fold)
	})
}

// OneGroup returns the state that all rows of a batch share, if they do, so that
// a kernel can keep its running values in registers.
func OneGroup[S any](states []*S) (*S, bool) {
	if !udf.AllSame(states) {
		return nil, false
	}
	return states[0], true
}
