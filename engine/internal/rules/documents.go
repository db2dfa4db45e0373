package rules

import (
	"bytes"
	"slices"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// A document's new passages are staged out of sight, in as many commits as it takes.
// One more commit then switches them in and deletes those that they replace, so a reader
// sees one version whole.

// StoredPassage returns the id of the record that already is a draft's passage, in the
// same position. It returns zero if there is none.
func (v View) StoredPassage(d wire.Draft) (record.ID, error) {
	var id record.ID
	err := v.Lookup(record.ByPosition(d.Record.Document, d.Record.Place.Index), func(old *record.Record) bool {
		if samePassage(old, d) && old.Deadline() > v.Moment.Clock {
			id = old.ID
		}
		return id.IsZero()
	})
	return id, err
}

// samePassage compares what a document's reader supplies. What has happened to the
// record since, such as being forgotten, stays with it.
func samePassage(old *record.Record, d wire.Draft) bool {
	if d.Dated && old.At != d.Record.At {
		return false
	}
	return bytes.Equal(record.Encode(old.Supplied()), record.Encode(d.Record.Supplied()))
}

// StoredVectors returns the vectors of a passage, of any document, that has a draft's text.
func (v View) StoredVectors(d wire.Draft) ([][]float32, error) {
	var twin record.ID
	err := v.Lookup(record.ByPassage(d.Record.Searchable()), func(old *record.Record) bool {
		twin = old.ID
		return false
	})
	if err != nil || twin.IsZero() {
		return nil, err
	}
	return v.Vectors(twin, v.Settings().Space.Generation)
}

// Stage stores a passage out of sight, under the id that its draft has.
func (t *Txn) Stage(d wire.Draft) {
	r := t.stamp(d)
	r.ID = d.Record.ID
	r.Set(record.Staged, true)
	t.insert(r, d.Windows)
}

// Switched is what a switch found of a document's earlier version.
type Switched struct {
	Head *record.Record // nil if the document is new
	// Former lists the replaced passages that something was drawn from. The head has to
	// keep their ids, so that erasing the document still finds what was drawn.
	Former []record.ID
}

// switchPage is how many of a document's records are read at once.
const switchPage = 4 * wire.PageSize

// Switch makes some passages the whole of a document. drawnOn holds those of the others
// that a record of any scope was drawn from.
func (t *Txn) Switch(document string, passages []record.ID, drawnOn map[record.ID]bool) (Switched, error) {
	var switched Switched
	var incoming []record.ID      // turns
	var outgoing []*record.Record // turns, and chunks only if drawn on
	wanted := record.Set(passages)
	f := &store.Filter{Moment: t.Moment, Validity: store.Any, Document: document}
	page := store.Page{Limit: switchPage}
	for more := true; more; {
		records, err := t.Scan(f, page)
		if err != nil {
			return switched, err
		}
		more = len(records) == page.Limit
		for _, r := range records {
			page.Scope = r.Scope
			page.Seq = r.Seq
			turn := r.Kind != record.Chunk
			switch {
			case r.Kind == record.Document:
				switched.Head = r
			case wanted[r.ID] && turn && r.Is(record.Staged):
				incoming = append(incoming, r.ID)
			case wanted[r.ID] && r.Is(record.Staged):
				t.unstage(r.ID)
			case wanted[r.ID]: // it is as before
			case drawnOn[r.ID] || turn && !r.Is(record.Staged):
				outgoing = append(outgoing, r)
			default:
				t.delete(r.ID)
			}
			delete(wanted, r.ID)
		}
	}
	if len(wanted) > 0 {
		return switched, fault.New(fault.ErrChanged, "the document was changed or removed while it was being put; put it again")
	}

	outgoing, err := t.switchInTurns(incoming, outgoing)
	if err != nil {
		return switched, err
	}
	for _, r := range outgoing {
		if !drawnOn[r.ID] {
			continue
		}
		switched.Former = append(switched.Former, r.ID)
		if err := t.end(t.track(r), t.now(), record.ID{}); err != nil {
			return switched, err
		}
	}
	// They are deleted last, since an origin that is missing ends nothing.
	for _, r := range outgoing {
		t.delete(r.ID)
	}
	return switched, nil
}

// unstage brings a staged record into sight. Unlike put, it keeps only the record's id, so
// the transaction does not see the change itself.
func (t *Txn) unstage(id record.ID) {
	t.changes.Seq++
	t.changes.Reveal = append(t.changes.Reveal, store.Reveal{ID: id, Version: t.changes.Seq})
}

// switchInTurns unstages the turns of a transcript. One that an outgoing turn says too, at
// another place or with other tags, takes over its id. It returns the outgoing that are left.
func (t *Txn) switchInTurns(incoming []record.ID, outgoing []*record.Record) ([]*record.Record, error) {
	type utterance struct {
		kind, session, text string
		indexed             bool
	}
	utteranceOf := func(r *record.Record) utterance { return utterance{r.Kind, r.Session, r.Searchable(), r.Indexed()} }
	waiting := map[utterance][]*record.Record{}
	for _, old := range outgoing {
		if !t.expired(old) {
			said := utteranceOf(old)
			waiting[said] = append(waiting[said], old)
		}
	}

	taken := map[record.ID]bool{}
	for _, id := range incoming {
		if len(waiting) == 0 {
			t.unstage(id)
			continue
		}
		r, err := t.One(id)
		if err != nil {
			return nil, err
		}
		said := utteranceOf(r)
		if len(waiting[said]) == 0 {
			t.unstage(id)
			continue
		}
		old := waiting[said][0]
		waiting[said] = waiting[said][1:]
		taken[old.ID] = true
		t.delete(id)
		r.ID = old.ID
		r.Recorded = old.Recorded
		r.Set(record.Staged, false)
		r.Flags |= old.Flags & (record.Forgotten | record.Pinned)
		t.put(r)
	}
	return slices.DeleteFunc(outgoing, func(r *record.Record) bool { return taken[r.ID] }), nil
}

// PutHead ends a switch by writing the document's head, an unindexed record under its id.
// It returns "added", "updated" or "unchanged".
func (t *Txn) PutHead(document string, old *record.Record, payload []byte) string {
	status := "added"
	if old != nil {
		if !t.Changed() && bytes.Equal(old.Payload, payload) && !t.expired(old) {
			return "unchanged"
		}
		status = "updated"
		t.delete(old.ID)
	}
	t.put(t.stamp(wire.Draft{Record: &record.Record{
		Kind:     record.Document,
		Key:      document,
		Document: document,
		Flags:    record.Unindexed,
		Payload:  payload,
		Until:    record.Never,
		Expires:  record.Never,
	}}))
	return status
}
