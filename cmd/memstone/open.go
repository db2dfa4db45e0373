package main

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/setup"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/server/local"
	"github.com/memstone/memstone/storage"
)

// storeURLs opens the stores that are named by a URL, by its scheme.
var storeURLs = map[string]func(url string) (storage.Store, error){}

// existing returns the options of a command that needs a store to be there.
func (a *app) existing() engine.Options {
	o := a.creating()
	o.MustExist = true
	return o
}

// creating returns the options of a command that may create the store.
func (a *app) creating() engine.Options {
	return engine.Options{
		Model: a.model, ModelsDir: a.modelsDir, Progress: a.downloadProgress(),
		Storage: storage.Options{MemoryBudget: a.memoryBudget},
		Warn:    func(message string) { a.warnf("%s", message) },
	}
}

// location returns the store's folder or URL.
func (a *app) location() (string, error) {
	if a.store != "" {
		return a.store, nil
	}
	dir, err := setup.DefaultStore()
	if err != nil {
		return "", usagef("there is no home folder to keep the store in; pass --store")
	}
	return dir, nil
}

// publicLocation is location as it can be pasted into any shell: a folder's whole path, or
// a URL without its passwords.
func (a *app) publicLocation() (string, error) {
	where, err := a.location()
	if err != nil {
		return "", err
	}
	if !strings.Contains(where, "://") {
		return filepath.Abs(where)
	}
	u, err := url.Parse(where)
	if err != nil {
		return "", nil // opening the store says what is wrong with it
	}
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	query := u.Query()
	query.Del("password")
	query.Del("sslpassword")
	u.RawQuery = query.Encode()
	return u.String(), nil
}

// open opens the store, sharing it with other processes. It loads no model.
func (a *app) open(ctx context.Context, o engine.Options) (*engine.Engine, error) {
	where, err := a.location()
	if err != nil {
		return nil, err
	}
	scheme, _, isURL := strings.Cut(where, "://")
	if !isURL {
		return local.Open(ctx, where, o)
	}
	if storeURLs[scheme] == nil {
		return nil, usagef("--store must be a folder or a postgres:// URL")
	}
	s, err := storeURLs[scheme](where)
	if err != nil {
		return nil, err
	}
	return engine.OpenStore(ctx, s, o)
}

// withEngine runs use with the open store.
func (a *app) withEngine(ctx context.Context, o engine.Options, use func(*engine.Engine) error) error {
	e, err := a.open(ctx, o)
	if err != nil {
		return err
	}
	return errors.Join(use(e), e.Close())
}

// withScope runs use with a handle on --scope. It creates no store until the scope has
// proved valid and the model has loaded.
func (a *app) withScope(ctx context.Context, o engine.Options, use func(*engine.Scope) error, reach ...engine.ScopeOption) error {
	return a.withBoth(ctx, o, func(_ *engine.Engine, s *engine.Scope) error { return use(s) }, reach...)
}

// withBoth is withScope for a command that also needs the engine.
func (a *app) withBoth(ctx context.Context, o engine.Options, use func(*engine.Engine, *engine.Scope) error, reach ...engine.ScopeOption) error {
	if _, err := new(engine.Engine).Scope(a.scope, reach...); err != nil {
		return usageError{err}
	}
	found := o
	found.MustExist = true
	e, err := a.open(ctx, found)
	if isNoStore(err) && !o.MustExist {
		if err = a.withScratch(ctx, o, func(s *engine.Scope) error { _, err := s.Model(ctx); return err }); err == nil {
			e, err = a.open(ctx, o)
		}
	}
	if err != nil {
		return err
	}
	s, err := e.Scope(a.scope, append(reach, engine.InZone(a.timeZone))...)
	if err == nil {
		err = use(e, s)
	}
	return errors.Join(err, e.Close())
}

// withScratch runs use with an empty store in memory, for work that needs only a model.
func (a *app) withScratch(ctx context.Context, o engine.Options, use func(*engine.Scope) error) error {
	o.MustExist = false
	e, err := engine.OpenStore(ctx, store.On(vfs.NewMem(), storage.Folder("scratch", storage.Options{})), o)
	if err != nil {
		return err
	}
	s, err := e.Scope("scratch")
	if err == nil {
		err = use(s)
	}
	return errors.Join(err, e.Close())
}

// withModel runs use with the store's model if there is a store and --model does not name
// another, and otherwise with that model alone. It creates nothing.
func (a *app) withModel(ctx context.Context, use func(*engine.Scope) error) error {
	used := false
	err := a.withScope(ctx, a.existing(), func(s *engine.Scope) error { used = true; return use(s) })
	if !used && (isNoStore(err) || errors.Is(err, engine.ErrWrongModel)) {
		return a.withScratch(ctx, a.creating(), use)
	}
	return err
}

func isNoStore(err error) bool { return errors.Is(err, engine.ErrNoStore) }
