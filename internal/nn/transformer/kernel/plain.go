package kernel

import (
	"math"
	"slices"
)

// plain holds the Go twins, which define what the assembly must compute.
var plain = set{
	name: "Go", floatColumns: Panel, int8Columns: strip,
	mulFloat: mulFloatGo, mulInt8: mulInt8Go, softmax: softmaxGo, gelu: geluGo,
	addNorm: addNormGo, rotate: rotateGo, round: roundGo,
}

func mulFloatGo(c []float32, ldc int, a []float32, lda, rows, k int, b, bias []float32) {
	for i := range rows {
		row := a[i*lda:][:k]
		for j := 0; j < Panel; j += 8 {
			s := bias[j : j+8]
			s0, s1, s2, s3, s4, s5, s6, s7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
			for p, x := range row {
				w := (*[8]float32)(b[p*Panel+j:])
				s0, s1, s2, s3 = s0+x*w[0], s1+x*w[1], s2+x*w[2], s3+x*w[3]
				s4, s5, s6, s7 = s4+x*w[4], s5+x*w[5], s6+x*w[6], s7+x*w[7]
			}
			*(*[8]float32)(c[i*ldc+j:]) = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

func mulInt8Go(c []float32, ldc int, a []uint8, k int, steps []float32, codes []int8, columns []float32) {
	for i, step := range steps {
		for j := range strip {
			var sum int32
			for p, x := range a[i*k:][:k] {
				sum += int32(x) * int32(codes[(p/4*strip+j)*4+p%4])
			}
			c[i*ldc+j] = (float32(sum)-columns[2*strip+j])*columns[j]*step + columns[strip+j]
		}
	}
}

// lowestPower keeps the weight of a masked score, which is nothing beside the
// largest, away from the slow subnormal numbers.
const lowestPower = -60

func softmaxGo(x []float32, width int) {
	for row := range slices.Chunk(x, width) {
		peak, sum := slices.Max(row), float32(0)
		for i, v := range row {
			row[i] = float32(math.Exp(math.Ln2 * float64(max(v-peak, lowestPower))))
			sum += row[i]
		}
		for i := range row {
			row[i] /= sum
		}
	}
}

func geluGo(x []float32) {
	for i, v := range x {
		x[i] = v * float32(1+math.Erf(float64(v)/math.Sqrt2)) / 2
	}
}

func addNormGo(x, y, gain, bias []float32, share, epsilon float32) {
	var sum, squares float64
	for i := range x {
		x[i] += y[i]
		sum, squares = sum+float64(x[i]), squares+float64(x[i])*float64(x[i])
	}
	mean := sum * float64(share)
	factor := float32(1 / math.Sqrt(max(0, squares*float64(share)-mean*mean)+float64(epsilon)))
	for i, v := range x {
		x[i] = (v-float32(mean))*factor*gain[i] + bias[i]
	}
}

// rotateGo sets dst to the Walsh-Hadamard transform of each Block of
// src×factors, and returns the largest magnitude.
func rotateGo(dst, src, factors []float32) (peak float32) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = v * factors[i]
	}
	for span := 1; span < Block; span *= 2 {
		for i := range dst {
			if i&span == 0 {
				dst[i], dst[i+span] = dst[i]+dst[i+span], dst[i]-dst[i+span]
			}
		}
	}
	for _, v := range dst {
		peak = max(peak, abs(v))
	}
	return peak
}

func roundGo(dst []uint8, src []float32, factor float32) {
	for i, v := range src {
		dst[i] = uint8(int32(v*factor + zero + 0.5))
	}
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
