package dense

import (
	"io"
	"math"
	"slices"

	"github.com/memstone/memstone/index/internal/layout"
	"github.com/memstone/memstone/internal/vec"
)

// A saved index is a header of these words, and then the arrays in the order
// that Save writes them. It has live slots only.
const (
	hMagic = iota
	hVersion
	hPolicy
	hWidth
	hIDs // the length of head
	hSlots
	hDegree // 0 if there is no graph
	hUpperRows
	hEntry
	headerWords

	magic   = 0x7876736d // "msvx"
	version = 2
	// The version before it lacks the last two arrays, which are the sketches.
	versionUnsketched = 1
)

// Save implements match.Vectors.
func (x *Index) Save(to io.Writer) error {
	x.writer.Lock()
	defer x.writer.Unlock()
	x.linkWaiting(math.MaxInt)
	for len(x.dead)+len(x.doomed) > 0 {
		x.sweep(math.MaxInt)
	}
	s := saver{Writer: layout.NewWriter(to, x.Bytes()), order: x.order(), place: slices.Repeat([]uint32{none}, len(x.owner))}
	for i, slot := range s.order {
		s.place[slot] = uint32(i)
	}
	head := x.head
	for len(head) > 0 && head[len(head)-1] == none {
		head = head[:len(head)-1]
	}
	header := [headerWords]uint32{
		hMagic: magic, hVersion: version, hPolicy: uint32(x.kind.Policy),
		hWidth: uint32(x.width), hIDs: uint32(len(head)), hSlots: uint32(len(s.order)),
	}
	var upperAt []uint32
	if g := x.graph; g != nil {
		upperAt = make([]uint32, len(s.order)+1)
		for i, slot := range s.order {
			upperAt[i+1] = upperAt[i] + uint32(g.level(slot))
		}
		header[hDegree], header[hUpperRows], header[hEntry] = uint32(g.links.Stride()), upperAt[len(s.order)], s.moved(g.entry)
	}
	layout.Write(s.Writer, header[:])
	s.slots(slices.Clone(head))
	layout.Write(s.Writer, picked(x.owner, s.order))
	s.slots(picked(x.next, s.order))
	layout.Write(s.Writer, picked(x.scale, s.order))
	layout.Write(s.Writer, picked(x.fineScale, s.order))
	if g := x.graph; g != nil {
		layout.Write(s.Writer, upperAt)
		s.slots(picked(g.twin, s.order))
		s.links(g, 1, maxLevel)
		s.links(g, 0, 0)
	}
	s.codes(&x.coarse)
	s.codes(&x.fine)
	if g := x.graph; g != nil {
		layout.Write(s.Writer, picked(g.sketchScale, s.order))
		s.codes(&g.sketches)
	}
	return s.Close()
}

// saver writes slots under new numbers.
type saver struct {
	*layout.Writer
	order []uint32 // the old number of each new one
	place []uint32 // the new number of each old one
}

func (s *saver) moved(slot uint32) uint32 {
	if uint(slot) >= uint(len(s.place)) {
		return none
	}
	return s.place[slot]
}

// slots renumbers an array of slots in place, and writes it.
func (s *saver) slots(slots []uint32) {
	for i, slot := range slots {
		slots[i] = s.moved(slot)
	}
	layout.Write(s.Writer, slots)
}

func (s *saver) links(g *graph, lowest, highest int) {
	row := make([]uint32, 0, g.links.Stride())
	for _, slot := range s.order {
		for level := lowest; level <= min(highest, g.level(slot)); level++ {
			row = row[:0]
			if level == 0 && g.isFollower(slot) {
				row = append(row, follower)
			}
			for _, link := range g.neighbours(slot, level) {
				row = append(row, s.moved(link))
			}
			layout.Append(s.Writer, grown(row, g.links.Stride(), none))
		}
	}
	s.End()
}

func (s *saver) codes(table *vec.Table[int8]) {
	for _, slot := range s.order {
		layout.Append(s.Writer, table.Row(slot))
	}
	s.End()
}

func picked[T any](values []T, order []uint32) []T {
	out := make([]T, len(order))
	for i, slot := range order {
		out[i] = values[slot]
	}
	return out
}

// patch is about how many neighbouring nodes are saved side by side.
const patch = 256

// order returns the live slots as they should lie in memory: by id for a scan,
// and for a graph in patches of neighbours, so that a walk touches few pages.
// A node's twins come straight after it.
func (x *Index) order() []uint32 {
	order := make([]uint32, 0, x.vectors.Load())
	g := x.graph
	if g == nil {
		for _, first := range x.head {
			for slot := first; slot != none; slot = x.next[slot] {
				order = append(order, slot)
			}
		}
		return order
	}
	placed := make([]bool, len(x.owner))
	for _, first := range g.twin {
		if first != none {
			placed[first] = true // with the node that it follows
		}
	}
	place := func(node uint32) {
		if !placed[node] && x.live(node) {
			placed[node] = true
			for slot := node; slot != none; slot = g.twin[slot] {
				order = append(order, slot)
			}
		}
	}
	for seed := range uint32(x.used) {
		start := len(order)
		place(seed)
		for i := start; i < len(order) && len(order)-start < patch; i++ {
			for _, link := range g.neighbours(order[i], 0) {
				place(link)
			}
		}
	}
	return order
}
