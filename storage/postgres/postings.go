package postgres

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/memstone/memstone/internal/record"
)

// A row for each posting would cost a search a third of a microsecond for each record that
// holds one of its words. So a term's postings are packed, a block of slots to a row, and
// scored here. A write appends to the lists of the last block, and a deletion rewrites those
// of its own.

// blockSlots is how many slots a block has. The list of a word that all of them hold still
// fits a page. It is part of the stored format.
const blockSlots = 2000

// posting says that a record holds a term.
type posting struct {
	offset uint16 // of the record's slot in its block
	freq   int32
	length int32 // of the record, in terms
}

// postingList is postings in order of offset. Each is its offset in two bytes, big-endian,
// and its frequency and length as varints.
type postingList []byte

func (l postingList) with(p posting) postingList {
	l = binary.BigEndian.AppendUint16(l, p.offset)
	l = binary.AppendUvarint(l, uint64(p.freq))
	return binary.AppendUvarint(l, uint64(p.length))
}

// all ends early at what is malformed, which a check reports.
func (l postingList) all() iter.Seq[posting] {
	return func(yield func(posting) bool) {
		for rest := l; len(rest) >= 4; {
			p := posting{offset: binary.BigEndian.Uint16(rest), freq: int32(rest[2]), length: int32(rest[3])}
			size := 4
			if rest[2]|rest[3] >= 0x80 {
				p.freq, p.length, size = rest.longNumbers()
			}
			if size == 0 || p.offset >= blockSlots || !yield(p) {
				return
			}
			rest = rest[size:]
		}
	}
}

// longNumbers reads the numbers of the first posting, and its size, which is 0 if it is malformed.
func (l postingList) longNumbers() (freq, length int32, size int) {
	first, m := binary.Uvarint(l[2:])
	if m <= 0 {
		return 0, 0, 0
	}
	second, n := binary.Uvarint(l[2+m:])
	if n <= 0 {
		return 0, 0, 0
	}
	return int32(first), int32(second), 2 + m + n
}

func indexed(r *record.Record) bool { return r != nil && r.Indexed() }

// terms returns how often each term occurs in a record, and its length in terms.
func (h hasher) terms(r *record.Record) (freqs map[int64]int32, length int32) {
	if !indexed(r) {
		return nil, 0
	}
	words := r.Terms()
	freqs = make(map[int64]int32, len(words))
	for _, term := range h.hashAll(ofTerm, words) {
		freqs[term] = min(freqs[term]+1, math.MaxUint16) // as the embedded index counts
	}
	return freqs, int32(len(words))
}

// listKey names a list within a scope.
type listKey struct{ term, block int64 }

// listEdit is what a commit does to one list.
type listEdit struct {
	added   []posting
	removed map[uint16]bool
	// rewrite says that appending will not do. Then added gains the stored postings that stay.
	rewrite bool
}

// postingEdits gathers the changes to a scope's keyword index, and keeps the scope's counts.
type postingEdits struct {
	hasher
	scope *scope
	lists map[listKey]*listEdit
}

func newPostingEdits(h hasher, s *scope) *postingEdits {
	return &postingEdits{hasher: h, scope: s, lists: map[listKey]*listEdit{}}
}

func (e *postingEdits) list(term, slot int64) *listEdit {
	key := listKey{term, slot / blockSlots}
	if e.lists[key] == nil {
		e.lists[key] = &listEdit{}
	}
	return e.lists[key]
}

// replace goes from old to next in a slot; either may be nil. If old is, the slot must be
// past all that have postings.
func (e *postingEdits) replace(slot int64, old, next *record.Record) {
	if indexed(old) && indexed(next) && record.SameTerms(old, next) {
		return
	}
	offset := uint16(slot % blockSlots)
	if gone, length := e.terms(old); gone != nil {
		e.scope.texts--
		e.scope.terms -= int64(length)
		for term := range gone {
			l := e.list(term, slot)
			if l.removed == nil {
				l.removed = map[uint16]bool{}
			}
			l.removed[offset] = true
			l.rewrite = true
		}
	}
	if added, length := e.terms(next); added != nil {
		e.scope.texts++
		e.scope.terms += int64(length)
		for term, freq := range added {
			l := e.list(term, slot)
			l.added = append(l.added, posting{offset, freq, length})
			l.rewrite = l.rewrite || old != nil
		}
	}
}

// readRewritten reads the lists that have to be written whole. It comes before queue.
func (e *postingEdits) readRewritten(t *session) error {
	var terms, blocks []int64
	for key, l := range e.lists {
		if l.rewrite {
			terms = append(terms, key.term)
			blocks = append(blocks, key.block)
		}
	}
	if len(terms) == 0 {
		return nil
	}
	var key listKey
	var stored []byte
	return t.send(func(b *batch) {
		b.rows(`SELECT k.term, k.block, p.list FROM unnest($2::bigint[], $3::bigint[]) k (term, block), LATERAL (
				SELECT list FROM mem.postings p WHERE p.scope = $1 AND p.term = k.term AND p.block = k.block OFFSET 0) p`,
			[]any{e.scope.number, terms, blocks}, []any{&key.term, &key.block, &stored}, func() {
				l := e.lists[key]
				for p := range postingList(stored).all() {
					if !l.removed[p.offset] {
						l.added = append(l.added, p)
					}
				}
			})
	})
}

// listRows are rows of the table postings, by column.
type listRows struct {
	terms, blocks []int64
	texts         []int32
	lists         [][]byte
}

func (r *listRows) add(key listKey, postings []posting) {
	slices.SortFunc(postings, func(a, b posting) int { return cmp.Compare(a.offset, b.offset) })
	var list postingList
	for _, p := range postings {
		list = list.with(p)
	}
	r.terms = append(r.terms, key.term)
	r.blocks = append(r.blocks, key.block)
	r.texts = append(r.texts, int32(len(postings)))
	r.lists = append(r.lists, list)
}

// upsert inserts the rows, and does set to those that exist.
func (r *listRows) upsert(b *batch, s *scope, set string) {
	if len(r.terms) == 0 {
		return
	}
	b.exec(`INSERT INTO mem.postings AS p (scope, term, block, texts, list)
		SELECT $1, * FROM unnest($2::bigint[], $3::bigint[], $4::integer[], $5::bytea[])
		ON CONFLICT (scope, term, block) DO UPDATE SET `+set, s.number, r.terms, r.blocks, r.texts, r.lists)
}

func (e *postingEdits) queue(b *batch) {
	var appended, rewritten listRows
	inIndexOrder := func(a, b listKey) int { return cmp.Or(cmp.Compare(a.term, b.term), cmp.Compare(a.block, b.block)) }
	for _, key := range slices.SortedFunc(maps.Keys(e.lists), inIndexOrder) {
		switch l := e.lists[key]; {
		case len(l.added) == 0:
			b.exec(`DELETE FROM mem.postings WHERE scope = $1 AND term = $2 AND block = $3`, e.scope.number, key.term, key.block)
		case l.rewrite:
			rewritten.add(key, l.added)
		default:
			appended.add(key, l.added)
		}
	}
	appended.upsert(b, e.scope, `texts = p.texts + excluded.texts, list = p.list || excluded.list`)
	rewritten.upsert(b, e.scope, `texts = excluded.texts, list = excluded.list`)
}
