// Package edit computes edit distances over Unicode characters, 64 cells of
// the distance table at a time, in memory linear in the input.
//
// One string is the pattern and labels the table's rows; the other is the text
// and labels its columns. Neighbouring cells differ by at most one, so a column
// is held as two words that mark where it rises and where it falls.
package edit

//go:generate go run -C ../../../internal/asmgen ./edit -pkg edit -out ../../text/internal/edit/avx2_amd64.s -stubs ../../text/internal/edit/avx2_amd64.go

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"
)

// wordSize is the number of pattern characters that one machine word covers.
const wordSize = 64

// A Metric says which edits count as one step.
type Metric uint8

const (
	// Levenshtein counts insertions, deletions and substitutions.
	Levenshtein Metric = iota
	// Damerau also counts swaps of neighbours, and lets later edits put
	// characters between the swapped ones.
	Damerau
)

// A Matcher holds the buffers that distances are computed in. Its zero value
// is ready to use. It is not safe for concurrent use.
type Matcher struct {
	// Metric may change only while no pair waits for Flush.
	Metric Metric

	// masks[c] has bit i set when row i is the character c. It covers every
	// character decoded so far, and is all zero between calls.
	masks         []uint64
	pattern, text []rune
	edges         []edge
	lanes         lanes
}

// Compare sets *result to the distance between a and b, or to limit+1 if the
// distance is greater than limit, which must not be negative. It may wait with
// that until the next Flush, so as to work on several pairs at once. For
// strings that are not UTF-8 the value means nothing.
func (m *Matcher) Compare(a, b string, limit int, result *int64) {
	if len(a) < len(b) {
		a, b = b, a
	}
	if useLanes && len(a) <= wordSize && len(b) > 0 {
		m.enqueue(a, b, limit, result)
		return
	}
	*result = int64(m.distance(a, b, limit))
}

// distance is Compare for one pair, without vector instructions.
func (m *Matcher) distance(a, b string, limit int) int {
	a, b = trimCommon(a, b)
	rows, columns := Length(a), Length(b)
	if rows < columns {
		a, b, rows, columns = b, a, columns, rows
	}
	switch {
	case rows-columns > limit:
		return limit + 1
	case columns == 0:
		return rows
	case rows > wordSize: // the pattern is the longer string if that fits in a word
		a, b, rows, columns = b, a, columns, rows
	}
	if rows <= wordSize && rows == len(a) && columns == len(b) {
		m.cover(math.MaxUint8)
		return oneWord(m.Metric, m.masks, []byte(a), []byte(b), limit)
	}
	m.pattern, m.text = m.decode(m.pattern, a), m.decode(m.text, b)
	switch {
	case len(m.pattern) != rows || len(m.text) != columns: // not UTF-8
		return 0
	case rows <= wordSize:
		return oneWord(m.Metric, m.masks, m.pattern, m.text, limit)
	}
	return m.manyWords(m.pattern, m.text, limit)
}

// decode returns the characters of s, in buf if they fit, and makes m.masks
// cover them.
func (m *Matcher) decode(buf []rune, s string) []rune {
	if cap(buf) < len(s) {
		buf = make([]rune, max(len(s), 2*cap(buf)))
	}
	buf = buf[:len(s)]
	n, all := 0, rune(0)
	for _, c := range s {
		buf[n] = c
		all |= c
		n++
	}
	m.cover(all)
	return buf[:n]
}

// cover makes m.masks long enough for every character up to c.
func (m *Matcher) cover(c rune) {
	if int(c) >= len(m.masks) {
		m.growMasks(c)
	}
}

func (m *Matcher) growMasks(c rune) {
	if size := min(1<<bits.Len32(uint32(c)), int(utf8.MaxRune)+1); size > len(m.masks) {
		m.masks = append(make([]uint64, 0, size), m.masks...)[:size]
	}
}

// trimCommon drops the characters that a and b share at either end, which
// changes neither distance.
func trimCommon(a, b string) (string, string) {
	n := min(len(a), len(b))
	head := 0
	for head < n && a[head] == b[head] {
		head++
	}
	for head > 0 && head < n && !utf8.RuneStart(a[head]) {
		head--
	}
	tail := 0
	for tail < n-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(a[len(a)-tail]) {
		tail--
	}
	return a[head : len(a)-tail], b[head : len(b)-tail]
}

// Length returns the number of characters in s, which must be UTF-8.
func Length(s string) int {
	continuations := func(word uint64) int { return bits.OnesCount64(word &^ (word << 1) & 0x8080808080808080) }
	n := len(s)
	if n < 8 {
		var word uint64
		for i := range n {
			word = word<<8 | uint64(s[i])
		}
		return n - continuations(word)
	}
	n -= continuations(binary.LittleEndian.Uint64([]byte(s[n-8:])) >> (64 - n%8*8))
	for ; len(s) >= 8; s = s[8:] {
		n -= continuations(binary.LittleEndian.Uint64([]byte(s)))
	}
	return n
}
