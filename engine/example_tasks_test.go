package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/memstone/memstone/engine"
)

// openExample opens a store that needs no model, and returns a function that removes it.
func openExample() (*engine.Engine, *engine.Scope, func()) {
	dir := orExit(os.MkdirTemp("", "memory"))
	mem := orExit(engine.Open(context.Background(), dir, engine.Options{Model: engine.NoModel}))
	return mem, orExit(mem.Scope("acme/ana")), func() {
		_ = mem.Close()
		_ = os.RemoveAll(dir)
	}
}

func orExit[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func on(date string) time.Time { return orExit(time.Parse(time.DateOnly, date)) }

// A writer that knows what a fact replaces can say so, and no judge is asked.
func ExampleScope_Remember() {
	ctx := context.Background()
	_, ana, remove := openExample()
	defer remove()

	van := orExit(ana.Remember(ctx, engine.Entry{Text: "I drive a van"}))
	again := orExit(ana.Remember(ctx, engine.Entry{Text: "i drive a van."}))
	bicycle := orExit(ana.Remember(ctx, engine.Entry{Text: "Only the bicycle now", Replaces: []string{van.ID}}))
	fmt.Println(van.Action, again.Action, bicycle.Action)
	// Output: added duplicate superseded
}

func ExampleScope_Recall() {
	ctx := context.Background()
	_, ana, remove := openExample()
	defer remove()
	orExit(ana.RememberBatch(ctx, []engine.Entry{
		{Text: "The spare key is with Giorgi", Tags: []string{"home"}},
		{Text: "The office key is at reception", Tags: []string{"work"}},
	}))

	hits := orExit(ana.Recall(ctx, engine.Query{Text: "where is the key?", Filter: engine.Filter{Tags: []string{"home"}}}))
	for _, h := range hits {
		fmt.Println(h.Standing())
	}
	// Output: The spare key is with Giorgi
}

func ExampleScope_Context() {
	ctx := context.Background()
	_, ana, remove := openExample()
	defer remove()
	orExit(ana.Remember(ctx, engine.Entry{Text: "I am allergic to sesame", At: on("2026-01-05"), Pin: true}))

	block := orExit(ana.Context(ctx, engine.ContextQuery{Query: engine.Query{Text: "suggest a dinner", Budget: 200}}))
	fmt.Println(block.Text)
	// Output:
	// Pinned:
	// - [2026-01-05, user] I am allergic to sesame
}

func ExampleScope_Edit() {
	ctx := context.Background()
	_, ana, remove := openExample()
	defer remove()
	first := orExit(ana.Remember(ctx, engine.Entry{Text: "The gate code is 1234"}))

	second := orExit(ana.Edit(ctx, first.ID, engine.Entry{Text: "The gate code is 1243"}))
	for _, version := range orExit(ana.History(ctx, second.ID)) {
		fmt.Println(version.Status, version.Text)
	}
	// Output:
	// superseded The gate code is 1234
	// current The gate code is 1243
}

func ExampleScope_ResolvePair() {
	ctx := context.Background()
	_, ana, remove := openExample()
	defer remove()
	user := orExit(ana.Remember(ctx, engine.Entry{Key: "editor", Text: "Vim"}))
	agent := orExit(ana.Remember(ctx, engine.Entry{Key: "editor", Text: "Helix", Source: engine.SourceAgent}))
	fmt.Println(agent.Action)

	if err := ana.ResolvePair(ctx, agent.ID, user.ID); err != nil {
		log.Fatal(err)
	}
	fmt.Println(orExit(ana.Lookup(ctx, engine.KindFact, "editor")).Text)
	// Output:
	// conflict
	// Helix
}

func ExampleScope_Changes() {
	ctx := context.Background()
	_, ana, remove := openExample()
	defer remove()
	orExit(ana.RememberBatch(ctx, []engine.Entry{
		{Key: "rent", Text: "900", At: on("2025-01-01")},
		{Key: "rent", Text: "950", At: on("2025-09-01")},
	}))

	for _, c := range orExit(ana.Changes(ctx, engine.Query{})) {
		fmt.Println(c.At.Format(time.DateOnly), c.Old.Text, "->", c.New.Text)
	}
	// Output: 2025-09-01 900 -> 950
}

func ExampleScope_PutDocument() {
	ctx := context.Background()
	_, ana, remove := openExample()
	defer remove()

	passages := func(yield func(engine.Entry, error) bool) {
		yield(engine.Entry{Text: "Notice is two months.", Place: engine.Place{Page: 3}}, nil)
	}
	fmt.Println(orExit(ana.PutDocument(ctx, engine.Document{ID: "lease"}, passages)).Status)
	fmt.Println(orExit(ana.Recall(ctx, engine.Query{Text: "notice"}))[0].Citation())
	// Output:
	// added
	// lease, page 3
}

func ExampleScope_Summarize() {
	ctx := context.Background()
	_, ana, remove := openExample()
	defer remove()
	for i, city := range []string{"Tbilisi", "Batumi", "Tbilisi"} {
		meta := map[string]engine.Value{"city": engine.String(city), "amount": engine.Number(float64(10 + i))}
		orExit(ana.Remember(ctx, engine.Entry{Kind: "payment", Text: "Lunch", Meta: meta}))
	}

	summary := orExit(ana.Summarize(ctx, engine.Listing{}, engine.Aggregate{Sum: "amount", GroupBy: "city"}))
	for _, g := range summary.Groups {
		fmt.Println(g.Value, *g.Sum)
	}
	// Output:
	// Batumi 11
	// Tbilisi 22
}

func ExampleScope_Erase() {
	ctx := context.Background()
	_, ana, remove := openExample()
	defer remove()
	orExit(ana.Remember(ctx, engine.Entry{Text: "I take insulin", Tags: []string{"medical"}}))

	receipt := orExit(ana.Erase(ctx, engine.Erasure{Filter: &engine.Filter{Tags: []string{"medical"}}}))
	fmt.Println(receipt.Count, orExit(ana.Count(ctx, engine.Filter{})).Total)
	// Output: 1 0
}

func ExampleEngine_Export() {
	ctx := context.Background()
	mem, ana, remove := openExample()
	defer remove()
	orExit(ana.Remember(ctx, engine.Entry{Text: "I keep bees"}))

	var export bytes.Buffer
	if err := mem.Export(ctx, &export, "acme"); err != nil {
		log.Fatal(err)
	}
	other, _, removeOther := openExample()
	defer removeOther()
	fmt.Println(orExit(other.Import(ctx, &export)).Imported)
	// Output: 1
}
