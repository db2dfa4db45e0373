package dense

import (
	"math/bits"
	"slices"
	"sync/atomic"
)

// scanBatch is how many vectors a scan hands the kernel at once.
const scanBatch = 256

// scanIDs scores every vector of every allowed id.
func (w *walker) scanIDs() {
	w.slots, w.ids = w.slots[:0], w.ids[:0]
	if w.allow == nil {
		for id := range uint32(len(w.x.head)) {
			w.gather(id)
			w.flushFull()
		}
	} else {
		for id := range w.allow.All() {
			w.gather(id)
			w.flushFull()
		}
	}
	w.flush()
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
	w.slots, w.ids = w.slots[:0], w.ids[:0]
	for slot := range uint32(len(w.x.owner)) {
		if id := atomic.LoadUint32(&w.x.owner[slot]); w.admits(id) {
			w.slots, w.ids = append(w.slots, slot), append(w.ids, id)
			w.flushFull()
		}
	}
	w.flush()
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
	w.scanListed(slots)
	w.slots = slots
}

// scanListed scores slots, and looks up the owners of the good ones alone.
func (w *walker) scanListed(slots []uint32) {
	for batch := range slices.Chunk(slots, scanBatch) {
		for i, score := range w.score(batch) {
			if score < w.floor-w.margin {
				continue
			}
			if id := atomic.LoadUint32(&w.x.owner[batch[i]]); w.admits(id) {
				w.keep(id, score)
			}
		}
	}
}

// flushFull scores the queue once it holds a batch.
func (w *walker) flushFull() {
	if len(w.slots) >= scanBatch {
		w.flush()
	}
}

func (w *walker) flush() {
	for i, score := range w.score(w.slots) {
		if score >= w.floor-w.margin {
			w.keep(w.ids[i], score)
		}
	}
	w.slots, w.ids = w.slots[:0], w.ids[:0]
}
