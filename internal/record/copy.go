package record

// These copies name the fields for which they make an exception. A new field of a
// memory therefore travels with its text, and needs no change here.

// TakeWords makes r another statement of the same fact. It keeps its identity, its
// times and its links, and takes all the rest from w, the expiry too.
func (r *Record) TakeWords(w *Record) {
	old := *r
	*r = *w
	r.ID = old.ID
	r.Seq = old.Seq
	r.Version = old.Version
	r.Kind = old.Kind
	r.Key = old.Key
	r.Flags = old.Flags
	r.At = old.At
	r.Until = old.Until
	r.Recorded = old.Recorded
	r.Confirmed = old.Confirmed
	r.SupersededBy = old.SupersededBy
	r.Conflicts = old.Conflicts
	r.Settled = old.Settled
	r.Decision = Decision{}
	r.Scope = old.Scope
	r.Retention = old.Retention
}

// Supplied returns a copy of r with only what its writer supplied, and nothing that
// the store has set or that has happened to it since. Times are left out.
func (r *Record) Supplied() *Record {
	c := *r
	c.ID = ID{}
	c.Seq = 0
	c.Version = 0
	c.Flags &= Undated | Unindexed
	c.At = 0
	c.Until = 0
	c.Recorded = 0
	c.Confirmed = 0
	c.Expires = 0
	c.SupersededBy = ID{}
	c.Conflicts = nil
	c.Outdated = nil
	c.Settled = nil
	c.Origins = nil
	c.Decision = Decision{}
	return &c
}

// Blanked returns what may be shown of an expired record: that it existed, and when.
func (r *Record) Blanked() *Record {
	return &Record{
		ID: r.ID, Scope: r.Scope, Seq: r.Seq, Kind: r.Kind, Source: r.Source,
		At: r.At, Until: r.Until, Recorded: r.Recorded, Confirmed: r.At, Expires: r.Deadline(),
	}
}
