package lsm

import (
	"bytes"
	"container/heap"
	"fmt"
	"io"
	"slices"
)

// run is entries in order: those of one table, read a block at a time, or those of the logs.
type run struct {
	name    string
	file    io.ReaderAt
	blocks  []dataBlock // not read yet
	entries []Entry     // read, and not merged yet
}

// fill reads the next block if it is needed, and reports whether any entry is left.
func (r *run) fill() (bool, error) {
	if len(r.entries) > 0 || len(r.blocks) == 0 {
		return len(r.entries) > 0, nil
	}
	entries, err := readBlock(r.file, r.blocks[0])
	if err != nil {
		return false, fmt.Errorf("reading the table %s: %w", r.name, err)
	}
	r.entries = entries
	r.blocks = r.blocks[1:]
	return true, nil
}

// runHeap holds runs that have entries, with the least entry first.
type runHeap []*run

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Less(i, j int) bool { return compareEntries(h[i].entries[0], h[j].entries[0]) < 0 }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)        { *h = append(*h, r.(*run)) }

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// add puts a run in the heap unless it has ended.
func (h *runHeap) add(r *run) error {
	more, err := r.fill()
	if more {
		heap.Push(h, r)
	}
	return err
}

// Each visits the latest write of every key, deletions too, in order of key. It can be
// called once.
func (s *Salvage) Each(visit func(Entry) error) error {
	var runs runHeap
	for _, r := range s.runs {
		if err := runs.add(r); err != nil {
			return err
		}
	}
	deleted := newSweep(s.deleted)
	lost := newSweep(s.lost)
	var previous []byte
	for len(runs) > 0 {
		r := heap.Pop(&runs).(*run)
		e := r.entries[0]
		r.entries = r.entries[1:]
		if err := runs.add(r); err != nil {
			return err
		}
		if previous != nil && bytes.Equal(e.Key, previous) {
			continue
		}
		previous = e.Key
		e.Deleted = e.Deleted || deleted.covers(e)
		e.Doubtful = lost.covers(e)
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}

// MayHaveLostUnder reports whether a write of a key from start up to end may have been
// in what cannot be read.
func (s *Salvage) MayHaveLostUnder(start, end []byte) bool {
	return slices.ContainsFunc(s.lost, func(lost span) bool {
		return bytes.Compare(lost.start, end) < 0 && (lost.end == nil || bytes.Compare(start, lost.end) < 0)
	})
}

// sweep tests entries, which must come in order of key, against many spans.
type sweep struct{ ahead, begun []span }

func newSweep(spans []span) *sweep {
	byStart := func(a, b span) int { return bytes.Compare(a.start, b.start) }
	return &sweep{ahead: slices.SortedFunc(slices.Values(spans), byStart)}
}

func (w *sweep) covers(e Entry) bool {
	for len(w.ahead) > 0 && bytes.Compare(w.ahead[0].start, e.Key) <= 0 {
		w.begun = append(w.begun, w.ahead[0])
		w.ahead = w.ahead[1:]
	}
	w.begun = slices.DeleteFunc(w.begun, func(s span) bool { return s.end != nil && bytes.Compare(s.end, e.Key) <= 0 })
	return slices.ContainsFunc(w.begun, func(s span) bool { return s.covers(e) })
}
