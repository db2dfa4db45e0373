package main

import (
	"math"
	"slices"
)

// Each function here describes the row operation of the same name; plain.go in the
// kernel package says what it computes.

// transpose turns a square of a vector's side at a time.
func transpose(m vectors) {
	n := m.lanes()
	for first := 0; first < panel; first += n {
		// The rows of a square are the next n of src, and its columns go to dst.
		dst, src, stride := m.argument("dst"), m.argument("src"), m.argument("stride")
		m.repeat(m.argument("rows"), n, func() {
			square := each(n, func(int) vector {
				v := m.load(src, 4*first)
				if first == 0 {
					prefetchNextHead(m, src, panel)
				}
				m.advanceBy(src, stride, 4)
				return v
			})
			for bit := 1; bit < n; bit *= 2 {
				for i := range square {
					if i&bit == 0 {
						square[i], square[i+bit] = m.exchange(square[i], square[i+bit], bit)
					}
				}
			}
			for i, v := range square {
				m.store(v, dst, 4*(first+i)*panel)
			}
			m.advance(dst, 4*n)
		})
	}
}

// weigh works down the columns, so it never has to combine the lanes of a vector.
func weigh(m vectors) {
	columns := m.floatShape().columns
	pass := func(body func(row scalar)) {
		row := m.argument("scores")
		m.repeat(m.argument("keys"), 1, func() {
			body(row)
			m.advance(row, 4*panel)
		})
	}
	peaks := m.loadN(m.argument("scores"), 0, columns)
	pass(func(row scalar) { m.update(larger, peaks, m.loadN(row, 0, columns)) })
	sums := m.zeros(1, columns)[0]
	pass(func(row scalar) {
		below := m.do(sub, m.loadN(row, 0, columns), peaks)
		powers := exp2(m, m.do(larger, below, m.number(-60)))
		m.write(powers, row, 0)
		m.update(add, sums, powers)
	})
	ones := m.do(move, slices.Repeat(m.number(1), len(sums)))
	m.write(m.do(div, ones, sums), m.argument("scales"), 0)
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

// gelu is max(x, 0) - t×Φ(-t) for t = |x|. The eighth root of Φ(-t) is smooth enough for
// a short polynomial. This one is a minimax fit, which is off by under 1.5e-6 in the result.
func gelu(m vectors) {
	const farthest = 5
	root := []float64{-0.000190942507, 0.00193962994, -0.00110812932, -0.0317216598, -0.0914909714, 0.91700345}
	m.sweep(m.length("x"), m.width(), m.arguments("x"), func(at []scalar) {
		m.readAhead(at[0], m.width())
		t := m.do(smallerMagnitude, m.read(at[0]), m.number(farthest))
		p := m.polynomial(t, root...)
		for range 3 {
			p = m.do(mul, p, p)
		}
		y := m.do(larger, m.read(at[0]), m.number(0))
		for i := range y {
			m.deduct(y[i], t[i], p[i])
		}
		m.write(y, at[0], 0)
	})
}

func addNorm(m vectors) {
	sum, squares := m.do(move, m.number(0)), m.do(move, m.number(0))
	m.sweep(m.length("x"), m.width(), m.arguments("x", "y"), func(at []scalar) {
		m.readAhead(at[0], m.width())
		m.readAhead(at[1], m.width())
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

// rotate transforms a block in registers. Where eight vectors do not hold one, it
// transforms each half and then joins them.
func rotate(m vectors) {
	const half = block / 2
	peak := m.do(move, m.number(0))
	m.sweep(m.length("src"), block, m.arguments("dst", "src", "factors"), func(at []scalar) {
		m.readAhead(at[1], block)
		transform := func(first, floats int) group {
			return hadamard(m, each(floats/m.lanes(), func(i int) vector {
				from := first + i*m.lanes()
				return m.do(mul, m.loadN(at[1], from, m.lanes()), group{m.operand(at[2], 4*from)})[0]
			}))
		}
		if 8*m.lanes() >= block {
			whole := transform(0, block)
			m.write(whole, at[0], 0)
			m.fold(largerMagnitude, peak, whole)
			return
		}
		m.write(transform(0, half), at[0], 0)
		for i, v := range transform(half, half) {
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
