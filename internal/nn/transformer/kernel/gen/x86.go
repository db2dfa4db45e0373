package main

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is AVX2 with 8 lanes, or AVX-512 with 16. Either may have VNNI, the
// instruction that multiplies bytes into 32-bit sums.
type x86 struct {
	*build.Context
	n, loops  int
	vnni      bool
	constants map[string]operand.Mem
	// held are the constants that AVX-512 loads when this function starts.
	held map[string]vector
}

func (m *x86) wide() bool { return m.n == 16 }
func (m *x86) lanes() int { return m.n }

func (m *x86) name() string {
	switch {
	case m.wide() && m.vnni:
		return "AVX512VNNI"
	case m.wide():
		return "AVX512"
	case m.vnni:
		return "AVXVNNI"
	}
	return "AVX2"
}

// floatShape takes three quarters of the registers for sums.
func (m *x86) floatShape() shape {
	if m.wide() {
		return shape{2 * m.n, []int{12, 8, 4}}
	}
	return shape{2 * m.n, []int{6, 4, 2}}
}

func (m *x86) begin(name, signature string) {
	if m.Context == nil {
		m.Context, m.constants = build.NewContext(), map[string]operand.Mem{}
	}
	m.Function(name)
	m.Attributes(attr.NOSPLIT)
	m.SignatureExpr(signature)
	m.loops, m.held = 0, map[string]vector{}
}

func (m *x86) end() {
	m.VZEROUPPER()
	m.RET()
}

func (m *x86) assembly() string {
	file, err := m.Result()
	check(err)
	check(pass.Compile.Execute(file))
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	check(err)
	_, body, _ := strings.Cut(string(text), "\n\n") // drop avo's own header
	if m.vnni && !m.wide() {
		return withVEX(body)
	}
	return body
}

func x(v any) operand.Op { return v.(operand.Op) }

func memory(p scalar, offset int) operand.Mem {
	if address, ok := p.(operand.Mem); ok {
		return address.Offset(offset)
	}
	return operand.Mem{Base: p.(reg.Register), Disp: offset}
}

func address(c gotypes.Component) operand.Mem {
	basic, err := c.Resolve()
	check(err)
	return basic.Addr
}

// word returns the place of an integer, or of a slice's address.
func word(c gotypes.Component) operand.Mem {
	if basic, err := c.Resolve(); err == nil {
		return basic.Addr
	}
	return address(c.Base())
}

func (m *x86) copyOf(source operand.Op) scalar {
	r := m.GP64()
	m.MOVQ(source, r)
	return r
}

func (m *x86) argument(name string) scalar { return m.copyOf(word(m.Param(name))) }
func (m *x86) length(name string) scalar   { return m.copyOf(address(m.Param(name).Len())) }
func (m *x86) clone(p scalar) scalar       { return m.copyOf(x(p)) }
func (m *x86) advance(p scalar, bytes int) { m.ADDQ(operand.U32(bytes), x(p)) }

func (m *x86) advanceBy(p, n scalar, scale int) {
	m.LEAQ(memory(p, 0).Idx(n.(reg.Register), uint8(scale)), x(p))
}

func (m *x86) newLabel(kind string) string {
	m.loops++
	return fmt.Sprint(kind, m.loops)
}

func (m *x86) repeat(count scalar, step int, body func()) {
	loop := m.newLabel("loop")
	m.Label(loop)
	body()
	m.SUBQ(operand.U32(step), x(count))
	m.JG(operand.LabelRef(loop))
}

func (m *x86) while(count scalar, step int, body func()) {
	loop, done := m.newLabel("loop"), m.newLabel("done")
	m.Label(loop)
	m.CMPQ(x(count), operand.U32(step))
	m.JL(operand.LabelRef(done))
	body()
	m.SUBQ(operand.U32(step), x(count))
	m.JMP(operand.LabelRef(loop))
	m.Label(done)
}

// takeRows reaches three rows from each pointer, or twelve would use up the registers.
func (m *x86) takeRows(p, stride scalar, scale, n int) (r rows) {
	if scale > 1 {
		m.SHLQ(operand.U8(bits.TrailingZeros(uint(scale))), x(stride))
	}
	var at operand.Mem
	for i := range n {
		if i%3 == 0 {
			r.pointers = append(r.pointers, m.clone(p))
			at = memory(r.pointers[i/3], 0)
			r.at = append(r.at, at)
		} else {
			r.at = append(r.at, at.Idx(stride.(reg.Register), uint8(i%3)))
		}
		m.ADDQ(x(stride), x(p))
	}
	return r
}

func (m *x86) prefetch(p scalar, offset int) { m.PREFETCHT0(memory(p, offset)) }

func (m *x86) prefetchTwo(p, pace scalar) {
	m.PREFETCHT1(memory(p, 0))
	m.PREFETCHT1(memory(p, 0).Idx(pace.(reg.Register), 1))
	m.advanceBy(p, pace, 2)
}

func (m *x86) zero() vector {
	v := x(m.register())
	m.VXORPS(v, v, v)
	return v
}

func (m *x86) register() vector {
	if m.wide() {
		return m.ZMM()
	}
	return m.YMM()
}

// into returns a new register that one instruction has filled.
func (m *x86) into(instruction func(...operand.Op), operands ...operand.Op) operand.Op {
	dst := x(m.register())
	instruction(append(operands, dst)...)
	return dst
}

// constant gives AVX2, which has no registers to spare, a memory operand. AVX-512
// would often find that split between two cache lines, and gets a register.
func (m *x86) constant(pattern ...uint32) vector {
	if !m.wide() {
		return m.data(pattern)
	}
	key := fmt.Sprint(pattern)
	if m.held[key] == nil {
		m.held[key] = m.into(m.VMOVUPS, m.data(pattern))
		m.hoist()
	}
	return m.held[key]
}

// hoist moves the last instruction to the start of the function.
func (m *x86) hoist() {
	file, err := m.Result()
	check(err)
	functions := file.Functions()
	f := functions[len(functions)-1]
	last := len(f.Nodes) - 1
	f.Nodes = slices.Concat(f.Nodes[last:], f.Nodes[:last])
}

func (m *x86) data(pattern []uint32) operand.Mem {
	key := fmt.Sprint(pattern)
	if _, ok := m.constants[key]; !ok {
		m.constants[key] = m.StaticGlobal(fmt.Sprint("constant", len(m.constants)))
		m.DataAttributes(attr.RODATA | attr.NOPTR)
		for i := 0; i < m.n; i += 2 {
			m.AppendDatum(operand.U64(uint64(pattern[i%len(pattern)]) | uint64(pattern[(i+1)%len(pattern)])<<32))
		}
	}
	return m.constants[key]
}

func (m *x86) floatArgument(name string) vector {
	return m.into(m.VBROADCASTSS, address(m.Param(name)))
}

func (m *x86) result(v vector) { m.VMOVSS(v.(reg.VecVirtual).AsX(), address(m.ReturnIndex(0))) }

func (m *x86) load(p scalar, offset int) vector { return m.into(m.VMOVUPS, memory(p, offset)) }

func (m *x86) operand(p scalar, offset int) vector { return memory(p, offset) }

func (m *x86) broadcast(p scalar, offset int) vector {
	return m.into(m.VBROADCASTSS, memory(p, offset))
}

func (m *x86) store(v vector, p scalar, offset int) { m.VMOVUPS(x(v), memory(p, offset)) }

func (m *x86) storeBytes(g group, p scalar) {
	// Packing works within each 128 bits of a register; the permutation undoes that.
	packed := m.into(m.VPACKUSWB, m.into(m.VPACKSSDW, x(g[3]), x(g[2])), m.into(m.VPACKSSDW, x(g[1]), x(g[0])))
	places := make([]uint32, m.n)
	for i := range places {
		places[i] = uint32(i%(m.n/4)*4 + i/(m.n/4))
	}
	order := m.into(m.VMOVUPS, x(m.constant(places...)))
	m.store(m.into(m.VPERMD, packed, order), p, 0)
}

func (m *x86) apply(o op, dst vector, operands ...vector) {
	instruction := map[op]func(...operand.Op){
		add: m.VADDPS, sub: m.VSUBPS, mul: m.VMULPS, div: m.VDIVPS, larger: m.VMAXPS, smaller: m.VMINPS,
		and: m.VANDPS, addInt: m.VPADDD, move: m.VMOVUPS, sqrt: m.VSQRTPS,
		toInt: m.VCVTPS2DQ, toFloat: m.VCVTDQ2PS, toExponent: m.VPSLLD,
	}[o]
	switch {
	case o == largerMagnitude:
		m.VRANGEPS(operand.U8(0b10_11), x(operands[1]), x(operands[0]), x(dst))
	case o == smallerMagnitude && m.wide():
		m.VRANGEPS(operand.U8(0b10_10), x(operands[1]), x(operands[0]), x(dst))
	case o == smallerMagnitude:
		m.apply(smaller, dst, vectors{m}.magnitude(operands[:1])[0], operands[1])
	case o == toExponent:
		instruction(operand.U8(23), x(operands[0]), x(dst))
	case len(operands) == 1:
		instruction(x(operands[0]), x(dst))
	default:
		instruction(x(operands[1]), x(operands[0]), x(dst))
	}
}

func (m *x86) mulAdd(a, b, c vector) vector {
	m.VFMADD213PS(x(c), x(b), x(a))
	return a
}

func (m *x86) accumulate(sum, a, b vector) { m.VFMADD231PS(x(b), x(a), x(sum)) }
func (m *x86) deduct(sum, a, b vector)     { m.VFNMADD231PS(x(b), x(a), x(sum)) }

func (m *x86) swap(v vector, bit int) vector {
	const neighbours, pairs = operand.U8(0b10_11_00_01), operand.U8(0b01_00_11_10)
	switch {
	case bit == 1:
		return m.into(m.VPERMILPS, neighbours, x(v))
	case bit == 2:
		return m.into(m.VPERMILPS, pairs, x(v))
	case !m.wide():
		dst := m.YMM()
		m.VPERM2F128(operand.U8(1), x(v), x(v), dst)
		return dst
	case bit == 4:
		return m.into(m.VSHUFF32X4, neighbours, x(v), x(v))
	}
	return m.into(m.VSHUFF32X4, pairs, x(v), x(v))
}

func (m *x86) exchange(a, b vector, bit int) (vector, vector) {
	switch {
	case bit == 2:
		return m.into(m.VUNPCKLPD, x(b), x(a)), m.into(m.VUNPCKHPD, x(b), x(a))
	case m.wide():
		// An index of n or more picks from b.
		var low, high []uint32
		for lane := range m.n {
			from := lane&^bit + lane&bit/bit*m.n
			low, high = append(low, uint32(from)), append(high, uint32(from+bit))
		}
		first := m.into(m.VMOVAPS, x(a))
		m.VPERMT2PS(x(b), x(m.constant(low...)), first)
		m.VPERMT2PS(x(b), x(m.constant(high...)), x(a))
		return first, a
	case bit == 4:
		low, high := m.YMM(), m.YMM()
		m.VPERM2F128(operand.U8(0x20), x(b), x(a), low)
		m.VPERM2F128(operand.U8(0x31), x(b), x(a), high)
		return low, high
	}
	const oddLanes = operand.U8(0b10101010)
	low, high := m.into(m.VMOVSLDUP, x(b)), m.into(m.VMOVSHDUP, x(a))
	m.VBLENDPS(oddLanes, low, x(a), low)
	m.VBLENDPS(oddLanes, x(b), high, high)
	return low, high
}
