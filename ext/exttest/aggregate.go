package exttest

import (
	"fmt"
	"slices"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/udf"
)

// aggregateCheck checks an aggregate on one pool. Rows always keep their order,
// since an aggregate may depend on it, as list does.
type aggregateCheck struct {
	*subject
	aggregator  udf.Aggregator
	types       []*column.Type
	good, clean [][]value // rows that can be added; clean ones have no NULL
	fault       error     // the first mistake
}

// group is one state. Its first error stands for its result.
type group struct {
	slot udf.Slot
	err  error
}

func (s *subject) checkAggregate(p *pool) error {
	c := &aggregateCheck{subject: s, aggregator: s.NewAggregator(nil), types: p.types}
	defer c.aggregator.Close()
	c.result(c.empty())
	for _, row := range p.rows {
		if g := c.of([][]value{row}); g.err != nil {
			s.refusal = g.err
		} else if c.good = append(c.good, row); !hasNull(row) {
			c.clean = append(c.clean, row)
		}
	}
	if len(c.good) == 0 {
		return c.fault
	}
	steps := []func(n int){c.checkRepeats, c.checkResult}
	for _, t := range []trial{plainTrial, nullTrial, garbageTrial, scatterTrial, reuseTrial} {
		steps = append(steps, func(n int) { c.checkBatches(t, n) })
	}
	steps = append(steps, c.checkGroups, c.checkMergeSource, c.checkSplits, c.checkSharing)
	for _, step := range steps { // each at every size first, so that the earliest names the mistake
		for _, n := range []int{1, 2, 2, 3, 3, 3, 5, 5, 6, 7, 12, 33, 65, 300} {
			if c.fault == nil {
				step(n)
			}
		}
	}
	if c.fault == nil {
		c.checkBatches(nullTrial, fullBatch)
	}
	return c.fault
}

func (c *aggregateCheck) note(fault error) {
	if c.fault == nil {
		c.fault = fault
	}
}

func (c *aggregateCheck) rows(n int) [][]value { return some(c.draw, c.good, n) }

func (c *aggregateCheck) empty() *group { return &group{slot: udf.NewSlots(c.aggregator, 1, nil)[0]} }

// update adds row i to groups[i].
func (c *aggregateCheck) update(l *lender, groups []*group, rows [][]value) {
	slots := make([]udf.Slot, len(groups))
	for i, g := range groups {
		slots[i] = g.slot
	}
	failure, fault := c.invoke(l, c.types, rows, func(b *udf.Batch) error { return c.aggregator.Update(slots, b) })
	c.note(fault)
	for _, g := range groups {
		g.fail(failure)
	}
}

func (g *group) fail(err error) {
	if g.err == nil {
		g.err = err
	}
}

// addIn adds rows to g in batches of at most size.
func (c *aggregateCheck) addIn(how layout, size int, g *group, rows [][]value) *group {
	l := c.newLender(how)
	for batch := range slices.Chunk(rows, size) {
		c.update(l, slices.Repeat([]*group{g}, len(batch)), batch)
	}
	return g
}

func (c *aggregateCheck) add(g *group, rows [][]value) *group {
	return c.addIn(layout{}, fullBatch, g, rows)
}

func (c *aggregateCheck) of(rows [][]value) *group { return c.add(c.empty(), rows) }

func (c *aggregateCheck) merge(into *group, sources ...*group) *group {
	for _, from := range sources {
		into.fail(from.err)
		err := c.Guard(func() error {
			return c.aggregator.Combine([]udf.Slot{from.slot}, []udf.Slot{into.slot}, new(column.Memory))
		})
		into.fail(err)
		c.note(c.judge(err, func() string { return "in merge, which must also work when into is the zero state" }))
	}
	return into
}

func (c *aggregateCheck) result(g *group) outcome {
	if g.err != nil {
		return outcome{err: g.err}
	}
	out := &recorder{t: c.Result, memory: new(column.Memory)}
	err := c.Guard(func() error {
		return c.aggregator.Finalize([]udf.Slot{g.slot}, &udf.Batch{Len: 1, Out: out, Memory: out.memory}, 0)
	})
	c.note(c.judge(err, func() string { return "in result" }))
	return outcome{out.values, err}
}

// expect notes a mistake unless two outcomes agree.
func (c *aggregateCheck) expect(want, got outcome, rows [][]value, how, what, mend string) {
	if c.varies || (want.err != nil) == (got.err != nil) && (want.err != nil || c.equal(c.Result, want.values[0], got.values[0])) {
		return
	}
	describe := func(o outcome) string {
		if o.err != nil {
			return o.err.Error()
		}
		return format(c.Result, o.values[0])
	}
	c.note(mistake(what, mend, describeRows(c.types, rows), "at first: "+describe(want), how+": "+describe(got)))
}

func (c *aggregateCheck) checkRepeats(n int) {
	rows := c.rows(n)
	first := c.result(c.of(rows))
	if first.err != nil {
		c.refusal = first.err
	} else if slices.ContainsFunc(rows, func(row []value) bool { return !slices.ContainsFunc(row, isNull) }) {
		c.worked = true
	}
	c.expect(first, c.result(c.of(rows)), rows, "in another state", "gives different results for the same rows",
		"keep everything in the state, and sort what comes from a Go map; if it is meant, pass exttest.Varies")
}

func (c *aggregateCheck) checkResult(n int) {
	const what, mend = "changes its state in result, though windows go on using it", "work on a copy: sort slices.Clone of the values, say"
	rows, more := c.rows(n), c.rows(3)
	g := c.of(rows)
	unchanged := c.watch(g, rows, what, mend)
	first := c.result(g)
	c.expect(first, c.result(g), rows, "when asked again", what, mend)
	unchanged()
	c.expect(c.result(c.add(c.of(rows), more)), c.result(c.add(g, more)), slices.Concat(rows, more), "after an earlier result", what, mend)
}

// checkBatches delivers the same rows in other batches and in a trial's layout.
func (c *aggregateCheck) checkBatches(t trial, n int) {
	from := c.clean
	if t.withNulls {
		from = c.good
	}
	if len(from) == 0 {
		return
	}
	rows := some(c.draw, from, n)
	want := c.result(c.of(rows))
	for _, size := range []int{max(1, n/40), n/2 + 1} {
		c.expect(want, c.result(c.addIn(t.layout, size, c.empty(), rows)), rows, fmt.Sprint("in batches of ", size), t.what, t.mend)
	}
}

// checkGroups puts the rows of several groups in one batch.
func (c *aggregateCheck) checkGroups(n int) {
	rows, groups := c.rows(n), []*group{c.empty(), c.empty(), c.empty()}
	owners := some(c.draw, groups, n)
	c.update(c.newLender(layout{}), owners, rows)
	var wants []outcome
	members := make([][][]value, len(groups))
	for k, g := range groups {
		for i, owner := range owners {
			if owner == g {
				members[k] = append(members[k], rows[i])
			}
		}
		alone := c.of(members[k])
		if alone.err != nil { // it fails the whole batch
			return
		}
		wants = append(wants, c.result(alone))
	}
	for k, g := range groups {
		c.expect(wants[k], c.result(g), members[k], "among the rows of other groups", "mixes up the groups of a batch",
			"add row i to states[i], unless ext.OneGroup says that all rows share a state")
	}
}

func (c *aggregateCheck) checkMergeSource(n int) {
	const what, mend = "changes its source in merge, though windows merge one state into many", "only read from; take nothing from it, and do not sort or reset it"
	rows := c.rows(n)
	for _, into := range []*group{c.empty(), c.of(c.rows(1)), c.of(c.rows(2 * n))} {
		from := c.of(rows)
		unchanged := c.watch(from, rows, what, mend)
		c.merge(into, from)
		unchanged()
		c.expect(c.result(c.of(rows)), c.result(from), rows, "after being merged into another state", what, mend)
	}
}

func (c *aggregateCheck) checkSplits(n int) {
	const what = "gives a result that depends on how rows are split among threads"
	const mend = "make merge give the state that adding from's rows would, also when into is the zero state; " +
		"for an approximate result pass exttest.Tolerance or exttest.Varies"
	rows := c.rows(n)
	want := c.result(c.of(rows))
	cuts := []int{c.draw.IntN(n + 1), c.draw.IntN(n + 1)}
	slices.Sort(cuts)
	a, b, d := rows[:cuts[0]], rows[cuts[0]:cuts[1]], rows[cuts[1]:]
	sizes := fmt.Sprintf("parts of %d, %d and %d rows", len(a), len(b), len(d))
	c.expect(want, c.result(c.merge(c.of(a), c.of(b), c.of(d))), rows, "merged from "+sizes, what, mend)
	c.expect(want, c.result(c.merge(c.of(a), c.merge(c.of(b), c.of(d)))), rows, "merged, last first, from "+sizes, what, mend)
	c.expect(want, c.result(c.merge(c.empty(), c.of(a), c.of(b), c.of(d))), rows, "merged into the zero state from "+sizes, what, mend)
	c.expect(want, c.result(c.add(c.merge(c.of(a), c.of(b)), d)), rows, "merged, then added to, from "+sizes, what, mend)
}

// checkSharing lets a source and two targets grow apart, each beside a twin that shares with nothing that grows.
func (c *aggregateCheck) checkSharing(n int) {
	const what, mend = "shares memory between states after merge", "copy from's slices, maps and pointers, also when into is empty"
	rows := c.rows(n)
	for _, start := range [][][]value{nil, c.rows(1)} {
		source := func() *group { return c.addIn(layout{}, max(1, n/8), c.empty(), rows) }
		from := source()
		groups := []*group{from, c.merge(c.of(start), from), c.merge(c.of(start), from)}
		twins := []*group{source(), c.merge(c.of(start), source()), c.merge(c.of(start), source())}
		for i := range groups {
			more := c.rows(1)
			c.merge(c.add(groups[i], more), c.of(more))
			c.merge(c.add(twins[i], more), c.of(more))
		}
		for i := range groups {
			c.expect(c.result(twins[i]), c.result(groups[i]), rows, "after rows went to another state", what, mend)
		}
	}
}
