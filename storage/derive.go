package storage

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// derive brings x up to date with the records in slots, and gives add their texts and
// vectors. It reads them one at a time, so that a damaged block loses only its own.
func (d *db) derive(ctx context.Context, s *scope, x *indexes, slots []uint32, reindex func(uint32) bool, add func(*indexWork) error) error {
	unreadable := 0
	for part := range slices.Chunk(slots, 1024) {
		if err := ctx.Err(); err != nil {
			return err
		}
		read, w := d.readSlots(s, part, reindex)
		for i, r := range read {
			if errors.Is(r.err, fault.ErrCorrupt) {
				unreadable++
			} else if r.err != nil {
				return r.err
			}
			switch {
			case r.record != nil:
				x.catalog.Put(part[i], r.record)
			case r.err != nil:
				x.catalog.MarkDamaged(part[i])
			default:
				x.catalog.Remove(part[i])
			}
		}
		x.drop(w)
		x.provide(w, d.Index)
		if err := add(w); err != nil {
			return damaged("the vectors of scope %d: %w", s.number, err)
		}
	}
	if unreadable > 0 {
		d.warnf("%d records of scope %d are damaged and were left out; rescue the store, or restore a backup", unreadable, s.number)
	}
	return nil
}

// slotRead is what a slot holds. With both a record and an error, its vectors are at fault.
type slotRead struct {
	record *record.Record
	err    error
}

// readSlots reads slots and analyses their texts. That is most of the time that catching
// up takes, so every core has a share.
func (d *db) readSlots(s *scope, slots []uint32, reindex func(uint32) bool) ([]slotRead, *indexWork) {
	const fewest = 128 // slots that repay starting a thread
	read := make([]slotRead, len(slots))
	shares := make([]indexWork, max(1, min(runtime.GOMAXPROCS(0), len(slots)/fewest)))
	readShare := func(n int) {
		for i := n * len(slots) / len(shares); i < (n+1)*len(slots)/len(shares); i++ {
			read[i] = d.readSlot(s, &shares[n], slots[i], reindex(slots[i]))
		}
	}
	var others sync.WaitGroup
	for n := 1; n < len(shares); n++ {
		others.Go(func() { readShare(n) })
	}
	readShare(0)
	others.Wait()
	all := &shares[0]
	for _, w := range shares[1:] {
		all.texts = append(all.texts, w.texts...)
		all.items = append(all.items, w.items...)
		all.dropTexts = append(all.dropTexts, w.dropTexts...)
		all.dropVectors = append(all.dropVectors, w.dropVectors...)
	}
	return read, all
}

// readSlot adds to w what the slot means for the search indexes.
func (d *db) readSlot(s *scope, w *indexWork, slot uint32, reindex bool) slotRead {
	r, err := d.readRecord(s, slot)
	if r != nil && !reindex {
		return slotRead{record: r}
	}
	var windows [][]float32
	if r != nil {
		windows, err = d.readVectors(s, slot, d.settings.Load().Space.Generation)
	}
	w.setText(slot, r)
	w.setVectors(slot, r, windows)
	return slotRead{r, err}
}
