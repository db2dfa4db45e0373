package main

// Each function here describes the matrix product of the same name; plain.go in
// the kernel package says what it computes.

// shape is the tile of sums that a product keeps in registers.
type shape struct {
	columns int
	// heights are the numbers of rows that there is code for, the tallest first.
	// Between them they make up any multiple of tileRows.
	heights []int
}

// eachTile calls tile for each height, for as long as that many rows are left.
func eachTile(m vectors, s shape, rows scalar, tile func(height int)) {
	for _, height := range s.heights {
		m.while(rows, height, func() { tile(height) })
	}
}

// prefetcher asks for the weights of the next call while this one works.
type prefetcher struct{ next, pace scalar }

func newPrefetcher(m vectors, weights string) prefetcher {
	p := prefetcher{next: m.argument(weights), pace: m.argument("pace")}
	m.advanceBy(p.next, m.argument("ahead"), 1)
	return p
}

// after prefetches once for every two cache lines of weights that a loop has read.
func (p prefetcher) after(m machine, bytesRead int) {
	for range bytesRead / (4 * cacheLine) {
		m.prefetchTwo(p.next, p.pace)
	}
}

// accumulateTile adds one value from each row, times the weights, to that row's sums.
func accumulateTile(m vectors, sums []group, weights group, value func(row int) vector) {
	for i, row := range sums {
		x := value(i)
		for j, w := range weights {
			m.accumulate(row[j], x, w)
		}
	}
}

// mulFloat keeps a tile of sums in registers while it runs down a panel.
func mulFloat(m vectors) {
	const unroll = 4
	s := m.floatShape()
	c, a, ahead := m.argument("c"), m.argument("a"), newPrefetcher(m, "b")
	eachTile(m, s, m.argument("rows"), func(height int) {
		sums, bias := make([]group, height), m.argument("bias")
		for i := range sums {
			sums[i] = m.loadN(bias, 0, s.columns)
		}
		rows, b := m.takeRows(a, m.argument("lda"), 4, height), m.argument("b")
		m.repeat(m.argument("k"), unroll, func() {
			for p := range unroll {
				weights := m.loadN(b, p*panel, s.columns)
				accumulateTile(m, sums, weights, func(i int) vector { return m.broadcast(rows.at[i], 4*p) })
			}
			rows.advance(m, 4*unroll)
			m.advance(b, 4*unroll*panel)
			ahead.after(m, 4*unroll*s.columns)
		})
		ldc := m.argument("ldc")
		for _, sum := range sums {
			m.write(sum, c, 0)
			m.advanceBy(c, ldc, 4)
		}
	})
}

// mix is mulFloat for a left side that is a panel of columns, and a right side that
// is read where it lies.
func mix(m vectors) {
	s := m.floatShape()
	c, weights, scales := m.argument("c"), m.argument("weights"), m.argument("scales")
	eachTile(m, s, m.length("scales"), func(height int) {
		sums := m.zeros(height, s.columns)
		key, values, ldv := m.clone(weights), m.argument("values"), m.argument("ldv")
		m.repeat(m.argument("keys"), 1, func() {
			value := m.loadN(values, 0, s.columns)
			prefetchNextHead(m, values, s.columns)
			accumulateTile(m, sums, value, func(i int) vector { return m.broadcast(key, 4*i) })
			m.advance(key, 4*panel)
			m.advanceBy(values, ldv, 4)
		})
		ldc := m.argument("ldc")
		for i, sum := range sums {
			m.write(m.do(mul, sum, group{m.broadcast(scales, 4*i)}), c, 0)
			m.advanceBy(c, ldc, 4)
		}
		m.advance(weights, 4*height)
		m.advance(scales, 4*height)
	})
}

// prefetchNextHead asks for the floats that lie a panel after those just read. Each
// token's row is on another page, so the processor would not.
func prefetchNextHead(m machine, p scalar, floats int) {
	for offset := 0; offset < 4*floats; offset += cacheLine {
		m.prefetch(p, 4*panel+offset)
	}
}

// The arrays of an int8 matrix's columns, in the order in which a strip keeps them.
const (
	columnStep = iota
	columnBias
	columnStart
	columnValues
)

// columnOffset returns where one of those arrays has the j-th vector of a tile's columns.
func columnOffset(m machine, j, array int) int {
	first := j * m.lanes()
	return 4 * ((first/strip*columnValues+array)*strip + first%strip)
}

// mulInt8 turns each tile of the machine's integer sums into floats.
func mulInt8(m vectors) {
	c, a, steps := m.argument("c"), m.argument("a"), m.argument("steps")
	ahead := newPrefetcher(m, "codes")
	eachTile(m, m.int8Shape(), m.length("steps"), func(height int) {
		sums := m.int8Tile(m.takeRows(a, m.argument("k"), 1, height), ahead)
		columns, ldc := m.argument("columns"), m.argument("ldc")
		for i, row := range sums {
			step := group{m.broadcast(steps, 4*i)}
			for j := range row {
				column := func(array int) group { return group{m.operand(columns, columnOffset(m, j, array))} }
				x := m.do(mul, m.do(toFloat, row[j:j+1]), column(columnStep))
				m.write(m.fma(x, step, column(columnBias)), c, j*m.lanes())
			}
			m.advanceBy(c, ldc, 4)
		}
		m.advance(steps, 4*height)
	})
}
