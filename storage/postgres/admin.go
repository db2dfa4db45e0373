package postgres

import (
	"context"

	"github.com/memstone/memstone/internal/fault"
)

func (d *db) Backup(ctx context.Context, _ string) error {
	return d.open(ctx, func() error {
		return fault.Invalid("a store in PostgreSQL is not backed up into a folder; use pg_dump, or export all its scopes")
	})
}

func (d *db) Size(ctx context.Context) (size int64, err error) {
	err = d.send(ctx, func(b *batch) {
		b.row(`SELECT coalesce(sum(pg_total_relation_size(c.oid)), 0)::bigint
			FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relkind = 'r'`, []any{d.Schema}, &size)
	})
	return size, err
}
