// Command edit writes the AVX2 code that compares four pairs of short strings
// at once. The recurrences are those of oneword.go in the package that it
// writes for, and are explained there.
package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	pageSize   = 4096
	windowSize = 64 // bytes of a string that two registers hold
	columnSize = 32 // bytes of one word for each of four lanes
)

func main() {
	build.ConstraintExpr("amd64,!purego")
	findMatches()
	recurrence("levenshteinLanes", levenshtein)
	recurrence("damerauLanes", damerau)
	build.Generate()
}

// A window is 64 bytes of memory that contain a string.
type window struct {
	data, size reg.Register // the string
	low, high  reg.VecVirtual
	inside     reg.GPVirtual // one bit for each byte of the string
	starts     reg.GPVirtual // the bits of those that start a character
}

// loadWindow reads from the string's start or, if that would touch another
// page, up to its end. Either way it stays in pages that the string is in.
func loadWindow(name string, lastContinuation reg.VecVirtual) window {
	w := window{
		data: build.Load(build.Param(name).Base(), build.GP64()),
		size: build.Load(build.Param(name).Len(), build.GP64()),
		low:  build.YMM(), high: build.YMM(), inside: build.GP64(),
	}
	from, scratch := build.GP64(), build.GP64()
	build.MOVQ(w.data, from)
	build.MOVQ(operand.I32(-1), w.inside)
	build.BZHIQ(w.size, w.inside, w.inside)
	build.MOVQ(w.data, scratch)
	build.ANDQ(operand.U32(pageSize-1), scratch)
	build.CMPQ(scratch, operand.U32(pageSize-windowSize))
	build.JLE(operand.LabelRef(name + "Load"))
	build.MOVQ(operand.U32(windowSize), scratch)
	build.SUBQ(w.size, scratch)
	build.SUBQ(scratch, from)
	build.SHLXQ(scratch, w.inside, w.inside)
	build.Label(name + "Load")
	build.VMOVDQU(operand.Mem{Base: from}, w.low)
	build.VMOVDQU(operand.Mem{Base: from, Disp: windowSize / 2}, w.high)
	w.starts = w.compare(build.VPCMPGTB, lastContinuation)
	build.ANDQ(w.inside, w.starts)
	return w
}

// compare returns one bit for each byte of the window.
func (w window) compare(instruction func(...operand.Op), with reg.VecVirtual) reg.GPVirtual {
	low, high, bytes := build.GP64(), build.GP64(), build.YMM()
	instruction(with, w.low, bytes)
	build.VPMOVMSKB(bytes, low.As32())
	instruction(with, w.high, bytes)
	build.VPMOVMSKB(bytes, high.As32())
	build.SHLQ(operand.U8(32), high)
	build.ORQ(high, low)
	return low
}

func findMatches() {
	build.TEXT("findMatches", attr.NOSPLIT, "func(pattern, text string, limit int, stop uint64, lane *uint64) (rows, columns int)")
	build.Doc(
		"findMatches counts the characters of two strings of 1 to 64 bytes. If the",
		"counts are within limit of each other, it writes which rows match each of",
		"text's characters to the words that follow lane, four apart. If stop has",
		"bit n set, it does so for the first n characters only. It may overwrite *lane.",
	)
	build.Pragma("noescape")
	lastContinuation, scratch := build.YMM(), build.GP64()
	build.MOVQ(operand.U32(0xBF), scratch) // as signed bytes, all that start a character are greater
	build.VMOVQ(scratch, lastContinuation.AsX())
	build.VPBROADCASTB(lastContinuation.AsX(), lastContinuation)

	pattern := loadWindow("pattern", lastContinuation)
	ends, rows := build.GP64(), build.GP64() // the bytes that no continuation byte follows
	build.ANDNQ(pattern.inside, pattern.starts, ends)
	build.SHRQ(operand.U8(1), ends)
	build.ANDNQ(pattern.inside, ends, ends)
	build.POPCNTQ(ends, rows)
	build.Store(rows, build.Return("rows"))

	text := loadWindow("text", lastContinuation)
	columns := build.GP64()
	build.PEXTQ(text.inside, text.starts, text.starts)
	build.POPCNTQ(text.starts, columns)
	build.Store(columns, build.Return("columns"))

	build.SUBQ(columns, rows)
	build.MOVQ(rows, scratch)
	build.NEGQ(scratch)
	build.CMOVQGT(scratch, rows)
	build.CMPQ(rows, build.Load(build.Param("limit"), build.GP64()))
	build.JG(operand.LabelRef("done"))

	end := build.Load(build.Param("stop"), build.GP64())
	build.PDEPQ(text.starts, end, end)
	build.TZCNTQ(end, end)
	build.CMPQ(end, text.size)
	build.CMOVQGT(text.size, end)
	build.ADDQ(text.data, end)
	lane := build.Load(build.Param("lane"), build.GP64())
	matched := build.GP64() // where the bytes of the current character have matched so far
	build.XORQ(matched, matched)

	build.Label("nextByte")
	current, isStart := build.YMM(), build.GP64()
	build.VPBROADCASTB(operand.Mem{Base: text.data}, current)
	equal := pattern.compare(build.VPCMPEQB, current)
	build.XORQ(isStart, isStart)
	build.SHRQ(operand.U8(1), text.starts)
	build.SBBQ(operand.U8(0), isStart)
	build.ADDQ(matched, matched)
	build.ORQ(isStart, matched)
	build.ANDQ(equal, matched)
	build.ANDQ(operand.U8(columnSize), isStart)
	build.ADDQ(isStart, lane)
	build.PEXTQ(ends, matched, equal)
	build.MOVQ(equal, operand.Mem{Base: lane})
	build.INCQ(text.data)
	build.CMPQ(text.data, end)
	build.JCS(operand.LabelRef("nextByte"))

	build.Label("done")
	build.VZEROUPPER()
	build.RET()
}

// A word is one uint64 in each of four lanes.
type word = reg.VecVirtual

func apply(instruction func(x, y, result operand.Op), x, y word) word {
	result := build.YMM()
	instruction(x, y, result)
	return result
}

func and(x, y word) word    { return apply(build.VPAND, x, y) }
func andNot(x, y word) word { return apply(build.VPANDN, x, y) }
func or(x, y word) word     { return apply(build.VPOR, x, y) }
func xor(x, y word) word    { return apply(build.VPXOR, x, y) }
func add(x, y word) word    { return apply(func(x, y, sum operand.Op) { build.VPADDQ(x, y, sum) }, x, y) }
func shift(x word) word     { return add(x, x) }

func spread(from, through word) word {
	return or(xor(add(and(from, through), through), through), from)
}

func zeros() word {
	result := build.YMM()
	build.VPXOR(result, result, result)
	return result
}

func ones() word {
	result := build.YMM()
	build.VPCMPEQD(result, result, result)
	return result
}

// A step turns rises and falls into the next column.
type step func(match, rises, falls word)

func levenshtein() step {
	return func(match, rises, falls word) {
		match = or(match, falls)
		level := spread(match, rises)
		noGain, loss := shift(xor(or(level, rises), falls)), shift(and(level, rises))
		build.VPOR(loss, andNot(noGain, match), rises)
		build.VPANDN(match, noGain, falls)
	}
}

func damerau() step {
	lastMatch, lastLevel, open := zeros(), ones(), zeros()
	all := ones()
	return func(match, rises, falls word) {
		inPattern := and(spread(shift(andNot(match, lastLevel)), rises), lastMatch)
		level := spread(or(or(or(match, falls), and(open, shift(match))), inPattern), rises)
		noGain, loss := shift(xor(or(level, rises), falls)), shift(and(level, rises))
		build.VPOR(loss, andNot(noGain, level), rises)
		build.VPANDN(level, noGain, falls)
		build.VPOR(andNot(open, noGain), and(match, shift(xor(level, all))), open)
		build.VMOVDQA(match, lastMatch)
		build.VMOVDQA(level, lastLevel)
	}
}

func recurrence(name string, start func() step) {
	build.TEXT(name, attr.NOSPLIT, "func(matches, rises, falls *[65][4]uint64, columns int)")
	build.Doc(name + " fills rises and falls from matches, at 1 to columns, which is 1 to 64.")
	build.Pragma("noescape")
	offset := build.GP64()
	array := func(name string) operand.Mem {
		return operand.Mem{Base: build.Load(build.Param(name), build.GP64()), Index: offset, Scale: 1, Disp: columnSize}
	}
	matches, allRises, allFalls := array("matches"), array("rises"), array("falls")
	left := build.Load(build.Param("columns"), build.GP64())
	rises, falls, next := ones(), zeros(), start()
	build.XORQ(offset, offset)

	build.Label("nextColumn")
	match := build.YMM()
	build.VMOVDQU(matches, match)
	next(match, rises, falls)
	build.VMOVDQU(rises, allRises)
	build.VMOVDQU(falls, allFalls)
	build.ADDQ(operand.U8(columnSize), offset)
	build.DECQ(left)
	build.JG(operand.LabelRef("nextColumn"))
	build.VZEROUPPER()
	build.RET()
}
