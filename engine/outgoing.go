package engine

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// What becomes of the passages that a document's new version replaces, so that
// erasure still finds whatever was drawn from them.

// headPayload is what a document's head holds.
type headPayload struct {
	Document
	// Former lists replaced passages that something was drawn from.
	Former []record.ID `json:"former,omitempty"`
}

func formerPassages(head *record.Record) []record.ID {
	var payload headPayload
	if head != nil {
		_ = json.Unmarshal(head.Payload, &payload) // Documents reports a malformed head
	}
	return payload.Former
}

// drawnOn returns the passages that a switch will replace and that a record of any
// scope was drawn from.
func (c *core) drawnOn(ctx context.Context, who caller, req switchRequest) (map[record.ID]bool, error) {
	who, exists := who.in(who.Scope), false
	err := c.read(ctx, who, func(v view) error {
		return v.Lookup(record.ByKey(record.Document, req.Document.ID), func(*record.Record) bool { exists = true; return false })
	})
	if err != nil || !exists {
		return nil, err
	}
	kept := setOf(req.Passages)
	var outgoing []record.ID
	err = c.scan(ctx, who, store.Filter{Validity: store.Any, Document: req.Document.ID, Forbid: record.Staged}, func(_ view, records []*record.Record) error {
		for _, r := range records {
			if !kept[r.ID] {
				outgoing = append(outgoing, r.ID)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	derived, err := c.backend.Derived(ctx, outgoing)
	var origins []record.ID
	for scope, ids := range derived {
		err = cmp.Or(err, c.read(ctx, who.in(scope), func(v view) error {
			records, err := v.Get(ids...)
			for _, r := range records {
				if r != nil {
					origins = append(origins, r.From()...)
				}
			}
			return err
		}))
	}
	return setOf(origins), err
}

func setOf(ids []record.ID) map[record.ID]bool {
	set := make(map[record.ID]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// carryOver switches in turns. One that an outgoing turn says too, at another place
// or with other tags, takes over its id. It returns the outgoing that are left.
func (t *txn) carryOver(incoming, outgoing []*record.Record) (left []*record.Record) {
	type saying struct{ kind, session, text string }
	of := func(r *record.Record) saying { return saying{r.Kind, r.Session, r.Searchable()} }
	waiting := map[saying][]*record.Record{}
	for _, r := range incoming {
		waiting[of(r)] = append(waiting[of(r)], r)
	}
	for _, old := range outgoing {
		twins := waiting[of(old)]
		if len(twins) == 0 || t.expired(old) || old.Indexed() != twins[0].Indexed() {
			left = append(left, old)
			continue
		}
		r := new(*twins[0])
		t.delete(r.ID)
		r.ID, r.Recorded, waiting[of(old)] = old.ID, old.Recorded, twins[1:]
		r.Flags = r.Flags&^record.Staged | old.Flags&(record.Forgotten|record.Pinned)
		r.Set(record.Pinned, r.Is(record.Pinned) && r.Source != record.External)
		t.put(r)
	}
	for _, r := range incoming {
		if !t.deleted(r.ID) {
			t.unstage(r)
		}
	}
	return left
}

// retire deletes outgoing passages, and ends what depended on them. It returns those
// that something was drawn from.
func (t *txn) retire(outgoing []*record.Record, drawnOn map[record.ID]bool) (former []record.ID, err error) {
	for _, r := range outgoing {
		if drawnOn[r.ID] {
			former, err = append(former, r.ID), cmp.Or(err, t.end(t.own(r), t.now(), record.ID{}))
		}
	}
	for _, r := range outgoing { // last, since a missing origin ends nothing
		t.delete(r.ID)
	}
	return former, err
}
