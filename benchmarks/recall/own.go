package recall

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/decay"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/nn/modelcache"
)

// ownStore is memstone as a system under test.
type ownStore struct {
	engine  *engine.Engine
	model   embed.Model
	scope   *engine.Scope             // of the corpus in hand
	stored  map[string]dataset.Memory // by the store's id
	corpora int
	opened  []io.Closer
}

func openOwnStore(ctx context.Context, dir string, o Options) (*ownStore, error) {
	s := &ownStore{}
	if err := s.open(ctx, dir, o); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *ownStore) open(ctx context.Context, dir string, o Options) (err error) {
	if o.Cache != "" {
		if err := s.cacheModels(ctx, &o); err != nil {
			return err
		}
	}
	if s.engine, err = engine.Open(ctx, dir, o.Engine); err != nil {
		return err
	}
	s.opened = append(s.opened, s.engine)
	if s.scope, err = s.engine.Scope("bench"); err != nil {
		return err
	}
	if s.model, err = s.scope.Model(ctx); err != nil || s.model.Width > 0 || len(o.Peers) == 0 {
		return err
	}
	// Peers need the width, which a remote model tells only by answering.
	vectors, err := s.scope.Embed(ctx, embed.Query, "width")
	if err == nil {
		s.model.Width = len(vectors[0])
	}
	return err
}

// cacheModels gives the engine the local models behind a cache.
func (s *ownStore) cacheModels(ctx context.Context, o *Options) error {
	e := &o.Engine
	if e.Embedder != nil || e.Model == engine.NoModel || strings.HasPrefix(e.Model, "openai:") {
		return errors.New("only a local model can be cached")
	}
	cache, err := modelcache.Open(o.Cache)
	if err != nil {
		return err
	}
	s.opened = append(s.opened, cache)
	where := local.Options{Dir: e.ModelsDir, Progress: e.Progress}
	embedder, err := local.Open(ctx, e.Model, where)
	if err != nil {
		return err
	}
	s.opened = append(s.opened, embedder)
	e.Model, e.Embedder = "", modelcache.Embedder{Embedder: embedder, Cache: cache}
	if !o.Rerank || e.Reranker != nil {
		return nil
	}
	reranker, err := local.OpenReranker(ctx, local.DefaultReranker, where)
	if err != nil {
		return err
	}
	s.opened = append(s.opened, reranker)
	e.Reranker = modelcache.Reranker{Reranker: reranker, Cache: cache, Name: local.DefaultReranker}
	return nil
}

func (s *ownStore) close() (err error) {
	for _, c := range slices.Backward(s.opened) {
		err = errors.Join(err, c.Close())
	}
	return err
}

func (s *ownStore) load(ctx context.Context, c *dataset.Corpus, progress func(int)) (err error) {
	s.corpora++
	if s.scope, err = s.engine.Scope("bench/" + strconv.Itoa(s.corpora)); err != nil {
		return err
	}
	s.stored, err = Load(ctx, s.scope, c, progress)
	return err
}

func (s *ownStore) systems(rerank, dated bool) (all []*system) {
	add := func(wanted bool, name string, settings engine.Query) {
		if wanted {
			all = append(all, &system{name: name, search: s.searcher(settings), graded: settings.Decay == nil})
		}
	}
	off := &decay.Curve{}
	add(true, Default, engine.Query{})
	add(rerank, Reranked, engine.Query{Rerank: true})
	add(dated, NoDecay, engine.Query{Decay: off})
	add(true, BM25Alone, engine.Query{Mode: engine.ModeKeyword, Decay: off})
	add(s.model.Name != engine.NoModel, VectorsAlone, engine.Query{Mode: engine.ModeVector, Decay: off})
	return all
}

func (s *ownStore) searcher(query engine.Query) func(context.Context, dataset.Question, int) ([]string, error) {
	return func(ctx context.Context, q dataset.Question, k int) ([]string, error) {
		query.Text, query.Now, query.K = q.Text, q.Now, k
		hits, err := s.scope.Recall(ctx, query)
		ids := make([]string, len(hits))
		for i, h := range hits {
			ids[i] = s.stored[h.ID].ID
		}
		return ids, err
	}
}
