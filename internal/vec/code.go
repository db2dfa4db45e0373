// Package vec holds vectors as 8-bit codes and 4-bit sketches, and multiplies them quickly.
//
// The sums are of integers and every float operation is rounded by itself, so
// all processors and all kernels give the same bits.
package vec

import "math"

// MaxWidth is the widest vector. Its sums stay far inside 32 bits.
const MaxWidth = 8192

// FineSteps is how many steps of the fine code make one of the coarse.
const FineSteps = 254

// Stride is the length of a code for vectors of the given width. Codes are
// padded with zeros to whole cache lines, so kernels need no tail loop.
func Stride(width int) int { return (width + 63) &^ 63 }

// Encode writes v's direction to 16 bits as two codes, each Stride(len(v))
// long. Both scale*coarse and fineScale*(coarse + fine/FineSteps) are unit
// vectors. If v is not Valid the codes and scales are zero.
func Encode(v []float32, coarse, fine []int8) (scale, fineScale float32) {
	peak := peak(v)
	if !usable(peak) {
		clear(coarse)
		clear(fine)
		return 0, 0
	}
	clear(coarse[len(v):])
	clear(fine[len(v):])
	coarse, fine = coarse[:len(v)], fine[:len(v)]
	stretch := 127 / peak
	var coarseSum, fineSum int64
	for i, x := range v {
		x = float32(x * stretch)
		whole, c := round(x)
		_, f := round(float32((x - whole) * FineSteps))
		coarse[i], fine[i] = int8(c), int8(f)
		both := c*FineSteps + f
		coarseSum += c * c
		fineSum += both * both
	}
	return float32(1 / math.Sqrt(float64(coarseSum))), float32(FineSteps / math.Sqrt(float64(fineSum)))
}

// Valid reports whether v has a direction: it is finite and not zero.
func Valid(v []float32) bool { return usable(peak(v)) }

func usable(peak float32) bool { return peak > 1e-30 && peak <= math.MaxFloat32 }

// peak returns the largest magnitude in v, or NaN if v holds one.
func peak(v []float32) float32 {
	var top uint32
	for _, x := range v {
		top = max(top, math.Float32bits(x)&^(1<<31))
	}
	return math.Float32frombits(top)
}

// round returns the whole number nearest to a small x. Adding 1.5 * 2^23 pushes
// the fraction out of the mantissa, which is much faster than math.Round.
func round(x float32) (float32, int64) {
	const shift, shiftBits = 3 << 22, 0x4B400000
	sum := float32(x + shift)
	return sum - shift, int64(math.Float32bits(sum)) - shiftBits
}
