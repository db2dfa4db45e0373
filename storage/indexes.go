package storage

import (
	"context"
	"errors"
	"slices"

	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/storage/internal/catalog"
)

// indexes is all that is derived from one scope's records.
type indexes struct {
	catalog *catalog.Catalog
	words   match.Keywords
	vectors match.Vectors // nil until there is a vector
	// labelEnds is never saved, and starts afresh with the rest.
	labelEnds labelEnds
	unmap     func() // releases the file that they were loaded from
	unlinked  bool   // some vectors may have been left unlinked
	oldLayout bool   // that file takes longer to load than a new one would
}

func (d *db) newIndexes() *indexes {
	return &indexes{catalog: catalog.New(d.seed()), words: index.NewKeywords(), unmap: func() {}}
}

func (d *db) seed() uint64 {
	h := d.settings.Load().Hash("\x00catalog")
	return be.Uint64(h[:])
}

func (x *indexes) size() int64 {
	const overhead = 16 << 10 // maps and spare capacity, as measured on small scopes
	size := overhead + x.catalog.Bytes() + x.words.Bytes()
	if x.vectors != nil {
		size += x.vectors.Bytes()
	}
	return size
}

// indexWork is what a set of changed records means for the search indexes.
type indexWork struct {
	texts                  []match.Text
	items                  []match.Item
	dropTexts, dropVectors []uint32
}

func (w *indexWork) setText(slot uint32, r *record.Record) {
	if r != nil && r.Indexed() {
		w.texts = append(w.texts, match.Text{ID: slot, Terms: r.Terms()})
	} else {
		w.dropTexts = append(w.dropTexts, slot)
	}
}

func (w *indexWork) setVectors(slot uint32, r *record.Record, windows [][]float32) {
	if r != nil && r.Indexed() && len(windows) > 0 {
		w.items = append(w.items, match.Item{ID: slot, Vectors: windows})
	} else {
		w.dropVectors = append(w.dropVectors, slot)
	}
}

// provide makes the vector index if w is the first to need one.
func (x *indexes) provide(w *indexWork, kind index.Kind) {
	if x.vectors == nil && len(w.items) > 0 {
		x.vectors = kind.New(len(w.items[0].Vectors[0]))
	}
}

func (x *indexes) add(w *indexWork) error {
	if len(w.items) > 0 {
		if err := x.vectors.Put(w.items); err != nil {
			return err
		}
	}
	if len(w.texts) > 0 {
		x.words.Put(w.texts)
	}
	return nil
}

func (x *indexes) drop(w *indexWork) {
	if len(w.dropTexts) > 0 {
		x.words.Delete(w.dropTexts)
	}
	if len(w.dropVectors) > 0 && x.vectors != nil {
		x.vectors.Delete(w.dropVectors)
	}
}

// readStored returns nil for an empty slot.
func (d *db) readStored(s *scope, slot uint32) (r *record.Record, err error) {
	err = d.get(recordKey(s.number, slot), func(value []byte) error {
		if r, err = record.Decode(value); err != nil {
			return damaged("slot %d of scope %d: %w", slot, s.number, err)
		}
		r.Scope, r.Retention = s.name, s.head.Retention
		return nil
	})
	return r, err
}

func (d *db) readVectors(s *scope, slot, generation uint32) (windows [][]float32, err error) {
	err = d.get(vectorsKey(s.number, generation).u32(slot), func(value []byte) error {
		var ok bool
		if windows, ok = decodeVectors(value, generation); !ok {
			return damaged("the vectors in slot %d of scope %d are malformed", slot, s.number)
		}
		return nil
	})
	return windows, err
}

// load reads what is kept in memory of a scope. The caller is its writer.
func (d *db) load(ctx context.Context, s *scope) (err error) {
	if s.number, s.head, err = d.findScope(s.name); err != nil {
		return err
	}
	if s.head.Switching {
		if s.unswapped, err = d.readUnswapped(s.number); err != nil {
			return err
		}
	}
	if err := d.loadIndexes(ctx, s); err != nil {
		return err
	}
	return d.resumeSwitch(s)
}

// loadIndexes opens a scope's saved indexes and catches them up, or else builds them
// from the records.
func (d *db) loadIndexes(ctx context.Context, s *scope) error {
	if s.head.Saved != 0 {
		x, err := d.loadSaved(ctx, s)
		if err == nil {
			d.install(s, x)
			d.linkSoon(s)
			if x.oldLayout {
				s.head.Unsaved += unsavedAtRest // so that it is replaced when the scope is unloaded
			}
			return nil
		}
		if ctx.Err() != nil {
			return err
		}
		if !errors.Is(err, errOutdated) {
			d.warnf("rebuilding the indexes of scope %d from its records: %v", s.number, err)
		}
	}
	return d.rebuild(ctx, s)
}

// In the change log, this bit of a slot says that its text or vectors changed too.
const reindexBit = 1 << 31

func (d *db) loadSaved(ctx context.Context, s *scope) (*indexes, error) {
	x, err := d.openIndexFile(s.number, s.head.Saved)
	if err != nil {
		return nil, err
	}
	var changed, reindexed match.Set
	// Damage may have been mended since, and if not, it has to be reported again.
	for _, slot := range x.catalog.Damaged() {
		changed.Put(slot, true)
		reindexed.Put(slot, true)
	}
	err = d.walk(partKey(s.number, changePart), func(_, slots []byte) error {
		for entry := range slices.Chunk(slots[:len(slots)&^3], 4) {
			slot := be.Uint32(entry) &^ reindexBit
			changed.Put(slot, true)
			reindexed.Put(slot, reindexed.Has(slot) || be.Uint32(entry)&reindexBit != 0)
		}
		return nil
	})
	if err == nil {
		err = d.derive(ctx, s, x, slices.Collect(changed.All()), reindexed.Has, x.catchUp)
	}
	if err != nil {
		x.unmap()
		return nil, err
	}
	return x, nil
}

func (d *db) rebuild(ctx context.Context, s *scope) error {
	slots := make([]uint32, s.head.Slots)
	for i := range slots {
		slots[i] = uint32(i)
	}
	x := d.newIndexes()
	if err := d.derive(ctx, s, x, slots, func(uint32) bool { return true }, x.add); err != nil {
		return err
	}
	d.install(s, x)
	if s.head.Saved != 0 || s.head.Records >= saveFrom {
		d.trySave(s)
	}
	return nil
}

// install replaces the indexes of s. The caller is its writer.
func (d *db) install(s *scope, x *indexes) {
	x.catalog.SetRetention(s.head.Retention)
	old := s.indexes
	s.change(func() { s.indexes = x })
	if old != nil {
		old.unmap()
	}
	d.weigh(s)
}
