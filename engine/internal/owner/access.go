package owner

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Every request reaches the records through this file. A function that is given a view
// or a transaction runs under the backend's locks, so it must not call the backend again,
// or a model.

// read calls f with a view of the caller's reach, and returns what f does.
func read[T any](ctx context.Context, o *Owner, who wire.Caller, f func(rules.View) (T, error)) (T, error) {
	var result T
	err := o.durableView(ctx, who, func(v rules.View) (err error) {
		result, err = f(v)
		return err
	})
	return result, err
}

// durableView is view for an answer. A commit is visible before it is durable, so it then
// waits for the disk if it has to: a crash must not take back what a caller has been told.
func (o *Owner) durableView(ctx context.Context, who wire.Caller, f func(rules.View) error) error {
	unsynced := false
	err := o.view(ctx, who, func(v rules.View) error {
		unsynced = v.Head().Unsynced
		return f(v)
	})
	if unsynced {
		if err := o.sync(ctx); err != nil {
			return err
		}
	}
	return err
}

func (o *Owner) view(ctx context.Context, who wire.Caller, f func(rules.View) error) error {
	names, err := o.reach(ctx, who)
	if err != nil {
		return err
	}
	return o.backend.View(ctx, names, func(r store.Reader) error {
		if who.Meter != nil {
			r = meteredReader{r, who.Meter}
		}
		return f(rules.NewView(r, who))
	})
}

// reach returns the scopes that a caller may read.
func (o *Owner) reach(ctx context.Context, who wire.Caller) ([]string, error) {
	names := append([]string{who.Scope}, who.With...)
	for _, root := range who.Trees {
		below, err := o.backend.Scopes(ctx, root)
		if err != nil {
			return nil, err
		}
		for _, s := range below {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// anyStatus selects the records of every status that pass a filter.
func anyStatus(f store.Filter) wire.ListRequest {
	f.Validity = store.Any
	return wire.ListRequest{Selection: wire.Selection{Filter: f}}
}

// scan calls visit with each page of a listing, and a view that lasts for that page. The
// listing's limit is for all the pages together, and 0 is none.
func (o *Owner) scan(ctx context.Context, who wire.Caller, listing wire.ListRequest, visit func(rules.View, []*record.Record) error) error {
	limit := listing.Page.Limit
	listing.Page.Bytes = wire.PageBytes
	for seen, more := 0, true; more; {
		listing.Page.Limit = wire.PageSize
		if limit > 0 {
			listing.Page.Limit = min(wire.PageSize, limit-seen)
		}
		err := o.durableView(ctx, who, func(v rules.View) error {
			records, err := pageOf(v, listing)
			seen += len(records)
			more = listing.Page.Full(len(records), record.SizeOf(records)) && seen != limit
			if err != nil || len(records) == 0 {
				return err
			}
			last := records[len(records)-1]
			listing.Page.Scope = last.Scope
			listing.Page.Seq = last.Seq
			listing.After = record.ID{}
			return visit(v, records)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func pageOf(v rules.View, listing wire.ListRequest) ([]*record.Record, error) {
	if !listing.After.IsZero() {
		last, err := v.Named(listing.After)
		if err != nil {
			return nil, err
		}
		listing.Page.Scope = last.Scope
		listing.Page.Seq = last.Seq
	}
	return v.Scan(v.Filter(listing.Selection), listing.Page)
}

// update runs f as the only writer of the caller's scope and commits what it did.
// The commit is not durable until the backend has synced.
func (o *Owner) update(ctx context.Context, who wire.Caller, f func(*rules.Txn) error) error {
	var allowances []rules.Allowance
	err := o.transact(ctx, who, func(t *rules.Txn) error {
		allowances = allowancesOf(t.Settings(), who.Scope)
		if len(allowances) > 0 {
			return errUnderQuota
		}
		return f(t)
	})
	if errors.Is(err, errUnderQuota) {
		return o.updateUnder(ctx, who, allowances, f)
	}
	return err
}

// transact is update with no regard to quotas, for what erases.
func (o *Owner) transact(ctx context.Context, who wire.Caller, f func(*rules.Txn) error) error {
	if err := rules.MayWrite(who); err != nil {
		return err
	}
	return o.backend.Update(ctx, who.Scope, func(r store.Reader) (*store.Changes, error) {
		t := rules.NewTxn(rules.NewView(r, who), who)
		if err := f(t); err != nil {
			return nil, err
		}
		return t.Changes(), nil
	})
}

// once is update for one step of a request that may be sent again to the next owner. The
// step's result, which must hold no user text, is committed with it as a receipt, and is
// returned in place of a second run.
func once[T any](ctx context.Context, o *Owner, who wire.Caller, step int, f func(*rules.Txn) (T, error)) (T, error) {
	var result T
	request := who.Request + "/" + strconv.Itoa(step)
	err := o.update(ctx, who, func(t *rules.Txn) error {
		if who.Retry {
			receipt, err := t.Receipt(request)
			if err != nil {
				return err
			}
			if receipt != nil {
				return json.Unmarshal(receipt, &result)
			}
		}
		var err error
		result, err = f(t)
		if err != nil || who.Request == "" {
			return err
		}
		receipt, err := json.Marshal(result)
		t.KeepReceipt(request, receipt)
		return err
	})
	return result, err
}

// durably is once for a request of one step, and waits for the disk.
func durably[T any](ctx context.Context, o *Owner, who wire.Caller, f func(*rules.Txn) (T, error)) (T, error) {
	result, err := once(ctx, o, who, 0, f)
	if err != nil {
		return result, err
	}
	return result, o.sync(ctx)
}

// commit is durably for a request that has no result.
func (o *Owner) commit(ctx context.Context, who wire.Caller, f func(*rules.Txn) error) (wire.None, error) {
	return durably(ctx, o, who, func(t *rules.Txn) (wire.None, error) { return wire.None{}, f(t) })
}

// sync outlasts the caller's context: what is committed should be acknowledged.
func (o *Owner) sync(ctx context.Context) error { return o.backend.Sync(context.WithoutCancel(ctx)) }
