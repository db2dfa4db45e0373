package dense

import (
	"slices"
	"sync/atomic"
)

// anchors is how many of a node's neighbours on level 0 should link back to it.
// Thinning alone leaves about one node in a thousand with no way in, and no
// search would ever find its memory.
const anchors = 2

// anchored reports whether at least n of node's neighbours link back to it.
func (g *graph) anchored(node uint32, n int) bool {
	for _, link := range g.neighbours(node, 0) {
		if slices.Contains(g.links.Row(link), node) {
			if n--; n == 0 {
				return true
			}
		}
	}
	return false
}

// anchor makes node's nearest neighbours link back to it, until enough do. In a
// full row it takes the place of the last link that can be spared.
func (g *graph) anchor(node uint32) {
	for _, link := range g.neighbours(node, 0) {
		if g.anchored(node, anchors) {
			return
		}
		row := g.neighbours(link, 0)
		if slices.Contains(row, node) || g.addLink(link, node, 0) {
			continue
		}
		for i, other := range slices.Backward(row) {
			if g.anchored(other, anchors+1) {
				atomic.StoreUint32(&row[i], node)
				break
			}
		}
	}
}

// addLink reports whether there was room to link from one node to another.
func (g *graph) addLink(from, to uint32, level int) bool {
	row, n := g.row(from, level), len(g.neighbours(from, level))
	if n == len(row) {
		return false
	}
	atomic.StoreUint32(&row[n], to)
	return true
}
