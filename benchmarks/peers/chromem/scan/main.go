// Command scan times chromem-go's query for `memstone bench store --scan-peer`. It reads
// vectors from stdin as JSON arrays, stores as many as its argument says, queries with the
// rest, and prints the median time in seconds.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/philippgille/chromem-go"
)

func main() {
	ctx := context.Background()
	stored, err := strconv.Atoi(os.Args[len(os.Args)-1])
	check(err)
	collection, err := chromem.NewDB().CreateCollection("memories", nil, nil)
	check(err)
	var times []time.Duration
	for i, in := 0, json.NewDecoder(bufio.NewReader(os.Stdin)); in.More(); i++ {
		var vector []float32
		check(in.Decode(&vector))
		if i < stored {
			check(collection.AddDocument(ctx, chromem.Document{ID: strconv.Itoa(i), Embedding: vector}))
			continue
		}
		start := time.Now()
		_, err := collection.QueryEmbedding(ctx, vector, 10, nil, nil)
		check(err)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	fmt.Println(times[len(times)/2].Seconds())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
