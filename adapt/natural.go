package adapt

import (
	"math/big"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/google/uuid"

	"github.com/pintail-go/pintail/internal/column"
)

func vecOf[T any]() reflect.Type { return reflect.TypeFor[Vec[T]]() }

// naturalVecs is keyed by kind and size; size 0 stands for every other size.
var naturalVecs = map[column.Kind]map[int]reflect.Type{
	column.Null:      {0: vecOf[any]()},
	column.Bool:      {0: vecOf[bool]()},
	column.Int:       {1: vecOf[int8](), 2: vecOf[int16](), 4: vecOf[int32](), 8: vecOf[int64](), 16: vecOf[HugeInt]()},
	column.Uint:      {1: vecOf[uint8](), 2: vecOf[uint16](), 4: vecOf[uint32](), 8: vecOf[uint64](), 16: vecOf[UHugeInt]()},
	column.Float:     {0: vecOf[float32](), 8: vecOf[float64]()},
	column.Decimal:   {0: vecOf[Decimal](), 32: vecOf[decimal.Decimal256]()},
	column.Date:      {0: vecOf[time.Time]()},
	column.Timestamp: {0: vecOf[time.Time]()},
	column.Time:      {0: vecOf[Time]()},
	column.TimeTZ:    {0: vecOf[TimeTZ]()},
	column.Duration:  {0: vecOf[time.Duration]()},
	column.Interval:  {0: vecOf[Interval]()},
	column.UUID:      {0: vecOf[uuid.UUID]()},
	column.Enum:      {0: vecOf[string]()},
	column.String:    {0: vecOf[string]()},
	column.Blob:      {0: vecOf[[]byte]()},
	column.Geometry:  {0: vecOf[[]byte]()},
	column.Bit:       {0: vecOf[Bit]()},
	column.BigNum:    {0: vecOf[*big.Int]()},
	column.List:      {0: vecOf[[]any]()},
	column.Array:     {0: vecOf[[]any]()},
	column.Map:       {0: vecOf[[]Entry[any, any]]()},
	column.Struct:    {0: vecOf[map[string]any]()},
	column.Union:     {0: vecOf[map[string]any]()},
}

// naturalVec returns the Vec type for a column whose Go type the user does not name.
func naturalVec(t *column.Type) reflect.Type {
	switch {
	case t.Kind == column.Time && t.Unit == column.Nano:
		return vecOf[TimeNS]()
	case t.Kind == column.Interval && t.Unit == column.Nano:
		return vecOf[arrow.MonthDayNanoInterval]()
	}
	if vec, ok := naturalVecs[t.Kind][t.Size]; ok {
		return vec
	}
	return naturalVecs[t.Kind][0]
}
