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

// BenchmarkContext sets a context beside one embedding of its query. The scope holds a few
// real facts among many with random vectors. Run it with -cpu 1.
func BenchmarkContext(b *testing.B) {
	for _, filler := range []int{10_000, 100_000} {
		b.Run(fmt.Sprintf("memories=%d", filler), func(b *testing.B) { benchmarkContext(b, filler) })
	}
}

func benchmarkContext(b *testing.B, filler int) {
	const request = "What should I cook for dinner tonight?"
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
	query := engine.ContextQuery{Query: engine.Query{Text: request, Budget: 300}}
	_, err = scope.Context(b.Context(), query) // loads the models
	check(b, err)

	b.Run("embedding", func(b *testing.B) {
		for b.Loop() {
			_, err := model.Embed(b.Context(), embed.Query, []string{request})
			check(b, err)
		}
	})
	b.Run("context", func(b *testing.B) {
		for b.Loop() {
			_, err := scope.Context(b.Context(), query)
			check(b, err)
		}
	})
}
