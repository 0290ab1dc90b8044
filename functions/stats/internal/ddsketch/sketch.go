// Package ddsketch builds, merges and reads DDSketches, which are histograms
// with bins of equal relative width, in their protobuf format.
//
// DataDog's sketches-go is what the tests compare it with. Using that instead
// would link the protobuf runtime, and would let one damaged bin index allocate
// gigabytes.
package ddsketch

import (
	"errors"
	"fmt"
	"math"
)

// A Sketch summarises numbers. Its zero value is empty, and takes on the bins
// of whatever is first added to it or merged into it.
type Sketch struct {
	mapping mapping
	sides   [2]store // magnitudes, by sign bit
	zeros   float64
}

const positive, negative = 0, 1

// AddEach counts xs[i], which must be finite, in sketches[i], to within 1%.
// Nothing with other bins may have been merged into those.
func AddEach(sketches []*Sketch, xs []float64) error {
	// Finding a block's bins before counting in any lets the processor overlap the work.
	var indexes [256]int32
	for len(xs) > 0 {
		block := xs[:min(len(xs), len(indexes))]
		standardIndexes(indexes[:], block)
		for i, x := range block {
			s := sketches[i]
			s.mapping.gamma = standardGamma
			switch magnitude := math.Abs(x); {
			case magnitude < smallestBinned:
				s.zeros++
			case magnitude <= math.MaxFloat64:
				if side := &s.sides[math.Float64bits(x)>>63]; !side.addInWindow(indexes[i], 1) {
					side.addLoose(bin{indexes[i], 1})
				}
			default:
				return fmt.Errorf("a sketch cannot hold %v; leave such values out with isfinite", x)
			}
		}
		sketches, xs = sketches[len(block):], xs[len(block):]
	}
	return nil
}

// Merge adds the numbers of from, which it leaves as it is.
func (s *Sketch) Merge(from *Sketch) error {
	switch {
	case from.mapping == mapping{}:
		return nil
	case s.mapping == mapping{}:
		s.mapping = from.mapping
	case !s.mapping.matches(from.mapping):
		return fmt.Errorf("cannot merge sketches whose bins differ (%v; %v); build them with the same settings", s.mapping, from.mapping)
	}
	s.zeros += from.zeros
	s.sides[positive].merge(&from.sides[positive])
	s.sides[negative].merge(&from.sides[negative])
	return nil
}

// A Reader decodes one sketch after another into the same buffers. Its zero
// value is ready to use.
type Reader struct {
	mapping            mapping
	positive, negative []bin // not empty, by rising index
	zeros, count       float64
}

// MergeInto adds the numbers of the sketch last read to s.
func (r *Reader) MergeInto(s *Sketch) error {
	return s.Merge(&Sketch{r.mapping, [2]store{{loose: r.positive}, {loose: r.negative}}, r.zeros})
}

// Empty reports whether the sketch last read holds no numbers.
func (r *Reader) Empty() bool { return r.count == 0 }

// Quantile estimates the number of rank q*(count-1), rounded down, in the
// sketch last read. That must not be empty, and q must be within 0..1.
func (r *Reader) Quantile(q float64) (float64, error) {
	rank := float64(q * (r.count - 1))
	var last bin
	var sign float64
	passes := func(b bin, side float64) bool {
		last, sign = b, side
		rank -= b.count
		return rank < 0
	}
	found := false
	for i := len(r.negative) - 1; i >= 0 && !found; i-- {
		found = passes(r.negative[i], -1)
	}
	if !found && r.zeros > 0 {
		found = passes(bin{count: r.zeros}, 0)
	}
	for i := 0; i < len(r.positive) && !found; i++ {
		found = passes(r.positive[i], 1)
	}
	if sign == 0 {
		return 0, nil
	}
	value := r.mapping.value(last.index)
	if !(value <= math.MaxFloat64) {
		return 0, damaged(errors.New("a bin lies beyond the range of DOUBLE"))
	}
	return sign * value, nil
}
