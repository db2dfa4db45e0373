package engine

import (
	"context"
	"path/filepath"
	"time"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// ScopeInfo describes a scope.
type ScopeInfo struct {
	Path string
	// Records counts its records of every kind and status.
	Records   int
	Retention time.Duration
}

// Scopes lists root and the scopes below it by path, or every scope if root is empty.
func (e *Engine) Scopes(ctx context.Context, root string) (scopes []ScopeInfo, err error) {
	if root != "" {
		if root, err = cleanScope(root); err != nil {
			return nil, err
		}
	}
	found, err := scopesOp.whole(ctx, e, root)
	for _, s := range found {
		scopes = append(scopes, ScopeInfo{s.Name, s.Records, time.Duration(s.Retention) * time.Microsecond})
	}
	return scopes, err
}

var scopesOp = newOp("scopes", func(c *core, ctx context.Context, _ caller, root string) ([]store.ScopeInfo, error) {
	return c.backend.Scopes(ctx, root)
})

// Stats describes a whole store. Scope.Count describes one scope.
type Stats struct {
	Model embed.Model `json:"model"`
	// MovingTo is the model of a Reembed that has not finished.
	MovingTo string `json:"moving_to,omitempty"`
	Scopes   int    `json:"scopes"`
	Records  int    `json:"records"`
	Bytes    int64  `json:"bytes"`
}

// Stats describes the store.
func (e *Engine) Stats(ctx context.Context) (Stats, error) { return statsOp.whole(ctx, e, nothing{}) }

var statsOp = newOp("stats", func(c *core, ctx context.Context, _ caller, _ nothing) (stats Stats, err error) {
	settings, err := c.backend.Settings(ctx)
	if err != nil {
		return stats, err
	}
	if stats.Model = settings.Space.Model; settings.Next != nil {
		stats.MovingTo = settings.Next.Model.Name
	}
	scopes, err := c.backend.Scopes(ctx, "")
	if err != nil {
		return stats, err
	}
	for _, s := range scopes {
		stats.Scopes, stats.Records = stats.Scopes+1, stats.Records+s.Records
	}
	stats.Bytes, err = c.backend.Size(ctx)
	return stats, err
})

// Backup copies the store, as it is at one instant, into a new or empty folder,
// which is then a store itself. Erasure does not reach the copy; see ReplayErasures.
func (e *Engine) Backup(ctx context.Context, dir string) error {
	path, err := filepath.Abs(dir)
	if err != nil || dir == "" {
		return fault.Invalid("name a folder to back up into")
	}
	_, err = backupOp.whole(ctx, e, path)
	return err
}

var backupOp = newOp("backup", func(c *core, ctx context.Context, _ caller, dir string) (nothing, error) {
	return nothing{}, c.backend.Backup(ctx, dir)
})

// Problem is something that Check found.
type Problem struct {
	Scope    string `json:"scope,omitempty"`
	What     string `json:"what"`
	Repaired bool   `json:"repaired"`
}

// Check verifies every record, that the vector and keyword indexes agree with the
// records, and that no supersession is half done. Finding problems is not an error.
func (e *Engine) Check(ctx context.Context) ([]Problem, error) { return checkOp.whole(ctx, e, false) }

// Repair is Check, and derives again from the records whatever disagrees with them.
// It cannot mend a damaged record, which it leaves out of every index.
func (e *Engine) Repair(ctx context.Context) ([]Problem, error) { return checkOp.whole(ctx, e, true) }

var checkOp = newOp("check", func(c *core, ctx context.Context, who caller, repair bool) (problems []Problem, err error) {
	found, err := c.backend.Check(ctx, repair)
	for _, p := range found {
		problems = append(problems, Problem(p))
	}
	if err != nil || len(found) > 0 && !repair {
		return problems, err
	}
	scopes, err := c.backend.Scopes(ctx, "")
	for i := 0; i < len(scopes) && err == nil; i++ {
		err = c.scan(ctx, who.in(scopes[i].Name), store.Filter{Validity: store.Any}, func(v view, records []*record.Record) error {
			for _, r := range records {
				if what, err := brokenLink(v, r); err != nil {
					return err
				} else if what != "" {
					problems = append(problems, Problem{Scope: r.Scope, What: r.ID.String() + " " + what})
				}
			}
			return nil
		})
	}
	if fault.Code(err) == "corrupt" {
		return append(problems, Problem{What: err.Error()}), nil
	}
	return problems, err
})

func brokenLink(v view, r *record.Record) (string, error) {
	if r.SupersededBy.IsZero() {
		return "", nil
	}
	next, err := one(v, r.SupersededBy)
	switch {
	case next == nil:
		return "is superseded by a memory that the scope does not hold", err
	case r.Until == record.Never:
		return "is superseded but has no end", nil
	}
	return "", nil
}
