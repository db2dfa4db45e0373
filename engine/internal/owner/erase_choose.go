package owner

import (
	"context"
	"errors"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// choose takes what a request names, and notes scopes and documents in its log entry.
func (p *plan) choose(ctx context.Context, req wire.EraseRequest, entry *store.Erasure) error {
	settings, err := p.backend.Settings(ctx)
	if err != nil {
		return err
	}
	who := p.who.Alone()
	switch {
	case req.All:
		return p.chooseScopes(ctx, req.Recursive, settings, entry)
	case req.Selection != nil:
		return p.scan(ctx, who, wire.ListRequest{Selection: *req.Selection}, func(v rules.View, records []*record.Record) error {
			return p.takeVersions(v, records, req.Only)
		})
	}
	for _, id := range req.Documents {
		found, err := p.takeAll(ctx, who.Scope, store.Filter{Document: id})
		if err != nil {
			return err
		}
		if found == 0 {
			return fault.New(fault.ErrNotFound, "document %.200q not found", id)
		}
		entry.Documents = append(entry.Documents, nameHash(settings, who.Scope, id))
	}
	return p.view(ctx, who, func(v rules.View) error {
		records, err := v.Get(req.IDs...)
		if err != nil {
			return err
		}
		for i, r := range records {
			if r == nil {
				return fault.NoSuchMemory(req.IDs[i].String())
			}
		}
		return p.takeVersions(v, records, req.Only)
	})
}

func (p *plan) chooseScopes(ctx context.Context, recursive bool, settings *store.Settings, entry *store.Erasure) error {
	scopes, err := p.backend.Scopes(ctx, p.who.Scope)
	if err != nil {
		return err
	}
	for _, s := range scopes {
		if s.Name != p.who.Scope && !recursive {
			refusal := fault.Invalid("scope %s has scopes below it; erase them first, or make the erasure recursive", p.who.Scope)
			return fault.Advise(refusal, fault.EraseRecursively)
		}
	}
	for _, s := range scopes {
		// A damaged record must not keep its scope from being erased.
		_, err := p.takeAll(ctx, s.Name, store.Filter{})
		if err != nil && !errors.Is(err, fault.ErrCorrupt) {
			return err
		}
		p.dropped[s.Name] = true
		entry.Scopes = append(entry.Scopes, nameHash(settings, s.Name, ""))
	}
	return nil
}

// takeAll takes the records of a scope that pass f, and returns how many there are.
func (p *plan) takeAll(ctx context.Context, scope string, f store.Filter) (int, error) {
	found := 0
	err := p.scan(ctx, p.who.In(scope), anyStatus(f), func(_ rules.View, records []*record.Record) error {
		found += len(records)
		p.take(records...)
		return nil
	})
	return found, err
}

// takeVersions takes records with their chains, or only with their merged wordings.
func (p *plan) takeVersions(v rules.View, records []*record.Record, only bool) error {
	for _, r := range records {
		if p.takes(r.ID) {
			continue
		}
		versions, err := v.Chain(r)
		if err != nil {
			return err
		}
		for _, version := range versions {
			wording := version.Is(record.Wording) && version.SupersededBy == r.ID
			if !only || version.ID == r.ID || wording {
				p.take(version)
			}
		}
	}
	return nil
}
