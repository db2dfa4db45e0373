package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/memstone/memstone/internal/fault"
)

// SetRetention erases each of the scope's memories this long after it was written.
// 0 keeps them for good.
func (s *Scope) SetRetention(ctx context.Context, period time.Duration) error {
	if period < 0 {
		return fault.Invalid("the retention period %v is negative", period)
	}
	_, err := retainOp.on(ctx, s, max(period.Microseconds(), min(int64(period), 1)))
	return err
}

var retainOp = newOp("retain", func(c *core, ctx context.Context, who caller, period int64) (nothing, error) {
	if err := who.mayAdminister("set a retention period"); err != nil {
		return nothing{}, err
	}
	// What has expired under the old period must not come back under the new.
	if _, err := c.sweep(ctx, who, nothing{}); err != nil {
		return nothing{}, err
	}
	return durably(ctx, c, who, func(t *txn) (nothing, error) {
		t.changes.Seq++
		t.changes.Retention = &period
		return nothing{}, nil
	})
})

// Sweep erases what has expired, and returns how many memories that was. A store
// also sweeps itself when it is opened and once a minute.
func (e *Engine) Sweep(ctx context.Context) (int, error) { return sweepOp.whole(ctx, e, nothing{}) }

var sweepOp = newOp("sweep", (*core).sweep)

// sweep logs nothing, since a restored backup expires by itself.
func (c *core) sweep(ctx context.Context, who caller, _ nothing) (swept int, err error) {
	expired, err := c.backend.Expired(ctx, who.now())
	for scope, ids := range expired {
		err = cmp.Or(err, c.update(ctx, who.in(scope), func(t *txn) error {
			for _, id := range ids {
				// A duplicate may have given it a longer life since.
				r, err := t.get(id)
				if r != nil && t.expired(r) {
					swept++
					err = t.erase(r)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}))
	}
	return swept, cmp.Or(err, c.backend.Purge(ctx))
}
