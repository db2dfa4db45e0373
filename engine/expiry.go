package engine

import (
	"context"
	"time"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
)

// SetRetention erases each of the scope's memories this long after it was written.
// 0 keeps them for good.
func (s *Scope) SetRetention(ctx context.Context, period time.Duration) error {
	if period < 0 {
		return fault.Invalid("the retention period %v is negative", period)
	}
	_, err := call(ctx, s, wire.Retain, wire.RetainRequest{Period: microsOf(period)})
	return err
}

// Sweep erases what has expired from every file of the store, and returns how many
// memories it deleted. A store also sweeps itself, in batches: within a day of an expiry,
// or at its first opening after that day.
func (e *Engine) Sweep(ctx context.Context) (int, error) {
	return callStore(ctx, e, wire.Sweep, wire.None{})
}
