package web

import (
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

type quotaList struct {
	Quotas []engine.QuotaUsage `json:"quotas"`
}

func listQuotas(c *call, _ none) (quotaList, error) {
	root := c.token.Scope
	if c.params.Has("scope") {
		root = c.scope.Path()
	}
	found, err := c.engine.Quotas(c.ctx, root)
	return quotaList{orEmpty(found)}, err
}

// setQuota needs a token from above the scope, so that no tenant lifts its own quota.
func setQuota(c *call, q engine.Quota) (done, error) {
	if !c.params.Has("scope") {
		return done{}, fault.Invalid("a quota needs its scope to be named, as ?scope=")
	}
	if c.token.Scope == c.scope.Path() {
		return done{}, fault.New(engine.ErrDenied, "a scope's quota is set with a token for a scope above it")
	}
	if err := c.scope.SetQuota(c.ctx, q); err != nil {
		return done{}, err
	}
	return done{true}, nil
}
