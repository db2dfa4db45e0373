package record

import (
	"path"
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/lang/terms"
)

// Terms returns what keyword search finds the record by. They are derived, so a
// change here needs a new terms.Version and no change to what is stored.
func (r *Record) Terms() []string {
	text := r.keywords()
	all := append(terms.Analyze(text), terms.Parts(text)...)
	var titles []string
	for _, title := range r.Titles() {
		for _, term := range append(terms.Analyze(title), terms.Parts(title)...) {
			titles = append(titles, terms.InTitle(term))
		}
	}
	slices.Sort(titles)
	return append(all, slices.Compact(titles)...)
}

// SameTerms reports whether two records are sure to have the same Terms.
func SameTerms(a, b *Record) bool {
	return a.keywords() == b.keywords() && slices.Equal(a.Titles(), b.Titles())
}

// keywords is Searchable, with what else says what the record is about: the key of a
// fact, the path of a note, or for a document's first passage its front matter.
func (r *Record) keywords() string {
	text := r.Searchable()
	if r.Key != "" && (r.Kind == Fact || r.Kind == Note) {
		return r.Key + "\n" + text
	}
	if r.isProse() && r.Place.Index == 1 {
		for _, f := range r.Meta {
			if f.Type == TextField && !strings.Contains(text, f.Text) {
				text += "\n" + f.Text
			}
		}
	}
	return text
}

func (r *Record) isProse() bool { return r.Kind == Chunk && r.Place.Row == 0 }

// Titles lists the names of the record's document: its file's name, and the title
// and aliases in its front matter. A note's is the last part of its path. Of a table
// or a transcript only the first record has them, since the rest are not about it.
func (r *Record) Titles() []string {
	if r.Kind == Note && r.Key != "" {
		return []string{fileTitle(r.Key)}
	}
	if r.Document == "" || !r.isProse() && r.Place.Index != 1 {
		return nil
	}
	titles := []string{fileTitle(r.Document)}
	if !r.isProse() {
		return titles
	}
	for _, f := range r.Meta {
		switch strings.ToLower(f.Key) {
		case "title":
			titles = append(titles, f.Text)
		case "alias", "aliases":
			titles = append(titles, strings.Split(f.Text, ",")...)
		}
	}
	if r.Place.Index == 1 && len(r.Place.Headings) > 0 {
		titles = append(titles, r.Place.Headings[0])
	}
	return titles
}

// fileTitle returns the last part of a path or an address, without its extension.
// It reads both kinds of slash, so that a store has the same terms on every system.
func fileTitle(name string) string {
	const longestExtension = len(".markdown")
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	extension := path.Ext(name)
	if len(extension) > longestExtension || extension == name || strings.Contains(extension, " ") {
		return name
	}
	return strings.TrimSuffix(name, extension)
}
