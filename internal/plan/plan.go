package plan

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/pintail-go/pintail/internal/column"
)

// State is the private part of each of package adapt's column types, as their last
// field. That field is also how a plan knows them.
type State struct {
	Origin   *column.Type // what the values were read from
	Hold     *Hold
	Text     []byte // the block that written strings go to
	Unwanted bool
}

// Hold keeps an Arrow array alive for a view and for the arrays made from it.
type Hold struct {
	Array interface {
		Retain()
		Release()
	}
	Released atomic.Bool
}

// form is one of the Go types that hold a column.
type form uint8

const (
	frame   form = iota // any struct of columns
	vector              // adapt.Vec
	lists               // adapt.List
	structs             // adapt.Struct
	floats              // adapt.Floats
)

// formOf tells adapt's types by their first field. Any other type gives frame.
func formOf(t reflect.Type) form {
	if t.Kind() != reflect.Struct || t.NumField() == 0 || t.Field(t.NumField()-1).Type != reflect.TypeFor[State]() {
		return frame
	}
	return map[string]form{"Values": vector, "Spans": lists, "Fields": structs, "F32": floats}[t.Field(0).Name]
}

// Plan is the plan for a Go type that holds a column, or a frame of them.
type Plan struct {
	Go   reflect.Type
	Type *column.Type
	// Members are the columns of a frame.
	Members []Member
	// Rest is the slice of columns that ends a frame of arguments, if it is variadic.
	Rest *Member

	form            form
	validity, state uintptr // offsets
	value, wide     *Node   // of a vector; the two forms of floats
	inner           *Member // the items of lists, the frame of structs, the wide form of floats
}

// Member is a column within another.
type Member struct {
	Tag
	Offset uintptr
	Plan   *Plan
}

// IsFrame reports whether the Go type is a plain struct of columns.
func (p *Plan) IsFrame() bool { return p.form == frame }

// holdsNumbers reports whether the Go type is a Vec of just these numbers. That commonest case
// takes short cuts, since for a cheap kernel the general way is a tenth of the query.
func (p *Plan) holdsNumbers(t *column.Type) bool {
	return p.form == vector && p.value.shape == plain && p.value.storage == t && t.IsNumber()
}

// AsksForNull reports whether the values are of a type whose purpose is to tell of NULL.
func (p *Plan) AsksForNull() bool {
	return p.form == vector && p.value.Nullable() && p.value.shape != bigInt
}

// Loose reports whether DuckDB must pass the column without a cast, so that the
// cast can be checked or spared.
func (m *Member) Loose() bool {
	return m.Sequence || m.Plan.form == floats || Loose(m.Plan.Type) || m.Plan.form == vector && m.Plan.value.anyInstant()
}

// Loose reports whether DuckDB's own cast to t is missing or may drop digits.
func Loose(t *column.Type) bool {
	return t.Contains(func(t *column.Type) bool { return t.Kind == column.Any || t.Kind == column.Decimal })
}

var plans sync.Map

// Of plans a Go column type or frame, once.
func Of(t reflect.Type) (*Plan, error) {
	if p, ok := plans.Load(t); ok {
		return p.(*Plan), nil
	}
	p, err := Declared(t, nil)
	if err == nil {
		plans.Store(t, p)
	}
	return p, err
}

// FrameOf is Of for a type that must be a frame.
func FrameOf(t reflect.Type) (*Plan, error) {
	if t.Kind() != reflect.Struct || formOf(t) != frame {
		return nil, fmt.Errorf("has the Go type %s, which is not a struct of columns such as adapt.Vec", t)
	}
	return Of(t)
}

// Declared is Of, with the SQL type of the innermost values replaced unless declared is nil.
func Declared(t reflect.Type, declared *column.Type) (_ *Plan, err error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("has the Go type %s, which is not a column; use adapt.Vec[%[1]s]", t)
	}
	p := &Plan{Go: t, form: formOf(t)}
	if p.form == frame {
		return p, p.planMembers(declared, false)
	}
	validity, _ := t.FieldByName("Validity")
	p.validity, p.state = validity.Offset, t.Field(t.NumField()-1).Offset
	switch p.form {
	case vector:
		if p.value, err = NodeOf(t.Field(0).Type.Elem(), declared); err == nil {
			p.Type = p.value.Type
		}
		return p, err
	case floats:
		p.value, _ = NodeOf(reflect.TypeFor[[]float32](), nil)
		p.wide, _ = NodeOf(reflect.TypeFor[[]float64](), nil)
		p.Type, p.inner = p.wide.Type, &Member{Offset: t.Field(1).Offset}
		return p, nil
	}
	inner, _ := t.FieldByName(map[form]string{lists: "Items", structs: "Fields"}[p.form])
	p.inner = &Member{Offset: inner.Offset}
	if p.inner.Plan, err = Declared(inner.Type, declared); err != nil {
		return nil, err
	}
	if p.Type = p.inner.Plan.Type; p.form == lists {
		p.Type = column.ListOf(p.Type)
	} else if !p.inner.Plan.IsFrame() {
		return nil, fmt.Errorf("has the Go type %s, whose Fields are not a struct of columns", t)
	}
	return p, nil
}

// ArgumentsOf is FrameOf for a function's arguments, the last of which may be a slice of columns.
func ArgumentsOf(t reflect.Type) (*Plan, error) {
	if t.Kind() != reflect.Struct || formOf(t) != frame {
		return FrameOf(t)
	}
	p := &Plan{Go: t}
	return p, p.planMembers(nil, true)
}

func (p *Plan) planMembers(declared *column.Type, variadic bool) (err error) {
	if declared != nil {
		return fmt.Errorf("has the Go type %s, which cannot be declared as %s; tag its fields", p.Go, declared)
	}
	p.Type, err = eachField(p.Go, func(f reflect.StructField, tag Tag) (*column.Type, error) {
		if p.Rest != nil {
			return nil, fmt.Errorf("follows %s, a slice of columns, which must be last", p.Rest.Name)
		}
		isRest := variadic && f.Type.Kind() == reflect.Slice && formOf(f.Type.Elem()) != frame
		if isRest {
			f.Type = f.Type.Elem()
		}
		member, err := Declared(f.Type, tag.Declared)
		if err != nil {
			return nil, err
		}
		if member.IsFrame() && len(member.Members) == 0 {
			return nil, fmt.Errorf("has the Go type %s, which is not a column; use adapt.Vec[%[1]s]", f.Type)
		}
		if isRest {
			p.Rest = &Member{tag, f.Offset, member}
		} else {
			p.Members = append(p.Members, Member{tag, f.Offset, member})
		}
		return member.Type, nil
	})
	return err
}

// Arguments returns the members of a frame of arguments, Rest last.
func (p *Plan) Arguments() []*Member {
	var all []*Member
	for i := range p.Members {
		all = append(all, &p.Members[i])
	}
	if p.Rest != nil {
		all = append(all, p.Rest)
	}
	return all
}

// NaturalVec returns the adapt.Vec type that holds a column when the user names
// none. Package adapt sets it.
var NaturalVec func(*column.Type) reflect.Type

// Natural plans the type that NaturalVec gives.
func Natural(t *column.Type) (*Plan, error) { return Of(NaturalVec(t)) }
