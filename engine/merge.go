package engine

import (
	"cmp"
	"slices"

	"github.com/memstone/memstone/internal/record"
)

// merge folds a duplicate, r, into the record that already says it.
func (t *txn) merge(d draft, r *record.Record, rel relations) (Result, error) {
	old := rel.same
	before := string(record.Encode(old))
	// Outside text would shed its fence as the tags of a trusted memory.
	if r.Source != record.External || old.Source == record.External {
		old.Tags, old.Meta = mergeTags(old.Tags, r.Tags), mergeMeta(old.Meta, r.Meta)
		old.Expires = max(old.Expires, r.Expires)
	}
	if r.Kind != record.Message {
		old.Confirmed = max(old.Confirmed, r.At)
	}
	if d.Explicit && r.Source == record.User {
		old.Source = record.User
	}
	if r.Is(record.Pinned) && old.Source != record.External {
		old.Set(record.Pinned, true)
	}
	var err error
	if rel.reworded {
		err = t.keepWording(d, r, rel)
	} else {
		addOrigin(old, r)
	}
	if string(record.Encode(old)) != before {
		t.put(old)
	}
	return Result{
		ID: old.ID.String(), Action: Duplicate, Status: Status(old.Status(t.moment)),
		Superseded: []string{}, Conflicts: []string{}, Decision: decisionOf(rel.Decision),
	}, err
}

// keepWording puts a duplicate's own words in the history of the fact that it was
// merged into, so that a wrong merge can be undone.
func (t *txn) keepWording(d draft, r *record.Record, rel relations) error {
	equals, err := t.lookup(record.ByFact(r.Text), nil)
	for _, wording := range equals {
		if wording.Is(record.Wording) && wording.SupersededBy == rel.same.ID && !t.expired(wording) {
			addOrigin(wording, r)
			wording.Expires = max(wording.Expires, r.Expires)
			t.put(wording)
			return err
		}
	}
	r.Set(record.Wording, true)
	r.Until, r.SupersededBy, r.Decision = r.At, rel.same.ID, rel.Decision
	t.insert(r, d.Windows)
	return err
}

// addOrigin notes that old has been stated again, as r.
func addOrigin(old, r *record.Record) {
	if len(old.Origins)+len(r.Origins) == 0 {
		return
	}
	if len(old.Origins) == 0 {
		old.Origins = [][]record.ID{nil}
	}
	origin := r.From()
	known := slices.ContainsFunc(old.Origins, func(o []record.ID) bool { return slices.Equal(o, origin) })
	if !known && len(old.From())+len(origin) <= maxOrigins {
		old.Origins = append(old.Origins, origin)
	}
}

func fieldIndex(fields []record.Field, key string) (int, bool) {
	return slices.BinarySearchFunc(fields, key, func(f record.Field, key string) int { return cmp.Compare(f.Key, key) })
}

func metaDiffers(a, b *record.Record) bool {
	return slices.ContainsFunc(b.Meta, func(f record.Field) bool {
		i, ok := fieldIndex(a.Meta, f.Key)
		return ok && a.Meta[i] != f
	})
}

// mergeMeta adds the keys that kept lacks, as far as the limits allow.
func mergeMeta(kept, more []record.Field) []record.Field {
	for _, f := range more {
		if i, ok := fieldIndex(kept, f.Key); !ok {
			if with := slices.Insert(slices.Clone(kept), i, f); checkMeta(with) == nil {
				kept = with
			}
		}
	}
	return kept
}

func mergeTags(kept, more []string) []string {
	all := uniqueTags(slices.Concat(kept, more))
	return all[:min(len(all), maxTags)]
}
