package scale

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/memstone/memstone/benchmarks/ann"
	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/engine"
)

// Options say what Large measures.
type Options struct {
	Memories int
	Queries  int
	Dir      string // an empty folder to work in
	Memstone string // the path of the command
	Model    string // of the store; it must have width 384, or be none
	// The peers, each a program with its arguments, or nothing.
	ScanPeer []string // benchmarks/peers/chromem/scan
	ANNPeer  []string // benchmarks/peers/ann_peer.py
	ColdPeer []string // any program whose whole run is timed
}

const (
	scopeName    = "large"
	truthQueries = 100
)

type large struct {
	Options
	data
	out     Sink
	truth   truth
	queries []engine.Query
	cold    time.Duration // of a `memstone recall`
	next    int           // the number of the next entry to write
}

func newLarge(o Options, out Sink) *large {
	l := &large{Options: o, data: newData(o.Memories), out: out, next: o.Memories + o.Queries}
	for i := range o.Queries {
		if l.queries = append(l.queries, l.query(o.Memories+i)); i < truthQueries {
			l.truth.queries, l.truth.best = append(l.truth.queries, l.queries[i].Vector), append(l.truth.best, nil)
		}
	}
	return l
}

// Large fills one scope and measures it.
func Large(ctx context.Context, o Options, out Sink) error {
	l := newLarge(o, out)
	for _, step := range []func(context.Context) error{
		l.inProcess(l.fill), l.coldStarts, l.batchRate, l.inProcess(l.besideTenth),
		l.inProcess(l.latencies), l.inProcess(l.erasure), l.recovery,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (l *large) inProcess(step func(context.Context, *engine.Engine, *engine.Scope) error) func(context.Context) error {
	return func(ctx context.Context) error {
		e, err := engine.Open(ctx, l.store(), engine.Options{Model: l.Model})
		if err != nil {
			return err
		}
		s, _ := e.Scope(scopeName)
		return errors.Join(step(ctx, e, s), e.Close())
	}
}

func (l *large) fill(ctx context.Context, e *engine.Engine, s *engine.Scope) error {
	spent, err := l.load(ctx, s, 0, l.Memories, l.truth.see)
	if err != nil {
		return err
	}
	l.out.put("writing, in batches", float64(l.Memories)/spent.Seconds(), "memories/s")
	stats, err := e.Stats(ctx)
	l.out.put("on disk", float64(stats.Bytes)/1e6, "MB")
	return err
}

func (l *large) latencies(ctx context.Context, _ *engine.Engine, s *engine.Scope) error {
	found := 0
	byVector := func(i int) error {
		hits, err := s.Recall(ctx, byVectorAlone(l.queries[i]))
		if i < len(l.truth.best) {
			found += l.truth.found(i, hits)
		}
		return err
	}
	if _, _, err := recallTimes(ctx, s, l.queries); err != nil { // brings the pages in
		return err
	}
	vector, _, err := percentiles(len(l.queries), byVector)
	if err != nil {
		return err
	}
	l.out.put("vector recall@10", float64(found)/float64(ann.K*len(l.truth.best)), "")
	l.out.time("vector query, p50", vector)
	p50, p99, err := recallTimes(ctx, s, l.queries)
	if err != nil {
		return err
	}
	l.out.time("hybrid query, p50", p50)
	l.out.time("hybrid query, p99", p99)
	if err := l.scanPeer(ctx, p50); err != nil {
		return err
	}
	return l.besideWriter(ctx, s)
}

func byVectorAlone(q engine.Query) engine.Query {
	return engine.Query{Vector: q.Vector, Mode: engine.ModeVector, Decay: &decay.Curve{}}
}

// besideTenth times queries beside a second store, which is filled as Large would fill one
// for a tenth of the memories.
func (l *large) besideTenth(ctx context.Context, _ *engine.Engine, s *engine.Scope) error {
	o := l.Options
	o.Memories /= 10
	o.Dir = filepath.Join(l.Dir, "tenth")
	tenth := newLarge(o, func(Figure) {})
	if err := tenth.inProcess(tenth.fill)(ctx); err != nil {
		return err
	}
	return tenth.inProcess(func(ctx context.Context, _ *engine.Engine, small *engine.Scope) error {
		for _, kind := range []struct {
			name string
			of   func(engine.Query) engine.Query
		}{{"hybrid", func(q engine.Query) engine.Query { return q }}, {"vector", byVectorAlone}} {
			sides := []side{{scope: s}, {scope: small}}
			for i := range l.queries {
				sides[0].queries = append(sides[0].queries, kind.of(l.queries[i]))
				sides[1].queries = append(sides[1].queries, kind.of(tenth.queries[i]))
			}
			medians, err := timeInTurns(ctx, sides)
			if err != nil {
				return err
			}
			l.out.put(kind.name+" query, against a store of a tenth the size", medians[0].Seconds()/medians[1].Seconds(), "×")
		}
		return nil
	})(ctx)
}

func (l *large) besideWriter(ctx context.Context, s *engine.Scope) error {
	var writer sync.WaitGroup
	var done atomic.Bool
	var writeErr error
	first, start := l.next, time.Now()
	writer.Go(func() {
		for ; !done.Load() && writeErr == nil; l.next++ {
			_, writeErr = s.Remember(ctx, l.entry(l.next))
		}
	})
	_, p99, err := recallTimes(ctx, s, l.queries)
	done.Store(true)
	writer.Wait()
	l.out.time("hybrid query beside a writer, p99", p99)
	l.out.put("that writer", float64(l.next-first)/time.Since(start).Seconds(), "durable writes/s")
	return errors.Join(err, writeErr)
}

func (l *large) erasure(ctx context.Context, e *engine.Engine, _ *engine.Scope) error {
	s, _ := e.Scope("small")
	if _, err := l.load(ctx, s, 0, 1000, nil); err != nil {
		return err
	}
	start := time.Now()
	_, err := s.Erase(ctx, engine.Erasure{All: true})
	l.out.time("erasing another scope, of 1,000", time.Since(start))
	return err
}
