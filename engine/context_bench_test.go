package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

// mixedRequests are direct questions, requests that only imply what they need, and ones on
// which nothing bears. The model reads more for some than for others.
var mixedRequests = []string{
	"What car do I have?", "Who is my dentist?", "Где запасной ключ?",
	"What should I cook for dinner tonight?", "Suggest a present for me to ask for", "Что посмотреть сегодня вечером?",
	"What is the capital of Peru?", "Explain how a heat pump works", "Сколько будет семью восемь?",
}

// BenchmarkContext sets the contexts of those requests beside their embeddings. The scope holds
// a few real facts among many with random vectors. Run it with -cpu 1.
func BenchmarkContext(b *testing.B) {
	for _, filler := range []int{10_000, 100_000} {
		b.Run(fmt.Sprintf("memories=%d", filler), func(b *testing.B) { benchmarkContext(b, filler) })
	}
}

func benchmarkContext(b *testing.B, filler int) {
	for _, name := range []string{local.DefaultEmbedder, local.DefaultReranker} {
		testenv.Need(b, name, local.Present(name, local.Options{}))
	}
	var entries []engine.Entry
	for _, text := range everyday {
		entries = append(entries, engine.Entry{Text: text})
	}
	for i := range filler {
		vector := make([]float32, 384)
		for j := range vector {
			vector[j] = float32(rand.NormFloat64())
		}
		entries = append(entries, engine.Entry{Kind: engine.KindMessage, Text: fmt.Sprint("ordinary message ", i), Vector: vector})
	}
	scope := scopeOf(b, openDir(b, b.TempDir(), engine.Options{DisableJudge: true}), "ana")
	for batch := range slices.Chunk(entries, 10_000) {
		_, err := scope.RememberBatch(b.Context(), batch)
		check(b, err)
	}
	model, err := local.Open(b.Context(), "", local.Options{})
	check(b, err)
	defer model.Close()
	contexts := func() {
		for _, request := range mixedRequests {
			_, err := scope.Context(b.Context(), engine.ContextQuery{Query: engine.Query{Text: request, Budget: 300}})
			check(b, err)
		}
	}
	contexts() // loads the models

	b.Run("embedding", func(b *testing.B) {
		for b.Loop() {
			for _, request := range mixedRequests {
				_, err := model.Embed(b.Context(), embed.Query, []string{request})
				check(b, err)
			}
		}
	})
	b.Run("context", func(b *testing.B) {
		for b.Loop() {
			contexts()
		}
	})
}
