package bm25

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/memstone/memstone/internal/match"
)

// build returns a segment of texts. Of several with one id, the last counts.
func build(texts []match.Text) *segment {
	texts = slices.Clone(texts)
	slices.Reverse(texts)
	slices.SortStableFunc(texts, func(a, b match.Text) int { return cmp.Compare(a.ID, b.ID) })
	texts = slices.CompactFunc(texts, func(a, b match.Text) bool { return a.ID == b.ID })

	places := map[string][]uint32{} // a doc for every time that the term occurs
	letters, postings := 0, 0
	for doc, text := range texts {
		for _, term := range text.Terms {
			docs := places[term]
			if len(docs) == 0 {
				letters += len(term)
			}
			if len(docs) == 0 || docs[len(docs)-1] != uint32(doc) {
				postings++
			}
			places[term] = append(docs, uint32(doc))
		}
	}
	s := newSegment(len(texts), len(places), letters, postings)
	for _, text := range texts {
		s.ids, s.lengths = append(s.ids, text.ID), append(s.lengths, uint32(len(text.Terms)))
	}
	for _, term := range slices.Sorted(maps.Keys(places)) {
		for docs := places[term]; len(docs) > 0; {
			repeats := seek(docs, 0, docs[0]+1)
			s.post(docs[0], clampFreq(repeats))
			docs = docs[repeats:]
		}
		s.endTerm([]byte(term))
	}
	return s
}

const gone = math.MaxUint32 // a doc that a merge drops

// source is a part being merged.
type source struct {
	part
	moved []uint32 // the new doc of each old one
	next  int      // its first term that is not yet merged
}

// merge returns one segment of the live texts of parts.
func merge(parts []part) *segment {
	sources := make([]*source, len(parts))
	docs, terms, letters, postings := 0, 0, 0, 0
	for i, p := range parts {
		sources[i] = &source{part: p}
		docs, postings = docs+p.live(), postings+len(p.docs)
		terms, letters = max(terms, p.terms()), max(letters, len(p.text))
	}
	s := newSegment(docs, terms+terms/4, letters+letters/4, postings)
	s.mergeDocs(sources)
	var holders []*source
	var spare []posting
	for {
		if holders = firstTerm(sources, holders[:0]); len(holders) == 0 {
			return s
		}
		term := holders[0].term(holders[0].next)
		for _, from := range holders {
			spare = s.mergeList(from.postings(from.next), from.moved, spare)
			from.next++
		}
		s.endTerm(term)
	}
}

// mergeDocs fills in ids and lengths, and tells each source where its docs went.
func (s *segment) mergeDocs(sources []*source) {
	for _, from := range sources {
		for doc, id := range from.ids {
			if !from.dead.Has(uint32(doc)) {
				s.ids = append(s.ids, id)
			}
		}
	}
	slices.Sort(s.ids)
	s.lengths = s.lengths[:len(s.ids)]
	for _, from := range sources {
		from.moved = slices.Repeat([]uint32{gone}, len(from.ids))
		at := 0
		for doc, id := range from.ids {
			if !from.dead.Has(uint32(doc)) {
				at = seek(s.ids, at, id)
				from.moved[doc], s.lengths[at] = uint32(at), from.lengths[doc]
			}
		}
	}
}

// firstTerm appends the sources whose next term is the smallest.
func firstTerm(sources, holders []*source) []*source {
	var first []byte
	for _, from := range sources {
		if from.next == from.terms() {
			continue
		}
		term := from.term(from.next)
		switch order := bytes.Compare(term, first); {
		case len(holders) == 0 || order < 0:
			first, holders = term, append(holders[:0], from)
		case order == 0:
			holders = append(holders, from)
		}
	}
	return holders
}

type posting struct {
	doc  uint32
	freq uint16
}

// mergeList merges list into the term being written. It works from the back, so
// it moves nothing in the usual case, where newer segments have higher ids.
func (s *segment) mergeList(list postings, moved []uint32, spare []posting) []posting {
	start, old := int(s.listAt[s.terms()]), len(s.docs)
	for i, doc := range list.docs {
		if doc < uint32(len(moved)) && moved[doc] != gone {
			s.post(moved[doc], list.freqs[i])
		}
	}
	if old == start || old == len(s.docs) || s.docs[old-1] < s.docs[old] {
		return spare
	}
	spare = spare[:0]
	for i := old; i < len(s.docs); i++ {
		spare = append(spare, posting{s.docs[i], s.freqs[i]})
	}
	for to := len(s.docs) - 1; len(spare) > 0; to-- {
		if last := spare[len(spare)-1]; old > start && s.docs[old-1] > last.doc {
			old--
			s.docs[to], s.freqs[to] = s.docs[old], s.freqs[old]
		} else {
			s.docs[to], s.freqs[to], spare = last.doc, last.freq, spare[:len(spare)-1]
		}
	}
	return spare
}
