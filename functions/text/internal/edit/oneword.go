package edit

import (
	"math"
	"math/bits"
)

// A char is a character of an ASCII string or of a decoded one.
type char interface{ byte | rune }

// oneWord returns the limited distance for a pattern of at most 64 characters
// whose length is within limit of the text's.
func oneWord[C char](metric Metric, masks []uint64, pattern, text []C, limit int) int {
	mark(masks, pattern)
	distance := 0
	if columns := firstLook(limit); columns < len(text) {
		distance = corner(metric, masks, columns+len(pattern)-len(text), text[:columns])
	}
	if distance <= limit {
		distance = corner(metric, masks, len(pattern), text)
	}
	unmark(masks, pattern)
	return capped(distance, limit)
}

// capped is min(distance, limit+1) without the overflow.
func capped(distance, limit int) int { return min(distance-1, limit) + 1 }

// firstLook returns the number of columns after which unrelated strings are
// likely to have passed a small limit. Values never fall along a diagonal, so
// the cell there on the result's diagonal can settle the matter.
func firstLook(limit int) int {
	if limit > 5 {
		return math.MaxInt
	}
	return limit + 3
}

func mark[C char](masks []uint64, pattern []C) {
	row := uint64(1)
	for _, c := range pattern {
		masks[c] |= row
		row <<= 1
	}
}

func unmark[C char](masks []uint64, pattern []C) {
	for _, c := range pattern {
		masks[c] = 0
	}
}

// corner returns the distance between text and the pattern's first rows.
func corner[C char](metric Metric, masks []uint64, rows int, text []C) int {
	var rises, falls uint64
	if metric == Damerau {
		rises, falls = damerauColumn(masks, text)
	} else {
		rises, falls = levenshteinColumn(masks, text)
	}
	return len(text) + climb(rises, falls, rows)
}

// climb returns how much a column grows over its first rows.
func climb(rises, falls uint64, rows int) int {
	used := uint64(1)<<uint(rows) - 1
	return bits.OnesCount64(rises&used) - bits.OnesCount64(falls&used)
}

// spread extends each bit of from through the run of through that it is in,
// and one bit beyond.
func spread(from, through uint64) uint64 {
	return ((from&through + through) ^ through) | from
}

// levenshteinColumn returns the table's last column, by Myers's recurrence.
func levenshteinColumn[C char](masks []uint64, text []C) (rises, falls uint64) {
	rises = ^uint64(0)
	for _, c := range text {
		match := masks[c] | falls
		level := spread(match, rises) // cells equal to their upper left neighbour
		noGain := ((level | rises) ^ falls) << 1
		loss := (level & rises) << 1
		rises, falls = loss|noGain&^match, match&^noGain
	}
	return rises, falls
}

// damerauColumn is levenshteinColumn with swaps.
//
// A swap only pays when characters lie between the swapped pair in at most one
// of the strings. It then makes a cell equal to its upper left neighbour
// exactly when the table rose on the diagonal where the pair starts and at
// every step over the gap. For a gap in the pattern that is a run of rises in
// the previous column; for a gap in the text it is a run of gains along a row,
// which open follows from column to column.
func damerauColumn[C char](masks []uint64, text []C) (rises, falls uint64) {
	rises = ^uint64(0)
	var lastMatch, lastRaised, open uint64
	for _, c := range text {
		match := masks[c]
		swaps := spread((match&lastRaised)<<1, rises)&lastMatch | open&(match<<1)
		level := spread(match|swaps|falls, rises)
		gain := ^(((level | rises) ^ falls) << 1)
		loss := (level & rises) << 1
		rises, falls = loss|^(level|gain), level&gain
		lastMatch, lastRaised = match, ^level
		open = open&gain | match&(lastRaised<<1)
	}
	return rises, falls
}
