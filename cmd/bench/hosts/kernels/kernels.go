// Package kernels has the functions that the benchmark of hosts loads beside the shipped ones.
package kernels

import (
	"context"
	"io"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

type (
	pair     struct{ X, Y adapt.Vec[float64] }
	text     struct{ Text adapt.Vec[string] }
	rowsArgs struct{ N int64 }
	rows     struct {
		I adapt.Vec[int64]
		X adapt.Vec[float64]
	}
)

// Defs returns the functions.
func Defs() []ext.Def {
	return []ext.Def{
		ext.Kernel("bench_kernel", axpy).NeverFails(),
		ext.Func2("bench_row", func(x, y float64) float64 { return x*2 + y }).NeverFails(),
		ext.Kernel("bench_upper", upper).NeverFails(),
		ext.Table("bench_rows", rowsArgs{}, bindRows),
	}
}

func axpy(in *pair, out *adapt.Vec[float64]) error {
	result := out.Values
	x, y := in.X.Values[:len(result)], in.Y.Values[:len(result)]
	for i := range result {
		result[i] = x[i]*2 + y[i]
	}
	return nil
}

var asciiUpper = func() (table [256]byte) {
	for c := range table {
		if table[c] = byte(c); 'a' <= c && c <= 'z' {
			table[c] -= 'a' - 'A'
		}
	}
	return table
}()

func upper(in *text, out *adapt.Vec[string]) error {
	for i, s := range in.Text.Values {
		result := adapt.MakeBytes(out, i, len(s))
		for j := range result {
			result[j] = asciiUpper[s[j]]
		}
	}
	return nil
}

func bindRows(args rowsArgs) (ext.Scan[rows], error) {
	open := func(context.Context, int) (ext.Reader[rows], error) { return &rowsReader{end: args.N}, nil }
	return ext.Scan[rows]{Parts: 1, Rows: args.N, Open: open}, nil
}

type rowsReader struct{ next, end int64 }

func (r *rowsReader) Read(out *rows) (int, error) {
	n := min(int64(len(out.I.Values)), r.end-r.next)
	if n == 0 {
		return 0, io.EOF
	}
	is, xs, first := out.I.Values[:n], out.X.Values[:n], r.next
	for row := range is {
		is[row] = first + int64(row)
		xs[row] = float64(first + int64(row))
	}
	r.next += n
	return int(n), nil
}
