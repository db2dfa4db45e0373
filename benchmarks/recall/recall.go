// Package recall measures how well memories are found: through the public API
// of package engine, beside BM25 alone, vectors alone and other systems.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package recall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/memstone/memstone/benchmarks/machine"
	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/engine"
)

// The names of memstone's own rows in a report.
const (
	Default      = "memstone"
	Reranked     = "memstone, reranked"
	NoDecay      = "memstone, no decay"
	BM25Alone    = "BM25 alone"
	VectorsAlone = "vectors alone"
)

// Options configure Run. The zero value measures the default settings.
type Options struct {
	// Engine opens the temporary store.
	Engine engine.Options
	// K is how many memories each question gets; 10 if 0.
	K int
	// Rerank adds a row for the cross-encoder.
	Rerank bool
	// Peers are command lines for the shell, each of a system that speaks the peer
	// protocol. Their stderr goes to PeerLog.
	Peers   []string
	PeerLog io.Writer
	// LLM, if it names a model, answers and grades the questions that have answers.
	LLM LLM
	// Cache is a file that keeps the local models' work between runs.
	Cache string
	// Progress is told how many more memories have been stored or questions asked.
	Progress func(steps int)
}

// system is something that finds memories.
type system struct {
	name     string
	search   func(ctx context.Context, q dataset.Question, k int) ([]string, error)
	graded   bool
	outcomes []outcome
}

type runner struct {
	Options
	store   *ownStore
	peers   []*peer
	systems []*system
	grader  *grader
}

// Run stores each corpus of set in a temporary store, and asks its questions of
// every system in turn.
func Run(ctx context.Context, set *dataset.Set, o Options) (report *Report, err error) {
	if _, questions := set.Size(); questions == 0 || o.K < 0 {
		return nil, errors.New("a benchmark needs questions, and a k of at least 1")
	}
	r := runner{Options: o}
	if r.K = cmp.Or(o.K, 10); r.Progress == nil {
		r.Progress = func(int) {}
	}
	dir, err := os.MkdirTemp("", "memstone-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if r.store, err = openOwnStore(ctx, dir, o); err != nil {
		return nil, err
	}
	defer func() {
		for _, p := range r.peers {
			p.close()
		}
		err = errors.Join(err, r.store.close())
	}()
	if err := r.enlist(ctx, set); err != nil {
		return nil, err
	}
	for i := range set.Corpora {
		if err := r.runCorpus(ctx, &set.Corpora[i]); err != nil {
			return nil, fmt.Errorf("corpus %s: %w", set.Corpora[i].Name, err)
		}
	}
	return r.report(set), nil
}

// enlist chooses the systems to compare.
func (r *runner) enlist(ctx context.Context, set *dataset.Set) (err error) {
	if r.LLM.AnswerModel != "" {
		if r.grader, err = newGrader(r.LLM); err != nil {
			return err
		}
	}
	dated := slices.ContainsFunc(set.Corpora, func(c dataset.Corpus) bool {
		return slices.ContainsFunc(c.Memories, func(m dataset.Memory) bool { return !m.At.IsZero() })
	})
	r.systems = r.store.systems(r.Rerank, dated)
	for _, command := range r.Peers {
		p, err := startPeer(ctx, command, r.PeerLog, r.store.model, r.store.scope.Embed)
		if err != nil {
			return err
		}
		r.peers = append(r.peers, p)
		r.systems = append(r.systems, &system{name: p.name, search: p.search, graded: true})
	}
	return nil
}

func (r *runner) runCorpus(ctx context.Context, c *dataset.Corpus) error {
	if len(c.Folders) > 0 && len(r.peers) > 0 {
		return errors.New("a peer cannot be given folders to ingest")
	}
	if err := r.store.load(ctx, c, r.Progress); err != nil {
		return err
	}
	for _, p := range r.peers {
		if err := p.load(ctx, c); err != nil {
			return err
		}
	}
	byID := make(map[string]dataset.Memory, len(c.Memories))
	for _, m := range slices.AppendSeq(slices.Clone(c.Memories), maps.Values(r.store.stored)) {
		byID[m.ID] = m
	}
	for _, q := range c.Questions {
		for _, s := range r.systems {
			if err := r.ask(ctx, s, q, byID); err != nil {
				return fmt.Errorf("%s, asked %.60q: %w", s.name, q.Text, err)
			}
		}
		r.Progress(1)
	}
	return nil
}

func (r *runner) ask(ctx context.Context, s *system, q dataset.Question, byID map[string]dataset.Memory) error {
	start := time.Now()
	ids, err := s.search(ctx, q, r.K)
	latency := time.Since(start)
	if err != nil {
		return err
	}
	ids = ids[:min(r.K, len(ids))]
	o := measure(q, ids, r.K)
	o.latency = latency
	recalled, texts := make([]dataset.Memory, len(ids)), make([]string, len(ids))
	for i, id := range ids {
		var known bool
		if recalled[i], known = byID[id]; !known {
			return fmt.Errorf("it returned the id %.40q, which is not in the corpus", id)
		}
		texts[i] = recalled[i].Searchable()
	}
	counts, err := r.store.scope.CountTokens(ctx, texts...)
	for _, n := range counts {
		o.tokens += n
	}
	if err == nil && r.grader != nil && s.graded {
		o.correct, err = r.grader.grade(ctx, q, recalled)
	}
	s.outcomes = append(s.outcomes, o)
	return err
}

func (r *runner) report(set *dataset.Set) *Report {
	report := &Report{
		Suite: set.Name, K: r.K, Model: r.store.model.Name, Cached: r.Cache != "",
		Machine: machine.String(),
	}
	report.Memories, report.Questions = set.Size()
	if r.grader != nil {
		report.Grading = &r.grader.Grading
	}
	for _, s := range r.systems {
		report.Rows = append(report.Rows, summarize(s.name, s.outcomes)...)
	}
	return report
}
