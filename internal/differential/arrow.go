package differential

import (
	"os"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/pintail-go/pintail/ext"
	"github.com/pintail-go/pintail/internal/column"
)

// arrowTypes is how many Arrow types are drawn. A test and the extension that it
// loads must draw the same ones, so the seed is in the environment.
const arrowTypes = 40

func arrowFamilies() []Family {
	seed, _ := strconv.Atoi(os.Getenv("PINTAIL_SCHEMA_SEED")) // 0 by default
	families := make([]Family, arrowTypes)
	for i := range families {
		drawn := rapid.Custom(func(t *rapid.T) twin { return drawTwin(t, i%4) }).Example(seed*arrowTypes + i)
		families[i] = Family{Type: drawn.sql, IsArrow: true, Detail: drawn.arrow.String(), defs: drawn.defs}
	}
	return families
}

// twin is a SQL type and one of the Arrow types that hold it.
type twin struct {
	sql   *Type
	arrow arrow.DataType
}

var (
	leafNames = []string{
		"VARCHAR", "BIGINT", "BOOLEAN", "BLOB", "DOUBLE", "TINYINT", "SMALLINT", "INTEGER", "HUGEINT", "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT",
		"UHUGEINT", "FLOAT", "DECIMAL(4,1)", "DECIMAL(9,2)", "DECIMAL(18,0)", "DECIMAL(38,10)", "DATE", "TIME", "TIME_NS", "TIMETZ", "TIMESTAMP",
		"TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS", "TIMESTAMPTZ", "INTERVAL", "UUID", "BIT", "BIGNUM",
	}
	keyNames = []string{"VARCHAR", "INTEGER", "UUID", "DATE", "DECIMAL(9,2)"}
	// otherLayouts lists the Arrow types besides the default one.
	otherLayouts = map[string][]arrow.DataType{
		"VARCHAR":        {arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView},
		"BLOB":           {arrow.BinaryTypes.LargeBinary, arrow.BinaryTypes.BinaryView},
		"DECIMAL(4,1)":   {&arrow.Decimal32Type{Precision: 4, Scale: 1}},
		"DECIMAL(9,2)":   {&arrow.Decimal64Type{Precision: 9, Scale: 2}},
		"DECIMAL(38,10)": {&arrow.Decimal256Type{Precision: 38, Scale: 10}},
	}
)

// evenly draws an entry without rapid's lean to the first ones.
func evenly[T any](t *rapid.T, choices ...T) T {
	return choices[tenBits.Draw(t, "choice")%len(choices)]
}

var tenBits = rapid.Map(rapid.SliceOfN(rapid.Bool(), 10, 10), func(bits []bool) (n int) {
	for _, bit := range bits {
		n = 2*n + pick(bit, 1, 0)
	}
	return n
})

func drawLeaf(t *rapid.T, names []string) twin {
	name := evenly(t, names...)
	leaf, _ := column.ParseLeaf(name) // the lists above hold only good names
	return twin{&Type{Name: name}, evenly(t, append(otherLayouts[name], leaf.ForArrow().Arrow)...)}
}

func drawTwin(t *rapid.T, depth int) twin {
	var drawn twin
	if depth > 0 {
		drawn = drawNested(t, depth)
	} else {
		drawn = drawLeaf(t, evenly(t, leafNames, leafNames, leafNames[:5]))
	}
	switch evenly(t, 0, 0, 0, 0, 0, 0, 1, 2) {
	case 1:
		drawn.arrow = dictionaryOf(drawn.arrow)
	case 2:
		drawn.arrow = arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, drawn.arrow)
	}
	return drawn
}

func dictionaryOf(values arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: values}
}

func drawNested(t *rapid.T, depth int) twin {
	kind, first := evenly(t, List, List, Array, Map, Struct, Struct, Union), drawTwin(t, depth-1)
	nested := &Type{Kind: kind, Children: []Child{{first.sql, "p", true}}}
	switch kind {
	case List:
		return twin{nested, evenly[arrow.DataType](t,
			arrow.ListOf(first.arrow), arrow.LargeListOf(first.arrow), arrow.ListViewOf(first.arrow), arrow.LargeListViewOf(first.arrow))}
	case Array:
		nested.Length = evenly(t, 1, 2, 3)
		return twin{nested, arrow.FixedSizeListOf(int32(nested.Length), first.arrow)}
	case Map:
		key := drawLeaf(t, keyNames)
		nested.Children = []Child{{Type: key.sql}, nested.Children[0]}
		return twin{nested, arrow.MapOf(key.arrow, first.arrow)}
	}
	second := drawTwin(t, evenly(t, 0, depth-1))
	nested.Children = append(nested.Children, Child{second.sql, "q", true})
	fields := []arrow.Field{field("p", first.arrow), field("q", second.arrow)}
	if kind == Struct {
		return twin{nested, arrow.StructOf(fields...)}
	}
	// Arrow cannot tell a NULL member from a NULL union.
	nested.Children[0].Nullable, nested.Children[1].Nullable = false, false
	return twin{nested, arrow.UnionOf(evenly(t, arrow.SparseMode, arrow.DenseMode), fields, []arrow.UnionTypeCode{5, 2})}
}

func field(name string, dt arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: dt, Nullable: true}
}

func (tw twin) defs(suffix string) []ext.Def {
	id, a := field("id", arrow.PrimitiveTypes.Int64), field("a", tw.arrow)
	pair := arrow.NewSchema([]arrow.Field{field("c", arrow.FixedWidthTypes.Boolean), a}, nil)
	copied := arrow.NewSchema([]arrow.Field{field("id", dictionaryOf(id.Type)), field("a", dictionaryOf(a.Type))}, nil)
	return []ext.Def{
		ext.ArrowKernel("arrow_second"+suffix, pair, tw.arrow, second).NeverFails(),
		ext.ArrowKernel("risky"+suffix, pair, tw.arrow, arrowRisky),
		ext.ArrowKernel("arrow_wrap"+suffix, pair, arrow.ListViewOf(tw.arrow), wrap).SeesNulls(),
		ext.ArrowMap("copies"+suffix, arrow.NewSchema([]arrow.Field{id, a}, nil), copied, func(rec arrow.RecordBatch) (arrow.RecordBatch, error) {
			return arrowCopies(rec, copied), nil
		}),
	}
}

func second(rec arrow.RecordBatch) (arrow.Array, error) {
	rec.Column(1).Retain()
	return rec.Column(1), nil
}

// arrowRisky is risky. It fails on what lies under a NULL too, which must not fail the query.
func arrowRisky(rec arrow.RecordBatch) (arrow.Array, error) {
	c := rec.Column(0).(*array.Boolean)
	for i := range c.Len() {
		if !c.Value(i) {
			return nil, errRefused
		}
	}
	return second(rec)
}

func int32Buffer(values []int32) *memory.Buffer {
	return memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(values))
}

// wrap gives [a] where c is true and [] elsewhere, as views of the argument.
func wrap(rec arrow.RecordBatch) (arrow.Array, error) {
	c, a := rec.Column(0).(*array.Boolean), rec.Column(1)
	offsets, sizes := make([]int32, c.Len()), make([]int32, c.Len())
	for i := range offsets {
		offsets[i], sizes[i] = int32(i), pick[int32](c.IsValid(i) && c.Value(i), 1, 0)
	}
	buffers := []*memory.Buffer{nil, int32Buffer(offsets), int32Buffer(sizes)}
	data := array.NewData(arrow.ListViewOf(a.DataType()), c.Len(), buffers, []arrow.ArrayData{a.Data()}, 0, 0)
	defer data.Release()
	return array.MakeFromData(data), nil
}

// arrowCopies is copies, as dictionaries of the arguments.
func arrowCopies(rec arrow.RecordBatch, schema *arrow.Schema) arrow.RecordBatch {
	var rows []int32
	for i, id := range rec.Column(0).(*array.Int64).Int64Values() {
		for range id % 3 {
			rows = append(rows, int32(i))
		}
	}
	indices := array.NewInt32Data(array.NewData(arrow.PrimitiveTypes.Int32, len(rows), []*memory.Buffer{nil, int32Buffer(rows)}, nil, 0, 0))
	columns := make([]arrow.Array, rec.NumCols())
	for k := range columns {
		columns[k] = array.NewDictionaryArray(schema.Field(k).Type, indices, rec.Column(k))
		defer columns[k].Release()
	}
	return array.NewRecordBatch(schema, columns, int64(len(rows)))
}
