package rules

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
)

// merge folds a duplicate, r, into the record that already says it.
func (t *Txn) merge(d wire.Draft, r *record.Record, rel relations) (wire.Result, error) {
	old := rel.same
	before := record.Encode(old)
	// Outside text would shed its fence as the tags of a trusted memory.
	if r.Source != record.External || old.Source == record.External {
		old.Tags = mergeTags(old.Tags, r.Tags)
		old.Meta = mergeMeta(old.Meta, r.Meta)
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
	if old.Nature() == "" || d.Natured && r.Source >= old.Source {
		old.SetNature(r.Nature())
	}
	if rel.reworded {
		if err := t.keepWording(d, r, rel); err != nil {
			return wire.Result{}, err
		}
	} else {
		addOrigin(old, r)
	}
	if !bytes.Equal(record.Encode(old), before) {
		t.put(old)
	}
	return wire.Result{
		ID:       old.ID,
		Action:   wire.Duplicate,
		Status:   old.Status(t.Moment),
		Nature:   old.Nature(),
		Related:  record.IDs(rel.related),
		Decision: rel.decision,
	}, nil
}

// makeVersion turns a duplicate that has other metadata into the next version of the
// record that it repeats. It is no more trusted for being repeated.
func (t *Txn) makeVersion(d wire.Draft, r *record.Record, rel *relations) error {
	old := rel.same
	r.Key = old.Key
	r.Tags = mergeTags(r.Tags, old.Tags)
	r.Meta = mergeMeta(r.Meta, old.Meta)
	r.Until = min(r.Until, old.Until)
	if !d.Explicit || r.Source != record.User {
		r.Source = min(r.Source, old.Source)
	}
	rel.rivals = nil
	rel.decision.Reason += ", with other metadata"
	return t.addVersionRivals(rel, old)
}

// keepWording puts a duplicate's own words in the history of the fact that it was
// merged into, so that a wrong merge can be undone.
func (t *Txn) keepWording(d wire.Draft, r *record.Record, rel relations) error {
	restatements, err := t.restatements(r)
	if err != nil {
		return err
	}
	for _, wording := range restatements {
		if wording.Is(record.Wording) && wording.SupersededBy == rel.same.ID && !t.expired(wording) {
			addOrigin(wording, r)
			wording.Expires = max(wording.Expires, r.Expires)
			t.put(wording)
			return nil
		}
	}
	r.Set(record.Wording, true)
	r.Until = r.At
	r.SupersededBy = rel.same.ID
	r.Decision = rel.decision
	t.insert(r, d.Windows)
	return nil
}

// wordings returns the duplicates that a judge has merged into a record.
func (t *Txn) wordings(id record.ID) ([]*record.Record, error) {
	before, err := t.lookup(record.BySuccessor(id))
	return slices.DeleteFunc(before, func(r *record.Record) bool { return !r.Is(record.Wording) }), err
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
	if !known && len(old.From())+len(origin) <= limit.Origins {
		old.Origins = append(old.Origins, origin)
	}
}

func fieldIndex(fields []record.Field, key string) (int, bool) {
	return slices.BinarySearchFunc(fields, key, func(f record.Field, key string) int { return cmp.Compare(f.Key, key) })
}

// metaDiffers reports whether two records give a key different values.
func metaDiffers(a, b *record.Record) bool {
	return slices.ContainsFunc(b.Meta, func(f record.Field) bool {
		i, ok := fieldIndex(a.Meta, f.Key)
		return ok && a.Meta[i] != f
	})
}

// keepsMeta reports whether r has all the metadata of old.
func keepsMeta(r, old *record.Record) bool {
	return !slices.ContainsFunc(old.Meta, func(f record.Field) bool { return !slices.Contains(r.Meta, f) })
}

// mergeMeta adds the keys that kept lacks, as far as the limits allow.
func mergeMeta(kept, more []record.Field) []record.Field {
	for _, f := range more {
		i, present := fieldIndex(kept, f.Key)
		if present {
			continue
		}
		with := slices.Insert(slices.Clone(kept), i, f)
		if limit.CheckMeta(with) == nil {
			kept = with
		}
	}
	return kept
}

func mergeTags(kept, more []string) []string {
	all := limit.UniqueTags(slices.Concat(kept, more))
	return all[:min(len(all), limit.Tags)]
}
