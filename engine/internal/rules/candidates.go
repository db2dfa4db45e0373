package rules

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// How many facts each search finds for a new one. The judge reads some of them.
const (
	nearByMeaning = 24
	nearByKeyword = 8
	nearByName    = 6
	// nearForCaller is how many a caller's judge is asked about.
	nearForCaller = 16
	// mostKeywords bounds the terms of one search.
	mostKeywords = 64
)

// candidate is a stored fact that a new one might repeat or contradict.
type candidate struct {
	*record.Record
	nearness float64 // about 0 for an unrelated fact, and 1 for a plain update
}

// candidates returns the facts to judge r against, the likeliest first. They have not
// ended by its time.
func (t *Txn) candidates(r *record.Record, vector []float32, judging wire.Judging) ([]candidate, error) {
	refs, err := t.searchNear(r, vector)
	if err != nil || len(refs) == 0 {
		return nil, err
	}
	cosines, err := t.Cosines(refs, vector)
	if err != nil {
		return nil, err
	}
	records, err := t.Load(refs)
	if err != nil {
		return nil, err
	}
	var facts []*record.Record
	var neighbours []judge.Neighbour
	for i, stored := range records {
		old := t.track(stored)
		if old != nil && old.ID != r.ID && sameSubject(old, r) && old.At < r.Until && r.At < old.Until {
			facts = append(facts, old)
			neighbours = append(neighbours, judge.Neighbour{Text: standing(old, r.At), Cosine: cosines[0][i]})
		}
	}

	var chosen []candidate
	for _, selected := range judge.Select(r.Text, t.Settings().Space.Model.Name, neighbours) {
		chosen = append(chosen, candidate{facts[selected.Index], selected.Nearness})
	}
	if judging != wire.CallerJudge {
		return chosen, nil
	}
	// The selection leaves out what the local judge cannot tell from chance. Another may.
	for _, old := range facts {
		if !slices.ContainsFunc(chosen, func(c candidate) bool { return c.Record == old }) {
			chosen = append(chosen, candidate{Record: old})
		}
	}
	return chosen[:min(len(chosen), nearForCaller)], nil
}

// searchNear searches by meaning, by keyword and by shared names, and interleaves the
// three lists.
func (t *Txn) searchNear(r *record.Record, vector []float32) ([]store.Ref, error) {
	f := &store.Filter{
		Moment:   record.Moment{Valid: r.At, Clock: t.Moment.Clock},
		Validity: store.Unended,
		Kinds:    []string{record.Fact},
	}
	byMeaning, err := t.Nearest(vector, nearByMeaning, f)
	if err != nil || len(byMeaning) == 0 {
		return nil, err
	}
	byKeyword, err := t.searchTerms(slices.DeleteFunc(terms.Analyze(r.Text), terms.IsStop), nearByKeyword, f)
	if err != nil {
		return nil, err
	}
	byName, err := t.searchTerms(judge.Names(r.Text), nearByName, f)
	if err != nil {
		return nil, err
	}
	var refs []store.Ref
	for rank := range nearByMeaning {
		for _, list := range [][]store.Scored{byMeaning, byKeyword, byName} {
			if rank < len(list) && !slices.Contains(refs, list[rank].Ref) {
				refs = append(refs, list[rank].Ref)
			}
		}
	}
	return refs, nil
}

func (t *Txn) searchTerms(words []string, k int, f *store.Filter) ([]store.Scored, error) {
	if len(words) == 0 {
		return nil, nil
	}
	words = words[:min(len(words), mostKeywords)]
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	corpus, err := t.Corpus(words)
	if err != nil {
		return nil, err
	}
	q := store.Keywords{AvgLength: float32(corpus.Length) / max(1, float32(corpus.Docs))}
	for i, word := range words {
		q.Terms = append(q.Terms, match.Term{Text: word, Weight: match.IDF(corpus.Docs, corpus.Freq[i])})
	}
	return t.Matching(q, k, f)
}

// A write's result lists this many related facts at most. A candidate this near is
// related whatever a judge says of it.
const (
	mostRelated = 5
	relatedFrom = 0.8
)

// Related returns the facts on the same matter as a draft that was just written without
// a judge, and that it left standing.
func (t *Txn) Related(d wire.Draft, result wire.Result) ([]record.ID, error) {
	r, err := t.Record(result.ID)
	if err != nil || r == nil || len(d.Windows) == 0 || !t.current(r) {
		return nil, err
	}
	candidates, err := t.candidates(r, d.Windows[0], wire.LocalJudge)
	if err != nil {
		return nil, err
	}
	var related []record.ID
	for _, c := range candidates {
		if c.nearness >= relatedFrom && t.current(c.Record) && !slices.Contains(r.Conflicts, c.ID) && len(related) < mostRelated {
			related = append(related, c.ID)
		}
	}
	return related, nil
}
