package record

import (
	"crypto/rand"

	"github.com/oklog/ulid/v2"
)

// NewID returns an id that starts with the present time.
func NewID() ID {
	var id ID
	_ = id.SetTime(ulid.Now()) // fails only after the year 10889
	_, _ = rand.Read(id[6:])   // never fails
	return id
}

// IDs returns the id of each record.
func IDs(records []*Record) []ID {
	var ids []ID
	for _, r := range records {
		ids = append(ids, r.ID)
	}
	return ids
}

// Set returns some ids as a set.
func Set(ids []ID) map[ID]bool {
	set := make(map[ID]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
