package postgres

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// uuid is the type that the driver sends as one.
type uuid = [16]byte

func uuids(ids []record.ID) []uuid {
	out := make([]uuid, len(ids))
	for i, id := range ids {
		out[i] = id
	}
	return out
}

// hasher turns users' text into the keyed hashes that indexes hold in its place.
// How it does so is part of the stored format.
type hasher struct{ settings *store.Settings }

// What a hash is of.
const (
	ofTerm     = "w"
	ofThread   = "h"
	ofTag      = "t"
	ofSpeaker  = "p"
	ofSession  = "s"
	ofDocument = "d"
	ofKey      = "k" // of metadata
	ofValue    = "v" // a key with its string or boolean
)

func (h hasher) hash(of, text string) int64 {
	sum := h.settings.Hash(of + "\x00" + text)
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func (h hasher) hashAll(of string, texts []string) []int64 {
	sums := make([]int64, len(texts))
	for i, text := range texts {
		sums[i] = h.hash(of, text)
	}
	return sums
}

func (h hasher) value(key, text string) int64 { return h.hash(ofValue, key+"\x00"+text) }

func (h hasher) label(l record.Label) uuid { return h.settings.Hash("l\x00" + string(l)) }

// facets hashes what a record has, or what a filter requires.
func (h hasher) facets(tags []string, speaker, session, document string) []int64 {
	facets := h.hashAll(ofTag, tags)
	for _, name := range [][2]string{{ofSpeaker, speaker}, {ofSession, session}, {ofDocument, document}} {
		if name[1] != "" {
			facets = append(facets, h.hash(name[0], name[1]))
		}
	}
	return facets
}

// The columns of the derived tables, after scope.
const (
	entryColumns = `slot, seq, at, until, recorded, confirmed, expires, thread, place, runes, flags, source,
		conflicted, table_row, kind, speaker, facets, number_keys, numbers, origins`
	labelColumns = `label, at, seq, slot`
)

// entry returns a record's values for entryColumns.
func (h hasher) entry(slot int64, r *record.Record) []any {
	facets := h.facets(r.Tags, r.Speaker, r.Session, r.Document)
	var keys []int64
	var numbers []float64
	for _, f := range r.Meta {
		if key := h.hash(ofKey, f.Key); f.Type == record.NumberField {
			keys, numbers = append(keys, key), append(numbers, f.Number)
		} else {
			facets = append(facets, key, h.value(f.Key, f.Text))
		}
	}
	var thread int64
	if name := r.Thread(); name != "" {
		thread = h.hash(ofThread, name) | 1
	}
	return []any{
		slot, int64(r.Seq), r.At, r.Until, r.Recorded, r.Confirmed, r.Expires, thread, r.Position(),
		utf8.RuneCountInString(r.Text), int32(r.Flags), int16(r.Source), len(r.Conflicts) > 0, r.Place.Row > 0,
		r.Kind, r.Speaker, orNull(facets), orNull(keys), orNull(numbers), orNull(uuids(r.From())),
	}
}

func orNull[T any](values []T) any {
	if len(values) == 0 {
		return nil
	}
	return values
}

// labels returns a record's labels, each once; none for nil.
func (h hasher) labels(r *record.Record) (labels []uuid) {
	if r == nil {
		return nil
	}
	for _, l := range slices.Compact(slices.Sorted(slices.Values(r.Labels()))) {
		labels = append(labels, h.label(l))
	}
	return labels
}

// deriver queues the changes to entries and labels that follow from changes to a
// scope's records, and counts the records.
type deriver struct {
	*batch
	hasher
	scope *scope

	// New rows, by column, wait here for flush.
	labels struct {
		label         []uuid
		at, seq, slot []int64
	}
}

// replace goes from old to next in a slot; either may be nil. A slot is replaced
// at most once before flush.
func (d *deriver) replace(slot int64, old, next *record.Record) {
	if old != nil {
		d.scope.records--
		d.exec(`DELETE FROM mem.entries WHERE scope = $1 AND slot = $2`, d.scope.number, slot)
	}
	if next != nil {
		d.scope.records++
		d.exec(`INSERT INTO mem.entries (scope, `+entryColumns+`)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21)`,
			append([]any{d.scope.number}, d.entry(slot, next)...)...)
	}
	d.relabel(slot, old, next)
}

func (d *deriver) relabel(slot int64, old, next *record.Record) {
	if gone := d.hasher.labels(old); len(gone) > 0 {
		d.exec(`DELETE FROM mem.labels WHERE scope = $1 AND label = ANY ($2) AND at = $3 AND seq = $4 AND slot = $5`,
			d.scope.number, gone, old.At, int64(old.Seq), slot)
	}
	for _, label := range d.hasher.labels(next) {
		l := &d.labels
		l.label, l.at, l.seq, l.slot = append(l.label, label), append(l.at, next.At), append(l.seq, int64(next.Seq)), append(l.slot, slot)
	}
}

// flush queues the new rows and the scope's own, and ends the deriver's use.
func (d *deriver) flush() {
	if l := d.labels; len(l.slot) > 0 {
		d.exec(`INSERT INTO mem.labels (scope, `+labelColumns+`) SELECT $1, * FROM unnest($2::uuid[], $3::bigint[], $4::bigint[], $5::bigint[])`,
			d.scope.number, l.label, l.at, l.seq, l.slot)
	}
	d.saveScope(d.scope)
}
