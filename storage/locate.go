package storage

import (
	"context"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// byScope runs find, which reports ids under scope numbers, and groups them by name.
func (d *db) byScope(ctx context.Context, find func(add func(number uint32, id record.ID)) error) (map[string][]record.ID, error) {
	named := map[string][]record.ID{}
	return named, d.open(ctx, func() error {
		found := map[uint32][]record.ID{}
		if err := find(func(number uint32, id record.ID) { found[number] = append(found[number], id) }); err != nil {
			return err
		}
		for number, ids := range found {
			h, err := d.readHead(number)
			if err != nil {
				return err
			}
			if h.Name != "" {
				named[h.Name] = ids
			}
		}
		return nil
	})
}

func (d *db) Locate(ctx context.Context, ids []record.ID) (map[string][]record.ID, error) {
	return d.byScope(ctx, func(add func(uint32, record.ID)) error {
		for _, id := range ids {
			number, _, err := d.numbers(keyOf(idPrefix).id(id))
			if err != nil {
				return err
			}
			if number != 0 {
				add(number, id)
			}
		}
		return nil
	})
}

func (d *db) Derived(ctx context.Context, ids []record.ID) (map[string][]record.ID, error) {
	return d.byScope(ctx, func(add func(uint32, record.ID)) error {
		seen := map[record.ID]bool{}
		for _, origin := range ids {
			err := d.walk(keyOf(originPrefix).id(origin), func(rest, number []byte) error {
				if id := record.ID(rest); !seen[id] {
					seen[id] = true
					add(be.Uint32(number), id)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *db) Expired(ctx context.Context, now int64) (map[string][]record.ID, error) {
	return d.byScope(ctx, func(add func(uint32, record.ID)) error {
		seen := map[record.ID]bool{}
		once := func(number uint32, id record.ID) {
			if !seen[id] {
				seen[id] = true
				add(number, id)
			}
		}
		err := d.walk(keyOf(retainPrefix), func(number, _ []byte) error {
			return d.pastRetention(ctx, be.Uint32(number), now, once)
		})
		if err != nil {
			return err
		}
		err = d.walk(keyOf(expiryPrefix), func(rest, number []byte) error {
			if be.Uint64(rest) > ordered(now) {
				return errStop
			}
			once(be.Uint32(number), record.ID(rest[8:]))
			return nil
		})
		if err != nil {
			return err
		}
		return d.dropOldReceipts()
	})
}

func (d *db) pastRetention(ctx context.Context, number uint32, now int64, add func(uint32, record.ID)) error {
	h, err := d.readHead(number)
	if err != nil || h.Name == "" || h.Records == 0 || h.Oldest+h.Retention > now {
		return err
	}
	return d.withWriter(ctx, h.Name, func(s *scope) error {
		expired := s.catalog.Expired(now)
		if len(expired) == 0 && d.readOnly == nil {
			return d.refreshOldest(s)
		}
		for _, slot := range expired {
			r, err := d.readRecord(s, slot)
			if err != nil {
				return err
			}
			if r != nil {
				add(number, r.ID)
			}
		}
		return nil
	})
}

// dropOldReceipts relies on a request id starting with a ULID, which starts with
// its time.
func (d *db) dropOldReceipts() error {
	if d.readOnly != nil {
		return nil
	}
	var cutoff ulid.ULID
	if err := cutoff.SetTime(ulid.Timestamp(time.Now().Add(-24 * time.Hour))); err != nil {
		return err
	}
	return d.walk(keyOf(replyPrefix), func(request, _ []byte) error {
		if string(request) < cutoff.String() {
			b := d.newBatch()
			_ = b.DeleteRange(keyOf(replyPrefix), replyKey(cutoff.String()), nil)
			if err := d.commit(b); err != nil {
				return err
			}
		}
		return errStop
	})
}

// Backlog implements store.Batcher. It loads no scope.
func (d *db) Backlog(ctx context.Context) (store.Backlog, error) {
	backlog := store.Backlog{Since: record.Never, ReadOnly: d.readOnly != nil}
	err := d.open(ctx, func() error {
		if backlog.ReadOnly || d.firstDamage() != nil {
			return nil
		}
		var err error
		if backlog.Since, err = d.earliestDeadline(); err != nil || backlog.Since == record.Never {
			return err
		}
		backlog.Bytes, err = d.sizeOnDisk()
		return err
	})
	return backlog, err
}

// earliestDeadline looks at the records that await a purge, that expire, and that are
// under a retention period.
func (d *db) earliestDeadline() (int64, error) {
	earliest := int64(record.Never)
	marks, err := d.readMarks()
	if err != nil {
		return 0, err
	}
	for _, mark := range marks {
		earliest = min(earliest, mark.since)
	}
	err = d.walk(keyOf(expiryPrefix), func(rest, _ []byte) error {
		earliest = min(earliest, timeOf(be.Uint64(rest)))
		return errStop
	})
	if err != nil {
		return 0, err
	}
	err = d.walk(keyOf(retainPrefix), func(number, _ []byte) error {
		h, err := d.readHead(be.Uint32(number))
		if h.Records > 0 && h.Oldest != record.Never {
			earliest = min(earliest, record.Deadline(record.Never, h.Oldest, h.Retention))
		}
		return err
	})
	return earliest, err
}
