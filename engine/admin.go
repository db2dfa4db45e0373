package engine

import (
	"context"
	"path/filepath"
	"time"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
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
		root, err = cleanScope(root)
		if err != nil {
			return nil, err
		}
	}
	found, err := callStore(ctx, e, wire.Scopes, root)
	for _, s := range found {
		scopes = append(scopes, ScopeInfo{s.Name, s.Records, time.Duration(s.Retention) * time.Microsecond})
	}
	return scopes, err
}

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
func (e *Engine) Stats(ctx context.Context) (Stats, error) {
	stats, err := callStore(ctx, e, wire.Stats, wire.None{})
	return Stats(stats), err
}

// Backup copies the store, as it is at one instant, into a new or empty folder,
// which is then a store itself. Erasure does not reach the copy; see ReplayErasures.
func (e *Engine) Backup(ctx context.Context, dir string) error {
	path, err := filepath.Abs(dir)
	if err != nil || dir == "" {
		return fault.Invalid("name a folder to back up into")
	}
	_, err = callStore(ctx, e, wire.Backup, path)
	return err
}

// Problem is something that Check found.
type Problem struct {
	Scope    string `json:"scope,omitempty"`
	What     string `json:"what"`
	Repaired bool   `json:"repaired"`
}

// Check verifies every record, that the vector and keyword indexes agree with the
// records, and that no supersession is half done. Finding problems is not an error.
func (e *Engine) Check(ctx context.Context) ([]Problem, error) { return e.check(ctx, false) }

// Repair is Check, and derives again from the records whatever disagrees with them.
// It cannot mend a damaged record, which it leaves out of every index.
func (e *Engine) Repair(ctx context.Context) ([]Problem, error) { return e.check(ctx, true) }

func (e *Engine) check(ctx context.Context, repair bool) ([]Problem, error) {
	found, err := callStore(ctx, e, wire.Check, wire.CheckRequest{Repair: repair})
	var problems []Problem
	for _, p := range found {
		problems = append(problems, Problem(p))
	}
	return problems, err
}
