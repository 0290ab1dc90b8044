// Command sums writes the AVX2 loops of the vector functions.
package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	unroll        = 4    // independent accumulators per sum, to hide the latency of a multiply-add
	prefetchAhead = 1024 // bytes; rows follow each other in memory, so this reaches into the next one
	cacheLine     = 64
)

// A precision is the instructions for one width of lane.
type precision struct {
	lanes       int
	multiplyAdd func(...operand.Op)
	add, sub    func(...operand.Op)
}

var (
	single = precision{8, build.VFMADD231PS, build.VADDPS, build.VSUBPS}
	double = precision{4, build.VFMADD231PD, build.VADDPD, build.VSUBPD}
)

// A loop adds the terms that step makes of two registers to one sum per result.
type loop struct {
	name    string
	results []string
	step    func(p precision, a, b reg.VecVirtual, sums []reg.VecVirtual)
}

var loops = []loop{
	{"dot", []string{"ab"}, func(p precision, a, b reg.VecVirtual, sums []reg.VecVirtual) {
		p.multiplyAdd(a, b, sums[0])
	}},
	{"squaredDistance", []string{"sum"}, func(p precision, a, b reg.VecVirtual, sums []reg.VecVirtual) {
		p.sub(b, a, a)
		p.multiplyAdd(a, a, sums[0])
	}},
	{"products", []string{"ab", "aa", "bb"}, func(p precision, a, b reg.VecVirtual, sums []reg.VecVirtual) {
		p.multiplyAdd(a, b, sums[0])
		p.multiplyAdd(a, a, sums[1])
		p.multiplyAdd(b, b, sums[2])
	}},
}

func main() {
	build.ConstraintExpr("amd64,!purego")
	for _, l := range loops {
		l.emit(single, 32, 32)
		l.emit(double, 32, 64)
		l.emit(double, 64, 64)
	}
	build.Generate()
}

// An input is a slice parameter that is being read.
type input struct {
	at   reg.Register
	size int // of an element, in bytes
}

// load reads the nth register's worth of elements, widening them if need be.
func (in input) load(p precision, n int) reg.VecVirtual {
	offset := n * p.lanes * in.size
	if offset%cacheLine == 0 {
		build.PREFETCHT0(operand.Mem{Base: in.at, Disp: offset + prefetchAhead})
	}
	from, to := operand.Mem{Base: in.at, Disp: offset}, build.YMM()
	if p.lanes*in.size < int(to.Size()) {
		build.VCVTPS2PD(from, to)
	} else {
		build.VMOVUPS(from, to)
	}
	return to
}

func (l loop) emit(p precision, aBits, bBits int) {
	build.TEXT(fmt.Sprintf("%s%dx%d", l.name, aBits, bBits), attr.NOSPLIT,
		fmt.Sprintf("func(a []float%d, b []float%d) (%s float64)", aBits, bBits, strings.Join(l.results, ", ")))
	build.Pragma("noescape")
	a := input{build.Load(build.Param("a").Base(), build.GP64()), aBits / 8}
	b := input{build.Load(build.Param("b").Base(), build.GP64()), bBits / 8}
	left := build.Load(build.Param("a").Len(), build.GP64())

	var sums [unroll][]reg.VecVirtual
	for i := range sums {
		for range l.results {
			sum := build.YMM()
			build.VXORPS(sum, sum, sum)
			sums[i] = append(sums[i], sum)
		}
	}
	for _, registers := range []int{unroll, 1} {
		top, end := fmt.Sprint("by", registers), fmt.Sprint("after", registers)
		elements := registers * p.lanes
		build.Label(top)
		build.CMPQ(left, operand.U32(elements))
		build.JL(operand.LabelRef(end))
		for i := range registers {
			l.step(p, a.load(p, i), b.load(p, i), sums[i])
		}
		build.ADDQ(operand.U32(elements*a.size), a.at)
		build.ADDQ(operand.U32(elements*b.size), b.at)
		build.SUBQ(operand.U32(elements), left)
		build.JMP(operand.LabelRef(top))
		build.Label(end)
	}
	totals := make([]reg.Register, len(l.results))
	for r := range totals {
		for _, other := range sums[1:] {
			p.add(other[r], sums[0][r], sums[0][r])
		}
		totals[r] = addLanes(p, sums[0][r])
	}
	build.VZEROUPPER()
	for r, name := range l.results {
		build.Store(totals[r], build.Return(name))
	}
	build.RET()
}

// addLanes returns a register whose first lane is the total of sum's, as a float64.
func addLanes(p precision, sum reg.VecVirtual) reg.Register {
	low, high := sum.AsX(), build.XMM()
	if p.lanes == single.lanes {
		build.VEXTRACTF128(operand.U8(1), sum, high)
		build.VADDPS(high, low, low)
		build.VCVTPS2PD(low, sum)
	}
	build.VEXTRACTF128(operand.U8(1), sum, high)
	build.VADDPD(high, low, low)
	build.VHADDPD(low, low, low)
	return low
}
