// Command first stores two facts and asks a question about them.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/memstone/memstone/engine"
)

func main() {
	ctx := context.Background()
	mem, err := engine.Open(ctx, "./memory", engine.Options{})
	check(err)
	defer mem.Close()

	ana, err := mem.Scope("acme/ana")
	check(err)
	_, err = ana.Remember(ctx, engine.Entry{Text: "I live in Moscow"})
	check(err)
	res, err := ana.Remember(ctx, engine.Entry{Text: "I moved to Tbilisi"})
	check(err)
	fmt.Println(res.Action) // superseded

	hits, err := ana.Recall(ctx, engine.Query{Text: "where is my home?"})
	check(err)
	fmt.Println(hits[0].Text) // I moved to Tbilisi
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
