package engine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Filter narrows what a handle reads. Every part that is set must hold. It is
// applied inside a search, so k matches come back whenever k exist.
type Filter struct {
	Kinds   []Kind   // any of these
	Sources []Source // any of these
	Tags    []string // all of these
	Where   []Condition

	Speaker, Session, Document string
	// Match keeps memories that hold every word of it, in any form.
	Match string
	// From and To keep memories with From <= At < To.
	From, To time.Time
	// Pinned keeps only pinned memories.
	Pinned bool

	// AsOf answers with what was true at that time.
	AsOf time.Time
	// Now replaces the clock, for validity, decay and words such as "last week".
	// It cannot bring back what has expired.
	Now time.Time
}

// Condition tests one metadata key. A memory without the key fails every
// condition, "!=" too.
type Condition struct {
	Key string
	// Op is one of = != < <= > >=. All but the first two need a number.
	Op    string
	Value Value
}

var conditionSyntax = regexp.MustCompile(`(?s)^([^=!<>]+)(!=|<=|>=|=|<|>)(.*)$`)

// ParseCondition reads a condition such as "city=Tbilisi" or "amount>=20".
func ParseCondition(text string) (Condition, error) {
	m := conditionSyntax.FindStringSubmatch(text)
	if m == nil || strings.IndexAny(m[3], "=<>~") == 0 || strings.IndexAny(m[1][len(m[1])-1:], "~^*:") == 0 {
		return Condition{}, fault.Invalid("%.80q is not a condition; write KEY=VALUE, or use one of the operators != < <= > >=", text)
	}
	c := Condition{Key: strings.TrimSpace(m[1]), Op: m[2], Value: ParseValue(strings.TrimSpace(m[3]))}
	_, err := c.comparison()
	return c, err
}

// A decimal that equals a number although it is not canonical, as "007" does not.
var paddedDecimal = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})\.\d+$`)

func (c Condition) comparison() (store.Comparison, error) {
	out := store.Comparison{Key: c.Key, Op: store.Operator(c.Op), Text: c.Value.String()}
	out.Number, out.IsNumber = finite(out.Text)
	switch out.Op {
	case store.Equal, store.NotEqual:
		_, typed := c.Value.Number()
		out.IsNumber = out.IsNumber && (typed || paddedDecimal.MatchString(out.Text))
	case store.Less, store.AtMost, store.Greater, store.AtLeast:
		if !out.IsNumber {
			return out, fault.Invalid("the condition %s%s needs a number, not %.40q", c.Key, c.Op, out.Text)
		}
	default:
		return out, fault.Invalid("unknown operator %.10q; use one of = != < <= > >=", c.Op)
	}
	return out, cmp.Or(checkName("a condition's key", c.Key, maxTag), checkText("a condition's value", out.Text, maxMeta))
}

// selection is a checked Filter.
type selection struct {
	Filter    store.Filter
	AsOf, Now *int64
}

func optionalTime(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.UnixMicro())
}

func (f Filter) selection() (selection, error) {
	out := store.Filter{
		Speaker: f.Speaker, Session: f.Session, Document: f.Document,
		From: optionalTime(f.From), To: optionalTime(f.To), Forbid: record.Staged,
	}
	if f.Pinned {
		out.Require = record.Pinned
	}
	if len(f.Kinds) == 0 {
		out.Forbid |= record.Unindexed
	}
	err := cmp.Or(
		checkTime("from", f.From), checkTime("to", f.To), checkTime("as-of", f.AsOf), checkTime("now", f.Now),
		checkText("the speaker", f.Speaker, maxName), checkText("the session", f.Session, maxName),
		checkText("the document", f.Document, maxName), checkText("the words to match", f.Match, maxQuery),
		checkCount("conditions", len(f.Where), maxFields), checkCount("tags", len(f.Tags), maxTags),
	)
	for _, tag := range f.Tags {
		out.Tags, err = append(out.Tags, tag), cmp.Or(err, checkName("a tag", tag, maxTag))
	}
	for _, kind := range f.Kinds {
		out.Kinds, err = append(out.Kinds, string(kind)), cmp.Or(err, checkKind(string(kind)))
	}
	for _, source := range f.Sources {
		trust, bad := trustOf(source)
		out.Sources, err = append(out.Sources, trust), cmp.Or(err, bad)
	}
	for _, c := range f.Where {
		comparison, bad := c.comparison()
		out.Where, err = append(out.Where, comparison), cmp.Or(err, bad)
	}
	if err == nil && f.Match != "" {
		if out.Terms = slices.Compact(slices.Sorted(slices.Values(terms.Analyze(f.Match)))); len(out.Terms) == 0 {
			err = fault.Invalid("%.40q has no word to match", f.Match)
		}
	}
	if err == nil && out.From != nil && out.To != nil && *out.From > *out.To {
		err = fault.Invalid("from is after to")
	}
	return selection{out, optionalTime(f.AsOf), optionalTime(f.Now)}, err
}

// at returns the filter with its moment in a view.
func (s selection) at(v view) *store.Filter {
	f := s.Filter
	f.Moment = v.moment
	if s.Now != nil {
		f.Moment = record.Moment{Valid: *s.Now, Clock: max(*s.Now, v.moment.Clock)}
	}
	if s.AsOf != nil {
		f.Moment.Valid = *s.AsOf
	}
	return &f
}

// now returns the time from which ages are counted.
func (s selection) now(v view) time.Time {
	return timeOf(*cmp.Or(s.Now, s.AsOf, &v.moment.Valid))
}
