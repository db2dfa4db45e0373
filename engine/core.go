package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

const sweepEvery = time.Minute

// core is the owner's half of a store.
type core struct {
	backend store.Backend
	models  *models
	clock   func() time.Time
	warn    func(string)

	stopSweeping context.CancelFunc
	sweeper      sync.WaitGroup
}

func openCore(ctx context.Context, opener store.Opener, o Options) (*core, error) {
	wanted, err := choose(o.Model, o.Embedder, o.BaseURL)
	if err != nil {
		return nil, err
	}
	c := &core{models: newModels(o), clock: o.Clock, warn: o.Warn}
	if c.clock == nil {
		c.clock = time.Now
	}
	open := store.OpenOptions{Warn: o.Warn}
	if !o.MustExist {
		open.Initial = &store.Settings{Secret: make([]byte, 32), Analyzer: terms.Version, Space: wanted.firstSpace()}
		_, _ = rand.Read(open.Initial.Secret) // never fails
	}
	if c.backend, err = opener.Open(ctx, open); err != nil {
		return nil, err
	}
	c.tidy(ctx)
	sweeping, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.stopSweeping = stop
	c.sweeper.Go(func() {
		for {
			select {
			case <-sweeping.Done():
				return
			case <-time.After(sweepEvery):
				c.tidy(sweeping)
			}
		}
	})
	return c, nil
}

// tidy finishes erasures that were cut short and erases what has expired. If it
// cannot, the store stays usable and the next round tries again.
func (c *core) tidy(ctx context.Context) {
	err := c.finishErasures(ctx)
	if err == nil {
		_, err = c.sweep(ctx, caller{Clock: new(c.clock().UnixMicro())}, nothing{})
	}
	if err != nil && ctx.Err() == nil && c.warn != nil {
		c.warn(fmt.Sprintf("erasing is not finished and will be tried again: %v", err))
	}
}

// Close implements rpc.Link.
func (c *core) Close() error {
	c.stopSweeping()
	c.sweeper.Wait()
	return errors.Join(c.backend.Close(), c.models.close())
}

// view is a consistent view of all that a caller may read.
type view struct {
	store.Reader
	// moment is the present. Its Valid is never before a time that was defaulted
	// in these scopes, so a clock that steps back puts nothing in the future.
	moment record.Moment
}

func newView(r store.Reader, who caller) view {
	now := who.now()
	return view{r, record.Moment{Valid: max(now, r.Head().Clock), Clock: now}}
}

// read calls f with a view of the caller's reach.
func (c *core) read(ctx context.Context, who caller, f func(view) error) error {
	names, err := c.reach(ctx, who)
	if err != nil {
		return err
	}
	return c.backend.View(ctx, names, func(r store.Reader) error { return f(newView(r, who)) })
}

func (c *core) reach(ctx context.Context, who caller) ([]string, error) {
	names := append([]string{who.Scope}, who.With...)
	for _, root := range who.Trees {
		below, err := c.backend.Scopes(ctx, root)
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

// in returns the caller with one scope as its whole reach.
func (who caller) in(scope string) caller {
	who.Scope, who.With, who.Trees = scope, nil, nil
	return who
}

// pageSize is how many records one view or reply holds while many are read.
const pageSize = 1000

// scan calls visit with each page of the records that pass f, and a view that
// lasts for that page.
func (c *core) scan(ctx context.Context, who caller, f store.Filter, visit func(view, []*record.Record) error) error {
	page := store.Page{Limit: pageSize}
	for more := true; more; {
		err := c.read(ctx, who, func(v view) error {
			f.Moment = v.moment
			records, err := v.Scan(&f, page)
			if more = len(records) == page.Limit; err != nil || len(records) == 0 {
				return err
			}
			page.Scope, page.Seq = records[len(records)-1].Scope, records[len(records)-1].Seq
			return visit(v, records)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// one returns the record with an id, or nil.
func one(r store.Reader, id record.ID) (*record.Record, error) {
	records, err := r.Get(id)
	if err != nil {
		return nil, err
	}
	return records[0], nil
}

func newID() record.ID {
	var id record.ID
	_ = id.SetTime(ulid.Now()) // fails only after the year 10889
	_, _ = rand.Read(id[6:])   // never fails
	return id
}

// parseIDs treats a malformed id like any other that names nothing.
func parseIDs(texts []string) ([]record.ID, error) {
	ids := make([]record.ID, len(texts))
	for i, text := range texts {
		var err error
		if ids[i], err = ulid.ParseStrict(text); err != nil {
			return nil, notFound(text)
		}
	}
	return ids, nil
}

func idStrings(ids []record.ID) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.String()
	}
	return texts
}
