package storage

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// A Pebble batch is held in memory whole, so the switch of a large document cannot rewrite
// its records in one. Its commit stores only a list of swaps, of eight bytes each. From that
// commit on the switch has happened: the catalog says so, and readRecord returns each record
// as its swap leaves it. The writer then carries the list out a piece at a time, and each
// piece is deleted by the batch that carries it out. After a crash, loading the scope goes on
// from the pieces that are left, and a store that cannot be written is read through them.
//
// No other commit is planned while a piece is left, so a plan sees records as they are stored.

// swap is what a switch does to the record in one slot.
type swap struct {
	slot uint32
	// staged is the slot of the record that comes into sight there: the same slot for a
	// record that is revealed, another for one that has moved, and noSlot for a deletion.
	staged uint32
}

const noSlot = math.MaxUint32

// swapsAtOnce is the most swaps in one batch.
const swapsAtOnce = 256

// swaps are some of one switch's, in order of slot.
type swaps struct {
	version uint64 // store.Switch.Version
	list    []swap
}

func (w swaps) find(slot uint32) (swap, bool) {
	i, found := slices.BinarySearchFunc(w.list, slot, func(s swap, slot uint32) int { return cmp.Compare(s.slot, slot) })
	if !found {
		return swap{}, false
	}
	return w.list[i], true
}

// cut splits off the first piece.
func (w swaps) cut() (piece, rest swaps) {
	n := min(len(w.list), swapsAtOnce)
	return swaps{w.version, w.list[:n]}, swaps{w.version, w.list[n:]}
}

func pieceKey(number uint32, piece swaps) key {
	return partKey(number, switchPart).u32(piece.list[0].slot)
}

func (w swaps) encode() []byte {
	value := key{}.u64(w.version)
	for _, s := range w.list {
		value = value.u32(s.slot).u32(s.staged)
	}
	return value
}

func decodeSwaps(value []byte) (w swaps, ok bool) {
	if len(value) < 16 || len(value)%8 != 0 {
		return w, false
	}
	w.version = be.Uint64(value)
	for entry := range slices.Chunk(value[8:], 8) {
		w.list = append(w.list, swap{slot: be.Uint32(entry), staged: be.Uint32(entry[4:])})
	}
	return w, true
}

// readUnswapped returns what is left of a scope's last switch.
func (d *db) readUnswapped(number uint32) (left swaps, err error) {
	err = d.walk(partKey(number, switchPart), func(_, value []byte) error {
		piece, ok := decodeSwaps(value)
		if !ok {
			return damaged("the unfinished switch of a document in scope %d is malformed", number)
		}
		left.version = piece.version
		left.list = append(left.list, piece.list...)
		return nil
	})
	return left, err
}

// swapped returns what a swap makes of old, which is nil if it deletes it. It returns old
// itself if the swap has been carried out before, which a rescue can make it seem not to be.
func (d *db) swapped(s *scope, w swap, version uint64, old *record.Record) (*record.Record, error) {
	switch {
	case old == nil || old.Version >= version:
		return old, nil
	case w.staged == noSlot:
		return nil, nil
	case w.staged == w.slot:
		return store.Revealed(old, version), nil
	}
	staged, err := d.readStored(s, w.staged)
	if err != nil || staged == nil || staged.Version >= version {
		return old, err
	}
	return store.Moved(old, staged, version), nil
}

// readRecord returns the record in a slot as readers are to see it, or nil for an empty slot.
// One that a switch has yet to delete counts as staged, which keeps it out of sight.
func (d *db) readRecord(s *scope, slot uint32) (*record.Record, error) {
	stored, err := d.readStored(s, slot)
	w, waits := s.unswapped.find(slot)
	if stored == nil || !waits {
		return stored, err
	}
	next, err := d.swapped(s, w, s.unswapped.version, stored)
	if next != nil || err != nil {
		return next, err
	}
	stored.Set(record.Staged, true)
	return stored, nil
}

// planSwitch plans a small switch whole, and of a large one only the list.
func (p *commitPlan) planSwitch(sw *store.Switch) error {
	all, err := p.swapsOf(sw)
	if err != nil {
		return err
	}
	if len(all.list) <= swapsAtOnce {
		return p.planSwaps(all)
	}
	for piece, rest := all.cut(); len(piece.list) > 0; piece, rest = rest.cut() {
		p.batch.set(pieceKey(p.number, piece), piece.encode())
	}
	p.unswapped = all
	p.startsSwitch = true
	p.head.Switching = true
	return nil
}

func (p *commitPlan) swapsOf(sw *store.Switch) (swaps, error) {
	var failure error
	slotOf := func(id record.ID) uint32 {
		number, slot, err := p.numbers(keyOf(idPrefix).id(id))
		if err == nil && number != p.number {
			err = fmt.Errorf("%s cannot be switched, as it is not in the scope", id)
		}
		failure = cmp.Or(failure, err)
		return slot
	}
	list := make([]swap, 0, sw.Len())
	for _, id := range sw.Reveal {
		slot := slotOf(id)
		list = append(list, swap{slot: slot, staged: slot})
	}
	for _, move := range sw.Move {
		list = append(list, swap{slot: slotOf(move.Old), staged: slotOf(move.Staged)})
	}
	for _, id := range sw.Delete {
		list = append(list, swap{slot: slotOf(id), staged: noSlot})
	}
	slices.SortFunc(list, func(a, b swap) int { return cmp.Compare(a.slot, b.slot) })
	return swaps{sw.Version, list}, failure
}

// planSwaps writes the records that some swaps change.
func (p *commitPlan) planSwaps(some swaps) error {
	for _, w := range some.list {
		old, err := p.readStored(p.scope, w.slot)
		if err != nil {
			return err
		}
		next, err := p.swapped(p.scope, w, some.version, old)
		if err != nil {
			return err
		}
		switch {
		case next == old:
		case next == nil:
			p.remove(w.slot, old)
		case w.staged == w.slot: // it is in the indexes already, and its links do not change
			p.batch.set(recordKey(p.number, w.slot), record.Encode(next))
			p.revealed = append(p.revealed, w.slot)
			p.log = p.log.u32(w.slot)
		default:
			staged, err := p.readStored(p.scope, w.staged)
			if err != nil {
				return err
			}
			p.remove(w.staged, staged) // first, since next takes over its labels' keys
			p.place(w.slot, old, next)
		}
	}
	return nil
}

// showSwitch makes the catalog say what readRecord does of a switch that has just been
// committed. The caller keeps readers out.
func (d *db) showSwitch(s *scope) error {
	for _, w := range s.unswapped.list {
		if w.staged == w.slot || w.staged == noSlot {
			s.catalog.SetStaged(w.slot, w.staged == noSlot)
			continue
		}
		if err := d.describeAgain(s, w.slot); err != nil {
			return err
		}
	}
	return nil
}

// describeAgain brings the catalog's row of a slot up to date with its record.
func (d *db) describeAgain(s *scope, slot uint32) error {
	r, err := d.readRecord(s, slot)
	switch {
	case errors.Is(err, fault.ErrCorrupt):
		s.catalog.MarkDamaged(slot)
	case err != nil:
		return err
	case r != nil:
		s.catalog.Put(slot, r)
	}
	return nil
}

// resumeSwitch is for a scope that is being loaded, which no reader can see yet.
func (d *db) resumeSwitch(s *scope) error {
	for _, w := range s.unswapped.list {
		if err := d.describeAgain(s, w.slot); err != nil {
			return err
		}
	}
	d.tryToFinishSwitch(s)
	return nil
}

// tryToFinishSwitch is finishSwitch for when nothing depends on it.
func (d *db) tryToFinishSwitch(s *scope) {
	if d.readOnly != nil {
		return
	}
	if err := d.finishSwitch(s); err != nil && d.failure() == nil {
		d.warnf("the old passages of a document in scope %d are out of sight, but not yet deleted: %v", s.number, err)
	}
}

// finishSwitch carries out the swaps that are left. The caller is the writer of s.
func (d *db) finishSwitch(s *scope) error {
	for len(s.unswapped.list) > 0 {
		if err := d.refuseWrites(); err != nil {
			return err
		}
		p, err := d.planPiece(s)
		if err != nil {
			return err
		}
		if err := d.apply(p); err != nil {
			return err
		}
	}
	return nil
}

func (d *db) planPiece(s *scope) (*commitPlan, error) {
	piece, rest := s.unswapped.cut()
	p := d.newPlan(s)
	p.head.Switching = len(rest.list) > 0
	if p.head.Switching { // an empty rest would keep the whole list in memory
		p.unswapped = rest
	}
	p.batch.unset(pieceKey(p.number, piece))
	if err := p.planSwaps(piece); err != nil {
		return nil, err
	}
	if err := p.planIndexing(); err != nil {
		return nil, err
	}
	p.planLog(partKey(p.number, changePart).u64(piece.version).u32(piece.list[0].slot))
	p.batch.setHead(p.number, p.head)
	return p, nil
}
