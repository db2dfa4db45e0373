package postgres

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/memstone/memstone/internal/record"
)

// termBlock names the postings of a term in the block that starts at a slot.
type termBlock struct{ term, start int64 }

// blockEdit is what a commit does to those.
type blockEdit struct {
	added   []posting
	removed map[uint16]bool
	first   int64       // the lowest slot that changes
	rows    []storedRow // from the one that holds it on, in order
}

type storedRow struct {
	upto int64
	list postingList
}

// postingEdits gathers the changes to a scope's keyword index, and keeps the scope's counts.
type postingEdits struct {
	hasher
	scope  *scope
	blocks map[termBlock]*blockEdit
}

func newPostingEdits(h hasher, s *scope) *postingEdits {
	return &postingEdits{hasher: h, scope: s, blocks: map[termBlock]*blockEdit{}}
}

func (e *postingEdits) at(term, slot int64) *blockEdit {
	key := termBlock{term, blockStart(slot)}
	edit := e.blocks[key]
	if edit == nil {
		edit = &blockEdit{first: slot}
		e.blocks[key] = edit
	}
	edit.first = min(edit.first, slot)
	return edit
}

// replace goes from old to next in a slot; either may be nil.
func (e *postingEdits) replace(slot int64, old, next *record.Record) {
	if indexed(old) && indexed(next) && record.SameTerms(old, next) {
		return
	}
	offset := uint16(slot % blockSlots)
	if gone, length := e.terms(old); gone != nil {
		e.scope.texts--
		e.scope.terms -= int64(length)
		for term := range gone {
			edit := e.at(term, slot)
			if edit.removed == nil {
				edit.removed = map[uint16]bool{}
			}
			edit.removed[offset] = true
		}
	}
	if added, length := e.terms(next); added != nil {
		e.scope.texts++
		e.scope.terms += int64(length)
		for term, freq := range added {
			edit := e.at(term, slot)
			edit.added = append(edit.added, posting{offset, freq, length})
		}
	}
}

// inIndexOrder lists the blocks that change.
func (e *postingEdits) inIndexOrder() []termBlock {
	return slices.SortedFunc(maps.Keys(e.blocks), func(a, b termBlock) int {
		return cmp.Or(cmp.Compare(a.term, b.term), cmp.Compare(a.start, b.start))
	})
}

// read fetches the rows that may change. It comes before queue.
func (e *postingEdits) read(t *session) error {
	if len(e.blocks) == 0 {
		return nil
	}
	var terms, firsts, ends []int64
	for _, key := range e.inIndexOrder() {
		terms = append(terms, key.term)
		firsts = append(firsts, e.blocks[key].first)
		ends = append(ends, key.start+blockSlots)
	}
	const sql = `SELECT k.term, p.upto, p.list FROM unnest($2::bigint[], $3::bigint[], $4::bigint[]) k (term, first, beyond), LATERAL (
			SELECT upto, list FROM mem.postings p WHERE p.scope = $1 AND p.term = k.term AND p.upto >= k.first AND p.upto < k.beyond OFFSET 0) p`
	var term, upto int64
	var list []byte
	return t.send(func(b *batch) {
		b.plannedOnce(func() {
			b.rows(sql, []any{e.scope.number, terms, firsts, ends}, []any{&term, &upto, &list}, func() {
				edit := e.blocks[termBlock{term, blockStart(upto)}]
				edit.rows = append(edit.rows, storedRow{upto, list})
			})
		})
	})
}

// rowChanges are rows of the table postings to write and to delete, by column.
type rowChanges struct {
	terms, uptos []int64
	texts        []int32
	lists        [][]byte

	goneTerms, goneUptos []int64
}

func (e *postingEdits) queue(b *batch) {
	var c rowChanges
	for _, key := range e.inIndexOrder() {
		e.blocks[key].apply(key, &c)
	}
	for i, term := range c.goneTerms {
		b.exec(`DELETE FROM mem.postings WHERE scope = $1 AND term = $2 AND upto = $3`, e.scope.number, term, c.goneUptos[i])
	}
	if len(c.terms) > 0 {
		b.exec(`INSERT INTO mem.postings (scope, term, upto, texts, list)
			SELECT $1, * FROM unnest($2::bigint[], $3::bigint[], $4::integer[], $5::bytea[])
			ON CONFLICT (scope, term, upto) DO UPDATE SET texts = excluded.texts, list = excluded.list`,
			e.scope.number, c.terms, c.uptos, c.texts, c.lists)
	}
}

func byOffset(a, b posting) int { return cmp.Compare(a.offset, b.offset) }

// apply gives each added posting to the row whose stretch holds it. What lies past the last
// row goes into a new one, which reaches to the end of the block.
func (e *blockEdit) apply(key termBlock, c *rowChanges) {
	slices.SortFunc(e.rows, func(a, b storedRow) int { return cmp.Compare(a.upto, b.upto) })
	slices.SortFunc(e.added, byOffset)
	end := key.start + blockSlots - 1
	if len(e.rows) == 0 || e.rows[len(e.rows)-1].upto < end {
		e.rows = append(e.rows, storedRow{upto: end})
	}
	added := e.added
	for _, row := range e.rows {
		var postings []posting
		for p := range row.list.all() {
			if !e.removed[p.offset] {
				postings = append(postings, p)
			}
		}
		for len(added) > 0 && key.start+int64(added[0].offset) <= row.upto {
			postings = append(postings, added[0])
			added = added[1:]
		}
		slices.SortFunc(postings, byOffset)
		c.replace(key, row, postings)
	}
}

// replace gives a row new postings. If they are too many, the first ones get rows of their own.
func (c *rowChanges) replace(key termBlock, row storedRow, postings []posting) {
	for len(postings) > rowPostings {
		full := postings[:rowPostings]
		c.put(key.term, key.start+int64(full[rowPostings-1].offset), len(full), packed(full))
		postings = postings[rowPostings:]
	}
	list := packed(postings)
	switch {
	case bytes.Equal(list, row.list):
	case len(postings) == 0:
		c.goneTerms = append(c.goneTerms, key.term)
		c.goneUptos = append(c.goneUptos, row.upto)
	default:
		c.put(key.term, row.upto, len(postings), list)
	}
}

func (c *rowChanges) put(term, upto int64, texts int, list postingList) {
	c.terms = append(c.terms, term)
	c.uptos = append(c.uptos, upto)
	c.texts = append(c.texts, int32(texts))
	c.lists = append(c.lists, list)
}
