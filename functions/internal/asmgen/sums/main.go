// Command sums writes the AVX2 loops of the vector functions.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	unroll        = 4    // independent accumulators per sum, to hide the latency of a multiply-add
	prefetchAhead = 1024 // bytes; rows follow each other in memory, so this reaches into the next one
	cacheLine     = 64
	sliceLength   = 8 // the offset of the length in a slice header
	sliceSize     = 24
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

// A loop adds the terms that step makes of two registers to its sums.
type loop struct {
	name   string
	result string // the Go type that holds a row's sums
	sums   int
	step   func(p precision, a, b reg.VecVirtual, sums []reg.VecVirtual)
}

var loops = []loop{
	{"dot", "float64", 1, func(p precision, a, b reg.VecVirtual, sums []reg.VecVirtual) {
		p.multiplyAdd(a, b, sums[0])
	}},
	{"squaredDistance", "float64", 1, func(p precision, a, b reg.VecVirtual, sums []reg.VecVirtual) {
		p.sub(b, a, a)
		p.multiplyAdd(a, a, sums[0])
	}},
	{"products", "[3]float64", 3, func(p precision, a, b reg.VecVirtual, sums []reg.VecVirtual) {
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

// An input is a parameter with one vector for each row.
type input struct {
	row, at reg.Register // the current vector's slice header, and its next element
	size    int          // of an element, in bytes
}

func newInput(name string, bits int) input {
	return input{build.Load(build.Param(name).Base(), build.GP64()), build.GP64(), bits / 8}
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

// loadOne reads one element, and sets the other lanes to zero.
func (in input) loadOne(p precision, _ int) reg.VecVirtual {
	from, to := operand.Mem{Base: in.at}, build.YMM()
	if in.size == 8 {
		build.VMOVSD(from, to.AsX())
		return to
	}
	build.VMOVSS(from, to.AsX())
	if p.lanes == double.lanes {
		build.VCVTPS2PD(to.AsX(), to)
	}
	return to
}

func (l loop) emit(p precision, aBits, bBits int) {
	build.TEXT(fmt.Sprintf("%s%dx%d", l.name, aBits, bBits), attr.NOSPLIT,
		fmt.Sprintf("func(out []%s, a [][]float%d, b [][]float%d)", l.result, aBits, bBits))
	build.Pragma("noescape")
	out := build.Load(build.Param("out").Base(), build.GP64())
	rows := build.Load(build.Param("out").Len(), build.GP64())
	for _, name := range []string{"a", "b"} {
		lower(rows, build.Load(build.Param(name).Len(), build.GP64()))
	}
	a, b := newInput("a", aBits), newInput("b", bBits)

	build.Label("nextRow")
	build.DECQ(rows)
	build.JL(operand.LabelRef("done"))
	left := build.GP64()
	build.MOVQ(operand.Mem{Base: a.row, Disp: sliceLength}, left)
	lower(left, operand.Mem{Base: b.row, Disp: sliceLength})
	for _, in := range []input{a, b} {
		build.MOVQ(operand.Mem{Base: in.row}, in.at)
		build.ADDQ(operand.U8(sliceSize), in.row)
	}
	for i, total := range l.emitRow(p, a, b, left) {
		build.VMOVSD(addLanes(p, total), operand.Mem{Base: out, Disp: 8 * i})
	}
	build.ADDQ(operand.U8(8*l.sums), out)
	build.JMP(operand.LabelRef("nextRow"))

	build.Label("done")
	build.VZEROUPPER()
	build.RET()
}

// lower sets x to the lesser of x and bound.
func lower(x reg.Register, bound operand.Op) {
	build.CMPQ(x, bound)
	build.CMOVQGT(bound, x)
}

// emitRow returns registers whose lanes add up to the sums over left elements.
func (l loop) emitRow(p precision, a, b input, left reg.Register) []reg.VecVirtual {
	var sums [unroll][]reg.VecVirtual
	for i := range sums {
		for range l.sums {
			sum := build.YMM()
			build.VXORPS(sum, sum, sum)
			sums[i] = append(sums[i], sum)
		}
	}
	for _, stride := range []struct {
		registers, elements int
		load                func(input, precision, int) reg.VecVirtual
	}{{unroll, unroll * p.lanes, input.load}, {1, p.lanes, input.load}, {1, 1, input.loadOne}} {
		top, end := fmt.Sprint("by", stride.elements), fmt.Sprint("after", stride.elements)
		build.Label(top)
		build.CMPQ(left, operand.U32(stride.elements))
		build.JL(operand.LabelRef(end))
		for i := range stride.registers {
			l.step(p, stride.load(a, p, i), stride.load(b, p, i), sums[i])
		}
		build.ADDQ(operand.U32(stride.elements*a.size), a.at)
		build.ADDQ(operand.U32(stride.elements*b.size), b.at)
		build.SUBQ(operand.U32(stride.elements), left)
		build.JMP(operand.LabelRef(top))
		build.Label(end)
	}
	for half := unroll / 2; half > 0; half /= 2 {
		for i := range half {
			for k, sum := range sums[i] {
				p.add(sums[half+i][k], sum, sum)
			}
		}
	}
	return sums[0]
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
