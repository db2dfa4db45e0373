package ingest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
)

func ExampleReader() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "memory")
	defer os.RemoveAll(dir)
	mem, err := engine.Open(ctx, dir, engine.Options{Model: engine.NoModel})
	if err != nil {
		log.Fatal(err)
	}
	defer mem.Close()
	ana, _ := mem.Scope("ana")

	statement := strings.NewReader("Date;Place;Amount\n17.03.2024;Bakery, Tbilisi;-4,20\n19.03.2024;Hotel, Batumi;-90,00\n")
	if _, err := ingest.Reader(ctx, ana, statement, ingest.Document{ID: "bank/march.csv"}, ingest.Options{}); err != nil {
		log.Fatal(err)
	}
	hits, _ := ana.Recall(ctx, engine.Query{Text: "Tbilisi"})
	fmt.Println(hits[0].Text)
	fmt.Println(hits[0].Meta["Amount"], hits[0].Document, hits[0].Place.Row)
	// Output:
	// Date: 2024-03-17; Place: Bakery, Tbilisi; Amount: -4,20
	// -4.2 bank/march.csv 2
}
