package adapt_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/adapt"
)

func ExampleView() {
	ragged, _, err := array.FromJSON(memory.DefaultAllocator, arrow.ListOf(arrow.PrimitiveTypes.Float64), strings.NewReader("[[1, 2], null, [3]]"))
	if err != nil {
		log.Fatal(err)
	}
	lists, err := adapt.View[[]float64](ragged)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(lists.Values, lists.IsNull(1))
	// Output: [[1 2] [] [3]] true
}

func ExampleBind() {
	type person struct {
		Name adapt.Vec[string]
		Age  adapt.Vec[int32]
	}
	var people person
	people.Name.Append("Ada")
	people.Age.AppendNull()
	rec, err := adapt.ToRecord(people)
	if err != nil {
		log.Fatal(err)
	}
	defer rec.Release()

	var view person
	if err := adapt.Bind(rec, &view); err != nil {
		log.Fatal(err)
	}
	defer adapt.Release(&view)
	fmt.Println(rec.ColumnName(0), view.Name.Values, view.Age.IsNull(0))
	// Output: name [Ada] true
}

func ExampleToArrowAs() {
	sizes := adapt.Vec[string]{Values: []string{"S", "L", "S"}}
	encoded, err := adapt.ToArrowAs(sizes, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String})
	if err != nil {
		log.Fatal(err)
	}
	defer encoded.Release()
	fmt.Println(encoded.(*array.Dictionary).Indices())
	// Output: [0 1 0]
}
