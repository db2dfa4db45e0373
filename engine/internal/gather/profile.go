package gather

import (
	"cmp"
	"slices"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/relevance"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/lang"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

const (
	// mostRules is how many of the latest rules are listed. The firmest are found however old.
	mostRules = 100
	// mostCore is how many facts say who this is.
	mostCore = 6
	// searchDepth is how many facts each search for the profile looks at.
	searchDepth = 32
	// A probe decides alone above sure, and overrules a fact's wording below doubtful.
	sure     = 0.6
	doubtful = 0.03
)

// member is a fact that may belong in the profile.
type member struct {
	*record.Record
	// rule and core are what the probes say of it, or unknown.
	rule, core float64
	// standing orders the members of its part; the lowest comes first.
	standing int
}

const unknown = -1.0

// Profile returns the facts that belong in every context, the most needed first: rules,
// and then the core of who this is. Each passes the filter, and none is external.
//
// It reads a bounded number of records however large the scope: the latest rules, and
// what the indexes find for the words and the vectors that such facts tend to have.
func Profile(v rules.View, f store.Filter) ([]wire.Bundle, error) {
	f, admitted := trustedFacts(f)
	if !admitted {
		return nil, nil
	}
	members, err := findMembers(v, f)
	if err != nil {
		return nil, err
	}
	var standingRules, core []member
	for _, m := range members {
		text := judge.Without(m.Text, m.OutdatedAt(f.Moment.Valid))
		if m.isRule(text) {
			m.standing = firmness(text)
			standingRules = append(standingRules, m)
		} else if aspect, is := m.aspect(text); is {
			m.standing = aspect
			core = append(core, m)
		}
	}
	slices.SortFunc(standingRules, mostNeededFirst)
	slices.SortFunc(core, mostNeededFirst)

	var bundles []wire.Bundle
	for _, m := range slices.Concat(standingRules, varied(core)) {
		found, err := v.Show(m.Record, f.Moment)
		if err != nil {
			return nil, err
		}
		bundle, err := withTrustedRivals(v, &f, found)
		if err != nil {
			return nil, err
		}
		bundles = append(bundles, bundle)
	}
	return bundles, nil
}

// trustedFacts narrows a filter to what a profile may hold, and reports whether it lets any through.
func trustedFacts(f store.Filter) (store.Filter, bool) {
	f, admitted := onlyFacts(f)
	f.Validity = store.Current
	f.Forbid |= record.OffProfile | record.Event | record.Passing
	trusted := []record.Trust{record.Agent, record.User}
	if len(f.Sources) > 0 {
		trusted = slices.DeleteFunc(trusted, func(t record.Trust) bool { return !slices.Contains(f.Sources, t) })
	}
	f.Sources = trusted
	return f, admitted && len(trusted) > 0
}

func findMembers(v rules.View, f store.Filter) ([]member, error) {
	lens, err := relevance.LensFor(v.Settings().Space.Model)
	if err != nil {
		return nil, err
	}
	refs, err := likelyMembers(v, f, lens)
	if err != nil {
		return nil, err
	}
	members, err := rate(v, refs, lens)
	if err != nil {
		return nil, err
	}
	f.Require |= record.Rule
	latest, err := v.Scan(&f, store.Page{Limit: mostRules, Reverse: true})
	if err != nil {
		return nil, err
	}
	for _, r := range latest {
		if !slices.ContainsFunc(members, func(m member) bool { return m.ID == r.ID }) {
			members = append(members, member{Record: r, rule: unknown, core: unknown})
		}
	}
	return members, nil
}

// likelyMembers searches by the words of rules and of core facts, and by the probes if there is a lens.
func likelyMembers(v rules.View, f store.Filter, lens *relevance.Lens) ([]store.Ref, error) {
	states, notStates, notRules, noNature := f, f, f, f
	states.Require |= record.State
	notStates.Forbid |= record.State
	notRules.Forbid |= record.Rule
	noNature.Forbid |= record.Natures
	searches := []func() ([]store.Scored, error){
		func() ([]store.Scored, error) { return v.Matching(keywords(ruleTerms()), 2*searchDepth, &notStates) },
		func() ([]store.Scored, error) { return v.Matching(keywords(allergyTerms()), searchDepth, &states) },
		func() ([]store.Scored, error) { return v.Matching(keywords(coreTerms()), 2*searchDepth, &notRules) },
	}
	if lens != nil {
		searches = append(searches,
			func() ([]store.Scored, error) { return v.Nearest(lens.Rule.Direction, searchDepth, &noNature) },
			func() ([]store.Scored, error) { return v.Nearest(lens.Core.Direction, searchDepth, &notRules) },
		)
	}
	var refs []store.Ref
	for _, search := range searches {
		found, err := search()
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			refs = append(refs, s.Ref)
		}
	}
	slices.Sort(refs)
	return slices.Compact(refs), nil
}

// keywords weighs terms alike, and favours short texts.
func keywords(terms []string) store.Keywords {
	const sentenceTerms = 8
	q := store.Keywords{AvgLength: sentenceTerms}
	for _, term := range terms {
		q.Terms = append(q.Terms, match.Term{Text: term, Weight: 1})
	}
	return q
}

// rate loads records, with what the probes say of them.
func rate(v rules.View, refs []store.Ref, lens *relevance.Lens) ([]member, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	records, err := v.Load(refs)
	if err != nil {
		return nil, err
	}
	members := make([]member, len(records))
	for i, r := range records {
		members[i] = member{Record: r, rule: unknown, core: unknown}
	}
	if lens == nil {
		return members, nil
	}
	cosines, err := v.Cosines(refs, lens.Rule.Direction, lens.Core.Direction)
	if err != nil {
		return nil, err
	}
	for i := range members {
		members[i].rule = lens.Rule.Probability(cosines[0][i])
		members[i].core = lens.Core.Probability(cosines[1][i])
	}
	return members, nil
}

// isRule goes by the fact's nature. A fact that has none, because no judge has read it,
// is taken for a rule by its wording and its vector.
func (m member) isRule(text string) bool {
	if m.Is(record.State) {
		// A fact has one nature, so an allergy that is told beside a home may be a state.
		return allergyWords().MatchString(text) && lang.Whom(text)&^lang.Writer == 0
	}
	if m.Is(record.Natures) {
		return m.Is(record.Rule)
	}
	if m.rule > sure {
		return true
	}
	return ruleWords().MatchString(text) && (m.rule == unknown || m.rule > doubtful)
}

// aspect reports whether the fact says who this is, and which of coreAspects it tells of.
func (m member) aspect(text string) (int, bool) {
	const longest = 240 // bytes; a longer text is a note on something
	if len(text) > longest {
		return 0, false
	}
	for i, words := range coreAspects() {
		if words.MatchString(text) || words.MatchString(m.Key+":") {
			return i, true
		}
	}
	return len(coreAspects()), m.core > sure
}

func mostNeededFirst(a, b member) int {
	return cmp.Or(
		cmp.Compare(a.standing, b.standing),
		cmp.Compare(b.Source, a.Source),
		cmp.Compare(b.At, a.At),
		b.ID.Compare(a.ID),
	)
}

// varied takes one fact of each aspect before a second of any, so that five facts about
// work do not push out the home.
func varied(core []member) []member {
	seen := map[int]int{}
	for i := range core {
		aspect := core[i].standing
		core[i].standing = seen[aspect]
		seen[aspect]++
	}
	slices.SortStableFunc(core, func(a, b member) int { return cmp.Compare(a.standing, b.standing) })
	return core[:min(mostCore, len(core))]
}
