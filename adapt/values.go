package adapt

import (
	"math"
	"math/big"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/google/uuid"

	"github.com/pintail-go/pintail/internal/column"
	"github.com/pintail-go/pintail/internal/plan"
)

// These types have DuckDB's layout, so a kernel reads and writes them in place.
// For a date or timestamp, the largest integer is infinity and its negative is
// minus infinity.
type (
	// Date is a DATE, in days since 1970.
	Date int32
	// Time is a TIME, in microseconds since midnight.
	Time int64
	// TimeNS is a TIME_NS, in nanoseconds since midnight.
	TimeNS int64
	// Timestamp is a TIMESTAMP, in microseconds since 1970.
	Timestamp int64
	// TimestampS is a TIMESTAMP_S, in seconds since 1970.
	TimestampS int64
	// TimestampMS is a TIMESTAMP_MS, in milliseconds since 1970.
	TimestampMS int64
	// TimestampNS is a TIMESTAMP_NS, in nanoseconds since 1970.
	TimestampNS int64
	// TimestampTZ is a TIMESTAMPTZ, in microseconds since 1970 in UTC.
	TimestampTZ int64
)

// Infinity and NegativeInfinity stand for DuckDB's infinite dates and timestamps
// in a time.Time. They lie after and before every finite value.
var (
	Infinity         = column.Infinity
	NegativeInfinity = column.NegativeInfinity
)

// Time returns midnight of the date in UTC, or an infinity.
func (d Date) Time() time.Time { return dateType.Instant(int64(d)) }

// Time returns the instant in UTC, or an infinity.
func (t Timestamp) Time() time.Time { return timestampType.Instant(int64(t)) }

// Time returns the instant in UTC, or an infinity.
func (t TimestampTZ) Time() time.Time { return timestampType.Instant(int64(t)) }

var dateType, timestampType = column.Named("DATE"), column.Named("TIMESTAMP")

// TimeTZ is a TIMETZ: a time of day and an offset from UTC.
type TimeTZ uint64

// NewTimeTZ returns a TimeTZ for an offset of under 16 hours, in seconds east of UTC.
// Arguments out of range give a value that is refused when it is written.
func NewTimeTZ(t Time, offset int) TimeTZ {
	if t < 0 || t >= 1<<40 || offset > column.MaxZoneOffset || offset < -column.MaxZoneOffset {
		return math.MaxUint64
	}
	return TimeTZ(t)<<24 | TimeTZ(column.MaxZoneOffset-offset)
}

// Time returns the time of day.
func (t TimeTZ) Time() Time { return Time(t >> 24) }

// Offset returns the offset in seconds east of UTC.
func (t TimeTZ) Offset() int { return column.MaxZoneOffset - int(t&(1<<24-1)) }

// Interval is an INTERVAL.
type Interval struct {
	Months, Days int32
	Micros       int64
}

// HugeInt is a HUGEINT, in two's complement. *big.Int serves too, as a copy.
type HugeInt struct {
	Lo uint64
	Hi int64
}

// Big returns the value of h.
func (h HugeInt) Big() *big.Int { return joinWords(big.NewInt(h.Hi), h.Lo) }

func (h HugeInt) String() string { return h.Big().String() }

// UHugeInt is a UHUGEINT.
type UHugeInt struct{ Lo, Hi uint64 }

// Big returns the value of h.
func (h UHugeInt) Big() *big.Int { return joinWords(new(big.Int).SetUint64(h.Hi), h.Lo) }

func (h UHugeInt) String() string { return h.Big().String() }

func joinWords(hi *big.Int, lo uint64) *big.Int {
	return hi.Add(hi.Lsh(hi, 64), new(big.Int).SetUint64(lo))
}

// Decimal is Unscaled / 10^Scale. As an argument it takes a DECIMAL of any width
// and scale. As a result it needs a declared type, which it must fit exactly.
type Decimal struct {
	Unscaled HugeInt
	Scale    int
}

// NewDecimal returns unscaled / 10^scale.
func NewDecimal(unscaled int64, scale int) Decimal {
	return Decimal{HugeInt{uint64(unscaled), unscaled >> 63}, scale}
}

func (d Decimal) String() string { return column.FormatDecimal(d.Unscaled.Big(), d.Scale) }

// Bit is a BIT, as text of 0s and 1s.
type Bit string

// SQLType returns "BIT".
func (Bit) SQLType() string { return "BIT" }

func init() {
	plan.RegisterPlain[Date](dateType)
	plan.RegisterPlain[Time](column.Named("TIME"))
	plan.RegisterPlain[TimeNS](column.Named("TIME_NS"))
	plan.RegisterPlain[TimeTZ](column.Named("TIMETZ"))
	plan.RegisterPlain[Timestamp](timestampType)
	plan.RegisterPlain[TimestampS](column.Named("TIMESTAMP_S"))
	plan.RegisterPlain[TimestampMS](column.Named("TIMESTAMP_MS"))
	plan.RegisterPlain[TimestampNS](column.Named("TIMESTAMP_NS"))
	plan.RegisterPlain[TimestampTZ](column.Named("TIMESTAMPTZ"))
	plan.RegisterPlain[Interval](column.Named("INTERVAL"))
	plan.RegisterPlain[HugeInt](column.Named("HUGEINT"))
	plan.RegisterPlain[UHugeInt](column.Named("UHUGEINT"))
	plan.RegisterPlain[uuid.UUID](column.PlainUUID)
	plan.RegisterScaled[Decimal]()

	like := func(dt arrow.DataType) *column.Type {
		t, _ := column.TypeFromArrow(dt)
		return t
	}
	plan.RegisterPlain[float16.Num](like(arrow.FixedWidthTypes.Float16))
	plan.RegisterPlain[arrow.Date32](like(arrow.FixedWidthTypes.Date32))
	plan.RegisterPlain[arrow.Date64](like(arrow.FixedWidthTypes.Date64))
	plan.RegisterPlain[arrow.MonthInterval](like(arrow.FixedWidthTypes.MonthInterval))
	plan.RegisterPlain[arrow.DayTimeInterval](like(arrow.FixedWidthTypes.DayTimeInterval))
	plan.RegisterPlain[arrow.MonthDayNanoInterval](like(arrow.FixedWidthTypes.MonthDayNanoInterval))
	plan.RegisterRaw[arrow.Time32](like(arrow.FixedWidthTypes.Time32ms))
	plan.RegisterRaw[arrow.Time64](like(arrow.FixedWidthTypes.Time64us))
	plan.RegisterRaw[arrow.Timestamp](like(&arrow.TimestampType{Unit: arrow.Microsecond}))
	plan.RegisterRaw[arrow.Duration](like(arrow.FixedWidthTypes.Duration_us))
	plan.RegisterRaw[decimal.Decimal32](&column.Type{Kind: column.Decimal, Size: 4})
	plan.RegisterRaw[decimal.Decimal64](&column.Type{Kind: column.Decimal, Size: 8})
	plan.RegisterRaw[decimal.Decimal128](&column.Type{Kind: column.Decimal, Size: 16})
	plan.RegisterRaw[decimal.Decimal256](&column.Type{Kind: column.Decimal, Size: 32})
	plan.NaturalVec = naturalVec
}
