package differential

import (
	"fmt"
	"reflect"
	"strings"
)

// Weigh sums up a Go value as [Type.Weight] does its SQL twin. Unlike a round trip,
// that finds a mistake which reading and writing would both make.
func Weigh(value any) int64 {
	v := reflect.ValueOf(value)
	if !v.IsValid() {
		return 0
	}
	if _, ok := optional(v.Type()); ok {
		switch {
		case v.Kind() == reflect.Pointer && !v.IsNil():
			return Weigh(v.Elem().Interface())
		case v.Kind() == reflect.Struct && v.Field(1).Bool():
			return Weigh(v.Field(0).Interface())
		}
		return 0
	}
	switch value := value.(type) {
	case bool:
		return map[bool]int64{false: 1, true: 2}[value]
	case int8, int16, int32, int64:
		return 100 + v.Int()%97
	case uint8, uint16, uint32, uint64:
		return 100 + int64(v.Uint()%97)
	case string, []byte:
		return 1 + int64(v.Len())
	}
	return 1 + weighChildren(v)
}

func weighChildren(v reflect.Value) (total int64) {
	isEntry := func(t reflect.Type) bool { return strings.HasPrefix(t.Name(), "Entry[") }
	switch t := v.Type(); {
	case t.Kind() == reflect.Slice && isEntry(t.Elem()):
		for _, entry := range v.Seq2() {
			total += Weigh(entry.Field(1).Interface()) * (1 + Weigh(entry.Field(2).Interface()))
		}
	case t == reflect.TypeFor[map[string]any](): // a struct or union of an unknown type
		for _, field := range v.Seq2() {
			total += Weigh(field.Interface())
		}
	case t.Kind() == reflect.Map:
		for key, value := range v.Seq2() {
			total += Weigh(key.Interface()) * (1 + Weigh(value.Interface()))
		}
	case t.Name() == "" && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array):
		for i := range v.Len() {
			total += int64(i+1) * Weigh(v.Index(i).Interface())
		}
	case t.Kind() == reflect.Struct && (t.Name() == "" || t.PkgPath() == reflect.TypeFor[Type]().PkgPath()):
		for _, field := range v.Fields() {
			total += Weigh(field.Interface())
		}
	}
	return total
}

// Weight returns the SQL for [Weigh] of the expression x.
func (t *Type) Weight(x string) string {
	item, weight := fmt.Sprint("w", len(t.String())), "1" // a child's name is shorter, so lambdas differ
	switch name := strings.TrimPrefix(t.Name, "U"); {
	case name == "BOOLEAN":
		weight = "1 + " + x + "::INTEGER"
	case name == "TINYINT" || name == "SMALLINT" || name == "INTEGER" || name == "BIGINT":
		weight = "100 + (" + x + " % 97)::BIGINT"
	case name == "VARCHAR" || strings.HasPrefix(name, "ENUM"):
		weight = "1 + strlen(" + x + "::VARCHAR)"
	case name == "BLOB":
		weight = "1 + octet_length(" + x + ")"
	case t.Kind == List || t.Kind == Array:
		weight = fmt.Sprintf("1 + coalesce(list_sum(list_transform(%s, lambda %s, %[2]si: %[2]si * %s)), 0)", x, item, t.Children[0].Weight(item))
	case t.Kind == Map:
		weight = fmt.Sprintf("1 + coalesce(list_sum(list_transform(map_entries(%s), lambda %s: %s * (1 + %s))), 0)",
			x, item, t.Children[0].Weight("struct_extract("+item+", 'key')"), t.Children[1].Weight("struct_extract("+item+", 'value')"))
	case t.Kind == Struct || t.Kind == Union:
		extract := map[Kind]string{Struct: "struct_extract", Union: "union_extract"}[t.Kind]
		for _, c := range t.Children {
			weight += " + " + c.Weight(fmt.Sprintf("%s(%s, '%s')", extract, x, c.Label))
		}
	}
	return fmt.Sprintf("(CASE WHEN %s IS NULL THEN 0 ELSE %s END)::BIGINT", x, weight)
}
