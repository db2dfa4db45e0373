package postgres

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/memstone/memstone/internal/store"
)

// markErased asks the next Purge, in any process, to vacuum.
func (b *batch) markErased(s *scope) { b.exec(`INSERT INTO mem.purges (scope) VALUES ($1)`, s.number) }

func (b *batch) clear(s *scope, tables []string) {
	for _, table := range tables {
		b.exec(`DELETE FROM mem.`+table+` WHERE scope = $1`, s.number)
	}
}

func (d *db) DropScope(ctx context.Context, name string) error {
	return d.writing(ctx, name, func(r *reader) error {
		if len(r.scopes) == 0 {
			return nil
		}
		return r.commit(func(b *batch) {
			b.clear(r.scopes[0], scopeTables)
			b.markErased(r.scopes[0])
		})
	})
}

// Purge vacuums, which takes erased rows out of the tables and indexes unless an
// older transaction can still see them. It does not overwrite the space they leave.
// Truncating is left out because it locks readers out.
func (d *db) Purge(ctx context.Context) error {
	var marks []int64
	return d.transact(ctx, func(b *batch) { b.row(`SELECT ARRAY(SELECT mark FROM mem.purges)`, nil, &marks) }, func(t *session) error {
		if len(marks) == 0 {
			return nil
		}
		if !d.NoVacuum {
			// VACUUM cannot share a batch, which is a transaction.
			vacuum := `VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) mem.` + strings.Join(scopeTables, ", mem.")
			if _, err := t.conn.Exec(ctx, d.names.Replace(vacuum)); err != nil {
				return d.classify(ctx, err)
			}
		}
		return t.send(func(b *batch) { b.exec(`DELETE FROM mem.purges WHERE mark = ANY ($1)`, marks) })
	})
}

func (d *db) LogErasure(ctx context.Context, e store.Erasure) error {
	entry, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return d.transact(ctx, (*batch).beginWriting, func(t *session) error {
		return t.commit(func(b *batch) {
			b.exec(`INSERT INTO mem.erasures (id, done, entry) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET done = $2, entry = $3`,
				uuid(e.ID), e.Done, entry)
		})
	})
}

func (d *db) Erasures(ctx context.Context, pendingOnly bool) ([]store.Erasure, error) {
	which := `true`
	if pendingOnly {
		which = `NOT done`
	}
	var entries []string
	err := d.send(ctx, func(b *batch) {
		b.row(`SELECT ARRAY(SELECT entry::text FROM mem.erasures WHERE `+which+` ORDER BY id)`, nil, &entries)
	})
	if err != nil {
		return nil, err
	}
	log := make([]store.Erasure, len(entries))
	for i, entry := range entries {
		if err := json.Unmarshal([]byte(entry), &log[i]); err != nil {
			return nil, damaged("its erasure log: %w", err)
		}
	}
	return log, nil
}
