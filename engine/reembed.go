package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// ReembedOptions name the model to move to, as in Options.
type ReembedOptions struct {
	Model    string
	Embedder embed.Embedder
	BaseURL  string
	// Progress is told how many of the store's records have been gone through.
	Progress func(done, total int)
}

// Reembed moves the store to another model and returns how many memories it embedded.
// The store stays in use meanwhile: new vectors are kept apart from the old, and searches
// switch to them all at once. If it is interrupted, calling it again resumes. Given the
// store's own model, it abandons an unfinished move and embeds whatever lacks vectors.
//
// Supplied vectors do not carry over. Other open Engines that named the old model get
// ErrWrongModel afterwards.
func (e *Engine) Reembed(ctx context.Context, o ReembedOptions) (embedded int, err error) {
	target, err := choose(o.Model, o.Embedder, cmp.Or(o.BaseURL, e.options.BaseURL))
	if err != nil {
		return 0, err
	}
	if target == nil {
		return 0, fault.Invalid("name the model to move to")
	}
	// A probe makes sure that the model works, and learns its shape, before anything changes.
	probe, err := e.sourceOf(target.space, target).All(ctx, wire.EmbedRequest{Texts: []string{"probe"}})
	if err != nil {
		return 0, err
	}
	space := target.space
	embedding.Learn(&space.Model, probe.Model)
	space, err = callStore(ctx, e, wire.BeginMove, space)
	if err != nil {
		return 0, err
	}
	m := &mover{engine: e, source: e.sourceOf(space, target), generation: space.Generation, cursors: map[string]uint64{}}
	err = m.move(ctx, space, target, o.Progress)
	return m.embedded, err
}

// mover gives records the vectors of one generation.
type mover struct {
	engine     *Engine
	source     embedding.Source
	generation uint32

	cursors  map[string]uint64 // how far each scope has been gone through
	embedded int
}

func (m *mover) move(ctx context.Context, space store.Space, target *choice, progress func(done, total int)) error {
	if err := m.pass(ctx, progress); err != nil {
		return err
	}
	// The second pass takes what was written during the first.
	if err := m.pass(ctx, nil); err != nil {
		return err
	}
	if _, err := callStore(ctx, m.engine, wire.FinishMove, m.generation); err != nil {
		return err
	}
	m.engine.follow(space, target)
	// The third takes what slipped in just before the switch.
	clear(m.cursors)
	return m.pass(ctx, nil)
}

// follow makes the Engine use the model that it has moved the store to.
func (e *Engine) follow(space store.Space, target *choice) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.space = space
	e.choice = target
}

func (m *mover) pass(ctx context.Context, progress func(done, total int)) error {
	if m.source.None() {
		return nil
	}
	scopes, err := m.engine.Scopes(ctx, "")
	if err != nil {
		return err
	}
	done, total := 0, 0
	for _, s := range scopes {
		total += s.Records
	}
	for _, s := range scopes {
		for cursor := (wire.Cursor{Generation: m.generation, After: m.cursors[s.Path]}); !cursor.Done; {
			page, err := callAs(ctx, m.engine, wire.Caller{Scope: s.Path}, wire.Lacking, cursor)
			if err != nil {
				return err
			}
			if err := m.supply(ctx, s.Path, page.Records); err != nil {
				return err
			}
			cursor = page.Next
			m.cursors[s.Path] = cursor.After
			done += page.Seen
			if progress != nil {
				progress(min(done, total), total)
			}
		}
	}
	return nil
}

// supply embeds records of one scope, and stores their vectors.
func (m *mover) supply(ctx context.Context, scope string, records []wire.Unembedded) error {
	if len(records) == 0 {
		return nil
	}
	req := wire.EmbedRequest{Split: true}
	for _, r := range records {
		req.Texts = append(req.Texts, r.Text)
	}
	reply, err := m.source.All(ctx, req)
	if err != nil {
		return err
	}
	vectors := make([]store.Vectors, len(records))
	for i, r := range records {
		vectors[i] = store.Vectors{ID: r.ID, Generation: m.generation, Windows: reply.Texts[i].Windows}
	}
	if _, err := callAs(ctx, m.engine, wire.Caller{Scope: scope}, wire.Supply, vectors); err != nil {
		return err
	}
	m.embedded += len(vectors)
	return nil
}

// embedTrimmed gives new vectors to the facts from which an erasure has cut a claim. The
// erasure is complete without them, so a failure is only a warning.
func (e *Engine) embedTrimmed(ctx context.Context, facts []wire.Unembedded) {
	if len(facts) == 0 {
		return
	}
	if err := e.embedAgain(ctx, facts); err != nil {
		e.warn(fmt.Sprintf("a fact that lost an erased claim is found only by keyword until the store is reembedded: %v", err))
	}
}

func (e *Engine) embedAgain(ctx context.Context, records []wire.Unembedded) error {
	source, err := e.source(ctx)
	if err != nil || source.None() {
		return err
	}
	space, _ := e.known()
	m := &mover{engine: e, source: source, generation: space.Generation}
	for i, r := range records {
		if err := m.supply(ctx, r.Scope, records[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}
