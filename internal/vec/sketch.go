package vec

import (
	"math"
	"math/bits"
)

// A sketch is a code in half the room: four bits for each value. Sixteen levels are
// too few for an embedding's own axes, some of which hold far more than others. So
// the code is first rotated, which makes every value fall on the same bell curve.
//
// Each 64 bytes hold 128 values: the first 64 in their low halves, and the rest in
// their high halves. A half that holds n stands for 2n - 15.
const (
	sketchBlock = 128
	topLevel    = 15
	// levelStep is the distance between levels, in standard deviations, that loses least.
	levelStep = 0.335
	// sketchLoss is how far a sketch then lies from its unit vector.
	sketchLoss = 0.11
)

// SketchStride is the length of a sketch for vectors of the given width.
func SketchStride(width int) int { return (width + sketchBlock - 1) / sketchBlock * sketchBlock / 2 }

// Probe is a code that has been rotated, to be multiplied by sketches or to become one.
// It can be aimed any number of times.
type Probe struct {
	rotated []float32 // a unit vector
	code    []int8    // that, rounded
	offset  int32     // turns a sum over the halves n into one over 2n - 15
	scale   float32
}

// Aim makes the probe stand for the unit vector scale*code.
func (p *Probe) Aim(code []int8, scale float32) {
	p.rotate(code, scale)
	stretch := 127 / max(peak(p.rotated), 1e-30)
	var sum, squares int64
	rounded := p.code[:len(p.rotated)]
	for i, x := range p.rotated {
		_, c := round(float32(x * stretch))
		rounded[i] = int8(c)
		sum += c
		squares += c * c
	}
	p.offset = int32(-topLevel * sum)
	p.scale = float32(1 / math.Sqrt(float64(max(squares, 1))))
}

// Sketch writes the sketch of the unit vector scale*code, and returns its scale. That is
// chosen so that the vector's cosine with itself comes out as 1, which makes the error
// shrink as a probe comes nearer. The probe serves as scratch, and must be aimed again.
func (p *Probe) Sketch(code []int8, scale float32, sketch []int8) float32 {
	p.rotate(code, scale)
	stretch := float32(math.Sqrt(float64(len(p.rotated))) / levelStep)
	levels := p.code[:len(p.rotated)]
	var product float32
	for i, x := range p.rotated {
		_, level := round(float32(x*stretch) + topLevel/2.0)
		level = min(max(level, 0), topLevel)
		levels[i] = int8(level)
		product += float32(x * float32(2*level-topLevel))
	}
	for i := range sketch {
		low := i + i&^(sketchBlock/2-1)
		sketch[i] = levels[low] | levels[low+sketchBlock/2]<<4
	}
	return 1 / max(product, 1)
}

// Error returns the standard deviation of the error in a cosine that Dots has estimated.
// For a vector that leans hard one way, the true one may be a fifth more.
func (p *Probe) Error(cosine float32) float32 {
	sineSquared := max(1-float32(cosine*cosine), 0)
	return sketchLoss * float32(math.Sqrt(float64(sineSquared/float32(len(p.code)))))
}

// Dots estimates the probe's cosine with chosen rows of a table of sketches. It is
// otherwise like the function Dots.
func (p *Probe) Dots(table *Table[int8], scales []float32, rows []uint32, out []float32) {
	if len(rows) == 0 {
		return
	}
	checkRows(table, scales, rows, out)
	chosen.sketchDots(p.code[:2*table.stride], p.scale, table.pages, scales, rows, out, p.offset)
}

func sketchDotsGo(code []int8, scale float32, pages [][]int8, scales []float32, rows []uint32, out []float32, offset int32) {
	const half = sketchBlock / 2
	stride := len(code) / 2
	for i, r := range rows {
		row := pages[r>>pageShift][int(r%pageRows)*stride:][:stride]
		var sum int32
		for at := 0; at < stride; at += half {
			values := (*[sketchBlock]int8)(code[2*at:])
			for j, both := range (*[half]int8)(row[at:]) {
				sum += int32(values[j])*int32(both&topLevel) + int32(values[j+half])*int32(uint8(both)>>4)
			}
		}
		out[i] = float32(2*sum+offset) * float32(scale*scales[r])
	}
}

// signs is a fixed random pattern of 1 and -1. Saved sketches depend on it.
var signs = func() (pattern [2 * sketchBlock]float32) {
	const random = "\x9e\x37\x79\xb9\x7f\x4a\x7c\x15\xf3\x9c\xc0\x60\x5c\xed\xc8\x34" +
		"\x10\x82\x27\x6b\xf3\xa2\x72\x51\xf8\x6c\x6a\x11\xd0\xc1\x8e\x95"
	for i := range pattern {
		pattern[i] = float32(int(random[i/8]>>(i%8)&1)*2 - 1)
	}
	return pattern
}()

// rotate sets p.rotated. A Hadamard transform needs a power of two, so one mixes as
// many of the first values as it can, and another as many of the last.
func (p *Probe) rotate(code []int8, scale float32) {
	n := 2 * SketchStride(len(code))
	if cap(p.rotated) < n {
		p.rotated = make([]float32, n)
		p.code = make([]int8, n)
	}
	p.rotated, p.code = p.rotated[:n], p.code[:n]
	for i, c := range code {
		p.rotated[i] = float32(float32(c) * scale)
	}
	clear(p.rotated[len(code):])
	most := 1 << (bits.Len(uint(n)) - 1)
	mix(p.rotated[:most])
	mix(p.rotated[n-most:])
}

// mix flips signs at random and applies the Hadamard transform, which keeps the length.
func mix(v []float32) {
	shrink := float32(1 / math.Sqrt(float64(len(v))))
	for at := 0; at < len(v); at += 8 {
		// The pattern is shifted each time that it repeats.
		s := (*[8]float32)(signs[(at+at/len(signs)*40)%len(signs):])
		x := (*[8]float32)(v[at:])
		a, b, c, d := butterfly(float32(x[0]*s[0]), float32(x[1]*s[1]), float32(x[2]*s[2]), float32(x[3]*s[3]))
		e, f, g, h := butterfly(float32(x[4]*s[4]), float32(x[5]*s[5]), float32(x[6]*s[6]), float32(x[7]*s[7]))
		x[0], x[1], x[2], x[3] = float32((a+e)*shrink), float32((b+f)*shrink), float32((c+g)*shrink), float32((d+h)*shrink)
		x[4], x[5], x[6], x[7] = float32((a-e)*shrink), float32((b-f)*shrink), float32((c-g)*shrink), float32((d-h)*shrink)
	}
	span := 8
	for ; 4*span <= len(v); span *= 4 {
		for at := 0; at < len(v); at += 4 * span {
			a, b, c, d := v[at:][:span], v[at+span:][:span], v[at+2*span:][:span], v[at+3*span:][:span]
			for i := range a {
				a[i], b[i], c[i], d[i] = butterfly(a[i], b[i], c[i], d[i])
			}
		}
	}
	if span < len(v) {
		a, b := v[:span], v[span:][:span]
		for i := range a {
			a[i], b[i] = a[i]+b[i], a[i]-b[i]
		}
	}
}

// butterfly is the Hadamard transform of four values.
func butterfly(a, b, c, d float32) (_, _, _, _ float32) {
	a, b, c, d = a+b, a-b, c+d, c-d
	return a + c, b + d, a - c, b - d
}
