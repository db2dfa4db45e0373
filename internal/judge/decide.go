package judge

// The thresholds belong to one adapter, run in int8. They were set on the
// tuning half of the pairs in benchmarks/facts.
const (
	supersedeAt        = 0.70
	unsureAt           = 0.40
	duplicateAt        = 0.6
	suspectDuplicateAt = 0.85
)

var reasons = map[int]string{
	rowChanged:  "the newer fact gives another value for the same thing",
	rowEnded:    "the newer fact says that the older one has ended",
	rowReversed: "the newer fact says the opposite",
}

// decide turns the model's reading into a verdict that the guards allow.
func decide(p Pair, r reading) Verdict {
	like, mayMerge := compare(p), MayMerge(p.Old, p.New)
	switch {
	case mayMerge && like == respelled:
		return Verdict{Duplicate, 1, "the facts differ only in punctuation, spacing or case"}
	case mayMerge && (like == reworded && r.duplicate >= duplicateAt || like == suspect && r.duplicate >= suspectDuplicateAt):
		return Verdict{Duplicate, r.duplicate, "the facts say the same in other words"}
	case r.supersede >= supersedeAt && !MayRetire(p.Old, p.New):
		return Verdict{Unsure, r.supersede, "the older fact makes several claims, and the newer one replaces only some"}
	case r.supersede >= supersedeAt:
		return Verdict{Supersede, r.supersede, reasons[r.how]}
	case r.supersede >= unsureAt:
		return Verdict{Unsure, r.supersede, "the facts may exclude each other"}
	case r.duplicate >= duplicateAt:
		return Verdict{Keep, 1 - r.supersede, "the facts are alike, but differ in a detail that may matter"}
	}
	return Verdict{Keep, 1 - r.supersede, "both facts can be true"}
}
