package relevance

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/nn/encoder"
	"github.com/memstone/memstone/internal/nn/hub"
	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
)

// adapterFile is written by training/relevance/adapt.py.
//
//go:embed adapter.safetensors
var adapterFile []byte

// Name is the name of the built-in model.
const Name = "relevance"

// The allowance covers about fifteen facts. Most requests leave fewer than that in doubt.
const (
	tokensPerRequestToken = 32
	// A request shorter than this takes hardly less time to embed.
	shortestRequest = 7
	// The model was trained on sentences. Longer texts are left to the estimate.
	longestRequest = 64
	longestMemory  = 72
	mostReadings   = 24
	textMarkers    = 2
	pairMarkers    = 4
)

// Model is the reranker's base with an adapter for relevance. It is safe for concurrent use.
type Model struct{ encoder *encoder.Encoder }

// Open loads the base model, downloading it if need be, and merges the adapter into it.
// The adapter fits one revision, so opts.Revision is ignored.
func Open(ctx context.Context, opts local.Options) (*Model, error) {
	file, err := safetensors.Parse(adapterFile)
	if err != nil {
		return nil, fmt.Errorf("the built-in relevance adapter is damaged; rebuild memstone: %w", err)
	}
	deltas, err := encoder.ReadDeltas(file)
	if err != nil {
		return nil, fmt.Errorf("the built-in relevance adapter is damaged; rebuild memstone: %w", err)
	}
	model, err := encoder.Open(ctx, file.Metadata["base"], encoder.Options{
		Hub:     hub.Options{Dir: opts.Dir, Revision: file.Metadata["revision"], Progress: opts.Progress},
		Threads: opts.Threads,
		Float32: opts.Float32,
		Deltas:  deltas,
	})
	if err != nil {
		return nil, fmt.Errorf("open the relevance model: %w", err)
	}
	return &Model{model}, nil
}

// Readable reports whether a request and a memory may be short enough for Read, by their bytes alone.
func Readable(request, memory string) bool {
	const mostBytesPerToken = 10
	return request != "" && len(request) <= mostBytesPerToken*longestRequest && len(memory) <= mostBytesPerToken*longestMemory
}

// Read returns the model's logit for as many of the memories as its allowance of tokens
// covers, by their index. They come the most promising first.
func (m *Model) Read(ctx context.Context, request string, memories []string) (map[int]float64, error) {
	asked := m.encoder.CountTokens(request)
	if asked > longestRequest {
		return nil, nil
	}
	left := tokensPerRequestToken * (max(asked, shortestRequest) + textMarkers)
	var texts []string
	var places []int
	for i, memory := range memories {
		tokens := m.encoder.CountTokens(memory)
		if tokens > longestMemory {
			continue
		}
		left -= asked + tokens + pairMarkers
		if left < 0 || len(texts) == mostReadings {
			break
		}
		texts = append(texts, memory)
		places = append(places, i)
	}
	logits, err := m.encoder.Score(ctx, request, texts)
	if err != nil {
		return nil, fmt.Errorf("read for relevance: %w", err)
	}
	readings := make(map[int]float64, len(places))
	for n, i := range places {
		readings[i] = float64(logits[n])
	}
	return readings, nil
}

// Close waits for calls in flight and releases the model. It may be repeated.
func (m *Model) Close() error { return m.encoder.Close() }
