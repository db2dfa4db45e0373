package engine

import (
	"context"
	"slices"

	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
)

// vectorRoute is how one request gets its vectors. The owner makes them if it runs the
// store's model, so that the request is the only one and no vector travels. Otherwise
// this process makes them first.
type vectorRoute struct {
	engine  *Engine
	byOwner wire.Embedding // its ByOwner is false if this process embeds
}

// declinable is a reply that may say that the owner no longer runs the store's model.
type declinable interface{ WasDeclined() bool }

// withVectors calls send with the route of the store's model as last seen. If another
// process has since moved the store to a model that callers run, it calls send again.
func withVectors[Reply declinable](ctx context.Context, e *Engine, send func(vectorRoute) (Reply, error)) (Reply, error) {
	reply, err := send(e.route())
	if err != nil || !reply.WasDeclined() {
		return reply, err
	}
	if _, err := e.askSpace(ctx, nil); err != nil {
		return reply, err
	}
	reply, err = send(e.route())
	if err == nil && reply.WasDeclined() {
		return reply, fault.New(ErrChanged, "the store keeps moving from one model to another; try again")
	}
	return reply, err
}

func (e *Engine) route() vectorRoute {
	space, chosen := e.known()
	route := vectorRoute{engine: e}
	route.byOwner.ByOwner = embedding.ByOwner(space) && (chosen == nil || chosen.embedder == nil)
	if chosen != nil {
		route.byOwner.Model = chosen.space.Model
	}
	return route
}

// fill gives drafts their vectors, unless the owner will. It returns what the request is
// to say of them, and for each draft, why it cannot be written.
func (r vectorRoute) fill(ctx context.Context, drafts []wire.Draft) (wire.Embedding, []error) {
	if r.byOwner.ByOwner {
		return r.byOwner, make([]error, len(drafts))
	}
	source, err := r.engine.source(ctx)
	if err != nil {
		return wire.Embedding{}, slices.Repeat([]error{err}, max(len(drafts), 1))
	}
	model, errs := source.Fill(ctx, drafts)
	return wire.Embedding{Model: model}, errs
}

// embedQuery gives a search its vector, unless the owner will or it needs none.
func (r vectorRoute) embedQuery(ctx context.Context, req *wire.RecallRequest) error {
	if r.byOwner.ByOwner {
		req.Embedding = r.byOwner
		return nil
	}
	if !embedding.NeedsVector(req) {
		return nil
	}
	source, err := r.engine.source(ctx)
	if err != nil {
		return err
	}
	return source.Query(ctx, req)
}
