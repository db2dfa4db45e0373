package kernel

import "math"

// plain holds the Go twins, which define what the assembly must compute.
var plain = set{
	name: "Go", floatTile: tile{rows: 1, columns: Panel}, int8Tile: tile{rows: 1, columns: strip},
	mulFloat: mulFloatGo, mulInt8: mulInt8Go,
	transpose: transposeGo, weigh: weighGo, mix: mixGo,
	gelu: geluGo, addNorm: addNormGo, rotate: rotateGo, round: roundGo,
}

func mulFloatGo(c []float32, ldc int, a []float32, lda, rows, k int, b, bias []float32, _, _ int) {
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

func mulInt8Go(c []float32, ldc int, a []uint8, k int, steps []float32, codes []int8, columns []float32, _, _ int) {
	for i, step := range steps {
		for j := range strip {
			var sum int32
			for p, x := range a[i*k:][:k] {
				sum += (int32(x) - zero) * int32(codes[(p/4*strip+j)*4+p%4])
			}
			c[i*ldc+j] = float32(sum)*columns[j]*step + columns[strip+j]
		}
	}
}

// transposeGo makes the first Panel values of each row of src a column of the panel dst.
func transposeGo(dst, src []float32, stride, rows int) {
	for i := range rows {
		for j, v := range src[i*stride:][:Panel] {
			dst[j*Panel+i] = v
		}
	}
}

// lowestPower keeps a weight that is nothing beside the largest away from the slow
// subnormal numbers.
const lowestPower = -60

// weighGo replaces each column of a panel by its powers of two, in proportion, and sets
// the column's scale to one over their sum. The two together are a softmax.
func weighGo(scores []float32, keys int, scales []float32) {
	for j := range Panel {
		peak := scores[j]
		for key := range keys {
			peak = max(peak, scores[key*Panel+j])
		}
		var sum float32
		for key := range keys {
			score := &scores[key*Panel+j]
			*score = float32(math.Exp(math.Ln2 * float64(max(*score-peak, lowestPower))))
			sum += *score
		}
		scales[j] = 1 / sum
	}
}

// mixGo sets row i of c to the sum of the rows of values, each times its weight in
// column i of a panel, and all times scale i.
func mixGo(c []float32, ldc int, weights, values []float32, ldv, keys int, scales []float32) {
	for i, scale := range scales {
		var sums [Panel]float32
		for key := range keys {
			weight := weights[key*Panel+i]
			for j, v := range values[key*ldv:][:Panel] {
				sums[j] += weight * v
			}
		}
		for j, sum := range sums {
			c[i*ldc+j] = sum * scale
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
