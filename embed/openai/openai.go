// Package openai embeds text through any OpenAI-compatible API, such as
// OpenAI's own, Ollama, llama.cpp, vLLM or Gemini.
package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	api "github.com/sashabaranov/go-openai"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/oai"
)

const (
	defaultBatch = 96 // Gemini takes 100 inputs
	maxBatch     = 2048
	// maxRequestBytes keeps a request under OpenAI's 300,000 tokens, since a
	// token is at least a byte.
	maxRequestBytes = 300_000
)

// Options configure an Embedder. Only Model is required. Nothing is read from
// the environment.
type Options struct {
	// Model is the server's name for the model.
	Model string
	// BaseURL is the address before /embeddings. The default is OpenAI's.
	BaseURL string
	// APIKey is sent as a bearer token, to BaseURL alone.
	APIKey string
	// Dimensions asks for shorter vectors, which only some models can give.
	Dimensions int
	// Window is how many tokens the model reads. The default is 512.
	Window int
	// QueryPrefix and PassagePrefix go before each text, for models that were
	// trained with them.
	QueryPrefix, PassagePrefix string
	// BatchSize is the most texts in one request, up to 2,048. The default is 96.
	BatchSize int
	// Timeout bounds each attempt at a request. The default is a minute.
	Timeout time.Duration
	// HTTPClient carries the requests, as through a proxy. Retries and the refusal of
	// redirects to another host are added to it.
	HTTPClient *http.Client
}

// Embedder calls an embeddings API. It is safe for concurrent use.
type Embedder struct {
	opts   Options // without the key, so that printing an Embedder shows none
	client *api.Client
	width  atomic.Int64 // 0 until it is known
}

// New checks opts and returns an Embedder. It makes no request.
func New(opts Options) (*Embedder, error) {
	key := strings.TrimSpace(opts.APIKey)
	switch {
	case strings.TrimSpace(opts.Model) == "":
		return nil, errors.New("openai: no model is named; give one such as text-embedding-3-small")
	case opts.Dimensions < 0 || opts.Window < 0 || opts.Timeout < 0:
		return nil, errors.New("openai: Dimensions, Window and Timeout must not be negative")
	case opts.BatchSize < 0 || opts.BatchSize > maxBatch:
		return nil, fmt.Errorf("openai: BatchSize is %d; it must be between 1 and %d", opts.BatchSize, maxBatch)
	case strings.ContainsFunc(key, unicode.IsControl):
		return nil, errors.New("openai: the API key holds a line break or another control character")
	}
	if err := oai.CheckBaseURL(opts.BaseURL); err != nil {
		return nil, fmt.Errorf("openai: %w", err)
	}
	opts.APIKey, opts.BatchSize = "", cmp.Or(opts.BatchSize, defaultBatch)
	e := &Embedder{opts: opts, client: oai.NewClient(opts.BaseURL, key, opts.Timeout, opts.HTTPClient)}
	e.width.Store(int64(opts.Dimensions))
	return e, nil
}

// Model implements embed.Embedder. Unless Dimensions was set, the width is 0
// until the first answer.
func (e *Embedder) Model() embed.Model {
	return embed.Model{Name: "openai:" + e.opts.Model, Width: int(e.width.Load()), Window: e.opts.Window}
}

// Embed implements embed.Embedder. The vectors have length 1.
func (e *Embedder) Embed(ctx context.Context, purpose embed.Purpose, texts []string) ([][]float32, error) {
	prefix := e.opts.PassagePrefix
	if purpose == embed.Query {
		prefix = e.opts.QueryPrefix
	}
	inputs := make([]string, len(texts))
	for i, text := range texts {
		if text == "" {
			return nil, fmt.Errorf("%s: text %d is empty", e.Model().Name, i+1)
		}
		inputs[i] = prefix + text
	}
	vectors := make([][]float32, 0, len(texts))
	for len(inputs) > 0 {
		n := e.fitting(inputs)
		batch, err := e.request(ctx, inputs[:n])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Model().Name, err)
		}
		vectors, inputs = append(vectors, batch...), inputs[n:]
	}
	return vectors, nil
}

// fitting returns how many of the first inputs go into one request.
func (e *Embedder) fitting(inputs []string) int {
	size := 0
	for i, input := range inputs {
		if size += len(input); i == e.opts.BatchSize || i > 0 && size > maxRequestBytes {
			return i
		}
	}
	return len(inputs)
}

func (e *Embedder) request(ctx context.Context, inputs []string) ([][]float32, error) {
	resp, err := e.client.CreateEmbeddings(ctx, api.EmbeddingRequestStrings{
		Input: inputs, Model: api.EmbeddingModel(e.opts.Model), Dimensions: e.opts.Dimensions,
	})
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, advice(err))
	}
	vectors, err := inOrder(resp.Data, len(inputs))
	if err != nil {
		return nil, err
	}
	width := cmp.Or(int(e.width.Load()), len(vectors[0]))
	for _, v := range vectors {
		if len(v) != width {
			return nil, e.wrongWidth(len(v), width)
		}
		if err := normalize(v); err != nil {
			return nil, err
		}
	}
	// Only a sound answer fixes the width.
	if !e.width.CompareAndSwap(0, int64(width)) && int(e.width.Load()) != width {
		return nil, e.wrongWidth(width, int(e.width.Load()))
	}
	return vectors, nil
}

func (e *Embedder) wrongWidth(got, want int) error {
	if e.opts.Dimensions != 0 {
		return fmt.Errorf("asked for %d dimensions and got %d; this server or model ignores the setting, so leave it unset", want, got)
	}
	return fmt.Errorf("the server sent a vector of width %d after one of width %d; check that its model has not changed", got, want)
}

// inOrder places vectors by their index, or by position if the server numbers
// none of them.
func inOrder(data []api.Embedding, n int) ([][]float32, error) {
	if len(data) != n {
		return nil, fmt.Errorf("the server sent %d vectors for %d texts", len(data), n)
	}
	slices.SortStableFunc(data, func(a, b api.Embedding) int { return cmp.Compare(a.Index, b.Index) })
	numbered := data[0].Index != 0 || data[n-1].Index != 0
	vectors := make([][]float32, n)
	for i, item := range data {
		if numbered && item.Index != i {
			return nil, fmt.Errorf("the server's vectors are not numbered 0 to %d", n-1)
		}
		vectors[i] = item.Embedding
	}
	return vectors, nil
}

func normalize(v []float32) error {
	var sum float64
	for _, x := range v {
		sum += float64(x) * float64(x)
	}
	if !(sum > 0) || math.IsInf(sum, 0) {
		return errors.New("the server sent a vector that is empty, all zero or not finite")
	}
	length := math.Sqrt(sum)
	for i, x := range v {
		v[i] = float32(float64(x) / length)
	}
	return nil
}

// advice names the way out of the usual failures.
func advice(err error) string {
	var apiErr *api.APIError
	var reqErr *api.RequestError
	status := 0
	if errors.As(err, &reqErr) {
		status = reqErr.HTTPStatusCode
	} else if errors.As(err, &apiErr) {
		status = apiErr.HTTPStatusCode
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "; check the API key (OPENAI_API_KEY)"
	case status == http.StatusNotFound:
		return "; check the model's name and the base URL (OPENAI_BASE_URL), which usually ends in /v1"
	case status == 0 && !errors.Is(err, context.Canceled):
		return "; check that an embeddings API is running at the base URL (OPENAI_BASE_URL)"
	}
	return ""
}
