package main

import "github.com/mmcloughlin/avo/operand"

// quad is the size of four rows of a strip.
const quad = 4 * strip

func (m *x86) int8Shape() shape {
	switch {
	case m.wide() && m.vnni:
		return shape{4 * strip, []int{6, 4, 2}}
	case m.wide():
		return shape{2 * strip, []int{8, 4}}
	case m.vnni:
		return shape{strip, []int{6, 4, 2}}
	}
	return shape{strip, []int{4}}
}

// int8Tile multiplies the codes as they are, since x86 wants one side unsigned. Each
// column's sums start from the value that makes up for that.
func (m *x86) int8Tile(a rows, ahead prefetcher) []group {
	const unroll = 4 // quads
	columns := m.int8Shape().columns
	sums, starts := make([]group, len(a.at)), m.argument("columns")
	for i := range sums {
		sums[i] = each(columns/m.n, func(j int) vector { return m.load(starts, columnOffset(m, j, columnStart)) })
	}
	strips := m.takeStrips(columns / strip)
	weights := func(q, j int) operand.Mem { return memory(strips.at[j*m.n/strip], q*quad+4*(j*m.n%strip)) }
	var ones operand.Op
	if !m.vnni {
		ones = m.into(m.VMOVUPS, m.data([]uint32{1<<16 | 1}))
	}
	m.repeat(m.argument("k"), 4*unroll, func() {
		for q := 0; q < unroll; q += 2 {
			if m.vnni {
				m.addQuad(sums, a, q, weights)
				m.addQuad(sums, a, q+1, weights)
			} else {
				m.addTwoQuads(sums, a, q, weights, ones)
			}
		}
		a.advance(m, 4*unroll)
		strips.advance(m, unroll*quad)
		ahead.after(m, 4*unroll*columns)
	})
	return sums
}

// takeStrips returns the first n strips of the weights.
func (m *x86) takeStrips(n int) rows {
	first := m.argument("codes")
	if n == 1 {
		return rows{at: []scalar{first}, pointers: []scalar{first}}
	}
	return m.takeRows(first, m.argument("k"), strip, n)
}

// addQuad adds the products of quad q to the sums, with VNNI.
func (m *x86) addQuad(sums []group, a rows, q int, weights func(q, j int) operand.Mem) {
	w := each(len(sums[0]), func(j int) vector { return m.into(m.VMOVUPS, weights(q, j)) })
	for i, row := range sums {
		codes := m.broadcast(a.at[i], 4*q)
		for j, sum := range row {
			m.VPDPBUSD(x(w[j]), x(codes), x(sum))
		}
	}
}

// addTwoQuads does without VNNI, for a tile two vectors wide. It adds the 16-bit products
// of quads q and q+1 before widening them, which the kernel package's groupLimit makes
// safe. AVX2 needs all its registers for this, with one vector of weights left in memory.
func (m *x86) addTwoQuads(sums []group, a rows, q int, weights func(q, j int) operand.Mem, ones operand.Op) {
	left0 := m.into(m.VMOVUPS, weights(q, 0))
	right0 := m.into(m.VMOVUPS, weights(q, 1))
	left1 := m.into(m.VMOVUPS, weights(q+1, 0))
	var right1 operand.Op = weights(q+1, 1)
	if m.wide() {
		right1 = m.into(m.VMOVUPS, right1)
	}
	for i, row := range sums {
		first, second := x(m.broadcast(a.at[i], 4*q)), x(m.broadcast(a.at[i], 4*q+4))
		left := m.into(m.VPMADDUBSW, left0, first)
		m.VPMADDUBSW(right0, first, first)
		m.VPADDW(m.into(m.VPMADDUBSW, left1, second), left, left)
		m.VPMADDUBSW(right1, second, second)
		m.VPADDW(second, first, first)
		for j, products := range []operand.Op{left, first} {
			m.VPMADDWD(ones, products, products)
			m.VPADDD(products, x(row[j]), x(row[j]))
		}
	}
}
