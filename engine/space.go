package engine

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// Which model a store uses, and the checks that keep two from ever mixing.

const (
	openAIPrefix   = "openai:"
	defaultBaseURL = "https://api.openai.com/v1"
)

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
		return c, checkName("the embedder's model name", c.space.Model.Name, maxName)
	case name == "":
		return nil, nil
	case name == openAIPrefix:
		return nil, fault.Invalid("name the model, as in openai:text-embedding-3-small")
	}
	c := &choice{space: store.Space{Model: embed.Model{Name: name}}}
	if strings.HasPrefix(name, openAIPrefix) {
		c.space.BaseURL = cmp.Or(givenBaseURL(baseURL), defaultBaseURL)
		return c, checkBaseURL(c.space.BaseURL)
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() && name != NoModel {
		c.space.Model.Name, err = filepath.Abs(name)
		return c, err
	}
	return c, checkName("the model name", name, maxName)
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

func (c *choice) firstSpace() store.Space {
	if c == nil {
		return store.Space{Model: embed.Model{Name: local.DefaultEmbedder}}
	}
	return c.space
}

func isLocal(s store.Space) bool {
	return !s.Custom && s.Model.Name != NoModel && !strings.HasPrefix(s.Model.Name, openAIPrefix)
}

// sameModel compares what both sides know.
func sameModel(a, b embed.Model) bool {
	return a.Name == b.Name &&
		(a.Revision == b.Revision || a.Revision == "" || b.Revision == "") &&
		(a.Width == b.Width || a.Width == 0 || b.Width == 0)
}

func describeModel(m embed.Model) string {
	text := m.Name
	if m.Revision != "" {
		text += fmt.Sprintf(" at %.12s", m.Revision)
	}
	if m.Width != 0 {
		text += fmt.Sprintf(" (width %d)", m.Width)
	}
	return text
}

func checkModel(stored, given embed.Model) error {
	if sameModel(stored, given) {
		return nil
	}
	return fault.New(ErrWrongModel, "the store's vectors are from the model %s, not %s; use the store's model, or move the store with `memstone reembed --model %s`",
		describeModel(stored), describeModel(given), given.Name)
}

func checkWidth(stored embed.Model, width int) error {
	if stored.Width != 0 && width != stored.Width {
		return fault.Invalid("the vector has width %d, but this store's vectors (model %s) have width %d", width, stored.Name, stored.Width)
	}
	return nil
}

// learn fills in what the store did not yet know of its model.
func learn(stored *embed.Model, seen embed.Model) {
	stored.Revision = cmp.Or(stored.Revision, seen.Revision)
	stored.Width = cmp.Or(stored.Width, seen.Width)
	stored.Window = cmp.Or(stored.Window, seen.Window)
}

// spaceOp returns the store's model. Given one, it first refuses it, or adopts it
// if the store has never been written.
var spaceOp = newOp("space", func(c *core, ctx context.Context, _ caller, wanted *store.Space) (store.Space, error) {
	s, err := c.backend.Settings(ctx)
	if err != nil {
		return store.Space{}, err
	}
	space := s.Space
	if wanted != nil && !space.Bound && (!sameModel(space.Model, wanted.Model) || space.BaseURL != wanted.BaseURL) {
		err = c.backend.UpdateSettings(ctx, func(s *store.Settings) error {
			if !s.Space.Bound {
				wanted.Generation = s.Space.Generation
				s.Space = *wanted
			}
			space = s.Space
			return nil
		})
	}
	if err == nil && wanted != nil {
		err = checkModel(space.Model, wanted.Model)
	}
	return space, err
})

func (e *Engine) agreeOnModel(ctx context.Context) error {
	var wanted *store.Space
	if e.choice != nil {
		wanted = new(e.choice.space)
	}
	space, err := spaceOp.whole(ctx, e, wanted)
	if err != nil || e.options.ModelsDir == "" {
		return err
	}
	var needed []string
	if isLocal(space) && e.options.Embedder == nil {
		needed = append(needed, space.Model.Name)
	}
	if space.Model.Name != NoModel && e.options.Judge == nil && !e.options.DisableJudge {
		needed = append(needed, local.DefaultReranker)
	}
	for _, name := range needed {
		if err := local.Present(name, local.Options{Dir: e.options.ModelsDir}); err != nil {
			return unavailable(err)
		}
	}
	return nil
}

// bind ties the store to the model that made the vectors about to be written, and
// returns its settings. made.Width is 0 if there are no vectors.
func (c *core) bind(ctx context.Context, made embed.Model) (*store.Settings, error) {
	s, err := c.backend.Settings(ctx)
	if err != nil {
		return nil, err
	}
	known := s.Space.Model
	if learn(&known, made); s.Space.Bound && known == s.Space.Model {
		return s, checkModel(known, made)
	}
	err = c.backend.UpdateSettings(ctx, func(next *store.Settings) error {
		if err := checkModel(next.Space.Model, made); err != nil {
			return err
		}
		learn(&next.Space.Model, made)
		next.Space.Bound, s = true, next
		return nil
	})
	return s, err
}
