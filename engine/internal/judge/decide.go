package judge

import (
	"slices"

	"github.com/memstone/memstone/internal/lang"
)

// The thresholds belong to one adapter, run in int8. training/judge/README.md says
// how they are set.
const (
	retireAt = 0.82
	unsureAt = 0.55
	// A rule, one claim of a longer note, or a fact in a language that the adapter was
	// not trained on, needs more.
	carefulRetireAt = 0.90
	// wholeAt is the share of a change's probability that must be for all of the
	// older fact. One that seems to make several claims needs more.
	wholeAt         = 0.7
	severalClaimsAt = 0.98

	relatedAt = 0.5
	// A passing state fades fast and replaces nothing, so a fact is taken for one
	// only on good evidence.
	passingAt = 0.88
	// A fact with this many more content words than the older one is never merged away.
	muchFuller = 4
)

// sameAt has no entry for facts that the model may not merge.
var sameAt = map[likeness]float64{reworded: 0.75, translated: 0.92, suspect: 0.95, shuffled: 0.985, loose: 0.99}

// decide turns the model's reading into a verdict that the guards allow.
func decide(p Pair, r reading, c chances) Verdict {
	if v, ok := asRepeat(p, c.same); ok {
		return inTime(p, v)
	}
	change := c.change
	switch {
	case change >= retireThreshold(p, r):
		return inTime(p, asChange(p, r, change))
	case change >= unsureAt:
		return inTime(p, Verdict{Relation: Unsure, Confidence: change, Reason: "the facts may exclude each other"})
	case r.same > r.compatible:
		return Verdict{Relation: Compatible, Related: true, Confidence: 1 - change, Reason: "the facts are alike, but differ in a detail that may matter"}
	}
	return Verdict{Relation: Compatible, Related: c.related >= relatedAt, Confidence: 1 - change, Reason: "both facts can be true"}
}

// asRepeat returns the verdict Same if its probability and the wording both allow it.
func asRepeat(p Pair, same float64) (Verdict, bool) {
	older, newer := p.Old.Text, p.New.Text
	like := compare(older, newer)
	threshold, open := sameAt[like]
	switch {
	case like == respelled:
		return Verdict{Relation: Same, Confidence: 1, Reason: "the facts differ only in punctuation, spacing or case"}, mayMerge(older, newer)
	case !open || same < threshold || isForeign(p) || extraWords(older, newer) >= muchFuller:
		return Verdict{}, false
	}
	return Verdict{Relation: Same, Confidence: same, Reason: "the facts say the same in other words"}, mayMerge(older, newer)
}

// asChange says how much of the older fact a sure change replaces.
func asChange(p Pair, r reading, change float64) Verdict {
	v := Verdict{Relation: Exclusive, Confidence: change}
	whole := r.exclusive / (r.exclusive + r.partly)
	stale := staleSpans(p.Old.Text, r.stale)
	rest := Remainder(p.Old.Text, stale)
	switch {
	case whole >= severalClaimsAt || whole >= wholeAt && mayRetire(p.Old.Text, p.New.Text):
		v.Reason = "the newer fact makes the older one untrue"
	case len(stale) > 0 && rest != "" && restates(p.New.Text, rest):
		v.Reason = "the newer fact replaces a claim of the older one, and repeats the rest"
	case len(stale) > 0 && rest != "":
		v.Stale = stale
		v.Reason = "the newer fact replaces a claim of the older one"
	default:
		v.Relation = Unsure
		v.Reason = "the newer fact replaces some of the older one, but it is not clear what"
	}
	return v
}

func retireThreshold(p Pair, r reading) float64 {
	inNote := r.partly > r.exclusive && len(lang.Sentences(p.Old.Text)) > 1
	if p.Old.Nature == Rule || inNote || isForeign(p) {
		return carefulRetireAt
	}
	return retireAt
}

func isForeign(p Pair) bool { return lang.Foreign(p.Old.Text) || lang.Foreign(p.New.Text) }

// likeliestNature picks one of natureRows by their probabilities.
func likeliestNature(p []float64) Nature {
	if passing := slices.Index(natureRows, Passing); p[passing] < passingAt {
		p = p[:passing]
	}
	return natureRows[slices.Index(p, slices.Max(p))]
}
