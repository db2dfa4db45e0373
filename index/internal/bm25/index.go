// Package bm25 is the keyword index.
//
// It is a short list of segments that never change, each at least as large as all
// the later ones together. A write adds a segment, merges the tail to keep that
// so, and publishes a new list. So searches take no lock, and a saved index is
// one segment that is used where it lies.
package bm25

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/memstone/memstone/internal/match"
)

// Index implements match.Keywords.
type Index struct {
	writer  sync.Mutex
	current atomic.Pointer[[]part]
}

// part is a segment less the texts that have been deleted from it. An id is live
// in one part at most.
type part struct {
	*segment
	dead   *match.Set // of docs; copied before it is changed
	length int64      // of the live texts
}

var noneDead = new(match.Set)

func newPart(s *segment) part {
	p := part{segment: s, dead: noneDead}
	for _, length := range s.lengths {
		p.length += int64(length)
	}
	return p
}

func (p *part) live() int { return len(p.ids) - p.dead.Len() }

// doc returns the place of id in the part, if it is live there.
func (p *part) doc(id uint32) (uint32, bool) {
	doc, ok := p.find(id)
	return doc, ok && !p.dead.Has(doc)
}

// New returns an empty index.
func New() *Index { return new(Index) }

func (x *Index) parts() []part {
	if parts := x.current.Load(); parts != nil {
		return *parts
	}
	return nil
}

// Put implements match.Keywords.
func (x *Index) Put(texts []match.Text) {
	if len(texts) == 0 {
		return
	}
	added := newPart(build(texts))
	x.writer.Lock()
	defer x.writer.Unlock()
	x.publish(append(without(x.parts(), added.ids), added))
}

// Delete implements match.Keywords.
func (x *Index) Delete(ids []uint32) {
	x.writer.Lock()
	defer x.writer.Unlock()
	x.publish(without(x.parts(), ids))
}

// without returns a copy of parts in which ids are dead.
func without(parts []part, ids []uint32) []part {
	next := append(make([]part, 0, len(parts)+1), parts...)
	for i := range next {
		p := &next[i]
		for _, id := range ids {
			doc, ok := p.doc(id)
			if !ok {
				continue
			}
			if p.dead == parts[i].dead {
				p.dead = p.dead.Clone()
			}
			p.dead.Put(doc, true)
			p.length -= int64(p.lengths[doc])
		}
	}
	return next
}

// smallest is the size that any segment counts as having, so that a small index
// is a single one.
const smallest = 256

// publish merges from the first part that is too small or a quarter dead.
func (x *Index) publish(parts []part) {
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.live() == 0 })
	from, later := len(parts), 0
	for i, p := range slices.Backward(parts) {
		size := max(len(p.docs)+len(p.ids), smallest)
		if size <= later || 4*p.dead.Len() > len(p.ids) {
			from = i
		}
		later += size
	}
	if from < len(parts) {
		parts = append(parts[:from:from], newPart(merge(parts[from:])))
	}
	x.current.Store(&parts)
}

// Count implements match.Keywords.
func (x *Index) Count(terms []string, c *match.Corpus) {
	for _, p := range x.parts() {
		c.Docs += p.live()
		c.Length += p.length
		for i, term := range terms {
			docs := p.lookUp(term).docs
			c.Freq[i] += len(docs) - countIn(p.dead, docs)
		}
	}
}

// countIn returns how many of the ascending docs are in set, going by the shorter.
func countIn(set *match.Set, docs []uint32) (n int) {
	if 16*set.Len()+len(set.Words()) >= len(docs) {
		for _, doc := range docs {
			if set.Has(doc) {
				n++
			}
		}
		return n
	}
	at := 0
	for doc := range set.All() {
		if at = seek(docs, at, doc); at < len(docs) && docs[at] == doc {
			n++
		}
	}
	return n
}

// All implements match.Keywords. With no terms it returns every id.
func (x *Index) All(terms []string) []uint32 {
	var ids []uint32
	for _, p := range x.parts() {
		lists := make([]postings, len(terms))
		for i, term := range terms {
			lists[i] = p.lookUp(term)
		}
		for _, doc := range intersect(lists, len(p.ids)) {
			if doc < uint32(len(p.ids)) && !p.dead.Has(doc) {
				ids = append(ids, p.ids[doc])
			}
		}
	}
	slices.Sort(ids)
	return ids
}

// intersect returns the docs, out of n, that are in all the lists.
func intersect(lists []postings, n int) (docs []uint32) {
	if len(lists) == 0 {
		for doc := range uint32(n) {
			docs = append(docs, doc)
		}
		return docs
	}
	slices.SortFunc(lists, func(a, b postings) int { return len(a.docs) - len(b.docs) })
	docs = slices.Clone(lists[0].docs)
	for _, list := range lists[1:] {
		docs = slices.DeleteFunc(docs, func(doc uint32) bool { return !list.skipTo(doc) })
	}
	return docs
}

// Has implements match.Keywords.
func (x *Index) Has(id uint32) bool {
	return slices.ContainsFunc(x.parts(), func(p part) bool {
		_, ok := p.doc(id)
		return ok
	})
}

// Len implements match.Keywords.
func (x *Index) Len() (n int) {
	for _, p := range x.parts() {
		n += p.live()
	}
	return n
}

// Bytes implements match.Keywords.
func (x *Index) Bytes() (size int64) {
	for _, p := range x.parts() {
		size += p.bytes() + 8*int64(len(p.dead.Words()))
	}
	return size
}
