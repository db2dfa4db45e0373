package storage

import (
	"fmt"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// planReveals writes each staged record again without its flag, and keeps only its slot.
// It is in the indexes already, and its links do not change.
func (p *commitPlan) planReveals(all []store.Reveal) error {
	for _, reveal := range all {
		r, slot, err := p.stored(p.scope, reveal.ID)
		if err != nil {
			return err
		}
		if r == nil {
			return fmt.Errorf("%s cannot be revealed, as it is not in the scope", reveal.ID)
		}
		reveal.Apply(r)
		p.batch.set(recordKey(p.number, slot), record.Encode(r))
		p.revealed = append(p.revealed, slot)
		p.log = p.log.u32(slot)
	}
	return nil
}
