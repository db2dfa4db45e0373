// Package rules decides what is kept, merged, retired and erased. Each invariant of a
// scope's records is enforced here, once, for every backend:
//
//   - A record has at most one successor, and one that has a successor has an end.
//   - A conflict is listed on both of its records.
//   - An outdated claim occurs exactly once in its fact, and leaves some claim standing.
//   - A less trusted source never retires a more trusted one, and external text is
//     never pinned.
//
// A View reads and a Txn writes. Neither waits for anything: no function here takes a
// context, calls a model or reaches the disk but through the store.Reader it was given.
package rules

import (
	"cmp"
	"slices"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// View is a consistent view of all that a caller may read.
type View struct {
	store.Reader
	// Moment is the present. Its Valid is never before a time that was defaulted in
	// these scopes, so a clock that steps back puts nothing in the future.
	Moment record.Moment

	callerZone string
}

// NewView returns the view of a reader at the caller's time.
func NewView(r store.Reader, who wire.Caller) View {
	now := who.Now()
	return View{r, record.Moment{Valid: max(now, r.Head().Clock), Clock: now}, who.Zone}
}

// Filter returns a selection's filter with the moment that it asks about.
func (v View) Filter(s wire.Selection) *store.Filter {
	f := s.Filter
	f.Moment = v.Moment
	if now := v.Instant(s.Now, s.Wall.Now); now != nil {
		f.Moment = record.Moment{Valid: *now, Clock: max(*now, v.Moment.Clock)}
	}
	if asOf := v.Instant(s.AsOf, s.Wall.AsOf); asOf != nil {
		f.Moment.Valid = *asOf
	}
	f.From = v.Instant(f.From, s.Wall.From)
	f.To = v.Instant(f.To, s.Wall.To)
	f.FromOffset = v.offsetAt(f.From)
	f.ToOffset = v.offsetAt(f.To)
	return &f
}

// Whole fails if the view has records that cannot be read, which every filter passes over.
func (v View) Whole() error {
	if n := v.Head().Damaged; n > 0 {
		return fault.Advise(fault.New(fault.ErrCorrupt, "the store is damaged: %d records of the scope cannot be read", n), fault.Rescue)
	}
	return nil
}

// One returns the record with an id, or nil.
func (v View) One(id record.ID) (*record.Record, error) {
	if id.IsZero() {
		return nil, nil
	}
	records, err := v.Get(id)
	if err != nil {
		return nil, err
	}
	return records[0], nil
}

// Named returns the record with an id that the caller gave.
func (v View) Named(id record.ID) (*record.Record, error) {
	r, err := v.One(id)
	if err != nil {
		return nil, err
	}
	if r == nil || r.Is(record.Staged) {
		return nil, fault.NoSuchMemory(id.String())
	}
	return r, nil
}

// Labelled returns the records of one scope that have a label.
func (v View) Labelled(scope string, label record.Label) ([]*record.Record, error) {
	var found []*record.Record
	err := v.Lookup(label, func(r *record.Record) bool {
		if r.Scope == scope {
			found = append(found, r)
		}
		return true
	})
	return found, err
}

// Show returns a record as it stood at m: with the conflicts that were open and the
// claims that were outdated by then. An expired record shows nothing of its content.
func (v View) Show(r *record.Record, m record.Moment) (wire.Found, error) {
	status := r.Status(m)
	if status == record.IsExpired {
		return wire.Found{Record: r.Blanked(), Status: status, Zone: v.ZoneOf(r)}, nil
	}
	if len(r.Conflicts) == 0 && len(r.Outdated) == 0 {
		return wire.Found{Record: r, Status: status, Zone: v.ZoneOf(r)}, nil
	}
	shown := *r
	shown.Outdated = nil
	for _, claim := range r.Outdated {
		if claim.At <= m.Valid {
			shown.Outdated = append(shown.Outdated, claim)
		}
	}
	shown.Conflicts = nil
	if status == record.IsCurrent && len(r.Conflicts) > 0 {
		others, err := v.Get(r.Conflicts...)
		if err != nil {
			return wire.Found{}, err
		}
		for _, other := range others {
			if other != nil && other.Status(m) == record.IsCurrent {
				shown.Conflicts = append(shown.Conflicts, other.ID)
			}
		}
	}
	return wire.Found{Record: &shown, Status: status, Zone: v.ZoneOf(r)}, nil
}

// ShowAll is Show for each of some records.
func (v View) ShowAll(records []*record.Record, m record.Moment) ([]wire.Found, error) {
	all := make([]wire.Found, len(records))
	for i, r := range records {
		found, err := v.Show(r, m)
		if err != nil {
			return nil, err
		}
		all[i] = found
	}
	return all, nil
}

func latestFirst(a, b *record.Record) int {
	return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(b.Seq, a.Seq))
}

func earliestFirst(a, b *record.Record) int { return latestFirst(b, a) }

// Chain returns all the versions that are linked to r by supersession, oldest first.
// Each has one successor at most, so they hold one newest version and no other open fact.
func (v View) Chain(r *record.Record) ([]*record.Record, error) {
	all := []*record.Record{r}
	seen := map[record.ID]bool{r.ID: true}
	for i := 0; i < len(all); i++ {
		linked, err := v.Labelled(r.Scope, record.BySuccessor(all[i].ID))
		if err != nil {
			return nil, err
		}
		if id := all[i].SupersededBy; !seen[id] {
			next, err := v.One(id)
			if err != nil {
				return nil, err
			}
			linked = append(linked, next)
		}
		for _, other := range linked {
			if other != nil && !seen[other.ID] && other.Scope == r.Scope {
				all = append(all, other)
				seen[other.ID] = true
			}
		}
	}
	slices.SortFunc(all, earliestFirst)
	return all, nil
}

// History returns the chain of r, with the facts that replaced a claim of any version
// and those of which a version replaced one. It is oldest first.
func (v View) History(r *record.Record) ([]*record.Record, error) {
	chain, err := v.Chain(r)
	if err != nil || r.Kind != record.Fact {
		return chain, err
	}
	all := slices.Clone(chain)
	for _, version := range chain {
		amended, err := v.Labelled(r.Scope, record.ByAmender(version.ID))
		if err != nil {
			return nil, err
		}
		all = append(all, amended...)
		for _, claim := range version.Outdated {
			by, err := v.One(claim.By)
			if err != nil {
				return nil, err
			}
			if by != nil {
				all = append(all, by)
			}
		}
	}
	slices.SortFunc(all, earliestFirst)
	return slices.CompactFunc(all, func(a, b *record.Record) bool { return a.ID == b.ID }), nil
}

// BrokenLink says what is wrong with the links from r to its successors, or returns "".
func (v View) BrokenLink(r *record.Record) (string, error) {
	successors := []record.ID{r.SupersededBy}
	for _, claim := range r.Outdated {
		successors = append(successors, claim.By)
	}
	for _, id := range slices.DeleteFunc(successors, record.ID.IsZero) {
		next, err := v.One(id)
		if err != nil {
			return "", err
		}
		if next == nil {
			return "is superseded by a memory that the scope does not hold", nil
		}
	}
	if !r.SupersededBy.IsZero() && r.Until == record.Never {
		return "is superseded but has no end", nil
	}
	return "", nil
}
