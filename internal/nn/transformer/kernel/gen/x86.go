package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is AVX2 with 8 lanes, or AVX-512 with 16.
type x86 struct {
	*build.Context
	n, loops  int
	constants map[string]operand.Mem
}

func (m *x86) wide() bool { return m.n == 16 }
func (m *x86) lanes() int { return m.n }

func (m *x86) name() string {
	if m.wide() {
		return "AVX512"
	}
	return "AVX2"
}

func (m *x86) begin(name, signature string) {
	if m.Context == nil {
		m.Context, m.constants = build.NewContext(), map[string]operand.Mem{}
	}
	m.Function(name)
	m.Attributes(attr.NOSPLIT)
	m.SignatureExpr(signature)
	m.loops = 0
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
	return body
}

func x(v any) operand.Op { return v.(operand.Op) }

func memory(p scalar, offset int) operand.Mem {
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

func (m *x86) repeat(count scalar, step any, body func()) {
	m.loops++
	label := fmt.Sprint("loop", m.loops)
	m.Label(label)
	body()
	if n, ok := step.(int); ok {
		step = operand.U32(n)
	}
	m.SUBQ(x(step), x(count))
	m.JG(operand.LabelRef(label))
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

// constant gives a memory operand, since AVX2 has no registers to spare.
func (m *x86) constant(pattern ...uint32) vector {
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

func (m *x86) broadcast(p scalar, offset int) vector {
	return m.into(m.VBROADCASTSS, memory(p, offset))
}

func (m *x86) store(v vector, p scalar, offset int) { m.VMOVUPS(x(v), memory(p, offset)) }

func (m *x86) storeBytes(g group, p scalar) {
	if m.wide() {
		for i, v := range g {
			m.VPMOVUSDB(x(v), memory(p, i*m.n))
		}
		return
	}
	// Packing works within each half of a register; the permutation undoes that.
	packed := m.into(m.VPACKUSWB, m.into(m.VPACKSSDW, x(g[3]), x(g[2])), m.into(m.VPACKSSDW, x(g[1]), x(g[0])))
	order := m.into(m.VMOVUPS, x(m.constant(0, 4, 1, 5, 2, 6, 3, 7)))
	m.store(m.into(m.VPERMD, packed, order), p, 0)
}

func (m *x86) apply(o op, dst vector, operands ...vector) {
	instruction := map[op]func(...operand.Op){
		add: m.VADDPS, sub: m.VSUBPS, mul: m.VMULPS, div: m.VDIVPS, larger: m.VMAXPS, smaller: m.VMINPS,
		and: m.VANDPS, addInt: m.VPADDD, move: m.VMOVUPS, sqrt: m.VSQRTPS,
		toInt: m.VCVTPS2DQ, toFloat: m.VCVTDQ2PS, toExponent: m.VPSLLD,
	}[o]
	switch {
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
