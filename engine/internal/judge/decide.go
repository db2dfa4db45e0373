package judge

import (
	"slices"
	"unicode"
)

// The thresholds belong to one adapter, run in int8. They were set on the
// tuning halves of the pairs in benchmarks/facts, on samples of PAWS and
// Breaking NLI, and on the first five LoCoMo conversations.
const (
	supersedeAt = 0.88
	unsureAt    = 0.10
	// Long remarks on one topic fool the model, so facts that each have many
	// content words of their own meet stricter thresholds.
	manyEach         = 4
	looseSupersedeAt = 0.95
	looseUnsureAt    = 0.60
	manyBetween      = 6
	looseDuplicateAt = 0.90
	// A fact with this many more content words than the older one is never merged away.
	muchFuller = 3
)

// duplicateAt has no entry for facts that the model may not merge.
var duplicateAt = map[likeness]float64{reworded: 0.60, suspect: 0.93, shuffled: 0.95}

var reasons = map[int]string{
	rowChanged:  "the newer fact gives another value for the same thing",
	rowEnded:    "the newer fact says that the older one has ended",
	rowReversed: "the newer fact says the opposite",
}

// decide turns the model's reading into a verdict that the guards allow.
func decide(p Pair, r reading) Verdict {
	like, mayMerge := compare(p), MayMerge(p.Old, p.New)
	bar, open := duplicateAt[like]
	oldOnly, newOnly := unmatched(p)
	retire, doubt := supersedeAt, unsureAt
	if min(oldOnly, newOnly) >= manyEach {
		retire, doubt = looseSupersedeAt, looseUnsureAt
	}
	if oldOnly+newOnly >= manyBetween {
		bar = max(bar, looseDuplicateAt)
	}
	switch {
	case mayMerge && like == respelled:
		return Verdict{Duplicate, 1, "the facts differ only in punctuation, spacing or case"}
	case mayMerge && open && newOnly-oldOnly < muchFuller && r.duplicate >= bar:
		return Verdict{Duplicate, r.duplicate, "the facts say the same in other words"}
	case r.supersede >= retire && !MayRetire(p.Old, p.New):
		return Verdict{Unsure, r.supersede, "the older fact makes several claims, and the newer one replaces only some"}
	case r.supersede >= retire && like == distinct && otherWayRound(p):
		return Verdict{Unsure, r.supersede, "the numbers differ, but so does the direction that they are given for"}
	case r.supersede >= retire:
		return Verdict{Supersede, r.supersede, reasons[r.how]}
	case r.supersede >= doubt:
		return Verdict{Unsure, r.supersede, "the facts may exclude each other"}
	case r.duplicate > r.keep:
		return Verdict{Keep, 1 - r.supersede, "the facts are alike, but differ in a detail that may matter"}
	}
	return Verdict{Keep, 1 - r.supersede, "both facts can be true"}
}

// otherWayRound reports whether two things trade places and a number changes
// too. Either alone is an update; together they describe the return trip.
func otherWayRound(p Pair) bool {
	return !sameNumbers(p.Old, p.New) && tradePlaces(unnumbered(p.Old), unnumbered(p.New))
}

func unnumbered(text string) []word {
	return slices.DeleteFunc(spoken(split(text)), func(w word) bool { return unicode.IsDigit(rune(w.text[0])) })
}
