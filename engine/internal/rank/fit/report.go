package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/memstone/memstone/engine/internal/rank"
)

// measure scores the ids that came back for a question, in percent.
type measure struct {
	name string
	of   func(ids []string, relevant map[string]int) float64
}

// isNew reports whether the id at a place is right, and did not come earlier.
func isNew(ids []string, place int, relevant map[string]int) bool {
	return relevant[ids[place]] > 0 && slices.Index(ids, ids[place]) == place
}

func recallAt(k int) measure {
	return measure{fmt.Sprint("recall@", k), func(ids []string, relevant map[string]int) float64 {
		found := 0.0
		for place := range min(k, len(ids)) {
			if isNew(ids, place, relevant) {
				found++
			}
		}
		return 100 * found / float64(len(relevant))
	}}
}

// ndcg takes every grade as 1.
var ndcg = measure{"nDCG@10", func(ids []string, relevant map[string]int) float64 {
	var gain, ideal float64
	for place := range 10 {
		worth := 1 / math.Log2(float64(place+2))
		if place < len(ids) && isNew(ids, place, relevant) {
			gain += worth
		}
		if place < len(relevant) {
			ideal += worth
		}
	}
	return 100 * gain / ideal
}}

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// standardError is that of the mean of values.
func standardError(values []float64) float64 {
	centre, squares := mean(values), 0.0
	for _, v := range values {
		squares += (v - centre) * (v - centre)
	}
	return math.Sqrt(squares) / float64(len(values))
}

// printRow prints a row of a Markdown table.
func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func printHeader(cells ...string) {
	fmt.Println()
	printRow(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func figure(v float64) string { return fmt.Sprintf("%.1f", v) }

// results returns the measure of each held-out question of a set, by the whole pipeline.
func (b *bench) results(ctx context.Context, s *set, req rank.Request) ([]float64, error) {
	var values []float64
	req.K = 10
	for _, t := range b.trials[s] {
		if t.portion != heldOut {
			continue
		}
		hits, err := b.ask(ctx, &t, req)
		if err != nil {
			return nil, err
		}
		var ids []string
		for _, h := range hits {
			ids = append(ids, t.idOf(h))
		}
		values = append(values, s.measure.of(ids, t.Relevant))
	}
	return values, nil
}

// printResults measures the weights. If whole is set, it adds the sets that have no share
// in the fit, and sets hybrid ranking beside its two halves.
func (b *bench) printResults(ctx context.Context, weights *rank.Values, whole bool) error {
	header := []string{"Set", "Measure", "Questions", "Hybrid"}
	modes := []rank.Mode{rank.Hybrid}
	if whole {
		header = append(header, "Keywords alone", "Vectors alone")
		modes = append(modes, rank.Keyword, rank.Vector)
	}
	printHeader(header...)
	for _, s := range b.sets {
		if s.share == 0 && !whole {
			continue
		}
		row := []string{s.name, s.measure.name}
		for _, mode := range modes {
			values, err := b.results(ctx, s, rank.Request{Mode: mode, Weights: weights})
			if err != nil {
				return err
			}
			if mode == rank.Hybrid {
				row = append(row, fmt.Sprint(len(values)), fmt.Sprintf("%.1f ±%.1f", mean(values), 1.96*standardError(values)))
			} else {
				row = append(row, figure(mean(values)))
			}
		}
		printRow(row...)
	}
	return nil
}

func (b *bench) printMisses(ctx context.Context, weights *rank.Values, name string) error {
	i := slices.IndexFunc(b.sets, func(s *set) bool { return s.name == name })
	if i < 0 {
		return fmt.Errorf("there is no set %q", name)
	}
	for _, t := range b.trials[b.sets[i]] {
		if t.portion != tuning {
			continue
		}
		hits, err := b.ask(ctx, &t, rank.Request{K: candidates, Weights: weights})
		if err != nil {
			return err
		}
		right := slices.IndexFunc(hits, func(h rank.Hit) bool { return t.Relevant[t.idOf(h)] > 0 })
		if right == 0 {
			continue
		}
		fmt.Println(t.Text)
		for place, h := range hits {
			if place == 0 || place == right {
				fmt.Printf("  %2d. %.80q %.2f\n", place+1, h.Record.Searchable(), h.Parts)
			}
		}
	}
	return nil
}

// reordered returns a measure of each example, with its candidates in the order of weights.
func (s sample) reordered(weights *rank.Values, m measure) []float64 {
	values := make([]float64, len(s.examples))
	for i, e := range s.examples {
		scores := make([]float64, len(e.hits))
		order := make([]int, len(e.hits))
		for j := range e.hits {
			scores[j] = e.hits[j].score(weights)
			order[j] = j
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
		ids := make([]string, len(order))
		for place, j := range order {
			ids[place] = e.hits[j].id
		}
		values[i] = m.of(ids, e.relevant)
	}
	return values
}

// printStudy shows what carries over to a kind of set that the fit has not seen, and what
// each signal is worth.
func (b *bench) printStudy(ctx context.Context, weights rank.Values) error {
	tuned, err := b.sample(ctx, &weights, tuning)
	if err != nil {
		return err
	}
	held, err := b.sample(ctx, &weights, heldOut)
	if err != nil {
		return err
	}
	printHeader("Set", "Kind", "Fitted to all", "Fitted without its kind")
	without := map[string]*rank.Values{}
	for _, s := range held {
		kind := s.set.kind
		if without[kind] == nil {
			// The mixed scopes hold every kind, so they are always left out too.
			others := slices.DeleteFunc(slices.Clone(tuned), func(t sample) bool { return t.set.kind == kind || t.set.kind == "mixed" })
			without[kind] = new(fit(others, neutralWeights()))
		}
		m := s.set.measure
		printRow(s.set.name, kind, figure(mean(s.reordered(&weights, m))), figure(mean(s.reordered(without[kind], m))))
	}
	printHeader("Signal", "Weight", "Mean loss without it", "Surest loss", "On")
	for signal := range rank.Signals {
		printWorth(tuned, weights, signal)
	}
	return nil
}

// neutralWeights are a start that owes nothing to any set.
func neutralWeights() rank.Values {
	var weights rank.Values
	for signal, spec := range rank.Specs {
		weights[signal] = min(max(0, spec.Least), spec.Most)
	}
	return weights
}

// printWorth prints how much nDCG@10 the tuning questions lose when a signal is switched
// off: over all sets, and on the set where the loss is most standard errors.
func printWorth(samples []sample, weights rank.Values, signal rank.Signal) {
	off := weights
	off[signal] = 0
	var means []float64
	surest, where, bestRatio := "", "", 0.0
	for _, s := range samples {
		losses := s.reordered(&weights, ndcg)
		for i, v := range s.reordered(&off, ndcg) {
			losses[i] -= v
		}
		means = append(means, mean(losses))
		if ratio := mean(losses) / standardError(losses); ratio > bestRatio {
			bestRatio = ratio
			surest = fmt.Sprintf("%.1f ±%.1f", mean(losses), 1.96*standardError(losses))
			where = s.set.name
		}
	}
	printRow(rank.Specs[signal].Name, fmt.Sprint(weights[signal]), fmt.Sprintf("%.2f", mean(means)), surest, where)
}
