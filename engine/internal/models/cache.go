package models

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/memstone/memstone/internal/fault"
)

// A model that failed to load is not tried again for this long, so that a batch
// does not wait on a dead network for each of its lines.
const retryAfter = 10 * time.Second

// cache holds models by name. The zero value is empty and ready.
type cache[M io.Closer] struct {
	mu      sync.Mutex // guards all below, and is never held while a model loads
	entries map[string]*entry[M]
	closed  bool
}

type entry[M io.Closer] struct {
	// loading is a lock that a context can give up on. Whoever has sent to it may load.
	loading chan struct{}

	model    M
	loaded   bool
	failure  error
	failedAt time.Time
}

// get returns the model with a name. One caller at a time loads it, and only callers
// of the same name wait for that.
func (c *cache[M]) get(ctx context.Context, name string, load func() (M, error)) (M, error) {
	e := c.entry(name)
	if model, known, err := c.outcome(e); known {
		return model, err
	}
	var none M
	select {
	case e.loading <- struct{}{}:
		defer func() { <-e.loading }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if model, known, err := c.outcome(e); known {
		return model, err
	}
	model, err := load()
	if err != nil && ctx.Err() != nil {
		return none, ctx.Err() // the next caller tries again at once
	}
	return c.keep(e, model, err)
}

func (c *cache[M]) entry(name string) *entry[M] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]*entry[M]{}
	}
	if c.entries[name] == nil {
		c.entries[name] = &entry[M]{loading: make(chan struct{}, 1)}
	}
	return c.entries[name]
}

// outcome returns the model or the error, if either is known without loading.
func (c *cache[M]) outcome(e *entry[M]) (model M, known bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return model, true, fault.ErrClosed
	case e.loaded:
		return e.model, true, nil
	case e.failure != nil && time.Since(e.failedAt) < retryAfter:
		return model, true, e.failure
	}
	return model, false, nil
}

func (c *cache[M]) keep(e *entry[M], model M, err error) (M, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var none M
	switch {
	case err != nil:
		e.failure = fault.Unavailable(err)
		e.failedAt = time.Now()
		return none, e.failure
	case c.closed:
		return none, errors.Join(fault.ErrClosed, model.Close())
	}
	e.model = model
	e.loaded = true
	return model, nil
}

func (c *cache[M]) has(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[name] != nil && c.entries[name].loaded
}

// close closes the loaded models. One that is still loading is closed when it arrives.
func (c *cache[M]) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var errs []error
	for _, e := range c.entries {
		if e.loaded {
			errs = append(errs, e.model.Close())
		}
	}
	c.entries = nil
	c.closed = true
	return errors.Join(errs...)
}
