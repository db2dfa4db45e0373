package owner

import (
	"context"
	"fmt"
	"time"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/store"
)

// What has expired is invisible at once, by its status. It is deleted within a minute
// while the store is open. Taking it out of the files rewrites them, at the same cost for
// one record as for many, so that waits for a time that grows with the store. The bytes
// written in a day are then the same at any size, until the wait reaches its limit.
const (
	sweepEvery = time.Minute

	waitPerMiB  = 4 * time.Minute
	longestWait = 24 * time.Hour
)

func purgeWait(b store.Backlog) time.Duration {
	return min(time.Duration(b.Bytes>>20)*waitPerMiB, longestWait)
}

// startSweeping does what cannot wait, and leaves the rest to the background.
func (o *Owner) startSweeping(ctx context.Context) {
	o.attempt(ctx, o.tidyOnOpening)
	sweeping, stop := context.WithCancel(context.WithoutCancel(ctx))
	o.stopSweeping = stop
	o.sweeper.Go(func() {
		for {
			select {
			case <-sweeping.Done():
				return
			case <-time.After(sweepEvery):
				o.attempt(sweeping, o.tidy)
			}
		}
	})
}

// attempt runs a chore. If it fails, the store stays usable and the next round tries again.
func (o *Owner) attempt(ctx context.Context, chore func(context.Context) error) {
	err := func() (err error) {
		defer catch("sweep", &err)
		return chore(ctx)
	}()
	if err != nil && ctx.Err() == nil && o.options.Warn != nil {
		o.options.Warn(fmt.Sprintf("erasing is not finished: %v", err))
	}
}

// backlog reports everything as due at once for a backend that gains nothing by waiting.
func (o *Owner) backlog(ctx context.Context) (store.Backlog, error) {
	if batcher, ok := o.backend.(store.Batcher); ok {
		return batcher.Backlog(ctx)
	}
	return store.Backlog{}, nil
}

func (o *Owner) waited(b store.Backlog, wait time.Duration) bool {
	return b.Since <= o.options.Clock().Add(-wait).UnixMicro()
}

func (o *Owner) sweeperNow() wire.Caller {
	return wire.Caller{Clock: new(o.options.Clock().UnixMicro())}
}

// tidyOnOpening finishes the erasures that were cut short, since nothing of theirs may be
// read. A command that only reads should not pay for expiry, so a store is swept here only
// if it is so small that no wait applies, or in the background if its longest wait is over.
func (o *Owner) tidyOnOpening(ctx context.Context) error {
	b, err := o.backlog(ctx)
	if b.ReadOnly {
		return o.refuseUnfinished(ctx)
	}
	if err := o.finishErasures(ctx); err != nil {
		return err
	}
	switch {
	case err != nil:
		return err
	case purgeWait(b) == 0 && o.waited(b, 0):
		return o.sweepAll(ctx)
	case o.waited(b, longestWait):
		o.overdue.Go(func() { o.attempt(ctx, o.sweepAll) })
	}
	return nil
}

func (o *Owner) refuseUnfinished(ctx context.Context) error {
	pending, err := o.backend.Erasures(ctx, true)
	if err != nil || len(pending) == 0 {
		return err
	}
	return fmt.Errorf("the store cannot be written, so what %d erasures have yet to take can still be read", len(pending))
}

func (o *Owner) sweepAll(ctx context.Context) error {
	_, err := o.sweep(ctx, o.sweeperNow(), wire.None{})
	return err
}

// tidy is one round of an open store.
func (o *Owner) tidy(ctx context.Context) error {
	b, err := o.backlog(ctx)
	if err != nil || b.ReadOnly {
		return err
	}
	if err := o.finishErasures(ctx); err != nil {
		return err
	}
	if _, err := o.deleteExpired(ctx, o.sweeperNow()); err != nil {
		return err
	}
	// The next round may be a minute away.
	if !o.waited(b, max(purgeWait(b)-sweepEvery, 0)) {
		return nil
	}
	return o.backend.Purge(ctx)
}
