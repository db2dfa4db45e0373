package engine

import (
	"cmp"
	"context"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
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
	if target == nil || err != nil {
		return 0, cmp.Or(err, fault.Invalid("name the model to move to"))
	}
	m := &mover{vectorizer: vectorizer{e, target.space, target}, progress: o.Progress}
	if err := m.probe(ctx); err != nil {
		return 0, err
	}
	if m.space, err = beginMoveOp.whole(ctx, e, m.space); err != nil {
		return 0, err
	}
	// The second pass takes what was written during the first, and the third what slipped
	// in just before the switch.
	cursors := map[string]uint64{}
	for pass := range 3 {
		if pass == 2 {
			if _, err := finishMoveOp.whole(ctx, e, m.space.Generation); err != nil {
				return m.embedded, err
			}
			e.follow(target)
			clear(cursors)
		}
		if err := m.pass(ctx, cursors); err != nil {
			return m.embedded, err
		}
		m.progress = nil
	}
	return m.embedded, nil
}

// follow makes the Engine use the model that it has moved the store to.
func (e *Engine) follow(target *choice) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.choice = target
}

type mover struct {
	vectorizer
	progress func(done, total int)
	embedded int
}

// probe makes sure that the model works, and learns its shape, before anything changes.
func (m *mover) probe(ctx context.Context) error {
	made, err := m.embed(ctx, embedRequest{Texts: []string{"probe"}})
	learn(&m.space.Model, made.Model)
	return cmp.Or(err, made.firstError())
}

func (m *mover) pass(ctx context.Context, cursors map[string]uint64) error {
	if m.none() {
		return nil
	}
	scopes, err := m.engine.Scopes(ctx, "")
	done, total := 0, 0
	for _, s := range scopes {
		total += s.Records
	}
	for _, s := range scopes {
		for more := true; more && err == nil; {
			var page lacking
			who := caller{Scope: s.Path}
			if page, err = lackingOp.call(ctx, m.engine, who, exportCursor{Generation: m.space.Generation, After: cursors[s.Path]}); err == nil {
				err = m.supply(ctx, who, page)
			}
			cursors[s.Path], done, more = page.Last, done+page.Seen, page.Seen == batchSize
			if m.progress != nil {
				m.progress(min(done, total), total)
			}
		}
	}
	return err
}

func (m *mover) supply(ctx context.Context, who caller, page lacking) error {
	if len(page.IDs) == 0 {
		return nil
	}
	made, err := m.embed(ctx, embedRequest{Texts: page.Texts, Split: true})
	if err = cmp.Or(err, made.firstError()); err != nil {
		return err
	}
	vectors := make([]store.Vectors, len(page.IDs))
	for i, id := range page.IDs {
		vectors[i] = store.Vectors{ID: id, Generation: m.space.Generation, Windows: made.Texts[i].Windows}
	}
	if _, err = supplyOp.call(ctx, m.engine, who, vectors); err == nil {
		m.embedded += len(vectors)
	}
	return err
}

var errMoveReplaced = fault.New(ErrChanged, "another reembed has replaced this one")

// beginMoveOp returns the target with its generation.
var beginMoveOp = newOp("begin-move", func(c *core, ctx context.Context, _ caller, target store.Space) (store.Space, error) {
	// A move to some other model is dropped first, with its vectors.
	err := c.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		if s.Next != nil && !sameModel(s.Next.Model, target.Model) {
			s.Next = nil
		}
		return nil
	})
	if err != nil {
		return target, err
	}
	err = c.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		switch {
		case sameModel(s.Space.Model, target.Model):
			learn(&s.Space.Model, target.Model)
			target = s.Space
		case s.Next != nil:
			target = *s.Next
		default:
			s.Generations++
			s.Generations += (s.Generations + s.Space.Generation + 1) % 2
			target.Generation, target.Bound = s.Generations, true
			s.Next = new(target)
		}
		return nil
	})
	return target, err
})

var finishMoveOp = newOp("finish-move", func(c *core, ctx context.Context, _ caller, generation uint32) (nothing, error) {
	return nothing{}, c.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		if !liveGeneration(s, generation) {
			return errMoveReplaced
		}
		if s.Space.Generation != generation {
			s.Space, s.Next = *s.Next, nil
		}
		return nil
	})
})

func liveGeneration(s *store.Settings, generation uint32) bool {
	return s.Space.Generation == generation || s.Next != nil && s.Next.Generation == generation
}

// lacking is the records of one page that have no vectors of a generation.
type lacking struct {
	IDs   []record.ID
	Texts []string
	Seen  int
	Last  uint64
}

var lackingOp = newOp("lacking", func(c *core, ctx context.Context, who caller, at exportCursor) (page lacking, err error) {
	err = c.read(ctx, who, func(v view) error {
		records, err := v.Scan(&store.Filter{Moment: v.moment, Validity: store.Any}, store.Page{Scope: who.Scope, Seq: at.After, Limit: batchSize})
		page.Seen, page.Last = len(records), at.After
		for i := 0; i < len(records) && err == nil; i++ {
			r := records[i]
			if page.Last = r.Seq; r.Is(record.Unindexed) || r.Status(v.moment) == record.IsExpired {
				continue
			}
			var windows [][]float32
			if windows, err = v.Vectors(r.ID, at.Generation); len(windows) == 0 {
				page.IDs, page.Texts = append(page.IDs, r.ID), append(page.Texts, r.Searchable())
			}
		}
		return err
	})
	return page, err
})

var supplyOp = newOp("supply", func(c *core, ctx context.Context, who caller, vectors []store.Vectors) (nothing, error) {
	return durably(ctx, c, who, func(t *txn) (nothing, error) {
		for _, v := range vectors {
			r, err := t.get(v.ID)
			if err == nil && !liveGeneration(t.Settings(), v.Generation) {
				err = errMoveReplaced
			}
			if err != nil {
				return nothing{}, err
			}
			if r != nil { // else it was erased while it was being embedded
				t.setVectors(v.ID, v.Generation, v.Windows)
			}
		}
		return nothing{}, nil
	})
})
