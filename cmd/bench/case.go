package main

import (
	"fmt"
	"math"
	"slices"
)

// A benchCase is one piece of work, done our way and in its rivals' ways.
type benchCase struct {
	name   string
	ours   way
	rivals []rival
	// check gives the right answer where no rival does. It is not timed.
	check way
	// tolerance is the relative difference allowed between floats, beyond that of summing in another order.
	tolerance float64
	// joined marks rows that come from a join, and so in any order.
	joined bool
	// meter measures one sample; nil stands for [stopwatch].
	meter *meter
	size  size
	// threads is the only thread count that the case runs at: 0 for every one, or [noDatabase].
	threads int
	// anySize holds a small input to the stated targets too; see [result.judge].
	anySize bool
	// headline is the case's label in the chart, which leaves out cases without one.
	headline string
}

// noDatabase marks work that does not depend on DuckDB's threads.
const noDatabase = -1

// A size turns the number of rows asked for into the number that a case runs on.
type size struct {
	atMost  int // for wide rows and slow rivals
	times   int
	exactly int
}

func (s size) rows(asked int) int {
	if s.exactly > 0 {
		return s.exactly
	}
	if s.atMost > 0 {
		asked = min(asked, s.atMost)
	}
	return asked * max(s.times, 1)
}

// A way does whatever must not be timed and returns the work.
type way func(*lab) (work, error)

type work struct {
	// reset, if set, is called before each run and is not timed.
	reset func() error
	// run returns the answer, or a [deferred] one.
	run func() (any, error)
}

// deferred is an answer that is worked out after the clock has stopped.
type deferred func() (any, error)

// role says what a rival stands for.
type role int

const (
	otherGoWay role = iota // the same work, from Go without Pintail
	sameWork               // the same work, by DuckDB itself or another part of Pintail
	bareWork               // the same work, with nothing that a way could leave out: a floor with an answer
	lowerBound             // the part of the work that no way can avoid
	otherWork              // a yardstick with an answer of its own
)

type rival struct {
	name   string
	role   role
	way    way
	target *target
}

func fromGo(name string, w way) rival    { return rival{name: name, role: otherGoWay, way: w} }
func versus(name string, w way) rival    { return rival{name: name, role: sameWork, way: w} }
func floor(name string, w way) rival     { return rival{name: name, role: lowerBound, way: w} }
func yardstick(name string, w way) rival { return rival{name: name, role: otherWork, way: w} }

func bareFloor(w way) rival { return rival{name: "a bare function", role: bareWork, way: w} }

// The names of the floors that DuckDB's own storage sets.
const theScan, aTable = "the scan", "a DuckDB table"

// answers reports whether the rival must give our answer.
func (r rival) answers() bool { return r.role <= bareWork }

// A target scores our measurement against a rival's. A score of 1 or more meets it.
type target struct {
	text  string
	score func(ours, theirs float64) float64
}

func (r rival) with(t target) rival {
	r.target = &t
	return r
}

// speedup asks for at least so many times the rival's speed.
func speedup(times float64) target {
	return target{fmt.Sprintf("%gx", times), func(ours, theirs float64) float64 { return theirs / ours / times }}
}

// within asks for at most so many times the rival's time.
func within(times float64) target {
	return target{fmt.Sprintf("%.2fx (%gx its time)", 1/times, times), speedup(1 / times).score}
}

// under asks for less than limit, whatever the rival does.
func under(limit float64, text string) target {
	return target{"under " + text, func(ours, _ float64) float64 { return limit / math.Max(ours, limit/1000) }}
}

// noMoreThan asks for at most the rival's measurement plus slack.
func noMoreThan(slack float64, text string) target {
	return target{"at most " + text + " more", func(ours, theirs float64) float64 { return (theirs + slack) / math.Max(ours, slack/1000) }}
}

func allCases() []benchCase {
	return slices.Concat(scalarCases(), tableCases(), adaptCases(), fetchCases(), arrowTableCases(), aggregateCases(),
		shippedCases(), widthCases(), scaleCases(), cliCases(), []benchCase{registerCase()}, memoryCases())
}
