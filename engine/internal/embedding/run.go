package embedding

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/window"
)

// giveUpAfter is how many texts in a row may fail alone before the rest of a batch
// is failed untried.
const giveUpAfter = 3

// Run embeds all the texts together. If that fails it tries each alone, so that one
// bad text does not fail the others.
func Run(ctx context.Context, e embed.Embedder, req wire.EmbedRequest) (wire.EmbedReply, error) {
	reply := wire.EmbedReply{Model: e.Model(), Texts: make([]wire.Embedded, len(req.Texts))}
	pieces := make([][]string, len(req.Texts))
	for i, text := range req.Texts {
		pieces[i] = []string{text}
		if req.Split {
			pieces[i] = window.Split(text, cmp.Or(reply.Model.Window, DefaultWindow), Counter(e))
		}
	}

	all, err := unitVectors(ctx, e, req, slices.Concat(pieces...))
	together := err == nil
	failures := 0
	for i := range pieces {
		text := &reply.Texts[i]
		switch {
		case together:
			text.Windows = all[:len(pieces[i])]
			all = all[len(pieces[i]):]
		case len(pieces) > 1 && failures < giveUpAfter && ctx.Err() == nil:
			text.Windows, err = unitVectors(ctx, e, req, pieces[i])
		}
		if err != nil {
			failures++
			text.Err = fault.Pack(fault.Unavailable(err))
			continue
		}
		failures = 0
		reply.Model.Width = len(text.Windows[0])
	}
	return reply, ctx.Err()
}

// unitVectors trusts nothing that an embedder returns.
func unitVectors(ctx context.Context, e embed.Embedder, req wire.EmbedRequest, texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	model := req.Model
	vectors, err := e.Embed(ctx, req.Purpose, texts)
	if err != nil {
		return nil, fmt.Errorf("embedding with %s: %w", model.Name, err)
	}
	if len(vectors) != len(texts) {
		return nil, fmt.Errorf("the model %s gave %d vectors for %d texts", model.Name, len(vectors), len(texts))
	}
	units := make([][]float32, len(vectors))
	for i, v := range vectors {
		units[i], err = Normalise(v)
		if err != nil {
			return nil, fault.New(fault.ErrUnavailable, "the model %s gave a bad vector: %v", model.Name, err)
		}
		model.Width = cmp.Or(model.Width, len(v))
		if err := CheckModel(model, embed.Model{Name: model.Name, Width: len(v)}); err != nil {
			return nil, err
		}
	}
	return units, nil
}

// Counter returns a model's way to count tokens, or an estimate if it has none. The
// model may be nil.
func Counter(e embed.Embedder) func(text string) int {
	if counter, ok := e.(embed.TokenCounter); ok {
		return counter.CountTokens
	}
	return window.Estimate
}

// CountAll counts the tokens of each text.
func CountAll(e embed.Embedder, texts []string) []int {
	count := Counter(e)
	counts := make([]int, len(texts))
	for i, text := range texts {
		counts[i] = count(text)
	}
	return counts
}
