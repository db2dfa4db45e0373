package engine

import (
	"context"
	"iter"

	"github.com/memstone/memstone/engine/internal/wire"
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
	req, err := l.request()
	if err != nil {
		return func(yield func(Memory, error) bool) { yield(Memory{}, err) }
	}
	return s.pages(ctx, req)
}

// request returns the listing with the limit of all its pages together.
func (l Listing) request() (wire.ListRequest, error) {
	req := wire.ListRequest{Page: store.Page{Limit: l.Limit, Reverse: l.Reverse}}
	if l.Limit < 0 {
		return req, fault.Invalid("the limit %d is negative", l.Limit)
	}
	var err error
	req.After, err = parseOptionalID(l.After)
	if err != nil {
		return req, err
	}
	req.Selection, err = l.selection()
	if l.All {
		req.Selection.Filter.Validity = store.Any
	}
	return req, err
}

func (s *Scope) pages(ctx context.Context, listing wire.ListRequest) iter.Seq2[Memory, error] {
	return func(yield func(Memory, error) bool) {
		req := listing
		for seen := 0; seen < listing.Page.Limit || listing.Page.Limit == 0; {
			req.Page.Limit = wire.PageSize
			if listing.Page.Limit > 0 {
				req.Page.Limit = min(wire.PageSize, listing.Page.Limit-seen)
			}
			page, err := call(ctx, s, wire.List, req)
			if err != nil {
				yield(Memory{}, err)
				return
			}
			for _, found := range page.Found {
				if !yield(memoryOf(found), nil) {
					return
				}
			}
			if !page.More {
				return
			}
			seen += len(page.Found)
			last := page.Found[len(page.Found)-1].Record
			req.Page.Scope = last.Scope
			req.Page.Seq = last.Seq
			req.After = record.ID{}
		}
	}
}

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
	selection, err := f.selection()
	if err != nil {
		return Counts{}, err
	}
	selection.Filter.Validity = store.Any
	tallies, err := call(ctx, s, wire.Tally, selection)
	if err != nil {
		return Counts{}, err
	}
	counts := Counts{ByStatus: map[Status]int{}, ByKind: map[Kind]int{}}
	for _, t := range tallies {
		counts.Total += t.Count
		counts.ByStatus[Status(t.Status)] += t.Count
		if t.Status == record.IsCurrent {
			counts.ByKind[Kind(t.Kind)] += t.Count
		}
	}
	return counts, nil
}
