package exttest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
	"github.com/pintail-go/pintail/internal/udf"
)

const (
	// scanRows is where a scan is cut short, as by a LIMIT, since it may have no end.
	scanRows = 4 * fullBatch
	// scanPatience is how long the scans of one call may take before their context ends.
	scanPatience = 30 * time.Second
	// Of tableCalls generated calls, the first tableScans that give rows are checked.
	tableCalls, tableScans = 64, 8
)

func (s *subject) checkTable() error {
	if s.Acquire != nil {
		defer s.Acquire()()
	}
	for _, c := range s.calls {
		if _, err := s.checkCall(c); err != nil {
			return err
		}
	}
	calls := tableCalls
	if len(s.Params) == 0 {
		calls = 1
	}
	for i, scanned := 0, 0; i < calls && scanned < tableScans && !s.onlySamples; i++ {
		gaveRows, err := s.checkCall(s.drawCall(i))
		if err != nil {
			return err
		}
		if gaveRows {
			scanned++
		}
	}
	return nil
}

// drawCall draws the arguments of call i. Every other call has integers large enough to span batches, if they are counts.
func (s *subject) drawCall(i int) call {
	c := call{make([]*column.Type, len(s.Params)), make([]value, len(s.Params))}
	for k := range s.Params {
		if s.Params[k].Named && !s.draw.oneIn(3) {
			continue
		}
		t := typing(&s.Params[k], s.draw.IntN(typings))
		switch c.types[k] = t; {
		case s.draw.oneIn(12):
		case i%2 == 1 && k == i/2%len(s.Params) && (t.Kind == column.Int || t.Kind == column.Uint):
			c.args[k] = storedInteger(t, fullBatch+s.draw.Int64N(fullBatch))
		default:
			c.args[k] = s.draw.value(t, false)
		}
	}
	return c
}

// tableCheck checks a table function on one call.
type tableCheck struct {
	*subject
	call
	binding *udf.Binding
	all     []int
	first   *cursor
}

func (s *subject) checkCall(c call) (gaveRows bool, fault error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), scanPatience)
	defer cancel()
	t := &tableCheck{subject: s, call: c}
	err := s.Guard(func() error { return t.bind(ctx) })
	if err != nil {
		if !errors.Is(err, plan.ErrNull) { // a generated NULL explains nothing
			s.refusal = err
		}
		return false, s.judge(err, t.arguments)
	}
	t.all = column.Sequence(0, len(t.binding.Columns), nil)
	t.first = t.scan(1, t.all)[0]
	if errors.Is(t.first.err, context.DeadlineExceeded) && ctx.Err() != nil {
		return false, mistake(fmt.Sprint("did not finish a scan in ", scanPatience),
			"give it quick arguments with exttest.Sample and exttest.OnlySamples", t.arguments())
	}
	if t.first.err != nil {
		s.refusal = t.first.err
	}
	gaveRows = t.first.err == nil && len(t.first.rows) > 0
	s.worked = s.worked || gaveRows
	// Only an ArrowTable or ArrowStream acquires anything. The one runs no code of the user's, and the other scans once.
	if err := s.judge(t.first.err, t.arguments); err != nil || s.Acquire != nil {
		return gaveRows, err
	}
	return gaveRows, t.compareScans()
}

func (t *tableCheck) bind(ctx context.Context) (err error) {
	l, args := t.newLender(layout{}), make([]*column.Column, len(t.types))
	defer runtime.KeepAlive(l) // long strings are known only by their addresses
	for i, typ := range t.types {
		if typ != nil {
			args[i] = new(l.column(typ, t.args[i:i+1], ""))
		}
	}
	t.binding, err = t.Bind(&udf.Scope{Query: func() context.Context { return ctx }, OpenFile: openFile}, args, new(column.Memory))
	return err
}

func (t *tableCheck) arguments() string {
	var parts []string
	for i, p := range t.Params {
		if t.types[i] != nil {
			parts = append(parts, p.Name+" := "+format(t.types[i], t.args[i]))
		}
	}
	return "arguments: (" + strings.Join(parts, ", ") + ")"
}

func (t *tableCheck) compareScans() error {
	if err := t.expect(t.scan(1, t.all)[0], false, "gives other rows when it is scanned again",
		"keep the position in the reader that Open makes, and give bind no side effects; if it is meant, pass exttest.Varies"); err != nil || t.first.err != nil {
		return err
	}
	const apart = "give each reader that Open makes its own position and buffers"
	for _, c := range t.scan(1, t.all, t.all) {
		if err := t.expect(c, false, "gives other rows when two scans run at once, as in a self-join", apart); err != nil {
			return err
		}
	}
	if !t.first.cut {
		if err := t.expect(t.scan(3, t.all)[0], true, "gives other rows when its parts are read side by side", apart); err != nil {
			return err
		}
	}
	reversed := slices.Clone(t.all)
	slices.Reverse(reversed)
	projections := [][]int{reversed}
	for _, i := range t.all {
		projections = append(projections, []int{i})
	}
	if len(t.all) > 2 {
		projections = append(projections, reversed[1:], t.all[1:])
	}
	for _, wanted := range projections {
		if err := t.expect(t.scan(1, wanted)[0], false, "gives other rows when a query uses only some columns, or uses them in another order",
			"count rows and advance its state whichever columns are wanted, and read no column that it has skipped"); err != nil {
			return err
		}
	}
	return nil
}

// expect returns a mistake unless a scan gave the rows of the first one.
func (t *tableCheck) expect(got *cursor, anyOrder bool, what, mend string) error {
	if t.varies || got.err != nil && t.first.err != nil {
		return t.judge(got.err, t.arguments)
	}
	if got.err != nil || t.first.err != nil {
		return mistake(what, mend, t.arguments(), fmt.Sprint("the error at first: ", t.first.err), fmt.Sprint("the error then: ", got.err))
	}
	fields, want := make([]column.Field, len(got.wanted)), make([]value, len(t.first.rows))
	for k, i := range got.wanted {
		fields[k] = t.binding.Columns[i]
	}
	for r, row := range t.first.rows {
		projected := make([]value, len(got.wanted))
		for k, i := range got.wanted {
			projected[k] = row.([]value)[i]
		}
		want[r] = projected
	}
	rows, row := got.rows, column.StructOf(fields)
	if anyOrder {
		want, rows = sorted(want), sorted(rows)
	}
	if i := t.firstDifference(row, want, rows); i >= 0 {
		return mistake(what, mend, t.arguments(), "columns: "+column.FormatFields(fields),
			fmt.Sprintf("row %d of %d at first: %s", i, len(want), formatAt(row, want, i)), fmt.Sprintf("row %d of %d then: %s", i, len(rows), formatAt(row, rows, i)))
	}
	return nil
}

// cursor is one scan and what it has given.
type cursor struct {
	wanted  []int
	workers []*udf.Worker
	memory  column.Memory
	rows    []value
	cut     bool
	err     error
}

// scan runs one scan for each list of columns. All their workers take turns, a batch each.
func (t *tableCheck) scan(workers int, projections ...[]int) []*cursor {
	cursors := make([]*cursor, len(projections))
	for i, wanted := range projections {
		c := &cursor{wanted: wanted}
		cursors[i] = c
		scan, err := t.binding.Start(wanted)
		if err != nil {
			c.err = fmt.Errorf("%s: %w", t.Name, err)
			continue
		}
		defer scan.Close()
		for range workers {
			c.workers = append(c.workers, scan.NewWorker())
		}
	}
	for slices.ContainsFunc(cursors, func(c *cursor) bool { return len(c.workers) > 0 }) {
		for _, c := range cursors {
			c.workers = slices.DeleteFunc(c.workers, func(w *udf.Worker) bool { return !c.read(w, t.binding.Columns) })
		}
	}
	return cursors
}

// read takes one batch and reports whether the worker is to go on.
func (c *cursor) read(w *udf.Worker, columns []column.Field) bool {
	if c.err != nil || c.cut {
		return false
	}
	c.memory.Reset()
	out := udf.Output{Capacity: fullBatch, Memory: &c.memory}
	for _, i := range c.wanted {
		out.Sinks = append(out.Sinks, &tableRecorder{recorder{t: columns[i].Type, memory: &c.memory}})
	}
	var n int
	n, c.err = w.Read(&out)
	for r := range n {
		row := make([]value, len(out.Sinks))
		for k, sink := range out.Sinks {
			row[k] = sink.(*tableRecorder).values[r]
		}
		c.rows = append(c.rows, row)
	}
	if c.cut = len(c.rows) > scanRows; c.cut {
		c.rows = c.rows[:scanRows]
	}
	return n > 0
}

type tableRecorder struct{ recorder }

func (*tableRecorder) Share(column.Column, udf.Retainer, bool) (bool, error) { return false, nil }

// localFile stands in for a file of DuckDB's file system.
type localFile struct {
	*io.SectionReader
	io.Closer
}

func openFile(path string) (udf.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return localFile{io.NewSectionReader(file, 0, info.Size()), file}, nil
}
