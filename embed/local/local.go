// Package local runs BERT and XLM-R models in this process, with no key, server
// or cgo. A model is named as on Hugging Face, and downloaded into its standard
// cache on first use, or is a folder that holds config.json, tokenizer.json and
// model.safetensors. A model that is on disk opens without the network.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/nn/encoder"
	"github.com/memstone/memstone/internal/nn/hub"
)

// The built-in models, each pinned to a commit and its files' SHA-256.
const (
	DefaultEmbedder = hub.DefaultEmbedder
	DefaultReranker = hub.DefaultReranker
)

var (
	// ErrUnavailable marks a model that cannot be had: it is not on disk and
	// cannot be downloaded, or its files are damaged or of an unsupported kind.
	ErrUnavailable = hub.ErrUnavailable
	// ErrClosed is returned by a model after Close.
	ErrClosed = encoder.ErrClosed
)

// Options configure a model. The zero value is good.
type Options struct {
	// Dir is a folder filled by Pull. If it is set, named models are loaded only
	// from there, and nothing but Pull uses the network.
	Dir string
	// Revision is a branch, tag or commit. The default is a built-in model's
	// pinned commit, and main for any other. A folder has no revisions.
	Revision string
	// Threads bounds the cores that the model uses across all its callers. The
	// default is all of them.
	Threads int
	// Float32 computes in full precision, at under half the speed of the default
	// int8. The vectors are close enough to share a store.
	Float32 bool
	// Progress, if set, is told how many bytes of a file have been downloaded.
	Progress func(file string, done, total int64)
	// Warn, if set, is told when a download waits long, or goes on without a token
	// that the hub has refused.
	Warn func(message string)
}

func (o Options) hub() hub.Options {
	return hub.Options{Dir: o.Dir, Revision: o.Revision, Progress: o.Progress, Warn: o.Warn, Vet: encoder.Vet}
}

// Pull downloads a model ("" is DefaultEmbedder) into opts.Dir, or else the
// standard cache, and returns the folder that holds its files. Files that are
// already there are verified, and replaced if damaged.
func Pull(ctx context.Context, name string, opts Options) (dir string, err error) {
	files, err := hub.Pull(ctx, cmp.Or(name, DefaultEmbedder), opts.hub())
	return files.Dir, err
}

// Present returns nil if every file of a model ("" is DefaultEmbedder) is on
// disk, and otherwise ErrUnavailable. It never uses the network.
func Present(name string, opts Options) error {
	_, err := hub.Find(cmp.Or(name, DefaultEmbedder), opts.hub())
	return err
}

func open(ctx context.Context, name string, opts Options, reranker bool) (*encoder.Encoder, error) {
	e, err := encoder.Open(ctx, name, encoder.Options{Hub: opts.hub(), Threads: opts.Threads, Float32: opts.Float32})
	if err != nil || e.Classifier == reranker {
		return e, err
	}
	has, wanted, example := "a cross-encoder", "an embedder", DefaultEmbedder
	if reranker {
		has, wanted, example = wanted, has, DefaultReranker
	}
	return nil, errors.Join(fmt.Errorf("%w: %s is %s; choose %s, such as %s", ErrUnavailable, name, has, wanted, example), e.Close())
}

// Embedder is a local embedding model. It is safe for concurrent use, and a
// text's vector does not depend on the other texts in a call.
type Embedder struct{ model *encoder.Encoder }

var (
	_ embed.Embedder     = (*Embedder)(nil)
	_ embed.TokenCounter = (*Embedder)(nil)
	_ embed.Reranker     = (*Reranker)(nil)
)

// Open loads an embedding model by name or from a folder; "" is DefaultEmbedder.
func Open(ctx context.Context, name string, opts Options) (*Embedder, error) {
	model, err := open(ctx, cmp.Or(name, DefaultEmbedder), opts, false)
	if err != nil {
		return nil, err
	}
	return &Embedder{model}, nil
}

// Model implements embed.Embedder. A folder's name is its absolute path, and its
// revision is a fingerprint of its contents.
func (e *Embedder) Model() embed.Model {
	return embed.Model{Name: e.model.Name, Revision: e.model.Revision, Width: e.model.Width, Window: e.model.Window}
}

// Embed implements embed.Embedder. The vectors have length 1. Text past the
// model's window is ignored, so split long text first.
func (e *Embedder) Embed(ctx context.Context, purpose embed.Purpose, texts []string) ([][]float32, error) {
	return e.model.Embed(ctx, purpose == embed.Query, texts)
}

// CountTokens implements embed.TokenCounter.
func (e *Embedder) CountTokens(text string) int { return e.model.CountTokens(text) }

// Close waits for calls in flight and releases the model. It may be repeated.
func (e *Embedder) Close() error { return e.model.Close() }

// Reranker is a local cross-encoder. It is safe for concurrent use.
type Reranker struct{ model *encoder.Encoder }

// OpenReranker loads a cross-encoder with one output, by name or from a folder;
// "" is DefaultReranker.
func OpenReranker(ctx context.Context, name string, opts Options) (*Reranker, error) {
	model, err := open(ctx, cmp.Or(name, DefaultReranker), opts, true)
	if err != nil {
		return nil, err
	}
	return &Reranker{model}, nil
}

// Rerank implements embed.Reranker. The scores are logits. If a pair does not
// fit the model's window, its longer text loses its end.
func (r *Reranker) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	return r.model.Score(ctx, query, passages)
}

// Close waits for calls in flight and releases the model. It may be repeated.
func (r *Reranker) Close() error { return r.model.Close() }
