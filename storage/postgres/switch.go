package postgres

import (
	"fmt"
	"slices"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// switchPage is how many entries of a switch are read and written at once.
const switchPage = 256

// sendSwitch writes a switch a page at a time. The transaction makes it atomic.
func (r *reader) sendSwitch(sw *store.Switch) error {
	for ids := range slices.Chunk(sw.Reveal, switchPage) {
		err := r.rewrite(ids, func(at map[record.ID]*placed) {
			for _, id := range ids {
				at[id].next = store.Revealed(at[id].old, sw.Version)
			}
		})
		if err != nil {
			return err
		}
	}
	for moves := range slices.Chunk(sw.Move, switchPage) {
		var ids []record.ID
		for _, m := range moves {
			ids = append(ids, m.Old, m.Staged)
		}
		err := r.rewrite(ids, func(at map[record.ID]*placed) {
			for _, m := range moves {
				at[m.Old].next = store.Moved(at[m.Old].old, at[m.Staged].old, sw.Version)
				at[m.Staged].next = nil
			}
		})
		if err != nil {
			return err
		}
	}
	for ids := range slices.Chunk(sw.Delete, switchPage) {
		err := r.rewrite(ids, func(at map[record.ID]*placed) {
			for _, id := range ids {
				at[id].next = nil
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rewrite reads some records of the writer's scope, lets change say what each becomes, and
// writes that without committing.
func (r *reader) rewrite(ids []record.ID, change func(map[record.ID]*placed)) error {
	p := newPlan(r, &store.Changes{})
	if err := p.load(r, ids); err != nil {
		return err
	}
	for _, id := range ids {
		if p.byID[id] == nil {
			return fmt.Errorf("%s cannot be switched, as it is not in the scope", id)
		}
	}
	change(p.byID)
	if err := p.planPostings(r); err != nil {
		return err
	}
	return r.send(p.queue)
}
