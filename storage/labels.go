package storage

import (
	"bytes"
	"slices"
	"sync"

	"github.com/memstone/memstone/internal/record"
)

// Each version of a key that ends leaves a deleted entry under the label of the key's open
// versions, and Pebble steps over those one by one until a compaction drops them. So once
// a lookup has had to step over many, the scope remembers where the label's live keys end.
const (
	manySteps    = 32
	maxLabelEnds = 256

	labelPrefixLength = headKeyLength + 16
)

// labelEnds holds, by a label's prefix, a key from which on the label has no live key.
// Readers add to it. A commit corrects it while it keeps them out.
type labelEnds struct {
	mu   sync.Mutex
	ends map[string]key
}

func (l *labelEnds) of(prefix key) key {
	l.mu.Lock()
	defer l.mu.Unlock()
	if end, known := l.ends[string(prefix)]; known {
		return end
	}
	return prefix.end()
}

func (l *labelEnds) set(prefix, end key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ends == nil || len(l.ends) >= maxLabelEnds {
		l.ends = map[string]key{}
	}
	l.ends[string(prefix)] = end
}

// admit forgets the ends that some new keys lie beyond. Keys that are not of labels change nothing.
func (l *labelEnds) admit(added []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, k := range added {
		prefix := k[:min(len(k), labelPrefixLength)]
		if end, known := l.ends[prefix]; known && k >= string(end) {
			delete(l.ends, prefix)
		}
	}
}

// walkLabel visits the slots of the records with a label on one side of a time. See
// store.Reader.LookupFrom.
func (d *db) walkLabel(s *scope, label record.Label, at int64, later bool, visit func(slot uint32) error) error {
	// A label's keys start with the latest time.
	prefix := d.labelKey(s.number, label)
	divide := slices.Clone(prefix).u64(^ordered(at))
	if later {
		_, err := d.walkRange(keyRange{start: prefix, end: divide, backward: true}, func(_, slot []byte) error {
			return visit(be.Uint32(slot))
		})
		return err
	}
	end := s.labelEnds.of(prefix)
	if bytes.Compare(divide, end) >= 0 {
		return nil
	}
	pastLive := slices.Clone(divide)
	skipped, err := d.walkRange(keyRange{start: divide, end: end}, func(k, slot []byte) error {
		pastLive = append(append(pastLive[:0], k...), 0)
		return visit(be.Uint32(slot))
	})
	if err == nil && skipped > manySteps {
		s.labelEnds.set(prefix, pastLive)
	}
	return err
}
