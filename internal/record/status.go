package record

// Status is where a record stands at a moment.
type Status string

// The statuses.
const (
	IsCurrent    Status = "current"
	IsSuperseded Status = "superseded"
	IsForgotten  Status = "forgotten"
	IsExpired    Status = "expired"
	IsFuture     Status = "future"
)

// Moment is the pair of times that decide a status.
type Moment struct {
	Valid int64 // the time asked about
	Clock int64 // the time by which records expire
}

// Status works out the status of a record with these properties.
func (m Moment) Status(flags Flags, at, until, deadline int64) Status {
	switch {
	case deadline <= m.Clock:
		return IsExpired
	case flags&Forgotten != 0:
		return IsForgotten
	case flags&Wording != 0:
		return IsSuperseded
	case at > m.Valid:
		return IsFuture
	case until <= m.Valid:
		return IsSuperseded
	}
	return IsCurrent
}

// Status works out the record's status at m.
func (r *Record) Status(m Moment) Status { return m.Status(r.Flags, r.At, r.Until, r.Deadline()) }
