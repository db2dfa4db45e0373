package storage

import (
	"cmp"
	"context"
	"slices"

	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func (d *db) View(ctx context.Context, names []string, read func(store.Reader) error) error {
	return d.open(ctx, func() error {
		if len(names) > 1 {
			names = slices.Compact(slices.Sorted(slices.Values(names)))
		}
		r := &reader{db: d, settings: d.settings.Load()}
		for _, name := range names {
			s, err := d.acquire(ctx, name)
			if err != nil {
				return err
			}
			defer d.release(s)
			r.scopes = append(r.scopes, s)
		}
		for _, s := range r.scopes {
			s.view.RLock()
			defer s.view.RUnlock()
		}
		return read(r)
	})
}

// reader implements store.Reader. A Ref is a scope's place in scopes, then a slot.
type reader struct {
	db       *db
	settings *store.Settings
	scopes   []*scope // sorted by name
}

func refOf(scope int, slot uint32) store.Ref { return store.Ref(scope)<<32 | store.Ref(slot) }

func (r *reader) resolve(ref store.Ref) (*scope, uint32) { return r.scopes[ref>>32], uint32(ref) }

func (r *reader) Settings() *store.Settings { return r.settings }

func (r *reader) Head() (h store.Head) {
	for _, s := range r.scopes {
		h.Seq += s.head.Seq
		h.Records += s.head.Records
		h.Unsynced = h.Unsynced || s.committed > r.db.synced.Load()
		h.Damaged += len(s.catalog.Damaged())
		h.Clock = max(h.Clock, s.head.Clock)
	}
	return h
}

func (r *reader) locate(id record.ID) (ref store.Ref, found bool, err error) {
	number, slot, err := r.db.numbers(keyOf(idPrefix).id(id))
	if err != nil || number == 0 {
		return 0, false, err
	}
	i := slices.IndexFunc(r.scopes, func(s *scope) bool { return s.number == number })
	return refOf(max(i, 0), slot), i >= 0, nil
}

func (r *reader) Get(ids ...record.ID) ([]*record.Record, error) {
	records := make([]*record.Record, len(ids))
	for i, id := range ids {
		ref, found, err := r.locate(id)
		if found {
			records[i], err = r.load(ref)
		}
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

func (r *reader) load(ref store.Ref) (*record.Record, error) {
	s, slot := r.resolve(ref)
	rec, err := r.db.readRecord(s, slot)
	if err == nil && rec == nil {
		err = damaged("slot %d of scope %d is indexed but empty", slot, s.number)
	}
	return rec, err
}

func (r *reader) Load(refs []store.Ref) ([]*record.Record, error) {
	records := make([]*record.Record, len(refs))
	for i, ref := range refs {
		var err error
		if records[i], err = r.load(ref); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func (r *reader) Lookup(label record.Label, visit func(*record.Record) bool) error {
	return r.LookupFrom(label, record.Never, false, visit)
}

func (r *reader) LookupFrom(label record.Label, at int64, later bool, visit func(*record.Record) bool) error {
	more := true
	for i, s := range r.scopes {
		if s.number == 0 {
			continue
		}
		err := r.db.walkLabel(s, label, at, later, func(slot uint32) error {
			rec, err := r.load(refOf(i, slot))
			if err != nil {
				return err
			}
			if more = visit(rec); !more {
				return errStop
			}
			return nil
		})
		if err != nil || !more {
			return err
		}
	}
	return nil
}

// passing returns the slots of s that pass f, which the caller must not modify.
func passing(s *scope, f *store.Filter) *match.Set {
	set := s.catalog.Select(f)
	if len(f.Terms) == 0 {
		return set
	}
	both := &match.Set{}
	for _, slot := range s.words.All(f.Terms) {
		both.Put(slot, set.Has(slot))
	}
	return both
}

func (r *reader) Scan(f *store.Filter, p store.Page) ([]*record.Record, error) {
	var refs []store.Ref
	for i := 0; i < len(r.scopes) && len(refs) < p.Limit; i++ {
		at, order := i, 1
		if p.Reverse {
			at, order = len(r.scopes)-1-i, -1
		}
		s, after := r.scopes[at], uint64(0)
		if p.Scope != "" && cmp.Compare(s.name, p.Scope)*order < 0 {
			continue
		}
		if s.name == p.Scope {
			after = p.Seq
		}
		for _, slot := range s.catalog.Page(passing(s, f), after, p.Limit-len(refs), p.Reverse) {
			refs = append(refs, refOf(at, slot))
		}
	}
	records := make([]*record.Record, 0, len(refs))
	bytes := 0
	for _, ref := range refs {
		if p.Full(len(records), bytes) {
			break
		}
		loaded, err := r.load(ref)
		if err != nil {
			return nil, err
		}
		records = append(records, loaded)
		bytes += loaded.Size()
	}
	return records, nil
}

func (r *reader) Tally(f *store.Filter) ([]store.Tally, error) {
	counts := map[store.Tally]int{}
	for _, s := range r.scopes {
		s.catalog.Tally(passing(s, f), f.Moment, counts)
	}
	var tallies []store.Tally
	for t, n := range counts {
		t.Count = n
		tallies = append(tallies, t)
	}
	return tallies, nil
}

func (r *reader) Vectors(id record.ID, generation uint32) ([][]float32, error) {
	ref, found, err := r.locate(id)
	if !found {
		return nil, err
	}
	s, slot := r.resolve(ref)
	return r.db.readVectors(s, slot, generation)
}

func (r *reader) Receipt(request string) (receipt []byte, err error) {
	err = r.db.get(replyKey(request), func(value []byte) error {
		receipt = slices.Clone(value)
		return nil
	})
	return receipt, err
}

func (r *reader) Find(id record.ID, f *store.Filter) (ref store.Ref, found, passes bool, err error) {
	if ref, found, err = r.locate(id); found {
		s, slot := r.resolve(ref)
		passes = passing(s, f).Has(slot)
	}
	return ref, found, passes, err
}
