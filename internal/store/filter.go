package store

import "github.com/memstone/memstone/internal/record"

// Validity selects records by status.
type Validity uint8

// The selections.
const (
	Current Validity = iota // current
	Unended                 // current or future
	Known                   // current, future or superseded
	Any                     // every status
)

// Admits reports whether v selects a status.
func (v Validity) Admits(s record.Status) bool {
	switch s {
	case record.IsCurrent:
		return true
	case record.IsFuture:
		return v >= Unended
	case record.IsSuperseded:
		return v >= Known
	}
	return v == Any
}

// Filter selects records. Every part that is set must hold.
type Filter struct {
	Moment   record.Moment
	Validity Validity

	Require, Forbid record.Flags // all of the first, and none of the second
	Conflicted      bool         // has Conflicts
	Kinds           []string     // any of these
	Sources         []record.Trust
	Tags            []string // all of these
	Where           []Comparison
	Speaker         string
	Session         string
	Document        string
	From, To        *int64   // From <= At < To
	Terms           []string // holds all of these terms
}

// Operator compares a metadata value.
type Operator string

// The operators.
const (
	Equal    Operator = "="
	NotEqual Operator = "!="
	Less     Operator = "<"
	AtMost   Operator = "<="
	Greater  Operator = ">"
	AtLeast  Operator = ">="
)

// Comparison is a test of one metadata key. A missing key fails every test. A
// number is compared with Number, and is unequal unless IsNumber is set. A
// string or boolean is compared with Text, and fails every ordering.
type Comparison struct {
	Key      string
	Op       Operator
	Text     string
	Number   float64
	IsNumber bool
}

// HoldsForNumber applies the test to a number.
func (c Comparison) HoldsForNumber(v float64) bool {
	if !c.IsNumber {
		return c.Op == NotEqual
	}
	switch c.Op {
	case Equal:
		return v == c.Number
	case NotEqual:
		return v != c.Number
	case Less:
		return v < c.Number
	case AtMost:
		return v <= c.Number
	case Greater:
		return v > c.Number
	case AtLeast:
		return v >= c.Number
	}
	return false
}

// HoldsForText applies the test to a string or boolean that does or does not
// equal Text.
func (c Comparison) HoldsForText(equal bool) bool {
	return c.Op == Equal && equal || c.Op == NotEqual && !equal
}
