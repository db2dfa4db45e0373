package engine

import (
	"context"
	"fmt"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
)

// Transaction is several changes to one scope, made in one commit or not at all, in
// the order of its fields. No judge is asked.
type Transaction struct {
	If []Precondition
	// Forget lists memories to forget.
	Forget []string
	// End lists memories that stop being true now and stay in history. An entry of
	// Put that has the kind of one, and only it in From, becomes its next version.
	End []string
	Put []Entry
}

// Precondition says that a record is as it was read. It names the record by ID, or
// as the current one under Kind and Key.
type Precondition struct {
	ID   string
	Kind Kind
	Key  string
	// Version is the Memory's, or 0 to say that there is none.
	Version uint64
}

// Apply commits a transaction and returns a result for each entry of its Put. If a
// precondition fails it returns ErrChanged: read again and retry.
func (s *Scope) Apply(ctx context.Context, t Transaction) ([]Result, error) {
	req, err := t.request()
	if err != nil {
		return nil, err
	}
	if err := rules.MayWrite(s.who); err != nil {
		return nil, err
	}
	reply, err := withVectors(ctx, s.engine, func(route vectorRoute) (wire.ApplyReply, error) {
		var errs []error
		req.Embedding, errs = route.fill(ctx, req.Drafts)
		for i, err := range errs {
			if err != nil {
				return wire.ApplyReply{}, fmt.Errorf("entry %d: %w", i, err)
			}
		}
		return call(ctx, s, wire.Apply, req)
	})
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(reply.Results))
	for i, result := range reply.Results {
		results[i] = resultOf(result)
	}
	return results, nil
}

func (t Transaction) request() (wire.ApplyRequest, error) {
	var req wire.ApplyRequest
	err := limit.CheckCount("changes in one transaction", len(t.If)+len(t.Forget)+len(t.End)+len(t.Put), limit.Changes)
	if err != nil {
		return req, err
	}
	for _, p := range t.If {
		if p.ID == "" {
			err := limit.First(limit.CheckKind(string(p.Kind)), limit.CheckName("a precondition's key", p.Key, limit.Name))
			if err != nil {
				return req, err
			}
		}
		req.If = append(req.If, wire.Precondition{ID: p.ID, Kind: string(p.Kind), Key: p.Key, Version: p.Version})
	}
	req.Forget, err = parseIDs(t.Forget)
	if err != nil {
		return req, err
	}
	req.End, err = parseIDs(t.End)
	if err != nil {
		return req, err
	}
	for i, e := range t.Put {
		d, err := e.draft()
		if err != nil {
			return req, fmt.Errorf("entry %d: %w", i, err)
		}
		req.Drafts = append(req.Drafts, d)
	}
	return req, nil
}
