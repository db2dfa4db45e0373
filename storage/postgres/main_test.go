package postgres_test

import (
	"errors"
	"flag"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/conformance"
	"github.com/memstone/memstone/internal/testkit/pgtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage/postgres"
)

func TestMain(m *testing.M) {
	if url := os.Getenv(writerURL); url != "" {
		runWriter(url, os.Args[1])
		return
	}
	code := m.Run()
	pgtest.StopShared()
	os.Exit(code)
}

func TestConformance(t *testing.T) {
	url, stores := database(t), 0
	conformance.Run(t, func(t *testing.T) conformance.Open {
		stores++
		options := postgres.Options{Schema: "store" + strconv.Itoa(stores), GraphFrom: *graphFrom}
		return func(o engine.Options) (*engine.Engine, error) { return tryOpen(t, url, options, o) }
	})
}

// Low enough that the suite's larger scopes go through the graph.
var graphFrom = flag.Int("graph-from", 100, "Options.GraphFrom for the conformance suite")

// database returns the URL of an empty database, which lets the test run beside others.
func database(t *testing.T, options ...string) string {
	t.Parallel()
	return pgtest.Shared(t).Database(t, options...)
}

func standIn() engine.Options {
	return engine.Options{Embedder: &testenv.Embedder{}, DisableJudge: true}
}

func tryOpen(t *testing.T, url string, p postgres.Options, o engine.Options) (*engine.Engine, error) {
	s, err := postgres.New(url, p)
	if err != nil {
		return nil, err
	}
	return engine.OpenStore(t.Context(), s, o)
}

// open opens a store for the length of the test, and returns it with its scope "ana".
func open(t *testing.T, url string, o engine.Options) (*engine.Engine, *engine.Scope) {
	t.Helper()
	e := must(tryOpen(t, url, postgres.Options{}, o))
	t.Cleanup(func() { ok(t, e.Close()) })
	return e, must(e.Scope("ana"))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fails requires an error of a class whose text has all the words, and not the password.
func fails(t *testing.T, err, class error, words ...string) {
	t.Helper()
	if !errors.Is(err, class) || strings.Contains(err.Error(), pgtest.Password) {
		t.Fatalf("got %v, want %v", err, class)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func sound(t *testing.T, e *engine.Engine) {
	t.Helper()
	if problems, err := e.Check(t.Context()); len(problems) > 0 || err != nil {
		t.Errorf("check: %v, %v", problems, err)
	}
}

// finds requires a memory to be the best hit both by keyword and by vector.
func finds(t *testing.T, s *engine.Scope, query, want string) {
	t.Helper()
	for _, mode := range []engine.Mode{engine.ModeKeyword, engine.ModeVector} {
		hits, err := s.Recall(t.Context(), engine.Query{Text: query, Mode: mode})
		if err != nil || len(hits) == 0 || hits[0].Text != want {
			t.Errorf("%s search for %q: got %v, %v; want %q", mode, query, hits, err, want)
		}
	}
}

func narrowEmbedder() *testenv.Embedder { return &testenv.Embedder{Name: "narrow", Width: 8} }
