package bm25

import (
	"math"
	"slices"
	"sort"
)

// segment is an inverted index in flat arrays. A doc is a text's place in ids.
type segment struct {
	ids     []uint32 // ascending
	lengths []uint32 // of each doc, in terms

	// Term t is text[textAt[t]:textAt[t+1]], in ascending order. Its postings
	// are docs and freqs from listAt[t] to listAt[t+1].
	text   []byte
	textAt []uint32
	listAt []uint32
	// These bound what a term can score, whatever the average length is.
	peakFreq    []uint16  // its most repeats in a doc
	peakDensity []float32 // its largest share of a doc

	docs  []uint32 // ascending within a term
	freqs []uint16
}

// newSegment returns an empty segment with room for the given numbers.
func newSegment(docs, terms, text, postings int) *segment {
	return &segment{
		ids: make([]uint32, 0, docs), lengths: make([]uint32, 0, docs),
		text: make([]byte, 0, text), textAt: make([]uint32, 1, terms+1), listAt: make([]uint32, 1, terms+1),
		peakFreq: make([]uint16, 0, terms), peakDensity: make([]float32, 0, terms),
		docs: make([]uint32, 0, postings), freqs: make([]uint16, 0, postings),
	}
}

// post adds a posting to the term being written.
func (s *segment) post(doc uint32, freq uint16) {
	s.docs, s.freqs = append(s.docs, doc), append(s.freqs, freq)
}

// endTerm names the postings added since the last term. With none, the term
// leaves no trace.
func (s *segment) endTerm(term []byte) {
	start := int(s.listAt[s.terms()])
	if start == len(s.docs) {
		return
	}
	peak, densest, length := uint16(0), uint64(0), uint64(1)
	for i, doc := range s.docs[start:] {
		freq := s.freqs[start+i]
		peak = max(peak, freq)
		if uint64(freq)*length > densest*uint64(s.lengths[doc]) {
			densest, length = uint64(freq), uint64(s.lengths[doc])
		}
	}
	s.text = append(s.text, term...)
	s.textAt, s.listAt = append(s.textAt, uint32(len(s.text))), append(s.listAt, uint32(len(s.docs)))
	s.peakFreq, s.peakDensity = append(s.peakFreq, peak), append(s.peakDensity, float32(densest)/float32(length))
}

func (s *segment) terms() int        { return len(s.textAt) - 1 }
func (s *segment) term(t int) []byte { return s.text[s.textAt[t]:s.textAt[t+1]] }

func (s *segment) bytes() int64 {
	const headers = 256
	return headers + 8*int64(cap(s.ids)) + int64(cap(s.text)) + 14*int64(cap(s.textAt)) + 6*int64(cap(s.docs))
}

// find returns the doc of id. Ids are distinct and mostly dense, which leaves
// few places where it can be.
func (s *segment) find(id uint32) (uint32, bool) {
	n := int64(len(s.ids))
	if n == 0 || id < s.ids[0] || id > s.ids[n-1] {
		return 0, false
	}
	from, to := max(0, n-1-int64(s.ids[n-1]-id)), min(n, int64(id-s.ids[0])+1)
	at, ok := slices.BinarySearch(s.ids[from:to], id)
	return uint32(from) + uint32(at), ok
}

// postings is what remains to be read of one term in one segment.
type postings struct {
	docs        []uint32
	freqs       []uint16
	peakFreq    uint16
	peakDensity float32
}

func (s *segment) postings(t int) postings {
	from, to := s.listAt[t], s.listAt[t+1]
	return postings{s.docs[from:to], s.freqs[from:to], s.peakFreq[t], s.peakDensity[t]}
}

// lookUp returns the postings of term, which are empty if no doc holds it.
func (s *segment) lookUp(term string) postings {
	t := sort.Search(s.terms(), func(t int) bool { return string(s.term(t)) >= term })
	if t == s.terms() || string(s.term(t)) != term {
		return postings{}
	}
	return s.postings(t)
}

// skipTo drops the postings before doc, and reports whether doc is now the first.
func (p *postings) skipTo(doc uint32) bool {
	p.drop(seek(p.docs, 0, doc))
	return len(p.docs) > 0 && p.docs[0] == doc
}

func (p *postings) drop(n int) { p.docs, p.freqs = p.docs[n:], p.freqs[n:] }

// seek returns the first place, from at on, that holds doc or more. It guesses the place
// as if the docs were evenly spread, and gallops from there. In a long list that touches
// a cache line or two, where galloping all the way would touch a dozen.
func seek(docs []uint32, at int, doc uint32) int {
	const near = 16
	if last := len(docs) - 1; at+near < last && docs[at+near] < doc && doc <= docs[last] {
		share := float64(doc-docs[at+near]) / float64(docs[last]-docs[at+near])
		guess := at + near + int(share*float64(last-at-near))
		for back := near / 2; guess > at && docs[guess] >= doc; back *= 2 {
			guess -= back
		}
		at = max(at, guess)
	}
	step := 8
	for ; at+step <= len(docs) && docs[at+step-1] < doc; step *= 2 {
		at += step
	}
	for n := min(step, len(docs)-at); n > 0; n /= 2 {
		below := 0 // set apart so that it compiles without a branch
		if docs[at+(n-1)/2] < doc {
			below = 1
		}
		at += (n + 1) / 2 & -below
	}
	return at
}

// clampFreq caps a count at a number where BM25 has long stopped growing.
func clampFreq(n int) uint16 { return uint16(min(n, math.MaxUint16)) }
