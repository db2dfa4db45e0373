package dense

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/memstone/memstone/internal/vec"
)

const (
	maxLevel = 7
	// follower, as a slot's first link, says that it is not a node but a twin of one.
	follower = none - 1
)

// graph is the layers of an HNSW. A row of links ends at the first that is not a
// slot. Readers check every link, so Load need not, and a row that is read while
// it is rewritten is a harmless mix of old and new.
type graph struct {
	links vec.Table[uint32] // level 0, a row for each slot
	upper vec.Table[uint32] // the levels above
	// A slot's rows in upper are upperAt[slot] up to upperAt[slot+1]. It keeps
	// them, and so its level, when it is reused.
	upperAt []uint32
	// twin chains to each node the slots that have the very same code. They stay
	// out of the graph, where they would crowd out every other link.
	twin  []uint32
	entry uint32 // a node of the top level, or none

	sketches    vec.Table[int8] // of each slot's coarse code, so twins have the same
	sketchScale []float32
}

func newGraph(degree, width, slots int) *graph {
	rows := vec.NewTable[uint32](degree, nil)
	sketches := vec.NewTable[int8](sketchStride(width), nil)
	return (&graph{links: rows, upper: rows, upperAt: []uint32{0}, entry: none, sketches: sketches}).grown(slots)
}

func sketchStride(width int) int { return vec.SketchStride(min(max(width, 1), vec.MaxWidth)) }

// grown returns the graph with room for n slots, and leaves g as it was.
func (g *graph) grown(n int) *graph {
	upperAt := grown(g.upperAt, n+1, 0)
	for slot := len(g.twin); slot < n; slot++ {
		upperAt[slot+1] = upperAt[slot] + drawLevel(slot)
	}
	return &graph{
		links:   g.links.Grown(n, none),
		upper:   g.upper.Grown(int(upperAt[n]), none),
		upperAt: upperAt,
		twin:    grown(g.twin, n, none),
		entry:   g.entry,

		sketches:    g.sketches.Grown(n, 0),
		sketchScale: grown(g.sketchScale, n, 0),
	}
}

// drawLevel puts one slot in 16 on each next level, by a hash so that a build repeats.
func drawLevel(slot int) (level uint32) {
	h := (uint64(slot) + 1) * 0x9E3779B97F4A7C15
	h = (h ^ h>>31) * 0xBF58476D1CE4E5B9
	for h ^= h >> 29; h < math.MaxUint64/16 && level < maxLevel; h *= 16 {
		level++
	}
	return level
}

func (g *graph) level(slot uint32) int { return int(g.upperAt[slot+1] - g.upperAt[slot]) }

// row returns the room for slot's links on a level, or nil if it is not on it.
func (g *graph) row(slot uint32, level int) []uint32 {
	switch {
	case level == 0:
		return g.links.Row(slot)
	case level > g.level(slot):
		return nil
	}
	return g.upper.Row(g.upperAt[slot] + uint32(level) - 1)
}

// neighbours returns slot's links on a level. Only the writer may call it.
func (g *graph) neighbours(slot uint32, level int) []uint32 {
	row := g.row(slot, level)
	if end := slices.IndexFunc(row, func(link uint32) bool { return link >= uint32(len(g.twin)) }); end >= 0 {
		return row[:end]
	}
	return row
}

// set replaces slot's links on a level.
func (g *graph) set(slot uint32, level int, links []uint32) {
	for i, row := 0, g.row(slot, level); i < len(row); i++ {
		link := uint32(none)
		if i < len(links) {
			link = links[i]
		}
		if row[i] != link { // an atomic store is slow, and dirties a mapped page
			atomic.StoreUint32(&row[i], link)
		}
	}
}

func (g *graph) isFollower(slot uint32) bool { return g.links.Row(slot)[0] == follower }

// follow makes slot a twin of node.
func (g *graph) follow(node, slot uint32) {
	g.set(slot, 0, []uint32{follower})
	atomic.StoreUint32(&g.twin[slot], g.twin[node])
	atomic.StoreUint32(&g.twin[node], slot)
}

// offerEntry makes node the entry if it is higher than the present one.
func (g *graph) offerEntry(node uint32) {
	if g.entry == none || g.level(node) > g.level(g.entry) {
		atomic.StoreUint32(&g.entry, node)
	}
}
