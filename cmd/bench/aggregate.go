package main

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/ext"
)

func aggregateCases() []benchCase {
	var cases []benchCase
	for _, form := range []struct {
		name string
		mean need
	}{{"row", meanRow}, {"kernel", meanKernel}} {
		for _, groups := range []int{1, 1000, 1_000_000} {
			cases = append(cases, benchCase{
				name: fmt.Sprintf("aggregate/%s-%s-groups", form.name, formatCount(groups)), anySize: true,
				ours:   grouped(form.mean.name, groups, form.mean),
				rivals: []rival{versus("avg", grouped("avg", groups)).with(within(1.25))},
			})
		}
	}
	return cases
}

func grouped(aggregate string, groups int, needs ...need) way {
	if groups == 1 {
		return numbers.query(aggregate+"(x)", needs...)
	}
	means := numbers
	means.from = fmt.Sprintf("(SELECT %s(x) AS mean FROM numbers GROUP BY i %% %d)", aggregate, groups)
	return means.sum("mean", needs...)
}

type mean struct {
	sum   float64
	count int64
}

func (m *mean) add(x float64)    { m.sum, m.count = m.sum+x, m.count+1 }
func (m *mean) merge(from *mean) { m.sum, m.count = m.sum+from.sum, m.count+from.count }
func (m *mean) result() float64  { return m.sum / float64(m.count) }

func addToMeans(states []*mean, in *struct{ X adapt.Vec[float64] }) error {
	if m, ok := ext.OneGroup(states); ok {
		m.merge(&mean{floats.Sum(in.X.Values), int64(in.X.Len())})
		return nil
	}
	for i, x := range in.X.Values[:len(states)] {
		states[i].add(x)
	}
	return nil
}

var (
	meanRow    = function(ext.Aggregate("mean_row", (*mean).add, (*mean).merge, (*mean).result))
	meanKernel = function(ext.AggregateKernel("mean_kernel", addToMeans,
		func(into, from *mean) error { into.merge(from); return nil },
		func(m *mean) (float64, error) { return m.result(), nil }))
)
