package rules

import (
	"slices"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// Txn gathers one atomic commit to a scope. Its Record and lookup see its own changes,
// and always return the same pointer for one record. To change a record, edit it in
// place and put it.
type Txn struct {
	View
	who      wire.Caller
	changes  store.Changes
	firstSeq uint64 // the scope's sequence number before the transaction

	known   map[record.ID]*record.Record // nil for a deleted record
	labels  map[record.ID][]record.Label // of the records that were put
	holders map[record.Label][]record.ID // which of those have ever had a label

	added      []*record.Record // the new ones among them
	allowances []Allowance
}

// NewTxn starts a transaction on a view of the caller's own scope.
func NewTxn(v View, who wire.Caller) *Txn {
	seq := v.Head().Seq
	return &Txn{
		View:     v,
		who:      who,
		changes:  store.Changes{Seq: seq},
		firstSeq: seq,
		known:    map[record.ID]*record.Record{},
		labels:   map[record.ID][]record.Label{},
		holders:  map[record.Label][]record.ID{},
	}
}

// Changed reports whether there is anything to commit.
func (t *Txn) Changed() bool { return t.changes.Seq > t.firstSeq }

// Changes returns the commit, or nil if nothing has changed.
func (t *Txn) Changes() *store.Changes {
	if !t.Changed() {
		return nil
	}
	t.changes.Put = slices.DeleteFunc(t.changes.Put, func(r *record.Record) bool { return t.deleted(r.ID) })
	return &t.changes
}

// Discard drops everything that the transaction has done.
func (t *Txn) Discard() { t.changes = store.Changes{Seq: t.firstSeq} }

// KeepReceipt commits a receipt under a request's id, if anything else is committed.
func (t *Txn) KeepReceipt(request string, receipt []byte) {
	t.changes.Request = request
	t.changes.Receipt = receipt
}

// SetRetention sets the scope's retention period; 0 is none.
func (t *Txn) SetRetention(period int64) {
	t.changes.Seq++
	t.changes.Retention = &period
}

// now returns the present for use as a record's time.
func (t *Txn) now() int64 {
	t.changes.Clock = t.Moment.Valid
	return t.Moment.Valid
}

// track returns the transaction's copy of a record that was just read, or nil if the
// transaction has deleted it.
func (t *Txn) track(r *record.Record) *record.Record {
	if known, ok := t.known[r.ID]; ok {
		return known
	}
	t.known[r.ID] = r
	return r
}

// Record returns the record with an id, or nil if the scope has none.
func (t *Txn) Record(id record.ID) (*record.Record, error) {
	if known, ok := t.known[id]; ok {
		return known, nil
	}
	r, err := t.One(id)
	if err != nil || r == nil {
		return nil, err
	}
	return t.track(r), nil
}

// changeable is Record for an id that the caller gave.
func (t *Txn) changeable(id record.ID) (*record.Record, error) {
	r, err := t.Record(id)
	if err != nil {
		return nil, err
	}
	if r == nil || r.Is(record.Staged) || r.Kind == record.Document || t.expired(r) {
		return nil, fault.NoSuchMemory(id.String())
	}
	return r, nil
}

func (t *Txn) expired(r *record.Record) bool { return r.Deadline() <= t.Moment.Clock }

func (t *Txn) current(r *record.Record) bool { return r.Status(t.Moment) == record.IsCurrent }

// recallable reports whether r could be recalled as of some time.
func (t *Txn) recallable(r *record.Record) bool {
	return !r.Is(record.Forgotten|record.Wording) && !t.expired(r)
}

func validAt(r *record.Record, at int64) bool { return r.At <= at && at < r.Until }

// lookup returns the records with a label, latest first.
func (t *Txn) lookup(label record.Label) ([]*record.Record, error) {
	return t.lookupFrom(label, record.Never, false, func(*record.Record) bool { return false })
}

// lookupFrom returns records with a label on one side of a time, nearest first, up to and
// including the first for which last is true. See store.Reader.LookupFrom.
func (t *Txn) lookupFrom(label record.Label, at int64, later bool, last func(*record.Record) bool) ([]*record.Record, error) {
	var found []*record.Record
	err := t.LookupFrom(label, at, later, func(stored *record.Record) bool {
		if _, put := t.labels[stored.ID]; put {
			return true // its labels may have changed, so it is taken from holders
		}
		r := t.track(stored)
		if r == nil {
			return true
		}
		found = append(found, r)
		return !last(r)
	})
	if err != nil {
		return nil, err
	}
	for _, id := range t.holders[label] {
		if r := t.known[id]; r != nil && (r.At > at) == later && slices.Contains(t.labels[id], label) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, latestFirst)
	if later {
		slices.Reverse(found)
	}
	found = slices.Compact(found)
	if i := slices.IndexFunc(found, last); i >= 0 {
		found = found[:i+1]
	}
	return found, nil
}

// put adds a new record or saves a changed one.
func (t *Txn) put(r *record.Record) {
	if r.Source == record.External {
		r.Set(record.Pinned, false)
	}
	t.changes.Seq++
	r.Version = t.changes.Seq
	if r.Seq == 0 {
		r.Seq = t.changes.Seq
		t.added = append(t.added, r)
	}
	before, again := t.labels[r.ID]
	if !again {
		t.changes.Put = append(t.changes.Put, r)
	}
	t.known[r.ID] = r
	t.labels[r.ID] = r.Labels()
	for _, label := range t.labels[r.ID] {
		if !slices.Contains(before, label) {
			t.holders[label] = append(t.holders[label], r.ID)
		}
	}
}

// insert adds a new record with its vectors.
func (t *Txn) insert(r *record.Record, windows [][]float32) {
	t.put(r)
	if len(windows) > 0 {
		t.SetVectors(store.Vectors{ID: r.ID, Generation: t.Settings().Space.Generation, Windows: windows})
	}
}

// SetVectors replaces a record's vectors of a generation.
func (t *Txn) SetVectors(v store.Vectors) {
	if _, put := t.labels[v.ID]; !put {
		t.changes.Seq++ // so that there is something to commit
	}
	t.changes.Vectors = append(t.changes.Vectors, v)
}

// generations returns those of the store's model, and of the one that it is moving to.
func (t *Txn) generations() []uint32 {
	s := t.Settings()
	if s.Next == nil {
		return []uint32{s.Space.Generation}
	}
	return []uint32{s.Space.Generation, s.Next.Generation}
}

// copyVectors gives one record the stored vectors of another, under every model.
func (t *Txn) copyVectors(to, from record.ID) error {
	for _, generation := range t.generations() {
		windows, err := t.Vectors(from, generation)
		if err != nil {
			return err
		}
		t.SetVectors(store.Vectors{ID: to, Generation: generation, Windows: windows})
	}
	return nil
}

func (t *Txn) deleted(id record.ID) bool {
	known, ok := t.known[id]
	return ok && known == nil
}

func (t *Txn) delete(id record.ID) {
	if t.deleted(id) {
		return
	}
	t.changes.Seq++
	t.known[id] = nil
	t.changes.Delete = append(t.changes.Delete, id)
}
