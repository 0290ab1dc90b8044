package udf

import (
	"fmt"
	"reflect"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
	"github.com/pintail-go/pintail/nulls"
)

// Sink takes one column of results.
type Sink interface {
	Type() *column.Type
	// Storage returns where n fixed-width results, or the spans of n lists, belong, or
	// nil. Results that are put there need no copy when they are written.
	Storage(n int) []byte
	// Write conforms c to Type and stores it from row at on. It keeps no part of c.
	Write(c column.Column, at int) error
}

// Batch is the arguments of one call, all flat, and where its results go.
type Batch struct {
	Args   []column.Column
	Len    int
	Out    Sink
	Memory *column.Memory
	// Inspect, if set, is shown what a function still holds of its borrowed input when it returns.
	Inspect func(heldBuffers int)
}

// take returns a batch of the given rows of b.
func (b *Batch) take(rows []int, out Sink) *Batch {
	taken := &column.Make[Batch](b.Memory, 1)[0]
	*taken = Batch{Args: column.Make[column.Column](b.Memory, len(b.Args)), Len: len(rows), Out: out, Memory: b.Memory, Inspect: b.Inspect}
	for i := range b.Args {
		taken.Args[i] = b.Args[i].Take(rows, b.Memory)
	}
	return taken
}

// Scalar computes one result for each row. It serves one batch at a time.
type Scalar func(*Batch) error

// Tier says what a function may do with its arguments.
type Tier bool

const (
	// Rows get Go memory, and no row where an argument is NULL unless its type asks for that.
	Rows Tier = true
	// Kernels borrow whole batches.
	Kernels Tier = false
)

// arguments is the plan for a function's frame of arguments.
type arguments struct {
	f     *Function
	frame *plan.Plan
	tier  Tier
	sees  []bool // by parameter: rows where it is NULL are still computed
}

// planArguments declares f's parameters from the fields of a frame.
func (f *Function) planArguments(frame reflect.Type, tier Tier) (*arguments, error) {
	if tier == Rows { // the fields are ours, so an error must not name them
		for i := range frame.NumField() {
			field := frame.Field(i).Type
			if field.Kind() == reflect.Slice {
				field = field.Elem()
			}
			if _, err := plan.Of(field); err != nil {
				return nil, fmt.Errorf("argument %d %w", i+1, err)
			}
		}
	}
	p, err := plan.ArgumentsOf(frame)
	if err != nil {
		return nil, fmt.Errorf("the input %w", err)
	}
	a := &arguments{f: f, frame: p, tier: tier}
	for i, member := range p.Arguments() {
		declared, err := f.takes(i)
		if err == nil && declared != nil {
			member.Plan, err = plan.Declared(member.Plan.Go, declared)
		}
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		param := Param{Name: member.Name, Type: member.Plan.Type, Loose: member.Loose()}
		sees := f.SeesNulls
		if tier == Rows {
			param.Name, sees = "", member.Plan.AsksForNull()
		}
		if err := f.addParam(param); err != nil {
			return nil, err
		}
		a.sees, f.Special = append(a.sees, sees), f.Special || sees
	}
	if f.SeesNulls && !f.Special && len(f.Params) > 0 {
		return nil, fmt.Errorf("is marked SeesNulls, but a row function sees NULL only through an argument such as sql.Null[T]")
	}
	f.Variadic = p.Rest != nil
	return a, f.checkCounts()
}

// wanted returns the rows in which no argument is NULL that the function does not see.
func wanted(b *Batch, sees []bool) nulls.Bitmap {
	rows := b.Memory.Bitmap(b.Len)
	for i := range b.Args {
		if !sees[min(i, len(sees)-1)] {
			rows.Intersect(b.Args[i].Validity)
		}
	}
	return rows.Slice(0, b.Len)
}

// view fills a frame of arguments.
func (a *arguments) view(frame plan.Ref, b *Batch, rows nulls.Bitmap) error {
	if frame.Rest != nil {
		frame.Resize(len(b.Args)-len(frame.Members), b.Memory)
	}
	decoder := plan.Decoder{Memory: b.Memory, Mode: column.Implicit, Copy: a.tier == Rows}
	skipsRows := a.tier == Rows && rows.HasNulls()
	for i := range b.Args {
		arg := &b.Args[i]
		if skipsRows && arg.Len == b.Len { // a skipped row must cause no error
			masked := arg.Masked(rows, b.Memory)
			arg = &masked
		}
		if err := decoder.View(frame.Argument(i), arg); err != nil {
			return a.f.ArgumentError(i, err)
		}
	}
	return nil
}

// planResult declares f's result from a column type.
func (f *Function) planResult(t reflect.Type) (*plan.Plan, error) {
	declared, err := f.returns()
	if err != nil {
		return nil, fmt.Errorf("the result: %w", err)
	}
	p, err := plan.Declared(t, declared)
	if err == nil {
		err = p.Writable()
	}
	if err != nil {
		return nil, resultError(err)
	}
	return p, f.setResult(p.Type)
}

// emit writes a Go column of n results, NULL outside rows.
func emit(out plan.Ref, rows nulls.Bitmap, b *Batch, at int) error {
	if out.Len() != rows.Len() {
		return fmt.Errorf("the result has %d rows for %d rows of input", out.Len(), rows.Len())
	}
	c, err := out.Encode(rows, b.Out.Type(), b.Memory)
	if err == nil {
		err = b.Out.Write(c, at)
	}
	return resultError(err)
}
