package main

import (
	"fmt"
	"math/bits"

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
)

// neon is ARMv8 with the dot-product extension. Go's assembler lacks most of its
// float instructions, so those are written as words, each with its name.
type neon struct {
	listing
	signature *gotypes.Signature
	constants map[string]vector
	loops     int
}

func (m *neon) name() string      { return "NEON" }
func (m *neon) lanes() int        { return 4 }
func (m *neon) floatShape() shape { return shape{strip, []int{tileRows}} }
func (m *neon) int8Shape() shape  { return shape{strip, []int{tileRows}} }
func (m *neon) assembly() string  { return "#include \"textflag.h\"\n" + m.text }

func (m *neon) begin(name, signature string) {
	var err error
	m.signature, err = gotypes.ParseSignature(signature)
	check(err)
	m.constants, m.loops = map[string]vector{}, 0
	m.text += fmt.Sprintf("\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, m.signature, m.signature.Bytes())
}

func (m *neon) end() {
	m.emit("RET")
	m.flush()
}

func (m *neon) fetch(place operand.Mem) scalar {
	r := new(virtual)
	m.emit("MOVD "+place.Asm()+", R%d", r)
	return r
}

func (m *neon) parameter(name string) gotypes.Component { return m.signature.Params().Lookup(name) }
func (m *neon) argument(name string) scalar             { return m.fetch(word(m.parameter(name))) }
func (m *neon) length(name string) scalar               { return m.fetch(address(m.parameter(name).Len())) }
func (m *neon) advance(p scalar, bytes int)             { m.emit("ADD $%d, R%d", bytes, p) }

func (m *neon) clone(p scalar) scalar {
	r := new(virtual)
	m.emit("MOVD R%d, R%d", p, r)
	return r
}

func (m *neon) advanceBy(p, n scalar, scale int) {
	m.emit("ADD R%d<<%d, R%d", n, bits.TrailingZeros(uint(scale)), p)
}

func (m *neon) repeat(count scalar, step int, body func()) {
	m.loops++
	label, start := m.loops, len(m.lines)
	m.emit("loop%d:", label)
	body()
	m.emit("SUBS $%d, R%d", step, count)
	m.emit("BGT loop%d", label)
	m.keepAlive(start)
}

func (m *neon) while(count scalar, step int, body func()) {
	m.loops++
	label, start := m.loops, len(m.lines)
	m.emit("loop%d:", label)
	m.emit("CMP $%d, R%d", step, count)
	m.emit("BLT done%d", label)
	body()
	m.emit("SUB $%d, R%d", step, count)
	m.emit("B loop%d", label)
	m.keepAlive(start)
	m.emit("done%d:", label)
}

func (m *neon) takeRows(p, stride scalar, scale, n int) (r rows) {
	for range n {
		r.at = append(r.at, m.clone(p))
		m.advanceBy(p, stride, scale)
	}
	r.pointers = r.at
	return r
}

// These do nothing, since no arm64 processor has been timed with them.
func (m *neon) prefetch(scalar, int)    {}
func (m *neon) prefetchTwo(_, _ scalar) {}

func (m *neon) register() vector { return &virtual{vector: true} }
func (m *neon) zero() vector     { return m.into("VMOVI $0, V%d.B16") }

// into returns a new register that one line has filled; it is the last operand.
func (m *neon) into(format string, operands ...any) vector {
	v := m.register()
	m.emit(format, append(operands, v)...)
	return v
}

// constant gives a register that is filled when the function starts.
func (m *neon) constant(pattern ...uint32) vector {
	lane := func(i int) uint64 { return uint64(pattern[i%len(pattern)]) }
	key := fmt.Sprintf("VMOVQ $%#x, $%#x, V%%d", lane(0)|lane(1)<<32, lane(2)|lane(3)<<32)
	if m.constants[key] == nil {
		m.constants[key] = m.register()
		m.hoist(key, m.constants[key])
	}
	return m.constants[key]
}

func (m *neon) floatArgument(name string) vector {
	return m.into("VDUP V%d.S[0], V%d.S4", m.into("FMOVS "+address(m.parameter(name)).Asm()+", F%d"))
}

func (m *neon) result(v vector) {
	m.emit("FMOVS F%d, "+address(m.signature.Results().At(0)).Asm(), v)
}

func (m *neon) load(p scalar, offset int) vector { return m.into("FMOVQ %d(R%d), F%d", offset, p) }

func (m *neon) operand(p scalar, offset int) vector { return m.load(p, offset) }

func (m *neon) broadcast(p scalar, offset int) vector {
	at := new(virtual)
	m.emit("ADD $%d, R%d, R%d", offset, p, at)
	return m.into("VLD1R (R%d), [V%d.S4]", at)
}

func (m *neon) store(v vector, p scalar, offset int) { m.emit("FMOVQ F%d, %d(R%d)", v, offset, p) }

func (m *neon) storeBytes(g group, p scalar) {
	const halves = "VUZP1 V%d.H8, V%d.H8, V%d.H8"
	m.store(m.into("VUZP1 V%d.B16, V%d.B16, V%d.B16", m.into(halves, g[3], g[2]), m.into(halves, g[1], g[0])), p, 0)
}

// neonWords gives each operation's name, and its encoding with registers 0.
var neonWords = map[op]struct {
	name string
	word uint32
}{
	add: {"fadd", 0x4e20d400}, sub: {"fsub", 0x4ea0d400}, mul: {"fmul", 0x6e20dc00}, div: {"fdiv", 0x6e20fc00},
	larger: {"fmax", 0x4e20f400}, smaller: {"fmin", 0x4ea0f400}, and: {"and", 0x4e201c00}, addInt: {"add", 0x4ea08400},
	sqrt: {"fsqrt", 0x6ea1f800}, toInt: {"fcvtns", 0x4e21a800}, toFloat: {"scvtf", 0x4e21d800}, toExponent: {"shl #23", 0x4f375400},
}

func (m *neon) apply(o op, dst vector, operands ...vector) {
	if o == move {
		m.emit("VMOV V%d.B16, V%d.B16", operands[0], dst)
		return
	}
	if o == smallerMagnitude {
		m.apply(smaller, dst, vectors{m}.magnitude(operands[:1])[0], operands[1])
		return
	}
	m.encode(neonWords[o].name, neonWords[o].word, append([]vector{dst}, operands...)...)
}

func (m *neon) mulAdd(a, b, c vector) vector {
	sum := m.register()
	m.apply(move, sum, c)
	m.accumulate(sum, a, b)
	return sum
}

func (m *neon) accumulate(sum, a, b vector) { m.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, sum) }
func (m *neon) deduct(sum, a, b vector)     { m.emit("VFMLS V%d.S4, V%d.S4, V%d.S4", b, a, sum) }

func (m *neon) swap(v vector, bit int) vector {
	if bit == 1 {
		return m.into("VREV64 V%d.S4, V%d.S4", v)
	}
	return m.into("VEXT $8, V%d.B16, V%d.B16, V%d.B16", v, v)
}

func (m *neon) exchange(a, b vector, bit int) (vector, vector) {
	operands := " V%d.S4, V%d.S4, V%d.S4"
	if bit == 2 {
		operands = " V%d.D2, V%d.D2, V%d.D2"
	}
	return m.into("VTRN1"+operands, b, a), m.into("VTRN2"+operands, b, a)
}

// int8Tile uses SDOT, which wants both sides signed, so it flips the top bit of
// the activations. One load holds four quads of a row.
func (m *neon) int8Tile(a rows, _ prefetcher) []group {
	sums, weights := vectors{m}.zeros(len(a.at), strip), m.argument("codes")
	m.repeat(m.argument("k"), 16, func() {
		codes := each(len(sums), func(i int) vector {
			return m.into("VEOR V%d.B16, V%d.B16, V%d.B16", m.constant(0x80808080), m.load(a.at[i], 0))
		})
		a.advance(m, 16)
		for q := range uint32(4) {
			for j := range strip / 4 {
				w := m.load(weights, int(q)*quad+16*j)
				for i := range sums {
					m.encode(fmt.Sprintf("sdot [%d]", q), 0x4f80e000|q&1<<21|q>>1<<11, sums[i][j], w, codes[i])
				}
			}
		}
		m.advance(weights, 4*quad)
	})
	return sums
}
