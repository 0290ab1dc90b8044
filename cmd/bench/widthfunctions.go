package main

import (
	"database/sql/driver"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/cmd/bench/internal/peer"
	"github.com/pintail-go/pintail/ext"
)

func (m *mean) addText(s string) { m.add(float64(byteSum(s))) }

func nestedTotal(lists [][]float64) (sum float64) {
	for _, list := range lists {
		sum += total(list)
	}
	return sum
}

// eachOf makes a kernel of a function whose work on a row outweighs a call.
func eachOf[T any](fn func(T) float64) func(*struct{ V adapt.Vec[T] }, *adapt.Vec[float64]) error {
	return func(in *struct{ V adapt.Vec[T] }, out *adapt.Vec[float64]) error {
		for i, v := range in.V.Values {
			out.Values[i] = fn(v)
		}
		return nil
	}
}

func schemaOf(dataType arrow.DataType) *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{{Name: "v", Type: dataType, Nullable: true}}, nil)
}

var (
	upperArrow = function(ext.ArrowKernel("upper_arrow", schemaOf(arrow.BinaryTypes.String), arrow.BinaryTypes.String, upperRecord))
	upperMap   = function(ext.Map("upper_map", func(in, out *textFrame) error {
		out.S.Values = append(out.S.Values, make([]string, in.S.Len())...)
		out.S.Validity = in.S.Validity.Clone()
		return upperVec(in, &out.S)
	}))
	meanText = function(ext.Aggregate("mean_text", (*mean).addText, (*mean).merge, (*mean).result))

	totalKernel = function(ext.Kernel("total_kernel", eachOf(total)))
	totalArrow  = function(ext.ArrowKernel("total_arrow", schemaOf(arrow.ListOf(arrow.PrimitiveTypes.Float64)), arrow.PrimitiveTypes.Float64, totalRecord))

	nestedTotalRow    = function(ext.Func1("nested_row", nestedTotal))
	nestedTotalKernel = function(ext.Kernel("nested_kernel", eachOf(nestedTotal)))
	nestedTotalPeer   = peerFunction("nested_peer", peer.Rows(func(v []driver.Value) (any, error) {
		sum := 0.0
		for _, list := range v[0].([]any) {
			sum += boxedTotal(list)
		}
		return sum, nil
	}, peer.Double, peer.Matrix))

	acrossRow    = function(ext.Variadic("across_row", func(values ...float64) float64 { return total(values) }))
	acrossKernel = function(ext.Kernel("across_kernel", func(in *struct{ Columns []adapt.Vec[float64] }, out *adapt.Vec[float64]) error {
		sums := out.Values
		for _, column := range in.Columns {
			for i, v := range column.Values[:len(sums)] {
				sums[i] += v
			}
		}
		return nil
	}))
	acrossPeer = peerFunction("across_peer", peer.Rows(func(values []driver.Value) (any, error) {
		sum := 0.0
		for _, v := range values {
			sum += v.(float64)
		}
		return sum, nil
	}, peer.Double, slices.Repeat([]duckdb.TypeInfo{peer.Double}, 50)...))
)
