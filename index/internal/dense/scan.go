package dense

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"
)

// scanBatch is how many vectors a scan hands the kernel at once.
const scanBatch = 256

// scanIDs scores every vector of every allowed id.
func (w *walker) scanIDs() {
	var allowed []uint64
	if w.allow != nil {
		allowed = w.allow.Words()
	}
	w.scan(len(w.x.head), allowed, w.allow != nil, w.gather)
}

// gather queues the vectors of id for scoring.
func (w *walker) gather(id uint32) {
	for slot := w.x.first(id); slot != none; slot = w.x.next[slot] {
		w.slots, w.ids = append(w.slots, slot), append(w.ids, id)
	}
}

// scanSlots is scanIDs in the order of memory, which is not that of the ids once
// a graph has been saved. It can miss an id that is being replaced.
func (w *walker) scanSlots() {
	w.scan(len(w.x.owner), nil, false, func(slot uint32) {
		if slot >= uint32(len(w.x.owner)) {
			return
		}
		if id := atomic.LoadUint32(&w.x.owner[slot]); w.admits(id) {
			w.slots, w.ids = append(w.slots, slot), append(w.ids, id)
		}
	})
}

// scanSparse is scanSlots for a filter that admits few ids. It looks up the
// owners of the good slots alone.
func (w *walker) scanSparse() {
	x := w.x
	w.chosen = sized(w.chosen, len(x.owner)>>6+1)
	clear(w.chosen)
	windows := x.vectors.Load() != x.ids.Load() // else next is not worth its cache misses
	for id := range w.allow.All() {
		for slot := x.first(id); slot != none; slot = x.next[slot] {
			if w.chosen[slot>>6] |= 1 << (slot & 63); !windows {
				break
			}
		}
	}
	slots := w.slots[:0]
	for i, word := range w.chosen {
		for ; word != 0; word &= word - 1 {
			slots = append(slots, uint32(i<<6+bits.TrailingZeros64(word)))
		}
	}
	for batch := range slices.Chunk(slots, scanBatch) {
		for i, score := range w.score(batch) {
			if score < w.floor-w.margin {
				continue
			}
			if id := atomic.LoadUint32(&x.owner[batch[i]]); w.admits(id) {
				w.keep(id, score)
			}
		}
	}
	w.slots = slots
}

// scan calls queue for the numbers below n, or only for those in chosen, and
// scores what it queues.
func (w *walker) scan(n int, chosen []uint64, only bool, queue func(uint32)) {
	w.slots, w.ids = w.slots[:0], w.ids[:0]
	for i := 0; i<<6 < n && (!only || i < len(chosen)); i++ {
		word := uint64(math.MaxUint64)
		if only {
			word = chosen[i]
		}
		for ; word != 0; word &= word - 1 {
			queue(uint32(i<<6 + bits.TrailingZeros64(word)))
		}
		if len(w.slots) >= scanBatch {
			w.flush()
		}
	}
	w.flush()
}

func (w *walker) flush() {
	for i, score := range w.score(w.slots) {
		if score >= w.floor-w.margin {
			w.keep(w.ids[i], score)
		}
	}
	w.slots, w.ids = w.slots[:0], w.ids[:0]
}
