package adapt

import (
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
)

// View returns the rows of an array as values of T. Fixed-width values, the bytes
// of strings and the items of lists are not copied, so they are read-only.
// Dictionaries and runs are decoded. The view keeps the array's memory alive,
// even after the caller has released the array, until [Vec.Release].
func View[T any](a arrow.Array) (Vec[T], error) {
	var v Vec[T]
	if err := ViewAs(a, &v); err != nil {
		return Vec[T]{}, err
	}
	return v, nil
}

// ViewAs is [View] for any column type: target points to a [Vec], [List] or [Struct].
func ViewAs(a arrow.Array, target any) error {
	ref, err := refTo(target, plan.Of)
	if err == nil {
		err = view(ref, arrow.Field{}, a)
	}
	if err != nil {
		return fmt.Errorf("adapt: the array %w", err)
	}
	return nil
}

// Bind makes each field of frame, a pointer to a struct of columns, a view of the
// record batch's column of that name, as [View] does. Other columns are ignored.
func Bind(rec arrow.RecordBatch, frame any) error {
	ref, err := refTo(frame, plan.FrameOf)
	if err != nil {
		return fmt.Errorf("adapt: the frame %w", err)
	}
	if rec == nil {
		return fmt.Errorf("adapt: the record batch is nil")
	}
	names := column.NamesOf(rec)
	for i, member := range ref.Members {
		source, err := names.Find(member.Name)
		if err != nil {
			err = fmt.Errorf("adapt: the record batch %w", err)
		} else if err = view(ref.Member(i), rec.Schema().Field(source), rec.Column(source)); err != nil {
			err = fmt.Errorf("adapt: column %q %w", rec.ColumnName(source), err)
		}
		if err != nil {
			for bound := range i {
				ref.Member(bound).EachState(release)
			}
			return err
		}
	}
	return nil
}

// Release is [Vec.Release] for a pointer to any column or frame.
func Release(target any) {
	if ref, err := refTo(target, plan.Of); err == nil {
		ref.EachState(release)
	}
}

func release(s *plan.State) {
	if s.Hold != nil && !s.Hold.Released.Swap(true) {
		s.Hold.Array.Release()
	}
}

func refTo(target any, planOf func(reflect.Type) (*plan.Plan, error)) (plan.Ref, error) {
	v := reflect.ValueOf(target)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return plan.Ref{}, fmt.Errorf("needs a pointer that is not nil, not %T", target)
	}
	p, err := planOf(v.Type().Elem())
	if err != nil {
		return plan.Ref{}, err
	}
	return p.At(target), nil
}

func view(ref plan.Ref, field arrow.Field, a arrow.Array) (err error) {
	if a == nil {
		return fmt.Errorf("is nil")
	}
	defer column.RecoverMalformed(&err)
	field.Type = a.DataType()
	t, err := column.TypeFromField(field)
	if err != nil {
		return err
	}
	c := column.FromArrow(a.Data(), t, nil)
	if err := new(plan.Decoder).View(ref, &c); err != nil {
		return err
	}
	ref.EachState(func(s *plan.State) {
		a.Data().Retain()
		s.Hold = &plan.Hold{Array: a.Data()}
	})
	return nil
}
