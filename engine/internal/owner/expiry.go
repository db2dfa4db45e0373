package owner

import (
	"context"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
)

func (o *Owner) retain(ctx context.Context, who wire.Caller, req wire.RetainRequest) (wire.None, error) {
	if err := rules.MayAdminister(who, "set a retention period"); err != nil {
		return wire.None{}, err
	}
	// What has expired under the old period must not come back under the new.
	if _, err := o.deleteExpired(ctx, who); err != nil {
		return wire.None{}, err
	}
	return o.commit(ctx, who, func(t *rules.Txn) error {
		t.SetRetention(req.Period)
		return nil
	})
}

// sweep erases what has expired, and returns how many records that was. It logs nothing,
// since a restored backup expires by itself.
func (o *Owner) sweep(ctx context.Context, who wire.Caller, _ wire.None) (int, error) {
	swept, err := o.deleteExpired(ctx, who)
	if err != nil {
		return swept, err
	}
	return swept, o.backend.Purge(ctx)
}

// deleteExpired leaves the text in the files until the next purge.
func (o *Owner) deleteExpired(ctx context.Context, who wire.Caller) (int, error) {
	expired, err := o.backend.Expired(ctx, who.Now())
	if err != nil {
		return 0, err
	}
	swept := 0
	for scope, ids := range expired {
		err := o.transact(ctx, who.In(scope), func(t *rules.Txn) error {
			for _, id := range ids {
				erased, err := t.EraseExpired(id)
				if err != nil {
					return err
				}
				if erased {
					swept++
				}
			}
			return nil
		})
		if err != nil {
			return swept, err
		}
	}
	return swept, nil
}
