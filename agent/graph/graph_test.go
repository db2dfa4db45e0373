package graph_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/memstone/memstone/agent/graph"
	"github.com/memstone/memstone/agent/internal/agenttest"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

var check = agenttest.Check

const sample = `{"type":"entity","name":"Ana","entityType":"person","observations":["speaks Czech","keeps <bees>"]}
{"type":"entity","name":"Acme","entityType":"company","observations":[]}
{"type":"entity","name":"Иван","entityType":"person","observations":["живёт в Тбилиси"]}
{"type":"relation","from":"Ana","to":"Acme","relationType":"works_at"}
{"type":"relation","from":"Иван","to":"Acme","relationType":"owns"}
{"type":"relation","from":"Иван","to":"Tbilisi","relationType":"lives_in"}
`

func filled(t *testing.T) (*agenttest.Store, *graph.Graph) {
	store := agenttest.Open(t)
	g := graph.New(store.In("ana"), graph.Options{})
	v, err := graph.Decode(strings.NewReader(sample))
	check(t, err)
	check(t, g.Merge(t.Context(), v))
	return store, g
}

func readAt(t *testing.T, g *graph.Graph, at time.Time) graph.View {
	t.Helper()
	v, err := g.ReadAt(t.Context(), at)
	check(t, err)
	return v
}

func read(t *testing.T, g *graph.Graph) graph.View { return readAt(t, g, time.Time{}) }

func brief(v graph.View) string {
	var words []string
	for _, e := range v.Entities {
		words = append(words, e.Name)
	}
	for _, r := range v.Relations {
		words = append(words, r.Type)
	}
	return strings.Join(words, " ")
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheFileComesBack(t *testing.T) {
	_, g := filled(t)
	check(t, g.Merge(t.Context(), read(t, g)))
	var out bytes.Buffer
	check(t, read(t, g).Encode(&out))
	equal(t, out.String(), sample)
}

func TestDecodeAsTheReferenceServerWrites(t *testing.T) {
	_, g := filled(t)
	long := strings.Repeat("word ", 20_000)
	v, err := graph.Decode(strings.NewReader("\ufeff" + `{"type":"entity","name":"Ana","entityType":"other","observations":["speaks Czech","` + long + `"],"extra":1}` +
		"\r\n\r\n" + `{"type":"comment","name":7}` + "\n" + `{"type":"Entity ","name":"Ana","observations":["rows"]}`))
	check(t, err)
	check(t, g.Merge(t.Context(), v))
	equal(t, read(t, g).Entities[0], graph.Entity{Name: "Ana", Type: "person", Observations: []string{"speaks Czech", "keeps <bees>", long, "rows"}})
	for text, want := range map[string]string{sample + "{": "line 7", `{"type":"entity"}`: "needs a name", `{"text":"a fact"}`: "not a graph's file"} {
		if _, err := graph.Decode(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAFileIsAdoptedOnce(t *testing.T) {
	g, path := graph.New(agenttest.Open(t).In("ana"), graph.Options{}), filepath.Join(t.TempDir(), "memory.jsonl")
	check(t, g.Adopt(t.Context(), path))
	check(t, os.WriteFile(path, []byte(sample), 0o600))
	check(t, g.Adopt(t.Context(), path))
	check(t, g.DeleteEntities(t.Context(), "Иван"))
	check(t, g.Adopt(t.Context(), path))
	equal(t, brief(read(t, g)), "Ana Acme works_at")
}

func TestNeighboursAndPaths(t *testing.T) {
	_, g := filled(t)
	v := read(t, g)
	equal(t, brief(v.Neighbours("Ana", 1)), "Ana Acme works_at")
	equal(t, brief(v.Neighbours("Ana", 2)), "Ana Acme Иван works_at owns")
	equal(t, brief(v.Search("ТБИЛИСИ")), "Иван owns lives_in")
	path, ok := v.Path("Tbilisi", "Ana")
	equal(t, fmt.Sprint(brief(graph.View{Relations: path}), " ", ok), "lives_in owns works_at true")
	_, ok = v.Path("Ana", "Oslo")
	equal(t, ok, false)
}

func TestObservationsAreOrdinaryMemories(t *testing.T) {
	store, g := filled(t)
	hits, err := store.In("ana").Recall(t.Context(), engine.Query{Text: "who speaks Czech?"})
	check(t, err)
	equal(t, hits[0].Text, "Ana: speaks Czech")
	_, err = store.In("ana").Edit(t.Context(), hits[0].ID, engine.Entry{Text: "Ana: speaks Welsh"})
	check(t, err)
	equal(t, read(t, g).Entities[0].Observations, []string{"keeps <bees>", "speaks Welsh"})
	equal(t, brief(read(t, graph.New(store.In("ben", engine.With("ana")), graph.Options{}))), "")
	if err := graph.New(store.In("ana", engine.AsAgent()), graph.Options{}).DeleteEntities(t.Context(), "Ana"); !errors.Is(err, engine.ErrDenied) {
		t.Errorf("an agent deleting the user's entity: %v", err)
	}
}

func TestDeletingKeepsThePastAndErasingDoesNot(t *testing.T) {
	store, g := filled(t)
	before := store.Now()
	store.NextDay()
	check(t, g.DeleteRelations(t.Context(), graph.Relation{From: "Ana", To: "Acme", Type: "works_at"}))
	equal(t, brief(read(t, g).Open("Ana")), "Ana")
	past := readAt(t, g, before).Relations[0]
	equal(t, []time.Time{past.At, past.Until}, []time.Time{before, store.Now()})

	receipt, err := g.Erase(t.Context(), "Ana")
	check(t, err)
	equal(t, receipt.Count, 4)
	equal(t, brief(readAt(t, g, before)), "Acme Иван owns lives_in")
}

func TestDerivedRelationsLastAsLongAsTheirFacts(t *testing.T) {
	store := agenttest.Open(t)
	g, before := graph.New(store.In("ana"), graph.Options{}), store.Now()
	derive := func(e engine.Entry, relation string) string {
		id := store.Put("ana", e)
		_, err := g.Derive(t.Context(), id, graph.Relation{From: "Ana", To: "Moscow", Type: relation})
		check(t, err)
		return id
	}
	derive(engine.Entry{Text: "Ana lives in Moscow", Key: "home"}, "lives_in")
	first, second := derive(engine.Entry{Text: "Ana loves Moscow"}, "loves"), derive(engine.Entry{Text: "Moscow is dear to Ana"}, "loves")
	derive(engine.Entry{Text: "Ana hates Moscow", Source: engine.SourceExternal}, "hates")
	store.NextDay()
	store.Put("ana", engine.Entry{Text: "Ana lives in Tbilisi", Key: "home"})
	check(t, store.In("ana").Forget(t.Context(), first))
	equal(t, brief(read(t, g)), "loves hates")
	equal(t, brief(read(t, graph.New(store.In("ana"), graph.Options{SkipExternal: true}))), "loves")
	_, err := store.In("ana").Erase(t.Context(), engine.Erasure{IDs: []string{first, second}})
	check(t, err)
	equal(t, brief(readAt(t, g, before)), "lives_in hates")
}

func TestDerivedRelationsEndWithTheirClaims(t *testing.T) {
	for _, derivedFirst := range []bool{true, false} {
		store := agenttest.OpenWith(t, llmtest.MoveJudge{})
		ana := store.In("ana")
		g := graph.New(ana, graph.Options{})
		fact := store.Put("ana", engine.Entry{Text: llmtest.TwoClaims})
		derive := func() {
			_, err := g.Derive(t.Context(), fact, graph.Relation{From: "Ana", Type: "based_in", To: "Moscow"}, graph.Relation{From: "Ana", Type: "owns", To: "bees"})
			check(t, err)
		}
		if derivedFirst {
			derive()
		}
		before := store.Now()
		store.NextDay()
		move := store.Put("ana", engine.Entry{Text: llmtest.Move})
		if !derivedFirst {
			derive()
		}
		equal(t, brief(read(t, g)), "owns")
		equal(t, brief(readAt(t, g, before)), "based_in owns")

		if derivedFirst {
			check(t, ana.Restore(t.Context(), fact))
			equal(t, brief(read(t, g)), "based_in owns")
			continue
		}
		_, err := ana.Erase(t.Context(), engine.Erasure{IDs: []string{move}})
		check(t, err)
		equal(t, brief(readAt(t, g, before)), "owns")
	}
}

func TestConcurrentCallsLoseNothing(t *testing.T) {
	const writers = 32
	g := graph.New(agenttest.Open(t).In("ana"), graph.Options{})
	var created atomic.Int64
	var wg sync.WaitGroup
	for i := range writers {
		wg.Go(func() {
			name := fmt.Sprint("n", i)
			entities, err1 := g.CreateEntities(t.Context(), graph.Entity{Name: "hub", Type: name}, graph.Entity{Name: name})
			added, err2 := g.AddObservations(t.Context(), graph.Observations{Entity: "hub", Contents: []string{name, "shared"}})
			relations, err3 := g.CreateRelations(t.Context(), graph.Relation{From: name, To: "hub"}, graph.Relation{From: "hub", To: "hub"})
			if err := errors.Join(err1, err2, err3); err != nil {
				t.Error(err)
				return
			}
			created.Add(int64(len(entities) + len(added[0].Contents) + len(relations)))
		})
	}
	wg.Wait()
	v := read(t, g)
	equal(t, []int{len(v.Entities), len(v.Open("hub").Entities[0].Observations), len(v.Relations)}, []int{writers + 1, writers + 1, writers + 1})
	equal(t, created.Load(), 3*(writers+1))
}

func TestNoObservationOutlivesItsEntity(t *testing.T) {
	scope := agenttest.Open(t).In("ana")
	g := graph.New(scope, graph.Options{})
	for range 20 {
		_, err := g.CreateEntities(t.Context(), graph.Entity{Name: "Ana"})
		check(t, err)
		var wg sync.WaitGroup
		for i := range 4 {
			wg.Go(func() {
				if _, err := g.AddObservations(t.Context(), graph.Observations{Entity: "Ana", Contents: []string{fmt.Sprint(i)}}); err != nil && !errors.Is(err, engine.ErrNotFound) {
					t.Error(err)
				}
			})
		}
		check(t, g.DeleteEntities(t.Context(), "Ana"))
		wg.Wait()
		left, err := scope.List(t.Context(), engine.Listing{})
		check(t, err)
		equal(t, len(left), 0)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := graph.Decode(strings.NewReader(text))
		if err != nil {
			return
		}
		var out bytes.Buffer
		check(t, v.Encode(&out))
		again, err := graph.Decode(&out)
		check(t, err)
		equal(t, again, v)
	})
}
