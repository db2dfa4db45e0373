package main

import "math"

// Each function here describes the kernel of the same name; plain.go in the
// kernel package says what it computes.

func floatColumns(m machine) int { return max(strip, 2*m.lanes()) }

// mulFloat keeps a tile of sums in registers while it runs down a panel.
func mulFloat(m vectors) {
	const unroll = 4
	c, a, columns := m.argument("c"), m.argument("a"), floatColumns(m)
	m.repeat(m.argument("rows"), tileRows, func() {
		var sums [tileRows]group
		var rows [tileRows]scalar
		bias, lda := m.argument("bias"), m.argument("lda")
		for i := range sums {
			sums[i], rows[i] = m.loadN(bias, 0, columns), m.clone(a)
			m.advanceBy(a, lda, 4)
		}
		b := m.argument("b")
		m.repeat(m.argument("k"), unroll, func() {
			for p := range unroll {
				weights := m.loadN(b, p*panel, columns)
				for i, row := range rows {
					x := m.broadcast(row, 4*p)
					for j, w := range weights {
						m.accumulate(sums[i][j], x, w)
					}
				}
			}
			for _, row := range rows {
				m.advance(row, 4*unroll)
			}
			m.advance(b, 4*unroll*panel)
		})
		ldc := m.argument("ldc")
		for _, sum := range sums {
			m.write(sum, c, 0)
			m.advanceBy(c, ldc, 4)
		}
	})
}

// mulInt8 turns each tile of the machine's integer sums into floats.
func mulInt8(m vectors) {
	c, a, k, steps := m.argument("c"), m.argument("a"), m.argument("k"), m.argument("steps")
	ahead := m.argument("codes")
	for range m.int8Columns() / 8 {
		m.advanceBy(ahead, k, 8)
	}
	m.repeat(m.length("steps"), tileRows, func() {
		sums, centred := m.int8Tile(a, k, m.argument("codes"), ahead)
		columns, ldc := m.argument("columns"), m.argument("ldc")
		for i, row := range sums {
			step := group{m.broadcast(steps, 4*i)}
			for j := range row {
				first := j * m.lanes()
				value := func(kind int) group { return m.loadN(columns, (first/strip*3+kind)*strip+first%strip, m.lanes()) }
				x := m.do(toFloat, row[j:j+1])
				if !centred {
					x = m.do(sub, x, value(2))
				}
				m.write(m.fma(m.do(mul, x, value(0)), step, value(1)), c, first)
			}
			m.advanceBy(c, ldc, 4)
		}
		m.advanceBy(a, k, tileRows)
		m.advance(steps, 4*tileRows)
	})
}

func softmax(m vectors) {
	x, width := m.argument("x"), m.argument("width")
	pass := func(body func(p scalar)) {
		m.sweep(width, m.width(), []scalar{x}, func(at []scalar) { body(at[0]) })
	}
	m.repeat(m.length("x"), width, func() {
		peak, sum := m.loadN(x, 0, m.lanes()), m.do(move, m.number(0))
		pass(func(p scalar) { m.fold(larger, peak, m.read(p)) })
		top := m.across(larger, peak)
		pass(func(p scalar) {
			powers := exp2(m, m.do(larger, m.do(sub, m.read(p), top), m.number(-60)))
			m.write(powers, p, 0)
			m.fold(add, sum, powers)
		})
		share := m.do(div, m.do(move, m.number(1)), m.across(add, sum))
		pass(func(p scalar) { m.write(m.do(mul, m.read(p), share), p, 0) })
		m.advanceBy(x, width, 4)
	})
}

// exp2 adds x's nearest integer to the exponent of a Taylor series for the rest,
// whose relative error is under 2e-7.
func exp2(m vectors, x group) group {
	series := []float64{1}
	for n := 1.0; n <= 6; n++ {
		series = append([]float64{series[0] * math.Ln2 / n}, series...)
	}
	whole := m.do(toInt, x)
	rest := m.do(sub, x, m.do(toFloat, whole))
	return m.do(addInt, m.polynomial(rest, series...), m.do(toExponent, whole))
}

// gelu is max(x, 0) - t×erfc(t/√2)/2 for t = |x|, with erfc as one over the 16th
// power of a polynomial (Abramowitz and Stegun 7.1.28; error under 3e-7).
func gelu(m vectors) {
	erfc := []float64{0.0000430638, 0.0002765672, 0.0001520143, 0.0092705272, 0.0422820123, 0.0705230784, 1}
	for i := range erfc { // take in the √2 and the half
		erfc[i] *= math.Pow(2, 1.0/16-float64(len(erfc)-1-i)/2)
	}
	m.sweep(m.length("x"), m.width(), m.arguments("x"), func(at []scalar) {
		t := m.do(smaller, m.magnitude(m.read(at[0])), m.number(8))
		p := m.polynomial(t, erfc...)
		for range 4 {
			p = m.do(mul, p, p)
		}
		tail := m.do(div, t, p)
		m.write(m.do(sub, m.do(larger, m.read(at[0]), m.number(0)), tail), at[0], 0)
	})
}

func addNorm(m vectors) {
	sum, squares := m.do(move, m.number(0)), m.do(move, m.number(0))
	m.sweep(m.length("x"), m.width(), m.arguments("x", "y"), func(at []scalar) {
		x := m.do(add, m.read(at[0]), m.read(at[1]))
		m.write(x, at[0], 0)
		m.fold(add, sum, x)
		m.fold(add, squares, m.do(mul, x, x))
	})
	share := group{m.floatArgument("share")}
	mean := m.do(mul, m.across(add, sum), share)
	variance := m.do(sub, m.do(mul, m.across(add, squares), share), m.do(mul, mean, mean))
	variance = m.do(add, m.do(larger, variance, m.number(0)), group{m.floatArgument("epsilon")})
	factor := m.do(div, m.do(move, m.number(1)), m.do(sqrt, variance))
	m.sweep(m.length("x"), m.width(), m.arguments("x", "gain", "bias"), func(at []scalar) {
		x := m.do(mul, m.do(sub, m.read(at[0]), mean), factor)
		m.write(m.fma(x, m.read(at[1]), m.read(at[2])), at[0], 0)
	})
}

// rotate transforms each half of a block in registers, where AVX2 has room for
// no more, and then joins the halves.
func rotate(m vectors) {
	const half = block / 2
	peak := m.do(move, m.number(0))
	m.sweep(m.length("src"), block, m.arguments("dst", "src", "factors"), func(at []scalar) {
		transform := func(first int) group {
			return hadamard(m, each(half/m.lanes(), func(i int) vector {
				from := first + i*m.lanes()
				return m.do(mul, m.loadN(at[1], from, m.lanes()), m.loadN(at[2], from, m.lanes()))[0]
			}))
		}
		m.write(transform(0), at[0], 0)
		for i, v := range transform(half) {
			low, high := m.loadN(at[0], i*m.lanes(), m.lanes()), group{v}
			m.write(m.do(add, low, high), at[0], i*m.lanes())
			m.write(m.do(sub, low, high), at[0], half+i*m.lanes())
			m.fold(larger, peak, m.do(add, m.magnitude(low), m.magnitude(high)))
		}
	})
	m.result(m.across(larger, peak)[0])
}

func hadamard(m vectors, g group) group {
	for bit := 1; bit < m.lanes(); bit *= 2 {
		signs := make([]uint32, 2*bit)
		for i := range signs {
			signs[i] = math.Float32bits(float32(1 - 2*(i/bit)))
		}
		for i, v := range g {
			g[i] = m.swap(v, bit)
			m.accumulate(g[i], v, m.constant(signs...))
		}
	}
	for bit := 1; bit < len(g); bit *= 2 {
		for i := range g {
			if i&bit == 0 {
				a, b := group{g[i]}, group{g[i+bit]}
				g[i], g[i+bit] = m.do(add, a, b)[0], m.do(sub, a, b)[0]
			}
		}
	}
	return g
}

func round(m vectors) {
	dst, factor := m.argument("dst"), group{m.floatArgument("factor")}
	m.sweep(m.length("src"), m.width(), m.arguments("src"), func(at []scalar) {
		m.storeBytes(m.do(toInt, m.fma(m.read(at[0]), factor, m.number(128))), dst)
		m.advance(dst, m.width())
	})
}
