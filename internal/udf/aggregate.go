package udf

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
	"github.com/pintail-go/pintail/nulls"
)

// Aggregator runs an aggregate for one database, on any number of threads.
// The host keeps a slot for each group: SlotSize bytes that start as zeros and may be moved.
type Aggregator interface {
	SlotSize() int
	// OnHeap reports whether slots must be passed to [Destroy] when they die.
	OnHeap() bool
	// Update adds row i of b to slots[i].
	Update(slots []Slot, b *Batch) error
	// Combine merges each of from into the matching one of into.
	Combine(from, into []Slot, m *column.Memory) error
	// Finalize writes the result of each slot to b.Out, from row at on.
	Finalize(slots []Slot, b *Batch, at int) error
	// State returns the *S of a slot, for exttest.
	State(slot Slot) any
	// Close frees the states whose slots were never destroyed.
	Close()
}

// Fold is the form that every aggregate takes.
type Fold[S, In, R any] struct {
	Tier Tier
	// Add is to skip the rows that are NULL in rows. A kernel is given none.
	Add    func(states []*S, in *In, rows nulls.Bitmap) error
	Merge  func(into, from *S) error
	Result func(*S) (R, error)
}

// DefineAggregate completes f as an aggregate function.
func DefineAggregate[S, In, R any](f *Function, fold Fold[S, In, R]) error {
	args, err := f.planArguments(reflect.TypeFor[In](), fold.Tier)
	if err != nil {
		return err
	}
	if len(f.Params) == 0 || f.Variadic || f.Volatile {
		return errors.New("is an aggregate, which needs a fixed number of arguments, at least one, and cannot be volatile")
	}
	result, err := f.planResult(reflect.TypeFor[adapt.Vec[R]]())
	if err != nil {
		return err
	}
	f.Kind, f.NewAggregator = AggregateKind, func(tracker Tracker) Aggregator {
		a := &aggregator[S, In, R]{store: newStore[S](tracker), fold: fold, args: args, result: result}
		a.inputs.New, a.cutters.New = func() any { return new(In) }, func() any { return new(cutter) }
		return a
	}
	return nil
}

type aggregator[S, In, R any] struct {
	store[S]
	fold            Fold[S, In, R]
	args            *arguments
	result          *plan.Plan
	inputs, cutters sync.Pool
}

func (a *aggregator[S, In, R]) Update(slots []Slot, b *Batch) error {
	if a.fold.Tier == Kernels {
		return a.update(slots, b)
	}
	rows := pieceRows(b, everyArgument)
	if rows >= b.Len {
		return a.update(slots, b)
	}
	pieces := a.cutters.Get().(*cutter)
	defer a.cutters.Put(pieces)
	return pieces.each(b, rows, func(part *Batch, lo int) error { return a.update(slots[lo:lo+part.Len], part) })
}

func (a *aggregator[S, In, R]) update(slots []Slot, b *Batch) error {
	rows := wanted(b, a.args.sees)
	if a.fold.Tier == Kernels && rows.HasNulls() {
		valid := column.ValidRows(rows, b.Memory)
		all := slots
		slots = column.Make[Slot](b.Memory, len(valid))
		for k, i := range valid {
			slots[k] = all[i]
		}
		b, rows = b.take(valid, nil), nulls.AllValid(len(valid))
	}
	if b.Len == 0 {
		return nil
	}
	in := a.inputs.Get().(*In)
	defer a.inputs.Put(in)
	if err := a.args.view(a.args.frame.At(in), b, rows); err != nil {
		return err
	}
	return a.fold.Add(a.open(slots, rows, b.Memory), in, rows)
}

// used returns which slots have been given a row.
func (a *aggregator[S, In, R]) used(slots []Slot, m *column.Memory) nulls.Bitmap {
	rows := m.Bitmap(len(slots))
	for i, slot := range slots {
		if a.peek(slot) == nil {
			rows.SetNull(i)
		}
	}
	return rows
}

func (a *aggregator[S, In, R]) Combine(from, into []Slot, m *column.Memory) error {
	rows := a.used(from, m)
	targets := a.open(into, rows, m)
	for i := range rows.ValidRows() {
		if err := a.fold.Merge(targets[i], a.peek(from[i])); err != nil {
			return err
		}
	}
	return nil
}

func (a *aggregator[S, In, R]) Finalize(slots []Slot, b *Batch, at int) (err error) {
	rows := nulls.AllValid(len(slots))
	if !a.args.f.AnswersEmpty {
		rows = a.used(slots, b.Memory)
	}
	out := &column.Make[adapt.Vec[R]](b.Memory, 1)[0]
	out.Values = column.Make[R](b.Memory, len(slots))
	for i := range rows.ValidRows() {
		state := a.peek(slots[i])
		if state == nil {
			state = new(S)
		}
		if out.Values[i], err = a.fold.Result(state); err != nil {
			return err
		}
	}
	return emit(a.result.At(out), rows, b, at)
}

// listBatch is how many items of its lists the list form of an aggregate adds at a time.
const listBatch = 2048

// listForm returns list_NAME, the scalar that aggregates each row's lists.
func listForm(f *Function) *Function {
	scalar := &Function{Options: f.Options, Kind: ScalarKind, Result: f.Result, Special: f.AnswersEmpty, Derived: true}
	scalar.Name, scalar.Example = "list_"+f.Name, ""
	scalar.Description = fmt.Sprintf("The aggregate %s over the elements of each row's list.", f.Name)
	for _, p := range f.Params {
		p.Type = column.ListOf(p.Type)
		scalar.Params = append(scalar.Params, p)
	}
	call := func(b *Batch) error {
		a := f.NewAggregator(nil)
		defer a.Close()
		return aggregateLists(scalar, a, b)
	}
	scalar.NewScalar = func() Scalar { return call }
	return scalar
}

// aggregateLists takes a NULL list for an empty one, since list(x) of no rows is NULL.
func aggregateLists(f *Function, a Aggregator, b *Batch) error {
	rows, items := wanted(b, []bool{false}), column.Make[column.Column](b.Memory, len(b.Args))
	var spans []column.Span
	for i := range b.Args {
		lists := b.Args[i].Masked(rows, b.Memory)
		if lists.Type.Kind == column.Null {
			lists = column.Nulls(column.ListOf(lists.Type), b.Len, b.Memory)
		}
		if !lists.Type.IsSequence() {
			return f.ArgumentError(i, &column.Mismatch{Have: lists.Type, Want: f.Params[i].Type})
		}
		own, flat, err := lists.Items(b.Memory)
		if err != nil {
			return f.ArgumentError(i, err)
		}
		for row := range spans {
			if own[row].Length != spans[row].Length {
				return f.ArgumentError(i, fmt.Errorf("has %d elements, but the one before it has %d", own[row].Length, spans[row].Length))
			}
		}
		spans, items[i] = own, flat
	}
	slots, row := NewSlots(a, b.Len, b.Memory), 0
	err := new(cutter).each(&Batch{Args: items, Len: items[0].Len}, listBatch, func(part *Batch, lo int) error {
		targets := column.Make[Slot](part.Memory, part.Len)
		for k := range targets {
			for uint64(lo+k) >= spans[row].Offset+spans[row].Length {
				row++
			}
			targets[k] = slots[row]
		}
		return a.Update(targets, part)
	})
	if err != nil {
		return err
	}
	return a.Finalize(slots, b, 0)
}
