// Package models holds the local models of the process that owns a store. Each loads
// when it is first needed, and a download holds up only those who need that model.
package models

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/relevance"
)

// Models is safe for concurrent use.
type Models struct {
	options   local.Options
	embedders cache[*local.Embedder]
	rerankers cache[*local.Reranker]
	judges    cache[*judge.Judge]
	readers   cache[*relevance.Model]
}

// New loads nothing yet.
func New(o local.Options) *Models { return &Models{options: o} }

// Embedder returns the model with a name, at its revision if that is known.
func (m *Models) Embedder(ctx context.Context, wanted embed.Model) (*local.Embedder, error) {
	return m.embedders.get(ctx, wanted.Name, func() (*local.Embedder, error) {
		o := m.options
		if !filepath.IsAbs(wanted.Name) {
			o.Revision = wanted.Revision
		}
		return local.Open(ctx, wanted.Name, o)
	})
}

// Reranker returns the default cross-encoder.
func (m *Models) Reranker(ctx context.Context) (*local.Reranker, error) {
	return m.rerankers.get(ctx, local.DefaultReranker, func() (*local.Reranker, error) {
		return local.OpenReranker(ctx, local.DefaultReranker, m.options)
	})
}

// Judge returns the built-in judge.
func (m *Models) Judge(ctx context.Context) (*judge.Judge, error) {
	return m.judges.get(ctx, judge.Name, func() (*judge.Judge, error) {
		return judge.Open(ctx, m.options)
	})
}

// JudgeAtHand reports whether Judge can answer without a download.
func (m *Models) JudgeAtHand() bool {
	return m.judges.has(judge.Name) || local.Present(local.DefaultReranker, m.options) == nil
}

// Relevance returns the built-in relevance model, or nil if its base has not been
// downloaded: a read never waits for that.
func (m *Models) Relevance(ctx context.Context) (*relevance.Model, error) {
	if !m.readers.has(relevance.Name) && !m.JudgeAtHand() {
		return nil, nil
	}
	return m.readers.get(ctx, relevance.Name, func() (*relevance.Model, error) {
		return relevance.Open(ctx, m.options)
	})
}

// Close releases the models. It does not wait for a download.
func (m *Models) Close() error {
	return errors.Join(m.embedders.close(), m.rerankers.close(), m.judges.close(), m.readers.close())
}
