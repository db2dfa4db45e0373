package testenv

import (
	"cmp"
	"context"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/memstone/memstone/embed"
)

// Embedder is an instant, repeatable stand-in for a model: a text's vector is
// the sum of a random vector for each of its words, and a token is a word.
type Embedder struct {
	Name   string                  // "words" if empty
	Width  int                     // 64 if 0
	Window int                     // 128 if 0
	Fail   func(text string) error // if set, may refuse a text

	Embedded atomic.Int64 // texts embedded so far
}

// Model implements embed.Embedder.
func (e *Embedder) Model() embed.Model {
	return embed.Model{Name: cmp.Or(e.Name, "words"), Width: cmp.Or(e.Width, 64), Window: cmp.Or(e.Window, 128)}
}

// CountTokens implements embed.TokenCounter.
func (e *Embedder) CountTokens(text string) int { return len(strings.Fields(text)) }

// Embed implements embed.Embedder.
func (e *Embedder) Embed(ctx context.Context, _ embed.Purpose, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		if e.Fail != nil {
			if err := e.Fail(text); err != nil {
				return nil, err
			}
		}
		vectors[i] = e.vector(text)
	}
	e.Embedded.Add(int64(len(texts)))
	return vectors, ctx.Err()
}

func (e *Embedder) vector(text string) []float32 {
	model := e.Model()
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if len(words) == 0 {
		words = []string{text}
	}
	v := make([]float32, model.Width)
	for _, word := range words[:min(len(words), model.Window)] {
		h := fnv.New64a()
		h.Write([]byte(word + "\x00" + model.Name))
		rng := rand.NewPCG(h.Sum64(), 1)
		for j := range v {
			v[j] += float32(int32(rng.Uint64())) / (1 << 31)
		}
	}
	return v
}
