package ddsketch

import (
	"fmt"
	"math"
)

// An interpolation says how a mapping approximates the logarithm between two
// powers of two. The values are the format's.
type interpolation uint64

const (
	exact  interpolation = 0
	linear interpolation = 1
	cubic  interpolation = 3
)

// A mapping puts x in the bin floor(log(x)/log(gamma) + offset).
type mapping struct {
	gamma, offset float64
	interpolation interpolation
}

const (
	standardAccuracy = 0.01
	standardGamma    = (1 + standardAccuracy) / (1 - standardAccuracy)
	// smallestBinned is the least magnitude that is not counted as zero.
	smallestBinned = 0x1p-1022 * standardGamma
)

var (
	// standard is the default mapping of DataDog's libraries.
	standard        = mapping{gamma: standardGamma}
	standardPerUnit = 1 / math.Log(standardGamma)
)

// logSteps holds the logarithm to base gamma of 1, 1+1/256, ... 2, with 32 bits
// after the point.
var logSteps = func() (steps [257]int64) {
	for i := range steps {
		steps[i] = int64(math.Log(1+float64(i)/256) * standardPerUnit * (1 << 32))
	}
	return steps
}()

// standardIndexes finds the bin of each x's magnitude, which means nothing
// unless x is normal and finite. It takes a logarithm only where an estimate
// is too near to a bin's bound.
func standardIndexes(indexes []int32, xs []float64) {
	const doubt = 1 << 32 / 5000 // twice the estimate's greatest error
	for i, x := range xs {
		bits := math.Float64bits(x)
		exponent, step, rest := int64(bits>>52&0x7FF)-1023, bits>>44&0xFF, int64(bits>>20&0xFFFFFF)
		estimate := exponent*logSteps[256] + logSteps[step] + (logSteps[step+1]-logSteps[step])*rest>>24
		indexes[i] = int32(estimate >> 32)
		if uint32(estimate+doubt) < 2*doubt {
			indexes[i] = int32(math.Floor(math.Log(math.Abs(x)) * standardPerUnit))
		}
	}
}

// matches allows for the rounding of other languages' libraries.
func (m mapping) matches(other mapping) bool {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*max(1, math.Abs(a)) }
	return m.interpolation == other.interpolation && near(m.gamma, other.gamma) && near(m.offset, other.offset)
}

func (m mapping) String() string {
	return fmt.Sprintf("gamma %v, offset %v, interpolation %d", m.gamma, m.offset, m.interpolation)
}

// value returns the number with the least relative error to everything in the
// bin. It is not finite if the whole bin is past the largest float64.
func (m mapping) value(index int32) float64 {
	perBin := math.Log2(m.gamma)
	exponent, fraction := math.Modf((float64(index) - m.offset) * perBin)
	if fraction < 0 {
		exponent, fraction = exponent-1, fraction+1
	}
	var significand, widest float64 // of the bin's lower bound; the largest ratio of any bin's bounds
	switch m.interpolation {
	case linear:
		significand, widest = 1+fraction, math.Exp(perBin)
	case cubic:
		significand, widest = 1+invertCubic(fraction), math.Exp(0.7*perBin)
	default:
		significand, widest = math.Exp2(fraction), m.gamma
	}
	lower := significand * math.Exp2(exponent)
	if !(lower <= math.MaxFloat64) {
		return lower
	}
	return min(lower*(2-2/(1+widest)), math.MaxFloat64)
}

// invertCubic finds, by Newton's method, where in 0..1 the format's cubic
// stand-in for log2(1+s) equals y.
func invertCubic(y float64) float64 {
	const a, b, c = 6.0 / 35, -3.0 / 5, 10.0 / 7
	s := y
	for range 5 {
		s -= (((a*s+b)*s+c)*s - y) / ((3*a*s+2*b)*s + c)
	}
	return s
}
