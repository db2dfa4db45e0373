// Command fit makes engine/internal/worth/head.json from the lines in training/worth. Run it
// from the top of the repository whenever they or the judge's adapter change.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/worth"
)

const (
	epochs     = 80
	stateRate  = 0.002
	stateDecay = 0.005
	wordRate   = 0.01
	wordDecay  = 0.03
	// borrowed is how many of the judge's training facts are added as worth keeping.
	borrowed = 200
	folds    = 5
)

type example struct {
	text string
	keep bool
	own  bool // from training/worth
	worth.Reading
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	examples, err := load()
	if err != nil {
		return err
	}
	j, err := judge.Open(ctx, local.Options{})
	if err != nil {
		return err
	}
	defer j.Close()
	texts := make([]string, len(examples))
	for i, e := range examples {
		texts[i] = e.text
	}
	readings, err := worth.Read(ctx, j, texts)
	if err != nil {
		return err
	}
	for i := range examples {
		examples[i].Reading = readings[i]
	}
	crossValidate(examples)
	data, err := json.Marshal(fit(examples))
	if err != nil {
		return err
	}
	return os.WriteFile("engine/internal/worth/head.json", append(data, '\n'), 0o644)
}

var streamLine = regexp.MustCompile(`(?m)^\d+ [rse] [^|\n]*\| (.{10,110})$`)

func load() ([]example, error) {
	own, err := readAll("training/worth/*.txt")
	if err != nil {
		return nil, err
	}
	var examples []example
	for line := range strings.Lines(own) {
		if label, texts, _ := strings.Cut(strings.TrimSpace(line), " "); label == "+" || label == "-" {
			for text := range strings.SplitSeq(texts, " | ") {
				examples = append(examples, example{text: text, keep: label == "+", own: true})
			}
		}
	}
	streams, err := readAll("training/judge/streams/*.txt")
	if err != nil {
		return nil, err
	}
	facts := streamLine.FindAllStringSubmatch(streams, -1)
	random := rand.New(rand.NewPCG(1, 1))
	for _, i := range random.Perm(len(facts))[:borrowed] {
		examples = append(examples, example{text: facts[i][1], keep: true})
	}
	random.Shuffle(len(examples), func(a, b int) { examples[a], examples[b] = examples[b], examples[a] })
	return examples, nil
}

func readAll(pattern string) (string, error) {
	paths, _ := filepath.Glob(pattern) // the patterns are valid
	if len(paths) == 0 {
		return "", fmt.Errorf("nothing matches %s; run this from the top of the repository", pattern)
	}
	var all strings.Builder
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		all.Write(data)
	}
	return all.String(), nil
}

// fit runs stochastic gradient descent on states that are scaled to unit variance, and then
// folds the scaling into the weights.
func fit(examples []example) *worth.Head {
	mean, spread := moments(examples)
	h := &worth.Head{Adapter: judge.AdapterDigest(), States: make([]float64, len(mean)), Words: map[string]float64{}}
	scaled := make([]worth.Reading, len(examples))
	for n, e := range examples {
		scaled[n] = worth.Reading{States: make([]float32, len(mean)), Words: e.Words}
		for i, x := range e.States {
			scaled[n].States[i] = float32((float64(x) - mean[i]) / spread[i])
		}
	}
	for epoch := range epochs {
		pace := 1 - float64(epoch)/epochs
		for n, r := range scaled {
			miss := h.Probability(r)
			if examples[n].keep {
				miss--
			}
			h.Bias -= pace * wordRate * miss
			for i, x := range r.States {
				h.States[i] -= pace * stateRate * (miss*float64(x) + stateDecay*h.States[i])
			}
			for _, word := range r.Words {
				h.Words[word] -= pace * wordRate * (miss + wordDecay*h.Words[word])
			}
		}
	}
	for i := range h.States {
		h.States[i] = round(h.States[i]/spread[i], 1e4)
		h.Bias -= h.States[i] * mean[i]
	}
	for word, weight := range h.Words {
		if h.Words[word] = round(weight, 100); math.Abs(weight) < 0.08 {
			delete(h.Words, word)
		}
	}
	return h
}

func round(x, scale float64) float64 { return math.Round(x*scale) / scale }

func moments(examples []example) (mean, spread []float64) {
	mean = make([]float64, len(examples[0].States))
	spread = make([]float64, len(mean))
	for _, e := range examples {
		for i, x := range e.States {
			mean[i] += float64(x) / float64(len(examples))
			spread[i] += float64(x*x) / float64(len(examples))
		}
	}
	for i := range spread {
		spread[i] = math.Sqrt(max(spread[i]-mean[i]*mean[i], 1e-6))
	}
	return mean, spread
}

// crossValidate prints how the head does on lines of training/worth that it was not fitted on.
func crossValidate(examples []example) {
	var standing, kept, right float64
	for fold := range folds {
		var rest []example
		for i, e := range examples {
			if i%folds != fold {
				rest = append(rest, e)
			}
		}
		h := fit(rest)
		for i := fold; i < len(examples); i += folds {
			e := examples[i]
			keeps := e.own && h.Probability(e.Reading) > 0.5
			if keeps {
				kept++
			}
			if e.own && e.keep {
				standing++
			}
			if keeps && e.keep {
				right++
			}
		}
	}
	fmt.Printf("%d examples; cross-validated precision %.1f, recall %.1f\n", len(examples), 100*right/kept, 100*right/standing)
}
