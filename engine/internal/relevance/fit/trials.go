package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/benchmarks/recall"
	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/gather"
	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/engine/internal/relevance"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/internal/nn/modelcache"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

const (
	// idleRequests is how many requests on which nothing bears are added to each corpus.
	idleRequests = 12
	idleGroup    = "nothing"
	// unstoredGroup holds questions that sound as if their scope could answer them.
	unstoredGroup = "unstored"
	// nearMiss is the label of a memory on the matter that was not asked for.
	nearMiss = 0.3
)

type set struct {
	name    string
	corpora []dataset.Corpus
	// measuredOnly keeps it out of the fit.
	measuredOnly bool
}

func readSets(o options) ([]set, error) {
	idle, err := readLines(filepath.Join(o.work, "idle.txt"))
	if err != nil {
		return nil, err
	}
	unstored, err := readLines(filepath.Join(o.work, "unstored.txt"))
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range []string{"streams", "advice", "mixed", "preferences"} {
		paths = append(paths, filepath.Join(o.work, name+".jsonl"))
	}
	for _, name := range []string{"people", "agent", "chats", "vaults", "tables"} {
		paths = append(paths, filepath.Join(o.training, "ranking", "sets", name+".jsonl"))
	}
	var sets []set
	asked := 0
	for _, path := range paths {
		s, err := dataset.Custom(path)
		if err != nil {
			return nil, err
		}
		for i := range s.Corpora {
			c := &s.Corpora[i]
			for range idleRequests {
				c.Questions = append(c.Questions, dataset.Question{Text: idle[asked%len(idle)], Groups: []string{idleGroup}})
				asked++
			}
			for _, line := range unstored {
				if text, its := strings.CutPrefix(line, c.Name+"\t"); its {
					c.Questions = append(c.Questions, dataset.Question{Text: text, Groups: []string{unstoredGroup}})
				}
			}
		}
		name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		sets = append(sets, set{name, s.Corpora, name == "preferences"})
	}
	return sets, nil
}

func readLines(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	return strings.Split(string(text), "\n"), err
}

// trial is a request with the candidates that it found.
type trial struct {
	dataset.Question
	set *set
	// found is what the default embedder finds, and byWords what keywords alone do.
	found, byWords []sample
}

type sample struct {
	*gather.Candidate
	id      string
	label   float64
	reading float64
	read    bool
}

// scope is a stored corpus, with the vector of each of its questions.
type scope struct {
	name    string
	set     *set
	corpus  *dataset.Corpus
	stored  map[string]dataset.Memory // by the store's id
	vectors [][]float32
}

// runTrials has the engine write a store as it would for a user, and then reads that store
// directly, for the candidates' features.
func runTrials(ctx context.Context, work string, sets []set) ([]trial, error) {
	folder := filepath.Join(work, "store")
	if err := os.RemoveAll(folder); err != nil {
		return nil, err
	}
	scopes, err := fill(ctx, work, folder, sets)
	if err != nil {
		return nil, err
	}
	backend, err := storage.Folder(folder, storage.Options{}).Open(ctx, store.OpenOptions{Warn: func(message string) { log.Print(message) }})
	if err != nil {
		return nil, err
	}
	defer backend.Close()
	model, err := relevance.Open(ctx, local.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	defer model.Close()

	var trials []trial
	for _, s := range scopes {
		for i, q := range s.corpus.Questions {
			t := trial{Question: q, set: s.set}
			t.found, err = s.ask(ctx, backend, model, q, s.vectors[i])
			if err != nil {
				return nil, err
			}
			t.byWords, err = s.ask(ctx, backend, nil, q, nil)
			if err != nil {
				return nil, err
			}
			trials = append(trials, t)
		}
	}
	return trials, nil
}

func fill(ctx context.Context, work, folder string, sets []set) (scopes []scope, err error) {
	cache, err := modelcache.Open(filepath.Join(work, "vectors"))
	if err != nil {
		return nil, err
	}
	defer cache.Close()
	uncached, err := local.Open(ctx, "", local.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	defer uncached.Close()
	model := modelcache.Embedder{Embedder: uncached, Cache: cache}
	e, err := engine.Open(ctx, folder, engine.Options{Embedder: model, DisableJudge: true})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	for i := range sets {
		for j := range sets[i].corpora {
			s := scope{name: fmt.Sprint(sets[i].name, j), set: &sets[i], corpus: &sets[i].corpora[j]}
			if err := s.store(ctx, e, model); err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			scopes = append(scopes, s)
		}
	}
	return scopes, nil
}

func (s *scope) store(ctx context.Context, e *engine.Engine, model embed.Embedder) error {
	handle, err := e.Scope(s.name)
	if err != nil {
		return err
	}
	s.stored, err = recall.Load(ctx, handle, s.corpus, func(int) {})
	if err != nil {
		return err
	}
	var texts []string
	for _, q := range s.corpus.Questions {
		texts = append(texts, q.Text)
	}
	s.vectors, err = model.Embed(ctx, embed.Query, texts)
	for i := 0; i < len(s.vectors) && err == nil; i++ {
		s.vectors[i], err = embedding.Normalise(s.vectors[i])
	}
	return err
}

func (s *scope) ask(ctx context.Context, backend store.Backend, model *relevance.Model, q dataset.Question, vector []float32) ([]sample, error) {
	now := q.Now
	if now.IsZero() {
		now = time.Now()
	}
	moment := record.Moment{Valid: time.Now().UnixMicro(), Clock: time.Now().UnixMicro()}
	filter := store.Filter{Moment: moment, Forbid: record.Staged | record.Unindexed}
	req := rank.Request{Text: q.Text, Vector: vector, K: 20, Filter: filter, Now: now, Decay: rank.DefaultDecay}
	var findings *gather.Findings
	err := backend.View(ctx, []string{s.name}, func(r store.Reader) (err error) {
		findings, err = gather.Find(rules.View{Reader: r, Moment: moment}, req, gather.Relevant)
		return err
	})
	if err != nil {
		return nil, err
	}
	var readings map[*gather.Candidate]float64
	if model != nil {
		readings, err = findings.Read(ctx, model)
	}
	var samples []sample
	for _, c := range findings.Candidates() {
		next := sample{Candidate: c, id: s.stored[c.Record.ID.String()].ID}
		next.reading, next.read = readings[c]
		if q.Relevant[next.id] > 0 {
			next.label = 1
		} else if slices.Contains(q.Outdated, next.id) {
			next.label = nearMiss
		}
		samples = append(samples, next)
	}
	return samples, err
}
