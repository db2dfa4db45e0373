package engine

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/embed/openai"
	"github.com/memstone/memstone/engine/internal/embedding"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// Which embedding model a caller has asked for, and how it reaches one that it runs itself.

// choice is a model that a caller asked for.
type choice struct {
	space    store.Space
	embedder embed.Embedder // if the caller brought it
}

// choose returns nil if the caller leaves the model to the store.
func choose(name string, own embed.Embedder, baseURL string) (*choice, error) {
	switch {
	case own != nil && name != "":
		return nil, fault.Invalid("set a Model or an Embedder, not both")
	case own != nil:
		_, isLocal := own.(*local.Embedder)
		c := &choice{store.Space{Model: own.Model(), Custom: !isLocal}, own}
		return c, limit.CheckName("the embedder's model name", c.space.Model.Name, limit.Name)
	case name == "":
		return nil, nil
	case name == embedding.OpenAIPrefix:
		return nil, fault.Invalid("name the model, as in openai:text-embedding-3-small")
	}
	c := &choice{space: store.Space{Model: embed.Model{Name: name}}}
	if strings.HasPrefix(name, embedding.OpenAIPrefix) {
		c.space.BaseURL = cmp.Or(givenBaseURL(baseURL), embedding.DefaultBaseURL)
		return c, checkBaseURL(c.space.BaseURL)
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() && name != NoModel {
		c.space.Model.Name, err = filepath.Abs(name)
		return c, err
	}
	return c, limit.CheckName("the model name", name, limit.Name)
}

func givenBaseURL(option string) string {
	return strings.TrimRight(cmp.Or(option, os.Getenv("OPENAI_BASE_URL")), "/")
}

func checkBaseURL(text string) error {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return fault.Invalid("the base URL must look like https://host/v1")
	case u.User != nil || u.RawQuery != "":
		return fault.Invalid("the base URL is kept in the store, so it may hold no password or query; pass the key by itself")
	}
	return nil
}

// known returns the store's model as last seen, and the caller's choice, which may be nil.
func (e *Engine) known() (store.Space, *choice) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.space, e.choice
}

// ownEmbedder returns the model that the caller brought, or nil.
func (e *Engine) ownEmbedder() embed.Embedder {
	if _, chosen := e.known(); chosen != nil {
		return chosen.embedder
	}
	return nil
}

// askSpace asks the owner for the store's model. Given one, the store first adopts it
// if it has never been written, and refuses it otherwise.
func (e *Engine) askSpace(ctx context.Context, wanted *store.Space) (store.Space, error) {
	space, err := callStore(ctx, e, wire.Space, wanted)
	if err != nil {
		return space, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.space = space
	return space, nil
}

// agreeOnModel refuses a store with another model than the caller's, and a folder of
// models that lacks one.
func (e *Engine) agreeOnModel(ctx context.Context) error {
	var wanted *store.Space
	if e.choice != nil {
		wanted = new(e.choice.space)
	}
	space, err := e.askSpace(ctx, wanted)
	if err != nil || e.options.ModelsDir == "" {
		return err
	}
	var needed []string
	if embedding.IsLocal(space) && e.options.Embedder == nil {
		needed = append(needed, space.Model.Name)
	}
	if space.Model.Name != NoModel && e.options.Judge == nil && !e.options.DisableJudge {
		needed = append(needed, local.DefaultReranker)
	}
	for _, name := range needed {
		if err := local.Present(name, local.Options{Dir: e.options.ModelsDir}); err != nil {
			return fault.Unavailable(err)
		}
	}
	return nil
}

// source returns the store's model as it is now, for this process to get vectors from.
func (e *Engine) source(ctx context.Context) (embedding.Source, error) {
	space, err := e.askSpace(ctx, nil)
	if err != nil {
		return embedding.Source{}, err
	}
	_, chosen := e.known()
	if chosen != nil {
		if err := embedding.CheckModel(space.Model, chosen.space.Model); err != nil {
			return embedding.Source{}, err
		}
	}
	return e.sourceOf(space, chosen), nil
}

// sourceOf reaches a model wherever it runs: in the owner if it is local, and from this
// process if it is the caller's own or needs the caller's key.
func (e *Engine) sourceOf(space store.Space, chosen *choice) embedding.Source {
	brought := chosen != nil && chosen.embedder != nil
	run := func(ctx context.Context, req wire.EmbedRequest) (wire.EmbedReply, error) {
		switch {
		case brought:
			return embedding.Run(ctx, chosen.embedder, req)
		case embedding.IsLocal(space):
			return callStore(ctx, e, wire.Embed, req)
		case space.Custom:
			return wire.EmbedReply{}, fault.New(ErrUnavailable, "the store's model %s is run by the program that made the store; pass it as Options.Embedder, supply vectors, or search by keyword", space.Model.Name)
		}
		client, err := e.openAI(space, chosen)
		if err != nil {
			return wire.EmbedReply{}, err
		}
		return embedding.Run(ctx, client, req)
	}
	return embedding.Source{Model: space.Model, Remote: !brought && !embedding.IsLocal(space), Run: run}
}

func (e *Engine) openAI(space store.Space, chosen *choice) (embed.Embedder, error) {
	given := givenBaseURL(e.options.BaseURL)
	if chosen != nil && chosen.space.BaseURL != embedding.DefaultBaseURL {
		given = chosen.space.BaseURL
	}
	// A key that is meant for one server must not be sent to another.
	if space.BaseURL == "" || given != "" && given != space.BaseURL {
		err := fault.New(ErrWrongModel, "the store sends text only to its own base URL (%q), and the one given here differs; unset OPENAI_BASE_URL, or change the setting base_url", space.BaseURL)
		return nil, fault.Advise(err, fault.SetBaseURL)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	name := space.Model.Name + " " + space.BaseURL
	if e.remote[name] == nil {
		client, err := openai.New(openai.Options{
			Model:      strings.TrimPrefix(space.Model.Name, embedding.OpenAIPrefix),
			BaseURL:    space.BaseURL,
			APIKey:     cmp.Or(e.options.APIKey, os.Getenv("OPENAI_API_KEY")),
			HTTPClient: e.options.HTTPClient,
		})
		if err != nil {
			return nil, fault.Unavailable(err)
		}
		e.remote[name] = client
	}
	return e.remote[name], nil
}
