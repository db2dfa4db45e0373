package postgres

import (
	"context"

	"github.com/memstone/memstone/internal/record"
)

// byScope runs a query for scopes' numbers and slots, and groups their ids by name.
func (d *db) byScope(ctx context.Context, slots string, arg any) (found map[string][]record.ID, err error) {
	var name string
	var id uuid
	err = d.send(ctx, func(b *batch) {
		found = map[string][]record.ID{}
		b.exec(planning)
		b.rows(`SELECT (SELECT name FROM mem.scopes s WHERE s.scope = c.scope), r.id FROM (`+slots+` OFFSET 0) c,
			LATERAL (SELECT id FROM mem.records r WHERE r.scope = c.scope AND r.slot = c.slot OFFSET 0) r ORDER BY r.id`,
			[]any{arg}, []any{&name, &id}, func() { found[name] = append(found[name], id) })
	})
	return found, err
}

func (d *db) Locate(ctx context.Context, ids []record.ID) (map[string][]record.ID, error) {
	return d.byScope(ctx, `SELECT scope, slot FROM mem.records WHERE id = ANY ($1)`, uuids(ids))
}

func (d *db) Derived(ctx context.Context, ids []record.ID) (map[string][]record.ID, error) {
	return d.byScope(ctx, `SELECT scope, slot FROM mem.entries WHERE origins && $1::uuid[]`, uuids(ids))
}

func (d *db) Expired(ctx context.Context, now int64) (map[string][]record.ID, error) {
	return d.byScope(ctx, `
		SELECT scope, slot FROM mem.entries WHERE expires < 9223372036854775807 AND expires <= $1
		UNION
		SELECT s.scope, e.slot FROM mem.scopes s, LATERAL (
			SELECT slot FROM mem.entries e WHERE e.scope = s.scope AND e.runes >= 0 AND e.recorded <= $1 - s.retention OFFSET 0) e
		WHERE s.retention > 0`, now)
}
