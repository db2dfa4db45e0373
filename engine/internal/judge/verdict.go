// Package judge decides whether a new fact repeats an older one, replaces it or
// some of its claims, or stands beside it, with no key and no LLM.
//
// Select picks the neighbours worth reading. A cross-encoder with an embedded
// adapter reads each pair. Rules on the text can only soften its answer, because
// losing a true fact is far worse than keeping a stale one.
package judge

// Name is how results and history refer to this judge.
const Name = "local"

// Relation is what a newer fact does to an older one.
type Relation string

// The relations.
const (
	Compatible Relation = "compatible" // both can be true
	Same       Relation = "same"       // the newer says the same, and no more
	Exclusive  Relation = "exclusive"  // the newer makes the older untrue, or a claim of it
	Unsure     Relation = "unsure"     // they may exclude each other
)

// Nature is how a fact stands in time. It is empty when it is not known.
type Nature string

// The natures.
const (
	Rule    Nature = "rule"    // always to be respected
	State   Nature = "state"   // true until further notice
	Event   Nature = "event"   // something that happened
	Passing Nature = "passing" // true for hours or days
)

// Fact is what the judge knows of a memory.
type Fact struct {
	// Text has its outdated spans cut out.
	Text   string
	Nature Nature
	// At is when it was said, in Unix microseconds, as if the local clock were UTC.
	At int64
}

// Pair is two facts. Old is the one that was true first.
type Pair struct {
	Old, New Fact
	// Nearness is what Select gave for the pair, or 0 if that is not known.
	Nearness float64
}

// Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Verdict is the answer for one Pair.
type Verdict struct {
	Relation Relation
	// Stale, with Exclusive, lists the only claims of Old.Text that are replaced.
	// If it is empty, all are.
	Stale []Span
	// Related, with Compatible, says that the facts are about the same matter.
	Related bool
	// Confidence is the probability that Relation is right, and for Unsure the
	// probability that the facts exclude each other.
	Confidence float64
	// Reason quotes neither fact, so that it can outlive an erased one.
	Reason string
}
