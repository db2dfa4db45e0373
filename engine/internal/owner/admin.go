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

func (o *Owner) scopes(ctx context.Context, _ wire.Caller, root string) ([]store.ScopeInfo, error) {
	return o.backend.Scopes(ctx, root)
}

func (o *Owner) stats(ctx context.Context, _ wire.Caller, _ wire.None) (wire.StatsReply, error) {
	var stats wire.StatsReply
	settings, err := o.backend.Settings(ctx)
	if err != nil {
		return stats, err
	}
	stats.Model = settings.Space.Model
	if settings.Next != nil {
		stats.MovingTo = settings.Next.Model.Name
	}
	scopes, err := o.backend.Scopes(ctx, "")
	if err != nil {
		return stats, err
	}
	stats.Scopes = len(scopes)
	for _, s := range scopes {
		stats.Records += s.Records
	}
	stats.Bytes, err = o.backend.Size(ctx)
	return stats, err
}

func (o *Owner) backup(ctx context.Context, _ wire.Caller, dir string) (wire.None, error) {
	return wire.None{}, o.backend.Backup(ctx, dir)
}

// check has the backend check what it derives from the records, and then checks the links
// between them.
func (o *Owner) check(ctx context.Context, who wire.Caller, req wire.CheckRequest) ([]store.Problem, error) {
	problems, err := o.backend.Check(ctx, req.Repair)
	if err != nil || len(problems) > 0 && !req.Repair {
		return problems, err
	}
	broken, err := o.brokenLinks(ctx, who)
	problems = append(problems, broken...)
	if errors.Is(err, fault.ErrCorrupt) {
		return append(problems, store.Problem{What: err.Error()}), nil
	}
	return problems, err
}

func (o *Owner) brokenLinks(ctx context.Context, who wire.Caller) ([]store.Problem, error) {
	scopes, err := o.backend.Scopes(ctx, "")
	if err != nil {
		return nil, err
	}
	var problems []store.Problem
	for _, s := range scopes {
		err := o.scan(ctx, who.In(s.Name), anyStatus(store.Filter{}), func(v rules.View, records []*record.Record) error {
			for _, r := range records {
				what, err := v.BrokenLink(r)
				if err != nil {
					return err
				}
				if what != "" {
					problems = append(problems, store.Problem{Scope: r.Scope, What: r.ID.String() + " " + what})
				}
			}
			return nil
		})
		if err != nil {
			return problems, err
		}
	}
	return problems, nil
}
