package udf

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
)

// TableSink is a Sink that can also take a column without a copy.
type TableSink interface {
	Sink
	// Share makes c the whole column, or reports false if it must be written. c lies in memory
	// that stays as it is while owner is retained. checked says that its values have been accepted before.
	Share(c column.Column, owner Retainer, checked bool) (bool, error)
}

// Retainer is a counted reference.
type Retainer interface {
	Retain()
	Release()
}

// Output is one batch of a table function: a sink for each wanted column.
type Output struct {
	Sinks    []TableSink
	Capacity int
	Memory   *column.Memory
}

// part is an open part of a scan. It ends with io.EOF, which may come with rows.
type part interface {
	read(out *Output) (int, error)
	close() error
}

// source is what a table function's arguments stand for.
type source struct {
	columns []column.Field
	parts   int
	rows    int64
	open    func(ctx context.Context, part int, wanted []int) (part, error)
}

// Binding is a call of a table function, which can be scanned any number of times.
type Binding struct {
	Columns []column.Field
	Rows    int64 // 0 if unknown

	f     *Function
	scope *Scope
	first atomic.Pointer[source]
	again func(context.Context) (*source, error)
}

// defineTable declares the parameters from the fields of defaults.
func defineTable[A any](f *Function, defaults A, bind func(context.Context, A) (*source, error)) error {
	if f.Volatile || f.SeesNulls || f.Returns != "" || len(f.Takes)+len(f.ParamNames) > 0 {
		return errors.New("is a table function, which takes no option but Doc and NeverPulls; use field tags")
	}
	if t := reflect.TypeFor[A](); t.Kind() != reflect.Struct {
		return fmt.Errorf("the arguments have the Go type %s, which is not a struct", t)
	}
	node, err := plan.ArgumentStruct(reflect.TypeFor[A]())
	if err != nil {
		return fmt.Errorf("the struct of arguments %w", err)
	}
	fields := slices.Clone(node.Fields)
	slices.SortStableFunc(fields, func(a, b plan.Field) int { return order(a.Named) - order(b.Named) })
	for _, field := range fields {
		param := Param{Name: field.Name, Type: field.Node.Type, Named: field.Named}
		param.Default = formatDefault(reflect.ValueOf(defaults).FieldByIndex(field.Index))
		if err := f.addParam(param); err != nil {
			return err
		}
	}
	f.Kind = TableKind
	f.Bind = func(scope *Scope, args []*column.Column, m *column.Memory) (*Binding, error) {
		values := defaults
		decoder := plan.Decoder{Memory: m, Mode: column.Implicit, Copy: true}
		for i, arg := range args {
			if arg == nil {
				continue
			}
			if err := decoder.Value(&fields[i], arg, &values); err != nil {
				return nil, f.ArgumentError(i, err)
			}
		}
		b := &Binding{f: f, scope: scope, again: func(ctx context.Context) (*source, error) { return bind(ctx, values) }}
		ctx, _, end := scope.begin()
		defer end()
		first, err := b.again(ctx)
		if err != nil {
			return nil, err
		}
		b.Columns, b.Rows = first.columns, max(first.rows, 0)
		b.first.Store(first)
		return b, nil
	}
	return nil
}

func order(last bool) int {
	if last {
		return 1
	}
	return 0
}

func formatDefault(v reflect.Value) string {
	switch {
	case v.Kind() == reflect.String:
		return "'" + strings.ReplaceAll(v.String(), "'", "''") + "'"
	case v.Kind() == reflect.Struct && v.Type().PkgPath() == "database/sql":
		if v.Field(1).Bool() {
			return formatDefault(v.Field(0))
		}
		return "NULL"
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		if v.IsNil() {
			return "NULL"
		}
		return formatDefault(v.Elem())
	}
	return fmt.Sprint(v)
}
