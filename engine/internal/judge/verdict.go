// Package judge decides whether a new fact repeats an older one, replaces it
// or stands beside it, with no key and no LLM.
//
// Select picks the few neighbours worth reading. A cross-encoder with an
// embedded adapter reads each pair, and rules on the text can only ever soften
// its answer, because losing a true fact is far worse than keeping a stale one.
package judge

// Name is how results and history refer to this judge.
const Name = "local"

// Relation is what a newer fact does to an older one.
type Relation int

// The relations. The zero value changes nothing.
const (
	Keep      Relation = iota // both can be true
	Duplicate                 // the newer says the same, and no more
	Supersede                 // the newer makes the older untrue
	Unsure                    // they may exclude each other
)

func (r Relation) String() string {
	switch r {
	case Duplicate:
		return "duplicate"
	case Supersede:
		return "supersede"
	case Unsure:
		return "unsure"
	default:
		return "keep"
	}
}

// Pair is two facts. Old is the one that was true first.
type Pair struct{ Old, New string }

// Verdict is the answer for one Pair.
type Verdict struct {
	Relation Relation
	// Confidence is the model's probability for Relation, and for Unsure its
	// probability that the facts exclude each other.
	Confidence float64
	// Reason quotes neither fact, so that it can outlive an erased one.
	Reason string
}
