package exttest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/udf"
	"github.com/pintail-go/pintail/nulls"
)

// layout is the liberties, all of which DuckDB takes, that a batch is laid out with.
type layout struct {
	garbage   bool // under NULLs, in place of zeros, and in a bitmap past its last row
	scattered bool // lists out of order, with unused items between, and equal ones shared
	reused    bool // each batch overwrites the one before
}

// lender lays values out as DuckDB's vectors, and watches what becomes of them.
type lender struct {
	layout
	draw *generator
	// input is nil unless it is reused, so that otherwise each region is an allocation of its own.
	input, scratch *column.Memory
	regions        []region
}

// region is one buffer of a batch.
type region struct {
	label        string
	data, before []byte
}

func scribble(data []byte) []byte {
	for i := range data {
		data[i] = 0x5a
	}
	return data
}

// lend moves content to the memory of the batch.
func (l *lender) lend(content []byte, label string) []byte {
	data := l.input.Bytes(len(content))
	if copy(data, content) > 0 {
		l.regions = append(l.regions, region{label, data, content})
	}
	return data
}

func (l *lender) validity(values []value, of string) nulls.Bitmap {
	if !l.garbage && !slices.ContainsFunc(values, isNull) {
		return nulls.AllValid(len(values))
	}
	bits := make([]byte, (len(values)+63)/64*8)
	if l.garbage {
		scribble(bits)
	}
	for i, v := range values {
		if bits[i/8] &^= 1 << (i % 8); v != nil {
			bits[i/8] |= 1 << (i % 8)
		}
	}
	return nulls.FromBytes(l.lend(bits, "the validity bitmap of "+of), 0, len(values))
}

// column lays out values of a type. of names them for messages.
func (l *lender) column(t *column.Type, values []value, of string) column.Column {
	if t.Kind == column.Null {
		return column.Nulls(t, len(values), nil)
	}
	validity := l.validity(values, of)
	switch {
	case t.IsText():
		return l.text(t, values, validity, of)
	case t.Kind == column.List || t.Kind == column.Map:
		return l.lists(t, values, validity, of)
	case isNested(t):
		return column.OfChildren(t, validity, l.children(t, values, of))
	}
	data := make([]byte, t.Size*len(values))
	for i, v := range values {
		switch cell := data[i*t.Size:][:t.Size]; {
		case v != nil:
			copy(cell, v.(string))
		case l.garbage && (t.Kind == column.Bool || t.Kind == column.Enum):
			scribble(cell)
		case l.garbage:
			copy(cell, l.draw.leaf(t).(string))
		}
	}
	return column.Of(t, l.lend(data, "the values of "+of), validity)
}

func (l *lender) text(t *column.Type, values []value, validity nulls.Bitmap, of string) column.Column {
	texts := make([]string, len(values))
	for i := range validity.ValidRows() {
		texts[i] = values[i].(string)
	}
	packed := column.OfStrings(t, texts, validity)
	packed.Layout, packed.Extra = column.Packed, column.CopyStrings(texts, nil)
	slots, label := make([]column.Slot, len(values)), "the string bytes of "+of
	packed.FillSlots(slots, uint64(reflect.ValueOf(l.lend(packed.Extra, label)).Pointer()))
	if l.garbage {
		for i := range validity.NullRows() {
			scribble(column.BytesOf(slots[i : i+1]))
		}
	}
	return column.Column{Type: t, Len: len(values), Validity: validity, Layout: column.Inline, Width: 16, Data: l.lend(column.BytesOf(slots), label)}
}

func (l *lender) lists(t *column.Type, values []value, validity nulls.Bitmap, of string) column.Column {
	spans, order := make([]column.Span, len(values)), column.Sequence(0, len(values), nil)
	if l.scattered {
		slices.Reverse(order)
	}
	var items []value
	for k, i := range order {
		list, _ := values[i].([]value)
		if l.scattered && k > 0 && compareValues(values[i], values[order[k-1]]) == 0 {
			spans[i] = spans[order[k-1]]
			continue
		}
		if l.scattered {
			items = append(items, l.draw.value(t.Item(), false))
		}
		if spans[i] = (column.Span{Offset: uint64(len(items)), Length: uint64(len(list))}); values[i] == nil && l.garbage {
			scribble(column.BytesOf(spans[i : i+1]))
		}
		items = append(items, list...)
	}
	spans = column.As[column.Span](l.lend(column.BytesOf(spans), "the list spans of "+of))
	return column.OfLists(t, spans, validity, l.column(t.Item(), items, "the list items of "+of), nil)
}

// children lays out the fields of structs or the items of arrays, NULL where their parent is.
func (l *lender) children(t *column.Type, values []value, of string) []column.Column {
	width := len(t.Fields)
	if t.Kind == column.Array {
		width = t.Length
	}
	rows := make([][]value, len(values))
	for i, v := range values {
		if rows[i], _ = v.([]value); v == nil {
			rows[i] = make([]value, width)
		}
	}
	if t.Kind == column.Array {
		return []column.Column{l.column(t.Item(), slices.Concat(rows...), "the list items of "+of)}
	}
	fields := make([]column.Column, width)
	for k, f := range t.Fields {
		fields[k] = l.column(f.Type, pick(rows, k), fmt.Sprintf("field %q of %s", f.Name, of))
	}
	return fields
}

// newLender returns a lender for one goroutine.
func (s *subject) newLender(how layout) *lender {
	l := &lender{layout: how, draw: &generator{rand.New(rand.NewPCG(s.draw.Uint64(), 0))}}
	if how.reused {
		l.input, l.scratch = new(column.Memory), new(column.Memory)
	}
	return l
}

// invoke lends rows to code. It returns the function's own error, and the mistake, if any,
// in how the function treated the loan.
func (s *subject) invoke(l *lender, types []*column.Type, rows [][]value, code func(*udf.Batch) error) (failure, fault error) {
	if l.regions = nil; !l.reused {
		l.scratch = new(column.Memory)
	}
	held := 0
	b := &udf.Batch{Len: len(rows), Memory: l.scratch, Inspect: func(buffers int) { held += buffers }}
	for i, t := range types {
		name := fmt.Sprint("argument ", i+1)
		if param := s.Param(i).Name; param != "" {
			name += " (" + param + ")"
		}
		b.Args = append(b.Args, l.column(t, pick(rows, i), name))
	}
	failure = s.Guard(func() error { return code(b) })
	input := func() string { return describeRows(types, rows) }
	for _, r := range l.regions {
		if !bytes.Equal(r.data, r.before) {
			return failure, mistake("writes to borrowed input, which other parts of the query and the table itself may share",
				"change a copy, made with slices.Clone, or make it a row function, whose arguments are its own", "it changed "+r.label, input())
		}
	}
	if held > 0 {
		return failure, mistake("keeps its record batch, or part of it, after returning",
			"release whatever it retains, slices or binds (with adapt.Release), on errors too, and copy what it must keep",
			fmt.Sprintf("%d of the batch's buffers were not released", held), input())
	}
	s.loans.add(l.regions)
	if l.reused {
		for _, r := range l.regions {
			scribble(r.data)
		}
		l.input.Reset()
		l.scratch.Reset()
	}
	return failure, s.judge(failure, input)
}

func describeRows(types []*column.Type, rows [][]value) string {
	row := rowType(types)
	if len(rows) == 1 {
		return "arguments: " + format(row, rows[0])
	}
	all := make([]value, len(rows))
	for i := range rows {
		all[i] = rows[i]
	}
	return "rows of arguments: " + format(column.ListOf(row), all)
}

func rowType(types []*column.Type) *column.Type {
	fields := make([]column.Field, len(types))
	for i, t := range types {
		fields[i].Type = t
	}
	return column.StructOf(fields)
}

// loans finds out from the collector whether anything still refers to a batch.
type loans struct {
	mutex sync.Mutex
	all   []loan
}

type loan struct {
	label string
	start weak.Pointer[byte]
}

func (l *loans) add(regions []region) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, r := range regions {
		l.all = append(l.all, loan{r.label, weak.Make(&r.data[0])})
	}
}

// outstanding names a buffer that is still reachable, if any. The function's
// per-thread frames must be unreachable by now; what they hold may be harmless.
func (l *loans) outstanding() string {
	const collections = 4 // two empty a sync.Pool
	for range collections {
		if len(l.all) == 0 {
			return ""
		}
		runtime.GC()
		l.all = slices.DeleteFunc(l.all, func(one loan) bool { return one.start.Value() == nil })
	}
	if len(l.all) == 0 {
		return ""
	}
	return l.all[0].label
}
