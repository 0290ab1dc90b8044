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
	for len(xs) > 0 {
		n := min(len(xs), blockSize)
		if err := addBlock(sketches[:n], xs[:n]); err != nil {
			return err
		}
		sketches, xs = sketches[n:], xs[n:]
	}
	return nil
}

const blockSize = 256

// addBlock finds every counter before it touches any, so that the cache misses
// of many groups overlap.
func addBlock(sketches []*Sketch, xs []float64) error {
	var (
		indexes  [blockSize]int32
		counters [blockSize]*float64
		buffer   [blockSize]uint8
	)
	standardIndexes(indexes[:], xs)
	found, others := counters[:0], buffer[:0]
	for i, x := range xs {
		side, magnitude := &sketches[i].sides[math.Float64bits(x)>>63], math.Abs(x)
		if at := side.place(indexes[i]); at < uint(len(side.dense)) && magnitude >= smallestBinned && magnitude <= math.MaxFloat64 {
			found = append(found, &side.dense[at])
		} else {
			others = append(others, uint8(i))
		}
	}
	for _, counter := range found {
		*counter++
	}
	for _, i := range others { // these may move the counters
		s, x := sketches[i], xs[i]
		s.mapping = standard
		switch magnitude := math.Abs(x); {
		case magnitude < smallestBinned:
			s.zeros++
		case magnitude <= math.MaxFloat64:
			s.sides[math.Float64bits(x)>>63].add(indexes[i], 1)
		default:
			return fmt.Errorf("a sketch cannot hold %v; leave such values out with isfinite", x)
		}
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
