package record

import (
	"slices"
	"strconv"
)

// Label is a name under which a scope's records can be looked up. It holds user
// text, so a backend stores only a keyed hash of it. How labels are made is part
// of the stored format.
type Label string

// ByKey labels every version under a key.
func ByKey(kind, key string) Label { return Label("k" + kind + "\x00" + key) }

// ByOpenKey labels the versions under a key that have no end.
func ByOpenKey(kind, key string) Label { return Label("o" + kind + "\x00" + key) }

// ByFact labels the facts whose text folds to the same as this.
func ByFact(text string) Label { return Label("f" + Fold(text)) }

// ByPassage labels the passages of documents with exactly this searchable text.
func ByPassage(searchable string) Label { return Label("t" + searchable) }

// ByPosition labels the passages at an index of a document.
func ByPosition(document string, index int) Label {
	return Label("p" + document + "\x00" + strconv.Itoa(index))
}

// BySuccessor labels the records that id superseded.
func BySuccessor(id ID) Label { return Label("s" + string(id[:])) }

// ByOrigin labels the records that were drawn from id.
func ByOrigin(id ID) Label { return Label("d" + string(id[:])) }

// ByAmender labels the facts of which id replaced a claim.
func ByAmender(id ID) Label { return Label("a" + string(id[:])) }

// ByMention labels the records whose reason may quote id, or that were settled
// against it.
func ByMention(id ID) Label { return Label("m" + string(id[:])) }

// Labels lists the labels of r.
func (r *Record) Labels() []Label {
	var labels []Label
	if r.Key != "" {
		labels = append(labels, ByKey(r.Kind, r.Key))
		if r.Until == Never {
			labels = append(labels, ByOpenKey(r.Kind, r.Key))
		}
	}
	if r.Kind == Fact {
		labels = append(labels, ByFact(r.Text))
	}
	if r.Place.Index > 0 {
		labels = append(labels, ByPassage(r.Searchable()), ByPosition(r.Document, r.Place.Index))
	}
	if !r.SupersededBy.IsZero() {
		labels = append(labels, BySuccessor(r.SupersededBy))
	}
	for _, id := range r.From() {
		labels = append(labels, ByOrigin(id))
	}
	for _, id := range r.Decision.About {
		labels = append(labels, ByMention(id))
	}
	for _, claim := range r.Outdated {
		if !claim.By.IsZero() && !slices.Contains(labels, ByAmender(claim.By)) {
			labels = append(labels, ByAmender(claim.By))
		}
	}
	for _, s := range r.Settled {
		if !slices.Contains(labels, ByMention(s.With)) {
			labels = append(labels, ByMention(s.With))
		}
	}
	return labels
}
