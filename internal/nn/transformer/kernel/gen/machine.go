package main

import (
	"math"
	"slices"
)

// These repeat the kernel package's layout, which its tests hold them to.
const (
	tileRows = 4
	panel    = 32
	block    = 128
	strip    = 16
)

const cacheLine = 64

// Operands are whatever a machine makes them.
type (
	scalar any // a general register, or an address made of them
	vector any // a vector register, or a constant
)

// op is a lane-wise operation.
type op int

const (
	add op = iota
	sub
	mul
	div
	larger
	smaller
	and
	addInt
	smallerMagnitude // of a and of b, which is not negative
	largerMagnitude  // only for a machine with 16 lanes
	// These take one operand.
	move
	sqrt
	toInt // to the nearest
	toFloat
	toExponent // shift an integer into a float's exponent
)

// machine is what a processor must offer. Offsets are in bytes. A constant may
// only be an operation's last operand.
type machine interface {
	name() string
	lanes() int
	begin(name, signature string)
	end()
	assembly() string

	// argument loads an integer, or a slice's address.
	argument(name string) scalar
	length(name string) scalar
	clone(p scalar) scalar
	advance(p scalar, bytes int)
	advanceBy(p, n scalar, scale int)
	// repeat runs body, takes step (an int or a scalar) from count, and goes on
	// while it is positive.
	repeat(count scalar, step int, body func())
	// while runs body, and takes step from count, for as long as count is at least step.
	while(count scalar, step int, body func())
	// takeRows returns the first n rows at p, which are stride×scale bytes apart,
	// and moves p past them. It may overwrite stride.
	takeRows(p, stride scalar, scale, n int) rows
	// prefetch asks for a cache line that will be read very soon.
	prefetch(p scalar, offset int)
	// prefetchTwo asks for the cache lines at p and p+pace, and moves p past them.
	prefetchTwo(p, pace scalar)

	register() vector
	zero() vector
	// constant repeats a pattern across the lanes.
	constant(pattern ...uint32) vector
	floatArgument(name string) vector
	result(v vector)
	load(p scalar, offset int) vector
	// operand is load for a value that is used once, as an operation's last operand.
	operand(p scalar, offset int) vector
	broadcast(p scalar, offset int) vector
	store(v vector, p scalar, offset int)
	// storeBytes narrows a group's integers, which are 0 to 255.
	storeBytes(g group, p scalar)

	apply(o op, dst vector, operands ...vector)
	// mulAdd returns a×b + c, and may overwrite a.
	mulAdd(a, b, c vector) vector
	// accumulate adds a×b to sum, and deduct takes it away.
	accumulate(sum, a, b vector)
	deduct(sum, a, b vector)
	// swap exchanges lanes whose numbers differ in the given bit.
	swap(v vector, bit int) vector
	// exchange swaps the lanes of a whose numbers have the given bit with the lanes
	// of b whose numbers lack it. It may overwrite both.
	exchange(a, b vector, bit int) (vector, vector)

	floatShape() shape
	int8Shape() shape
	// int8Tile returns the 32-bit sums of some rows of codes, each less 128, times
	// the weights. It reads the other arguments of mulInt8 itself.
	int8Tile(a rows, ahead prefetcher) []group
}

// rows are the rows of a tile, which a loop reads side by side.
type rows struct {
	at       []scalar // the address of each
	pointers []scalar // the registers that those are made of
}

func (r rows) advance(m machine, bytes int) {
	for _, p := range r.pointers {
		m.advance(p, bytes)
	}
}

// group is several vectors that go through the same steps side by side, which
// hides their latency. A group of one is used for every member of another.
type group []vector

func (g group) at(i int) vector { return g[i%len(g)] }

// vectors adds operations on groups to a machine.
type vectors struct{ machine }

// width is how many floats a loop takes at a time.
func (m vectors) width() int { return 4 * m.lanes() }

func (m vectors) number(x float64) group { return group{m.constant(math.Float32bits(float32(x)))} }

func (m vectors) magnitude(g group) group { return m.do(and, g, group{m.constant(math.MaxInt32)}) }

func each(n int, f func(i int) vector) group {
	g := make(group, n)
	for i := range g {
		g[i] = f(i)
	}
	return g
}

// readAhead prefetches the floats that a sweep along consecutive rows will soon come to.
// The processor's own prefetcher starts afresh at every page.
func (m vectors) readAhead(p scalar, floats int) {
	const distance = 2048
	for offset := 0; offset < 4*floats; offset += cacheLine {
		m.prefetch(p, distance+offset)
	}
}

// zeros returns a tile of sums.
func (m vectors) zeros(height, columns int) []group {
	tile := make([]group, height)
	for i := range tile {
		tile[i] = each(columns/m.lanes(), func(int) vector { return m.zero() })
	}
	return tile
}

func (m vectors) loadN(p scalar, first, floats int) group {
	return each(floats/m.lanes(), func(i int) vector { return m.load(p, 4*(first+i*m.lanes())) })
}

func (m vectors) read(p scalar) group { return m.loadN(p, 0, m.width()) }

func (m vectors) write(g group, p scalar, first int) {
	for i, v := range g {
		m.store(v, p, 4*(first+i*m.lanes()))
	}
}

// do applies o into new registers.
func (m vectors) do(o op, a group, b ...group) group {
	return each(len(a), func(i int) vector {
		dst, operands := m.register(), []vector{a[i]}
		for _, g := range b {
			operands = append(operands, g.at(i))
		}
		m.apply(o, dst, operands...)
		return dst
	})
}

// update applies o in place, for values that a loop carries.
func (m vectors) update(o op, totals, g group) {
	for i, total := range totals {
		m.apply(o, total, total, g[i])
	}
}

func (m vectors) fma(a, b, c group) group {
	return each(len(a), func(i int) vector { return m.mulAdd(a[i], b.at(i), c.at(i)) })
}

// polynomial evaluates coefficients, the highest power's first, at x.
func (m vectors) polynomial(x group, coefficients ...float64) group {
	p := m.do(move, slices.Repeat(m.number(coefficients[0]), len(x)))
	for _, c := range coefficients[1:] {
		p = m.fma(p, x, m.number(c))
	}
	return p
}

// fold combines every member of g into total, a group of one.
func (m vectors) fold(o op, total, g group) {
	for len(g) > 1 {
		g = m.do(o, g[:len(g)/2], g[len(g)/2:])
	}
	m.apply(o, total[0], total[0], g[0])
}

// across combines the lanes of a group of one, leaving the result in each.
func (m vectors) across(o op, g group) group {
	for bit := m.lanes() / 2; bit > 0; bit /= 2 {
		g = m.do(o, g, group{m.swap(g[0], bit)})
	}
	return g
}

// sweep calls body for each step of floats out of count, with cursors that start
// at the given addresses.
func (m vectors) sweep(count scalar, floats int, starts []scalar, body func(at []scalar)) {
	var at []scalar
	for _, p := range starts {
		at = append(at, m.clone(p))
	}
	m.repeat(m.clone(count), floats, func() {
		body(at)
		for _, p := range at {
			m.advance(p, 4*floats)
		}
	})
}

func (m vectors) arguments(names ...string) (values []scalar) {
	for _, name := range names {
		values = append(values, m.argument(name))
	}
	return values
}
