package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/memstone/memstone/benchmarks/recall"
	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/internal/nn/modelcache"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

// bench is a store with a scope for each corpus. The engine writes it, as it would for a
// user, and the ranking then reads it directly, to give its signals.
type bench struct {
	backend store.Backend
	sets    []*set
	trials  map[*set][]trial
}

// trial is a question that is ready to ask.
type trial struct {
	dataset.Question
	portion portion
	vector  []float32
	scope   string
	stored  map[string]dataset.Memory // by the store's id
}

func openBench(ctx context.Context, work string, sets []*set) (*bench, error) {
	if err := os.MkdirAll(work, 0o700); err != nil {
		return nil, err
	}
	b := &bench{sets: sets, trials: map[*set][]trial{}}
	if err := b.fill(ctx, work); err != nil {
		return nil, err
	}
	folder := storage.Folder(filepath.Join(work, "store"), storage.Options{})
	var err error
	b.backend, err = folder.Open(ctx, store.OpenOptions{Warn: func(message string) { log.Print(message) }})
	return b, err
}

func (b *bench) close() {
	if err := b.backend.Close(); err != nil {
		log.Print(err)
	}
}

// fill stores the corpora that the store lacks, and embeds every question.
func (b *bench) fill(ctx context.Context, work string) error {
	cache, err := modelcache.Open(filepath.Join(work, "vectors"))
	if err != nil {
		return err
	}
	defer cache.Close()
	uncached, err := local.Open(ctx, "", local.Options{})
	if err != nil {
		return err
	}
	defer uncached.Close()
	model := modelcache.Embedder{Embedder: uncached, Cache: cache}
	e, err := engine.Open(ctx, filepath.Join(work, "store"), engine.Options{Embedder: model, DisableJudge: true})
	if err != nil {
		return err
	}
	for _, s := range b.sets {
		for i := range s.corpora {
			if err := b.addCorpus(ctx, e, model, work, s, i); err != nil {
				return errors.Join(fmt.Errorf("%s: %w", s.name, err), e.Close())
			}
		}
	}
	return e.Close()
}

func (b *bench) addCorpus(ctx context.Context, e *engine.Engine, model embed.Embedder, work string, s *set, number int) error {
	c := &s.corpora[number]
	scope, stored, err := storeOnce(ctx, e, work, c)
	if err != nil {
		return err
	}
	texts := make([]string, len(c.Questions))
	for i, q := range c.Questions {
		texts[i] = q.Text
	}
	vectors, err := model.Embed(ctx, embed.Query, texts)
	if err != nil {
		return err
	}
	for i, q := range c.Questions {
		vector, err := embedding.Normalise(vectors[i])
		if err != nil {
			return err
		}
		b.trials[s] = append(b.trials[s], trial{q, s.portion(number, i), vector, scope, stored})
	}
	return nil
}

// storeOnce puts a corpus in a scope that is named by its content. The file that lists the
// stored memories is written last, and so says that the scope is whole.
func storeOnce(ctx context.Context, e *engine.Engine, work string, c *dataset.Corpus) (string, map[string]dataset.Memory, error) {
	content, err := json.Marshal([]any{c.Memories, c.Folders})
	if err != nil {
		return "", nil, err
	}
	name := fmt.Sprintf("%.8x", sha256.Sum256(content))
	list := filepath.Join(work, name+".json")
	var stored map[string]dataset.Memory
	data, err := os.ReadFile(list)
	if err == nil {
		err = json.Unmarshal(data, &stored)
		return name, stored, err
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return "", nil, err
	}
	scope, err := e.Scope(name)
	if err != nil {
		return "", nil, err
	}
	for _, err := range scope.Each(ctx, engine.Listing{}) {
		return "", nil, errors.Join(fmt.Errorf("an earlier run was cut short; remove all but the vectors from %s", work), err)
	}
	stored, err = recall.Load(ctx, scope, c, func(int) {})
	if err != nil {
		return "", nil, err
	}
	data, err = json.Marshal(stored)
	if err != nil {
		return "", nil, err
	}
	return name, stored, os.WriteFile(list, data, 0o600)
}

// ask ranks a trial's question. req gives the mode, the weights and k.
func (b *bench) ask(ctx context.Context, t *trial, req rank.Request) ([]rank.Hit, error) {
	req.Text = t.Text
	req.Vector = t.vector
	req.Now = cmp.Or(t.Now, time.Now().UTC())
	req.Filter.Forbid = record.Unindexed
	// A file's undated passages are from the time that they were stored.
	req.Filter.Moment = record.Moment{Valid: time.Now().UnixMicro(), Clock: time.Now().UnixMicro()}
	if req.Mode == rank.Hybrid {
		req.Decay = rank.DefaultDecay
	}
	var hits []rank.Hit
	err := b.backend.View(ctx, []string{t.scope}, func(r store.Reader) error {
		result, err := rank.Rank(r, req)
		if err != nil {
			return err
		}
		hits = result.Hits
		return nil
	})
	return hits, err
}

// idOf returns the corpus's id for a hit.
func (t *trial) idOf(h rank.Hit) string { return t.stored[h.Record.ID.String()].ID }

// candidates is how many hits of each question the weights are fitted to.
const candidates = 40

// sample returns, for each set, the candidates of its questions in a portion. A held-out
// set that has no share in the fit is passed over.
func (b *bench) sample(ctx context.Context, weights *rank.Values, p portion) ([]sample, error) {
	var samples []sample
	for _, s := range b.sets {
		sampled := sample{set: s}
		for _, t := range b.trials[s] {
			if t.portion != p || s.share == 0 {
				continue
			}
			hits, err := b.ask(ctx, &t, rank.Request{K: candidates, Weights: weights})
			if err != nil {
				return nil, err
			}
			e := example{relevant: t.Relevant}
			for _, h := range hits {
				id := t.idOf(h)
				e.hits = append(e.hits, candidate{id, t.Relevant[id] > 0, *h.Signals, h.Parts.Decay * h.Parts.Repeat})
			}
			sampled.examples = append(sampled.examples, e)
		}
		if len(sampled.examples) > 0 {
			samples = append(samples, sampled)
		}
	}
	return samples, nil
}
