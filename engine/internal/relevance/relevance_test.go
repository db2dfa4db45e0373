package relevance

import (
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func TestOnlyTheDefaultEmbedderHasALens(t *testing.T) {
	if lens, err := LensFor(embed.Model{Name: local.DefaultEmbedder, Width: width}); lens == nil || err != nil {
		t.Errorf("got %v, %v", lens, err)
	}
	if lens, err := LensFor(embed.Model{Name: "other", Width: width}); lens != nil || err != nil {
		t.Errorf("got %v, %v", lens, err)
	}
	if _, err := parseLens(lensFile[:len(lensFile)/2]); err == nil {
		t.Error("half a lens was accepted")
	}
}

func TestAdviceHasALowerCutThanAQuestionOfFact(t *testing.T) {
	testenv.Need(t, local.DefaultEmbedder, local.Present(local.DefaultEmbedder, local.Options{}))
	model, err := local.Open(t.Context(), "", local.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	vectors, err := model.Embed(t.Context(), embed.Query, []string{"Suggest a place for our holiday", "What is my postcode?"})
	if err != nil {
		t.Fatal(err)
	}
	lens, err := builtInLens()
	if err != nil {
		t.Fatal(err)
	}
	const middle = (leastForAdvice + leastForAnswers) / 2
	if advice, answer := lens.LeastFor(vectors[0]), lens.LeastFor(vectors[1]); advice > middle || answer < middle {
		t.Errorf("got %v for advice and %v for a question", advice, answer)
	}
}

func TestAMemoryWithEveryWordIsNeverLeftOut(t *testing.T) {
	if p := Probability(-20, rank.Evidence{Share: 1}); p < Least {
		t.Errorf("got %v", p)
	}
}

func TestTheModelReadsWithinItsAllowance(t *testing.T) {
	testenv.Need(t, local.DefaultReranker, local.Present(local.DefaultReranker, local.Options{}))
	model, err := Open(t.Context(), local.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	memories := []string{strings.Repeat("a long text ", 40), "I can't eat shellfish"}
	memories = append(memories, slices.Repeat([]string{"My bicycle has a flat tyre"}, 100)...)
	readings, err := model.Read(t.Context(), "What shall I have for supper?", memories)
	if err != nil {
		t.Fatal(err)
	}
	if _, read := readings[0]; read || len(readings) > mostReadings || readings[1] <= readings[2] {
		t.Errorf("got %v", readings)
	}
}
