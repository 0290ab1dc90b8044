package main

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/cmd/bench/kernels"
)

const microsPerDay = 86_400_000_000

func adaptCases() []benchCase {
	doubleColumn := func(rows int) arrow.Array { return built(array.NewFloat64Builder, rows, kernels.Half) }
	cases := []benchCase{{
		name: "adapt/view-constant-time", ours: viewed[float64](doubleColumn),
		check: looped(doubleColumn, func(a *array.Float64) []float64 { return a.Float64Values() }),
		rivals: []rival{
			yardstick("a view of 64 rows", viewed[float64](func(int) arrow.Array { return doubleColumn(64) })).with(within(1.5)),
		},
	}, {
		name: "adapt/booleans", ours: viewed[bool](booleanColumn),
		rivals: []rival{versus("loop over Value(i)", looped(booleanColumn, func(a *array.Boolean) []bool {
			values := make([]bool, a.Len())
			for i := range values {
				values[i] = a.Value(i)
			}
			return values
		})).with(speedup(4))},
	}, {
		name: "adapt/date-widening", ours: viewed[adapt.Timestamp](dateColumn),
		rivals: []rival{versus("loop over Value(i)", looped(dateColumn, func(a *array.Date32) []adapt.Timestamp {
			values := make([]adapt.Timestamp, a.Len())
			for i := range values {
				values[i] = adapt.Timestamp(a.Value(i)) * microsPerDay
			}
			return values
		})).with(speedup(4))},
	}, {
		name: "adapt/strings", ours: viewed[string](stringColumn),
		rivals: []rival{versus("loop over Value(i)", looped(stringColumn, stringValues)).with(speedup(1))},
	}}
	for i := range cases {
		cases[i].threads, cases[i].anySize = noDatabase, true
	}
	return cases
}

func booleanColumn(rows int) arrow.Array {
	return built(array.NewBooleanBuilder, rows, func(i int) bool { return mix(uint64(i), 0)>>40&1 == 1 })
}

func dateColumn(rows int) arrow.Array {
	return built(array.NewDate32Builder, rows, func(i int) arrow.Date32 { return arrow.Date32(i % 30_000) })
}

func stringColumn(rows int) arrow.Array {
	text := strings.Repeat("pintail ", 5)
	return built(array.NewStringBuilder, rows, func(i int) string { return text[i%8:][:5+i%27] })
}

func stringValues(a *array.String) []string {
	values := make([]string, a.Len())
	for i := range values {
		values[i] = a.Value(i)
	}
	return values
}

func built[T any, B interface {
	array.Builder
	Append(T)
}](newBuilder func(memory.Allocator) B, rows int, value func(i int) T) arrow.Array {
	builder := newBuilder(memory.DefaultAllocator)
	defer builder.Release()
	builder.Reserve(rows)
	for i := range rows {
		builder.Append(value(i))
	}
	return builder.NewArray()
}

// column is an answer that compares quickly however long it is.
type column[T comparable] []T

func (c column[T]) Equal(other column[T]) bool { return slices.Equal(c, other) }

func viewed[T comparable](build func(rows int) arrow.Array) way {
	return func(l *lab) (work, error) {
		a := build(l.rows)
		return work{run: func() (any, error) {
			view, err := adapt.View[T](a)
			return column[T](view.Values), err
		}}, nil
	}
}

func looped[A arrow.Array, T comparable](build func(rows int) arrow.Array, loop func(A) []T) way {
	return func(l *lab) (work, error) {
		a := build(l.rows).(A)
		return work{run: func() (any, error) { return column[T](loop(a)), nil }}, nil
	}
}
