package postgres

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/store"
)

// bm25 is a query as the embedded index scores it: each term's share in single
// precision and their sum in double, so that both give the same bits.
type bm25 struct {
	terms   []*termPostings
	weights []float32
	perTerm float32
}

const perText float32 = match.K1 * (1 - match.B)

func (r *reader) bm25(words store.Keywords) (bm25, error) {
	var texts []string
	for _, term := range words.Terms {
		texts = append(texts, term.Text)
	}
	if err := r.readPostings(texts); err != nil {
		return bm25{}, err
	}
	m := bm25{perTerm: match.K1 * match.B}
	if words.AvgLength > 0 {
		m.perTerm /= words.AvgLength
	}
	for _, term := range words.Terms {
		m.terms = append(m.terms, r.postings[term.Text])
		m.weights = append(m.weights, term.Weight*(match.K1+1))
	}
	return m, nil
}

// share is what a term of some weight gives a record.
func share(weight, perTerm float32, p posting) float64 {
	tf := float32(p.freq)
	return float64(float32(weight*tf) / (tf + perText + float32(perTerm*float32(p.length))))
}

// tally holds the scores of one block. It is empty between blocks.
type tally struct {
	sums [blockSlots]float64
	seen [blockSlots / 64]uint64
}

var tallies = sync.Pool{New: func() any { return new(tally) }}

func (t *tally) add(list postingList, weight, perTerm float32) {
	for p := range list.all() {
		t.sums[p.offset] += share(weight, perTerm, p)
		t.seen[p.offset/64] |= 1 << (p.offset % 64)
	}
}

// best returns the n best records, or all that hold a term if they are fewer. Of equals the
// earlier comes first.
func (m bm25) best(n int) []store.Scored {
	var best []store.Scored
	floor := float32(-1)
	trim := func() {
		slices.SortFunc(best, byScore)
		if len(best) >= n {
			best = best[:n]
			floor = best[n-1].Score
		}
	}
	tally := tallies.Get().(*tally)
	defer tallies.Put(tally)
	for _, block := range blocks(m.terms...) {
		for j, term := range m.terms {
			for _, row := range term.in(block) {
				tally.add(row.list, m.weights[j], m.perTerm)
			}
		}
		for i, word := range tally.seen {
			for ; word != 0; word &= word - 1 {
				offset := 64*i + bits.TrailingZeros64(word)
				if score := float32(tally.sums[offset]); score > floor {
					best = append(best, store.Scored{Ref: block + store.Ref(offset), Score: score})
				}
				tally.sums[offset] = 0
			}
			if len(best) >= 2*n {
				trim()
			}
		}
		clear(tally.seen[:])
	}
	trim()
	return best
}

func byScore(a, b store.Scored) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return cmp.Compare(a.Ref, b.Ref)
}

// describe sets BM25 and Matched in the candidate of each ref.
func (m bm25) describe(refs []store.Ref, out []store.Candidate) {
	for i, ref := range refs {
		sum := 0.0
		for j, term := range m.terms {
			if p, held := term.find(ref); held {
				sum += share(m.weights[j], m.perTerm, p)
				out[i].Matched |= 1 << j
			}
		}
		out[i].BM25 = float32(sum)
	}
}
