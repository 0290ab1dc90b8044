// Package udf runs users' functions on batches of columns. It knows nothing of
// DuckDB, so that every host, and package exttest, drives the same code.
package udf

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
)

// Options are what a user can say about a function besides its code.
type Options struct {
	Name, Description, Example string
	ParamNames, Takes          []string
	Returns                    string
	Volatile, SeesNulls        bool
	NeverFails, AnswersEmpty   bool
	NeverPulls                 bool
}

// Spec is a definition that has not been checked. ext.Def is this type.
type Spec struct {
	options Options
	build   func(*Function) error
}

// NewSpec returns a Spec whose build completes a Function that has only its Options.
func NewSpec(name string, build func(*Function) error) Spec { return Spec{Options{Name: name}, build} }

// With returns a copy of s with changed options.
func With(s Spec, change func(*Options)) Spec {
	change(&s.options)
	return s
}

// Kind is how SQL calls a function.
type Kind string

// The kinds.
const (
	ScalarKind    Kind = "scalar"
	MapKind       Kind = "map"
	AggregateKind Kind = "aggregate"
	TableKind     Kind = "table"
)

// Param is a parameter of a function.
type Param struct {
	Name    string
	Type    *column.Type // as DuckDB stores it
	Loose   bool         // registered as ANY, and checked on each call
	Named   bool
	Default string
}

// Function is a checked definition. One of NewScalar, NewAggregator and Bind is set.
type Function struct {
	Options
	Kind     Kind
	Params   []Param
	Variadic bool         // the last parameter repeats any number of times
	Result   *column.Type // nil for a table function whose columns depend on its arguments
	// Special tells DuckDB that a NULL argument need not give NULL.
	Special bool

	NewScalar     func() Scalar
	NewAggregator func(Tracker) Aggregator // the tracker may be nil
	// Bind is given nil for each named argument that is absent.
	Bind func(scope *Scope, args []*column.Column, m *column.Memory) (*Binding, error)
	// Acquire, if set, is called on registration, and what it returns when the database closes.
	Acquire func() (release func())

	// Derived marks a function that Pintail adds to those that the user defined.
	Derived     bool
	panicLogged atomic.Bool
}

// MaxParams is the most parameters that a function may declare.
const MaxParams = 1024

// Compile checks one definition.
func Compile(s Spec) (*Function, error) {
	f := &Function{Options: s.options}
	switch {
	case s.build == nil:
		return nil, errors.New("a definition is the zero Def")
	case f.Name == "" || strings.ContainsFunc(f.Name, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }):
		return nil, fmt.Errorf("%q is not a usable function name", f.Name)
	}
	if err := f.Guard(func() error { return s.build(f) }); err != nil {
		return nil, err
	}
	if len(f.Params) > MaxParams {
		return nil, fmt.Errorf("%s: has more than %d parameters", f.Name, MaxParams)
	}
	return f, nil
}

// CompileAll checks definitions and groups overloads, in order of first
// appearance. Each aggregate is followed by its list form. With an error, it
// still returns the definitions that are good.
func CompileAll(specs []Spec) (sets [][]*Function, err error) {
	var problems []error
	index := map[string]int{}
	add := func(f *Function) {
		name := strings.ToLower(f.Name)
		at, seen := index[name]
		if !seen {
			index[name], sets = len(sets), append(sets, []*Function{f})
		} else if err := checkOverload(sets[at], f); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", f.Name, err))
		} else {
			sets[at] = append(sets[at], f)
		}
	}
	for _, s := range specs {
		f, err := Compile(s)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		if add(f); f.Kind == AggregateKind {
			add(listForm(f))
		}
	}
	return sets, errors.Join(problems...)
}

func checkOverload(set []*Function, f *Function) error {
	first := set[0]
	switch {
	case f.Kind == TableKind && first.Kind == TableKind:
		return errors.New("is defined twice, but table functions have no overloads")
	case (f.NewScalar == nil || first.NewScalar == nil) && f.Kind != first.Kind:
		return fmt.Errorf("is defined both as %s and as %s function", first.Kind, f.Kind)
	}
	for _, other := range set {
		same := slices.EqualFunc(f.Params, other.Params, func(a, b Param) bool { return a.Registered().String() == b.Registered().String() })
		if same && f.Variadic == other.Variadic {
			return fmt.Errorf("DuckDB cannot tell the overloads %s and %s apart", other.Signature(), f.Signature())
		}
	}
	return nil
}

// Registered returns the type that DuckDB is told of.
func (p Param) Registered() *column.Type {
	if p.Loose {
		return column.Named("ANY")
	}
	return p.Type
}

// Param returns the parameter that argument i goes to.
func (f *Function) Param(i int) *Param { return &f.Params[min(i, len(f.Params)-1)] }

// Signature describes how to call f.
func (f *Function) Signature() string {
	params := make([]string, len(f.Params))
	for i, p := range f.Params {
		params[i] = strings.TrimSpace(p.Name + " " + p.Type.String())
		if p.Named {
			params[i] += " := " + p.Default
		}
	}
	if f.Variadic {
		params[len(params)-1] += "..."
	}
	result := "TABLE"
	if f.Kind != TableKind {
		result = f.Result.String()
	} else if f.Result != nil {
		result += "(" + column.FormatFields(f.Result.Fields) + ")"
	}
	return fmt.Sprintf("%s(%s) -> %s", f.Name, strings.Join(params, ", "), result)
}

// ArgumentError gives err, a message without a subject, argument i as one.
func (f *Function) ArgumentError(i int, err error) error {
	if name := f.Param(i).Name; name != "" {
		return fmt.Errorf("argument %d (%s) %w", i+1, name, err)
	}
	return fmt.Errorf("argument %d %w", i+1, err)
}

func resultError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the result %w", err)
}

// addParam declares the next parameter, under the name that Params gave it, if any.
func (f *Function) addParam(p Param) (err error) {
	i := len(f.Params)
	if i < len(f.ParamNames) {
		p.Name = f.ParamNames[i]
	}
	p.Loose = p.Loose || plan.Loose(p.Type)
	f.Params = append(f.Params, p)
	if !p.Loose {
		if f.Params[i].Type, err = p.Type.SQL(); err != nil {
			return f.ArgumentError(i, err)
		}
	}
	return nil
}

// takes returns the type that Takes declared for parameter i, or nil.
func (f *Function) takes(i int) (*column.Type, error) {
	if i >= len(f.Takes) || f.Takes[i] == "" {
		return nil, nil
	}
	return column.ParseLeaf(f.Takes[i])
}

func (f *Function) returns() (*column.Type, error) {
	if f.Returns == "" {
		return nil, nil
	}
	return column.ParseLeaf(f.Returns)
}

// checkCounts refuses names or types for parameters that do not exist.
func (f *Function) checkCounts() error {
	if n := max(len(f.ParamNames), len(f.Takes)); n > len(f.Params) {
		return fmt.Errorf("has %d parameters, but Params or Takes lists %d", len(f.Params), n)
	}
	return nil
}

// setResult declares the result's type.
func (f *Function) setResult(t *column.Type) (err error) {
	if t.Contains(func(t *column.Type) bool { return t.Kind == column.Any }) {
		return resultError(errors.New("is ANY, but DuckDB must know its type beforehand"))
	}
	f.Result, err = t.SQL()
	return resultError(err)
}

// ErrNilFunc is the error for a definition that lacks its code.
var ErrNilFunc = errors.New("a Go function in the definition is nil")

// Specs converts a slice of ext.Def.
func Specs[D ~struct {
	options Options
	build   func(*Function) error
}](defs []D) []Spec {
	specs := make([]Spec, len(defs))
	for i, def := range defs {
		specs[i] = Spec(def)
	}
	return specs
}
