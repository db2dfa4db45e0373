package postgres

import (
	"cmp"
	"slices"
	"sort"

	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/store"
)

// termPostings are those of one term in a reader's scopes.
type termPostings struct {
	texts int
	rows  []postingRow // in order
}

// postingRow is a row of the table postings.
type postingRow struct {
	upto  store.Ref
	texts int
	list  postingList
}

// blockOf returns the first ref of the block that holds ref.
func blockOf(ref store.Ref) store.Ref { return ref - store.Ref(slotOf(ref)%blockSlots) }

// from returns the rows from the one whose stretch holds ref, or would.
func (t *termPostings) from(ref store.Ref) []postingRow {
	return t.rows[sort.Search(len(t.rows), func(i int) bool { return t.rows[i].upto >= ref }):]
}

// in returns the rows of the block that starts at a ref.
func (t *termPostings) in(block store.Ref) []postingRow {
	rows := t.from(block)
	return rows[:len(rows)-len(t.from(block+blockSlots))]
}

// find returns the posting of a record, if it holds the term.
func (t *termPostings) find(ref store.Ref) (posting, bool) {
	rows := t.from(ref)
	if len(rows) == 0 || blockOf(rows[0].upto) != blockOf(ref) {
		return posting{}, false
	}
	return rows[0].list.find(uint16(ref-blockOf(ref)), rows[0].texts)
}

// blocks returns, in order, the first refs of the blocks in which any of terms has postings.
func blocks(terms ...*termPostings) []store.Ref {
	var all []store.Ref
	for _, term := range terms {
		for _, row := range term.rows {
			all = append(all, blockOf(row.upto))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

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
	q := r.query()
	sql := `SELECT w.i, s.base + p.upto, p.texts, p.list
		FROM ` + q.scopes(r.scopes...) + `, unnest(` + q.arg(q.hashAll(ofTerm, lacking)) + `::bigint[]) WITH ORDINALITY w (term, i), LATERAL (
			SELECT upto, texts, list FROM mem.postings p WHERE p.scope = s.scope AND p.term = w.term OFFSET 0) p`
	var i, upto int64
	var texts int32
	var list []byte
	err := r.send(func(b *batch) {
		b.plannedOnce(func() {
			b.rows(sql, q.args, []any{&i, &upto, &texts, &list}, func() {
				term := &read[i-1]
				term.texts += int(texts)
				term.rows = append(term.rows, postingRow{store.Ref(upto), int(texts), list})
			})
		})
	})
	if err != nil {
		return err
	}
	for i, term := range lacking {
		slices.SortFunc(read[i].rows, func(a, b postingRow) int { return cmp.Compare(a.upto, b.upto) })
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
func (r *reader) holders(terms []string) (set []byte, starts []int64) {
	var slots int64
	for _, s := range r.scopes {
		starts = append(starts, slots)
		slots += s.slots
	}
	set = make([]byte, slots/8+1)
	for _, block := range blocks(r.postings[terms[0]]) {
		var held [blockSlots]int32
		for _, term := range terms {
			for _, row := range r.postings[term].in(block) {
				for p := range row.list.all() {
					held[p.offset]++
				}
			}
		}
		for offset, n := range held {
			if bit := starts[block>>slotBits] + slotOf(block) + int64(offset); int(n) == len(terms) && bit < slots {
				set[bit/8] |= 1 << (bit % 8)
			}
		}
	}
	return set, starts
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
	sql := `SELECT s.i, e.* FROM ` + q.refs(refs) + `, ` + q.entryIfPassing("s.slot", f) + ` ORDER BY s.i LIMIT ` + q.arg(k)
	var passed []store.Scored
	var i int64
	var e entryRow
	err = r.send(func(b *batch) {
		b.rows(sql, q.args, e.after(&i), func() {
			passed = append(passed, all[i-1])
			r.keep(r.scopeOf(all[i-1].Ref), &e)
		})
	})
	return passed, err
}
