package exttest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// watch returns a function that notes a mistake if g's state is no longer as it is now.
// That finds a change that leaves the result alone, but races with other threads.
func (c *aggregateCheck) watch(g *group, rows [][]value, what, mend string) (unchanged func()) {
	state := func() string { return dump(reflect.ValueOf(c.aggregator.State(g.slot)), map[uintptr]bool{}) }
	before := state()
	return func() {
		if after := state(); after != before {
			c.note(mistake(what, mend, describeRows(c.types, rows), fmt.Sprintf("the state before: %.200s", before), fmt.Sprintf("the state after:  %.200s", after)))
		}
	}
}

// dump writes out all that v holds or points to, unexported fields too. It follows each pointer once.
func dump(v reflect.Value, seen map[uintptr]bool) string {
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return "nil"
		}
		if v.Kind() == reflect.Pointer {
			if seen[v.Pointer()] {
				return "..."
			}
			seen[v.Pointer()] = true
		}
		return dump(v.Elem(), seen)
	case reflect.Struct:
		// These fill caches and take locks when they are only read.
		if pkg := v.Type().PkgPath(); pkg == "sync" || pkg == "time" && v.Type().Name() == "Location" {
			return v.Type().String()
		}
		for field, child := range v.Fields() {
			parts = append(parts, field.Name+":"+dump(child, seen))
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i), seen))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			parts = append(parts, fmt.Sprint(key)+":"+dump(v.MapIndex(key), seen))
		}
	default:
		return fmt.Sprint(v)
	}
	return "{" + strings.Join(parts, " ") + "}"
}
