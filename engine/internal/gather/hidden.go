package gather

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// hides reports whether a record is a message that would bring back a fact that was forgotten,
// or pass off a replaced one as true. Neither holds where the filter or the request asks for those.
func hides(v rules.View, f *store.Filter, r *record.Record, past bool) (bool, error) {
	if r.Kind != record.Message || f.Validity == store.Any {
		return false, nil
	}
	drawn, err := factsUnder(v, record.ByOrigin(r.ID))
	if err != nil {
		return false, err
	}
	sameWords, err := factsUnder(v, record.ByFact(r.Text))
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(slices.Concat(drawn, sameWords), func(fact *record.Record) bool { return fact.Is(record.Forgotten) }) {
		return true, nil
	}
	if past || f.Validity != store.Current {
		return false, nil
	}
	replaced := false
	factBytes := 0
	for _, fact := range drawn {
		superseded := fact.Status(f.Moment) == record.IsSuperseded && !fact.SupersededBy.IsZero()
		replaced = replaced || superseded || len(fact.OutdatedAt(f.Moment.Valid)) > 0
		factBytes += len(fact.Text)
	}
	return replaced && saysNoMore(r, factBytes), nil
}

// saysNoMore reports whether a message is hardly longer than the facts that were drawn from it.
func saysNoMore(message *record.Record, factBytes int) bool { return len(message.Text) <= 2*factBytes }

// successorOf returns the current fact that has taken the place of what a hidden message
// said, with its rivals, or nil. An old wording often matches a request better than the news.
func successorOf(v rules.View, f *store.Filter, message *record.Record) (*wire.Bundle, error) {
	drawn, err := factsUnder(v, record.ByOrigin(message.ID))
	if err != nil {
		return nil, err
	}
	for _, fact := range drawn {
		next := fact.SupersededBy
		if next.IsZero() && len(fact.Outdated) > 0 {
			next = fact.Outdated[0].By
		}
		if next.IsZero() || fact.Is(record.Forgotten) {
			continue
		}
		found, err := firstPassing(v, f, next)
		if err != nil {
			return nil, err
		}
		if found != nil {
			rivals, err := passing(v, f, found.Record.Conflicts)
			return &wire.Bundle{Found: *found, With: rivals}, err
		}
	}
	return nil, nil
}

// firstPassing follows a record's successors to the first that passes a filter, or returns nil.
func firstPassing(v rules.View, f *store.Filter, id record.ID) (*wire.Found, error) {
	const mostVersions = 8
	for range mostVersions {
		found, err := passing(v, f, []record.ID{id})
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return &found[0], nil
		}
		r, err := v.One(id)
		if err != nil || r == nil || r.SupersededBy.IsZero() {
			return nil, err
		}
		id = r.SupersededBy
	}
	return nil, nil
}

// withSuccessors puts each successor in the place of its message, and keeps the first
// candidate for each record.
func withSuccessors(chosen []*Candidate) []*Candidate {
	var kept []*Candidate
	seen := map[record.ID]bool{}
	for _, c := range chosen {
		if c.successor != nil {
			c.Bundle = *c.successor
			c.Record = c.Found.Record
		}
		if !seen[c.Record.ID] {
			kept = append(kept, c)
		}
		seen[c.Record.ID] = true
	}
	return kept
}

// factsUnder returns the facts with a label. For a wording it returns the fact that it was
// merged into, since it is that one that gets forgotten or replaced.
func factsUnder(v rules.View, label record.Label) ([]*record.Record, error) {
	var found []*record.Record
	err := v.Lookup(label, func(r *record.Record) bool {
		found = append(found, r)
		return true
	})
	if err != nil {
		return nil, err
	}
	var facts []*record.Record
	for _, r := range found {
		if r.Is(record.Wording) && !r.Is(record.Forgotten) {
			r, err = v.One(r.SupersededBy)
			if err != nil {
				return nil, err
			}
		}
		if r != nil && r.Kind == record.Fact {
			facts = append(facts, r)
		}
	}
	return facts, nil
}
