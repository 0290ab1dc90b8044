// Package kernels has the functions that the benchmarks register and load, and the work on each
// row that they share with their rivals. A piece of work NAME comes as NAME_row, NAME_kernel,
// NAME_arrow and NAME_map, and as the aggregate NAME_mean.
package kernels

import (
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"gonum.org/v1/gonum/floats"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/nulls"
)

// The frames.
type (
	// XY is two columns of numbers.
	XY struct{ X, Y adapt.Vec[float64] }
	// One is one column.
	One[T any] struct{ V adapt.Vec[T] }
	// Fifty is fifty columns of numbers.
	Fifty struct {
		C0, C1, C2, C3, C4, C5, C6, C7, C8, C9           adapt.Vec[float64]
		C10, C11, C12, C13, C14, C15, C16, C17, C18, C19 adapt.Vec[float64]
		C20, C21, C22, C23, C24, C25, C26, C27, C28, C29 adapt.Vec[float64]
		C30, C31, C32, C33, C34, C35, C36, C37, C38, C39 adapt.Vec[float64]
		C40, C41, C42, C43, C44, C45, C46, C47, C48, C49 adapt.Vec[float64]
	}
)

// Column returns column i.
func (f *Fifty) Column(i int) *adapt.Vec[float64] {
	return reflect.ValueOf(f).Elem().Field(i).Addr().Interface().(*adapt.Vec[float64])
}

// Defs returns the functions.
func Defs() []ext.Def {
	double := arrow.PrimitiveTypes.Float64
	return slices.Concat(
		batchForms("linear", linearKernel, func(in *XY) nulls.Bitmap { return nulls.And(in.X.Validity, in.Y.Validity) }),
		batchForms("upper", upperKernel, validityOf[string]),
		batchForms("across", acrossKernel, func(in *Fifty) nulls.Bitmap { return in.C0.Validity.Clone() }),
		listForms("total", Total, arrow.ListOf(double)),
		listForms("nested", nestedTotal, arrow.ListOf(arrow.ListOf(double))),
		[]ext.Def{
			ext.Func2("linear_row", Linear).NeverFails(),
			ext.ArrowKernel("linear_arrow", XYSchema, double, LinearRecord),
			ext.Aggregate("mean_row", (*Mean).Add, (*Mean).Merge, (*Mean).Result),
			meanKernel("mean_kernel", addToMeans),

			ext.Func1("byte_sum_row", ByteSum),
			ext.Aggregate("byte_sum_mean", func(m *Mean, s string) { m.Add(float64(ByteSum(s))) }, (*Mean).Merge, (*Mean).Result),
			ext.ArrowKernel("upper_arrow", schemaOf(1, arrow.BinaryTypes.String), arrow.BinaryTypes.String, upperRecord),

			ext.Variadic("across_row", func(values ...float64) float64 { return Total(values) }),
			ext.ArrowKernel("across_arrow", schemaOf(50, double), double, AcrossRecord),
			meanKernel("across_mean", addAcross),

			ext.Func1("point_row", func(p struct{ X, Y float64 }) float64 { return Linear(p.X, p.Y) }),
		},
		tables(),
	)
}

// batchForms returns a kernel, and a map that gives the same rows in the column v.
func batchForms[In, R any](name string, kernel func(*In, *adapt.Vec[R]) error, validity func(*In) nulls.Bitmap) []ext.Def {
	return []ext.Def{
		ext.Kernel(name+"_kernel", kernel).NeverFails(),
		ext.Map(name+"_map", func(in *In, out *One[R]) error {
			out.V.Validity = validity(in)
			out.V.Values = append(out.V.Values, make([]R, out.V.Validity.Len())...)
			return kernel(in, &out.V)
		}),
	}
}

func validityOf[T any](in *One[T]) nulls.Bitmap { return in.V.Validity.Clone() }

func listForms[T any](name string, total func(T) float64, dataType arrow.DataType) []ext.Def {
	kernel := func(in *One[T], out *adapt.Vec[float64]) error {
		for i, v := range in.V.Values {
			out.Values[i] = total(v)
		}
		return nil
	}
	return append(batchForms(name, kernel, validityOf[T]),
		ext.Func1(name+"_row", total),
		ext.ArrowKernel(name+"_arrow", schemaOf(1, dataType), arrow.PrimitiveTypes.Float64, TotalRecord),
		ext.Aggregate(name+"_mean", func(m *Mean, v T) { m.Add(total(v)) }, (*Mean).Merge, (*Mean).Result))
}

func linearKernel(in *XY, out *adapt.Vec[float64]) error {
	LinearAll(out.Values, in.X.Values, in.Y.Values)
	return nil
}

func upperKernel(in *One[string], out *adapt.Vec[string]) error {
	texts := in.V.Values
	for i := range out.Validity.ValidRows() {
		Upper(adapt.MakeBytes(out, i, len(texts[i])), texts[i])
	}
	return nil
}

func acrossKernel(in *Fifty, out *adapt.Vec[float64]) error {
	for c := range 50 {
		AddTo(out.Values, in.Column(c).Values)
	}
	return nil
}

func meanKernel[In any](name string, add func([]*Mean, *In) error) ext.Def {
	return ext.AggregateKernel(name, add,
		func(into, from *Mean) error { into.Merge(from); return nil },
		func(m *Mean) (float64, error) { return m.Result(), nil })
}

func addToMeans(states []*Mean, in *One[float64]) error {
	if m, ok := ext.OneGroup(states); ok {
		m.Merge(&Mean{floats.Sum(in.V.Values), int64(in.V.Len())})
		return nil
	}
	for i, x := range in.V.Values[:len(states)] {
		states[i].Add(x)
	}
	return nil
}

func addAcross(states []*Mean, in *Fifty) error {
	sums := One[float64]{adapt.Vec[float64]{Values: make([]float64, len(states))}}
	if err := acrossKernel(in, &sums.V); err != nil {
		return err
	}
	return addToMeans(states, &sums)
}
