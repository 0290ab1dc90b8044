package main

import (
	"cmp"
	"math"
	"slices"
)

// smallInput is the number of rows below which the fixed cost of a query hides that of its rows.
const smallInput = 50_000

// A result is one case measured at one size and thread count.
type result struct {
	name, headline string
	rows, threads  int
	format         func(float64) string
	ours           float64
	rivals         []measured
	// either is set when the general target applies, so that one of two suffices.
	either bool
	// score is 1 or more if the targets are met, and NaN if there is none or a rival that would decide is left out.
	score float64
}

type measured struct {
	rival
	value   float64
	absence error
}

// judge holds a result to all of its case's stated targets. A case that states none, and a small
// input, gets the general one: twice the best other way from Go, or within 15% of the floor.
func (r *result) judge(anySize bool) {
	stated := slices.ContainsFunc(r.rivals, func(m measured) bool { return m.target != nil })
	r.either = !stated || (r.rows < smallInput && !anySize)
	if r.either {
		r.setGeneralTargets()
	}
	var scores []float64
	incomplete := false
	for _, m := range r.rivals {
		switch {
		case m.absence != nil:
			incomplete = incomplete || m.target != nil || (r.either && m.role == otherGoWay)
		case m.target != nil:
			scores = append(scores, m.target.score(r.ours, m.value))
		}
	}
	r.score = math.NaN()
	switch {
	case len(scores) == 0:
	case r.either && (!incomplete || slices.Max(scores) >= 1):
		r.score = slices.Max(scores)
	case !r.either && (!incomplete || slices.Min(scores) < 1):
		r.score = slices.Min(scores)
	}
}

func (r *result) setGeneralTargets() {
	var best *measured // a way that is left out has the value 0, as it might be the best
	for i := range r.rivals {
		m := &r.rivals[i]
		m.target = nil
		if m.role == lowerBound || m.role == bareWork {
			m.rival = m.with(within(1.15))
		} else if m.role == otherGoWay && (best == nil || m.value < best.value) {
			best = m
		}
	}
	if best != nil {
		best.rival = best.with(speedup(2))
	}
}

// rank puts the result that is furthest from its target first, and those without a score last.
func rank(results []result) {
	slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(-b.score, -a.score) })
}
