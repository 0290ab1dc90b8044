package edit

import "slices"

// An edge describes one cell in the last row of a strip of 64 rows: all that
// the strip below needs to know about that column.
type edge uint8

const (
	gainBit   = iota // the cell is one more than its left neighbour
	lossBit          // the cell is one less than its left neighbour
	matchBit         // its two characters are equal
	raisedBit        // it is one more than its upper left neighbour
	swapBit          // a swap that started in this strip can end in the next
)

func (e edge) bit(at int) uint64 { return uint64(e>>at) & 1 }

// manyWords returns the limited distance for a pattern of any length that is
// no longer than text. Similar strings are settled in a narrow band around the
// diagonal, and others leave it early, so it widens the band in steps.
func (m *Matcher) manyWords(pattern, text []rune, limit int) int {
	surplus := len(text) - len(pattern)
	for slack := wordSize / 2; 4*(surplus+slack) < min(limit, len(pattern)); slack *= 4 {
		if distance := m.band(pattern, text, surplus+slack); distance <= surplus+slack {
			return distance
		}
	}
	return m.band(pattern, text, min(limit, len(text)))
}

// band computes, strip by strip, only the cells that a path of at most limit
// edits can visit. It takes the cells around them to be as large as they can be.
func (m *Matcher) band(pattern, text []rune, limit int) int {
	surplus := len(text) - len(pattern)
	margin := (limit-surplus)/2 + 2 // a swap looks just outside of its path
	m.edges = slices.Grow(m.edges[:0], len(text))[:len(text)]
	right, distance := 0, 0 // the last computed column, and its lowest cell
	for top := 0; top < len(pattern); top += wordSize {
		strip := pattern[top:min(top+wordSize, len(pattern))]
		diagonal := top + len(strip) + surplus
		for ; right < min(diagonal+margin, len(text)); right++ {
			m.edges[right] = 1 << gainBit
			distance++
		}
		left := max(0, top-margin)
		sweep := levenshteinStrip
		if m.Metric == Damerau {
			sweep = damerauStrip
		}
		mark(m.masks, strip)
		rises, falls := sweep(m.masks, text[left:right], m.edges[left:right])
		unmark(m.masks, strip)
		distance += climb(rises, falls, len(strip))

		atLeast := distance // becomes the cell on the result's diagonal
		for _, e := range m.edges[diagonal:right] {
			atLeast += int(e.bit(lossBit) - e.bit(gainBit))
		}
		if atLeast > limit {
			return limit + 1
		}
	}
	return distance
}

// levenshteinStrip is levenshteinColumn below the given edges, which it
// replaces with its own.
func levenshteinStrip(masks []uint64, text []rune, edges []edge) (rises, falls uint64) {
	rises = ^uint64(0)
	edges = edges[:len(text)]
	for j, c := range text {
		above := edges[j]
		match := masks[c] | falls
		level := spread(match|above.bit(lossBit), rises)
		gain, loss := falls|^(level|rises), level&rises
		edges[j] = edge(gain>>63<<gainBit | loss>>63<<lossBit)
		gain, loss = gain<<1|above.bit(gainBit), loss<<1|above.bit(lossBit)
		rises, falls = loss|^(match|gain), match&gain
	}
	return rises, falls
}

// damerauStrip is damerauColumn below the given edges, which it replaces with
// its own.
func damerauStrip(masks []uint64, text []rune, edges []edge) (rises, falls uint64) {
	rises = ^uint64(0)
	edges = edges[:len(text)]
	var lastMatch, lastRaised, open uint64
	for j, c := range text {
		above := edges[j]
		match := masks[c]
		starts := match & lastRaised
		ends := spread(starts<<1|above.bit(swapBit), rises)
		swaps := ends&lastMatch | open&(match<<1|above.bit(matchBit))
		level := spread(match|swaps|falls|above.bit(lossBit), rises)
		gain, loss := falls|^(level|rises), level&rises
		lastMatch, lastRaised = match, ^level
		edges[j] = edge(gain>>63<<gainBit | loss>>63<<lossBit | match>>63<<matchBit |
			lastRaised>>63<<raisedBit | (starts|ends&rises)>>63<<swapBit)
		gain, loss = gain<<1|above.bit(gainBit), loss<<1|above.bit(lossBit)
		rises, falls = loss|^(level|gain), level&gain
		open = open&gain | match&(lastRaised<<1|above.bit(raisedBit))
	}
	return rises, falls
}
