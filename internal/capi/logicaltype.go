package capi

// #include "bridge.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/pintail-go/pintail/internal/column"
)

// The ids of the types that column.SQLLeaves does not list.
const (
	decimalID = 19
	enumID    = 23
	listID    = 24
	structID  = 25
	mapID     = 26
	unionID   = 28
	arrayID   = 33
	variantID = 41
)

// logicalTypes makes DuckDB's types, which are destroyed together.
type logicalTypes struct {
	made  []C.duckdb_logical_type
	names cStrings
	err   error // set if DuckDB refused one
}

func (l *logicalTypes) free() {
	for i := range l.made {
		C.pt_destroy_logical_type(&l.made[i])
	}
	l.names.free()
}

func (l *logicalTypes) add(t *column.Type) C.duckdb_logical_type {
	made := l.create(t)
	if made == nil || C.pt_get_type_id(made) == 0 {
		l.err = fmt.Errorf("DuckDB %s has no type %s", host.version, t)
	}
	l.made = append(l.made, made)
	return made
}

func (l *logicalTypes) create(t *column.Type) C.duckdb_logical_type {
	switch t.Kind {
	case column.Decimal:
		return C.pt_create_decimal_type(C.uint8_t(t.Precision), C.uint8_t(t.Scale))
	case column.Enum:
		members := make([]*C.char, len(t.Members))
		for i, member := range t.Members {
			members[i] = l.names.add(member)
		}
		return C.pt_create_enum_type(unsafe.SliceData(members), C.idx_t(len(members)))
	case column.List:
		return C.pt_create_list_type(l.add(t.Item()))
	case column.Array:
		return C.pt_create_array_type(l.add(t.Item()), C.idx_t(t.Length))
	case column.Map:
		return C.pt_create_map_type(l.add(t.Item().Fields[0].Type), l.add(t.Item().Fields[1].Type))
	case column.Struct, column.Union:
		types, names := make([]C.duckdb_logical_type, len(t.Fields), len(t.Fields)+1), make([]*C.char, len(t.Fields), len(t.Fields)+1)
		for i, f := range t.Fields {
			types[i], names[i] = l.add(f.Type), l.names.add(f.Name)
		}
		if t.Kind == column.Union {
			return C.pt_create_union_type(&types[1], &names[1], C.idx_t(len(types)-1))
		}
		if len(t.Fields) == 0 && host.lacksEmptyStructs {
			return nil
		}
		return C.pt_create_struct_type(unsafe.SliceData(types), unsafe.SliceData(names), C.idx_t(len(types)))
	}
	leaf, _ := t.Leaf()
	made := C.pt_create_logical_type(C.duckdb_type(leaf.ID))
	if t.Alias != "" {
		C.pt_logical_type_set_alias(made, l.names.add(t.Alias))
	}
	return made
}

// takeType describes and destroys one of DuckDB's types.
func takeType(lt C.duckdb_logical_type, depth int) (*column.Type, error) {
	defer C.pt_destroy_logical_type(&lt)
	if depth > column.MaxDepth {
		return nil, fmt.Errorf("nests deeper than %d levels", column.MaxDepth)
	}
	var fields []column.Field
	var err error
	child := func(name string, lt C.duckdb_logical_type) *column.Type {
		t, childErr := takeType(lt, depth+1)
		if childErr != nil {
			err = childErr
		}
		fields = append(fields, column.Field{Name: name, Type: t})
		return t
	}
	var t *column.Type
	switch id := int(C.pt_get_type_id(lt)); id {
	case decimalID:
		t = column.DecimalOf(int(C.pt_decimal_width(lt)), int(C.pt_decimal_scale(lt)))
	case enumID:
		members := make([]string, C.pt_enum_dictionary_size(lt))
		for i := range members {
			members[i] = takeString(C.pt_enum_dictionary_value(lt, C.idx_t(i)))
		}
		t = column.EnumOf(members)
	case listID:
		t = column.ListOf(child("", C.pt_list_type_child_type(lt)))
	case arrayID:
		t = column.ArrayOf(child("", C.pt_array_type_child_type(lt)), int(C.pt_array_type_array_size(lt)))
	case mapID:
		t = column.MapOf(child("", C.pt_map_type_key_type(lt)), child("", C.pt_map_type_value_type(lt)))
	case structID:
		for i := range C.pt_struct_type_child_count(lt) {
			name := takeString(C.pt_struct_type_child_name(lt, i))
			if name == "" { // as row() makes them
				name = fmt.Sprint("v", i+1)
			}
			child(name, C.pt_struct_type_child_type(lt, i))
		}
		t = column.StructOf(fields)
	case unionID:
		for i := range C.pt_union_type_member_count(lt) {
			child(takeString(C.pt_union_type_member_name(lt, i)), C.pt_union_type_member_type(lt, i))
		}
		t = column.UnionOf(fields)
	default:
		return leafType(id, lt)
	}
	return t, err
}

func leafType(id int, lt C.duckdb_logical_type) (*column.Type, error) {
	for _, leaf := range column.SQLLeaves {
		if leaf.ID != id || leaf.Type.Kind == column.Any {
			continue
		}
		if leaf.Type.Kind == column.String && takeString(C.pt_logical_type_get_alias(lt)) == "JSON" {
			return column.Named("JSON"), nil
		}
		return leaf.Type, nil
	}
	name := fmt.Sprintf("a type that the C API of DuckDB %s does not describe, such as VARIANT", host.version)
	if id == variantID {
		name = "VARIANT"
	}
	return nil, fmt.Errorf("holds %s, which is not supported; cast it, to JSON or VARCHAR for one", name)
}
