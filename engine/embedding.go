package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/openai"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/window"
)

const defaultWindow = 512

// Model returns the store's embedding model, loading it if its shape is not known yet.
func (s *Scope) Model(ctx context.Context) (embed.Model, error) {
	v, err := s.engine.vectorizer(ctx)
	if err != nil {
		return embed.Model{}, err
	}
	model := v.space.Model
	if model.Window == 0 && model.Name != NoModel {
		made, err := v.embed(ctx, embedRequest{})
		if err != nil {
			return model, err
		}
		learn(&model, made.Model)
	}
	model.Window = cmp.Or(model.Window, defaultWindow)
	return model, nil
}

// Embed returns the store's model's unit vector for each text. Text past the
// model's window is not read.
func (s *Scope) Embed(ctx context.Context, purpose embed.Purpose, texts ...string) ([][]float32, error) {
	for _, text := range texts {
		if err := checkName("the text", text, maxText); err != nil {
			return nil, err
		}
	}
	v, err := s.engine.vectorizer(ctx)
	if err != nil {
		return nil, err
	}
	if v.none() {
		return nil, fault.Invalid("the model %q makes no vectors; choose another", NoModel)
	}
	made, err := v.embed(ctx, embedRequest{Texts: texts, Purpose: purpose})
	if err = cmp.Or(err, made.firstError()); err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	for i, t := range made.Texts {
		vectors[i] = t.Windows[0]
	}
	return vectors, nil
}

// CountTokens returns the length of each text by the model's tokenizer, or an
// estimate if it has none.
func (s *Scope) CountTokens(ctx context.Context, texts ...string) ([]int, error) {
	v, err := s.engine.vectorizer(ctx)
	if err != nil {
		return nil, err
	}
	if own := v.brought(); own != nil || !isLocal(v.space) {
		return countAll(own, texts), nil
	}
	return countOp.whole(ctx, s.engine, embedRequest{Model: v.space.Model, Texts: texts})
}

var countOp = newOp("count", func(c *core, ctx context.Context, _ caller, req embedRequest) ([]int, error) {
	e, err := c.models.embedder(ctx, req.Model)
	if err != nil {
		return nil, err
	}
	return countAll(e, req.Texts), nil
})

func counter(e embed.Embedder) func(string) int {
	if c, ok := e.(embed.TokenCounter); ok {
		return c.CountTokens
	}
	return window.Estimate
}

func countAll(e embed.Embedder, texts []string) []int {
	count, counts := counter(e), make([]int, len(texts))
	for i, text := range texts {
		counts[i] = count(text)
	}
	return counts
}

// vectorizer gets vectors of one model from wherever it runs: the owner for a
// local model, and this process for the caller's own model or key.
type vectorizer struct {
	engine *Engine
	space  store.Space
	choice *choice
}

func (e *Engine) vectorizer(ctx context.Context) (vectorizer, error) {
	space, err := spaceOp.whole(ctx, e, nil)
	choice := e.chosen()
	if err == nil && choice != nil {
		err = checkModel(space.Model, choice.space.Model)
	}
	return vectorizer{e, space, choice}, err
}

func (v vectorizer) none() bool { return v.space.Model.Name == NoModel }

func (v vectorizer) brought() embed.Embedder {
	if v.choice == nil {
		return nil
	}
	return v.choice.embedder
}

type embedRequest struct {
	Model   embed.Model
	Texts   []string
	Purpose embed.Purpose
	Split   bool // a vector for each window of a text, instead of one for its start
}

type embedReply struct {
	Model embed.Model
	Texts []embedded
}

func (r embedReply) firstError() error {
	for _, t := range r.Texts {
		if t.Err != nil {
			return t.Err.Unpack()
		}
	}
	return nil
}

type embedded struct {
	Windows [][]float32
	Err     *fault.Wire
}

func (v vectorizer) embed(ctx context.Context, req embedRequest) (embedReply, error) {
	req.Model = v.space.Model
	own := v.brought()
	switch {
	case own != nil:
	case v.none():
		return embedReply{req.Model, make([]embedded, len(req.Texts))}, nil
	case isLocal(v.space):
		return embedOp.whole(ctx, v.engine, req)
	case v.space.Custom:
		return embedReply{}, fault.New(ErrUnavailable, "the store's model %s is run by the program that made the store; pass it as Options.Embedder, supply vectors, or search by keyword", req.Model.Name)
	default:
		var err error
		if own, err = v.openAI(); err != nil {
			return embedReply{}, err
		}
	}
	return embedWith(ctx, own, req)
}

var embedOp = newOp("embed", func(c *core, ctx context.Context, _ caller, req embedRequest) (embedReply, error) {
	e, err := c.models.embedder(ctx, req.Model)
	if err != nil {
		return embedReply{}, err
	}
	return embedWith(ctx, e, req)
})

func (v vectorizer) openAI() (embed.Embedder, error) {
	e, space, given := v.engine, v.space, givenBaseURL(v.engine.options.BaseURL)
	if v.choice != nil && v.choice.space.BaseURL != defaultBaseURL {
		given = v.choice.space.BaseURL
	}
	// A key that is meant for one server must not be sent to another.
	if space.BaseURL == "" || given != "" && given != space.BaseURL {
		return nil, fault.New(ErrWrongModel, "the store sends text only to its own base URL (%q), and the one given here differs; unset OPENAI_BASE_URL, or move the store with `memstone config set base_url URL`", space.BaseURL)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	name := space.Model.Name + " " + space.BaseURL
	if e.remote[name] == nil {
		client, err := openai.New(openai.Options{
			Model: strings.TrimPrefix(space.Model.Name, openAIPrefix), BaseURL: space.BaseURL,
			APIKey: cmp.Or(e.options.APIKey, os.Getenv("OPENAI_API_KEY")),
		})
		if err != nil {
			return nil, unavailable(err)
		}
		e.remote[name] = client
	}
	return e.remote[name], nil
}

// giveUpAfter is how many texts in a row may fail alone before the rest of a batch
// is failed untried.
const giveUpAfter = 3

// embedWith embeds all the texts together. If that fails it tries each alone, so
// that one bad text does not fail the others.
func embedWith(ctx context.Context, e embed.Embedder, req embedRequest) (embedReply, error) {
	reply := embedReply{Model: e.Model(), Texts: make([]embedded, len(req.Texts))}
	pieces := make([][]string, len(req.Texts))
	for i, text := range req.Texts {
		if pieces[i] = []string{text}; req.Split {
			pieces[i] = window.Split(text, cmp.Or(reply.Model.Window, defaultWindow), counter(e))
		}
	}
	all, err := unitVectors(ctx, e, req.Purpose, slices.Concat(pieces...), req.Model)
	together, failures := err == nil, 0
	for i := range pieces {
		t := &reply.Texts[i]
		switch {
		case together:
			t.Windows, all = all[:len(pieces[i])], all[len(pieces[i]):]
		case len(pieces) > 1 && failures < giveUpAfter && ctx.Err() == nil:
			if t.Windows, err = unitVectors(ctx, e, req.Purpose, pieces[i], req.Model); err == nil {
				failures = 0
			} else {
				failures++
			}
		}
		if t.Err = fault.Pack(unavailable(err)); err == nil {
			reply.Model.Width = len(t.Windows[0])
		}
	}
	return reply, ctx.Err()
}

// unitVectors trusts nothing that an embedder returns.
func unitVectors(ctx context.Context, e embed.Embedder, purpose embed.Purpose, texts []string, stored embed.Model) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	vectors, err := e.Embed(ctx, purpose, texts)
	if err != nil {
		return nil, fmt.Errorf("embedding with %s: %w", stored.Name, err)
	}
	if len(vectors) != len(texts) {
		return nil, fmt.Errorf("the model %s gave %d vectors for %d texts", stored.Name, len(vectors), len(texts))
	}
	units := make([][]float32, len(vectors))
	for i, v := range vectors {
		if units[i], err = normalise(v); err != nil {
			return nil, fault.New(ErrUnavailable, "the model %s gave a bad vector: %v", stored.Name, err)
		}
		stored.Width = cmp.Or(stored.Width, len(v))
		if err := checkModel(stored, embed.Model{Name: stored.Name, Width: len(v)}); err != nil {
			return nil, err
		}
	}
	return units, nil
}

// fill gives vectors to the drafts that need them, checks those that were
// supplied, and notes each failure in errs. It skips drafts that have failed
// already, and returns the model that all the vectors are of.
func (v vectorizer) fill(ctx context.Context, drafts []draft, errs []error) embed.Model {
	var needy []int
	req := embedRequest{Split: true}
	supplied := false
	for i, d := range drafts {
		switch {
		case errs[i] != nil || d.Record.Is(record.Unindexed):
			drafts[i].Windows = nil
		case d.Windows == nil:
			needy, req.Texts = append(needy, i), append(req.Texts, d.Record.Searchable())
		default:
			supplied = true
		}
	}
	model := v.space.Model
	// A supplied vector must not fix the width of a model that has its own.
	if len(needy) > 0 || supplied && model.Width == 0 && (isLocal(v.space) || v.brought() != nil) {
		made, err := v.embed(ctx, req)
		learn(&model, made.Model)
		for j, i := range needy {
			if errs[i] = err; err == nil {
				drafts[i].Windows, errs[i] = made.Texts[j].Windows, made.Texts[j].Err.Unpack()
			}
		}
		if err != nil && model.Width == 0 {
			for i := range errs {
				errs[i] = cmp.Or(errs[i], err)
			}
		}
	}
	for i, d := range drafts {
		for _, w := range d.Windows {
			model.Width = cmp.Or(model.Width, len(w))
			errs[i] = cmp.Or(errs[i], checkWidth(model, len(w)))
		}
	}
	return model
}
