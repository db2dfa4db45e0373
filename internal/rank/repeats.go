package rank

import (
	"cmp"
	"math"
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
				copies, shown = map[source]int{}, map[string][]int{}
			}
			from := source{r.Text, r.Scope, r.Document}
			n := copies[from]
			copies[from]++
			if places := shown[r.Text]; n < len(places) {
				kept[places[n]].Folded++
				folded++
				continue
			}
			shown[r.Text] = append(shown[r.Text], len(kept))
		}
		kept = append(kept, h)
	}
	return kept, folded
}

// demoteRepeats marks down each hit that says what better ones say, and sorts
// again. Nothing is dropped, so k hits still come back.
func demoteRepeats(hits []Hit) {
	const compared = 64 // distinct hits that later ones are held against
	type group struct {
		hit    *Hit
		words  []uint32
		copies float64
	}
	var groups []group
	for i := range hits {
		h := &hits[i]
		if h.Record.Place.Row > 0 {
			continue
		}
		var words []uint32
		at := -1
		for j := 0; j < len(groups) && at < 0; j++ {
			g := &groups[j]
			if !mayRepeat(g.hit, h) {
				continue
			}
			if words == nil {
				words = wordSet(h.Record.Text)
			}
			if g.words == nil {
				g.words = wordSet(g.hit.Record.Text)
			}
			if jaccard(words, g.words) >= nearCopy {
				at = j
			}
		}
		if at >= 0 {
			groups[at].copies++
			h.Parts.Repeat = math.Pow(repeatFactor, groups[at].copies)
			h.Score = h.Parts.score()
		} else if len(groups) < compared {
			groups = append(groups, group{hit: h, words: words})
		}
	}
	sortHits(hits)
}

// mayRepeat is the cheap test. Texts that the query tells apart are not copies,
// and nor are facts known to disagree.
func mayRepeat(a, b *Hit) bool {
	x, y := len(a.Record.Text), len(b.Record.Text)
	return a.matched == b.matched && 3*max(x, y) <= 4*min(x, y) && math.Abs(a.Parts.Cosine-b.Parts.Cosine) < 0.1 &&
		a.Record.Speaker == b.Record.Speaker && !slices.Contains(a.Record.Conflicts, b.Record.ID)
}

// wordSet returns the sorted hashes (FNV-1a) of the words of text, whatever
// their case. An ideograph is a word.
func wordSet(text string) []uint32 {
	const basis, prime = 2166136261, 16777619
	text = head(text, readBytes)
	set := make([]uint32, 0, len(text)/5+1)
	hash := uint32(basis)
	for _, r := range text + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if inWord {
			hash = (hash ^ uint32(unicode.ToLower(r))) * prime
		}
		if hash != basis && (!inWord || r >= 0x2E80) {
			set, hash = append(set, hash), basis
		}
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// jaccard returns the share of the members of two sorted sets that both have.
func jaccard(a, b []uint32) float64 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		x, y := a[i], b[j]
		if x == y {
			shared++
		}
		if x <= y {
			i++
		}
		if y <= x {
			j++
		}
	}
	return float64(shared) / float64(max(1, len(a)+len(b)-shared))
}

// crowded reports whether copies have left too few distinct hits, so that a
// deeper search could do better.
func crowded(hits []Hit, k, folded int) bool {
	distinct := 0
	for _, h := range hits {
		if h.Parts.Repeat == 1 {
			distinct++
		}
	}
	return distinct < k && distinct < len(hits)+folded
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
		for _, weaker := range disputed[:i] {
			if factor := h.Parts.Decay * h.Parts.Repeat; weaker.Score >= h.Score && factor > 0 &&
				slices.Contains(h.Record.Conflicts, weaker.Record.ID) {
				h.Parts.Prior += (weaker.Score - h.Score + 1e-4) / factor
				h.Score = h.Parts.score()
			}
		}
	}
	sortHits(hits)
}
