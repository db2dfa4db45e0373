package main

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func TestFitFindsTheSignalThatTells(t *testing.T) {
	const telling, idle = 0, 1
	rng := rand.New(rand.NewPCG(1, 2))
	s := sample{set: &set{share: 1}}
	for range 200 {
		e := example{relevant: map[string]int{"right": 1}}
		for i := range 10 {
			c := candidate{id: "wrong", factor: 1}
			c.signals[telling] = rng.NormFloat64()
			c.signals[idle] = rng.NormFloat64()
			if i == 9 {
				c.id, c.right = "right", true
				c.signals[telling] += 2
			}
			e.hits = append(e.hits, c)
		}
		s.examples = append(s.examples, e)
	}
	// Two normal distributions, two deviations apart, have log-odds with a slope of 2.
	weights := fit([]sample{s}, neutralWeights())
	if weights[telling] < 1.6 || weights[telling] > 2.4 || weights[idle] > 0.2 {
		t.Errorf("got the weights %v and %v", weights[telling], weights[idle])
	}
	if found := mean(s.reordered(&weights, recallAt(1))); found < 55 {
		t.Errorf("the right candidate is first %.0f%% of the time", found)
	}
}

func TestTheFittedWeightsAreWithinTheirLimits(t *testing.T) {
	for signal, spec := range rank.Specs {
		if weight := rank.Fitted[signal]; weight < spec.Least || weight > spec.Most {
			t.Errorf("%s is %v; fit the weights again", spec.Name, weight)
		}
	}
}

func TestRequestsNameTheirFacts(t *testing.T) {
	requests, err := readRequests(filepath.Join(testenv.Root(), "training"), directColumn)
	if err != nil {
		t.Fatal(err)
	}
	if _, questions := requests.Size(); questions < 500 {
		t.Errorf("only %d requests were read", questions)
	}
	facts := factsOf(section{lines: []string{"1 s | a", "2 s >1 | b", "1 s | c", "2 e | d", "3 e | e"}})
	if got := factsNamed("1 2.1,3", facts); len(got) != 4 || got["2.2"] != 0 {
		t.Errorf("got %v", got)
	}
}
