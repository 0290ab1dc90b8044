package corpus

import (
	"fmt"
	"math/big"
	"time"

	"github.com/google/go-cmp/cmp"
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

// Diff describes how two lists of values differ, or returns "".
func Diff(want, got []any) string {
	return cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs(),
		cmp.Transformer("exact", (*big.Rat).RatString))
}
