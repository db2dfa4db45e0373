package extract

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/memstone/memstone/engine"
)

// candidate is a statement that stands alone, before it is known to be worth keeping.
type candidate struct {
	clause
	// helpers are the earlier turns whose words it needed.
	helpers []engine.Memory
	// corrects is the text of the earlier statement that it puts right or completes.
	corrects string
}

// findLocally reads a batch with no LLM.
func (r *run) findLocally(ctx context.Context, batch []message) ([]Fact, error) {
	var facts []Fact
	var candidates []candidate
	for _, m := range batch {
		found, foreign := candidatesOf(m)
		if foreign {
			r.foreign++
		}
		for _, c := range found {
			if aboutSecret.MatchString(c.text) {
				continue
			}
			f := factOf(c.text, m.Memory, c.helpers...)
			f.corrects = c.corrects
			facts = append(facts, f)
			candidates = append(candidates, c)
		}
	}
	worth, err := r.worth(ctx, candidates)
	if err != nil {
		return nil, err
	}
	var kept []Fact
	for i, c := range candidates {
		keep := c.byRules
		if worth != nil {
			keep = isWorthKeeping(c.clause, worth[i])
		}
		// What puts a kept statement right is kept too, or the wrong one would stand.
		if keep || c.corrects != "" && slices.ContainsFunc(kept, func(f Fact) bool { return f.Text == c.corrects }) {
			kept = append(kept, facts[i])
		} else if !r.DryRun {
			ids, err := r.corrected(ctx, facts[i])
			if err != nil {
				return nil, err
			}
			if len(ids) > 0 {
				kept = append(kept, facts[i])
			}
		}
	}
	return kept, ctx.Err()
}

// aboutSecret matches a statement that only gave a credential. One with a redacted URL
// still says where something is.
var aboutSecret = regexp.MustCompile(`\[redacted\](?:[^@]|$)`)

// worth returns nil if the sentence rules are to decide.
func (r *run) worth(ctx context.Context, candidates []candidate) ([]float64, error) {
	if r.noModel || len(candidates) == 0 {
		return nil, nil
	}
	texts := make([]string, len(candidates))
	for i, c := range candidates {
		texts[i] = c.text
	}
	worth, err := r.scope.Worth(ctx, texts)
	// A store's owner may be a release that does not know the request.
	if errors.Is(err, engine.ErrUnavailable) || errors.Is(err, engine.ErrVersion) {
		r.report.Warnings = append(r.report.Warnings, fmt.Sprintf("the sentence rules chose what to keep, since the local model is not to be had: %v", err))
		err = nil
	}
	r.noModel = worth == nil
	return worth, err
}

// The log-odds that the model must give a statement: one that tells of a change, one that the
// sentence rules keep, one that they do not know, and one that they take for small talk.
const (
	oddsOfChange     = -2
	oddsWithRules    = -0.5
	oddsAlone        = 0.5
	oddsAgainstRules = 2
)

func isWorthKeeping(c clause, worth float64) bool {
	odds := math.Log(worth / (1 - worth))
	if c.marked || c.change && !c.chatty && odds > oddsOfChange {
		return true
	}
	if c.byRules {
		return odds > oddsWithRules
	}
	if c.chatty {
		return odds > oddsAgainstRules
	}
	return odds > oddsAlone
}
