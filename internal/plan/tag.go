package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/pintail-go/pintail/internal/column"
)

// Tag is what a field's name and its `pintail:"name,option,type=T"` tag say.
type Tag struct {
	Name     string
	Named    bool // a table function's argument is passed by name
	Sequence bool // a parameter takes a LIST or an ARRAY as it is
	Declared *column.Type
}

func parseTag(f reflect.StructField) (tag Tag, err error) {
	// A type comes last, since it may hold commas.
	options, declared, hasType := strings.Cut(","+f.Tag.Get("pintail"), ",type=")
	if hasType {
		if tag.Declared, err = column.ParseLeaf(declared); err != nil {
			return tag, err
		}
	}
	for i, option := range strings.Split(strings.TrimPrefix(options, ","), ",") {
		switch {
		case i == 0:
			tag.Name = option
		case option == "named":
			tag.Named = true
		case option == "sequence":
			tag.Sequence = true
		default:
			return tag, fmt.Errorf("%q is not one of the options named, sequence and type=", option)
		}
	}
	if tag.Name == "" {
		tag.Name = snakeCase(f.Name)
	}
	return tag, nil
}

// snakeCase turns UserID into user_id, HTTPCode into http_code and IDs into ids.
func snakeCase(name string) string {
	var snake strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && runes[i-1] != '_' {
			startsWord := i+1 < len(runes) && unicode.IsLower(runes[i+1]) && string(runes[i+1:]) != "s"
			if !unicode.IsUpper(runes[i-1]) || startsWord {
				snake.WriteByte('_')
			}
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

// flatFields lists a struct's fields, with those of an embedded struct in its place unless a tag names it.
func flatFields(t reflect.Type) (fields []reflect.StructField) {
	for f := range t.Fields() {
		_, isLeaf := leaves[f.Type]
		if !f.Anonymous || f.Tag.Get("pintail") != "" || f.Type.Kind() != reflect.Struct || isLeaf || isOptional(f.Type) || formOf(f.Type) != frame {
			fields = append(fields, f)
			continue
		}
		for _, inner := range flatFields(f.Type) {
			inner.Offset, inner.Index = f.Offset+inner.Offset, slices.Concat(f.Index, inner.Index)
			fields = append(fields, inner)
		}
	}
	return fields
}

// eachField plans the exported fields of a struct and returns its type.
func eachField(t reflect.Type, visit func(reflect.StructField, Tag) (*column.Type, error)) (*column.Type, error) {
	var fields []column.Field
	for _, f := range flatFields(t) {
		if f.Tag.Get("pintail") == "-" {
			continue
		}
		if !f.IsExported() {
			if formOf(f.Type) != frame || f.Anonymous && f.Type.Kind() == reflect.Pointer {
				return nil, fmt.Errorf("has the column %s, which must be exported", f.Name)
			}
			continue
		}
		tag, err := parseTag(f)
		if err != nil {
			return nil, fmt.Errorf("has a field %s whose tag is wrong: %w", f.Name, err)
		}
		fieldType, err := visit(f, tag)
		if err != nil {
			return nil, fmt.Errorf("has a field %s that %w", f.Name, err)
		}
		fields = append(fields, column.Field{Name: tag.Name, Type: fieldType})
	}
	return column.StructOf(fields), column.CheckNames(fields)
}
