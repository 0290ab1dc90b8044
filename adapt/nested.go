package adapt

import (
	"github.com/pintail-go/pintail/internal/plan"
	"github.com/pintail-go/pintail/nulls"
)

// Span is the place of one list among the items of its column.
type Span struct{ Offset, Length int }

// List is a column of lists, arrays or maps whose items stay one flat column C:
// a [Vec], a [Struct] or another List. The items of a map are structs of a key and
// a value. Spans may overlap and leave gaps, and a NULL row's span is empty.
//
// As a result, it arrives with empty spans and no items: append to Items and set
// each row's span.
type List[C any] struct {
	Spans    []Span
	Validity nulls.Bitmap
	Items    C
	state    plan.State
}

// Len returns the number of rows.
func (l *List[C]) Len() int { return len(l.Spans) }

// Range returns where the items of row i begin and end.
func (l *List[C]) Range(i int) (lo, hi int) {
	return l.Spans[i].Offset, l.Spans[i].Offset + l.Spans[i].Length
}

// IsNull reports whether row i is NULL.
func (l *List[C]) IsNull(i int) bool { return l.Validity.IsNull(i) }

// SetNull makes row i NULL.
func (l *List[C]) SetNull(i int) { setNull(&l.Validity, len(l.Spans), i) }

// Wanted is as for [Vec.Wanted].
func (l *List[C]) Wanted() bool { return !l.state.Unwanted }

// Struct is a column of structs whose fields stay the flat columns of a frame F.
// When it is read, each field's validity includes the struct's; when it is
// written, the fields of a NULL row become NULL.
type Struct[F any] struct {
	Fields   F
	Validity nulls.Bitmap
	state    plan.State
}

// IsNull reports whether row i is NULL.
func (s *Struct[F]) IsNull(i int) bool { return s.Validity.IsNull(i) }

// Wanted is as for [Vec.Wanted].
func (s *Struct[F]) Wanted() bool { return !s.state.Unwanted }

// Floats is a kernel's argument that takes a LIST or an ARRAY of any size without
// a cast. F32 holds the rows if the elements are FLOAT. Otherwise F32 is nil and
// F64 holds them, converted if they are not DOUBLE. A NULL element is an error.
type Floats struct {
	F32      [][]float32
	F64      [][]float64
	Validity nulls.Bitmap
	_        plan.State
}

// Entry is one entry of a map. A slice of entries is a MAP that, unlike a Go map,
// keeps its order and takes any key.
type Entry[K, V any] struct {
	_     plan.Entry
	Key   K
	Value V
}
