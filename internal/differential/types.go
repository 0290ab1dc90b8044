// Package differential holds functions whose logic SQL can also express, for many
// types. Its tests compare the two on random data and query shapes, embedded and in
// the stock hosts. It links no DuckDB, so that it can be built into an extension.
//
// A longer run, with other Arrow types:
//
//	PINTAIL_SCHEMA_SEED=7 go test ./internal/differential -rapid.checks 2000 -rapid.seed 7
package differential

import (
	"fmt"
	"math/big"
	"reflect"
	"strings"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
)

// Kind is the shape of a Type.
type Kind int

// The kinds.
const (
	Leaf Kind = iota
	List
	Array
	Map
	Struct
	Union
)

// Type is a SQL type, and where its values may have NULLs.
type Type struct {
	Kind     Kind
	Name     string // of a Leaf, in SQL
	Length   int    // of an Array
	Children []Child
}

// Child is an item, a key, a value, a field or a member.
type Child struct {
	*Type
	Label    string
	Nullable bool
}

func (t *Type) String() string { return t.SQL(true) }

// SQL names the type. Without arrays it has lists in their place, since CASE cannot give an ARRAY.
func (t *Type) SQL(arrays bool) string {
	var parts, labelled []string
	for _, c := range t.Children {
		parts, labelled = append(parts, c.SQL(arrays)), append(labelled, c.Label+" "+c.SQL(arrays))
	}
	switch {
	case t.Kind == Array && arrays:
		return fmt.Sprintf("%s[%d]", parts[0], t.Length)
	case t.Kind == Array, t.Kind == List:
		return parts[0] + "[]"
	case t.Kind == Map:
		return "MAP(" + strings.Join(parts, ", ") + ")"
	case t.Kind == Struct:
		return "STRUCT(" + strings.Join(labelled, ", ") + ")"
	case t.Kind == Union:
		return "UNION(" + strings.Join(labelled, ", ") + ")"
	}
	return t.Name
}

// TypeFor returns the Type whose values a T can hold.
func TypeFor[T any]() *Type {
	node, err := plan.NodeOf(reflect.TypeFor[T](), nil)
	if err != nil {
		panic(err)
	}
	return childOf(node.Go, node.Type, "").Type
}

func childOf(goType reflect.Type, t *column.Type, label string) Child {
	c := Child{Type: new(Type), Label: label}
	if inner, ok := optional(goType); ok {
		goType, c.Nullable = inner, true
	}
	switch t.Kind {
	case column.List:
		c.Kind, c.Children = List, []Child{childOf(goType.Elem(), t.Item(), "")}
	case column.Array:
		c.Kind, c.Length, c.Children = Array, t.Length, []Child{childOf(goType.Elem(), t.Item(), "")}
	case column.Map:
		var key, value reflect.Type
		if goType.Kind() == reflect.Map {
			key, value = goType.Key(), goType.Elem()
		} else {
			key, value = goType.Elem().Field(1).Type, goType.Elem().Field(2).Type
		}
		c.Kind, c.Children = Map, []Child{childOf(key, t.Item().Fields[0].Type, ""), childOf(value, t.Item().Fields[1].Type, "")}
	case column.Struct:
		c.Kind = Struct
		for i, f := range t.Fields {
			c.Children = append(c.Children, childOf(goType.Field(i).Type, f.Type, f.Name))
		}
	default:
		c.Name = t.String()
	}
	return c
}

// optional returns what a pointer or sql.Null holds.
func optional(t reflect.Type) (reflect.Type, bool) {
	switch {
	case t.Kind() == reflect.Pointer && t != reflect.TypeFor[*big.Int]():
		return t.Elem(), true
	case t.PkgPath() == "database/sql":
		return t.Field(0).Type, true
	}
	return nil, false
}
