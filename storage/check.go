package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// maxProblems bounds the report on one scope.
const maxProblems = 50

func (d *db) Check(ctx context.Context, repair bool) (problems []store.Problem, err error) {
	err = d.openForLong(ctx, func() error {
		if repair {
			if err := d.refuseWrites(); err != nil {
				return err
			}
		}
		if problems, err = d.checkTables(ctx); err != nil {
			return err
		}
		names, err := d.namesUnder("")
		if errors.Is(err, fault.ErrCorrupt) {
			problems = append(problems, store.Problem{What: "its scopes cannot be listed: " + err.Error()})
			return nil
		}
		if err != nil {
			return err
		}
		for _, name := range names {
			c := &checker{db: d}
			c.checkFile(name)
			err := d.withWriter(ctx, name, func(s *scope) error { return c.run(ctx, s, repair) })
			problems = append(problems, c.problems...)
			if errors.Is(err, fault.ErrCorrupt) {
				problems = append(problems, store.Problem{Scope: name, What: err.Error()})
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	return problems, err
}

// checkTables reads every block of every table from the disk.
func (d *db) checkTables(ctx context.Context) (problems []store.Problem, err error) {
	tables, err := d.liveTables(nil, nil)
	if err != nil {
		return nil, err
	}
	for _, name := range tables {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		err := lsm.Verify(d.disk, d.recordsPath(name))
		if err == nil {
			continue
		}
		// A compaction may have replaced the table meanwhile.
		if now, _ := d.liveTables(nil, nil); slices.Contains(now, name) {
			d.noteDamage(name, err)
			problems = append(problems, store.Problem{What: err.Error()})
		}
	}
	return problems, nil
}

// checker checks one scope.
type checker struct {
	*db
	scope    *scope
	problems []store.Problem
	derived  []int // the problems that deriving again would mend
	badFile  bool

	records, texts, vectors, labels int
}

// checkFile looks at the saved indexes before loading the scope can replace them.
func (c *checker) checkFile(name string) {
	number, h, err := c.findScope(name)
	if err != nil || h.Saved == 0 {
		return
	}
	x, err := c.openIndexFile(number, h.Saved)
	if err == nil {
		x.unmap()
		return
	}
	if _, now, _ := c.findScope(name); now.Saved == h.Saved && !errors.Is(err, errOutdated) {
		c.badFile = true
		c.problems = append(c.problems, store.Problem{Scope: name, What: "its saved indexes had to be made again: " + err.Error(), Repaired: true})
	}
}

func (c *checker) report(derived bool, format string, args ...any) {
	if len(c.problems) >= maxProblems && (!derived || len(c.derived) > 0) {
		return
	}
	if derived {
		c.derived = append(c.derived, len(c.problems))
	}
	c.problems = append(c.problems, store.Problem{Scope: c.scope.name, What: fmt.Sprintf(format, args...)})
}

func (c *checker) run(ctx context.Context, s *scope, repair bool) error {
	c.scope = s
	if c.badFile && c.readOnly == nil {
		if err := c.save(s); err != nil {
			return err
		}
	}
	unreadable := map[string]int{} // records, by cause
	for slot := range s.head.Slots {
		err := errors.Join(ctx.Err(), c.checkSlot(slot))
		if errors.Is(err, fault.ErrCorrupt) {
			unreadable[err.Error()]++
		} else if err != nil {
			return err
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(unreadable)) {
		c.report(false, "%s (records affected: %d)", cause, unreadable[cause])
	}
	sound := len(unreadable) == 0
	if sound {
		if err := c.checkCounts(); err != nil {
			return err
		}
	}
	if !repair || sound && len(c.derived) == 0 {
		return nil
	}
	if err := c.repair(ctx, sound); err != nil {
		return err
	}
	for _, i := range c.derived {
		c.problems[i].Repaired = true
	}
	return nil
}

func (c *checker) checkSlot(slot uint32) error {
	s := c.scope
	r, err := c.readRecord(s, slot)
	if err != nil {
		return err
	}
	if what := s.catalog.Disagreement(slot, r); what != "" {
		c.report(true, "%s", what)
	}
	if r == nil {
		return nil
	}
	c.records++
	c.labels += len(r.Labels())
	for k, want := range c.links(s.number, slot, r) {
		linked := false
		if err := c.get([]byte(k), func(value []byte) error { linked = bytes.Equal(value, want); return nil }); err != nil {
			return err
		}
		if !linked {
			c.report(true, "a lookup key of %s is missing", r.ID)
		}
	}
	if !r.Indexed() {
		return nil
	}
	c.checkTerms(slot, r)
	return c.checkVectors(slot, r)
}

func (c *checker) checkTerms(slot uint32, r *record.Record) {
	c.texts++
	var query []match.Term
	seen := map[string]bool{}
	for _, term := range r.Terms() {
		if !seen[term] && len(query) < 64 {
			seen[term], query = true, append(query, match.Term{Text: term, Weight: 1})
		}
	}
	matched := make([]uint64, 1)
	c.scope.words.Score(query, 1, []uint32{slot}, make([]float32, 1), matched)
	if matched[0] != 1<<len(query)-1 {
		c.report(true, "the keyword index lacks terms of %s", r.ID)
	}
}

func (c *checker) checkVectors(slot uint32, r *record.Record) error {
	windows, err := c.readVectors(c.scope, slot, c.settings.Load().Space.Generation)
	if len(windows) == 0 {
		return err
	}
	c.vectors++
	cosine := make([]float32, 1)
	for _, v := range windows {
		if c.scope.vectors != nil {
			c.scope.vectors.Score(v, []uint32{slot}, cosine)
		}
		if !(cosine[0] > 0.99) {
			c.report(true, "the vector index lacks a vector of %s", r.ID)
			break
		}
	}
	return nil
}

func (c *checker) checkCounts() error {
	s := c.scope
	labels, vectors := 0, 0
	if s.vectors != nil {
		vectors = s.vectors.Len()
	}
	err := c.walk(partKey(s.number, labelPart), func(_, _ []byte) error { labels++; return nil })
	for _, count := range []struct {
		what       string
		have, want int
	}{
		{"head", s.head.Records, c.records}, {"catalog", s.catalog.Len(), c.records},
		{"keyword index", s.words.Len(), c.texts}, {"vector index", vectors, c.vectors}, {"list of labels", labels, c.labels},
	} {
		if count.have != count.want {
			c.report(true, "the %s has %d entries where the records make %d", count.what, count.have, count.want)
		}
	}
	return err
}

// repair derives everything again from the records that can be read.
func (c *checker) repair(ctx context.Context, sound bool) error {
	s, b := c.scope, c.newBatch()
	h := s.head
	h.Records = 0
	b.unsetAll(partKey(s.number, labelPart))
	for slot := range h.Slots {
		r, err := c.readRecord(s, slot)
		if err != nil && !errors.Is(err, fault.ErrCorrupt) {
			return err
		}
		if r != nil {
			h.Records++
			c.relink(b, s.number, slot, nil, r)
		}
	}
	if !sound {
		h.Records = s.head.Records // a rescue tells from this how many are missing
	}
	b.setHead(s.number, h)
	var err error
	s.change(func() {
		err = c.commit(b)
		s.head = h
	})
	if err != nil {
		return err
	}
	return errors.Join(c.rebuild(ctx, s), c.sync())
}
