package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// How many facts a new one is compared with.
const (
	nearByMeaning = 12
	nearByKeyword = 6
	nearForCaller = 8 // of those, for a judge that the local one's gate was not set for
)

// writeJudged stores a fact if every fact near it has a verdict, and otherwise
// returns the pairs that lack one.
func (t *txn) writeJudged(d draft, req rememberRequest) (o outcome, err error) {
	if req.DryRun {
		defer t.discard()
	}
	if err := checkModel(t.Settings().Space.Model, req.Model); err != nil {
		return o, err
	}
	if o.Err = fault.Pack(t.refuse(d)); o.Err != nil {
		return o, nil
	}
	r := t.stamp(d)
	rel, err := t.relateByText(r)
	if err == nil && rel.same == nil {
		var near []*record.Record
		if near, err = t.near(r, d.Windows[0], req.Judges); err != nil {
			return o, err
		}
		near = slices.DeleteFunc(near, func(old *record.Record) bool { return slices.Contains(rel.rivals, old) })
		if o.Question = unjudged(d, r, near); o.Question != nil {
			return o, nil
		}
		rel.weigh(r, near, d.Verdicts)
	}
	if err == nil {
		o.Result, err = t.settle(d, r, rel)
	}
	if o.Result.Judge == "" && len(d.Verdicts) > 0 {
		o.Result.Decision = decisionOf(rel.Decision)
	}
	return o, err
}

func unjudged(d draft, r *record.Record, near []*record.Record) (question []pending) {
	for _, old := range near {
		if _, heard := d.Verdicts[old.ID]; heard || d.Rounds >= maxRounds {
			continue
		}
		pair := Pair{old.Text, r.Text}
		if old.At > r.At {
			pair = Pair{r.Text, old.Text}
		}
		question = append(question, pending{ID: old.ID, Pair: pair})
	}
	return question
}

// weigh adds the verdicts on near facts, and keeps the weightiest as the reason.
func (rel *relations) weigh(r *record.Record, near []*record.Record, verdicts map[record.ID]Verdict) {
	weights := map[Relation]float64{Compatible: 2, Unsure: 4, Exclusive: 6, Same: 8}
	heaviest := float64(len(rel.rivals)) * weights[Exclusive]
	var about []record.ID
	for _, old := range near {
		v, heard := verdicts[old.ID]
		if !heard {
			v = Verdict{Unsure, Decision{Judge: "retry", Reason: "near facts kept arriving while this one was being judged"}}
		}
		if v.Relation == Same && !validAt(old, r.At) {
			v.Relation = Exclusive // the same thing, said of an earlier time
		}
		switch v.Relation {
		case Exclusive:
			rel.rivals = append(rel.rivals, old)
		case Unsure:
			rel.doubts = append(rel.doubts, old)
		}
		if weight := weights[v.Relation] + v.Confidence; weight > heaviest {
			heaviest, rel.Decision = weight, record.Decision{Judge: v.Judge, Reason: v.Reason, Confidence: v.Confidence}
			if v.Relation == Same {
				rel.same, rel.reworded = old, true
			}
		}
		about = append(about, old.ID)
	}
	// The local judge quotes nothing; another may quote any fact that it was shown.
	if rel.Judge != judge.Name {
		rel.About = about
	}
}

// near returns the facts that r might repeat or contradict, among those that have
// not ended by its time.
func (t *txn) near(r *record.Record, vector []float32, judges judging) ([]*record.Record, error) {
	f := &store.Filter{Moment: record.Moment{Valid: r.At, Clock: t.moment.Clock}, Validity: store.Unended, Kinds: []string{record.Fact}}
	byMeaning, err := t.Nearest(vector, nearByMeaning, f)
	if err != nil || len(byMeaning) == 0 {
		return nil, err
	}
	byKeyword, err := t.sharingWords(r.Text, f)
	if err != nil {
		return nil, err
	}
	var refs []store.Ref
	for i := range max(len(byMeaning), len(byKeyword)) {
		for _, list := range [][]store.Scored{byMeaning, byKeyword} {
			if i < len(list) && !slices.Contains(refs, list[i].Ref) {
				refs = append(refs, list[i].Ref)
			}
		}
	}
	scores, err := t.Describe(refs, vector, store.Keywords{})
	records, loadErr := t.Load(refs)
	if err = cmp.Or(err, loadErr); err != nil {
		return nil, err
	}
	var facts, chosen []*record.Record
	var neighbours []judge.Neighbour
	for i, old := range records {
		if sameSubject(old, r) && old.At < r.Until {
			facts, neighbours = append(facts, t.own(old)), append(neighbours, judge.Neighbour{Text: old.Text, Cosine: scores[i].Cosine})
		}
	}
	if judges == callerJudge {
		return facts[:min(len(facts), nearForCaller)], nil
	}
	for _, c := range judge.Select(r.Text, t.Settings().Space.Model.Name, neighbours) {
		chosen = append(chosen, facts[c.Index])
	}
	return chosen, nil
}

func (t *txn) sharingWords(text string, f *store.Filter) ([]store.Scored, error) {
	words := slices.DeleteFunc(terms.Analyze(text), terms.IsStop)
	words = slices.Compact(slices.Sorted(slices.Values(words[:min(len(words), 64)])))
	corpus, err := t.Corpus(words)
	if err != nil || len(words) == 0 {
		return nil, err
	}
	q := store.Keywords{AvgLength: float32(float64(corpus.Length) / math.Max(1, float64(corpus.Docs)))}
	for i, word := range words {
		q.Terms = append(q.Terms, match.Term{Text: word, Weight: match.IDF(corpus.Docs, corpus.Freq[i])})
	}
	return t.Matching(q, nearByKeyword, f)
}
