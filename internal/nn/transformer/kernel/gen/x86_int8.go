package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// quad is the size of four rows of a strip.
const quad = 4 * strip

func (m *x86) int8Columns() int {
	if m.wide() {
		return 4 * strip
	}
	return strip
}

func (m *x86) int8Tile(a, k, weights, ahead scalar) (sums [tileRows]group, centred bool) {
	for i := range sums {
		sums[i] = each(m.int8Columns()/m.n, func(int) vector {
			v := x(m.register())
			m.VXORPS(v, v, v)
			return v
		})
	}
	var rows [tileRows]scalar
	for i := range rows {
		if i == 0 {
			rows[i] = m.clone(a)
		} else {
			rows[i] = m.clone(rows[i-1])
			m.advanceBy(rows[i], k, 1)
		}
	}
	if m.wide() {
		m.sumVNNI(sums, rows, k, weights, ahead)
	} else {
		m.sumAVX2(sums, rows, k, weights, ahead)
	}
	return sums, false
}

// prefetch fetches a third as many cache lines as a loop reads. A short query is
// three tiles, so the next columns arrive evenly while these are worked on, and
// not all at once when they are wanted.
func (m *x86) prefetch(ahead scalar, read int) {
	lines := (read + 2) / 3
	for i := range lines {
		m.PREFETCHT1(memory(ahead, i*quad))
	}
	m.advance(ahead, lines*quad)
}

// sumVNNI runs down four strips at once.
func (m *x86) sumVNNI(sums [tileRows]group, rows [tileRows]scalar, k, weights, ahead scalar) {
	const unroll = 4
	stride, third := m.clone(k).(reg.Register), m.clone(weights)
	m.SHLQ(operand.U8(4), stride)
	m.advanceBy(third, stride, 2)
	strips := []operand.Mem{memory(weights, 0), memory(weights, 0).Idx(stride, 1), memory(third, 0), memory(third, 0).Idx(stride, 1)}
	m.repeat(m.clone(k), 4*unroll, func() {
		for q := range unroll {
			w := each(len(strips), func(j int) vector { return m.into(m.VMOVUPS, strips[j].Offset(q*quad)) })
			for i, row := range rows {
				codes := m.broadcast(row, 4*q)
				for j := range w {
					m.VPDPBUSD(x(w[j]), x(codes), x(sums[i][j]))
				}
			}
		}
		for _, row := range rows {
			m.advance(row, 4*unroll)
		}
		m.advance(weights, unroll*quad)
		m.advance(third, unroll*quad)
		m.prefetch(ahead, unroll*len(strips))
	})
}

// sumAVX2 adds the 16-bit products of two quads before widening them, which the
// kernel package's groupLimit makes safe. It needs all sixteen registers, with
// one vector of weights left in memory.
func (m *x86) sumAVX2(sums [tileRows]group, rows [tileRows]scalar, k, weights, ahead scalar) {
	const unroll = 4
	ones := m.into(m.VMOVUPS, x(m.constant(1<<16|1)))
	m.repeat(m.clone(k), 8*unroll, func() {
		for q := 0; q < 2*unroll; q += 2 {
			at := q * quad
			left0, right0, left1 := m.load(weights, at), m.load(weights, at+quad/2), m.load(weights, at+quad)
			right1 := memory(weights, at+quad+quad/2)
			for i, row := range rows {
				first, second := x(m.broadcast(row, 4*q)), x(m.broadcast(row, 4*q+4))
				left := m.into(m.VPMADDUBSW, x(left0), first)
				m.VPMADDUBSW(x(right0), first, first)
				m.VPADDW(m.into(m.VPMADDUBSW, x(left1), second), left, left)
				m.VPMADDUBSW(right1, second, second)
				m.VPADDW(second, first, first)
				for j, products := range []operand.Op{left, first} {
					m.VPMADDWD(ones, products, products)
					m.VPADDD(products, x(sums[i][j]), x(sums[i][j]))
				}
			}
		}
		for _, row := range rows {
			m.advance(row, 8*unroll)
		}
		m.advance(weights, 2*unroll*quad)
		m.prefetch(ahead, 2*unroll)
	})
}
