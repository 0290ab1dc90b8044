// Package column is where Go values, Arrow arrays and DuckDB vectors meet. Each
// of the three is described as a [Column], without a copy, and each is written
// from one, so every conversion and every check exists once.
package column

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
)

// Kind is a family of types.
type Kind uint8

// The kinds. Size and Unit tell the members of a family apart.
const (
	Any Kind = iota // a parameter that takes every type; no column has it
	Null
	Bool
	Int
	Uint
	Float
	Decimal
	Date
	Time
	TimeTZ
	Timestamp
	Duration
	Interval // 4 bytes: months; 8: days and milliseconds; 16: months, days and Units
	UUID
	Enum
	String
	Blob
	Bit
	BigNum
	Geometry
	List
	Array
	Map // a list of structs of a key and a value
	Struct
	Union // a struct whose first field is the index of the member that is set
)

// Unit is the length of one tick of a temporal type, in nanoseconds.
type Unit int64

// The units.
const (
	Nano   Unit = 1
	Micro       = 1000 * Nano
	Milli       = 1000 * Micro
	Second      = 1000 * Milli
	Day         = 86400 * Second
)

// MaxDepth is the deepest nesting of a type.
const MaxDepth = 64

// Type is a logical type with the width of its values. It is immutable.
type Type struct {
	Kind Kind
	Size int // bytes a value; 0 for text and nested kinds
	Unit Unit
	Zone string // of a Timestamp; empty for none
	// Engine marks DuckDB's representation: the extreme dates and timestamps
	// are infinities, and a UUID is a 128-bit integer with its top bit flipped.
	Engine           bool
	Precision, Scale int
	Length           int      // of an Array, or of a Blob if it is fixed
	Alias            string   // such as JSON
	Members          []string // of an Enum
	codes            func() map[string]int64
	Fields           []Field // one for a List, Array or Map
	// Arrow is the Arrow type that this one was made from, if any.
	Arrow arrow.DataType
}

// Field is a named child type.
type Field struct {
	Name string
	Type *Type
}

// ListOf returns the type of lists of item.
func ListOf(item *Type) *Type { return &Type{Kind: List, Fields: []Field{{"item", item}}} }

// ArrayOf returns the type of arrays of n items.
func ArrayOf(item *Type, n int) *Type {
	return &Type{Kind: Array, Length: n, Fields: []Field{{"item", item}}}
}

// MapOf returns the type of maps from key to value.
func MapOf(key, value *Type) *Type {
	return &Type{Kind: Map, Fields: []Field{{"entries", StructOf([]Field{{"key", key}, {"value", value}})}}}
}

// StructOf returns the type of structs with the given fields.
func StructOf(fields []Field) *Type { return &Type{Kind: Struct, Fields: fields} }

// UnionOf returns the type of unions of the given members.
func UnionOf(members []Field) *Type {
	return &Type{Kind: Union, Fields: append([]Field{{"", Named("UTINYINT")}}, members...)}
}

// DecimalOf returns a decimal type of the width that DuckDB stores it in.
func DecimalOf(precision, scale int) *Type {
	t := &Type{Kind: Decimal, Precision: precision, Scale: scale, Size: 2}
	for _, digits := range []int{4, 9, 18} {
		if precision > digits {
			t.Size *= 2
		}
	}
	return t
}

// EnumOf returns an enum type with codes of the width that DuckDB stores.
func EnumOf(members []string) *Type {
	t := &Type{Kind: Enum, Members: members, Size: 1}
	for _, most := range []int{1<<8 - 1, 1<<16 - 1} {
		if len(members) > most {
			t.Size *= 2
		}
	}
	t.codes = sync.OnceValue(func() map[string]int64 {
		codes := make(map[string]int64, len(members))
		for code, member := range members {
			codes[member] = int64(code)
		}
		return codes
	})
	return t
}

// Item returns the type of the items of a List, Array or Map.
func (t *Type) Item() *Type { return t.Fields[0].Type }

// IsText reports whether values are strings of bytes.
func (t *Type) IsText() bool { return t.Kind >= String && t.Kind <= Geometry }

// IsSequence reports whether t is a List, Array or Map.
func (t *Type) IsSequence() bool { return t.Kind >= List && t.Kind <= Map }

// Contains reports whether match holds for t or a type within it.
func (t *Type) Contains(match func(*Type) bool) bool {
	return match(t) || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Contains(match) })
}

// Replace returns t with each type that is not nested replaced by what change returns.
func (t *Type) Replace(change func(*Type) *Type) *Type {
	if len(t.Fields) == 0 {
		return change(t)
	}
	changed := *t
	changed.Fields = make([]Field, len(t.Fields))
	for i, f := range t.Fields {
		changed.Fields[i] = Field{f.Name, f.Type.Replace(change)}
	}
	return &changed
}

// Find returns the index of the field with the given name: the one spelled the
// same, else the one that differs in case alone. It is an error if there is none, or several.
func (t *Type) Find(name string) (int, error) {
	found, exact, loose := -1, 0, 0
	for i, f := range t.Fields {
		if f.Name == name {
			found, exact = i, exact+1
		} else if len(f.Name) == len(name) && exact == 0 && strings.EqualFold(f.Name, name) {
			found, loose = i, loose+1
		}
	}
	switch {
	case found < 0:
		names := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			names[i] = f.Name
		}
		return 0, fmt.Errorf("has no %q among %q", name, names)
	case exact > 1 || exact == 0 && loose > 1:
		return 0, repeatedName(name)
	}
	return found, nil
}

func repeatedName(name string) error {
	return fmt.Errorf("has the name %q more than once; name them apart", name)
}

// CheckNames refuses fields whose names are the same but for case, as SQL does.
func CheckNames(fields []Field) error {
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		name := strings.ToLower(f.Name)
		if seen[name] {
			return repeatedName(f.Name)
		}
		seen[name] = true
	}
	return nil
}

// SameValues reports whether the bytes of each value of leaf type t mean the same in other.
func (t *Type) SameValues(other *Type) bool {
	return t == other || t.Kind == other.Kind && t.Size == other.Size && t.Unit == other.Unit && t.Scale == other.Scale && t.Precision <= other.Precision &&
		(t.Kind != UUID || t.Engine == other.Engine) && slices.Equal(t.Members, other.Members)
}
