package main

import "math"

// These repeat the kernel package's layout, which its tests hold them to.
const (
	tileRows = 4
	panel    = 32
	block    = 128
	strip    = 16
)

// Operands are whatever a machine makes them.
type (
	scalar any // a general register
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
	repeat(count scalar, step any, body func())

	register() vector
	// constant repeats a pattern across the lanes.
	constant(pattern ...uint32) vector
	floatArgument(name string) vector
	result(v vector)
	load(p scalar, offset int) vector
	broadcast(p scalar, offset int) vector
	store(v vector, p scalar, offset int)
	// storeBytes narrows a group's integers, which are 0 to 255.
	storeBytes(g group, p scalar)

	apply(o op, dst vector, operands ...vector)
	// mulAdd returns a×b + c, and may overwrite a.
	mulAdd(a, b, c vector) vector
	accumulate(sum, a, b vector)
	// swap exchanges lanes whose numbers differ in the given bit.
	swap(v vector, bit int) vector

	int8Columns() int
	// int8Tile returns the 32-bit sums of tileRows rows of k codes at a, times
	// the weights, and whether it took 128 from each of a's codes first. It
	// may prefetch the next call's weights from ahead, which it advances.
	int8Tile(a, k, weights, ahead scalar) (sums [tileRows]group, centred bool)
}

// group is several vectors that go through the same steps side by side, which
// hides their latency. A group of one is used for every member of another.
type group []vector

func (g group) at(i int) vector { return g[i%len(g)] }

// vectors adds operations on groups to a machine.
type vectors struct{ machine }

// width is how many floats a loop takes at a time.
func (m vectors) width() int { return min(4*m.lanes(), panel) }

func (m vectors) number(x float64) group { return group{m.constant(math.Float32bits(float32(x)))} }

func (m vectors) magnitude(g group) group { return m.do(and, g, group{m.constant(math.MaxInt32)}) }

func each(n int, f func(i int) vector) group {
	g := make(group, n)
	for i := range g {
		g[i] = f(i)
	}
	return g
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

func (m vectors) fma(a, b, c group) group {
	return each(len(a), func(i int) vector { return m.mulAdd(a[i], b.at(i), c.at(i)) })
}

// polynomial evaluates coefficients, the highest power's first, at x.
func (m vectors) polynomial(x group, coefficients ...float64) group {
	p := m.do(add, m.do(mul, x, m.number(coefficients[0])), m.number(coefficients[1]))
	for _, c := range coefficients[2:] {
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
