// Package catalog keeps, for each record of a scope, the little that filters and
// ranking need, so that neither has to read records. It holds no text beyond the
// names of kinds and speakers.
//
// A record is known by its slot, the dense id that the indexes use too.
// Put, Remove and SetRetention need exclusive access; the rest may run together.
package catalog

import (
	"math"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// row is saved as it lies in memory: no pointers and no padding.
type row struct {
	at, until, recorded, confirmed, expires int64
	position                                int64
	seq, thread                             uint64
	kind, speaker                           uint32 // into names
	firstFacet, length                      uint32
	facets                                  uint16
	flags                                   record.Flags
	source                                  record.Trust
	state                                   state
	conflicted, tableRow                    uint8
}

type state uint8

const (
	free    state = iota
	live          // holds a record
	damaged       // holds a record that cannot be read, so it is never reused
)

// facet is a tag, a metadata entry, a session or a document, hashed. The low bit
// of key is set if value holds the bits of a number instead of a hash.
type facet struct{ key, value uint64 }

// Catalog is the rows of one scope.
type Catalog struct {
	seed      uint64
	retention int64

	rows    []row
	facets  []facet
	garbage int // facets that no row points at
	names   []string
	nameIDs map[string]uint32
	free    []uint32
	damaged []uint32
	count   int

	// journal lists the slots changed since change number journalStart.
	journal      []uint32
	journalStart int

	lazy       sync.Mutex // guards what readers build on demand
	selections []*selection
	threads    map[uint64][]uint32
	values     map[uint64]holders // by the key of a facet
}

// New returns an empty catalog whose hashes are keyed by seed.
func New(seed uint64) *Catalog { return &Catalog{seed: seed, nameIDs: map[string]uint32{}} }

// Len is the number of records.
func (c *Catalog) Len() int { return c.count }

// Bytes estimates the memory in use.
func (c *Catalog) Bytes() int64 {
	return int64(cap(c.rows)*int(unsafe.Sizeof(row{})+4) + cap(c.facets)*int(unsafe.Sizeof(facet{})) + len(c.names)*80)
}

// SetRetention sets how long after it was recorded every record expires.
func (c *Catalog) SetRetention(retention int64) {
	if retention != c.retention {
		c.retention, c.selections = retention, nil
	}
}

// FreeSlots returns n slots that hold nothing, for Put to fill in that order.
func (c *Catalog) FreeSlots(n int) []uint32 {
	slots := make([]uint32, 0, n)
	for i := len(c.free) - 1; i >= 0 && len(slots) < n; i-- {
		slots = append(slots, c.free[i])
	}
	for next := len(c.rows); len(slots) < n; next++ {
		slots = append(slots, uint32(next))
	}
	return slots
}

// take makes slot exist and not be listed as free.
func (c *Catalog) take(slot uint32) {
	for int(slot) >= len(c.rows) {
		c.free = append(c.free, uint32(len(c.rows)))
		c.rows = append(c.rows, row{})
	}
	if c.rows[slot].state != free {
		return
	}
	for i := len(c.free) - 1; i >= 0; i-- {
		if c.free[i] == slot {
			c.free = slices.Delete(c.free, i, i+1)
			return
		}
	}
}

// Put sets the row of a slot.
func (c *Catalog) Put(slot uint32, r *record.Record) {
	c.take(slot)
	c.unmarkDamaged(slot)
	old := c.rows[slot]
	next, facets := c.rowOf(r)
	next.kind, next.speaker = c.intern(r.Kind), c.intern(r.Speaker)
	if slices.Equal(facets, c.facetsOf(&old)) {
		next.firstFacet = old.firstFacet
	} else {
		next.firstFacet = uint32(len(c.facets))
		c.facets = append(c.facets, facets...)
		c.garbage += int(old.facets)
		c.noteValues(slot, facets)
	}
	moved := old.thread != next.thread || old.position != next.position || old.seq != next.seq
	if moved {
		c.unthread(slot)
	}
	c.rows[slot] = next
	if moved {
		c.thread(slot)
	}
	if old.state != live {
		c.count++
	}
	c.changed(slot)
}

// SetStaged takes the record of a slot out of sight, or brings it into sight.
func (c *Catalog) SetStaged(slot uint32, staged bool) {
	c.rows[slot].flags &^= record.Staged
	if staged {
		c.rows[slot].flags |= record.Staged
	}
	c.changed(slot)
}

// Remove empties slots.
func (c *Catalog) Remove(slots ...uint32) {
	if len(slots) > 64 {
		c.threads = nil // cheaper to build again than to edit
	}
	for _, slot := range slots {
		if int(slot) >= len(c.rows) || c.rows[slot].state == free {
			continue
		}
		if c.rows[slot].state == live {
			c.count--
		}
		c.unmarkDamaged(slot)
		c.unthread(slot)
		c.garbage += int(c.rows[slot].facets)
		c.rows[slot] = row{}
		c.free = append(c.free, slot)
		c.changed(slot)
	}
}

// MarkDamaged keeps an unreadable record's slot out of results and out of reuse.
func (c *Catalog) MarkDamaged(slot uint32) {
	c.Remove(slot)
	c.take(slot)
	c.rows[slot].state = damaged
	c.damaged = append(c.damaged, slot)
}

func (c *Catalog) unmarkDamaged(slot uint32) {
	if c.rows[slot].state == damaged {
		c.damaged = slices.DeleteFunc(c.damaged, func(other uint32) bool { return other == slot })
	}
}

// Damaged lists the slots that are marked as damaged. The caller must not modify the list.
func (c *Catalog) Damaged() []uint32 { return c.damaged }

func (c *Catalog) changed(slot uint32) {
	if len(c.journal) >= 4096 {
		c.journalStart += len(c.journal)
		c.journal = c.journal[:0]
	}
	c.journal = append(c.journal, slot)
	if c.garbage > 1024 && c.garbage > len(c.facets)/2 {
		c.values = nil // as much of them is out of date
		tidy := c.compacted()
		c.rows, c.facets, c.names, c.nameIDs, c.garbage = tidy.rows, tidy.facets, tidy.names, tidy.nameIDs, 0
	}
}

// compacted copies the rows with only the facets and names that they use.
func (c *Catalog) compacted() *Catalog {
	tidy := New(c.seed)
	tidy.rows = slices.Clone(c.rows)
	tidy.facets = make([]facet, 0, len(c.facets)-c.garbage)
	for i := range tidy.rows {
		if r := &tidy.rows[i]; r.state == live {
			facets := c.facetsOf(r)
			r.firstFacet = uint32(len(tidy.facets))
			tidy.facets = append(tidy.facets, facets...)
			r.kind, r.speaker = tidy.intern(c.names[r.kind]), tidy.intern(c.names[r.speaker])
		}
	}
	return tidy
}

func (c *Catalog) intern(name string) uint32 {
	id, ok := c.nameIDs[name]
	if !ok {
		id, name = uint32(len(c.names)), string([]byte(name)) // do not pin the record's text
		c.names = append(c.names, name)
		c.nameIDs[name] = id
	}
	return id
}

func (c *Catalog) hash(s string) uint64 {
	var d xxhash.Digest
	d.ResetWithSeed(c.seed)
	_, _ = d.WriteString(s) // never fails
	return d.Sum64()
}

// Keys of the facets that are not metadata.
const (
	tagKey uint64 = 2 * iota
	sessionKey
	documentKey
)

func (c *Catalog) metaKey(key string) uint64 { return c.hash(key) &^ 1 }

func (c *Catalog) facetsOf(r *row) []facet {
	return c.facets[r.firstFacet : r.firstFacet+uint32(r.facets)]
}

// rowOf fills in all of a row but its references to names and facets.
func (c *Catalog) rowOf(r *record.Record) (row, []facet) {
	var facets []facet
	for _, tag := range r.Tags {
		facets = append(facets, facet{tagKey, c.hash(tag)})
	}
	if r.Session != "" {
		facets = append(facets, facet{sessionKey, c.hash(r.Session)})
	}
	if r.Document != "" {
		facets = append(facets, facet{documentKey, c.hash(r.Document)})
	}
	for _, f := range r.Meta {
		if f.Type == record.NumberField {
			facets = append(facets, facet{c.metaKey(f.Key) | 1, math.Float64bits(f.Number)})
		} else {
			facets = append(facets, facet{c.metaKey(f.Key), c.hash(f.Text)})
		}
	}
	out := row{
		at: r.At, until: r.Until, recorded: r.Recorded, confirmed: r.Confirmed, expires: r.Expires,
		position: r.Position(), seq: r.Seq, length: uint32(utf8.RuneCountInString(r.Text)),
		facets: uint16(len(facets)), flags: r.Flags, source: r.Source, state: live,
		conflicted: uint8(min(len(r.Conflicts), 1)), tableRow: uint8(min(max(r.Place.Row, 0), 1)),
	}
	if thread := r.Thread(); thread != "" {
		out.thread = c.hash(thread) | 1
	}
	return out, facets
}

// Disagreement says how the row of a slot differs from r, which is nil for an
// empty slot. It returns "" if they agree.
func (c *Catalog) Disagreement(slot uint32, r *record.Record) string {
	held := int(slot) < len(c.rows) && c.rows[slot].state == live
	if r == nil || !held {
		if held == (r != nil) {
			return ""
		}
		return "slot " + strconv.Itoa(int(slot)) + " is held in only one of the records and the catalog"
	}
	have := c.rows[slot]
	want, facets := c.rowOf(r)
	want.kind, want.speaker, want.firstFacet = have.kind, have.speaker, have.firstFacet
	if have != want || c.names[have.kind] != r.Kind || c.names[have.speaker] != r.Speaker || !slices.Equal(facets, c.facetsOf(&have)) {
		return "the catalog misdescribes " + r.ID.String()
	}
	return ""
}

// Describe fills in all of a candidate but its scores.
func (c *Catalog) Describe(slot uint32, out *store.Candidate) {
	r := &c.rows[slot]
	out.Kind, out.Speaker, out.Source, out.Flags = c.names[r.kind], c.names[r.speaker], r.source, r.flags
	out.At, out.Confirmed, out.Seq = r.at, r.confirmed, r.seq
	out.Length, out.Thread, out.Row = int(r.length), r.thread, r.tableRow != 0
}
