package corpus

import (
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// ArrowValues returns copies of an array's values in the form for comparing.
// It panics on an array that is not valid.
func ArrowValues(a arrow.Array) []any {
	values := make([]any, a.Len())
	for i := range values {
		values[i] = arrowValue(a, i)
	}
	return values
}

func arrowValue(a arrow.Array, i int) any {
	if a.DataType().ID() == arrow.NULL || a.IsNull(i) {
		return nil
	}
	switch a := a.(type) {
	case array.ExtensionArray:
		return arrowValue(a.Storage(), i)
	case *array.Dictionary:
		return arrowValue(a.Dictionary(), a.GetValueIndex(i))
	case *array.RunEndEncoded:
		return arrowValue(a.Values(), a.GetPhysicalIndex(i))
	case array.Union:
		member := a.ChildID(i)
		if dense, ok := a.(*array.DenseUnion); ok {
			i = int(dense.ValueOffset(i))
		}
		return Union(a.UnionType().Fields()[member].Name, arrowValue(a.Field(member), i))
	case *array.Struct:
		members := map[string]any{}
		for j, field := range a.DataType().(*arrow.StructType).Fields() {
			members[MemberName(field.Name, j)] = arrowValue(a.Field(j), i)
		}
		return members
	case *array.Map:
		entries := []Entry{}
		for start, end := a.ValueOffsets(i); start < end; start++ {
			entries = append(entries, Entry{arrowValue(a.Keys(), int(start)), arrowValue(a.Items(), int(start))})
		}
		return entries
	case array.ListLike:
		items := []any{}
		for start, end := a.ValueOffsets(i); start < end; start++ {
			items = append(items, arrowValue(a.ListValues(), int(start)))
		}
		return items
	}
	return flatArrowValue(a, i)
}

func flatArrowValue(a arrow.Array, i int) any {
	if arrow.IsInteger(a.DataType().ID()) {
		number, _ := new(big.Rat).SetString(a.ValueStr(i))
		return number
	}
	switch a := a.(type) {
	case *array.Boolean:
		return a.Value(i)
	case *array.Float16:
		return float64(a.Value(i).Float32())
	case *array.Float32:
		return float64(a.Value(i))
	case *array.Float64:
		return a.Value(i)
	case interface{ Value(int) string }:
		return strings.Clone(a.Value(i))
	case interface{ Value(int) []byte }:
		return append([]byte{}, a.Value(i)...)
	case *array.Decimal32:
		return Decimal(big.NewInt(int64(a.Value(i))), scale(a))
	case *array.Decimal64:
		return Decimal(big.NewInt(int64(a.Value(i))), scale(a))
	case *array.Decimal128:
		return Decimal(a.Value(i).BigInt(), scale(a))
	case *array.Decimal256:
		return Decimal(a.Value(i).BigInt(), scale(a))
	}
	return temporalArrowValue(a, i)
}

func temporalArrowValue(a arrow.Array, i int) any {
	switch a := a.(type) {
	case *array.Date32:
		return Instant(int64(a.Value(i)), units["DAY"])
	case *array.Date64:
		return Instant(int64(a.Value(i)), time.Millisecond)
	case *array.Timestamp:
		return Instant(int64(a.Value(i)), unit(a))
	case *array.Time32:
		return time.Duration(a.Value(i)) * unit(a)
	case *array.Time64:
		return time.Duration(a.Value(i)) * unit(a)
	case *array.Duration:
		return Interval{Seconds: Seconds(int64(a.Value(i)), unit(a))}
	case *array.MonthInterval:
		return Interval{Months: int64(a.Value(i)), Seconds: new(big.Rat)}
	case *array.DayTimeInterval:
		v := a.Value(i)
		return Interval{Days: int64(v.Days), Seconds: Seconds(int64(v.Milliseconds), time.Millisecond)}
	case *array.MonthDayNanoInterval:
		v := a.Value(i)
		return Interval{int64(v.Months), int64(v.Days), Seconds(v.Nanoseconds, time.Nanosecond)}
	}
	panic(fmt.Sprintf("corpus: unknown array %T", a))
}

func scale(a arrow.Array) int { return int(a.DataType().(arrow.DecimalType).GetScale()) }

func unit(a arrow.Array) time.Duration {
	return a.DataType().(arrow.TemporalWithUnit).TimeUnit().Multiplier()
}
