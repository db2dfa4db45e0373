package rank

import (
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/oklog/ulid/v2"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/window"
	"github.com/memstone/memstone/storage"
)

// now is a Wednesday.
var now = time.Date(2024, 3, 13, 12, 0, 0, 0, time.UTC)

type model interface {
	embed.Embedder
	embed.TokenCounter
}

// shelf is a real store with one scope.
type shelf struct {
	testing.TB
	backend store.Backend
	model   model
	seq     uint64
}

func newShelf(t testing.TB, m model) *shelf {
	t.Helper()
	settings := &store.Settings{Secret: make([]byte, 32), Analyzer: terms.Version, Space: store.Space{Model: m.Model(), Generation: 1}}
	backend, err := store.On(vfs.NewMem(), storage.Folder("store", storage.Options{})).Open(t.Context(), store.OpenOptions{Initial: settings, Warn: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { backend.Close() })
	return &shelf{TB: t, backend: backend, model: m}
}

func (s *shelf) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func memory(kind, text string, at time.Time) *record.Record {
	return &record.Record{
		ID: ulid.Make(), Kind: kind, Text: text, Source: record.User,
		At: at.UnixMicro(), Confirmed: at.UnixMicro(), Until: record.Never, Expires: record.Never,
	}
}

func turn(session, speaker, text string, at time.Time) *record.Record {
	r := memory(record.Message, text, at)
	r.Session, r.Speaker = session, speaker
	return r
}

func (s *shelf) put(records ...*record.Record) {
	s.Helper()
	changes := &store.Changes{Put: records}
	for _, r := range records {
		s.seq++
		r.Seq, r.Version, changes.Seq = s.seq, s.seq, s.seq
		windows, err := s.model.Embed(s.Context(), embed.Passage, window.Split(r.Searchable(), s.model.Model().Window, s.model.CountTokens))
		s.check(err)
		for _, w := range windows {
			normalize(w)
		}
		changes.Vectors = append(changes.Vectors, store.Vectors{ID: r.ID, Generation: 1, Windows: windows})
	}
	s.check(s.backend.Update(s.Context(), "s", func(store.Reader) (*store.Changes, error) { return changes, nil }))
}

// request returns the default request for a query.
func (s *shelf) request(text string, at time.Time) Request {
	s.Helper()
	vectors, err := s.model.Embed(s.Context(), embed.Query, []string{text})
	s.check(err)
	vector := slices.Clone(vectors[0])
	normalize(vector)
	moment := record.Moment{Valid: at.UnixMicro(), Clock: at.UnixMicro()}
	return Request{Text: text, Vector: vector, K: 10, Now: at, Decay: DefaultDecay, Filter: store.Filter{Moment: moment}}
}

func (s *shelf) rank(req Request) (res *Result) {
	s.Helper()
	s.check(s.backend.View(s.Context(), []string{"s"}, func(r store.Reader) (err error) {
		res, err = Rank(r, req)
		return err
	}))
	return res
}
