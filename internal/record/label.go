package record

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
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

// ByMention labels the records whose reason may quote id.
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
	return labels
}

// Fold reduces text to what must differ for two facts to be different: it drops
// case, spacing and sentence punctuation. Digits, signs and identifiers stay as
// they are, so "-5" is not "5", "1.5" is not "15" and "aB3x" is not "ab3x".
func Fold(text string) string {
	var words []string
	for word := range strings.FieldsFuncSeq(norm.NFC.String(text), breaksWords) {
		bare := strings.TrimLeft(strings.TrimRight(word, `.,;:!?…"”»`), `"“„«¿¡`)
		if bare == "" {
			continue
		}
		if bare = strings.ReplaceAll(bare, "’", "'"); !isIdentifier(bare) {
			bare = strings.ToLower(bare)
		}
		words = append(words, bare)
	}
	if len(words) == 0 {
		return text
	}
	return strings.Join(words, " ")
}

func breaksWords(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("。、！？", r) }

// isIdentifier reports whether case may carry meaning in word: it has a digit or
// a symbol, or it starts in lower case and goes on in upper.
func isIdentifier(word string) bool {
	startsLower := false
	for i, r := range word {
		switch {
		case i == 0 && unicode.IsLower(r):
			startsLower = true
		case unicode.IsUpper(r) && startsLower:
			return true
		case !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '\'' && r != '-':
			return true
		}
	}
	return false
}
