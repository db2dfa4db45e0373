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
	Past                    // current, superseded or forgotten
)

// Admits reports whether v selects a status.
func (v Validity) Admits(s record.Status) bool {
	if v == Past {
		return s != record.IsFuture && s != record.IsExpired
	}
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
	Moment   record.Moment `json:"-"` // set by whoever opens the view
	Validity Validity      `json:"validity,omitzero"`

	Require    record.Flags   `json:"require,omitzero"`    // all of these
	Forbid     record.Flags   `json:"forbid,omitzero"`     // none of these
	Conflicted bool           `json:"conflicted,omitzero"` // has Conflicts
	Rows       bool           `json:"rows,omitzero"`       // is a table row
	Kinds      []string       `json:"kinds,omitzero"`      // any of these
	Sources    []record.Trust `json:"sources,omitzero"`    // any of these
	Tags       []string       `json:"tags,omitzero"`       // all of these
	Where      []Comparison   `json:"where,omitzero"`
	AnyOf      []MetaText     `json:"any_of,omitzero"` // has any of these
	Speaker    string         `json:"speaker,omitzero"`
	Session    string         `json:"session,omitzero"`
	Document   string         `json:"document,omitzero"`
	From       *int64         `json:"from,omitzero"`  // From <= At
	To         *int64         `json:"to,omitzero"`    // At < To
	Terms      []string       `json:"terms,omitzero"` // holds all of these terms

	// FromOffset and ToOffset are added to From and To for a record that has a written
	// date. They are the offsets of the request's zone at those times.
	FromOffset int64 `json:"-"`
	ToOffset   int64 `json:"-"`
}

// MetaText is a metadata key with a string as its value.
type MetaText struct {
	Key  string `json:"key"`
	Text string `json:"text"`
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
	Key      string   `json:"key"`
	Op       Operator `json:"op"`
	Text     string   `json:"text"`
	Number   float64  `json:"number"`
	IsNumber bool     `json:"is_number"`
	// Or has other comparisons, any of which will do in place of this one. Their own Or is
	// not looked at.
	Or []Comparison `json:"or,omitzero"`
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
