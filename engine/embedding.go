package engine

import (
	"cmp"
	"context"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
)

// Model returns the store's embedding model, loading it if its shape is not known yet.
func (s *Scope) Model(ctx context.Context) (embed.Model, error) {
	source, err := s.engine.source(ctx)
	if err != nil {
		return embed.Model{}, err
	}
	model := source.Model
	if model.Window == 0 {
		reply, err := source.All(ctx, wire.EmbedRequest{})
		if err != nil {
			return model, err
		}
		embedding.Learn(&model, reply.Model)
	}
	model.Window = cmp.Or(model.Window, embedding.DefaultWindow)
	return model, nil
}

// Embed returns the store's model's unit vector for each text. Text past the
// model's window is not read.
func (s *Scope) Embed(ctx context.Context, purpose embed.Purpose, texts ...string) ([][]float32, error) {
	for _, text := range texts {
		if err := limit.CheckName("the text", text, limit.Text); err != nil {
			return nil, err
		}
	}
	source, err := s.engine.source(ctx)
	if err != nil {
		return nil, err
	}
	if source.None() {
		return nil, fault.Invalid("the model %q makes no vectors; choose another", NoModel)
	}
	reply, err := source.All(ctx, wire.EmbedRequest{Texts: texts, Purpose: purpose})
	if err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	for i, t := range reply.Texts {
		vectors[i] = t.Windows[0]
	}
	return vectors, nil
}

// CountTokens returns the length of each text by the model's tokenizer, or an
// estimate if it has none.
func (s *Scope) CountTokens(ctx context.Context, texts ...string) ([]int, error) {
	reply, err := withVectors(ctx, s.engine, func(route vectorRoute) (wire.CountReply, error) {
		if route.byOwner.ByOwner {
			return callStore(ctx, s.engine, wire.Count, wire.CountRequest{Embedding: route.byOwner, Texts: texts})
		}
		// Asking for the model refuses a closed store, or one that has moved to another.
		_, err := s.engine.source(ctx)
		return wire.CountReply{Tokens: embedding.CountAll(s.engine.ownEmbedder(), texts)}, err
	})
	if err != nil {
		return nil, err
	}
	return reply.Tokens, nil
}
