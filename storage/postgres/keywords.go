package postgres

import (
	"cmp"
	"maps"
	"slices"

	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/store"
)

// termPostings are those of one term in a reader's scopes.
type termPostings struct {
	texts int
	lists map[store.Ref]postingList // by the ref of a block's first slot
}

// blockOf returns the first ref of the block that holds ref.
func blockOf(ref store.Ref) store.Ref { return ref - store.Ref(slotOf(ref)%blockSlots) }

// readPostings brings into r.postings those of the terms that it lacks. A query's statistics,
// its search and its candidates' scores all come from this one reading.
func (r *reader) readPostings(terms []string) error {
	var lacking []string
	for _, term := range terms {
		if r.postings[term] == nil && !slices.Contains(lacking, term) {
			lacking = append(lacking, term)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	read := make([]termPostings, len(lacking))
	for i := range read {
		read[i].lists = map[store.Ref]postingList{}
	}
	q := r.query()
	sql := `SELECT w.i, s.base + p.block * ` + q.arg(blockSlots) + `::bigint, p.texts, p.list
		FROM ` + q.scopes(r.scopes...) + `, unnest(` + q.arg(q.hashAll(ofTerm, lacking)) + `::bigint[]) WITH ORDINALITY w (term, i), LATERAL (
			SELECT block, texts, list FROM mem.postings p WHERE p.scope = s.scope AND p.term = w.term OFFSET 0) p`
	var i, block int64
	var texts int32
	var list []byte
	err := r.send(func(b *batch) {
		b.plannedOnce(func() {
			b.rows(sql, q.args, []any{&i, &block, &texts, &list}, func() {
				read[i-1].texts += int(texts)
				read[i-1].lists[store.Ref(block)] = list
			})
		})
	})
	if err != nil {
		return err
	}
	for i, term := range lacking {
		r.postings[term] = &read[i]
	}
	return nil
}

func (r *reader) Corpus(terms []string) (match.Corpus, error) {
	c := match.Corpus{Freq: make([]int, len(terms))}
	for _, s := range r.scopes {
		c.Docs += int(s.texts)
		c.Length += s.terms
	}
	if c.Docs == 0 {
		return c, nil
	}
	if err := r.readPostings(terms); err != nil {
		return c, err
	}
	for i, term := range terms {
		c.Freq[i] = r.postings[term].texts
	}
	return c, nil
}

// holders returns a bit for each slot, set if its record holds all the terms, whose postings
// have been read. The bits of scope i start at starts[i].
func (r *reader) holders(terms []string) (bits []byte, starts []int64) {
	var slots int64
	for _, s := range r.scopes {
		starts = append(starts, slots)
		slots += s.slots
	}
	bits = make([]byte, slots/8+1)
	for block := range r.postings[terms[0]].lists {
		var held [blockSlots]int
		for _, term := range terms {
			for p := range r.postings[term].lists[block].all() {
				held[p.offset]++
			}
		}
		for offset, n := range held {
			if bit := starts[block>>slotBits] + slotOf(block) + int64(offset); n == len(terms) && bit < slots {
				bits[bit/8] |= 1 << (bit % 8)
			}
		}
	}
	return bits, starts
}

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

// best returns the n best records, or all that hold a term if they are fewer. Of equals the
// earlier comes first.
func (m bm25) best(n int) []store.Scored {
	blocks := map[store.Ref]bool{}
	for _, term := range m.terms {
		for block := range term.lists {
			blocks[block] = true
		}
	}
	var best []store.Scored
	floor := float32(-1)
	trim := func() {
		slices.SortFunc(best, byScore)
		if len(best) >= n {
			best = best[:n]
			floor = best[n-1].Score
		}
	}
	var sums [blockSlots]float64
	var seen [blockSlots]bool
	touched := make([]uint16, 0, blockSlots)
	for _, block := range slices.Sorted(maps.Keys(blocks)) {
		for j, term := range m.terms {
			weight := m.weights[j]
			for p := range term.lists[block].all() {
				sums[p.offset] += share(weight, m.perTerm, p)
				if !seen[p.offset] {
					seen[p.offset] = true
					touched = append(touched, p.offset)
				}
			}
		}
		for _, offset := range touched {
			if score := float32(sums[offset]); score > floor {
				best = append(best, store.Scored{Ref: block + store.Ref(offset), Score: score})
			}
			sums[offset] = 0
			seen[offset] = false
		}
		touched = touched[:0]
		if len(best) >= 2*n {
			trim()
		}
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
	order := make([]int, len(refs))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(refs[a], refs[b]) })
	sums := make([]float64, len(refs))
	for j, term := range m.terms {
		// The refs and each list are in the same order, so one pass joins them.
		for next := 0; next < len(order); {
			block := blockOf(refs[order[next]])
			for p := range term.lists[block].all() {
				ref := block + store.Ref(p.offset)
				for ; next < len(order) && refs[order[next]] <= ref; next++ {
					if i := order[next]; refs[i] == ref {
						sums[i] += share(m.weights[j], m.perTerm, p)
						out[i].Matched |= 1 << j
					}
				}
				if next == len(order) || refs[order[next]] >= block+blockSlots {
					break
				}
			}
			for next < len(order) && refs[order[next]] < block+blockSlots {
				next++
			}
		}
	}
	for i, sum := range sums {
		out[i].BM25 = float32(sum)
	}
}

// Matching scores every record that holds a term, and tests the filter on the best ones, in
// growing numbers, until it has k.
func (r *reader) Matching(words store.Keywords, k int, f *store.Filter) ([]store.Scored, error) {
	if len(r.scopes) == 0 || len(words.Terms) == 0 || k <= 0 {
		return nil, nil
	}
	m, err := r.bm25(words)
	if err != nil {
		return nil, err
	}
	var found []store.Scored
	for tested, n := 0, k+k/2; len(found) < k; tested, n = n, 16*n {
		best := m.best(n)
		passed, err := r.passing(best[tested:], k-len(found), f)
		if err != nil {
			return nil, err
		}
		found = append(found, passed...)
		if len(best) < n {
			break
		}
	}
	return found, nil
}

// passing returns the first k of some records that pass f.
func (r *reader) passing(all []store.Scored, k int, f *store.Filter) ([]store.Scored, error) {
	if len(all) == 0 {
		return nil, nil
	}
	q, err := r.filtering(f)
	if err != nil {
		return nil, err
	}
	refs := make([]store.Ref, len(all))
	for i, s := range all {
		refs[i] = s.Ref
	}
	sql := `SELECT s.i FROM ` + q.refs(refs) + ` WHERE ` + q.passes("s.slot", f) + ` ORDER BY s.i LIMIT ` + q.arg(k)
	var passed []store.Scored
	var i int64
	err = r.send(func(b *batch) { b.rows(sql, q.args, []any{&i}, func() { passed = append(passed, all[i-1]) }) })
	return passed, err
}
