package exttest_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/ext/exttest"
)

type list []int64

func (l *list) add(x int64)      { *l = append(*l, x) }
func (l *list) merge(from *list) { *l = append(*l, *from...) }
func (l *list) all() []int64     { return *l }
func (l *list) sorted() []int64  { return slices.Sorted(slices.Values(*l)) }

type set map[string]bool

func (s *set) add(x string) {
	if *s == nil {
		*s = set{}
	}
	(*s)[x] = true
}

func (s *set) merge(from *set) {
	for x := range *from {
		s.add(x)
	}
}

func (s *set) members() []string { return slices.Sorted(maps.Keys(*s)) }

type mean struct{ value, n float64 }

func (m *mean) add(x float64) { m.merge(&mean{x, 1}) }
func (m *mean) merge(from *mean) {
	m.value, m.n = m.value+(from.value-m.value)*from.n/(m.n+from.n), m.n+from.n
}
func (m *mean) result() float64 { return m.value }

func listKernel[In any](add func([]*list, *In)) ext.Def {
	return ext.AggregateKernel("f", func(states []*list, in *In) error { add(states, in); return nil },
		func(into, from *list) error { into.merge(from); return nil }, func(l *list) ([]int64, error) { return *l, nil })
}

func setKernel(name string, keep func(string) string) ext.Def {
	return ext.AggregateKernel(name, func(states []*set, in *one[string]) error {
		for i, s := range states {
			s.add(keep(in.X.Values[i]))
		}
		return nil
	}, func(into, from *set) error { into.merge(from); return nil }, func(s *set) (int, error) { return len(strings.Join(s.members(), "")), nil })
}

func TestAggregateMistakes(t *testing.T) {
	const source, result, shares, split = "changes its source in merge", "changes its state in result", "shares memory", "how rows are split"
	type least struct {
		value int64
		seen  bool
	}
	mistakes{
		"merge drains":       {ext.Aggregate("f", (*list).add, func(into, from *list) { into.merge(from); *from = nil }, (*list).all), source},
		"merge sorts source": {ext.Aggregate("f", (*list).add, func(into, from *list) { slices.Sort(*from); into.merge(from) }, (*list).sorted), source},
		"merge takes a slice": {ext.Aggregate("f", (*list).add, func(into, from *list) {
			if len(*into) == 0 {
				*into = *from
			} else {
				into.merge(from)
			}
		}, (*list).all), shares},
		"merge takes a map": {ext.Aggregate("f", (*set).add, func(into, from *set) {
			if *into == nil {
				*into = *from
			}
			into.merge(from)
		}, (*set).members), shares},
		"merge needs a map": {ext.Aggregate("f", (*set).add, func(into, from *set) { maps.Copy(*into, *from) }, (*set).members), "nil map"},
		"mean of means": {ext.Aggregate("f", (*mean).add, func(into, from *mean) {
			into.value, into.n = (into.value+from.value)/2, into.n+from.n
		}, (*mean).result), split},
		"zero state in merge": {ext.Aggregate("f", func(l *least, x int64) {
			if !l.seen || x < l.value {
				*l = least{x, true}
			}
		}, func(into, from *least) { *into = least{min(into.value, from.value), true} }, func(l *least) int64 { return l.value }), split},
		"result divides":    {ext.Aggregate("f", (*mean).add, (*mean).merge, func(m *mean) float64 { m.value /= 2; return m.value }), result},
		"result sorts":      {ext.Aggregate("f", (*list).add, (*list).merge, func(l *list) []int64 { slices.Sort(*l); return *l }), result},
		"result of no rows": {ext.Aggregate("f", (*list).add, (*list).merge, func(l *list) int64 { return (*l)[0] }).AnswersEmpty(), "panics"},
		"order of a map": {ext.Aggregate("f", (*set).add, (*set).merge, func(s *set) []string { return slices.Collect(maps.Keys(*s)) }),
			"different results for the same rows"},
		"one group": {listKernel(func(states []*list, in *one[int64]) { *states[0] = append(*states[0], in.X.Values...) }), "mixes up the groups"},
		"one row":   {listKernel(func(states []*list, in *one[int64]) { states[0].add(in.X.Values[0]) }), "size of the batch"},
		"garbage": {listKernel(func(states []*list, in *one[int64]) {
			for i, s := range states {
				s.add(in.X.Values[i])
			}
		}).SeesNulls(), "garbage under a NULL"},
		"writes": {listKernel(func(_ []*list, in *one[int64]) { slices.Sort(in.X.Values) }), "writes to borrowed input"},
		"keeps":  {setKernel("f", func(s string) string { return s }), "keeps borrowed input"},
	}.areCaught(t)
}

func TestSoundAggregatesPass(t *testing.T) {
	pass(t, []ext.Def{
		ext.Aggregate("in_order", (*list).add, (*list).merge, (*list).all).AnswersEmpty(),
		ext.Aggregate("members", (*set).add, (*set).merge, (*set).members),
		ext.Aggregate("mean", (*mean).add, (*mean).merge, (*mean).result),
		setKernel("clones", strings.Clone),
		ext.AggregateKernel("picky", func(states []*list, in *one[int64]) error {
			for i, x := range in.X.Values {
				if x < 0 {
					return errors.New("negative")
				}
				states[i].add(x)
			}
			return nil
		}, func(into, from *list) error { into.merge(from); return nil }, func(l *list) (int64, error) {
			if len(*l) < 2 {
				return 0, errors.New("needs two rows")
			}
			return l.sorted()[1], nil
		}),
	})
}

func TestToleranceBoundsRounding(t *testing.T) {
	round := func(m *mean) { m.value = float64(float32(m.value)) }
	rough := []ext.Def{ext.Aggregate("f", func(m *mean, x float64) { m.add(x); round(m) }, (*mean).merge, (*mean).result)}
	wantReport(t, exttest.With(), rough, "how rows are split", "exttest.Tolerance")
	pass(t, rough, exttest.Tolerance("f", 1e-3))
	pass(t, rough, exttest.Varies("F"))
}
