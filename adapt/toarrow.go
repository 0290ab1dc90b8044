package adapt

import (
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
	"github.com/pintail-go/pintail/nulls"
)

// ToArrow returns a [Vec], [List] or [Struct], or a pointer to one, as an Arrow
// array, which the caller releases. Fixed-width values and the bitmap are shared,
// so they must not change while the array is in use. A view gets back the type
// that it was read from, with dictionaries and runs decoded.
func ToArrow(source any) (arrow.Array, error) { return ToArrowAs(source, nil) }

// ToArrowAs is [ToArrow] to a given type. Struct fields bind by name, and a value
// that the type cannot hold exactly is an error.
func ToArrowAs(source any, dt arrow.DataType) (a arrow.Array, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("adapt: the column %w", err)
		}
	}()
	ref, err := refTo(addressOf(source), plan.Of)
	if err != nil {
		return nil, err
	}
	var t *column.Type
	if dt == nil {
		t = ref.Natural().ForArrow()
	} else if t, err = column.TypeFromArrow(dt); err != nil {
		return nil, err
	}
	c, err := ref.Encode(nulls.AllValid(ref.Len()), t, nil)
	if err != nil {
		return nil, err
	}
	exporter := exporterFor(ref)
	defer exporter.Begin()()
	return exporter.Array(&c, t, column.Exact)
}

// ToRecord is [ToArrow] for a frame, or a pointer to one.
func ToRecord(frame any) (arrow.RecordBatch, error) { return ToRecordAs(frame, nil) }

// ToRecordAs is [ToRecord] to a given schema, which must name each of the frame's
// columns once, in any order.
func ToRecordAs(frame any, schema *arrow.Schema) (rec arrow.RecordBatch, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("adapt: the frame %w", err)
		}
	}()
	ref, err := refTo(addressOf(frame), plan.FrameOf)
	if err != nil {
		return nil, err
	}
	var t *column.Type
	if schema == nil {
		t = ref.Natural().ForArrow()
		schema = arrow.NewSchema(t.ArrowFields(), nil)
	} else if t, err = column.TypeFromSchema(schema); err != nil {
		return nil, fmt.Errorf("has a schema whose %w", err)
	}
	if err := column.CheckNames(t.Fields); err != nil {
		return nil, fmt.Errorf("has a schema that %w", err)
	}
	c, err := ref.Encode(nulls.AllValid(ref.Len()), t, nil)
	if err == nil {
		c, err = c.Conform(t, column.Exact, nil)
	}
	if err != nil {
		return nil, err
	}
	return exporterFor(ref).Record(&c, t, schema, column.Exact)
}

// ArrowType returns the Arrow type that a column of T has by default. It serves
// to name, in a schema, SQL types that Arrow holds only as extension types.
// It panics if T is not supported.
func ArrowType[T any]() arrow.DataType {
	p, err := plan.Of(vecOf[T]())
	if err != nil {
		panic("adapt: the column " + err.Error())
	}
	return p.Type.ForArrow().Arrow
}

func addressOf(source any) any {
	v := reflect.ValueOf(source)
	if v.Kind() != reflect.Struct {
		return source
	}
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	return addressable.Interface()
}

// exporterFor returns an exporter whose arrays keep alive those that ref views.
func exporterFor(ref plan.Ref) *column.Exporter {
	var holds []*plan.Hold
	ref.EachState(func(s *plan.State) {
		if s.Hold != nil && !s.Hold.Released.Load() {
			s.Hold.Array.Retain()
			holds = append(holds, s.Hold)
		}
	})
	return &column.Exporter{Done: func() {
		for _, hold := range holds {
			hold.Array.Release()
		}
	}}
}
