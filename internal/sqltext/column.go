package sqltext

import bindings "github.com/duckdb/duckdb-go-bindings"

// Kind groups the types whose text is printed or compared alike.
type Kind uint8

// The kinds of column.
const (
	Other Kind = iota
	Boolean
	Integer
	Decimal
	Float  // FLOAT
	Double // DOUBLE
	Nested // LIST, ARRAY, STRUCT, MAP, UNION, VARIANT and JSON
)

// IsNumber reports whether the kind's text is a number.
func (k Kind) IsNumber() bool { return k >= Integer && k <= Double }

// Column describes one column of a result.
type Column struct {
	Name string
	Kind Kind
}

const jsonAlias = "JSON"

func kindOf(logical bindings.LogicalType) Kind {
	switch bindings.GetTypeId(logical) {
	case bindings.TypeBoolean:
		return Boolean
	case bindings.TypeTinyInt, bindings.TypeSmallInt, bindings.TypeInteger, bindings.TypeBigInt, bindings.TypeHugeInt,
		bindings.TypeUTinyInt, bindings.TypeUSmallInt, bindings.TypeUInteger, bindings.TypeUBigInt, bindings.TypeUHugeInt,
		bindings.TypeBigNum:
		return Integer
	case bindings.TypeDecimal:
		return Decimal
	case bindings.TypeFloat:
		return Float
	case bindings.TypeDouble:
		return Double
	case bindings.TypeList, bindings.TypeArray, bindings.TypeStruct, bindings.TypeMap, bindings.TypeUnion, bindings.TypeVariant:
		return Nested
	case bindings.TypeVarchar:
		if bindings.LogicalTypeGetAlias(logical) == jsonAlias {
			return Nested
		}
	}
	return Other
}

// hasExtensionType reports whether logical is or holds a type that an extension may have defined,
// along with its cast to text.
func hasExtensionType(logical bindings.LogicalType) bool {
	if alias := bindings.LogicalTypeGetAlias(logical); alias != "" {
		return alias != jsonAlias
	}
	inChild := func(child bindings.LogicalType) bool {
		defer bindings.DestroyLogicalType(&child)
		return hasExtensionType(child)
	}
	switch bindings.GetTypeId(logical) {
	case bindings.TypeList, bindings.TypeMap:
		return inChild(bindings.ListTypeChildType(logical))
	case bindings.TypeArray:
		return inChild(bindings.ArrayTypeChildType(logical))
	case bindings.TypeStruct, bindings.TypeUnion:
		for i := range bindings.StructTypeChildCount(logical) {
			if inChild(bindings.StructTypeChildType(logical, i)) {
				return true
			}
		}
	}
	return false
}
