package engine

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/internal/fault"
)

// A model that failed to load is not tried again for this long, so that a batch
// does not wait on a dead network for each of its lines.
const retryModelAfter = 10 * time.Second

// models are the local models of the process that owns the store. Each loads when
// it is first needed.
type models struct {
	options   local.Options
	embedders shelf[*local.Embedder]
	rerankers shelf[*local.Reranker]
	judges    shelf[*judge.Judge]
}

func newModels(o Options) *models {
	m := &models{options: local.Options{Dir: o.ModelsDir, Progress: o.Progress}}
	m.embedders.turn, m.rerankers.turn, m.judges.turn = semaphore.NewWeighted(1), semaphore.NewWeighted(1), semaphore.NewWeighted(1)
	return m
}

func (m *models) embedder(ctx context.Context, wanted embed.Model) (*local.Embedder, error) {
	e, err := m.embedders.get(ctx, wanted.Name, func() (*local.Embedder, error) {
		o := m.options
		if !filepath.IsAbs(wanted.Name) {
			o.Revision = wanted.Revision
		}
		return local.Open(ctx, wanted.Name, o)
	})
	if err != nil {
		return nil, err
	}
	return e, checkModel(wanted, e.Model())
}

func (m *models) reranker(ctx context.Context) (*local.Reranker, error) {
	return m.rerankers.get(ctx, "", func() (*local.Reranker, error) { return local.OpenReranker(ctx, local.DefaultReranker, m.options) })
}

func (m *models) judge(ctx context.Context) (*judge.Judge, error) {
	return m.judges.get(ctx, "", func() (*judge.Judge, error) { return judge.Open(ctx, m.options) })
}

func (m *models) close() error {
	return errors.Join(m.embedders.close(), m.rerankers.close(), m.judges.close())
}

// shelf holds models by name and loads one at a time.
type shelf[M io.Closer] struct {
	turn   *semaphore.Weighted // a lock that a context can give up on
	loaded map[string]M
	closed bool

	failed   string
	failure  error
	failedAt time.Time
}

func (s *shelf[M]) get(ctx context.Context, name string, load func() (M, error)) (model M, err error) {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return model, err
	}
	defer s.turn.Release(1)
	model, ok := s.loaded[name]
	switch {
	case s.closed:
		return model, ErrClosed
	case ok:
		return model, nil
	case s.failure != nil && s.failed == name && time.Since(s.failedAt) < retryModelAfter:
		return model, s.failure
	}
	if model, err = load(); err != nil {
		if ctx.Err() != nil {
			return model, ctx.Err()
		}
		s.failed, s.failure, s.failedAt = name, unavailable(err), time.Now()
		return model, s.failure
	}
	if s.loaded == nil {
		s.loaded = map[string]M{}
	}
	s.loaded[name] = model
	return model, nil
}

// close does not wait for a download; a model that is still loading is left to
// the garbage collector.
func (s *shelf[M]) close() (err error) {
	patience, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if s.turn.Acquire(patience, 1) != nil {
		return nil
	}
	defer s.turn.Release(1)
	for _, model := range s.loaded {
		err = errors.Join(err, model.Close())
	}
	s.loaded, s.closed = nil, true
	return err
}

// unavailable classes a model's error, unless it has a class already.
func unavailable(err error) error {
	if err == nil || fault.Code(err) != "internal" {
		return err
	}
	return fault.New(ErrUnavailable, "%w", err)
}
