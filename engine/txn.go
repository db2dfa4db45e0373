package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// txn gathers one atomic commit to a scope. Its get and lookup see its own changes,
// and always return the same pointer for one record.
type txn struct {
	view
	who     caller
	changes store.Changes
	first   uint64 // the scope's sequence number before it

	known   map[record.ID]*record.Record // nil for a deleted record
	labels  map[record.ID][]record.Label // of the records that were put
	holders map[record.Label][]record.ID // which of those have ever had a label
}

func newTxn(v view, who caller) *txn {
	seq := v.Head().Seq
	return &txn{
		view: v, who: who, first: seq, changes: store.Changes{Seq: seq},
		known: map[record.ID]*record.Record{}, labels: map[record.ID][]record.Label{}, holders: map[record.Label][]record.ID{},
	}
}

// update runs f as the only writer of the caller's scope and commits what it did.
// The commit is not durable until the backend has synced.
func (c *core) update(ctx context.Context, who caller, f func(*txn) error) error {
	if err := who.mayWrite(); err != nil {
		return err
	}
	return c.backend.Update(ctx, who.Scope, func(r store.Reader) (*store.Changes, error) {
		t := newTxn(newView(r, who), who)
		if err := f(t); err != nil || !t.changed() {
			return nil, err
		}
		t.changes.Put = slices.DeleteFunc(t.changes.Put, func(r *record.Record) bool { return t.deleted(r.ID) })
		return &t.changes, nil
	})
}

// once is update for one step of a request that may be sent again. The step's
// result, which must hold no user text, is committed with it and returned in place
// of a second run.
func once[T any](ctx context.Context, c *core, who caller, step int, f func(*txn) (T, error)) (result T, err error) {
	request := who.request + "/" + strconv.Itoa(step)
	err = c.update(ctx, who, func(t *txn) error {
		if who.retry {
			if receipt, err := t.Receipt(request); err != nil || receipt != nil {
				return cmp.Or(err, json.Unmarshal(receipt, &result))
			}
		}
		if result, err = f(t); err != nil || who.request == "" {
			return err
		}
		t.changes.Request = request
		t.changes.Receipt, err = json.Marshal(result)
		return err
	})
	return result, err
}

// durably is once for a request of one step, and waits for the disk.
func durably[T any](ctx context.Context, c *core, who caller, f func(*txn) (T, error)) (T, error) {
	result, err := once(ctx, c, who, 0, f)
	if err == nil {
		err = c.sync(ctx)
	}
	return result, err
}

// sync outlasts the caller's context: what is committed should be acknowledged.
func (c *core) sync(ctx context.Context) error { return c.backend.Sync(context.WithoutCancel(ctx)) }

func (t *txn) changed() bool { return t.changes.Seq > t.first }

// discard drops everything that the transaction has done.
func (t *txn) discard() { t.changes = store.Changes{Seq: t.first} }

// now returns the present for use as a record's time.
func (t *txn) now() int64 {
	t.changes.Clock = t.moment.Valid
	return t.moment.Valid
}

// own returns the transaction's copy of a record that was just read.
func (t *txn) own(r *record.Record) *record.Record {
	if known, ok := t.known[r.ID]; ok {
		return known
	}
	t.known[r.ID] = r
	return r
}

// get returns nil if the scope has no such record.
func (t *txn) get(id record.ID) (*record.Record, error) {
	if known, ok := t.known[id]; ok || id.IsZero() {
		return known, nil
	}
	r, err := one(t.Reader, id)
	if r == nil {
		return nil, err
	}
	return t.own(r), nil
}

// need is get for an id that the caller gave.
func (t *txn) need(id record.ID) (*record.Record, error) {
	r, err := t.get(id)
	if err == nil && (r == nil || r.Is(record.Staged) || r.Kind == record.Document || t.expired(r)) {
		return nil, notFound(id.String())
	}
	return r, err
}

func (t *txn) expired(r *record.Record) bool { return r.Deadline() <= t.moment.Clock }

func (t *txn) current(r *record.Record) bool { return r.Status(t.moment) == record.IsCurrent }

func latestFirst(a, b *record.Record) int {
	return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(b.Seq, a.Seq))
}

// lookup returns the records with a label, latest first, up to and including the
// first for which last returns true.
func (t *txn) lookup(label record.Label, last func(*record.Record) bool) ([]*record.Record, error) {
	var found []*record.Record
	err := t.Lookup(label, func(r *record.Record) bool {
		if _, put := t.labels[r.ID]; put {
			return true
		}
		if r = t.own(r); r == nil {
			return true
		}
		found = append(found, r)
		return last == nil || !last(r)
	})
	for _, id := range t.holders[label] {
		if t.known[id] != nil && slices.Contains(t.labels[id], label) {
			found = append(found, t.known[id])
		}
	}
	slices.SortFunc(found, latestFirst)
	found = slices.Compact(found)
	if last != nil {
		if i := slices.IndexFunc(found, last); i >= 0 {
			found = found[:i+1]
		}
	}
	return found, err
}

// put adds a new record or saves a changed one.
func (t *txn) put(r *record.Record) {
	t.changes.Seq++
	r.Version, r.Seq = t.changes.Seq, cmp.Or(r.Seq, t.changes.Seq)
	before, again := t.labels[r.ID]
	if !again {
		t.changes.Put = append(t.changes.Put, r)
	}
	t.known[r.ID], t.labels[r.ID] = r, r.Labels()
	for _, label := range t.labels[r.ID] {
		if !slices.Contains(before, label) {
			t.holders[label] = append(t.holders[label], r.ID)
		}
	}
}

// setVectors replaces a record's vectors of a generation.
func (t *txn) setVectors(id record.ID, generation uint32, windows [][]float32) {
	t.changes.Seq++
	t.changes.Vectors = append(t.changes.Vectors, store.Vectors{ID: id, Generation: generation, Windows: windows})
}

// insert adds a new record with its vectors.
func (t *txn) insert(r *record.Record, windows [][]float32) {
	t.put(r)
	if len(windows) > 0 {
		t.changes.Vectors = append(t.changes.Vectors, store.Vectors{ID: r.ID, Generation: t.Settings().Space.Generation, Windows: windows})
	}
}

// copyVectors gives one record the stored vectors of another, under every model.
func (t *txn) copyVectors(to, from record.ID) error {
	s := t.Settings()
	for _, space := range []*store.Space{&s.Space, s.Next} {
		if space == nil {
			continue
		}
		windows, err := t.Vectors(from, space.Generation)
		if err != nil {
			return err
		}
		t.setVectors(to, space.Generation, windows)
	}
	return nil
}

func (t *txn) deleted(id record.ID) bool {
	known, ok := t.known[id]
	return ok && known == nil
}

func (t *txn) delete(id record.ID) {
	if t.deleted(id) {
		return
	}
	t.changes.Seq++
	t.known[id] = nil
	t.changes.Delete = append(t.changes.Delete, id)
}
