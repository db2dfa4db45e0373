package catalog

import (
	"cmp"
	"math"
	"math/bits"
	"reflect"
	"slices"

	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

const (
	// Smaller catalogs are tested afresh for each query.
	rememberFrom  = 256
	maxSelections = 8
)

// selection is a filter's result, kept because testing every row would cost more
// than the search that follows. It stays right while no row changes and the
// moment stays within [since, before); past that, only the changed rows and
// those in waiting are tested again. It is never modified once published.
type selection struct {
	filter        store.Filter // with no Moment or Terms
	change        int          // the number of changes that it has seen
	passing       *match.Set
	waiting       *match.Set // rows whose status changes at a later moment
	since, before record.Moment
}

var never = record.Moment{Valid: record.Never, Clock: record.Never}

func newSelection(f store.Filter, change int) *selection {
	return &selection{
		filter: f, change: change, passing: &match.Set{}, waiting: &match.Set{},
		since: record.Moment{Valid: math.MinInt64, Clock: math.MinInt64}, before: never,
	}
}

// Select returns the slots that pass all of f but its Terms. The set is shared,
// so the caller must not modify it.
func (c *Catalog) Select(f *store.Filter) *match.Set {
	if len(f.AnyOf) > 0 {
		return c.selectByValue(f).passing
	}
	plain := *f
	plain.Moment, plain.Terms = record.Moment{}, nil
	if len(c.rows) < rememberFrom {
		return c.refresh(nil, plain, f.Moment).passing
	}
	c.lazy.Lock()
	defer c.lazy.Unlock()
	var known *selection
	if i := slices.IndexFunc(c.selections, func(s *selection) bool { return reflect.DeepEqual(&s.filter, &plain) }); i >= 0 {
		known = c.selections[i]
		c.selections = slices.Delete(c.selections, i, i+1)
	} else {
		plain = detach(plain)
	}
	s := c.refresh(known, plain, f.Moment)
	c.selections = slices.Insert(c.selections[:min(len(c.selections), maxSelections-1)], 0, s)
	return s.passing
}

// detach copies what the filter's owner could later change.
func detach(f store.Filter) store.Filter {
	f.Kinds, f.Sources = slices.Clone(f.Kinds), slices.Clone(f.Sources)
	f.Tags, f.Where = slices.Clone(f.Tags), slices.Clone(f.Where)
	if f.From != nil {
		f.From = new(*f.From)
	}
	if f.To != nil {
		f.To = new(*f.To)
	}
	return f
}

// refresh returns the selection at m, starting from old if it can.
func (c *Catalog) refresh(old *selection, f store.Filter, m record.Moment) *selection {
	change := c.journalStart + len(c.journal)
	if old == nil || old.change < c.journalStart || m.Valid < old.since.Valid || m.Clock < old.since.Clock {
		s := newSelection(f, change)
		t := c.compile(&f)
		for slot := range c.rows {
			c.test(s, t, uint32(slot), m)
		}
		return s
	}
	due := m.Valid >= old.before.Valid || m.Clock >= old.before.Clock
	if !due && old.change == change {
		return old
	}
	s, t := *old, c.compile(&f)
	s.change, s.passing, s.waiting = change, old.passing.Clone(), old.waiting.Clone()
	if due {
		s.before = never
		for slot := range old.waiting.All() {
			c.test(&s, t, slot, m)
		}
	}
	for _, slot := range c.journal[old.change-c.journalStart:] {
		c.test(&s, t, slot, m)
	}
	return &s
}

// test brings s up to date for one slot.
func (c *Catalog) test(s *selection, t *compiled, slot uint32, m record.Moment) {
	r := &c.rows[slot]
	passes, waits := r.state == live && c.admits(t, r), false
	if passes && t.Validity != store.Any {
		deadline := record.Deadline(r.expires, r.recorded, c.retention)
		passes = t.Validity.Admits(m.Status(r.flags, r.at, r.until, deadline))
		starts := narrow(r.at, m.Valid, &s.since.Valid, &s.before.Valid)
		ends := narrow(r.until, m.Valid, &s.since.Valid, &s.before.Valid)
		waits = narrow(deadline, m.Clock, &s.since.Clock, &s.before.Clock) || starts || ends
	}
	s.passing.Put(slot, passes)
	s.waiting.Put(slot, waits)
}

// narrow shrinks [since, before) around now so that it does not span event, and
// reports whether event is still to come.
func narrow(event, now int64, since, before *int64) bool {
	if event <= now {
		*since = max(*since, event)
		return false
	}
	*before = min(*before, event)
	return event != record.Never
}

// compiled is a filter with its strings hashed or looked up.
type compiled struct {
	*store.Filter
	kinds, speakers []uint32
	required        []facet
	where           []facet   // the key and the hashed text of each comparison
	whereOr         [][]facet // the same of each one's Or
	anyOf           map[facet]bool
	chunk           uint32 // the kind, if hasChunks
	hasChunks       bool
}

func (c *Catalog) compile(f *store.Filter) *compiled {
	t := &compiled{Filter: f}
	t.chunk, t.hasChunks = c.nameIDs[record.Chunk]
	for _, kind := range f.Kinds {
		if id, ok := c.nameIDs[kind]; ok {
			t.kinds = append(t.kinds, id)
		}
	}
	if id, ok := c.nameIDs[f.Speaker]; ok {
		t.speakers = []uint32{id}
	}
	for _, tag := range f.Tags {
		t.required = append(t.required, facet{tagKey, c.hash(tag)})
	}
	if f.Session != "" {
		t.required = append(t.required, facet{sessionKey, c.hash(f.Session)})
	}
	if f.Document != "" {
		t.required = append(t.required, facet{documentKey, c.hash(f.Document)})
	}
	for _, w := range f.Where {
		t.where = append(t.where, facet{c.metaKey(w.Key), c.hash(w.Text)})
		var others []facet
		for _, other := range w.Or {
			others = append(others, facet{c.metaKey(other.Key), c.hash(other.Text)})
		}
		t.whereOr = append(t.whereOr, others)
	}
	if len(f.AnyOf) > 0 {
		t.anyOf = map[facet]bool{}
	}
	for _, m := range f.AnyOf {
		t.anyOf[facet{c.metaKey(m.Key), c.hash(m.Text)}] = true
	}
	return t
}

// admits applies the parts of a filter that do not depend on the moment.
func (c *Catalog) admits(t *compiled, r *row) bool {
	switch {
	case r.flags&t.Require != t.Require, r.flags&t.Forbid != 0,
		t.Conflicted && r.conflicted == 0,
		t.Rows && r.tableRow == 0,
		len(t.Kinds) > 0 && !slices.Contains(t.kinds, r.kind),
		t.Speaker != "" && !slices.Contains(t.speakers, r.speaker),
		len(t.Sources) > 0 && !slices.Contains(t.Sources, r.source),
		!t.inPeriod(r):
		return false
	}
	for _, want := range t.required {
		if !slices.Contains(c.facetsOf(r), want) {
			return false
		}
	}
	for i, want := range t.where {
		if !compare(c.facetsOf(r), want, &t.Where[i]) && !t.meetsAnother(c.facetsOf(r), i) {
			return false
		}
	}
	return t.anyOf == nil || slices.ContainsFunc(c.facetsOf(r), func(f facet) bool { return t.anyOf[f] })
}

// meetsAnother applies the Or of comparison i.
func (t *compiled) meetsAnother(facets []facet, i int) bool {
	for j, want := range t.whereOr[i] {
		if compare(facets, want, &t.Where[i].Or[j]) {
			return true
		}
	}
	return false
}

func (t *compiled) inPeriod(r *row) bool {
	var fromOffset, toOffset int64
	// This is record.Record.HasWrittenDate.
	if t.hasChunks && r.kind == t.chunk && r.thread != 0 && r.flags&record.Undated == 0 {
		fromOffset = t.FromOffset
		toOffset = t.ToOffset
	}
	return (t.From == nil || r.at >= *t.From+fromOffset) && (t.To == nil || r.at < *t.To+toOffset)
}

func compare(facets []facet, want facet, w *store.Comparison) bool {
	for _, f := range facets {
		switch f.key {
		case want.key:
			return w.HoldsForText(f.value == want.value)
		case want.key | 1:
			return w.HoldsForNumber(math.Float64frombits(f.value))
		}
	}
	return false
}

// Page returns up to limit slots of set in order of sequence number, starting
// after the given one (0 for the start, in either direction).
func (c *Catalog) Page(set *match.Set, after uint64, limit int, reverse bool) []uint32 {
	var flip uint64 // XOR with all ones reverses the order
	if reverse {
		flip = math.MaxUint64
	}
	if after != 0 {
		after ^= flip
	}
	var best []uint32
	cutoff := uint64(math.MaxUint64)
	trim := func() {
		slices.SortFunc(best, func(a, b uint32) int { return cmp.Compare(c.rows[a].seq^flip, c.rows[b].seq^flip) })
		if len(best) > limit {
			best = best[:limit]
			cutoff = c.rows[best[limit-1]].seq ^ flip
		}
	}
	// Slots are mostly in sequence order, so walking them in the page's direction
	// lets the cutoff reject nearly all.
	words := set.Words()
	for i := range words {
		if reverse {
			i = len(words) - 1 - i
		}
		for w := words[i]; w != 0; w &= w - 1 {
			slot := uint32(i<<6 + bits.TrailingZeros64(w))
			if seq := c.rows[slot].seq ^ flip; seq > after && seq < cutoff {
				if best = append(best, slot); len(best)/2 >= limit {
					trim()
				}
			}
		}
	}
	trim()
	return best
}

// Tally adds the slots of set to counts, which is keyed by a Tally with no Count.
func (c *Catalog) Tally(set *match.Set, m record.Moment, counts map[store.Tally]int) {
	for slot := range set.All() {
		r := &c.rows[slot]
		status := m.Status(r.flags, r.at, r.until, record.Deadline(r.expires, r.recorded, c.retention))
		counts[store.Tally{Kind: c.names[r.kind], Status: status}]++
	}
}

// Expired lists the slots whose deadline is at or before now.
func (c *Catalog) Expired(now int64) []uint32 {
	var slots []uint32
	for slot := range c.rows {
		if r := &c.rows[slot]; r.state == live && record.Deadline(r.expires, r.recorded, c.retention) <= now {
			slots = append(slots, uint32(slot))
		}
	}
	return slots
}

// Oldest returns the earliest time at which a record was recorded.
func (c *Catalog) Oldest() int64 {
	oldest := int64(record.Never)
	for slot := range c.rows {
		if r := &c.rows[slot]; r.state == live {
			oldest = min(oldest, r.recorded)
		}
	}
	return oldest
}
