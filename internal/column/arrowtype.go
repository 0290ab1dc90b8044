package column

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

var arrowUnits = [...]Unit{arrow.Second: Second, arrow.Millisecond: Milli, arrow.Microsecond: Micro, arrow.Nanosecond: Nano}

func (u Unit) arrow() arrow.TimeUnit {
	unit := arrow.Second
	for arrowUnits[unit] != u {
		unit++
	}
	return unit
}

// arrowLeaves pairs the Arrow types that have no parameters with their meaning.
// The first entry that fits a type is the one it is exported as.
var arrowLeaves = []Type{
	{Arrow: arrow.Null, Kind: Null},
	{Arrow: arrow.FixedWidthTypes.Boolean, Kind: Bool, Size: 1},
	{Arrow: arrow.PrimitiveTypes.Int8, Kind: Int, Size: 1},
	{Arrow: arrow.PrimitiveTypes.Int16, Kind: Int, Size: 2},
	{Arrow: arrow.PrimitiveTypes.Int32, Kind: Int, Size: 4},
	{Arrow: arrow.PrimitiveTypes.Int64, Kind: Int, Size: 8},
	{Arrow: arrow.PrimitiveTypes.Uint8, Kind: Uint, Size: 1},
	{Arrow: arrow.PrimitiveTypes.Uint16, Kind: Uint, Size: 2},
	{Arrow: arrow.PrimitiveTypes.Uint32, Kind: Uint, Size: 4},
	{Arrow: arrow.PrimitiveTypes.Uint64, Kind: Uint, Size: 8},
	{Arrow: arrow.FixedWidthTypes.Float16, Kind: Float, Size: 2},
	{Arrow: arrow.PrimitiveTypes.Float32, Kind: Float, Size: 4},
	{Arrow: arrow.PrimitiveTypes.Float64, Kind: Float, Size: 8},
	{Arrow: arrow.PrimitiveTypes.Date32, Kind: Date, Size: 4, Unit: Day},
	{Arrow: arrow.PrimitiveTypes.Date64, Kind: Date, Size: 8, Unit: Milli},
	{Arrow: arrow.FixedWidthTypes.MonthInterval, Kind: Interval, Size: 4, Unit: Milli},
	{Arrow: arrow.FixedWidthTypes.DayTimeInterval, Kind: Interval, Size: 8, Unit: Milli},
	{Arrow: arrow.FixedWidthTypes.MonthDayNanoInterval, Kind: Interval, Size: 16, Unit: Nano},
	{Arrow: arrow.BinaryTypes.String, Kind: String},
	{Arrow: arrow.BinaryTypes.LargeString, Kind: String},
	{Arrow: arrow.BinaryTypes.StringView, Kind: String},
	{Arrow: arrow.BinaryTypes.Binary, Kind: Blob},
	{Arrow: arrow.BinaryTypes.LargeBinary, Kind: Blob},
	{Arrow: arrow.BinaryTypes.BinaryView, Kind: Blob},
}

// extension is an Arrow extension type, named as DuckDB's lossless export names
// it. arrow-go's own package of these would link Parquet into every program.
type extension struct {
	arrow.ExtensionBase
	name, metadata string
}

type extensionArray struct{ array.ExtensionArrayBase }

func (a *extensionArray) ValueStr(i int) string { return a.Storage().ValueStr(i) }

func (*extension) ArrayType() reflect.Type { return reflect.TypeFor[extensionArray]() }
func (e *extension) ExtensionName() string { return e.name }
func (e *extension) Serialize() string     { return e.metadata }
func (e *extension) String() string        { return "extension<" + e.name + e.metadata + ">" }

func (e *extension) ExtensionEquals(other arrow.ExtensionType) bool {
	return e.name == other.ExtensionName() && e.metadata == other.Serialize()
}

func (e *extension) Deserialize(storage arrow.DataType, metadata string) (arrow.ExtensionType, error) {
	return &extension{arrow.ExtensionBase{Storage: storage}, e.name, metadata}, nil
}

func opaque(name string, storage arrow.DataType) *extension {
	return &extension{arrow.ExtensionBase{Storage: storage}, "arrow.opaque", `{"type_name":"` + name + `","vendor_name":"DuckDB"}`}
}

// ArrowAny is the Arrow type of a parameter that takes every type.
var ArrowAny arrow.DataType = opaque("any", arrow.Null)

var arrowExtensions = []Type{
	{Arrow: ArrowAny, Kind: Any},
	{Arrow: &extension{arrow.ExtensionBase{Storage: &arrow.FixedSizeBinaryType{ByteWidth: 16}}, "arrow.uuid", ""}, Kind: UUID, Size: 16},
	{Arrow: opaque("hugeint", &arrow.FixedSizeBinaryType{ByteWidth: 16}), Kind: Int, Size: 16},
	{Arrow: opaque("uhugeint", &arrow.FixedSizeBinaryType{ByteWidth: 16}), Kind: Uint, Size: 16},
	{Arrow: opaque("time_tz", &arrow.FixedSizeBinaryType{ByteWidth: 8}), Kind: TimeTZ, Size: 8},
	{Arrow: opaque("bit", arrow.BinaryTypes.Binary), Kind: Bit},
	{Arrow: opaque("bignum", arrow.BinaryTypes.Binary), Kind: BigNum},
	{Arrow: opaque("geometry", arrow.BinaryTypes.Binary), Kind: Geometry},
}

func storageOf(dt arrow.DataType) arrow.DataType {
	for {
		ext, ok := dt.(arrow.ExtensionType)
		if !ok {
			return dt
		}
		dt = ext.StorageType()
	}
}

// knownExtension returns the meaning of an extension type that is more than its storage.
func knownExtension(name, metadata string, storage *Type) (Type, bool) {
	identity := func(metadata string) (id struct {
		Type   string `json:"type_name"`
		Vendor string `json:"vendor_name"`
	}) {
		_ = json.Unmarshal([]byte(metadata), &id) // other extensions have other metadata
		return id
	}
	for _, t := range arrowExtensions {
		known := t.Arrow.(*extension)
		fits := storage.Kind == Blob && storage.Length == t.Size || storage.Kind == Null && t.Kind == Any
		if known.name == name && fits && identity(known.metadata) == identity(metadata) {
			return t, true
		}
	}
	return Type{}, false
}

// TypeFromArrow describes an Arrow type. Dictionaries and runs have the type of their values.
func TypeFromArrow(dt arrow.DataType) (*Type, error) { return fromArrowField(arrow.Field{Type: dt}, 0) }

// TypeFromField is TypeFromArrow that also sees an extension type in a field's metadata.
func TypeFromField(field arrow.Field) (*Type, error) { return fromArrowField(field, 0) }

// TypeFromSchema describes the rows of a schema as a Struct.
func TypeFromSchema(schema *arrow.Schema) (*Type, error) {
	fields := make([]Field, schema.NumFields())
	for i := range fields {
		f := schema.Field(i)
		t, err := fromArrowField(f, 0)
		if err != nil {
			return nil, fmt.Errorf("column %q %w", f.Name, err)
		}
		fields[i] = Field{f.Name, t}
	}
	return StructOf(fields), nil
}

func fromArrowField(field arrow.Field, depth int) (*Type, error) {
	if depth > MaxDepth {
		return nil, fmt.Errorf("nests deeper than %d levels", MaxDepth)
	}
	if field.Type == nil {
		return nil, fmt.Errorf("has no Arrow type")
	}
	t, err := fromArrowStorage(storageOf(field.Type), depth)
	if err != nil {
		return nil, err
	}
	// An extension that no package has registered stays in the field's metadata.
	name, _ := field.Metadata.GetValue("ARROW:extension:name")
	metadata, _ := field.Metadata.GetValue("ARROW:extension:metadata")
	if ext, ok := field.Type.(arrow.ExtensionType); ok {
		name, metadata = ext.ExtensionName(), ext.Serialize()
	}
	if id := storageOf(field.Type).ID(); name != "" && id != arrow.DICTIONARY && id != arrow.RUN_END_ENCODED {
		if known, ok := knownExtension(name, metadata, &t); ok {
			t = known
		}
	}
	t.Arrow = field.Type
	return &t, nil
}

func fromArrowStorage(dt arrow.DataType, depth int) (Type, error) {
	for _, leaf := range arrowLeaves {
		if leaf.Arrow.ID() == dt.ID() {
			return leaf, nil
		}
	}
	var values arrow.DataType
	switch dt := dt.(type) {
	case *arrow.Time32Type:
		return Type{Kind: Time, Size: 4, Unit: arrowUnits[dt.Unit&3]}, nil
	case *arrow.Time64Type:
		return Type{Kind: Time, Size: 8, Unit: arrowUnits[dt.Unit&3]}, nil
	case *arrow.TimestampType:
		return Type{Kind: Timestamp, Size: 8, Unit: arrowUnits[dt.Unit&3], Zone: dt.TimeZone}, nil
	case *arrow.DurationType:
		return Type{Kind: Duration, Size: 8, Unit: arrowUnits[dt.Unit&3]}, nil
	case *arrow.FixedSizeBinaryType:
		return Type{Kind: Blob, Length: dt.ByteWidth}, nil
	case arrow.DecimalType:
		if dt.GetPrecision() < 1 {
			return Type{}, fmt.Errorf("is Arrow %s, whose precision is not positive", dt)
		}
		return Type{Kind: Decimal, Size: dt.BitWidth() / 8, Precision: int(dt.GetPrecision()), Scale: int(dt.GetScale())}, nil
	case *arrow.DictionaryType:
		values = dt.ValueType
	case *arrow.RunEndEncodedType:
		values = dt.Encoded()
	case arrow.NestedType:
		return fromArrowNested(dt, depth)
	default:
		return Type{}, fmt.Errorf("is Arrow %s, which is not supported", dt)
	}
	t, err := fromArrowField(arrow.Field{Type: values}, depth+1)
	if err != nil {
		return Type{}, err
	}
	return *t, nil
}

func fromArrowNested(dt arrow.NestedType, depth int) (Type, error) {
	fields := make([]Field, dt.NumFields())
	for i, f := range dt.Fields() {
		t, err := fromArrowField(f, depth+1)
		if err != nil {
			return Type{}, err
		}
		fields[i] = Field{f.Name, t}
	}
	switch dt := dt.(type) {
	case *arrow.StructType:
		return *StructOf(fields), nil
	case arrow.UnionType:
		return *UnionOf(fields), nil
	case *arrow.FixedSizeListType:
		return *ArrayOf(fields[0].Type, int(dt.Len())), nil
	case *arrow.MapType:
		entry := fields[0].Type
		entry.Fields[0].Name, entry.Fields[1].Name = "key", "value"
		return Type{Kind: Map, Fields: fields}, nil
	}
	return *ListOf(fields[0].Type), nil
}

// ForArrow returns the type that t is exported as, with Arrow set at every
// level: the one it came from, decoded, or else the one DuckDB would give.
func (t *Type) ForArrow() *Type {
	out := *t
	out.Alias = ""
	if len(t.Fields) > 0 || t.Kind == Struct {
		out.Fields = make([]Field, len(t.Fields))
		for i, f := range t.Fields {
			out.Fields[i] = Field{f.Name, f.Type.ForArrow()}
		}
		out.Arrow = out.arrowNested()
		return &out
	}
	if t.Arrow != nil {
		out.Arrow = decoded(t.Arrow)
		return &out
	}
	switch t.Kind {
	case Decimal:
		out.Size, out.Arrow = 16, &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		if t.Size == 32 {
			out.Size, out.Arrow = 32, &arrow.Decimal256Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
		}
	case Time:
		if out.Size, out.Arrow = 8, (&arrow.Time64Type{Unit: t.Unit.arrow()}); t.Unit > Micro {
			out.Size, out.Arrow = 4, &arrow.Time32Type{Unit: t.Unit.arrow()}
		}
	case Timestamp:
		out.Arrow = &arrow.TimestampType{Unit: t.Unit.arrow(), TimeZone: t.Zone}
	case Duration:
		out.Arrow = &arrow.DurationType{Unit: t.Unit.arrow()}
	case Enum:
		out.Arrow = &arrow.DictionaryType{IndexType: (&Type{Kind: Uint, Size: t.Size}).ForArrow().Arrow, ValueType: arrow.BinaryTypes.String}
	default:
		if t.Kind == Blob && t.Length > 0 {
			out.Arrow = &arrow.FixedSizeBinaryType{ByteWidth: t.Length}
			break
		}
		for _, table := range [][]Type{arrowLeaves, arrowExtensions} {
			for _, leaf := range table {
				if leaf.Kind == t.Kind && leaf.Size == t.Size {
					return &leaf
				}
			}
		}
	}
	return &out
}

// decoded strips dictionaries and runs from the top of an Arrow type.
func decoded(dt arrow.DataType) arrow.DataType {
	switch encoded := storageOf(dt).(type) {
	case *arrow.DictionaryType:
		return decoded(encoded.ValueType)
	case *arrow.RunEndEncodedType:
		return decoded(encoded.Encoded())
	}
	return dt
}

// ArrowFields returns the fields of a type from ForArrow.
func (t *Type) ArrowFields() []arrow.Field {
	fields := make([]arrow.Field, len(t.Fields))
	for i, f := range t.Fields {
		fields[i] = arrow.Field{Name: f.Name, Type: f.Type.Arrow, Nullable: true}
	}
	return fields
}

// arrowNested returns the Arrow type of t, whose fields have theirs.
func (t *Type) arrowNested() arrow.DataType {
	fields := t.ArrowFields()
	origin := t.Arrow
	if origin != nil {
		origin = decoded(origin)
	}
	if t.Kind == Union {
		fields = fields[1:]
	}
	if nested, ok := storageOf(origin).(arrow.NestedType); ok && nested.NumFields() == len(fields) {
		same := true
		for i, f := range nested.Fields() {
			same = same && arrow.TypeEqual(f.Type, fields[i].Type)
		}
		if same {
			return origin
		}
	}
	switch t.Kind {
	case Struct:
		return arrow.StructOf(fields...)
	case Union:
		codes := make([]arrow.UnionTypeCode, min(len(fields), int(arrow.MaxUnionTypeCode)+1))
		for i := range codes {
			codes[i] = arrow.UnionTypeCode(i)
		}
		return arrow.SparseUnionOf(fields, codes)
	case Array:
		return arrow.FixedSizeListOf(int32(t.Length), fields[0].Type)
	case Map:
		return arrow.MapOf(t.Item().Fields[0].Type.Arrow, t.Item().Fields[1].Type.Arrow)
	}
	return arrow.ListOf(fields[0].Type)
}
