package rules

import (
	"bytes"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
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
