package adapt_test

import (
	"fmt"
	"maps"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-go/pintail/adapt"
	"github.com/pintail-go/pintail/internal/corpus"
)

// A corpusView views an array as one Go type, and checks the values of the
// view and of the array that it turns back into.
type corpusView func(t *testing.T, a arrow.Array, want []any) error

// corpusViews has a concrete Go type for each type in the corpus, by corpusKey.
var corpusViews = map[string]corpusView{
	"null": viewCorpus[*int32], "bool": viewCorpus[bool],
	"int8": viewCorpus[int8], "int16": viewCorpus[int16], "int32": viewCorpus[int32], "int64": viewCorpus[int64],
	"uint8": viewCorpus[uint8], "uint16": viewCorpus[uint16], "uint32": viewCorpus[uint32], "uint64": viewCorpus[uint64],
	"float32": viewCorpus[float32], "float64": viewCorpus[float64],
	"decimal32": viewCorpus[adapt.Decimal], "decimal64": viewCorpus[adapt.Decimal], "decimal": viewCorpus[adapt.Decimal],
	"decimal256": viewCorpus[decimal.Decimal256],
	"utf8":       viewCorpus[string], "large_utf8": viewCorpus[string], "string_view": viewCorpus[string],
	"binary": viewCorpus[[]byte], "large_binary": viewCorpus[[]byte], "binary_view": viewCorpus[[]byte],
	"fixed_size_binary[16]": viewCorpus[[16]byte], "fixed_size_binary[19]": viewCorpus[[19]byte],
	"fixed_size_binary[120]": viewCorpus[[]byte],
	"date32":                 viewCorpus[time.Time], "date64": viewCorpus[time.Time], "timestamp": viewCorpus[time.Time],
	"time32": viewCorpus[arrow.Time32], "time64": viewCorpus[arrow.Time64], "duration": viewCorpus[arrow.Duration],
	"month_interval": viewCorpus[adapt.Interval], "day_time_interval": viewCorpus[adapt.Interval],
	"month_day_nano_interval": viewCorpus[arrow.MonthDayNanoInterval],

	"[]int32": viewCorpus[[]*int32], "[]float32": viewCorpus[[]*float32], "[]utf8": viewCorpus[[]*string],
	"[][]int16": viewCorpus[[]*[]*int16], "[4]int32": viewCorpus[[4]*int32],
	"map[utf8]int32":        viewCorpus[[]adapt.Entry[string, *int32]],
	"{f1 int32, f2 utf8}":   viewCorpus[corpusPair[int32, string]],
	"[]{f1 int32, f2 utf8}": viewCorpus[[]*corpusPair[int32, string]],
	"{str_dict_a utf8, str_dict_b utf8}": viewCorpus[struct {
		A *string `pintail:"str_dict_a"`
		B *string `pintail:"str_dict_b"`
	}],
	"union{f1 int32, f2 utf8}":   viewCorpus[corpusPair[int32, string]],
	"union{f1 int16, f2 binary}": viewCorpus[corpusPair[int16, []byte]],
	"union{f1 float32, f2 bool}": viewCorpus[corpusPair[float32, bool]],
	"union{f1 uint8, f2 uint16, f3 null}": viewCorpus[struct {
		F1 *uint8
		F2 *uint16
		F3 *int32
	}],
}

type corpusPair[A, B any] struct {
	F1 *A
	F2 *B
}

func corpusKey(dt arrow.DataType) string {
	switch dt := dt.(type) {
	case arrow.ExtensionType:
		return corpusKey(dt.StorageType())
	case *arrow.DictionaryType:
		return corpusKey(dt.ValueType)
	case *arrow.RunEndEncodedType:
		return corpusKey(dt.Encoded())
	case *arrow.FixedSizeBinaryType:
		return dt.String()
	case *arrow.MapType:
		return "map[" + corpusKey(dt.KeyType()) + "]" + corpusKey(dt.ItemType())
	case *arrow.FixedSizeListType:
		return fmt.Sprintf("[%d]%s", dt.Len(), corpusKey(dt.Elem()))
	case arrow.ListLikeType:
		return "[]" + corpusKey(dt.Elem())
	case arrow.NestedType:
		var members []string
		for _, f := range dt.Fields() {
			members = append(members, f.Name+" "+corpusKey(f.Type))
		}
		if arrow.IsUnion(dt.ID()) {
			return "union{" + strings.Join(members, ", ") + "}"
		}
		return "{" + strings.Join(members, ", ") + "}"
	}
	return dt.Name()
}

func viewCorpus[T any](t *testing.T, a arrow.Array, want []any) error {
	t.Helper()
	view, err := adapt.View[T](a)
	if err != nil {
		return err
	}
	defer view.Release()
	got := make([]any, view.Len())
	for i := range view.Validity.ValidRows() {
		got[i] = corpusValue(view.Values[i], a.DataType())
	}
	if diff := corpus.Diff(want, withoutUnsetMembers(got, a)); diff != "" {
		t.Errorf("%T (-want +got):\n%s", view, diff)
	}
	if _, readOnly := any(view).(adapt.Vec[any]); readOnly {
		return nil
	}
	back, err := adapt.ToArrow(view)
	if err != nil {
		t.Errorf("%T back to Arrow: %v", view, err)
		return nil
	}
	defer back.Release()
	if err := array.ValidateFull(back); err != nil {
		t.Fatalf("%T back to Arrow: %v", view, err)
	}
	// A union comes back as a struct, and a column of NULLs as the view's type.
	keepsType := !arrow.IsUnion(a.DataType().ID()) && a.DataType().ID() != arrow.NULL
	if keepsType && corpusKey(back.DataType()) != corpusKey(a.DataType()) {
		t.Errorf("%T of %s came back as %s", view, a.DataType(), back.DataType())
	}
	if diff := corpus.Diff(want, withoutUnsetMembers(corpus.ArrowValues(back), a)); diff != "" {
		t.Errorf("%T back to Arrow (-want +got):\n%s", view, diff)
	}
	return nil
}

// withoutUnsetMembers drops the NULL members of structs that stand for a union.
func withoutUnsetMembers(values []any, source arrow.Array) []any {
	for _, value := range values {
		if members, ok := value.(map[string]any); ok && arrow.IsUnion(source.DataType().ID()) {
			maps.DeleteFunc(members, func(_ string, member any) bool { return member == nil })
		}
	}
	return values
}

// corpusValue puts a value from a column of type dt in the form for comparing.
func corpusValue(value any, dt arrow.DataType) any {
	unit := func() time.Duration { return dt.(arrow.TemporalWithUnit).TimeUnit().Multiplier() }
	return corpus.GoValue(value, func(value any) (any, bool) {
		switch v := value.(type) {
		case adapt.Decimal:
			return corpus.Decimal(v.Unscaled.Big(), v.Scale), true
		case decimal.Decimal256:
			return corpus.Decimal(v.BigInt(), int(dt.(arrow.DecimalType).GetScale())), true
		case adapt.Time:
			return time.Duration(v) * time.Microsecond, true
		case adapt.TimeNS:
			return time.Duration(v), true
		case arrow.Time32:
			return time.Duration(v) * unit(), true
		case arrow.Time64:
			return time.Duration(v) * unit(), true
		case arrow.Duration:
			return corpusInterval(0, 0, corpus.Seconds(int64(v), unit())), true
		case time.Duration:
			return corpusInterval(0, 0, corpus.Seconds(int64(v), time.Nanosecond)), true
		case adapt.Interval:
			return corpusInterval(v.Months, v.Days, corpus.Seconds(v.Micros, time.Microsecond)), true
		case arrow.MonthDayNanoInterval:
			return corpusInterval(v.Months, v.Days, corpus.Seconds(v.Nanoseconds, time.Nanosecond)), true
		case []adapt.Entry[string, *int32]:
			return corpusEntries(v), true
		case []adapt.Entry[any, any]:
			return corpusEntries(v), true
		}
		return nil, false
	})
}

func corpusInterval(months, days int32, seconds *big.Rat) corpus.Interval {
	return corpus.Interval{Months: int64(months), Days: int64(days), Seconds: seconds}
}

func corpusEntries[K, V any](entries []adapt.Entry[K, V]) []corpus.Entry {
	result := make([]corpus.Entry, len(entries))
	for i, entry := range entries {
		result[i] = corpus.Entry{Key: corpusValue(entry.Key, nil), Value: corpusValue(entry.Value, nil)}
	}
	return result
}

func TestCorpusColumns(t *testing.T) {
	for _, c := range corpus.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
			defer mem.AssertSize(t, 0)
			file, err := os.Open(c.Stream)
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			reader, err := ipc.NewReader(file, ipc.WithAllocator(mem))
			if err != nil {
				t.Fatal(err)
			}
			defer reader.Release()

			columns, batch := c.Columns(t), 0
			for ; reader.Next(); batch++ {
				for i, column := range columns {
					t.Run(column.Name, func(t *testing.T) {
						checkCorpusSlices(t, reader.RecordBatch().Column(i), column.Batches[batch])
					})
				}
			}
			if reader.Err() != nil || batch != len(columns[0].Batches) {
				t.Errorf("read %d of %d batches: %v", batch, len(columns[0].Batches), reader.Err())
			}
		})
	}
}

func checkCorpusSlices(t *testing.T, whole arrow.Array, want []any) {
	key, n := corpusKey(whole.DataType()), whole.Len()
	if key == "{ int32,  utf8}" {
		if err := viewCorpus[any](t, whole, want); err == nil || !strings.Contains(err.Error(), `""`) {
			t.Errorf("a struct that repeats a field name gave the error %v", err)
		}
		return
	}
	concrete, ok := corpusViews[key]
	if !ok {
		t.Fatalf("corpusViews has no Go type for %s", key)
	}
	for _, rows := range [][2]int{{0, n}, {min(1, n), n}, {n / 3, n - n/4}, {min(9, n), n}, {n, n}} {
		slice := array.NewSlice(whole, int64(rows[0]), int64(rows[1]))
		defer slice.Release()
		want := want[rows[0]:rows[1]]
		if err := concrete(t, slice, want); err != nil {
			t.Errorf("rows %v: %v", rows, err)
		}
		refused := key == "duration" && slices.ContainsFunc(want, overflowsDuration) // any holds a time.Duration
		if err := viewCorpus[any](t, slice, want); refused != (err != nil) || refused && !strings.Contains(err.Error(), "does not fit") {
			t.Errorf("rows %v as any: got the error %v, want a refusal: %t", rows, err, refused)
		}
	}
}

func overflowsDuration(value any) bool {
	interval, ok := value.(corpus.Interval)
	return ok && !new(big.Rat).Mul(interval.Seconds, big.NewRat(1e9, 1)).Num().IsInt64()
}
