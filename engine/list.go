package engine

import (
	"cmp"
	"context"
	"iter"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Listing selects memories without ranking them. They come scope by scope, in the
// order in which they were written.
type Listing struct {
	Filter
	// All includes memories of every status, not only current ones.
	All bool
	// Reverse starts with the last written.
	Reverse bool
	// Limit is the most to return; there is no cap if it is 0.
	Limit int
	// After is the id of the memory that ended the previous page.
	After string
}

// List returns the memories that a listing selects.
func (s *Scope) List(ctx context.Context, l Listing) ([]Memory, error) {
	var all []Memory
	for m, err := range s.Each(ctx, l) {
		if err != nil {
			return nil, err
		}
		all = append(all, m)
	}
	return all, nil
}

// Each is List for results too many to hold. It reads a page at a time, so it may
// see writes that are made meanwhile. An error is its last value.
func (s *Scope) Each(ctx context.Context, l Listing) iter.Seq2[Memory, error] {
	return func(yield func(Memory, error) bool) {
		req, err := l.request()
		if err != nil {
			yield(Memory{}, err)
			return
		}
		for found, err := range s.pages(ctx, req, l.Limit) {
			if err != nil {
				yield(Memory{}, err)
			} else if !yield(found.memory(), nil) {
				return
			}
		}
	}
}

type listRequest struct {
	Selection selection
	Page      store.Page
	After     record.ID
}

func (l Listing) request() (req listRequest, err error) {
	if l.Limit < 0 {
		return req, fault.Invalid("the limit %d is negative", l.Limit)
	}
	if l.After != "" {
		ids, err := parseIDs([]string{l.After})
		if err != nil {
			return req, err
		}
		req.After = ids[0]
	}
	req.Page.Reverse = l.Reverse
	if req.Selection, err = l.selection(); l.All {
		req.Selection.Filter.Validity = store.Any
	}
	return req, err
}

func (s *Scope) pages(ctx context.Context, req listRequest, limit int) iter.Seq2[shown, error] {
	return func(yield func(shown, error) bool) {
		for left := cmp.Or(limit, 1<<31-1); left > 0; left -= req.Page.Limit {
			req.Page.Limit = min(left, pageSize)
			page, err := listOp.on(ctx, s, req)
			if err != nil {
				yield(shown{}, err)
				return
			}
			for _, found := range page {
				if !yield(found, nil) {
					return
				}
				req.Page.Scope, req.Page.Seq, req.After = found.Record.Scope, found.Record.Seq, record.ID{}
			}
			if len(page) < req.Page.Limit {
				return
			}
		}
	}
}

var listOp = newOp("list", func(c *core, ctx context.Context, who caller, req listRequest) (page []shown, err error) {
	err = c.read(ctx, who, func(v view) error {
		if !req.After.IsZero() {
			last, err := one(v, req.After)
			if last == nil {
				return cmp.Or(err, notFound(req.After.String()))
			}
			req.Page.Scope, req.Page.Seq = last.Scope, last.Seq
		}
		f := req.Selection.at(v)
		records, err := v.Scan(f, req.Page)
		if err == nil {
			page, err = v.showAll(records, f.Moment)
		}
		return err
	})
	return page, err
})

// Counts are numbers of memories.
type Counts struct {
	// Total counts those of every status.
	Total    int            `json:"total"`
	ByStatus map[Status]int `json:"by_status"`
	// ByKind counts the current ones.
	ByKind map[Kind]int `json:"by_kind"`
}

// Count counts the memories that pass a filter, without reading them. Unlike
// Summarize it does not fold repeated table rows.
func (s *Scope) Count(ctx context.Context, f Filter) (Counts, error) {
	sel, err := f.selection()
	if err != nil {
		return Counts{}, err
	}
	return tallyOp.on(ctx, s, sel)
}

var tallyOp = newOp("tally", func(c *core, ctx context.Context, who caller, sel selection) (Counts, error) {
	counts := Counts{ByStatus: map[Status]int{}, ByKind: map[Kind]int{}}
	sel.Filter.Validity = store.Any
	err := c.read(ctx, who, func(v view) error {
		tallies, err := v.Tally(sel.at(v))
		for _, t := range tallies {
			counts.Total += t.Count
			counts.ByStatus[Status(t.Status)] += t.Count
			if t.Status == record.IsCurrent {
				counts.ByKind[Kind(t.Kind)] += t.Count
			}
		}
		return err
	})
	return counts, err
})
