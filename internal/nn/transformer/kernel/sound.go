package kernel

import "slices"

// sound tries each of a set's kernels against its Go twin on a small input, in a
// fraction of a millisecond. No one machine can test every set, and a fault in
// one should cost speed, never a store's vectors.
func sound(s set) bool {
	return slices.EqualFunc(trial(s), trial(plain), func(got, want float32) bool {
		return abs(got-want) <= 1e-3*max(1, abs(want))
	})
}

func trial(s set) []float32 {
	const rows, k, n = 5 * TileRows, 32, 4 * strip // the rows take tiles of more than one height
	x, activations, weights := make([]float32, 2*k*Panel), make([]uint8, rows*k), make([]int8, k*n)
	for i := range weights {
		random := uint32(i*i+i) * 2654435761 >> 24
		x[i%len(x)], activations[i%len(activations)], weights[i] = float32(random)/64-2, uint8(random), int8(random%63)-31
	}
	floats, ints := make([]float32, rows*Panel), make([]float32, rows*n)
	for j := 0; j < Panel; j += s.floatTile.columns {
		s.mulFloat(floats[j:], Panel, x, k, rows, 8, x[j:], x[k+j:], 0, 0)
	}
	columns := slices.Clone(x[:ColumnValues*n])
	for j := range n { // some sets use a column's sum and some have no need to, so it must be true
		sum := 0
		for p := range k {
			sum += int(weights[j/strip*strip*k+(p/4*strip+j%strip)*4+p%4])
		}
		columns[(j/strip*ColumnValues+2)*strip+j%strip] = startFor(sum)
	}
	for j := 0; j < n; j += s.int8Tile.columns {
		s.mulInt8(ints[j:], n, activations, k, x[:rows], weights[j*k:], columns[j*ColumnValues:], 0, 0)
	}
	part := func() []float32 { return slices.Clone(x[:2*Block]) }
	curve, normed, turned, codes := part(), part(), part(), make([]uint8, 2*Block)
	const tokens = 5
	attended := make([]float32, tokens*Panel)
	head := Head{Queries: x, Keys: x[1:], Values: x[2:], Stride: Panel + 3, Width: Panel, Tokens: tokens}
	s.attend(attended, Panel, head, tokens, make([]float32, head.Scratch()))
	s.gelu(curve)
	s.addNorm(normed, x[1:], x[2:], x[3:], 1.0/(2*Block), 1e-5)
	peak := s.rotate(turned, x[:2*Block], x[1:])
	s.round(codes, x[:2*Block], 64)
	out := slices.Concat(floats, ints, attended, curve, normed, turned, []float32{peak})
	for _, code := range codes {
		out = append(out, float32(code))
	}
	return out
}
