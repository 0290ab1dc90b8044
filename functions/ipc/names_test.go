package ipc

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func namedFields(names string) (fields []arrow.Field) {
	for name := range strings.SplitSeq(names, ",") {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int8})
	}
	return fields
}

func TestNameApart(t *testing.T) {
	for names, want := range map[string]string{
		"a,b":      "a,b",
		"a,A,a":    "a,A_1,a_2",
		"a,a,a_1":  "a,a_2,a_1",
		",":        "column0,column1",
		",column0": "column0_1,column0",
	} {
		fields := namedFields(names)
		if changed := nameApart(fields); changed != (names != want) || !slices.EqualFunc(fields, namedFields(want), arrow.Field.Equal) {
			t.Errorf("%q became %v, want %q", names, fields, want)
		}
	}
}

func TestRenamingKeepsTheRestOfAType(t *testing.T) {
	nest := func(names string) arrow.DataType {
		var dt arrow.DataType = arrow.StructOf(namedFields(names)...)
		dt = arrow.DenseUnionOf([]arrow.Field{{Name: "u", Type: dt}}, []int8{4})
		dt = arrow.ListOf(arrow.LargeListOf(arrow.ListViewOf(arrow.LargeListViewOf(arrow.FixedSizeListOf(3, dt)))))
		dt = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: dt}
		return arrow.MapOf(arrow.BinaryTypes.String, arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int16, dt))
	}
	if got, changed := renameIn(nest("a,a")); !changed || !arrow.TypeEqual(got, nest("a,a_1")) {
		t.Errorf("got %s", got)
	}
}
