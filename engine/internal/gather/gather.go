// Package gather decides what a model is shown for a request: the hits that bear on it,
// what each cannot be shown without, and the profile that is there whatever is asked.
//
// Find and Profile read one view and call no model. Findings.Weigh calls the relevance
// model, after the view has closed.
package gather

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/memstone/memstone/engine/internal/rank"
	"github.com/memstone/memstone/engine/internal/relevance"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
)

const (
	// depth is the least number of hits among which the relevant ones are looked for.
	depth = 24
	// lensDepth is how many facts the lens may add to them.
	lensDepth = 16
	// A reading seldom changes the fate of a memory whose estimate is this many times below
	// its cut, or of one that is this sure, so those are not read.
	hopeless = 3.5
	certain  = 4 * relevance.Least
	// outdatedOdds is the highest estimate of a fact that was found for an outdated claim.
	// It is left out, unless the model finds that the rest of it bears on the request.
	outdatedOdds = -4.5
	// readingWeight is what a relevance of 1 adds to a score.
	readingWeight = 6
)

// Purpose says how much of the work a search needs.
type Purpose int

// The purposes.
const (
	// Plain keeps the ranking's hits as they are, and estimates their relevance.
	Plain Purpose = iota
	// Filling is for a prompt: hits get their companions, and some must not be shown.
	Filling
	// Relevant is Filling with only the hits that bear on the request.
	Relevant
)

// Candidate is a hit on its way to a caller.
type Candidate struct {
	rank.Hit
	wire.Bundle
	// Relevance is the probability that it bears on the request, and Least what that has to reach.
	Relevance, Least float64

	Evidence rank.Evidence
	Features relevance.Features
	Basis    relevance.Basis

	reading string // what the model reads of it
	hidden  bool   // it would bring back a forgotten or replaced fact
	// successor is shown in the place of a hidden message, if it is not nil.
	successor *wire.Bundle
}

// Rounded returns the relevance to three places, which is all that it can claim.
func (c *Candidate) Rounded() float64 { return math.Round(1000*c.Relevance) / 1000 }

func (c *Candidate) estimate() float64 {
	odds := relevance.Fitted.Estimate(c.Features, c.Basis)
	if c.Evidence.Outdated {
		return min(odds, outdatedOdds)
	}
	return odds
}

// isClear reports whether the estimate alone settles if the candidate is shown.
func (c *Candidate) isClear() bool {
	return !c.Evidence.Outdated && (hopeless*c.Relevance < c.Least || c.Relevance >= certain)
}

// Findings are the candidates for one request.
type Findings struct {
	// Result is the ranking's, and may be reranked before Candidates is called.
	Result *rank.Result
	// Past says that the request asks how things used to be.
	Past bool

	request string
	k       int
	purpose Purpose
	ranked  map[record.ID]*Candidate
	further []*Candidate // found by the lens or in the past
}

// Find ranks, and gathers from the view all that the purpose needs.
func Find(v rules.View, req rank.Request, purpose Purpose) (*Findings, error) {
	f := &Findings{request: req.Text, k: req.K, purpose: purpose, ranked: map[record.ID]*Candidate{}}
	lens, err := lensFor(v, req)
	if err != nil {
		return nil, err
	}
	if purpose == Relevant {
		req.K = max(req.K, depth)
	}
	var all []*Candidate
	f.Result, all, err = search(v, req, lens, purpose == Relevant)
	if err != nil {
		return nil, err
	}
	for _, c := range all[:len(f.Result.Hits)] {
		f.ranked[c.Record.ID] = c
	}
	f.further = all[len(f.Result.Hits):]
	if purpose == Plain {
		return f, nil
	}

	f.Past = req.AsksOfThePast()
	if f.Past {
		ended, err := endedFacts(v, req, lens)
		if err != nil {
			return nil, err
		}
		f.further = slices.Concat(f.further, ended)
		all = append(all, ended...)
	}
	return f, accompany(v, &req.Filter, all, f.Past)
}

// lensFor returns the lens for the request's vector, or nil if there is none.
func lensFor(v rules.View, req rank.Request) (*relevance.Lens, error) {
	if req.Text == "" || req.Vector == nil || req.Mode == rank.Keyword {
		return nil, nil
	}
	return relevance.LensFor(v.Settings().Space.Model)
}

// search returns the ranking's hits as candidates and, if it is to look wider, the facts
// that only the lens finds after them.
func search(v rules.View, req rank.Request, lens *relevance.Lens, wider bool) (*rank.Result, []*Candidate, error) {
	result, err := rank.Rank(v, req)
	if err != nil {
		return nil, nil, err
	}
	var turned []float32
	leastForFacts := relevance.Least
	if lens != nil {
		turned = lens.Turn(req.Vector)
		leastForFacts = lens.LeastFor(req.Vector)
	}
	hits := result.Hits
	if facts, admitted := onlyFacts(req.Filter); admitted && wider && turned != nil && req.MinRelevance == 0 {
		beyond, err := result.Beyond(v, req, turned, lensDepth, &facts)
		if err != nil {
			return nil, nil, err
		}
		hits = slices.Concat(hits, beyond)
	}
	evidence, err := result.Evidence(v, req, hits, turned)
	if err != nil {
		return nil, nil, err
	}
	all := make([]*Candidate, len(hits))
	for i, features := range relevance.FeaturesOf(evidence) {
		c := &Candidate{Hit: hits[i], Evidence: evidence[i], Features: features, Basis: basisOf(hits[i], turned != nil)}
		c.Relevance = relevance.Probability(c.estimate(), c.Evidence)
		c.Least = relevance.Least
		if c.Basis == relevance.LensFact {
			c.Least = leastForFacts
		}
		c.Found, err = v.Show(c.Record, req.Filter.Moment)
		if err != nil {
			return nil, nil, err
		}
		all[i] = c
	}
	return result, all, nil
}

func basisOf(h rank.Hit, lens bool) relevance.Basis {
	switch {
	case h.Parts.Cosine == 0:
		return relevance.Words
	case !lens:
		return relevance.Vectors
	case h.Record.Kind == record.Fact:
		return relevance.LensFact
	}
	return relevance.LensOther
}

// Candidates returns all that was found and may be shown, in the ranking's order.
func (f *Findings) Candidates() []*Candidate {
	all := make([]*Candidate, 0, len(f.Result.Hits)+len(f.further))
	for _, h := range f.Result.Hits {
		c := f.ranked[h.Record.ID]
		c.Hit = h // A reranker may have changed its score.
		all = append(all, c)
	}
	all = append(all, f.further...)
	return slices.DeleteFunc(all, func(c *Candidate) bool { return c.hidden && c.successor == nil })
}

// promising returns the doubtful candidates that the model can read, the likeliest first.
func (f *Findings) promising() []*Candidate {
	promising := slices.DeleteFunc(f.Candidates(), func(c *Candidate) bool {
		return c.isClear() || !relevance.Readable(f.request, c.reading)
	})
	slices.SortStableFunc(promising, func(a, b *Candidate) int { return cmp.Compare(b.Relevance, a.Relevance) })
	return promising
}

// WorthReading reports whether the model has anything to read, and so need be loaded.
func (f *Findings) WorthReading() bool { return len(f.promising()) > 0 }

// Read has the model read the most promising candidates, and returns its logit for each of those.
func (f *Findings) Read(ctx context.Context, model *relevance.Model) (map[*Candidate]float64, error) {
	promising := f.promising()
	texts := make([]string, len(promising))
	for i, c := range promising {
		texts[i] = c.reading
	}
	logits, err := model.Read(ctx, f.request, texts)
	if err != nil {
		return nil, err
	}
	readings := map[*Candidate]float64{}
	for i, logit := range logits {
		readings[promising[i]] = logit
	}
	return readings, nil
}

// Weigh revises the relevance of the candidates that the model can read.
func (f *Findings) Weigh(ctx context.Context, model *relevance.Model) error {
	readings, err := f.Read(ctx, model)
	for c, reading := range readings {
		c.Relevance = relevance.Probability(relevance.Fitted.Revise(c.estimate(), c.Basis, reading), c.Evidence)
	}
	return err
}

// Choose returns the candidates that the purpose calls for, best first. It is called once.
func (f *Findings) Choose() []*Candidate {
	chosen := f.Candidates()
	if f.purpose == Plain {
		return chosen
	}
	if f.purpose == Relevant {
		chosen = slices.DeleteFunc(chosen, func(c *Candidate) bool { return c.Relevance < c.Least })
		for _, c := range chosen {
			c.Raise(readingWeight * c.Relevance)
		}
	}
	slices.SortStableFunc(chosen, func(a, b *Candidate) int { return cmp.Compare(b.Score, a.Score) })
	chosen = withSuccessors(chosen)
	chosen = chosen[:min(f.k, len(chosen))]
	return withoutRepeatedMessages(chosen, f.request)
}

// Why tells the fate of the memory with an id, given what Choose returned.
func (f *Findings) Why(id record.ID, chosen []*Candidate) string {
	c := f.ranked[id]
	if f.purpose == Plain || id.IsZero() {
		return f.Result.Why
	}
	at := slices.IndexFunc(chosen, func(c *Candidate) bool { return c.Record.ID == id })
	switch {
	case at >= 0:
		return fmt.Sprintf("it was returned, with a relevance of %.2f", chosen[at].Relevance)
	case c == nil:
		return f.Result.Why
	case c.hidden:
		return "it states a fact that was forgotten or replaced"
	case c.Relevance < c.Least && c.Evidence.Outdated:
		return "the part of it that matches is outdated"
	case c.Relevance < c.Least:
		return fmt.Sprintf("its relevance is %.2f, and %.2f is needed", c.Relevance, c.Least)
	}
	return "it is relevant, but better hits fill the list or a fact among them says the same"
}
