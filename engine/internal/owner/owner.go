// Package owner carries out the requests of package wire, in the one process that has a
// store open. Whatever needs many records, such as a sum or a prompt block, is worked out
// here, beside the data. The owner runs the local models, and never sees a caller's key.
package owner

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine/internal/models"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/meter"
	"github.com/memstone/memstone/internal/store"
)

// Options configure Open.
type Options struct {
	// FirstSpace is the model of a new store. If it is nil, no store is created.
	FirstSpace *store.Space
	Models     local.Options
	Clock      func() time.Time // time.Now if nil
	Warn       func(message string)
	// HitTexts gives the texts whose length a caller needs to fit hits into a budget.
	// Their form is the public API's, which this package does not know.
	HitTexts func(wire.RecallReply) []string
}

// Owner is an open store. It implements rpc.Link.
type Owner struct {
	backend store.Backend
	models  *models.Models
	options Options

	quotaLocks quotaLocks
	// ledger counts for the metered reads of other processes.
	ledger meter.Ledger

	stopSweeping context.CancelFunc
	sweeper      sync.WaitGroup
	// overdue is a sweep that Close waits for, or short commands would never finish one.
	overdue sync.WaitGroup
}

// Open opens a store, finishes any erasure that was cut short, and starts to sweep out
// what expires.
func Open(ctx context.Context, opener store.Opener, options Options) (*Owner, error) {
	if options.Clock == nil {
		options.Clock = time.Now
	}
	open := store.OpenOptions{Warn: options.Warn}
	if options.FirstSpace != nil {
		open.Initial = &store.Settings{Secret: make([]byte, 32), Analyzer: terms.Version, Space: *options.FirstSpace}
		_, _ = rand.Read(open.Initial.Secret) // never fails
	}
	backend, err := opener.Open(ctx, open)
	if err != nil {
		return nil, err
	}
	o := &Owner{backend: backend, models: models.New(options.Models), options: options}
	o.startSweeping(ctx)
	return o, nil
}

// Close implements rpc.Link.
func (o *Owner) Close() error {
	o.overdue.Wait()
	o.stopSweeping()
	o.sweeper.Wait()
	return errors.Join(o.backend.Close(), o.models.Close())
}
