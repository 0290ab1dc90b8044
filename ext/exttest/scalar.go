package exttest

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/udf"
)

// fullBatch is the most rows that DuckDB passes in one call.
const fullBatch = 2048

// outcome is what came of a call: a value for each row of output, or an error.
type outcome struct {
	values []value
	err    error
}

// answer is a row of arguments, with what it gives in a batch of its own.
type answer struct {
	row []value
	outcome
}

// trial is a way to deliver rows. Each takes one more liberty than the one before,
// so the first that changes a result names the mistake.
type trial struct {
	layout
	withNulls, sameThread bool
	what, mend            string
}

var (
	plainTrial = trial{
		what: "gives a result that depends on the size of the batch or on its other rows",
		mend: "compute each row from that row's arguments alone, for every row up to the batch's length, and reset scratch values between rows",
	}
	nullTrial = trial{
		withNulls: true,
		what:      "gives a result that depends on where the batch has NULLs",
		mend:      "test IsNull with the row's own index, and go on after a NULL row",
	}
	garbageTrial = trial{
		withNulls: true, layout: layout{garbage: true},
		what: "reads the garbage under a NULL",
		mend: "test IsNull before using a value, for list items and struct fields too",
	}
	scatterTrial = trial{
		withNulls: true, layout: layout{garbage: true, scattered: true},
		what: "assumes that lists lie end to end among their items",
		mend: "reach items only through Range or Spans, since lists may overlap, lie in any order and leave items unused",
	}
	threadTrial = trial{
		withNulls: true, sameThread: true,
		what: "gives a result that depends on earlier calls",
		mend: "reset the scratch space in the input's unexported fields on each call, also after an error",
	}
	reuseTrial = trial{withNulls: true, sameThread: true, layout: layout{reused: true}, what: keepsInput, mend: cloneAdvice}
	raceTrial  = trial{
		withNulls: true, sameThread: true,
		what: "gives other results when several threads call it at once",
		mend: "share no scratch space between calls; a kernel can keep it in unexported fields of its input",
	}
)

// scalarCheck checks a scalar or a map on one pool.
type scalarCheck struct {
	*subject
	types             []*column.Type
	output            *column.Type // of one row
	compared          bool
	good, clean, fail []answer // clean rows are good and have no NULL
}

func (s *subject) checkScalar(p *pool) error {
	c := &scalarCheck{subject: s, types: p.types, output: s.Result, compared: !s.varies && !s.Volatile}
	if s.Kind == udf.MapKind {
		c.output, c.compared = s.Result.Item(), !s.varies
	}
	if err := c.answerAlone(p.rows); err != nil || len(c.good) == 0 {
		return err
	}
	for _, t := range []trial{plainTrial, nullTrial, garbageTrial, scatterTrial, threadTrial, reuseTrial} {
		if err := c.try(t, s.newLender(t.layout), c.batches(t)); err != nil {
			return err
		}
	}
	var threads sync.WaitGroup
	faults := make([]error, 3)
	for i := range faults {
		l, batches := s.newLender(raceTrial.layout), c.batches(raceTrial)
		threads.Go(func() { faults[i] = c.try(raceTrial, l, batches) })
	}
	threads.Wait()
	return cmp.Or(faults...)
}

func (c *scalarCheck) run(scalar udf.Scalar, l *lender, rows [][]value) (o outcome, fault error) {
	out := &recorder{t: c.Result}
	o.err, fault = c.invoke(l, c.types, rows, func(b *udf.Batch) error {
		b.Out, out.memory = out, b.Memory
		return scalar(b)
	})
	if o.values = out.values; o.err == nil && c.Kind == udf.MapKind {
		o.values = o.values[0].([]value)
	}
	return o, fault
}

// answerAlone runs each row by itself, twice.
func (c *scalarCheck) answerAlone(rows [][]value) error {
	l := c.newLender(layout{})
	for _, row := range rows {
		first, err := c.run(c.NewScalar(), l, [][]value{row})
		if err != nil {
			return err
		}
		second, err := c.run(c.NewScalar(), l, [][]value{row})
		if err != nil {
			return err
		}
		a := answer{row, first}
		if evidence := c.differences([]answer{a}, second); evidence != nil {
			mend := "mark it Volatile if that is meant; else look for a variable that outlives the call, or for the order of a Go map"
			if c.Kind == udf.MapKind {
				mend = "pass exttest.Varies if that is meant; else look for a variable that outlives the call"
			}
			return mistake("gives different results for the same arguments", mend, evidence...)
		}
		if first.err != nil {
			c.fail, c.refusal = append(c.fail, a), first.err
			continue
		}
		// NULL for a NULL argument shows nothing, since it may come without a call.
		c.worked = c.worked || !slices.ContainsFunc(row, isNull) || c.Kind == udf.ScalarKind && first.values[0] != nil && slices.ContainsFunc(row, isValid)
		c.good = append(c.good, a)
		if !hasNull(row) {
			c.clean = append(c.clean, a)
		}
	}
	return nil
}

// batches draws the batches of a trial, around the sizes where bitmaps and unrolled loops have their edges.
func (c *scalarCheck) batches(t trial) (batches [][]answer) {
	from := c.clean
	if t.withNulls {
		from = c.good
	}
	if len(from) == 0 {
		return nil
	}
	sizes := []int{1, 2, 2, 3, 4, 5, 9, 17, 63, 64, 65, 130}
	if t == plainTrial || t == nullTrial {
		sizes = append(sizes, fullBatch)
	}
	if t.sameThread { // a batch that is shorter than the last, or just like it
		sizes = slices.Concat(sizes, []int{70, 8, 3}, slices.Repeat([]int{1}, 100))
	}
	for _, n := range sizes {
		batches = append(batches, some(c.draw, from, n))
	}
	batches = append(batches, slices.Repeat(some(c.draw, from, 1), 10), from)
	for i := 0; i < 8 && len(c.fail) > 0; i++ {
		spoiled := some(c.draw, from, 1+i*i)
		spoiled[c.draw.IntN(len(spoiled))] = oneOf(c.draw, c.fail...)
		batches = append(batches, spoiled, some(c.draw, from, 1+i))
	}
	return batches
}

func (c *scalarCheck) try(t trial, l *lender, batches [][]answer) error {
	scalar := c.NewScalar()
	for _, batch := range batches {
		if !t.sameThread {
			scalar = c.NewScalar()
		}
		got, err := c.run(scalar, l, rowsOf(batch))
		if err != nil && (got.err == nil || t == plainTrial) {
			return err
		}
		// A panic that only this trial causes is best explained by the trial.
		if evidence := c.differences(batch, got); evidence != nil {
			return mistake(t.what, t.mend, evidence...)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func rowsOf(batch []answer) [][]value {
	rows := make([][]value, len(batch))
	for i, a := range batch {
		rows[i] = a.row
	}
	return rows
}

// differences says how a batch's outcome departs from those of its rows alone, if it does.
func (c *scalarCheck) differences(batch []answer, got outcome) []string {
	if !c.compared {
		return nil
	}
	one := func(i int) string { return describeRows(c.types, [][]value{batch[i].row}) }
	var want []value
	for i, a := range batch {
		switch {
		case a.err != nil && got.err == nil:
			return []string{one(i), "alone: " + a.err.Error(), fmt.Sprintf("as row %d of %d: no error", i, len(batch))}
		case a.err != nil:
			return nil
		}
		want = append(want, a.values...)
	}
	all := func() string { return describeRows(c.types, rowsOf(batch)) }
	if got.err != nil {
		return []string{all(), "each alone: no error", "in this call: " + got.err.Error()}
	}
	i := c.firstDifference(c.output, want, got.values)
	if i >= 0 && c.Kind == udf.MapKind { // its rows may come in any order
		want, got.values = sorted(want), sorted(got.values)
		if i = c.firstDifference(c.output, want, got.values); i >= 0 {
			return []string{all(), "each alone: " + format(c.Result, want), "in this call: " + format(c.Result, got.values)}
		}
	}
	if i < 0 {
		return nil
	}
	return []string{one(i), "alone: " + format(c.output, want[i]), fmt.Sprintf("as row %d of %d: %s", i, len(batch), format(c.output, got.values[i]))}
}
