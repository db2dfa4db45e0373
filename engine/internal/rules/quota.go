package rules

import (
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// A quota refuses only a commit that adds records, and erasures run under none. So a scope
// that is over its quota can always be brought back under it.

// Allowance is one quota that covers the scope of a transaction.
type Allowance struct {
	Scope string // that has the quota: the transaction's own, or one above it
	store.Quota
	// Elsewhere counts the records of the other scopes that the quota covers.
	Elsewhere int
}

// Limit puts the transaction under quotas.
func (t *Txn) Limit(allowances []Allowance) { t.allowances = allowances }

// CheckQuotas refuses the transaction as it stands if a quota does not allow it.
func (t *Txn) CheckQuotas() error {
	if len(t.allowances) == 0 || !t.Changed() {
		return nil
	}
	for _, r := range t.added {
		if err := t.checkSize(r); err != nil {
			return err
		}
	}
	deleted := len(t.changes.Delete) + len(t.changes.Switch.Delete) + len(t.changes.Switch.Move)
	if growth := len(t.added) - deleted; growth > 0 {
		return t.checkRoom(growth)
	}
	return nil
}

// refuseByQuota lets a batch fill the room that is left, and fail only from there on. A
// draft that finds nothing added before it is let through, since it may be a duplicate,
// which needs no room. CheckQuotas has the last word.
func (t *Txn) refuseByQuota(r *record.Record) error {
	if len(t.allowances) == 0 {
		return nil
	}
	if err := t.checkSize(r); err != nil {
		return err
	}
	if len(t.added) > 0 {
		return t.checkRoom(len(t.added) + 1)
	}
	return nil
}

func (t *Txn) checkSize(r *record.Record) error {
	for _, a := range t.allowances {
		// A document's head is the engine's own bookkeeping.
		if size := int64(r.ContentSize()); a.MaxRecordBytes > 0 && size > a.MaxRecordBytes && r.Kind != record.Document {
			return overQuota("the memory has %d bytes, and the quota of scope %s allows %d in one; shorten or split it", size, a.Scope, a.MaxRecordBytes)
		}
	}
	return nil
}

func (t *Txn) checkRoom(growth int) error {
	for _, a := range t.allowances {
		if a.MaxRecords > 0 && a.Elsewhere+t.Head().Records+growth > a.MaxRecords {
			return overQuota("this would pass the quota of %d records for scope %s and those below it, so it was not stored; erasing makes room, and forgetting does not",
				a.MaxRecords, a.Scope)
		}
	}
	return nil
}

func overQuota(format string, args ...any) error {
	return fault.Advise(fault.New(fault.ErrQuota, format, args...), fault.RaiseQuota)
}
