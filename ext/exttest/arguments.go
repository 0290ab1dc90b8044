package exttest

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
	"github.com/pintail-go/pintail/internal/udf"
	"github.com/pintail-go/pintail/nulls"
)

// call is one row of arguments. A table function's absent named argument has no type.
type call struct {
	types []*column.Type
	args  []value
}

// assignSamples returns, for each overload, the samples that fit it.
func assignSamples(overloads []*udf.Function, samples [][]any) ([][]call, error) {
	calls := make([][]call, len(overloads))
	for _, sample := range samples {
		var misfits []error
		for i, f := range overloads {
			if c, err := bindSample(f, sample); err != nil {
				misfits = append(misfits, fmt.Errorf("the sample %.60v does not fit %s: %w", sample, f.Signature(), err))
			} else {
				calls[i] = append(calls[i], c)
			}
		}
		if len(misfits) == len(overloads) {
			return nil, errors.Join(misfits...)
		}
	}
	return calls, nil
}

func bindSample(f *udf.Function, sample []any) (c call, err error) {
	needed := len(f.Params)
	if i := slices.IndexFunc(f.Params, func(p udf.Param) bool { return p.Named }); i >= 0 {
		needed = i
	}
	size := len(f.Params)
	if f.Variadic {
		needed = max(needed-1, len(sample))
		size = needed
	}
	c = call{make([]*column.Type, size), make([]value, size)}
	given := 0
	for _, arg := range sample {
		i := given
		if named, ok := arg.(sql.NamedArg); ok {
			arg, i = named.Value, slices.IndexFunc(f.Params, func(p udf.Param) bool { return p.Named && strings.EqualFold(p.Name, named.Name) })
			if i < 0 {
				return c, fmt.Errorf("there is no named argument %q", named.Name)
			}
		} else if given++; given > needed {
			continue
		}
		if c.types[i], c.args[i], err = convert(f.Param(i), arg); err != nil {
			return c, f.ArgumentError(i, err)
		}
	}
	if given != needed {
		return c, fmt.Errorf("it has %d positional arguments where %d are needed", given, needed)
	}
	return c, nil
}

// convert returns a Go value as DuckDB would pass it to a parameter.
func convert(p *udf.Param, arg any) (*column.Type, value, error) {
	t := typing(p, 0)
	if arg == nil {
		return t, nil, nil
	}
	// A generic type cannot be instantiated at run time, so this is adapt.Vec's shape.
	vec := reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Values", Type: reflect.SliceOf(reflect.TypeOf(arg))},
		{Name: "Validity", Type: reflect.TypeFor[nulls.Bitmap]()},
		{Name: "State", Type: reflect.TypeFor[plan.State]()},
	}))
	values := vec.Elem().Field(0)
	values.Set(reflect.Append(values, reflect.ValueOf(arg)))
	planned, err := plan.Of(vec.Elem().Type())
	if err != nil {
		return nil, nil, err
	}
	if decimal, ok := arg.(adapt.Decimal); ok && p.Loose {
		t = column.DecimalOf(38, decimal.Scale)
	} else if own, err := planned.Type.SQL(); err == nil && p.Type.Contains(func(t *column.Type) bool { return t.Kind == column.Any }) {
		t = own
	}
	c, err := planned.At(vec.Interface()).Encode(nulls.AllValid(1), t, nil)
	if err == nil {
		c, err = c.Conform(t, column.Implicit, nil)
	}
	if err != nil {
		return nil, nil, err
	}
	return t, valuesOf(&c)[0], nil
}

// typings is the number of ways in which open parameters are filled in.
const typings = 4

// typing returns one of the types that DuckDB may pass to a parameter.
func typing(p *udf.Param, variant int) *column.Type {
	if !p.Loose {
		return p.Type
	}
	t := p.Type.Replace(func(t *column.Type) *column.Type {
		switch {
		case t.Kind == column.Any:
			return [typings]*column.Type{column.Named("BIGINT"), column.Named("VARCHAR"), column.Named("DOUBLE"), column.ListOf(column.Named("INTEGER"))}[variant]
		case t.Kind == column.Decimal && t.Precision == 0:
			return column.DecimalOf([typings]int{38, 18, 9, 4}[variant], 2)
		case t.Kind == column.Float && p.Type.Kind == column.List && variant%2 == 1:
			return column.Named("FLOAT")
		}
		return t
	})
	if t.Kind == column.List && variant >= 2 && p.Type.Kind == column.List {
		t = column.ArrayOf(t.Item(), 3)
	}
	if stored, err := t.SQL(); err == nil {
		return stored
	}
	return t
}

// pool is rows of arguments of the same types.
type pool struct {
	types []*column.Type
	rows  [][]value
}

// poolRows is the number of rows generated for each list of types.
const poolRows = 160

// pools returns the arguments for a scalar, map or aggregate.
func (s *subject) pools() []*pool {
	var pools []*pool
	poolOf := func(types []*column.Type) *pool {
		for _, p := range pools {
			if rowType(p.types).String() == rowType(types).String() {
				return p
			}
		}
		pools = append(pools, &pool{types: types})
		return pools[len(pools)-1]
	}
	for _, c := range s.calls {
		p := poolOf(c.types)
		p.rows = append(p.rows, c.args)
	}
	for variant := 0; variant < typings && !s.onlySamples; variant++ {
		count := len(s.Params)
		if s.Variadic {
			count += variant - 1
		}
		types := make([]*column.Type, count)
		for i := range types {
			types[i] = typing(s.Param(i), variant)
		}
		poolOf(types)
	}
	for _, p := range pools {
		s.fill(p)
	}
	return pools
}

// fill adds rows to a pool's samples: generated ones, and mixtures of the samples.
func (s *subject) fill(p *pool) {
	samples := len(p.rows)
	for range poolRows {
		row, sampled, holey := make([]value, len(p.types)), s.onlySamples || samples > 0 && s.draw.oneIn(2), s.draw.oneIn(4)
		for i, t := range p.types {
			switch {
			case holey && s.draw.oneIn(2):
			case s.onlySamples || sampled && !s.draw.oneIn(4):
				row[i] = p.rows[s.draw.IntN(samples)][i]
			default:
				row[i] = s.draw.value(t, holey)
			}
		}
		p.rows = append(p.rows, row)
	}
}

// hasNull reports whether v is NULL or has a NULL inside.
func hasNull(v value) bool {
	children, _ := v.([]value)
	return v == nil || slices.ContainsFunc(children, hasNull)
}

// some draws n of the given rows, in runs of equal ones at times.
func some[T any](g *generator, from []T, n int) []T {
	drawn := make([]T, n)
	for i := range drawn {
		if drawn[i] = oneOf(g, from...); i > 0 && g.oneIn(5) {
			drawn[i] = drawn[i-1]
		}
	}
	return drawn
}
