package store

import "github.com/memstone/memstone/internal/record"

// Switch is the part of a commit that puts a document's new passages in place of its old
// ones. It names stored records by id, so that a large document is never in memory whole,
// and a backend must not read them all at once either. The rest of the commit leaves these
// records alone.
type Switch struct {
	// Version is that of every record that comes into sight. No stored record has a higher one.
	Version uint64
	Reveal  []record.ID // staged records that come into sight
	Move    []Move
	Delete  []record.ID
}

// Move says that a staged record is an old one in a new place. The old one keeps its id and
// its vectors, and the staged one is deleted.
type Move struct{ Old, Staged record.ID }

// Len counts the entries.
func (s *Switch) Len() int { return len(s.Reveal) + len(s.Move) + len(s.Delete) }

// Revealed returns a staged record as it is in sight.
func Revealed(staged *record.Record, version uint64) *record.Record {
	r := *staged
	r.Set(record.Staged, false)
	r.Version = version
	return &r
}

// Moved returns what a Move makes of the old record. What has happened to it since it was
// written, such as being forgotten, stays with it.
func Moved(old, staged *record.Record, version uint64) *record.Record {
	r := Revealed(staged, version)
	r.ID = old.ID
	r.Recorded = old.Recorded
	r.Flags |= old.Flags & (record.Forgotten | record.Pinned)
	if r.Source == record.External {
		r.Set(record.Pinned, false)
	}
	return r
}
