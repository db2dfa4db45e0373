package rank

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"unicode"
)

const (
	// nearCopy is the share of their words at which two texts say the same.
	nearCopy = 0.75
	// repeatFactor multiplies a score once for each better copy of it.
	repeatFactor = 0.6
)

// foldRows drops the table rows that another document has already given. Rows
// that one document repeats are real, so a text stays as often as the document
// with the most of it has it.
func foldRows(hits []Hit) (kept []Hit, folded int) {
	type source struct{ text, scope, document string }
	var copies map[source]int
	var shown map[string][]int // by text, the places in kept
	kept = hits[:0]
	for _, h := range hits {
		r := h.Record
		if r.Place.Row > 0 {
			if copies == nil {
				copies = map[source]int{}
				shown = map[string][]int{}
			}
			from := source{r.RowKey(), r.Scope, r.Document}
			n := copies[from]
			copies[from]++
			if places := shown[from.text]; n < len(places) {
				kept[places[n]].Folded++
				folded++
				continue
			}
			shown[from.text] = append(shown[from.text], len(kept))
		}
		kept = append(kept, h)
	}
	return kept, folded
}

// bestOfEachDocument drops the hits that a better one shares a document with.
func bestOfEachDocument(hits []Hit) []Hit {
	type document struct{ scope, id string }
	seen := map[document]bool{}
	kept := hits[:0]
	for _, h := range hits {
		from := document{h.Record.Scope, h.Record.Document}
		if from.id == "" || !seen[from] {
			kept = append(kept, h)
		}
		seen[from] = true
	}
	return kept
}

// comparedHit is a hit whose text is fingerprinted when it is first compared.
type comparedHit struct {
	*Hit
	text    fingerprint
	repeats int // how many later hits repeat it
}

// demoteRepeats marks down each hit that says what better ones say, and sorts
// again. Nothing is dropped, so k hits still come back.
func demoteRepeats(hits []Hit) {
	const maxOriginals = 64 // distinct hits that later ones are held against
	originals := make([]comparedHit, 0, min(maxOriginals, len(hits)))
	for i := range hits {
		h := comparedHit{Hit: &hits[i]}
		if h.Record.Place.Row > 0 {
			continue
		}
		original := h.originalAmong(originals)
		if original == nil {
			if len(originals) < maxOriginals {
				originals = append(originals, h)
			}
			continue
		}
		original.repeats++
		h.Parts.Repeat = math.Pow(repeatFactor, float64(min(original.repeats, 20)))
		h.Score = h.Parts.score()
		h.isCopy = h.text.numbers == original.text.numbers
	}
	sortHits(hits)
}

// originalAmong returns the first of the better hits that h repeats, or nil.
func (h *comparedHit) originalAmong(better []comparedHit) *comparedHit {
	for i := range better {
		other := &better[i]
		if !mayRepeat(other.Hit, h.Hit) {
			continue
		}
		h.text.fill(h.Record.Text)
		other.text.fill(other.Record.Text)
		if other.text.shared(&h.text) >= nearCopy {
			return other
		}
	}
	return nil
}

// mayRepeat is the cheap test. Texts that the query tells apart are not copies,
// and nor are facts known to disagree.
func mayRepeat(a, b *Hit) bool {
	x, y := len(a.Record.Text), len(b.Record.Text)
	if a.matched != b.matched || a.Record.Speaker != b.Record.Speaker {
		return false
	}
	likeLength := 3*max(x, y) <= 4*min(x, y)
	likeCosine := math.Abs(a.Parts.Cosine-b.Parts.Cosine) < 0.1
	return likeLength && likeCosine && !slices.Contains(a.Record.Conflicts, b.Record.ID)
}

// fingerprint stands for the words of a text, whatever their case and order.
type fingerprint struct {
	made    bool
	words   [32]uint64 // a bit for the hash of each
	numbers uint32     // the sum of the hashes of those with digits
}

// fill makes f from the start of text, unless it is made. An ideograph is a word.
func (f *fingerprint) fill(text string) {
	const basis, prime = 2166136261, 16777619 // FNV-1a
	const firstIdeograph = 0x2E80
	if f.made {
		return
	}
	f.made = true
	hash, hasDigit := uint32(basis), false
	for _, r := range head(text, readBytes) + " " {
		digit := unicode.IsDigit(r)
		inWord := digit || unicode.IsLetter(r)
		if inWord {
			hash = (hash ^ uint32(unicode.ToLower(r))) * prime
			hasDigit = hasDigit || digit
		}
		if hash != basis && (!inWord || r >= firstIdeograph) {
			f.add(hash, hasDigit)
			hash, hasDigit = basis, false
		}
	}
}

func (f *fingerprint) add(hash uint32, hasDigit bool) {
	bit := hash * 2654435761 >> 21 // Fibonacci hashing, to 11 bits
	f.words[bit/64] |= 1 << (bit % 64)
	if hasDigit {
		f.numbers += hash
	}
}

// shared returns the share of their words that two texts both have.
func (f *fingerprint) shared(g *fingerprint) float64 {
	both, either := 0, 0
	for i := range f.words {
		both += bits.OnesCount64(f.words[i] & g.words[i])
		either += bits.OnesCount64(f.words[i] | g.words[i])
	}
	return float64(both) / float64(max(1, either))
}

func isRepeat(h *Hit) bool { return h.Parts.Repeat < 1 }

// isCopy picks the repeats that are worth a deeper search. Where texts differ in
// their numbers, as in a log, a deeper one would only find more of the same.
func isCopy(h *Hit) bool { return h.isCopy }

// crowded reports whether the redundant hits leave fewer than k others.
func crowded(hits []Hit, k int, redundant func(*Hit) bool) bool {
	others := 0
	for i := range hits {
		if !redundant(&hits[i]) {
			others++
		}
	}
	return others < min(k, len(hits))
}

// settleConflicts lifts a fact above any that it conflicts with and should come
// before: the more trusted, and of equals the later.
func settleConflicts(hits []Hit) {
	var disputed []*Hit
	for i := range hits {
		if len(hits[i].Record.Conflicts) > 0 {
			disputed = append(disputed, &hits[i])
		}
	}
	if len(disputed) < 2 {
		return
	}
	slices.SortFunc(disputed, func(a, b *Hit) int {
		x, y := a.Record, b.Record
		return cmp.Or(cmp.Compare(x.Source, y.Source), cmp.Compare(x.At, y.At), cmp.Compare(x.Seq, y.Seq))
	})
	for i, h := range disputed {
		factor := h.Parts.Decay * h.Parts.Repeat
		for _, weaker := range disputed[:i] {
			if weaker.Score >= h.Score && factor > 0 && slices.Contains(h.Record.Conflicts, weaker.Record.ID) {
				h.Parts.Prior += (weaker.Score - h.Score + 1e-4) / factor
				h.Score = h.Parts.score()
			}
		}
	}
	sortHits(hits)
}
