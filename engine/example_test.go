package engine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/memstone/memstone/engine"
)

// This example runs with no model, so a key says that two facts exclude each other. With
// the zero Options, the local judge notices that by itself and recall works by meaning.
func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "memory")
	defer os.RemoveAll(dir)
	mem, err := engine.Open(ctx, dir, engine.Options{Model: engine.NoModel})
	if err != nil {
		log.Fatal(err)
	}
	defer mem.Close()

	ana, _ := mem.Scope("acme/ana")
	year := func(y int) time.Time { return time.Date(y, 1, 1, 0, 0, 0, 0, time.UTC) }
	results, err := ana.RememberBatch(ctx, []engine.Entry{
		{Key: "home", Text: "I live in Moscow", At: year(2019)},
		{Key: "home", Text: "I moved to Tbilisi", At: year(2022)},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results[1].Action)

	now, _ := ana.Recall(ctx, engine.Query{Text: "where is my home?"})
	then, _ := ana.Recall(ctx, engine.Query{Text: "where is my home?", Filter: engine.Filter{AsOf: year(2020)}})
	fmt.Println(now[0].Text)
	fmt.Println(then[0].Text)
	// Output:
	// superseded
	// I moved to Tbilisi
	// I live in Moscow
}
