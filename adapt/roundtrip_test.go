package adapt_test

import (
	"database/sql"
	"fmt"
	"reflect"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/pintail-go/pintail/adapt"
	_ "github.com/pintail-go/pintail/internal/seeded"
)

// drawGoType returns a nested Go type and one of the Arrow types that hold it.
func drawGoType(t *rapid.T, depth int) (reflect.Type, arrow.DataType) {
	oneOf := func(all ...arrow.DataType) arrow.DataType { return rapid.SampledFrom(all).Draw(t, "layout") }
	kind := rapid.IntRange(0, 9).Draw(t, "kind")
	if depth == 0 {
		kind %= 5
	}
	switch kind {
	case 0:
		return reflect.TypeFor[int64](), oneOf(bigint, arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, bigint))
	case 1:
		return reflect.TypeFor[bool](), arrow.FixedWidthTypes.Boolean
	case 2:
		return reflect.TypeFor[string](), oneOf(arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
			&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String})
	case 3:
		return reflect.TypeFor[[]byte](), oneOf(arrow.BinaryTypes.Binary, arrow.BinaryTypes.BinaryView)
	case 4:
		return reflect.TypeFor[sql.Null[int16]](), arrow.PrimitiveTypes.Int16
	}
	inner, dt := drawGoType(t, depth-1)
	switch kind {
	case 5:
		return reflect.SliceOf(inner), oneOf(arrow.ListOf(dt), arrow.LargeListOf(dt), arrow.ListViewOf(dt), arrow.LargeListViewOf(dt))
	case 6:
		return reflect.ArrayOf(2, inner), oneOf(arrow.FixedSizeListOf(2, dt), arrow.ListOf(dt))
	case 7:
		return reflect.MapOf(reflect.TypeFor[string](), inner), arrow.MapOf(arrow.BinaryTypes.String, dt)
	case 8:
		if inner.Kind() == reflect.Pointer || inner.PkgPath() == "database/sql" {
			return inner, dt
		}
		return reflect.PointerTo(inner), dt
	}
	other, otherType := drawGoType(t, depth-1)
	return reflect.StructOf([]reflect.StructField{{Name: "A", Type: inner}, {Name: "B", Type: other}}), arrow.StructOf(field("b", otherType), field("a", dt))
}

func drawGoValue(t *rapid.T, v reflect.Value) {
	switch length := rapid.IntRange(0, 3).Draw(t, "length"); v.Kind() {
	case reflect.Bool:
		v.SetBool(length > 1)
	case reflect.Int16, reflect.Int64:
		v.SetInt(int64(length))
	case reflect.Uint8:
		v.SetUint(uint64(85 * length))
	case reflect.String:
		v.SetString(rapid.StringN(0, 6*length, -1).Draw(t, "text"))
	case reflect.Pointer:
		if length > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			drawGoValue(t, v.Elem())
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), length, length))
		}
		for i := range v.Len() {
			drawGoValue(t, v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for i := range length {
			value := reflect.New(v.Type().Elem()).Elem()
			drawGoValue(t, value)
			v.SetMapIndex(reflect.ValueOf(fmt.Sprint("key", i)), value)
		}
	case reflect.Struct:
		if v.Type().PkgPath() != "database/sql" {
			drawGoValue(t, v.Field(0))
			drawGoValue(t, v.Field(1))
		} else if length > 0 {
			v.Set(reflect.ValueOf(sql.Null[int16]{V: int16(length), Valid: true}))
		}
	}
}

// newVec returns a pointer to a type with the fields of adapt.Vec[elem], which reflection cannot name.
func newVec(elem reflect.Type) reflect.Value {
	fields := reflect.VisibleFields(reflect.TypeFor[adapt.Vec[int]]())
	fields[0].Type = reflect.SliceOf(elem)
	return reflect.New(reflect.StructOf(fields))
}

func TestRandomNestedTypesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		goType, dt := drawGoType(t, 4)
		n := rapid.IntRange(0, 20).Draw(t, "rows")
		values, source := reflect.MakeSlice(reflect.SliceOf(goType), n, n), newVec(goType)
		for i := range n {
			drawGoValue(t, values.Index(i))
		}
		source.Elem().Field(0).Set(values)
		whole, err := adapt.ToArrowAs(source.Interface(), dt)
		if err != nil {
			t.Fatal(err)
		}
		if err := array.ValidateFull(whole); err != nil || !arrow.TypeEqual(whole.DataType(), dt) {
			t.Fatalf("%s: %v", whole.DataType(), err)
		}
		lo := rapid.IntRange(0, n).Draw(t, "lo")
		hi := rapid.IntRange(lo, n).Draw(t, "hi")
		next := array.NewSlice(whole, int64(lo), int64(hi))
		for range 2 { // the second time from the type that the view gives back
			view := newVec(goType)
			if err := adapt.ViewAs(next, view.Interface()); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(values.Slice(lo, hi).Interface(), view.Elem().Field(0).Interface(), cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("%s as %s:\n%s", goType, next.DataType(), diff)
			}
			if next, err = adapt.ToArrow(view.Interface()); err != nil {
				t.Fatal(err)
			}
		}
	})
}
