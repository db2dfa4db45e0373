package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/internal/lang/terms"
)

// inBursts makes each sentence a message, as people write on their phones. Of an
// evidence turn, the sentence that shares most words with the answer and the
// question becomes the evidence, which favours keyword search.
func inBursts(c dataset.Corpus) dataset.Corpus {
	var out dataset.Corpus
	parts := map[string][]dataset.Memory{}
	for _, turn := range c.Memories {
		for all := sentences.FromString(turn.Text); all.Next(); {
			part := turn
			part.ID = strconv.Itoa(len(out.Memories))
			part.Text = strings.TrimSpace(all.Value())
			if part.Text != "" {
				parts[turn.ID] = append(parts[turn.ID], part)
				out.Memories = append(out.Memories, part)
			}
		}
	}
	for _, q := range c.Questions {
		shared := func(m dataset.Memory) int { return 2*sharedTerms(q.Answer, m.Text) + sharedTerms(q.Text, m.Text) }
		relevant := map[string]int{}
		for id := range q.Relevant {
			best := slices.MaxFunc(parts[id], func(a, b dataset.Memory) int {
				return cmp.Or(cmp.Compare(shared(a), shared(b)), cmp.Compare(len(a.Text), len(b.Text)))
			})
			relevant[best.ID] = 1
		}
		q.Relevant = relevant
		out.Questions = append(out.Questions, q)
	}
	return out
}

// sharedTerms counts the content words of a that b holds.
func sharedTerms(a, b string) int {
	held := terms.Analyze(b)
	n := 0
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms.Analyze(a)))) {
		if !terms.IsStop(term) && slices.Contains(held, term) {
			n++
		}
	}
	return n
}
