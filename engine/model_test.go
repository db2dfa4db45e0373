package engine_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage"
)

// version is the plain model of a keyed fact. Times are days; today is day 5.
type version struct {
	id, scope, key, text string
	at, until            int
	forgotten            bool
}

func day(n int) time.Time { return time.Date(2026, 1, 1+n, 0, 0, 0, 0, time.UTC) }

// machine runs the engine beside a list of versions in the order written.
type machine struct {
	disk     vfs.FS
	e        *engine.Engine
	versions []*version
}

var modelScopes = []string{"a", "a/b", "ab"}

func must(t *rapid.T, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func (m *machine) scope(t *rapid.T, path string) *engine.Scope {
	s, err := m.e.Scope(path)
	must(t, err)
	return s
}

func (m *machine) reopen(t *rapid.T) {
	if m.e != nil {
		must(t, m.e.Close())
	}
	// A budget of one byte unloads each scope as soon as another is used.
	budget := rapid.SampledFrom([]int64{0, 1}).Draw(t, "budget")
	var err error
	m.e, err = engine.OpenStore(t.Context(), store.On(m.disk, storage.Folder("store", storage.Options{MemoryBudget: budget})),
		engine.Options{Embedder: &testenv.Embedder{Width: 8}, Clock: func() time.Time { return day(5) }})
	must(t, err)
}

func (m *machine) remember(t *rapid.T) {
	v := &version{
		scope: rapid.SampledFrom(modelScopes).Draw(t, "scope"), key: rapid.SampledFrom([]string{"k", "l"}).Draw(t, "key"),
		text: rapid.SampledFrom([]string{"red", "green", "blue"}).Draw(t, "text"), at: rapid.IntRange(0, 8).Draw(t, "at"), until: math.MaxInt,
	}
	got, err := m.scope(t, v.scope).Remember(t.Context(), engine.Entry{Text: v.text, Key: v.key, At: day(v.at)})
	must(t, err)
	rivals := slices.DeleteFunc(slices.Clone(m.versions), func(o *version) bool { return o.scope != v.scope || o.key != v.key })
	if i := slices.IndexFunc(rivals, func(o *version) bool { return o.validAt(v.at) && o.text == v.text }); i >= 0 {
		if got.Action != engine.Duplicate || got.ID != rivals[i].id {
			t.Fatalf("got %+v, want a duplicate of %+v", got, rivals[i])
		}
		return
	}
	for _, o := range rivals {
		if o.validAt(v.at) {
			o.until = v.at
		} else if o.at > v.at && !o.forgotten {
			v.until = min(v.until, o.at)
		}
	}
	v.id, m.versions = got.ID, append(m.versions, v)
}

func (v *version) validAt(at int) bool { return !v.forgotten && v.at <= at && at < v.until }

// onOne applies an action to a stored version through some scope, and returns the version
// if that was its own.
func (m *machine) onOne(t *rapid.T, act func(*engine.Scope, string) error) *version {
	if len(m.versions) == 0 {
		t.Skip("nothing is stored")
	}
	v := m.versions[rapid.IntRange(0, len(m.versions)-1).Draw(t, "which")]
	through := rapid.SampledFrom(append([]string{v.scope, v.scope}, modelScopes...)).Draw(t, "through")
	err := act(m.scope(t, through), v.id)
	if through == v.scope {
		must(t, err)
		return v
	}
	if !errors.Is(err, engine.ErrNotFound) {
		t.Fatalf("%s reached into %s: %v", through, v.scope, err)
	}
	return nil
}

func (m *machine) forget(t *rapid.T) {
	if v := m.onOne(t, func(s *engine.Scope, id string) error { return s.Forget(t.Context(), id) }); v != nil {
		v.forgotten = true
	}
}

func (m *machine) eraseVersion(t *rapid.T) {
	v := m.onOne(t, func(s *engine.Scope, id string) error { return erase(s, engine.Erasure{IDs: []string{id}, Only: true}) })
	m.versions = slices.DeleteFunc(m.versions, func(o *version) bool { return o == v })
}

// eraseChain must take every version under the key, however they arrived.
func (m *machine) eraseChain(t *rapid.T) {
	v := m.onOne(t, func(s *engine.Scope, id string) error { return erase(s, engine.Erasure{IDs: []string{id}}) })
	m.versions = slices.DeleteFunc(m.versions, func(o *version) bool { return v != nil && o.scope == v.scope && o.key == v.key })
}

func (m *machine) eraseScope(t *rapid.T) {
	must(t, erase(m.scope(t, "a"), engine.Erasure{All: true, Recursive: true}))
	m.versions = slices.DeleteFunc(m.versions, func(o *version) bool { return o.scope != "ab" })
}

func (m *machine) compare(t *rapid.T) {
	for _, path := range modelScopes {
		for at := range 9 {
			var want, got []string
			for _, v := range m.versions {
				if v.scope == path && v.validAt(at) {
					want = append(want, v.id)
				}
			}
			hits, err := m.scope(t, path).Recall(t.Context(), engine.Query{Text: "red", Filter: engine.Filter{AsOf: day(at)}})
			must(t, err)
			for _, h := range hits {
				got = append(got, h.ID)
			}
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Fatalf("in %s on day %d: got %v, want %v", path, at, got, want)
			}
		}
	}
}

func TestAgainstAPlainModel(t *testing.T) {
	testenv.Rapid(t, 40)
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{disk: vfs.NewMem()}
		m.reopen(t)
		defer func() { must(t, m.e.Close()) }()
		actions := map[string]func(*rapid.T){
			"": m.compare, "forget": m.forget, "reopen": m.reopen, "erase version": m.eraseVersion, "erase chain": m.eraseChain, "erase scope": m.eraseScope,
		}
		for i := range 10 {
			actions[fmt.Sprint("add ", i)] = m.remember
		}
		t.Repeat(actions)
		if problems, err := m.e.Check(t.Context()); len(problems) > 0 || err != nil {
			t.Fatal(problems, err)
		}
	})
}
