package storage

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// pauseAfterFailure is how long compactions wait after one has failed.
const pauseAfterFailure = time.Minute

// compactor decides when Pebble may compact, one compaction at a time. Pebble's own
// scheduler repeats a failed compaction at once and without end, ahead of any that was
// asked for.
//
// Pebble calls TrySchedule with its own lock held, so mu is never held while calling Pebble.
type compactor struct {
	checkSpace func() error
	db         pebble.DBForCompaction
	offering   sync.WaitGroup

	mu          sync.Mutex
	busy        bool // a compaction runs, or Pebble is being offered one
	refused     bool // Pebble has asked since it was last offered one
	stopped     error
	pausedUntil time.Time
	demand      context.CancelCauseFunc // ends the wait of the purge that needs compactions
}

func newCompactor(checkSpace func() error) *compactor { return &compactor{checkSpace: checkSpace} }

// take starts a turn if one is allowed. The caller holds mu.
func (c *compactor) take() bool {
	if c.busy || c.stopped != nil {
		return false
	}
	c.busy = c.demand != nil || time.Now().After(c.pausedUntil) && c.checkSpace() == nil
	return c.busy
}

// TrySchedule implements pebble.CompactionScheduler. After a refusal Pebble waits for an offer.
func (c *compactor) TrySchedule() (bool, pebble.CompactionGrantHandle) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.take() {
		return true, c
	}
	c.refused = true
	return false, nil
}

// offer lets Pebble start a compaction that it is waiting with, if one is allowed now.
func (c *compactor) offer() {
	for c.beginOffer() {
		started := c.db.Schedule(c)
		c.mu.Lock()
		if started {
			c.refused = true // Pebble goes on waiting until an offer finds it with nothing to do
		} else {
			c.busy = false
		}
		c.mu.Unlock()
		c.offering.Done()
	}
}

func (c *compactor) beginOffer() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.refused || !c.take() {
		return false
	}
	c.refused = false
	c.offering.Add(1)
	return true
}

// Done implements pebble.CompactionGrantHandle.
func (c *compactor) Done() {
	c.mu.Lock()
	c.busy = false
	c.mu.Unlock()
	c.offer()
}

// ended is told the outcome of each compaction, before Done.
func (c *compactor) ended(err error) {
	if err == nil || errors.Is(err, pebble.ErrCancelledCompaction) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pausedUntil = time.Now().Add(pauseAfterFailure)
	c.endDemand(classify(err))
}

// stop allows no more compactions.
func (c *compactor) stop(why error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped == nil {
		c.stopped = why
	}
	c.endDemand(why)
}

// endDemand needs mu to be held.
func (c *compactor) endDemand(why error) {
	if c.demand != nil {
		c.demand(why)
		c.demand = nil
	}
}

// require runs compact, which waits for compactions, even during a pause or on a nearly
// full disk. Its context ends as soon as any compaction fails. One call runs at a time.
func (c *compactor) require(ctx context.Context, compact func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c.mu.Lock()
	c.demand = cancel
	if c.stopped != nil {
		c.endDemand(c.stopped)
	}
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.endDemand(nil)
	}()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.offer()
	err := compact(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return classify(err)
}

// Register implements pebble.CompactionScheduler.
func (c *compactor) Register(_ int, db pebble.DBForCompaction) { c.db = db }

// Unregister implements pebble.CompactionScheduler. Once it returns, Pebble is called no more.
func (c *compactor) Unregister() {
	c.stop(pebble.ErrClosed)
	c.offering.Wait()
}

// The rest of Pebble's two interfaces serves schedulers that weigh compactions.

func (*compactor) UpdateGetAllowedWithoutPermission()                {}
func (*compactor) Started()                                          {}
func (*compactor) MeasureCPU(pebble.CompactionGoroutineKind)         {}
func (*compactor) CumulativeStats(pebble.CompactionGrantHandleStats) {}
