package owner

import (
	"context"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/store"
)

// Which model a store uses, and the vectors that the owner makes with it.

// space returns the store's model. Given one, it first adopts it if the store has never
// been written, and refuses it otherwise.
func (o *Owner) space(ctx context.Context, _ wire.Caller, wanted *store.Space) (store.Space, error) {
	settings, err := o.backend.Settings(ctx)
	if err != nil {
		return store.Space{}, err
	}
	space := settings.Space
	if wanted == nil {
		return space, nil
	}
	differs := !embedding.Same(space.Model, wanted.Model) || space.BaseURL != wanted.BaseURL
	if differs && !space.Bound {
		err := o.backend.UpdateSettings(ctx, func(s *store.Settings) error {
			if !s.Space.Bound {
				wanted.Generation = s.Space.Generation
				s.Space = *wanted
			}
			space = s.Space
			return nil
		})
		if err != nil {
			return space, err
		}
	}
	return space, embedding.CheckModel(space.Model, wanted.Model)
}

// bind ties the store to the model that made the vectors about to be written, and
// returns its settings. made.Width is 0 if there are no vectors.
func (o *Owner) bind(ctx context.Context, made embed.Model) (*store.Settings, error) {
	settings, err := o.backend.Settings(ctx)
	if err != nil {
		return nil, err
	}
	known := settings.Space.Model
	embedding.Learn(&known, made)
	if settings.Space.Bound && known == settings.Space.Model {
		return settings, embedding.CheckModel(known, made)
	}
	err = o.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		if err := embedding.CheckModel(s.Space.Model, made); err != nil {
			return err
		}
		embedding.Learn(&s.Space.Model, made)
		s.Space.Bound = true
		settings = s
		return nil
	})
	return settings, err
}

func (o *Owner) embedder(ctx context.Context, wanted embed.Model) (embed.Embedder, error) {
	model, err := o.models.Embedder(ctx, wanted)
	if err != nil {
		return nil, err
	}
	return model, embedding.CheckModel(wanted, model.Model())
}

func (o *Owner) embed(ctx context.Context, _ wire.Caller, req wire.EmbedRequest) (wire.EmbedReply, error) {
	model, err := o.embedder(ctx, req.Model)
	if err != nil {
		return wire.EmbedReply{}, err
	}
	return embedding.Run(ctx, model, req)
}

func (o *Owner) count(ctx context.Context, _ wire.Caller, req wire.CountRequest) (wire.CountReply, error) {
	var reply wire.CountReply
	source, err := o.source(ctx, req.Embedding)
	if err != nil {
		return reply, err
	}
	if source == nil {
		reply.Declined = true
		return reply, nil
	}
	model, err := o.tokenizer(ctx, source.Model)
	if err != nil {
		return reply, err
	}
	reply.Tokens = embedding.CountAll(model, req.Texts)
	return reply, nil
}

// tokenizer returns the model to count tokens with, which is nil if the store has none.
func (o *Owner) tokenizer(ctx context.Context, wanted embed.Model) (embed.Embedder, error) {
	if wanted.Name == embedding.NoModel {
		return nil, nil
	}
	return o.embedder(ctx, wanted)
}

// source returns the store's model, for a caller that has asked the owner to embed. It
// returns nil if the store has moved to a model that only callers can run.
func (o *Owner) source(ctx context.Context, asked wire.Embedding) (*embedding.Source, error) {
	settings, err := o.backend.Settings(ctx)
	if err != nil {
		return nil, err
	}
	space := settings.Space
	if asked.Model.Name != "" {
		if err := embedding.CheckModel(space.Model, asked.Model); err != nil {
			return nil, err
		}
	}
	if !embedding.ByOwner(space) {
		return nil, nil
	}
	run := func(ctx context.Context, req wire.EmbedRequest) (wire.EmbedReply, error) {
		return o.embed(ctx, wire.Caller{}, req)
	}
	return &embedding.Source{Model: space.Model, Run: run}, nil
}

// embedded is the outcome of embedDrafts.
type embedded struct {
	wire.Embeds
	model embed.Model // that made the drafts' vectors
	errs  []error     // for each draft, why it cannot be written
}

// embedDrafts gives drafts their vectors, unless the caller has.
func (o *Owner) embedDrafts(ctx context.Context, asked wire.Embedding, drafts []wire.Draft) (embedded, error) {
	if !asked.ByOwner {
		return embedded{model: asked.Model, errs: make([]error, len(drafts))}, nil
	}
	source, err := o.source(ctx, asked)
	if err != nil {
		return embedded{}, err
	}
	if source == nil {
		return embedded{Embeds: wire.Embeds{Declined: true}}, nil
	}
	model, errs := source.Fill(ctx, drafts)
	return embedded{model: model, errs: errs}, nil
}
