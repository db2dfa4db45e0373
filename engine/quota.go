package engine

import (
	"context"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// Quota limits what a scope and the scopes below it may hold between them. A field that
// is 0 sets no limit.
type Quota struct {
	// MaxRecords counts as ScopeInfo.Records does, so a superseded or forgotten memory
	// takes room until it is erased.
	MaxRecords int `json:"max_records,omitempty"`
	// MaxRecordBytes bounds each new record: its text, payload, tags, metadata and names.
	MaxRecordBytes int64 `json:"max_record_bytes,omitempty"`
}

// QuotaUsage is a scope's quota, with the records that count against it.
type QuotaUsage struct {
	Scope   string `json:"scope"`
	Records int    `json:"records"`
	Quota
}

// SetQuota replaces the scope's quota; the zero Quota removes it. A write that would
// pass it fails with ErrQuota. Nothing that is stored is removed, and reading, forgetting
// and erasing always work. A quota outlives the erasure of its scope.
func (s *Scope) SetQuota(ctx context.Context, q Quota) error {
	if q.MaxRecords < 0 || q.MaxRecordBytes < 0 {
		return fault.Invalid("a quota cannot be negative")
	}
	_, err := call(ctx, s, wire.SetQuota, store.Quota(q))
	return err
}

// Quotas lists the quotas of root and the scopes below it by path, or all if root is empty.
func (e *Engine) Quotas(ctx context.Context, root string) (quotas []QuotaUsage, err error) {
	if root != "" {
		root, err = cleanScope(root)
		if err != nil {
			return nil, err
		}
	}
	found, err := callStore(ctx, e, wire.Quotas, root)
	for _, q := range found {
		quotas = append(quotas, QuotaUsage{Scope: q.Scope, Records: q.Records, Quota: Quota(q.Quota)})
	}
	return quotas, err
}
