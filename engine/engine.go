// Package engine is long-term memory for AI agents. It stores facts, messages and
// documents, finds them by id, meaning and keyword, merges duplicates, and retires
// facts that newer ones contradict.
//
// [Open] a store, take a [Scope] of it, then [Scope.Remember] and [Scope.Recall].
// Every method is safe for concurrent use, and a write that returns without an
// error is durable.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/owner"
	"github.com/memstone/memstone/internal/rpc"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

// NoModel as Options.Model makes a store that searches keywords and supplied
// vectors only, and downloads nothing.
const NoModel = embedding.NoModel

// Options configure Open. The zero value uses the store's own model, or for a new
// store the built-in local one, which is downloaded when it is first needed.
type Options struct {
	// Model is a Hugging Face name, a folder, "openai:NAME" or NoModel. A store
	// that holds memories refuses any but its own until Reembed has run.
	Model string
	// Embedder is a model of the caller's own, instead of Model.
	Embedder embed.Embedder
	// BaseURL and APIKey serve an "openai:" model, and default to OPENAI_BASE_URL
	// and OPENAI_API_KEY. The store records the URL and sends text to no other.
	// It never records the key.
	BaseURL, APIKey string
	// HTTPClient carries the requests of an "openai:" model.
	HTTPClient *http.Client
	// ModelsDir is a folder made by `memstone models pull --dir`. Models then load
	// from it alone, and a missing one fails Open.
	ModelsDir string

	// Judge replaces the local judge of facts.
	Judge Judge
	// SecondJudge is asked only where the first is unsure.
	SecondJudge Judge
	// DisableJudge leaves only the rules for the same key and the same text.
	DisableJudge bool
	// Reranker replaces the local cross-encoder.
	Reranker embed.Reranker

	// MustExist fails with ErrNoStore instead of creating a store.
	MustExist bool
	// Storage tunes the store that Open opens.
	Storage storage.Options
	// Clock replaces time.Now.
	Clock func() time.Time
	// Progress is told how model downloads are going.
	Progress func(file string, done, total int64)
	// Warn is told of trouble that was worked around. It is never given the text
	// of a memory.
	Warn func(message string)
	// Logger gets the warnings, and each Event at the debug level.
	Logger *slog.Logger
	// Observe is told of each request when it has ended, with the request's context. It
	// is called on the caller's goroutine, so it must be quick and safe for concurrent use.
	Observe func(context.Context, Event)
}

// Engine is an open store.
type Engine struct {
	link    rpc.Link
	options Options

	mu     sync.Mutex // guards the fields below
	choice *choice    // the model that the caller asked for, or nil
	// space is the store's model as last seen. Another process may have changed it since.
	space  store.Space
	remote map[string]embed.Embedder // OpenAI-compatible clients, by name and URL
}

// Open opens the store in dir, creating it if need be. Only one process at a time
// can; package server/local lets several share a store.
func Open(ctx context.Context, dir string, o Options) (*Engine, error) {
	return OpenStore(ctx, storage.Folder(dir, o.Storage), o)
}

// OpenStore is Open for any kind of store, such as one from storage/postgres.
func OpenStore(ctx context.Context, s storage.Store, o Options) (*Engine, error) {
	o.Warn = o.warner()
	chosen, err := choose(o.Model, o.Embedder, o.BaseURL)
	if err != nil {
		return nil, err
	}
	link, err := connect(ctx, s, ownerOptions(o, chosen))
	if err != nil {
		return nil, err
	}
	e := &Engine{link: link, options: o, choice: chosen, remote: map[string]embed.Embedder{}}
	if err := e.agreeOnModel(ctx); err != nil {
		return nil, errors.Join(err, link.Close())
	}
	return e, nil
}

func ownerOptions(o Options, chosen *choice) owner.Options {
	options := owner.Options{
		Models:   local.Options{Dir: o.ModelsDir, Progress: o.Progress, Warn: o.Warn},
		Clock:    o.Clock,
		Warn:     o.Warn,
		HitTexts: hitTexts,
	}
	switch {
	case o.MustExist:
	case chosen != nil:
		options.FirstSpace = &chosen.space
	default:
		options.FirstSpace = &store.Space{Model: embed.Model{Name: local.DefaultEmbedder}}
	}
	return options
}

// connect returns the way to a store's owner, which this process may become.
func connect(ctx context.Context, s storage.Store, options owner.Options) (rpc.Link, error) {
	own := func(ctx context.Context, s storage.Store) (rpc.Link, error) {
		o, err := owner.Open(ctx, s, options)
		if err != nil {
			return nil, err
		}
		return o, nil
	}
	if shared, ok := s.(rpc.Shared); ok {
		return shared.Join(ctx, own)
	}
	return own(ctx, s)
}

func (e *Engine) warn(message string) {
	if e.options.Warn != nil {
		e.options.Warn(message)
	}
}

// Close waits for commits in flight and releases the store. Closing twice is
// harmless.
func (e *Engine) Close() error { return e.link.Close() }
