package ddsketch

import (
	"cmp"
	"slices"
)

type bin struct {
	index int32
	count float64
}

// A store counts by bin index, in memory that grows with the lesser of the
// number of additions and the range of their indexes. Additions outside its
// dense window are only listed, until there are enough to pay for widening it.
type store struct {
	first int       // the index that dense[0] counts
	dense []float64 // the window
	loose []bin     // in any order, with repeats
}

// place returns where dense counts index, which is past its end if it does not.
func (s *store) place(index int32) uint { return uint(int(index) - s.first) }

func (s *store) add(index int32, count float64) {
	if at := s.place(index); at < uint(len(s.dense)) {
		s.dense[at] += count
		return
	}
	if len(s.loose) == cap(s.loose) {
		if len(s.loose) > 0 && s.widen() {
			s.add(index, count)
			return
		}
		s.loose = append(make([]bin, 0, max(8, 2*len(s.loose))), s.loose...)
	}
	s.loose = append(s.loose, bin{index, count})
}

// widen moves the loose bins into the window, unless that would be too empty.
func (s *store) widen() bool {
	low, high := int(s.loose[0].index), int(s.loose[0].index)
	if len(s.dense) > 0 {
		low, high = s.first, s.first+len(s.dense)-1
	}
	for _, b := range s.loose {
		low, high = min(low, int(b.index)), max(high, int(b.index))
	}
	if high-low >= 8*len(s.loose) {
		return false
	}
	dense := make([]float64, high-low+1)
	if len(s.dense) > 0 {
		copy(dense[s.first-low:], s.dense)
	}
	for _, b := range s.loose {
		dense[int(b.index)-low] += b.count
	}
	*s = store{first: low, dense: dense}
	return true
}

func (s *store) merge(from *store) {
	if len(s.dense) == 0 && len(from.dense) > 0 {
		s.first, s.dense = from.first, slices.Clone(from.dense)
	} else {
		for i, count := range from.dense {
			if count != 0 {
				s.add(int32(from.first+i), count)
			}
		}
	}
	for _, b := range from.loose {
		s.add(b.index, b.count)
	}
}

// sorted returns the bins that are not empty by rising index, in buf if they fit.
func (s *store) sorted(buf []bin) []bin {
	bins := buf[:0]
	for i, count := range s.dense {
		if count != 0 {
			bins = append(bins, bin{int32(s.first + i), count})
		}
	}
	return coalesce(append(bins, s.loose...))
}

// coalesce sorts bins by index and adds up those that share one, in place.
func coalesce(bins []bin) []bin {
	rising := 1
	for rising < len(bins) && bins[rising-1].index < bins[rising].index {
		rising++
	}
	if rising >= len(bins) {
		return bins
	}
	slices.SortFunc(bins, func(a, b bin) int { return cmp.Compare(a.index, b.index) })
	kept := bins[:1]
	for _, b := range bins[1:] {
		if last := &kept[len(kept)-1]; last.index == b.index {
			last.count += b.count
		} else {
			kept = append(kept, b)
		}
	}
	return kept
}
