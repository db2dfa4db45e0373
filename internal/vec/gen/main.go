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
)

// rowKind is what a kernel multiplies the code by.
type rowKind struct {
	perByte uint8 // values in each byte of a row
	ahead   int   // rows between the one being fetched and the one being multiplied
}

var (
	codes    = rowKind{perByte: 1, ahead: 4}
	sketches = rowKind{perByte: 2, ahead: 8}
)

func main() {
	ConstraintExpr("!purego")
	dots("dotsAVX2", codes, avx2)
	dots("dotsVNNI", codes, vnni)
	dots("sketchDotsAVX2", sketches, sketchAVX2)
	dots("sketchDotsVNNI", sketches, sketchVNNI)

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
	step  func(code, row Mem) // one line of the row, and as many values of the code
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

// sketchAVX2 adds four products of at most 15*127 in 16 bits, and two such sums.
func sketchAVX2(_, _ Register) product {
	ones, lowHalves, sum := YMM(), YMM(), YMM()
	VPCMPEQW(ones, ones, ones)
	VPSRLW(U8(15), ones, ones)
	pattern := GP32()
	MOVL(U32(0x0F0F0F0F), pattern)
	VMOVD(pattern, lowHalves.AsX())
	VPBROADCASTD(lowHalves.AsX(), lowHalves)
	return product{
		begin: func() { VPXOR(sum, sum, sum) },
		step: func(code, row Mem) {
			parts := []VecVirtual{YMM(), YMM()}
			for i, low := range parts {
				high := YMM()
				VMOVDQU(row.Offset(32*i), low)
				VPSRLW(U8(4), low, high)
				VPAND(lowHalves, low, low)
				VPAND(lowHalves, high, high)
				VPMADDUBSW(code.Offset(32*i), low, low)
				VPMADDUBSW(code.Offset(line+32*i), high, high)
				VPADDW(high, low, low)
			}
			VPADDW(parts[1], parts[0], parts[0])
			VPMADDWD(ones, parts[0], parts[0])
			VPADDD(parts[0], sum, sum)
		},
		end: func() VecVirtual { return sum },
	}
}

// sketchVNNI leaves the high halves where they are, and divides their sum by 16.
func sketchVNNI(_, _ Register) product {
	lowHalves, lowSum, highSum, pattern := ZMM(), ZMM(), ZMM(), GP32()
	MOVL(U32(0x0F0F0F0F), pattern)
	VPBROADCASTD(pattern, lowHalves)
	return product{
		begin: func() {
			VPXORD(lowSum, lowSum, lowSum)
			VPXORD(highSum, highSum, highSum)
		},
		step: func(code, row Mem) {
			low, high := ZMM(), ZMM()
			VMOVDQU32(row, high)
			VPANDD(high, lowHalves, low)
			VPXORD(low, high, high)
			VPDPBUSD(code, low, lowSum)
			VPDPBUSD(code.Offset(line), high, highSum)
		},
		end: func() VecVirtual {
			half := YMM()
			VPSRAD(U8(4), highSum, highSum)
			VPADDD(highSum, lowSum, lowSum)
			VEXTRACTI64X4(U8(1), lowSum, half)
			VPADDD(lowSum.AsY(), half, half)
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

func dots(name string, kind rowKind, setUp func(code, stride Register) product) {
	parameters := "code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32"
	if kind == sketches {
		parameters += ", offset int32"
	}
	TEXT(name, NOSPLIT, "func("+parameters+")")
	code, stride := Load(Param("code").Base(), GP64()), Load(Param("code").Len(), GP64())
	pages, scales := Load(Param("pages").Base(), GP64()), Load(Param("scales").Base(), GP64())
	rows, count := Load(Param("rows").Base(), GP64()), Load(Param("rows").Len(), GP64())
	out := Load(Param("out").Base(), GP64())
	scale := XMM()
	scaleArgument, _ := Param("scale").Resolve()
	VMOVSS(scaleArgument.Addr, scale)
	offset := XMM()
	if kind == sketches {
		SHRQ(U8(1), stride)
		VMOVD(Load(Param("offset"), GP32()), offset)
	}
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
	CMPQ(i, U8(kind.ahead))
	JLT(LabelRef("warm"))
	Label("warmed")
	XORQ(i, i)

	Comment("Multiply each row while fetching a later one.")
	Label("row")
	j, factor := GP64(), XMM()
	LEAQ(Mem{Base: i, Disp: kind.ahead}, j)
	CMPQ(j, count)
	CMOVQGE(i, j)
	later := locate(j, fetch)
	row := locate(i, func(m Mem) { VMULSS(m, scale, factor) })
	p.begin()
	eachLine("line", stride, func(at Register) {
		fetch(Mem{Base: later, Index: at, Scale: 1})
		p.step(Mem{Base: code, Index: at, Scale: kind.perByte}, Mem{Base: row, Index: at, Scale: 1})
	})
	sum := total(p.end())
	if kind == sketches {
		VPADDD(sum, sum, sum)
		VPADDD(offset, sum, sum)
	}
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
