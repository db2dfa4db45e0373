package owner

import (
	"context"
	"testing"
	"time"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

// sized is a store that claims a size.
type sized struct {
	store.Backend
	bytes int64
}

func (s sized) Backlog(ctx context.Context) (store.Backlog, error) {
	b, err := s.Backend.(store.Batcher).Backlog(ctx)
	b.Bytes = s.bytes
	return b, err
}

func TestAnOpenStoreDeletesAtOnceAndPurgesAfterItsWait(t *testing.T) {
	ctx := t.Context()
	backend, err := storage.Folder(t.TempDir(), storage.Options{}).Open(ctx, store.OpenOptions{Initial: &store.Settings{}})
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	expiry := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	err = backend.Update(ctx, "s", func(store.Reader) (*store.Changes, error) {
		r := &record.Record{ID: record.NewID(), Seq: 1, Kind: record.Message, Text: "brief", Until: record.Never, Expires: expiry.UnixMicro()}
		return &store.Changes{Seq: 1, Put: []*record.Record{r}}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, round := range []struct {
		after   time.Duration
		records int
		since   int64
	}{
		{-time.Minute, 1, expiry.UnixMicro()},
		{time.Minute, 0, expiry.UnixMicro()},
		{38 * time.Minute, 0, expiry.UnixMicro()},
		{40 * time.Minute, 0, record.Never},
	} {
		o := &Owner{backend: sized{backend, 10 << 20}, options: Options{Clock: func() time.Time { return expiry.Add(round.after) }}}
		if err := o.tidy(ctx); err != nil {
			t.Fatal(err)
		}
		scopes, _ := backend.Scopes(ctx, "")
		if b, err := o.backlog(ctx); err != nil || b.Since != round.since || scopes[0].Records != round.records {
			t.Errorf("after %v: %+v, %+v, %v", round.after, b, scopes, err)
		}
	}
}
