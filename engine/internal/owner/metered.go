package owner

import (
	"slices"

	"github.com/memstone/memstone/internal/meter"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// meteredReader charges a request for the records that it reads. It leaves out Scan,
// whose pages are bounded and mostly dropped at once; whoever keeps one charges for it.
type meteredReader struct {
	store.Reader
	meter *meter.Meter
}

func (r meteredReader) Get(ids ...record.ID) ([]*record.Record, error) {
	return inSteps(r.meter, ids, func(ids []record.ID) ([]*record.Record, error) { return r.Reader.Get(ids...) })
}

func (r meteredReader) Load(refs []store.Ref) ([]*record.Record, error) {
	return inSteps(r.meter, refs, r.Reader.Load)
}

// loadStep is how many records are read before they are charged for, and so how far a
// request may overshoot.
const loadStep = 32

func inSteps[Key any](m *meter.Meter, keys []Key, load func([]Key) ([]*record.Record, error)) ([]*record.Record, error) {
	all := make([]*record.Record, 0, len(keys))
	for step := range slices.Chunk(keys, loadStep) {
		records, err := load(step)
		if err != nil {
			return nil, err
		}
		if err := m.Charge(record.SizeOf(records)); err != nil {
			return nil, err
		}
		all = append(all, records...)
	}
	return all, nil
}

func (r meteredReader) Lookup(label record.Label, visit func(*record.Record) bool) error {
	var refusal error
	err := r.Reader.Lookup(label, func(found *record.Record) bool {
		refusal = r.meter.Charge(found.Size())
		return refusal == nil && visit(found)
	})
	if err != nil {
		return err
	}
	return refusal
}
