// Command gen writes package vec's amd64 assembly. Run it with go generate.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	pageShift = 10 // as in vec.Table
	line      = 64 // bytes in a cache line, and in one step of a kernel
	ahead     = 4  // rows between the one being fetched and the one being multiplied
)

func main() {
	ConstraintExpr("!purego")
	dots("dotsAVX2", avx2)
	dots("dotsVNNI", vnni)

	TEXT("Prefetch", NOSPLIT, "func(p *uint32)")
	p := Load(Param("p"), GP64())
	PREFETCHT0(Mem{Base: p})
	PREFETCHT0(Mem{Base: p, Disp: line})
	RET()
	Generate()
}

// product is how one instruction set multiplies the code by a row.
type product struct {
	begin func()
	step  func(code, row Mem) // one line of each
	end   func() VecVirtual   // eight 32-bit sums
}

// avx2 has only an unsigned by signed multiply, so it moves the code's signs
// onto the row. Two products of at most 127*127 do not saturate 16 bits.
func avx2(_, _ Register) product {
	ones, sums := YMM(), []VecVirtual{YMM(), YMM()}
	VPCMPEQW(ones, ones, ones)
	VPSRLW(U8(15), ones, ones)
	return product{
		begin: func() {
			for _, sum := range sums {
				VPXOR(sum, sum, sum)
			}
		},
		step: func(code, row Mem) {
			for i, sum := range sums {
				c, r := YMM(), YMM()
				VMOVDQU(code.Offset(32*i), c)
				VMOVDQU(row.Offset(32*i), r)
				VPSIGNB(c, r, r)
				VPABSB(c, c)
				VPMADDUBSW(r, c, r)
				VPMADDWD(ones, r, r)
				VPADDD(r, sum, sum)
			}
		},
		end: func() VecVirtual {
			VPADDD(sums[1], sums[0], sums[0])
			return sums[0]
		},
	}
}

// vnni makes the row unsigned by adding 128, and starts each sum at minus 128
// times the sum of the code to make up for it.
func vnni(code, stride Register) product {
	bias, excess, start, sum, pattern := ZMM(), ZMM(), ZMM(), ZMM(), GP32()
	MOVL(U32(0x80808080), pattern)
	VPBROADCASTD(pattern, bias)
	VPXORD(excess, excess, excess)
	eachLine("excess", stride, func(at Register) { VPDPBUSD(Mem{Base: code, Index: at, Scale: 1}, bias, excess) })
	VPXORD(start, start, start)
	VPSUBD(excess, start, start)
	return product{
		begin: func() { VMOVDQA32(start, sum) },
		step: func(code, row Mem) {
			r := ZMM()
			VPXORD(row, bias, r)
			VPDPBUSD(code, r, sum)
		},
		end: func() VecVirtual {
			half := YMM()
			VEXTRACTI64X4(U8(1), sum, half)
			VPADDD(sum.AsY(), half, half)
			return half
		},
	}
}

func eachLine(label string, stride Register, body func(at Register)) {
	at := GP64()
	XORQ(at, at)
	Label(label)
	body(at)
	ADDQ(U8(line), at)
	CMPQ(at, stride)
	JLT(LabelRef(label))
}

func dots(name string, setUp func(code, stride Register) product) {
	TEXT(name, NOSPLIT, "func(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32)")
	code, stride := Load(Param("code").Base(), GP64()), Load(Param("code").Len(), GP64())
	pages, scales := Load(Param("pages").Base(), GP64()), Load(Param("scales").Base(), GP64())
	rows, count := Load(Param("rows").Base(), GP64()), Load(Param("rows").Len(), GP64())
	out := Load(Param("out").Base(), GP64())
	scale := XMM()
	scaleArgument, _ := Param("scale").Resolve()
	VMOVSS(scaleArgument.Addr, scale)
	p := setUp(code, stride)

	// locate returns the address of rows[i], and hands that of its scale to use.
	locate := func(i Register, use func(scale Mem)) Register {
		row, page := GP64(), GP64()
		MOVL(Mem{Base: rows, Index: i, Scale: 4}, row.As32())
		use(Mem{Base: scales, Index: row, Scale: 4})
		MOVQ(row, page)
		SHRQ(U8(pageShift), page)
		LEAQ(Mem{Base: page, Index: page, Scale: 2}, page) // a slice header is three words
		ANDQ(U32(1<<pageShift-1), row)
		IMULQ(stride, row)
		ADDQ(Mem{Base: pages, Index: page, Scale: 8}, row)
		return row
	}
	fetch := func(m Mem) { PREFETCHT0(m) }

	Comment("Start fetching the first rows.")
	i := GP64()
	XORQ(i, i)
	Label("warm")
	first := locate(i, fetch)
	eachLine("warmline", stride, func(at Register) { fetch(Mem{Base: first, Index: at, Scale: 1}) })
	INCQ(i)
	CMPQ(i, count)
	JGE(LabelRef("warmed"))
	CMPQ(i, U8(ahead))
	JLT(LabelRef("warm"))
	Label("warmed")
	XORQ(i, i)

	Comment("Multiply each row while fetching a later one.")
	Label("row")
	j, factor := GP64(), XMM()
	LEAQ(Mem{Base: i, Disp: ahead}, j)
	CMPQ(j, count)
	CMOVQGE(i, j)
	later := locate(j, fetch)
	row := locate(i, func(m Mem) { VMULSS(m, scale, factor) })
	p.begin()
	eachLine("line", stride, func(at Register) {
		fetch(Mem{Base: later, Index: at, Scale: 1})
		p.step(Mem{Base: code, Index: at, Scale: 1}, Mem{Base: row, Index: at, Scale: 1})
	})
	sum := total(p.end())
	VCVTDQ2PS(sum, sum)
	VMULSS(factor, sum, sum)
	VMOVSS(sum, Mem{Base: out, Index: i, Scale: 4})
	INCQ(i)
	CMPQ(i, count)
	JLT(LabelRef("row"))
	VZEROUPPER()
	RET()
}

// total adds eight 32-bit lanes into the lowest.
func total(sums VecVirtual) VecVirtual {
	sum, other := XMM(), XMM()
	VEXTRACTI128(U8(1), sums, sum)
	VPADDD(sums.AsX(), sum, sum)
	for _, shuffle := range []U8{0x4E, 0xB1} {
		VPSHUFD(shuffle, sum, other)
		VPADDD(other, sum, sum)
	}
	return sum
}
