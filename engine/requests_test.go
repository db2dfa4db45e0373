package engine_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/rpc"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage"
)

// tap makes every call go as JSON, as between two processes, and notes it.
type tap struct {
	rpc.Link
	ops     []string
	vectors bool
	edit    func(*rpc.Request)
}

func (t *tap) Local() rpc.Handler { return nil }

func (t *tap) Handle(ctx context.Context, req rpc.Request) (json.RawMessage, error) {
	if t.edit != nil {
		t.edit(&req)
	}
	reply, err := t.Link.Handle(ctx, req)
	t.ops = append(t.ops, req.Op)
	both := slices.Concat(req.Body, reply)
	t.vectors = t.vectors || bytes.Contains(both, []byte(`"windows"`)) || bytes.Contains(both, []byte(`"vector":[`))
	return reply, err
}

func openTapped(t *testing.T, opener store.Opener, o engine.Options) (*engine.Engine, *tap) {
	link := &tap{}
	e, err := engine.OpenStore(t.Context(), rpc.Shared{Opener: opener, Join: func(ctx context.Context, own rpc.Own) (_ rpc.Link, err error) {
		link.Link, err = own(ctx, opener)
		return link, err
	}}, o)
	check(t, err)
	t.Cleanup(func() { check(t, e.Close()) })
	return e, link
}

func needModels(t *testing.T) {
	t.Helper()
	for _, name := range []string{local.DefaultEmbedder, local.DefaultReranker} {
		testenv.Need(t, "the model "+name, local.Present(name, local.Options{}))
	}
}

func TestWithALocalModelEachCallIsOneRequest(t *testing.T) {
	needModels(t)
	ctx := t.Context()
	e, link := openTapped(t, storage.Folder(t.TempDir(), storage.Options{}), engine.Options{})
	ana := scopeOf(t, e, "ana")
	link.ops = nil

	for _, text := range []string{"I live in Moscow", "I moved to Tbilisi"} {
		_, err := ana.Remember(ctx, engine.Entry{Text: text})
		check(t, err)
	}
	hits, err := ana.Recall(ctx, engine.Query{Text: "where do I live?", Budget: 500})
	check(t, err)
	block, err := ana.Context(ctx, engine.ContextQuery{Query: engine.Query{Text: "where do I live?", Budget: 100}})
	check(t, err)
	_, err = ana.Summarize(ctx, engine.Listing{}, engine.Aggregate{GroupBy: "kind"})
	check(t, err)
	_, err = ana.Changes(ctx, engine.Query{Text: "home"})
	check(t, err)

	if want := []string{"remember", "remember", "recall", "context", "summarize", "changes"}; !slices.Equal(link.ops, want) || link.vectors {
		t.Errorf("the requests were %v, want %v; vectors travelled: %v", link.ops, want, link.vectors)
	}
	if len(hits) == 0 || !strings.Contains(block.Text, "Tbilisi") {
		t.Errorf("got %+v and %+v", hits, block)
	}
}

func TestAnOwnerRefusesAFilterThatItDoesNotKnow(t *testing.T) {
	e, link := openTapped(t, storage.Folder(t.TempDir(), storage.Options{}), engine.Options{Model: engine.NoModel})
	ana := scopeOf(t, e, "ana")
	fill(t, ana, 3)
	link.edit = func(req *rpc.Request) { req.Body = bytes.Replace(req.Body, []byte(`"tags"`), []byte(`"colours"`), 1) }
	err := erase(ana, engine.Erasure{Filter: &engine.Filter{Tags: []string{"x"}}})
	if !errors.Is(err, engine.ErrVersion) || total(t, ana) != 3 {
		t.Errorf("got %v, and %d memories are left", err, total(t, ana))
	}
}

func TestACallerFollowsTheStoreToAModelThatItRuns(t *testing.T) {
	ctx := t.Context()
	mover, link := openTapped(t, storage.Folder(t.TempDir(), storage.Options{}), engine.Options{Model: engine.NoModel})
	fill(t, scopeOf(t, mover, "ana"), 1)
	other, err := engine.OpenStore(ctx, rpc.Shared{Join: func(context.Context, rpc.Own) (rpc.Link, error) { return link, nil }}, engine.Options{})
	check(t, err)
	_, err = mover.Reembed(ctx, engine.ReembedOptions{Embedder: &testenv.Embedder{}})
	check(t, err)

	ana := scopeOf(t, other, "ana")
	if _, err := ana.Remember(ctx, engine.Entry{Text: "no vector for this"}); !errors.Is(err, engine.ErrUnavailable) {
		t.Errorf("a write with no way to embed it gave %v", err)
	}
	if hits, err := ana.Recall(ctx, engine.Query{Text: "ordinary", Mode: engine.ModeKeyword}); err != nil || len(hits) != 1 {
		t.Errorf("got %v, %v", hits, err)
	}
}

// watched is a backend whose views count the records that they scan, or panic.
type watched struct {
	store.Backend
	opener  store.Opener
	scanned int
	panics  bool
}

type watchedReader struct {
	store.Reader
	backend *watched
}

func (w *watched) Open(ctx context.Context, o store.OpenOptions) (_ store.Backend, err error) {
	w.Backend, err = w.opener.Open(ctx, o)
	return w, err
}

func (w *watched) View(ctx context.Context, scopes []string, read func(store.Reader) error) error {
	return w.Backend.View(ctx, scopes, func(r store.Reader) error { return read(watchedReader{r, w}) })
}

func (w *watched) Update(ctx context.Context, scope string, write func(store.Reader) (*store.Changes, error)) error {
	return w.Backend.Update(ctx, scope, func(r store.Reader) (*store.Changes, error) { return write(watchedReader{r, w}) })
}

func (r watchedReader) Head() store.Head {
	if r.backend.panics {
		panic("a bug")
	}
	return r.Reader.Head()
}

func (r watchedReader) Scan(f *store.Filter, p store.Page) ([]*record.Record, error) {
	records, err := r.Reader.Scan(f, p)
	r.backend.scanned += len(records)
	return records, err
}

func openWatched(t *testing.T) (*engine.Scope, *watched) {
	backend := &watched{opener: storage.Folder(t.TempDir(), storage.Options{})}
	e, _ := openTapped(t, backend, engine.Options{Model: engine.NoModel})
	return scopeOf(t, e, "ana"), backend
}

func TestACountReadsNoRecord(t *testing.T) {
	ana, backend := openWatched(t)
	fill(t, ana, 50)
	summary, err := ana.Summarize(t.Context(), engine.Listing{}, engine.Aggregate{})
	if err != nil || summary.Count != 50 || backend.scanned != 0 {
		t.Errorf("got %+v, %v, by reading %d records", summary, err, backend.scanned)
	}
}

func TestAPanicKeepsItsStackAndHoldsNoLock(t *testing.T) {
	ana, backend := openWatched(t)
	fill(t, ana, 1)
	backend.panics = true
	_, readErr := ana.Count(t.Context(), engine.Filter{})
	_, writeErr := ana.Remember(t.Context(), engine.Entry{Text: "lost"})
	for _, err := range []error{readErr, writeErr} {
		if err == nil || !strings.Contains(err.Error(), "a bug") || !strings.Contains(err.Error(), "watchedReader.Head") {
			t.Errorf("got %v", err)
		}
	}
	backend.panics = false
	fill(t, ana, 1)
	if n := total(t, ana); n != 2 {
		t.Errorf("there are %d memories", n)
	}
}
