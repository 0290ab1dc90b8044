package plan

import (
	"reflect"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/nulls"
)

// Ref is a Go column or frame, with its plan.
type Ref struct {
	*Plan
	at unsafe.Pointer
}

// At returns a reference to target, a pointer to a value of p.Go.
func (p *Plan) At(target any) Ref { return Ref{p, reflect.ValueOf(target).UnsafePointer()} }

// New returns a reference to a new, empty column or frame.
func (p *Plan) New() Ref { return Ref{p, reflect.New(p.Go).UnsafePointer()} }

// Member returns column i of a frame.
func (r Ref) Member(i int) Ref { return r.child(&r.Members[i]) }

// Resize makes the Rest of a frame of arguments n columns long.
func (r Ref) Resize(n int, m *column.Memory) {
	*r.child(r.Rest).head() = sliceHeader{m.Typed(r.Rest.Plan.Go, n), n, n}
}

// Argument returns column i of a frame of arguments, counting on into its Rest.
func (r Ref) Argument(i int) Ref {
	if i < len(r.Members) {
		return r.Member(i)
	}
	return Ref{r.Rest.Plan, cells{r.child(r.Rest).head().data, r.Rest.Plan.Go.Size()}.at(i - len(r.Members))}
}

func (r Ref) child(m *Member) Ref { return Ref{m.Plan, unsafe.Add(r.at, m.Offset)} }

// head returns the slice that a vector or lists begin with.
func (r Ref) head() *sliceHeader { return (*sliceHeader)(r.at) }

func (r Ref) bitmap() *nulls.Bitmap { return (*nulls.Bitmap)(unsafe.Add(r.at, r.validity)) }

func (r Ref) private() *State { return (*State)(unsafe.Add(r.at, r.state)) }

func (r Ref) spans() *[]column.Span { return (*[]column.Span)(r.at) }

// EachState visits the private part of each outermost column.
func (r Ref) EachState(visit func(*State)) {
	if r.form != frame {
		visit(r.private())
	}
	for i := range r.Members {
		r.Member(i).EachState(visit)
	}
}

// Len returns the number of rows, taken from the first column of a frame.
func (r Ref) Len() int {
	switch {
	case r.form == structs:
		return r.child(r.inner).Len()
	case r.form != frame:
		return r.head().len
	case len(r.Members) == 0:
		return 0
	}
	return r.Member(0).Len()
}

// Intersect makes a column NULL wherever mask is. A frame has no validity to change.
func (r Ref) Intersect(mask nulls.Bitmap) {
	if r.form != frame {
		r.bitmap().Intersect(mask)
	}
}

// TrimValidity shortens the bitmap of a column whose values have been cut short.
func (r Ref) TrimValidity() {
	if r.form != frame && r.bitmap().Len() > r.Len() {
		*r.bitmap() = r.bitmap().Slice(0, r.Len())
	}
}
