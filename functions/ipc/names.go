package ipc

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// nameApart gives fields names that SQL can tell apart, and reports whether it
// changed any. An empty name becomes column0, after its position, and a
// repeated one gets a suffix such as _1.
func nameApart(fields []arrow.Field) (changed bool) {
	taken := make(map[string]bool, len(fields))
	for _, f := range fields {
		taken[strings.ToLower(f.Name)] = true
	}
	suffixes := make(map[string]int, len(fields)) // the last one tried for each name so far
	for i, f := range fields {
		stem := f.Name
		if stem == "" {
			stem = fmt.Sprintf("column%d", i)
		}
		key := strings.ToLower(stem)
		suffix, repeated := suffixes[key]
		if repeated || f.Name == "" {
			name := stem
			for taken[strings.ToLower(name)] {
				suffix++
				name = fmt.Sprintf("%s_%d", stem, suffix)
			}
			taken[strings.ToLower(name)] = true
			fields[i].Name, changed = name, true
		}
		if f.Name != "" {
			suffixes[key] = suffix
		}
	}
	return changed
}

// renameInside applies nameApart to every struct and union in the types of
// fields, and reports whether it changed any.
func renameInside(fields []arrow.Field) (changed bool) {
	for i, f := range fields {
		if renamed, ok := renameIn(f.Type); ok {
			fields[i].Type, changed = renamed, true
		}
	}
	return changed
}

func renameIn(dt arrow.DataType) (_ arrow.DataType, changed bool) {
	switch dt := dt.(type) {
	case *arrow.DictionaryType:
		renamed := *dt
		renamed.ValueType, changed = renameIn(dt.ValueType)
		return &renamed, changed
	case arrow.NestedType:
		fields := dt.Fields()
		changed = renameInside(fields)
		if (dt.ID() == arrow.STRUCT || arrow.IsUnion(dt.ID())) && nameApart(fields) || changed {
			return withFields(dt, fields), true
		}
	}
	return dt, false
}

func withFields(dt arrow.NestedType, fields []arrow.Field) arrow.DataType {
	switch dt := dt.(type) {
	case *arrow.ListType:
		return arrow.ListOfField(fields[0])
	case *arrow.LargeListType:
		return arrow.LargeListOfField(fields[0])
	case *arrow.ListViewType:
		return arrow.ListViewOfField(fields[0])
	case *arrow.LargeListViewType:
		return arrow.LargeListViewOfField(fields[0])
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(dt.Len(), fields[0])
	case *arrow.MapType:
		entry := fields[0].Type.(*arrow.StructType)
		return arrow.MapOfFields(entry.Field(0), entry.Field(1))
	case *arrow.RunEndEncodedType:
		return arrow.RunEndEncodedOf(fields[0].Type, fields[1].Type)
	case arrow.UnionType:
		return arrow.UnionOf(dt.Mode(), fields, dt.TypeCodes())
	}
	return arrow.StructOf(fields...)
}
