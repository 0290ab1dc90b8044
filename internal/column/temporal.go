package column

import (
	"fmt"
	"math"
	"math/bits"
	"time"
)

// Largest returns the greatest value of a signed type of at most 8 bytes. In an
// Engine type it stands for infinity, and its negative for minus infinity.
func (t *Type) Largest() int64 { return math.MaxInt64 >> (64 - 8*t.Size) }

// Holds reports whether v is a finite value of a temporal type.
func (t *Type) Holds(v int64) bool {
	most := t.Largest()
	if t.Engine {
		return v < most && v > -most
	}
	return v <= most && v >= -most-1
}

// Rescale converts a count of ticks, if that can be done exactly.
func Rescale(v int64, from, to Unit) (int64, bool) {
	if from < to {
		factor := int64(to / from)
		return v / factor, v%factor == 0
	}
	return multiply(v, int64(from/to))
}

// multiply returns v times a positive factor, if that does not overflow.
func multiply(v, factor int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(v), uint64(factor))
	return int64(lo), int64(hi)-v>>63&factor == int64(lo)>>63
}

// Sum returns a + b, if that does not overflow.
func Sum(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) }

func (u Unit) String() string {
	return map[Unit]string{Nano: "ns", Micro: "µs", Milli: "ms", Second: "s", Day: "days"}[u]
}

func castTicks(c *Column, to *Type, m *Memory) (Column, error) {
	from := c.Type
	data := m.Overwritten(to.Size * c.Len)
	if from.Size == 4 && to.Size == 8 && from.Unit >= to.Unit && widen(As[int64](data), As[int32](c.Data), from, to) {
		return Of(to, data, c.Validity), nil
	}
	clear(data)
	for i := range c.Validity.ValidRows() {
		v := signedAt(c.Data, c.Width, i)
		converted, ok := Rescale(v, from.Unit, to.Unit)
		if most := from.Largest(); from.Engine && (v == most || v == -most) {
			converted = v / most * to.Largest()
		} else if !ok || !to.Holds(converted) {
			return Column{}, misfit(fmt.Sprint(v, " ", from.Unit), to)
		}
		putInteger(data, to.Size, i, converted)
	}
	return Of(to, data, c.Validity), nil
}

// widen converts every row, NULL or not, without a branch. It reports false if
// some value may be infinite or too large, so that each must be checked.
func widen(dst []int64, src []int32, from, to *Type) bool {
	factor := int64(from.Unit / to.Unit)
	safe := min(int64(1)<<(62-bits.Len64(uint64(factor))), 1<<30)
	var seen int64
	for ; len(src) >= 4 && len(dst) >= 4; dst, src = dst[4:], src[4:] {
		a, b, c, d := int64(src[0]), int64(src[1]), int64(src[2]), int64(src[3])
		dst[0], dst[1], dst[2], dst[3] = a*factor, b*factor, c*factor, d*factor
		seen |= (a + safe) | (b + safe) | (c + safe) | (d + safe)
	}
	for i, v := range src {
		dst[i] = int64(v) * factor
		seen |= int64(v) + safe
	}
	return uint64(seen) < uint64(2*safe)
}

// period is the layout of a 16-byte interval.
type period struct {
	months, days int32
	ticks        int64
}

func (c *Column) periodAt(row int) period {
	switch {
	case c.Type.Kind == Duration:
		return period{ticks: As[int64](c.Data)[row]}
	case c.Width == 4:
		return period{months: As[int32](c.Data)[row]}
	case c.Width == 8:
		pair := As[[2]int32](c.Data)[row]
		return period{days: pair[0], ticks: int64(pair[1])}
	}
	return As[period](c.Data)[row]
}

// putPeriod stores p, whose ticks are in the unit of t. A day in a Duration has 24 hours.
func putPeriod(data []byte, t *Type, i int, p period) bool {
	switch {
	case t.Kind == Duration:
		days, daysFit := Rescale(int64(p.days), Day, t.Unit)
		total, totalFits := Sum(days, p.ticks)
		As[int64](data)[i] = total
		return p.months == 0 && daysFit && totalFits
	case t.Size == 4:
		As[int32](data)[i] = p.months
		return p.days == 0 && p.ticks == 0
	case t.Size == 8:
		As[[2]int32](data)[i] = [2]int32{p.days, int32(p.ticks)}
		return p.months == 0 && int64(int32(p.ticks)) == p.ticks
	}
	As[period](data)[i] = p
	return true
}

func castPeriod(c *Column, to *Type, m *Memory) (Column, error) {
	data := m.Zeroed(to.Size * c.Len)
	for i := range c.Validity.ValidRows() {
		p := c.periodAt(i)
		ticks, ok := Rescale(p.ticks, c.Type.Unit, to.Unit)
		if !ok || !putPeriod(data, to, i, period{p.months, p.days, ticks}) {
			value := fmt.Sprintf("%d months %d days %d %s", p.months, p.days, p.ticks, c.Type.Unit)
			if to.Kind == Duration {
				return Column{}, fmt.Errorf("holds %s, which a duration in %s, such as Go's time.Duration, cannot hold; "+
					"use adapt.Interval or arrow.Duration", value, to.Unit)
			}
			return Column{}, misfit(value, to)
		}
	}
	return Of(to, data, c.Validity), nil
}

// MaxZoneOffset is the largest offset of a TIMETZ, in seconds. A TIMETZ holds
// microseconds in its high 40 bits and this minus the offset in its low 24.
const MaxZoneOffset = 16*60*60 - 1

func (c *Column) checkTimeOfDay() error {
	for i := range c.Validity.ValidRows() {
		v, unit := signedAt(c.Data, c.Width, i), c.Type.Unit
		if c.Type.Kind == TimeTZ {
			if v&(1<<24-1) > 2*MaxZoneOffset {
				return misfit("an offset of 16 hours or more", c.Type)
			}
			v, unit = int64(uint64(v)>>24), Micro
		}
		if v < 0 || v > int64(Day/unit) {
			return misfit(fmt.Sprint(v, " ", unit), c.Type)
		}
	}
	return nil
}

// checkCoarseTimestamps refuses those that DuckDB cannot convert to microseconds, as it does to print them.
func (c *Column) checkCoarseTimestamps() error {
	ticks, limit := As[int64](c.Data), math.MaxInt64/int64(c.Type.Unit/Micro)
	for i := range c.Validity.ValidRows() {
		if v := ticks[i]; (v > limit || v < -limit) && v != math.MaxInt64 && v != -math.MaxInt64 {
			return misfit(fmt.Sprint(v, " ", c.Type.Unit), c.Type)
		}
	}
	return nil
}

// The instants that stand for DuckDB's infinities. No finite value of any type is so far off.
var (
	Infinity         = time.Unix(1<<62, 0).UTC()
	NegativeInfinity = time.Unix(-1<<62, 0).UTC()
)

// Instant converts a value of a Date or Timestamp type, in UTC.
func (t *Type) Instant(v int64) time.Time {
	switch most := t.Largest(); {
	case t.Engine && v == most:
		return Infinity
	case t.Engine && v == -most:
		return NegativeInfinity
	}
	switch t.Unit {
	case Day:
		return time.Unix(v*86400, 0).UTC()
	case Second:
		return time.Unix(v, 0).UTC()
	case Milli:
		return time.UnixMilli(v).UTC()
	case Micro:
		return time.UnixMicro(v).UTC()
	}
	return time.Unix(0, v).UTC()
}

// Ticks is the inverse of Instant. A Date is that of the time's own zone.
func (t *Type) Ticks(instant time.Time) (int64, error) {
	seconds, nanos := instant.Unix(), int64(instant.Nanosecond())
	if seconds == 1<<62 || seconds == -1<<62 {
		return seconds >> 62 * t.Largest(), nil
	}
	exact := true
	if t.Kind == Date {
		_, offset := instant.Zone()
		seconds += int64(offset)
		exact = seconds%86400 == 0 && nanos == 0
	}
	if seconds < 0 && nanos > 0 { // keeps the least nanosecond timestamps from overflowing
		seconds, nanos = seconds+1, nanos-int64(Second)
	}
	whole, wholeFits := Rescale(seconds, Second, t.Unit)
	part, partFits := Rescale(nanos, Nano, t.Unit)
	if !exact || !partFits {
		return 0, fmt.Errorf("holds %v, which is finer than %s; truncate it", instant, t.Describe())
	}
	ticks, fits := Sum(whole, part)
	if !wholeFits || !fits || !t.Holds(ticks) {
		return 0, misfit(instant, t)
	}
	return ticks, nil
}
