package rank_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage"
)

// These tests ask as a user does: through the engine, with the default model.

var christmas = time.Date(2025, 12, 25, 18, 0, 0, 0, time.UTC)

func openEngine(t *testing.T, model embed.Embedder) *engine.Engine {
	t.Helper()
	options := engine.Options{Embedder: model, DisableJudge: true, Clock: func() time.Time { return christmas }}
	e, err := engine.OpenStore(t.Context(), store.On(vfs.NewMem(), storage.Folder("store", storage.Options{})), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

// user has a scope of their own.
type user struct {
	*testing.T
	scope *engine.Scope
}

func newUser(t *testing.T, e *engine.Engine) user {
	t.Helper()
	scope, err := e.Scope(t.Name())
	if err != nil {
		t.Fatal(err)
	}
	return user{t, scope}
}

func (u user) remember(entries ...engine.Entry) {
	u.Helper()
	if _, err := u.scope.RememberBatch(u.Context(), entries); err != nil {
		u.Fatal(err)
	}
}

func (u user) ingest(folder string) {
	u.Helper()
	summary, err := ingest.Paths(u.Context(), u.scope, []string{filepath.Join("testdata", folder)}, ingest.Options{})
	if err != nil || len(summary.Failed) > 0 {
		u.Fatalf("%v, %v", err, summary.Failed)
	}
}

// finds requires that the first n hits hold want, in their text or their document's name.
func (u user) finds(q engine.Query, n int, want string) {
	u.Helper()
	q.Explain = true
	hits, err := u.scope.Recall(u.Context(), q)
	if err != nil || len(hits) < n {
		u.Fatalf("%q: %d hits, %v", q.Text, len(hits), err)
	}
	for _, h := range hits[:n] {
		if strings.Contains(h.Text, want) || filepath.Base(h.Document) == want {
			continue
		}
		u.Errorf("%q: the first %d should hold %q", q.Text, n, want)
		for _, h := range hits {
			u.Logf("%5.2f %.50q %+.2f", h.Score, h.Text, *h.Explanation)
		}
		return
	}
}

func (u user) findsFirst(query, want string) {
	u.Helper()
	u.finds(engine.Query{Text: query}, 1, want)
}

func fact(text string) engine.Entry { return engine.Entry{Text: text} }
func note(text string) engine.Entry { return engine.Entry{Kind: engine.KindNote, Text: text} }

func said(speaker, text string) engine.Entry {
	return engine.Entry{Kind: engine.KindMessage, Speaker: speaker, Session: "chat", Text: text}
}

var everydayCases = map[string]func(user){
	"whose fact": func(u user) {
		u.remember(fact("I moved to Tbilisi"), fact("My sister lives in Berlin"), fact("I like live jazz concerts"))
		u.findsFirst("where do I live?", "Tbilisi")
		u.findsFirst("where does my sister live?", "Berlin")
	},
	"a match outranks a kind": func(u user) {
		u.remember(fact("I moved to Tbilisi"), said("", "My salary is 48k"))
		u.findsFirst("salary", "48k")
	},
	"rows that match outrank prose": func(u user) {
		u.ingest("tbilisi")
		u.finds(engine.Query{Text: "what did I spend money on in Tbilisi?"}, 5, "TBILISI")
		u.finds(engine.Query{Text: "на что я тратил деньги в Тбилиси?"}, 5, "TBILISI")
		u.findsFirst("what is the fee for taking out cash?", "card-terms.md")
	},
	"rows of sentences do not": func(u user) {
		u.ingest("manual")
		u.findsFirst("will the house be safe from the cold while we are away?", "from freezing")
		u.findsFirst("what does the red light mean?", "pressure")
	},
	"titles and front matter": func(u user) {
		u.ingest("vault")
		u.findsFirst("Dune", "Dune.md")
		u.findsFirst("Giorgi", "Landlord.md")
		u.findsFirst("owner of the flat", "Landlord.md")
		u.findsFirst("landlord", "Landlord.md")
		tagged, err := u.scope.List(u.Context(), engine.Listing{Filter: engine.Filter{Tags: []string{"rent"}}})
		if err != nil || len(tagged) != 1 || filepath.Base(tagged[0].Document) != "Landlord.md" {
			u.Errorf("the tag is on %+v, %v", tagged, err)
		}
	},
	"three notes in two languages": func(u user) {
		u.remember(
			note("The front brake pads are worn and need replacing before winter."),
			note("Simmer the lentils with onion and cumin for twenty minutes."),
			note("Записаться к стоматологу на четверг, болит зуб."),
		)
		u.findsFirst("рецепт ужина", "lentils")
	},
	"today is not yesterday": func(u user) {
		for _, kind := range []engine.Kind{engine.KindFact, engine.KindMessage} {
			u.remember(
				engine.Entry{Kind: kind, Text: "We ate fish", At: christmas.AddDate(0, 0, -1)},
				engine.Entry{Kind: kind, Text: "We ate soup", At: christmas.Add(-time.Hour)},
			)
			only := engine.Filter{Kinds: []engine.Kind{kind}}
			u.finds(engine.Query{Text: "what did we eat yesterday?", Filter: only}, 1, "fish")
			u.finds(engine.Query{Text: "что мы ели вчера?", Filter: only}, 1, "fish")
			u.finds(engine.Query{Text: "what did we eat today?", Filter: only}, 1, "soup")
		}
	},
	"a stale tomorrow": func(u user) {
		u.remember(
			engine.Entry{Text: "The plumber comes tomorrow", At: engine.Date(2025, 3, 10)},
			engine.Entry{Text: "The electrician is booked for 26 December", At: engine.Date(2025, 10, 20)},
		)
		u.findsFirst("what is happening tomorrow?", "electrician")
		u.findsFirst("who came on 11 March?", "plumber")
	},
	"parts of identifiers": func(u user) {
		u.remember(fact("refreshAccessToken must hold the lock"), fact("The build takes four minutes"))
		u.finds(engine.Query{Text: "access token", Mode: engine.ModeKeyword}, 1, "refreshAccessToken")
	},
	"who I and you are": func(u user) {
		u.remember(
			said("user", "My bread oven only goes up to 220 degrees. Will that do?"),
			said("assistant", "An oven that goes up to 220 degrees will do for bread. I suggest heating a cast-iron pot in the oven "+
				"for half an hour first, since a hot pot makes up for a cooler oven. Bake the bread for ten minutes longer."),
		)
		u.findsFirst("how hot does my oven go?", "My bread oven")
		u.findsFirst("what did you suggest for my oven?", "cast-iron")
	},
}

func TestEverydayCases(t *testing.T) {
	if testing.Short() {
		t.Skip("runs a real model")
	}
	model, err := local.Open(t.Context(), "", local.Options{})
	testenv.Need(t, "the default model", err)
	t.Cleanup(func() { _ = model.Close() })
	e := openEngine(t, model)
	for name, run := range everydayCases {
		t.Run(name, func(t *testing.T) { run(newUser(t, e)) })
	}
}
