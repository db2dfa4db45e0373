package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Get returns a memory of any status. One out of the handle's reach is ErrNotFound.
func (s *Scope) Get(ctx context.Context, id string) (Memory, error) {
	found, err := s.starting(ctx, getOp, id, 0)
	if err != nil {
		return Memory{}, err
	}
	return found[0], nil
}

// History returns every version of a memory, and the wordings that were merged into
// them, oldest first.
func (s *Scope) History(ctx context.Context, id string) ([]Memory, error) {
	return s.starting(ctx, historyOp, id, 0)
}

// Around returns a message or passage with up to n current ones on either side of
// it in its session or document, in order.
func (s *Scope) Around(ctx context.Context, id string, n int) ([]Memory, error) {
	if n < 0 || n > pageSize {
		return nil, fault.Invalid("the number of neighbours is %d; it must be from 0 to %d", n, pageSize)
	}
	return s.starting(ctx, aroundOp, id, n)
}

type start struct {
	ID record.ID
	N  int
}

func (s *Scope) starting(ctx context.Context, o op[start, []shown], id string, n int) ([]Memory, error) {
	ids, err := parseIDs([]string{id})
	if err != nil {
		return nil, err
	}
	found, err := o.on(ctx, s, start{ids[0], n})
	if err != nil {
		return nil, err
	}
	return memories(found), nil
}

// fromOne makes an op that starts from one record in the caller's reach.
func fromOne(name string, expand func(v view, r *record.Record, n int) ([]*record.Record, error)) op[start, []shown] {
	return newOp(name, func(c *core, ctx context.Context, who caller, req start) (found []shown, err error) {
		err = c.read(ctx, who, func(v view) error {
			r, err := one(v, req.ID)
			if r == nil || r.Is(record.Staged) {
				return cmp.Or(err, notFound(req.ID.String()))
			}
			records, err := expand(v, r, req.N)
			if err == nil {
				found, err = v.showAll(records, v.moment)
			}
			return err
		})
		return found, err
	})
}

var (
	getOp     = fromOne("get", func(_ view, r *record.Record, _ int) ([]*record.Record, error) { return []*record.Record{r}, nil })
	historyOp = fromOne("history", func(v view, r *record.Record, _ int) ([]*record.Record, error) { return chain(v, r) })
	aroundOp  = fromOne("around", around)
)

// predecessors returns the records that r superseded or swallowed.
func predecessors(reader store.Reader, r *record.Record) (found []*record.Record, err error) {
	err = reader.Lookup(record.BySuccessor(r.ID), func(old *record.Record) bool {
		if old.Scope == r.Scope {
			found = append(found, old)
		}
		return true
	})
	return found, err
}

// chain returns all the versions that are linked to r, oldest first. Each has one
// successor at most, so they hold one newest version and no other open fact.
func chain(reader store.Reader, r *record.Record) ([]*record.Record, error) {
	all, seen := []*record.Record{r}, map[record.ID]bool{r.ID: true}
	for i := 0; i < len(all); i++ {
		linked, err := predecessors(reader, all[i])
		if id := all[i].SupersededBy; err == nil && !id.IsZero() && !seen[id] {
			var next *record.Record
			next, err = one(reader, id)
			linked = append(linked, next)
		}
		if err != nil {
			return nil, err
		}
		for _, other := range linked {
			if other != nil && !seen[other.ID] && other.Scope == r.Scope {
				all, seen[other.ID] = append(all, other), true
			}
		}
	}
	slices.SortFunc(all, func(a, b *record.Record) int { return latestFirst(b, a) })
	return all, nil
}

func around(v view, r *record.Record, n int) ([]*record.Record, error) {
	f := &store.Filter{Moment: v.moment, Forbid: record.Staged}
	ref, _, _, err := v.Find(r.ID, f)
	if err != nil {
		return nil, err
	}
	sides, err := v.Neighbours([]store.Ref{ref}, n, f)
	if err != nil {
		return nil, err
	}
	slices.Reverse(sides[0].Before)
	return v.Load(slices.Concat(sides[0].Before, []store.Ref{ref}, sides[0].After))
}

// Lookup returns the current memory of a kind under a key, in the handle's own
// scope. Of several in conflict it returns the most trusted, then the latest.
func (s *Scope) Lookup(ctx context.Context, kind Kind, key string) (Memory, error) {
	if err := cmp.Or(checkKind(string(kind)), checkName("the key", key, maxName)); err != nil {
		return Memory{}, err
	}
	found, err := lookupOp.on(ctx, s, [2]string{string(kind), key})
	if err != nil {
		return Memory{}, err
	}
	return found.memory(), nil
}

var lookupOp = newOp("lookup", func(c *core, ctx context.Context, who caller, req [2]string) (found shown, err error) {
	err = c.read(ctx, who.in(who.Scope), func(v view) error {
		r, err := newTxn(v, who).currentUnder(req[0], req[1])
		if r == nil {
			return cmp.Or(err, fault.New(ErrNotFound, "%s with the key %.80q not found", req[0], req[1]))
		}
		found, err = v.show(r, v.moment)
		return err
	})
	return found, err
})

// currentUnder returns nil if the key holds nothing now.
func (t *txn) currentUnder(kind, key string) (best *record.Record, err error) {
	versions, err := t.versionsAround(kind, key, t.moment.Valid)
	if err != nil {
		return nil, err
	}
	for _, r := range versions {
		if t.current(r) && (best == nil || r.Source > best.Source) {
			best = r
		}
	}
	return best, nil
}
