package engine

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/span"
	"github.com/memstone/memstone/internal/store"
)

// Filter narrows what a handle reads. Every part that is set must hold. It is
// applied inside a search, so k matches come back whenever k exist.
type Filter struct {
	Kinds   []Kind   // any of these
	Sources []Source // any of these
	Tags    []string // all of these
	Where   []Condition
	// AnyOf keeps memories whose metadata has, under any of these keys, one of the
	// strings listed for it. It takes up to 10,000 strings. In a folder's store, its cost
	// follows the number of matches and not the size of the scope.
	AnyOf map[string][]string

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

	respelled map[Condition][]store.Comparison // by Scope.Respell
}

// Condition tests one metadata key. A memory without the key fails every
// condition, "!=" too. Case matters; see Scope.Respell.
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
	return out, limit.First(
		limit.CheckName("a condition's key", c.Key, limit.Tag),
		limit.CheckText("a condition's value", out.Text, limit.Meta),
	)
}

func optionalTime(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.UnixMicro())
}

func (f Filter) check() error {
	// A plain date cannot be held against an exact time until its zone is known.
	alike := span.IsWall(f.From) == span.IsWall(f.To) || f.From.Sub(f.To) > 24*time.Hour
	if !f.From.IsZero() && !f.To.IsZero() && alike && f.From.UnixMicro() > f.To.UnixMicro() {
		return fault.Invalid("from is after to")
	}
	return limit.First(
		limit.CheckTime("from", f.From),
		limit.CheckTime("to", f.To),
		limit.CheckTime("as-of", f.AsOf),
		limit.CheckTime("now", f.Now),
		limit.CheckText("the speaker", f.Speaker, limit.Name),
		limit.CheckText("the session", f.Session, limit.Name),
		limit.CheckText("the document", f.Document, limit.Name),
		limit.CheckText("the words to match", f.Match, limit.Query),
		limit.CheckCount("conditions", len(f.Where), limit.Fields),
		limit.CheckTags(f.Tags),
	)
}

// selection checks the filter and puts it in the owner's terms.
func (f Filter) selection() (wire.Selection, error) {
	if err := f.check(); err != nil {
		return wire.Selection{}, err
	}
	out := store.Filter{
		Tags:     append([]string(nil), f.Tags...),
		Speaker:  f.Speaker,
		Session:  f.Session,
		Document: f.Document,
		From:     optionalTime(f.From),
		To:       optionalTime(f.To),
		Forbid:   record.Staged,
	}
	if f.Pinned {
		out.Require = record.Pinned
	}
	if len(f.Kinds) == 0 {
		out.Forbid |= record.Unindexed
	}
	for _, kind := range f.Kinds {
		if err := limit.CheckKind(string(kind)); err != nil {
			return wire.Selection{}, err
		}
		out.Kinds = append(out.Kinds, string(kind))
	}
	for _, source := range f.Sources {
		trust, err := trustOf(source)
		if err != nil {
			return wire.Selection{}, err
		}
		out.Sources = append(out.Sources, trust)
	}
	for _, c := range f.Where {
		if respelled, ok := f.respelled[c]; ok {
			out.Where = append(out.Where, respelled...)
			continue
		}
		comparison, err := c.comparison()
		if err != nil {
			return wire.Selection{}, err
		}
		out.Where = append(out.Where, comparison)
	}
	anyOf, err := f.anyOf()
	if err != nil {
		return wire.Selection{}, err
	}
	out.AnyOf = anyOf
	if f.Match != "" {
		out.Terms = slices.Compact(slices.Sorted(slices.Values(terms.Analyze(f.Match))))
		if len(out.Terms) == 0 {
			return wire.Selection{}, fault.Invalid("%.40q has no word to match", f.Match)
		}
	}
	return wire.Selection{Filter: out, AsOf: optionalTime(f.AsOf), Now: optionalTime(f.Now), Wall: f.wall()}, nil
}

func (f Filter) wall() wire.Wall {
	return wire.Wall{From: span.IsWall(f.From), To: span.IsWall(f.To), AsOf: span.IsWall(f.AsOf), Now: span.IsWall(f.Now)}
}

func (f Filter) anyOf() ([]store.MetaText, error) {
	const most = 10_000
	var all []store.MetaText
	for key, texts := range f.AnyOf {
		if err := limit.CheckName("a condition's key", key, limit.Tag); err != nil {
			return nil, err
		}
		for _, text := range texts {
			all = append(all, store.MetaText{Key: key, Text: text})
		}
	}
	if len(f.AnyOf) > 0 && len(all) == 0 {
		return nil, fault.Invalid("the filter lists keys of metadata, and no value for any of them")
	}
	return all, limit.First(limit.CheckCount("keys of metadata", len(f.AnyOf), limit.Fields), limit.CheckCount("values of metadata", len(all), most))
}
