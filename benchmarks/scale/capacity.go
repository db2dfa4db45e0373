package scale

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/memstone/memstone/benchmarks/ann"
	"github.com/memstone/memstone/engine"
)

// CapacityOptions say what Capacity measures.
type CapacityOptions struct {
	Scopes    int
	ScopeSize int    // memories in each, at least 100
	Dir       string // to work in; a fill that was stopped there goes on
	// Progress, if set, is told how many scopes are full.
	Progress func(scopes int)
}

type capacity struct {
	CapacityOptions
	data
	out  Sink
	peak memoryUse
}

// Capacity fills a store with many large scopes under the default memory budget, and
// measures it beside a store with the first of them alone.
func Capacity(ctx context.Context, o CapacityOptions, out Sink) error {
	if o.Scopes < 1 || o.ScopeSize < truthQueries {
		return fmt.Errorf("there must be at least 1 scope of %d memories", truthQueries)
	}
	c := &capacity{CapacityOptions: o, data: newData(o.ScopeSize), out: out}
	// Each step opens its stores afresh, so that it starts with every index saved.
	if err := c.with(ctx, "full", c.fill); err != nil {
		return err
	}
	if err := c.with(ctx, "full", c.visit); err != nil {
		return err
	}
	err := c.with(ctx, "alone", func(ctx context.Context, e *engine.Engine) error {
		_, _, err := c.fillScope(ctx, e, 0)
		return err
	})
	if err != nil {
		return err
	}
	return c.with(ctx, "alone", func(ctx context.Context, alone *engine.Engine) error {
		return c.with(ctx, "full", func(ctx context.Context, full *engine.Engine) error { return c.compare(ctx, full, alone) })
	})
}

func (c *capacity) with(ctx context.Context, name string, step func(context.Context, *engine.Engine) error) error {
	e, err := engine.Open(ctx, filepath.Join(c.Dir, name), engine.Options{Model: engine.NoModel})
	if err != nil {
		return err
	}
	return errors.Join(step(ctx, e), e.Close())
}

func (c *capacity) fill(ctx context.Context, e *engine.Engine) error {
	var written int
	var spent time.Duration
	for i := range c.Scopes {
		n, took, err := c.fillScope(ctx, e, i)
		if err != nil {
			return err
		}
		written += n
		spent += took
		c.peak.sample()
		if c.Progress != nil {
			c.Progress(i + 1)
		}
	}
	if written > 0 {
		c.out.put("writing, in batches", float64(written)/spent.Seconds(), "memories/s")
		c.peak.report(c.out, "while writing")
	}
	return nil
}

// fillScope writes what scope i still lacks.
func (c *capacity) fillScope(ctx context.Context, e *engine.Engine, i int) (written int, spent time.Duration, err error) {
	found, err := e.Scopes(ctx, numberedPath(i))
	if err != nil {
		return 0, 0, err
	}
	from, to := i*c.ScopeSize, (i+1)*c.ScopeSize
	if len(found) > 0 {
		from += found[0].Records
	}
	if from > to {
		return 0, 0, fmt.Errorf("%s holds scopes of more than %d memories; use another folder", c.Dir, c.ScopeSize)
	}
	spent, err = c.load(ctx, numbered(e, i), from, to, nil)
	return to - from, spent, err
}

// queries returns queries that are like no stored memory.
func (c *capacity) queries() []engine.Query {
	queries := make([]engine.Query, min(2000, c.ScopeSize))
	for i := range queries {
		queries[i] = c.query(-1 - i)
	}
	return queries
}

// visit asks each scope in turn, which loads it and in time unloads others.
func (c *capacity) visit(ctx context.Context, e *engine.Engine) error {
	stats, err := e.Stats(ctx)
	if err != nil {
		return err
	}
	c.out.put("memories", float64(stats.Records), "")
	c.out.put("on disk", float64(stats.Bytes)/1e6, "MB")
	c.peak = memoryUse{}
	queries, first := c.queries(), make([]time.Duration, c.Scopes)
	for i := range first {
		times, err := timeRecalls(ctx, numbered(e, i), queries[:50])
		if err != nil {
			return err
		}
		first[i] = times[0]
		c.peak.sample()
	}
	c.out.time("hybrid query that has to load its scope, p50", median(first))
	c.peak.report(c.out, "while asking each scope")
	return nil
}

// compare times the first scope in both stores, the full one having used up its budget.
func (c *capacity) compare(ctx context.Context, full, alone *engine.Engine) error {
	queries := c.queries()
	for i := range c.Scopes {
		if _, err := numbered(full, i).Recall(ctx, queries[0]); err != nil {
			return err
		}
	}
	loaded := numbered(full, 0)
	medians, err := timeInTurns(ctx, []side{{loaded, queries}, {numbered(alone, 0), queries}})
	if err != nil {
		return err
	}
	c.out.time("hybrid query in a loaded scope, p50", medians[0])
	c.out.put("against a store with that scope alone", medians[0].Seconds()/medians[1].Seconds(), "×")
	return c.recall(ctx, loaded, queries[:truthQueries])
}

func (c *capacity) recall(ctx context.Context, s *engine.Scope, queries []engine.Query) error {
	t := truth{best: make([][]neighbour, len(queries))}
	for _, q := range queries {
		t.queries = append(t.queries, q.Vector)
	}
	for i := range c.ScopeSize {
		t.see(i, c.Vector(i))
	}
	found := 0
	for i, q := range queries {
		hits, err := s.Recall(ctx, byVectorAlone(q))
		if err != nil {
			return err
		}
		found += t.found(i, hits)
	}
	c.out.put("its vector recall@10", float64(found)/float64(ann.K*len(queries)), "")
	return nil
}

// memoryUse is the most of each kind of memory that the process was seen to hold, in MiB.
type memoryUse struct{ heap, private, mapped float64 }

func (m *memoryUse) sample() {
	if status, err := os.ReadFile("/proc/self/status"); err == nil {
		m.private = max(m.private, kilobytes(status, "RssAnon:")/1024)
		m.mapped = max(m.mapped, kilobytes(status, "RssFile:")/1024)
	}
	m.heap = max(m.heap, heapMiB())
}

func (m *memoryUse) report(out Sink, when string) {
	out.put("most live heap "+when, m.heap, "MiB")
	if m.private > 0 {
		out.put("most private memory", m.private, "MiB")
		out.put("most mapped files, with rescoring codes", m.mapped, "MiB")
	}
}
