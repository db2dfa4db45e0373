package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/browser"
	"github.com/memstone/memstone/internal/testkit/llmtest"
	"github.com/memstone/memstone/internal/testkit/pgtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage"
	"github.com/memstone/memstone/storage/postgres"
)

func TestMain(m *testing.M) {
	code := m.Run()
	pgtest.StopShared()
	os.Exit(code)
}

// scenario is something that a person does on the page, with a store of its own.
type scenario struct {
	name string
	run  func(*visit)
}

func onPebble(t *testing.T) storage.Store { return storage.Folder(t.TempDir(), storage.Options{}) }

func onPostgreSQL(t *testing.T) storage.Store {
	store, err := postgres.New(pgtest.Shared(t).Database(t), postgres.Options{})
	check(t, err)
	return store
}

func runScenarios(t *testing.T, b *browser.Browser, store func(*testing.T) storage.Store) {
	for _, s := range slices.Concat(destroying, keepingPlace, explaining, showing) {
		t.Run(s.name, func(t *testing.T) {
			s.run(newVisit(t, b, store(t), engine.Options{Embedder: &testenv.Embedder{}, Judge: llmtest.MoveJudge{}}))
		})
	}
}

func TestThePageInChromium(t *testing.T) {
	b := browser.Chromium(t)
	t.Run("Pebble", func(t *testing.T) { runScenarios(t, b, onPebble) })
	t.Run("PostgreSQL", func(t *testing.T) { runScenarios(t, b, onPostgreSQL) })
}

func TestThePageInFirefox(t *testing.T) { runScenarios(t, browser.Firefox(t), onPebble) }

// visit is a browser in front of a server whose requests the test can hold up or fail.
type visit struct {
	*browser.Browser
	f       *fixture
	url     string
	secret  string
	ana     *engine.Scope
	mu      sync.Mutex
	meddles map[string]func(http.ResponseWriter) bool // by a part of the request's URL
}

const storeName = "/home/ana/my memory"

func newVisit(t *testing.T, b *browser.Browser, store storage.Store, o engine.Options) *visit {
	v := &visit{Browser: b.For(t), f: newFixtureOn(t, store, o, Options{Store: storeName})}
	v.secret = v.f.token("", true)
	v.ana = v.scope("acme/ana")
	handler := NewHandler(v.f.engine, Options{Store: storeName})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if meddle := v.meddlerOf(r); meddle == nil || !meddle(w) {
			handler.ServeHTTP(w, r)
		}
	}))
	v.url = server.URL
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	v.Resize(1280, 720)
	return v
}

func (v *visit) meddlerOf(r *http.Request) func(http.ResponseWriter) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for part, meddle := range v.meddles {
		if strings.Contains(r.URL.String(), part) {
			return meddle
		}
	}
	return nil
}

// meddle puts f in front of the requests whose URL has a part, until mend is called. f says
// whether it has answered.
func (v *visit) meddle(part string, f func(http.ResponseWriter) bool) (mend func()) {
	set := func(meddles map[string]func(http.ResponseWriter) bool) {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.meddles = meddles
	}
	set(map[string]func(http.ResponseWriter) bool{part: f})
	return func() { set(nil) }
}

func (v *visit) fail(part string) (mend func()) {
	return v.meddle(part, func(w http.ResponseWriter) bool {
		writeJSON(w, http.StatusServiceUnavailable, failure{"the disk is on fire", "disk"})
		return true
	})
}

func (v *visit) hold(part string) (release func()) {
	released := make(chan struct{})
	mend := v.meddle(part, func(http.ResponseWriter) bool {
		<-released
		return false
	})
	release = sync.OnceFunc(func() {
		mend()
		close(released)
	})
	v.Cleanup(release)
	return release
}

// enter opens the page by a link, at a state such as "tab=graph".
func (v *visit) enter(state string) {
	v.Open(v.url + "/#token=" + v.secret + "&scope=acme/ana&" + state)
}

func (v *visit) scope(path string) *engine.Scope {
	s, err := v.f.engine.Scope(path)
	check(v.f.T, err)
	return s
}

// write stores an entry, given as JSON, in ana's scope and returns its id.
func (v *visit) write(entry string, args ...any) string {
	var result engine.Result
	reply := v.f.want(200, v.secret, post, "/v1/remember?scope=acme/ana", fmt.Sprintf(entry, args...))
	check(v.f.T, json.Unmarshal([]byte(reply), &result))
	return result.ID
}

func (v *visit) writeTurns(from, to int) {
	var turns []engine.Entry
	for n := from; n < to; n++ {
		turns = append(turns, engine.Entry{Kind: engine.KindMessage, Text: fmt.Sprintf("turn %d.", n)})
	}
	_, err := v.ana.RememberBatch(v.Context(), turns)
	check(v.f.T, err)
}

func (v *visit) putDocument(scope, id string, passages ...string) {
	entries := make([]string, len(passages))
	for i, text := range passages {
		entries[i] = fmt.Sprintf(`{"text": %q}`, text)
	}
	v.f.want(200, v.secret, http.MethodPut, "/v1/documents?scope="+scope, fmt.Sprintf(`{"id": %q, "passages": [%s]}`, id, strings.Join(entries, ",")))
}

// holds requires the texts of a scope's current memories, in the order written.
func (v *visit) holds(scope string, want ...string) {
	v.Helper()
	memories, err := v.scope(scope).List(v.Context(), engine.Listing{})
	check(v.f.T, err)
	var got []string
	for _, m := range memories {
		got = append(got, m.Standing())
	}
	if !slices.Equal(got, want) {
		v.Fatalf("%s holds %q, want %q", scope, got, want)
	}
}

func (v *visit) get(id string) engine.Memory {
	m, err := v.ana.Get(v.Context(), id)
	check(v.f.T, err)
	return m
}

func (v *visit) is(script, want string) {
	v.Helper()
	if got := v.Eval(script); got != want {
		v.Fatalf("%s is %s, want %s", script, got, want)
	}
}

func TestTheStoreIsNamedOnlyOnThisMachine(t *testing.T) {
	handler := NewHandler(newFixture(t, Options{}).engine, Options{Store: storeName})
	for _, c := range []struct {
		from, header string
		told         bool
	}{{"127.0.0.1:9", "Accept", true}, {"192.0.2.1:9", "Accept", false}, {"127.0.0.1:9", "X-Forwarded-For", false}} {
		r := httptest.NewRequest(get, "http://localhost:7421/store", nil)
		r.RemoteAddr = c.from
		r.Header.Set(c.header, "x")
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		if strings.Contains(w.Body.String(), storeName) != c.told {
			t.Errorf("%+v got %s", c, w.Body)
		}
	}
}
