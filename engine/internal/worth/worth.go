// Package worth tells what is worth remembering from the rest of talk. It is a logistic
// head over the judge's states and a statement's words. training/worth says how it is fitted.
package worth

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/internal/lang"
)

//go:embed head.json
var headFile []byte

// Head is the fitted weights.
type Head struct {
	// Adapter is the digest of the judge's adapter that gave the states.
	Adapter string             `json:"adapter"`
	Bias    float64            `json:"bias"`
	States  []float64          `json:"states"`
	Words   map[string]float64 `json:"words"`
}

var builtIn = sync.OnceValues(func() (*Head, error) {
	var h Head
	return &h, json.Unmarshal(headFile, &h)
})

// Of returns, for each statement, the probability that it is worth keeping.
func Of(ctx context.Context, j *judge.Judge, statements []string) ([]float64, error) {
	head, err := builtIn()
	if err != nil {
		return nil, fmt.Errorf("a built-in model is damaged; rebuild memstone: %w", err)
	}
	readings, err := Read(ctx, j, statements)
	if err != nil {
		return nil, err
	}
	worth := make([]float64, len(readings))
	for i, r := range readings {
		worth[i] = head.Probability(r)
	}
	return worth, nil
}

// Reading is what the head knows of a statement.
type Reading struct {
	States []float32
	Words  []string
}

// Read runs the judge's model. Chat is careless of capitals and full stops, so they are
// dropped, and tidy writing is not taken for worth.
func Read(ctx context.Context, j *judge.Judge, statements []string) ([]Reading, error) {
	plain := make([]string, len(statements))
	for i, s := range statements {
		plain[i] = strings.TrimRight(lang.Fold(s), " .!")
	}
	states, err := j.Pooled(ctx, plain)
	if err != nil {
		return nil, err
	}
	readings := make([]Reading, len(plain))
	for i, text := range plain {
		readings[i] = Reading{states[i], wordFeatures(text)}
	}
	return readings, nil
}

// wordFeatures returns a text's words and its pairs of words, each once. The start of the
// text counts as a word, since an opening says much of what a sentence is for.
func wordFeatures(text string) []string {
	var features []string
	seen := map[string]bool{}
	previous := "^"
	for _, word := range lang.Words(text) {
		word = strings.ReplaceAll(word, "'", "")
		for _, feature := range []string{word, previous + " " + word} {
			if !seen[feature] {
				seen[feature] = true
				features = append(features, feature)
			}
		}
		previous = word
	}
	return features
}

// Probability applies the head.
func (h *Head) Probability(r Reading) float64 {
	logit := h.Bias
	for i, weight := range h.States {
		logit += weight * float64(r.States[i])
	}
	for _, word := range r.Words {
		logit += h.Words[word]
	}
	return 1 / (1 + math.Exp(-logit))
}
