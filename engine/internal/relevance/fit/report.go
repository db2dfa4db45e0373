package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/memstone/memstone/engine/internal/relevance"
)

// rater gives a candidate's relevance in one of the ways that a store may work.
type rater struct {
	name    string
	samples func(trial) []sample
	odds    func(sample) float64
	least   func(sample) float64
}

func raters(w *relevance.Weights) []rater {
	found := func(t trial) []sample { return t.found }
	estimate := func(s sample) float64 { return w.Estimate(s.Features, s.Basis) }
	own := func(s sample) float64 { return s.Least }
	plain := func(sample) float64 { return relevance.Least }
	return []rater{
		{"model", found, func(s sample) float64 {
			if s.read {
				return w.Revise(estimate(s), s.Basis, s.reading)
			}
			return estimate(s)
		}, own},
		{"lens", found, estimate, own},
		{"vectors", found, func(s sample) float64 { return w.Estimate(s.Features, relevance.Vectors) }, plain},
		{"words", func(t trial) []sample { return t.byWords }, estimate, plain},
	}
}

// keep returns the share of its memories that a request gets, and how many it gets in all,
// with the cut multiplied by a factor.
func (r rater) keep(t trial, factor float64) (found float64, items int) {
	kept := map[string]bool{}
	for _, s := range r.samples(t) {
		if relevance.Probability(r.odds(s), s.Evidence) >= factor*r.least(s) {
			items++
			if s.label == 1 {
				kept[s.id] = true
			}
		}
	}
	return float64(len(kept)) / float64(max(1, len(t.Relevant))), items
}

func report(trials []trial, w *relevance.Weights, misses bool) {
	rows := map[string][]trial{}
	for _, t := range trials {
		name := t.set.name
		if name == "streams" || slices.Contains(t.Groups, idleGroup) {
			name += " " + t.Groups[0]
		}
		rows[name] = append(rows[name], t)
	}
	all := raters(w)
	fmt.Printf("%-26s", "found, items")
	for _, r := range all {
		fmt.Printf("%12s", r.name)
	}
	fmt.Printf("%12s%12s%12s\n", "half cut", "double cut", "no cut")
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		fmt.Printf("%-21s%5d", name, len(rows[name]))
		for _, r := range all {
			printMeans(rows[name], r, 1)
		}
		for _, factor := range []float64{0.5, 2, 0} {
			printMeans(rows[name], all[0], factor)
		}
		fmt.Println()
	}
	printCalibration(trials, all[0])
	for _, t := range trials {
		if found, _ := all[0].keep(t, 1); misses && found == 0 && len(t.Relevant) > 0 {
			fmt.Printf("missed in %s: %s\n", t.set.name, t.Text)
		}
	}
}

func printMeans(trials []trial, r rater, factor float64) {
	var found, items float64
	for _, t := range trials {
		share, count := r.keep(t, factor)
		found += share / float64(len(trials))
		items += float64(count) / float64(len(trials))
	}
	fmt.Printf("  %4.0f%% %4.1f", 100*found, items)
}

// printCalibration prints how often the candidates in each band of relevance were needed.
func printCalibration(trials []trial, r rater) {
	const bands = 5
	var needed, count [bands]float64
	for _, t := range trials {
		for _, s := range r.samples(t) {
			band := min(int(bands*relevance.Probability(r.odds(s), s.Evidence)), bands-1)
			needed[band] += s.label
			count[band]++
		}
	}
	for band := range bands {
		fmt.Printf("relevance from %.1f: %.2f of %.0f needed\n", float64(band)/bands, needed[band]/max(1, count[band]), count[band])
	}
}
