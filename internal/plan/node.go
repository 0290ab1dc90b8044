// Package plan maps Go types to columns. Reflection runs once for a type and
// yields a plan of offsets, which then moves whole batches in either direction.
package plan

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pintail-go/pintail/internal/column"
)

// shape is how a Go value lies in memory.
type shape uint8

const (
	plain     shape = iota // the same bytes as a column's value
	text                   // string
	blob                   // []byte
	fixedBlob              // [N]byte
	instant                // time.Time
	scaled                 // a 128-bit integer, then its scale as an int
	bigInt                 // *big.Int
	dynamic                // any
	optional               // sql.Null and its kin
	pointer
	slice
	array
	record
	goMap
)

// Node is the plan for the Go type of one row's value.
type Node struct {
	Go reflect.Type
	// Type is what the Go type is declared as, and is written as by default.
	Type *column.Type

	shape   shape
	size    uintptr
	storage *column.Type // what the bytes of a plain or text value mean
	// raw marks a type such as arrow.Timestamp or time.Time, whose unit or scale is the column's.
	raw    bool
	elem   *Node // also the value of a map
	key    *Node
	valid  uintptr // offset of an optional's flag
	Fields []Field
}

// Field is a field of a struct of values.
type Field struct {
	Tag
	Index  []int
	Offset uintptr
	Node   *Node
}

// Nullable reports whether the Go type can hold NULL.
func (n *Node) Nullable() bool {
	return n.shape == optional || n.shape == pointer || n.shape == dynamic || n.shape == bigInt
}

// anyInstant reports whether n is a time.Time of no declared type, which holds every date and timestamp.
func (n *Node) anyInstant() bool {
	if n.shape == optional || n.shape == pointer {
		return n.elem.anyInstant()
	}
	return n.shape == instant && n.raw
}

var (
	leaves = map[reflect.Type]Node{
		reflect.TypeFor[time.Time]():     {shape: instant, Type: column.Named("TIMESTAMP"), raw: true},
		reflect.TypeFor[*big.Int]():      {shape: bigInt, Type: column.Named("HUGEINT")},
		reflect.TypeFor[time.Duration](): plainNode(&column.Type{Kind: column.Duration, Size: 8, Unit: column.Nano}),
	}
	kinds = map[reflect.Kind]string{
		reflect.Bool: "BOOLEAN", reflect.Float32: "FLOAT", reflect.Float64: "DOUBLE",
		reflect.Int8: "TINYINT", reflect.Int16: "SMALLINT", reflect.Int32: "INTEGER", reflect.Int64: "BIGINT", reflect.Int: "BIGINT",
		reflect.Uint8: "UTINYINT", reflect.Uint16: "USMALLINT", reflect.Uint32: "UINTEGER", reflect.Uint64: "UBIGINT", reflect.Uint: "UBIGINT",
	}
)

func plainNode(t *column.Type) Node { return Node{shape: plain, Type: t, storage: t} }

// RegisterPlain declares, at start-up, that a T is a value of type t byte for byte.
func RegisterPlain[T any](t *column.Type) { leaves[reflect.TypeFor[T]()] = plainNode(t) }

// RegisterRaw is RegisterPlain for a T that takes its unit or scale from the column. t is the default.
func RegisterRaw[T any](t *column.Type) {
	leaves[reflect.TypeFor[T]()] = Node{shape: plain, Type: t, storage: t, raw: true}
}

// RegisterScaled declares that a T is a 128-bit integer followed by its scale as an int.
func RegisterScaled[T any]() {
	leaves[reflect.TypeFor[T]()] = Node{shape: scaled, Type: &column.Type{Kind: column.Decimal, Size: 16}}
}

// Entry marks, as the type of a blank field, a struct whose slices are maps.
type Entry struct{}

// typed is a Go type that names its own SQL type.
type typed interface{ SQLType() string }

// NodeOf plans a Go type. declared, unless nil, replaces the SQL type of its innermost values.
func NodeOf(t reflect.Type, declared *column.Type) (*Node, error) { return nodeOf(t, declared, nil) }

// ArgumentStruct is NodeOf for a struct that need not have an exported field.
func ArgumentStruct(t reflect.Type) (*Node, error) {
	n := &Node{Go: t, size: t.Size()}
	return n, n.nestFields(nil, nil)
}

func nodeOf(t reflect.Type, declared *column.Type, outer []reflect.Type) (*Node, error) {
	if slices.Contains(outer, t) {
		return nil, fmt.Errorf("has the Go type %s, which contains itself", t)
	}
	if len(outer) > column.MaxDepth {
		return nil, fmt.Errorf("nests deeper than %d levels", column.MaxDepth)
	}
	if t.Kind() != reflect.Pointer && t.Kind() != reflect.Interface && declared == nil {
		if self, ok := reflect.New(t).Interface().(typed); ok {
			var err error
			if declared, err = column.ParseLeaf(self.SQLType()); err != nil {
				return nil, fmt.Errorf("has the Go type %s, whose SQLType is wrong: %w", t, err)
			}
		}
	}
	n, isLeaf := leafOf(t, declared)
	n.Go, n.size = t, t.Size()
	if isLeaf {
		return &n, n.declare(declared)
	}
	return &n, n.nest(declared, append(outer, t))
}

func leafOf(t reflect.Type, declared *column.Type) (Node, bool) {
	if n, ok := leaves[t]; ok {
		return n, true
	}
	if name, ok := kinds[t.Kind()]; ok {
		return plainNode(column.Named(name)), true
	}
	isBytes := (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem() == reflect.TypeFor[byte]() &&
		(declared == nil || declared.IsText())
	switch {
	case t.Kind() == reflect.String:
		return Node{shape: text, Type: column.Named("VARCHAR"), storage: column.Named("VARCHAR")}, true
	case isBytes && t.Kind() == reflect.Slice:
		return Node{shape: blob, Type: column.Named("BLOB"), storage: column.Named("BLOB")}, true
	case isBytes && t.Len() > 0:
		fixed := &column.Type{Kind: column.Blob, Length: t.Len()}
		return Node{shape: fixedBlob, Type: fixed, storage: fixed}, true
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		return Node{shape: dynamic, Type: column.Named("ANY")}, true
	}
	return Node{}, false
}

// declare gives a leaf another SQL type.
func (n *Node) declare(t *column.Type) error {
	if t == nil {
		return nil
	}
	var fits bool
	switch natural := n.Type; {
	case n.shape == instant:
		fits, n.raw = t.Kind == column.Date || t.Kind == column.Timestamp, false
	case n.shape == scaled:
		fits = t.Kind == column.Decimal
	case n.shape == bigInt:
		fits = t.Kind == column.Int || t.Kind == column.Uint || t.Kind == column.BigNum
	case n.shape == dynamic:
	case n.shape == blob && t.Kind == column.String:
		fits, n.storage = true, column.Named("VARCHAR")
	case n.raw && natural.Kind == t.Kind, natural.Kind == column.Int && (t.Kind == column.Decimal || t.Unit != 0 && t.Size == natural.Size),
		(natural.Kind == column.Int || natural.Kind == column.Uint) && t.Kind == column.Enum && natural.Size <= 8:
		// The integer is the stored one: a count of ticks, unscaled digits or a code.
		stored := *t
		stored.Size = natural.Size
		fits, n.storage, n.raw = t.Kind != column.Interval && (t.Kind != column.Enum || natural.Size >= t.Size), &stored, false
	default:
		fits = column.Castable(natural, t, column.Exact)
	}
	if !fits {
		return fmt.Errorf("has the Go type %s, which cannot be declared as %s", n.Go, t)
	}
	n.Type = t
	return nil
}

func isOptional(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null")
}

func (n *Node) nest(declared *column.Type, outer []reflect.Type) (err error) {
	t := n.Go
	switch kind := t.Kind(); {
	case isOptional(t):
		n.shape, n.valid = optional, t.Field(1).Offset
		n.elem, err = nodeOf(t.Field(0).Type, declared, outer)
	case kind == reflect.Struct:
		return n.nestFields(declared, outer)
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Array && t.Len() > 0, kind == reflect.Map:
		n.shape = map[reflect.Kind]shape{reflect.Pointer: pointer, reflect.Slice: slice, reflect.Array: array, reflect.Map: goMap}[kind]
		n.elem, err = nodeOf(t.Elem(), declared, outer)
	default:
		return fmt.Errorf("has the Go type %s, which no SQL type matches", t)
	}
	if err != nil {
		return err
	}
	switch item := n.elem.Type; n.shape {
	case slice:
		n.Type = column.ListOf(item)
		if e := t.Elem(); n.elem.shape == record && e.Field(0).Type == reflect.TypeFor[Entry]() {
			n.Type = column.MapOf(item.Fields[0].Type, item.Fields[1].Type)
		}
	case array:
		n.Type = column.ArrayOf(item, t.Len())
	case goMap:
		if n.key, err = nodeOf(t.Key(), nil, outer); err != nil {
			return err
		}
		if n.key.Nullable() || n.key.Type.Contains(func(t *column.Type) bool { return t.Kind == column.Any }) {
			return fmt.Errorf("has the Go type %s, whose keys SQL cannot compare; use a slice of adapt.Entry", t)
		}
		n.Type = column.MapOf(n.key.Type, item)
	default:
		n.Type = item
	}
	return nil
}

func (n *Node) nestFields(declared *column.Type, outer []reflect.Type) error {
	if declared != nil {
		return fmt.Errorf("has the Go type %s, which cannot be declared as %s; tag its fields", n.Go, declared)
	}
	if formOf(n.Go) != frame {
		return fmt.Errorf("has the Go type %s, which is a whole column and not one value", n.Go)
	}
	n.shape = record
	var err error
	n.Type, err = eachField(n.Go, func(f reflect.StructField, tag Tag) (*column.Type, error) {
		node, err := nodeOf(f.Type, tag.Declared, outer)
		if err != nil {
			return nil, err
		}
		n.Fields = append(n.Fields, Field{tag, f.Index, f.Offset, node})
		return node.Type, nil
	})
	if err == nil && len(n.Fields) == 0 && len(outer) > 0 && n.size > 0 {
		return fmt.Errorf("has the Go type %s, which has no exported field", n.Go)
	}
	return err
}

// ErrNull is the cause of every error about a NULL that a Go type cannot hold.
var ErrNull = errors.New("NULL")

// natural returns the type that values are exported as by default: the one that
// they were read from, as far as they still fit it.
func (n *Node) natural(origin *column.Type) *column.Type {
	if origin == nil || origin.Kind == column.Null && n.shape != dynamic {
		return n.Type
	}
	switch n.shape {
	case optional, pointer:
		return n.elem.natural(origin)
	case plain, text, blob, fixedBlob:
		if !column.Castable(n.storageFor(origin), origin, column.Exact) {
			return n.Type
		}
	case slice, array:
		if origin.IsSequence() {
			return withFields(origin, []column.Field{{Name: origin.Fields[0].Name, Type: n.elem.natural(origin.Item())}})
		}
	case record:
		return naturalStruct(origin, len(n.Fields), func(i int) (string, *column.Type) {
			f := n.Fields[i]
			return f.Name, f.Node.natural(fieldType(origin, f.Name))
		})
	}
	return origin
}

// naturalStruct returns a struct of n fields, ordered and named as origin's if it has just those.
func naturalStruct(origin *column.Type, n int, field func(i int) (string, *column.Type)) *column.Type {
	fields := make([]column.Field, n)
	for i := range fields {
		fields[i].Name, fields[i].Type = field(i)
	}
	if origin == nil || origin.Kind != column.Struct || len(origin.Fields) != n {
		return column.StructOf(fields)
	}
	ordered := slices.Clone(origin.Fields)
	for _, f := range fields {
		i, err := origin.Find(f.Name)
		if err != nil {
			return column.StructOf(fields)
		}
		ordered[i].Type = f.Type
	}
	return withFields(origin, ordered)
}

func withFields(t *column.Type, fields []column.Field) *column.Type {
	changed := *t
	changed.Fields = fields
	return &changed
}

// fieldType returns the type of a field of t, or nil.
func fieldType(t *column.Type, name string) *column.Type {
	if t == nil || t.Kind != column.Struct {
		return nil
	}
	i, err := t.Find(name)
	if err != nil {
		return nil
	}
	return t.Fields[i].Type
}

// itemType returns the type of the items of t, or nil.
func itemType(t *column.Type) *column.Type {
	if t == nil || !t.IsSequence() {
		return nil
	}
	return t.Item()
}

// storageFor returns what a leaf's bytes mean when it is read from, or was read from, a column of type t.
func (n *Node) storageFor(t *column.Type) *column.Type {
	switch {
	case !n.raw || t == nil || t.Kind != n.storage.Kind:
	case t.Size == n.storage.Size:
		return t
	case t.Kind == column.Decimal:
		resized := *t
		resized.Size, resized.Arrow = n.storage.Size, nil
		return &resized
	}
	return n.storage
}
