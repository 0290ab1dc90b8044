package corpus

import (
	"cmp"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// An Entry is one key and value of a map.
type Entry struct{ Key, Value any }

// An Interval is a duration or an interval.
type Interval struct {
	Months, Days int64
	Seconds      *big.Rat
}

// Seconds returns count units of time as an exact number of seconds.
func Seconds(count int64, unit time.Duration) *big.Rat {
	return big.NewRat(count, int64(time.Second/unit))
}

// Decimal returns unscaled divided by ten to the power of scale.
func Decimal(unscaled *big.Int, scale int) *big.Rat {
	return new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
}

// Instant returns the time that is count units after the Unix epoch.
func Instant(count int64, unit time.Duration) time.Time {
	if unit >= time.Second {
		return time.Unix(count*int64(unit/time.Second), 0).UTC()
	}
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC()
}

// MemberName is the key of a struct's i-th member: its name, or column0 and so
// on if it has none.
func MemberName(name string, i int) string {
	if name == "" {
		return fmt.Sprintf("column%d", i)
	}
	return name
}

// Union returns the value of a union whose given member is set.
func Union(member string, value any) any {
	if value == nil {
		return nil
	}
	return map[string]any{member: value}
}

// GoValue returns a Go value in the form for comparing. It knows Go's basic
// types, pointers, slices, maps from names and structs, whose fields it names
// by their tag or in lower case. At every level, special is asked first.
func GoValue(value any, special func(any) (any, bool)) any {
	v := reflect.ValueOf(value)
	if value == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	if result, ok := special(value); ok {
		return result
	}
	switch value := value.(type) {
	case bool, string, time.Time:
		return value
	case []byte:
		return append([]byte{}, value...)
	case map[string]any:
		members := map[string]any{}
		for name, member := range value {
			members[name] = GoValue(member, special)
		}
		return members
	}
	switch kind := v.Kind(); {
	case v.CanInt():
		return big.NewRat(v.Int(), 1)
	case v.CanUint():
		return new(big.Rat).SetUint64(v.Uint())
	case v.CanFloat():
		return v.Float()
	case kind == reflect.Pointer:
		return GoValue(v.Elem().Interface(), special)
	case kind == reflect.Struct:
		members := map[string]any{}
		for field, member := range v.Fields() {
			members[cmp.Or(field.Tag.Get("pintail"), strings.ToLower(field.Name))] = GoValue(member.Interface(), special)
		}
		return members
	case v.Type().Elem() == reflect.TypeFor[byte]():
		data := make([]byte, v.Len())
		reflect.Copy(reflect.ValueOf(data), v)
		return data
	}
	items := make([]any, v.Len())
	for i := range items {
		items[i] = GoValue(v.Index(i).Interface(), special)
	}
	return items
}

// Diff describes how two lists of values differ, or returns "".
func Diff(want, got []any) string {
	return gocmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs(),
		gocmp.Transformer("exact", (*big.Rat).RatString))
}
