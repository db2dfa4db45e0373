package owner

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/store"
)

// A quota covers many scopes and a transaction sees one, so the others are counted just
// before it. In one process, the writers under a quota take turns, which keeps that count
// true. Processes that share a PostgreSQL store do not, so in different scopes each may
// take the same last room.

const maxQuotas = 10_000

// errUnderQuota ends a transaction that has yet to do anything, since its scope turns out
// to have a quota. A scope that has none thus pays nothing for them.
var errUnderQuota = errors.New("the scope has a quota")

// quotaLocks holds a lock for each tree of scopes. Two trees seldom share one, and then
// only wait for each other's commits.
type quotaLocks [256]sync.Mutex

var quotaSeed = maphash.MakeSeed()

func (l *quotaLocks) of(root string) *sync.Mutex {
	return &l[maphash.String(quotaSeed, root)%uint64(len(l))]
}

func (o *Owner) setQuota(ctx context.Context, who wire.Caller, q store.Quota) (wire.None, error) {
	if err := rules.MayAdminister(who, "set a quota"); err != nil {
		return wire.None{}, err
	}
	return wire.None{}, o.backend.UpdateSettings(ctx, func(s *store.Settings) error {
		if q == (store.Quota{}) {
			delete(s.Quotas, who.Scope)
			return nil
		}
		if s.Quotas == nil {
			s.Quotas = map[string]store.Quota{}
		}
		s.Quotas[who.Scope] = q
		return limit.CheckCount("quotas", len(s.Quotas), maxQuotas)
	})
}

func (o *Owner) quotas(ctx context.Context, _ wire.Caller, root string) ([]wire.QuotaUsage, error) {
	settings, err := o.backend.Settings(ctx)
	if err != nil {
		return nil, err
	}
	scopes, err := o.backend.Scopes(ctx, root)
	if err != nil {
		return nil, err
	}
	records := map[string]int{}
	for _, s := range scopes {
		for _, a := range allowancesOf(settings, s.Name) {
			records[a.Scope] += s.Records
		}
	}
	var found []wire.QuotaUsage
	for _, scope := range slices.Sorted(maps.Keys(settings.Quotas)) {
		if root == "" || within(scope, root) {
			found = append(found, wire.QuotaUsage{Scope: scope, Records: records[scope], Quota: settings.Quotas[scope]})
		}
	}
	return found, nil
}

func within(scope, root string) bool { return scope == root || strings.HasPrefix(scope, root+"/") }

// allowancesOf returns the quotas that cover a scope, the outermost first.
func allowancesOf(s *store.Settings, scope string) []rules.Allowance {
	if len(s.Quotas) == 0 {
		return nil
	}
	var found []rules.Allowance
	for end, r := range scope + "/" {
		if r != '/' {
			continue
		}
		if q, ok := s.Quotas[scope[:end]]; ok {
			found = append(found, rules.Allowance{Scope: scope[:end], Quota: q})
		}
	}
	return found
}

// updateUnder is update for a scope that has quotas.
func (o *Owner) updateUnder(ctx context.Context, who wire.Caller, allowances []rules.Allowance, f func(*rules.Txn) error) error {
	outermost := slices.IndexFunc(allowances, func(a rules.Allowance) bool { return a.MaxRecords > 0 })
	if outermost >= 0 {
		root := allowances[outermost].Scope
		lock := o.quotaLocks.of(root)
		lock.Lock()
		defer lock.Unlock()
		scopes, err := o.backend.Scopes(ctx, root)
		if err != nil {
			return err
		}
		for i, a := range allowances {
			for _, s := range scopes {
				if s.Name != who.Scope && within(s.Name, a.Scope) {
					allowances[i].Elsewhere += s.Records
				}
			}
		}
	}
	return o.transact(ctx, who, func(t *rules.Txn) error {
		t.Limit(allowances)
		if err := f(t); err != nil {
			return err
		}
		return t.CheckQuotas()
	})
}
