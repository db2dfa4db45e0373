package dense

import (
	"fmt"
	"math"
	"slices"

	"github.com/memstone/memstone/index/internal/layout"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/vec"
)

// MaxLinks is the largest Kind.Links.
const MaxLinks = 128

// Load implements match.Kind. It copies nothing, and reads neither codes nor links,
// unless it has to make the sketches that an older file lacks.
func (k *Kind) Load(data []byte) (match.Vectors, error) {
	r := layout.NewReader(data)
	h := layout.Read[uint32](r, headerWords)
	switch {
	case h == nil || h[hMagic] != magic:
		return nil, fmt.Errorf("index: not a vector index: %w", layout.ErrMalformed)
	case h[hVersion] != version && h[hVersion] != versionUnsketched:
		return nil, fmt.Errorf("index: saved in format %d, and this program reads %d; rebuild it", h[hVersion], version)
	case h[hPolicy] != uint32(k.Policy):
		return nil, fmt.Errorf("index: saved by another kind of index than %q; rebuild it", k.Name())
	case h[hWidth] > vec.MaxWidth || h[hIDs] > maxID || h[hSlots] > math.MaxInt32 ||
		h[hDegree] == 1 || h[hDegree] > 2*MaxLinks || h[hDegree] > 0 && k.Policy == Exact:
		return nil, fmt.Errorf("index: header: %w", layout.ErrMalformed)
	}
	x := &Index{kind: k, width: int(h[hWidth]), used: int(h[hSlots])}
	n, stride := uint64(h[hSlots]), vec.Stride(max(x.width, 1))
	x.head = layout.Read[uint32](r, uint64(h[hIDs]))
	x.owner, x.next = layout.Read[uint32](r, n), layout.Read[uint32](r, n)
	x.scale, x.fineScale = layout.Read[float32](r, n), layout.Read[float32](r, n)
	if degree := uint64(h[hDegree]); degree > 0 {
		g := &graph{entry: h[hEntry]}
		g.upperAt, g.twin = layout.Read[uint32](r, n+1), layout.Read[uint32](r, n)
		g.upper = vec.NewTable(int(degree), layout.Read[uint32](r, uint64(h[hUpperRows])*degree))
		g.links = vec.NewTable(int(degree), layout.Read[uint32](r, n*degree))
		x.graph = g
	}
	x.coarse = vec.NewTable(stride, layout.Read[int8](r, n*uint64(stride)))
	x.fine = vec.NewTable(stride, layout.Read[int8](r, n*uint64(stride)))
	if g := x.graph; g != nil && h[hVersion] == version {
		g.sketchScale = layout.Read[float32](r, n)
		g.sketches = vec.NewTable(sketchStride(x.width), layout.Read[int8](r, n*uint64(sketchStride(x.width))))
	}
	if err := r.Close(); err != nil {
		return nil, fmt.Errorf("index: size: %w", err)
	}
	if !x.countChains() || !x.measureScales() || x.graph != nil && !x.graph.sound() {
		return nil, fmt.Errorf("index: contents: %w", layout.ErrMalformed)
	}
	if g := x.graph; g != nil && h[hVersion] == versionUnsketched {
		g.sketchScale = make([]float32, x.used)
		g.sketches = vec.NewTable(sketchStride(x.width), make([]int8, x.used*sketchStride(x.width)))
		x.sketch(g, x.liveSlots())
	}
	return x, nil
}

// countChains counts ids and vectors, and reports whether each slot is in the
// chain of its owner exactly once.
func (x *Index) countChains() bool {
	var ids, vectors int64
	for id, first := range x.head {
		if first != none {
			ids++
		}
		for slot := first; slot != none; slot = x.next[slot] {
			if vectors++; vectors > int64(x.used) || slot >= uint32(x.used) || x.owner[slot] != uint32(id) {
				return false
			}
		}
	}
	x.ids.Store(ids)
	x.vectors.Store(vectors)
	return vectors == int64(x.used)
}

// measureScales finds the largest scale, and reports whether all are possible.
func (x *Index) measureScales() bool {
	var peak, finePeak uint32
	for slot := range x.scale {
		peak, finePeak = max(peak, math.Float32bits(x.scale[slot])), max(finePeak, math.Float32bits(x.fineScale[slot]))
	}
	x.peakScale.Store(peak)
	return max(peak, finePeak) <= math.Float32bits(1)
}

// sound reports whether levels and twins can be followed without leaving the arrays,
// and whether the sketches' scales are possible.
func (g *graph) sound() bool {
	n := uint32(len(g.twin))
	for slot := range n {
		if from, to := g.upperAt[slot], g.upperAt[slot+1]; to < from || to-from > maxLevel {
			return false
		}
		if twin := g.twin[slot]; twin != none && (twin != slot+1 || twin == n || !g.isFollower(twin)) {
			return false
		}
	}
	if slices.ContainsFunc(g.sketchScale, func(scale float32) bool { return math.Float32bits(scale) > math.Float32bits(1) }) {
		return false
	}
	return int(g.upperAt[n]) == g.upper.Len() && (g.entry < n || g.entry == none)
}
