package exttest

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
)

// value is one SQL value, apart from any layout: nil for NULL, a string of the bytes
// that DuckDB stores, or a []value of a sequence's items or a struct's fields.
type value = any

// isNested reports whether the values of t are a []value. A struct may have no fields.
func isNested(t *column.Type) bool { return len(t.Fields) > 0 || t.Kind == column.Struct }

func isNull(v value) bool  { return v == nil }
func isValid(v value) bool { return v != nil }

// valuesOf copies the rows of a conformed column.
func valuesOf(c *column.Column) []value {
	values := make([]value, c.Len)
	children := make([][]value, len(c.Children))
	for k := range children {
		children[k] = valuesOf(&c.Children[k])
	}
	var spans []column.Span
	if c.Type.IsSequence() {
		spans = c.Spans(nil)
	}
	for i := range c.Validity.ValidRows() {
		switch {
		case c.Type.IsText():
			values[i] = strings.Clone(c.StringAt(i))
		case c.Type.IsSequence():
			values[i] = children[0][spans[i].Offset:][:spans[i].Length]
		case isNested(c.Type):
			values[i] = pick(children, i)
		default:
			values[i] = string(c.Data[i*c.Width:][:c.Width])
		}
	}
	return values
}

// pick returns entry i of each list: a row of columns, or a column of rows.
func pick(lists [][]value, i int) []value {
	picked := make([]value, len(lists))
	for k, list := range lists {
		picked[k] = list[i]
	}
	return picked
}

// childType returns the type of entry i of a nested value.
func childType(t *column.Type, i int) *column.Type {
	if t.IsSequence() {
		return t.Item()
	}
	return t.Fields[i].Type
}

func floatOf(stored string) float64 {
	if len(stored) == 4 {
		return float64(column.As[float32]([]byte(stored))[0])
	}
	return column.As[float64]([]byte(stored))[0]
}

// equal compares two values, floats within the tolerance.
func (s *settings) equal(t *column.Type, a, b value) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	if isNested(t) {
		x, y := a.([]value), b.([]value)
		for i := range min(len(x), len(y)) {
			if !s.equal(childType(t, i), x[i], y[i]) {
				return false
			}
		}
		return len(x) == len(y)
	}
	if a == b || t.Kind != column.Float {
		return a == b
	}
	x, y, tolerance := floatOf(a.(string)), floatOf(b.(string)), s.tolerance
	if t.Size == 4 {
		tolerance = max(tolerance, 1e-4)
	}
	return math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y)/max(1, math.Abs(x), math.Abs(y)) <= tolerance
}

// firstDifference returns where two runs of values part, or -1.
func (s *settings) firstDifference(t *column.Type, a, b []value) int {
	for i := range max(len(a), len(b)) {
		if i >= min(len(a), len(b)) || !s.equal(t, a[i], b[i]) {
			return i
		}
	}
	return -1
}

// compareValues orders values of one type, in no meaningful way.
func compareValues(a, b value) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	if x, ok := a.([]value); ok {
		return slices.CompareFunc(x, b.([]value), compareValues)
	}
	return strings.Compare(a.(string), b.(string))
}

func sorted(values []value) []value { return slices.SortedFunc(slices.Values(values), compareValues) }

// format writes a value for a message.
func format(t *column.Type, v value) string {
	switch v := v.(type) {
	case nil:
		return "NULL"
	case []value:
		const shown = 12
		var parts []string
		for i, child := range v[:min(len(v), shown)] {
			parts = append(parts, format(childType(t, i), child))
		}
		if len(v) > shown {
			parts = append(parts, fmt.Sprintf("and %d more", len(v)-shown))
		}
		if t.IsSequence() {
			return "[" + strings.Join(parts, ", ") + "]"
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	var decoded adapt.Vec[any]
	var l lender
	defer runtime.KeepAlive(&l) // long strings are known only by their addresses
	c := l.column(t, []value{v}, "")
	p, _ := plan.Of(reflect.TypeOf(decoded))
	if err := (&plan.Decoder{Copy: true}).View(p.At(&decoded), &c); err != nil {
		return fmt.Sprintf("%x", v)
	}
	if t.Kind == column.String || t.Kind == column.Blob || t.Kind == column.Enum {
		return fmt.Sprintf("%.60q", decoded.Values[0])
	}
	return fmt.Sprint(decoded.Values[0])
}

// formatAt is format for entry i of values, which may be too short.
func formatAt(t *column.Type, values []value, i int) string {
	if i >= len(values) {
		return "no row"
	}
	return format(t, values[i])
}

// recorder is a sink that keeps results as values.
type recorder struct {
	t      *column.Type
	memory *column.Memory
	values []value
}

func (r *recorder) Type() *column.Type { return r.t }

func (r *recorder) Storage(n int) []byte {
	if r.t.Size == 0 {
		return nil
	}
	return scribble(r.memory.Bytes(n * r.t.Size))
}

func (r *recorder) Write(c column.Column, at int) error {
	conformed, err := c.Conform(r.t, column.Exact, r.memory)
	if err == nil {
		r.values = append(r.values[:at], valuesOf(&conformed)...)
	}
	return err
}
