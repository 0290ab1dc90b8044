//go:build !purego

package edit

import "github.com/klauspost/cpuid/v2"

const (
	laneCount = 4
	zen3      = 0x19 // earlier AMD processors emulate PEXT, very slowly
)

var useLanes = cpuid.CPU.Supports(cpuid.AVX2, cpuid.BMI1, cpuid.BMI2, cpuid.POPCNT) &&
	(cpuid.CPU.VendorID == cpuid.Intel || cpuid.CPU.Family >= zen3)

// lanes holds pairs of short strings until there is one for each 64-bit lane
// of a vector register. The arrays are indexed by column, from 1, and lane.
type lanes struct {
	matches, rises, falls [wordSize + 1][laneCount]uint64
	pairs                 [laneCount]pair
	waiting               int
}

type pair struct {
	pattern, text string
	limit         int
	rows, columns int  // the cell to read
	whole         bool // whether that is the table's corner, or only a first look
	result        *int64
}

// enqueue is Compare for strings of 1 to 64 bytes.
func (m *Matcher) enqueue(pattern, text string, limit int, result *int64) {
	l := &m.lanes
	look := firstLook(limit)
	rows, columns := findMatches(pattern, text, limit, 1<<uint(look), &l.matches[0][l.waiting])
	if max(rows-columns, columns-rows) > limit {
		*result = int64(limit) + 1
		return
	}
	look = min(look, columns)
	p := &l.pairs[l.waiting]
	p.pattern, p.text, p.limit, p.result = pattern, text, limit, result
	p.rows, p.columns, p.whole = look+rows-columns, look, look == columns
	if l.waiting++; l.waiting == laneCount {
		m.runLanes()
	}
}

// Flush sets every result that is still due, and forgets the strings.
func (m *Matcher) Flush() {
	if m.lanes.waiting > 0 {
		m.runLanes()
	}
	clear(m.lanes.pairs[:])
}

func (m *Matcher) runLanes() {
	l := &m.lanes
	columns := max(1, l.pairs[0].columns, l.pairs[1].columns, l.pairs[2].columns, l.pairs[3].columns)
	if m.Metric == Damerau {
		damerauLanes(&l.matches, &l.rises, &l.falls, columns)
	} else {
		levenshteinLanes(&l.matches, &l.rises, &l.falls, columns)
	}
	for lane := range l.pairs[:l.waiting] {
		p := &l.pairs[lane]
		distance := p.columns + climb(l.rises[p.columns][lane], l.falls[p.columns][lane], p.rows)
		if !p.whole && distance <= p.limit {
			distance = m.distance(p.pattern, p.text, p.limit)
		}
		*p.result = int64(capped(distance, p.limit))
	}
	l.waiting = 0
}
