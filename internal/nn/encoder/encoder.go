// Package encoder is a local model ready to use: its files found or downloaded,
// its tokenizer and weights compiled or read back from the cache.
//
// Open loads an embedder or a cross-encoder, optionally with LoRA deltas merged
// into its linear layers before they are quantised. Then Embed gives pooled
// vectors of single texts, Score gives a cross-encoder's logits for pairs, and
// PairStates and TextStates give the last hidden states, for heads of the
// caller's own.
package encoder

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/memstone/memstone/internal/nn/hub"
	"github.com/memstone/memstone/internal/nn/tokenizer"
	"github.com/memstone/memstone/internal/nn/transformer"
)

// ErrClosed is returned by calls after Close.
var ErrClosed = errors.New("the model is closed")

// batchTexts bounds how many texts' tokens are held at once.
const batchTexts = 1024

// Delta is a low-rank change to one linear layer: W += Scale·B·A.
type Delta = transformer.Delta

// Options configure Open. The zero value is good.
type Options struct {
	Hub hub.Options
	// Threads bounds the cores in use across all callers. The default is all.
	Threads int
	// Float32 turns quantising off.
	Float32 bool
	// Deltas are keyed by the Hugging Face name of a linear layer's weight, such
	// as "roberta.encoder.layer.0.attention.self.query.weight". The leading
	// "roberta." or "bert." and the final ".weight" may be left out.
	Deltas map[string]Delta
	// Layers, if set, runs only that many of the model's first layers.
	Layers int
	// Marks are rows of the model's width. Mark is given an input's final ids and
	// picks a row for each token, which PairStates and TextStates add to that token's
	// embedding before the first norm. It may be called concurrently.
	Marks [][]float32
	Mark  func(ids []int32) []uint8
}

// Info describes a model.
type Info struct {
	Name, Revision string
	Width          int
	// Window is how many tokens of a single text fit beside markers and prefix.
	Window int
	// Classifier says that the model has a scoring head.
	Classifier bool
	// Quantized says that it runs in int8.
	Quantized bool
}

// Encoder is safe for concurrent use.
type Encoder struct {
	Info
	settings
	tokenizer *tokenizer.Tokenizer
	marks     [][]float32
	mark      func(ids []int32) []uint8

	mu      sync.RWMutex // read-locked by calls in flight
	model   *transformer.Model
	weights *os.File
}

// Close waits for calls in flight and releases the model. It may be repeated.
func (e *Encoder) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.model == nil {
		return nil
	}
	e.model = nil
	return e.weights.Close()
}

// CountTokens returns the length of text without markers. It works after Close.
func (e *Encoder) CountTokens(text string) int { return e.tokenizer.Count(e.cased(text)) }

func (e *Encoder) cased(text string) string {
	if e.lowercase {
		return strings.ToLower(text)
	}
	return text
}

// Embed returns a vector of length 1 for each text, pooled as the model asks.
// What does not fit the window is ignored.
func (e *Encoder) Embed(ctx context.Context, query bool, texts []string) ([][]float32, error) {
	prefix := e.passagePrefix
	if query {
		prefix = e.queryPrefix
	}
	vectors, err := run(ctx, e, e.pooling, texts, func(text string) (transformer.Input, error) {
		return plain(e.tokenizer.Encode(e.cased(strings.TrimSpace(prefix+text)), e.maxTokens)), nil
	})
	for _, v := range vectors {
		var sum float64
		for _, x := range v {
			sum += float64(x) * float64(x)
		}
		if sum == 0 {
			return nil, fmt.Errorf("model %s: its output is zero, so its weights are damaged", e.Name)
		}
		for i, x := range v {
			v[i] = float32(float64(x) / math.Sqrt(sum))
		}
	}
	return vectors, err
}

// PairStates returns, for each pair, the last hidden state of each of its tokens,
// markers included. A pair that is too long loses the end of its longer text.
func (e *Encoder) PairStates(ctx context.Context, pairs [][2]string) ([][][]float32, error) {
	return states(ctx, e, pairs, func(pair [2]string) tokenizer.Input {
		return e.tokenizer.Join(e.tokens(pair[0]), e.tokens(pair[1]), e.maxTokens)
	})
}

// TextStates is PairStates for single texts.
func (e *Encoder) TextStates(ctx context.Context, texts []string) ([][][]float32, error) {
	return states(ctx, e, texts, func(text string) tokenizer.Input {
		return e.tokenizer.Encode(e.cased(strings.TrimSpace(text)), e.maxTokens)
	})
}

func states[T any](ctx context.Context, e *Encoder, items []T, encode func(T) tokenizer.Input) ([][][]float32, error) {
	outputs, err := run(ctx, e, transformer.All, items, func(item T) (transformer.Input, error) {
		return e.marked(encode(item))
	})
	if err != nil {
		return nil, err
	}
	byToken := make([][][]float32, len(outputs))
	for i, output := range outputs {
		byToken[i] = slices.Collect(slices.Chunk(output, e.Width))
	}
	return byToken, nil
}

// marked adds each token's mark, if the model has marks.
func (e *Encoder) marked(tokens tokenizer.Input) (transformer.Input, error) {
	input := plain(tokens)
	if e.mark == nil {
		return input, nil
	}
	rows := e.mark(input.IDs)
	if len(rows) != len(input.IDs) || len(rows) > 0 && int(slices.Max(rows)) >= len(e.marks) {
		return input, fmt.Errorf("each of %d tokens needs one of %d marks", len(input.IDs), len(e.marks))
	}
	for _, row := range rows {
		input.Extra = append(input.Extra, e.marks[row])
	}
	return input, nil
}

// Fits reports whether a pair is read whole.
func (e *Encoder) Fits(pair [2]string) bool {
	return len(e.tokens(pair[0]))+len(e.tokens(pair[1]))+e.tokenizer.Markers(true) <= e.maxTokens
}

// Score returns a cross-encoder's logit for the query with each passage.
func (e *Encoder) Score(ctx context.Context, query string, passages []string) ([]float32, error) {
	first := e.tokens(query)
	logits, err := run(ctx, e, transformer.Score, passages, func(passage string) (transformer.Input, error) {
		return plain(e.tokenizer.Join(first, e.tokens(passage), e.maxTokens)), nil
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(logits...), nil
}

func (e *Encoder) tokens(text string) []int32 {
	return e.tokenizer.Tokens(e.cased(strings.TrimSpace(text)))
}

func plain(in tokenizer.Input) transformer.Input {
	return transformer.Input{IDs: in.IDs, Types: in.Types}
}

func run[T any](ctx context.Context, e *Encoder, output transformer.Output, items []T,
	encode func(T) (transformer.Input, error),
) ([][]float32, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.model == nil {
		return nil, ErrClosed
	}
	results := make([][]float32, 0, len(items))
	for batch := range slices.Chunk(items, batchTexts) {
		inputs := make([]transformer.Input, len(batch))
		for i, item := range batch {
			input, err := encode(item)
			if err != nil {
				return nil, err
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			inputs[i] = input
		}
		outputs, err := e.model.Run(ctx, output, inputs)
		if err != nil {
			return nil, fmt.Errorf("model %s: %w", e.Name, err)
		}
		results = append(results, outputs...)
	}
	return results, nil
}
