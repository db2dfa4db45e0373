package rules

import (
	"bytes"
	"cmp"

	"github.com/oklog/ulid/v2"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// Apply carries out a caller's transaction, in the order of its fields.
func (t *Txn) Apply(req wire.ApplyRequest) ([]wire.Result, error) {
	for _, p := range req.If {
		if err := t.require(p); err != nil {
			return nil, err
		}
	}
	if err := t.Change(wire.Forget, req.Forget); err != nil {
		return nil, err
	}
	if err := t.Change(wire.End, req.End); err != nil {
		return nil, err
	}
	ended := record.Set(req.End)
	results := make([]wire.Result, len(req.Drafts))
	for i, d := range req.Drafts {
		if err := t.Refuse(d); err != nil {
			return nil, err
		}
		result, err := t.Write(d)
		if err != nil {
			return nil, err
		}
		results[i] = result
		if from := d.Record.From(); len(from) == 1 && ended[from[0]] && result.Action != wire.Duplicate {
			if err := t.succeed(from[0], d.Record.Kind, result.ID); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// succeed makes a new record the next version of one of its kind that has just ended.
func (t *Txn) succeed(ended record.ID, kind string, next record.ID) error {
	old, err := t.changeable(ended)
	if err != nil {
		return err
	}
	if old.Kind == kind && old.SupersededBy.IsZero() {
		old.SupersededBy = next
		t.put(old)
	}
	return nil
}

func (t *Txn) require(p wire.Precondition) error {
	r, err := t.subjectOf(p)
	if err != nil {
		return err
	}
	var version uint64
	if r != nil {
		version = r.Version
	}
	if version != p.Version {
		return fault.New(fault.ErrChanged, "%.80q has changed since it was read; read it again", cmp.Or(p.ID, p.Key))
	}
	return nil
}

// subjectOf returns the record that a precondition names, or nil. A malformed id is
// like any other that names nothing.
func (t *Txn) subjectOf(p wire.Precondition) (*record.Record, error) {
	if p.ID == "" {
		return t.CurrentUnder(p.Kind, p.Key)
	}
	id, err := ulid.ParseStrict(p.ID)
	if err != nil {
		return nil, nil
	}
	return t.Record(id)
}

// Import stores a whole record as it is, unless the scope holds its id.
func (t *Txn) Import(d wire.Draft) (wire.Imported, error) {
	old, err := t.Record(d.Record.ID)
	if err != nil {
		return wire.Imported{}, err
	}
	if old == nil {
		t.insert(new(*d.Record), d.Windows)
		return wire.Imported{}, nil
	}
	stored := *old
	stored.Seq = d.Record.Seq
	stored.Version = d.Record.Version
	if !d.Record.Is(record.Natures) {
		stored.SetNature("") // it may have been worked out since the export
	}
	if bytes.Equal(record.Encode(&stored), record.Encode(d.Record)) {
		return wire.Imported{Skipped: true}, nil
	}
	refusal := fault.Invalid("the store holds %s with other content; erase it first to replace it", old.ID)
	return wire.Imported{Err: fault.Pack(refusal)}, nil
}
