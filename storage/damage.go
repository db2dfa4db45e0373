package storage

import (
	"maps"
	"slices"

	"github.com/memstone/memstone/storage/internal/lsm"
)

// A damaged table is left exactly as it is, for a rescue. Rewriting it without the
// damaged block would bring back the older values that the block hides. Since any
// compaction may come to need the table, all of them stop. Reads that do not touch the
// block go on, and so do writes, though both slow down as small tables gather.

// noteDamage records that a table cannot be read.
func (d *db) noteDamage(table string, cause error) {
	if d.guard != nil && d.guard.Err() != nil {
		return // the file may not even be this store's
	}
	d.damageMu.Lock()
	_, known := d.damage[table]
	if !known {
		d.damage[table] = cause
	}
	d.damageMu.Unlock()
	if known {
		return
	}
	if d.compactor != nil {
		d.compactor.stop(classify(cause))
	}
	d.warnf("the store is damaged: %v; the rest can be read and written, but erased text stays in its files until the store is rescued or a backup is restored", cause)
}

// recallDamage looks again at the tables that were damaged when the store was last closed.
func (d *db) recallDamage(tables []string, survey *lsm.Survey) {
	for _, name := range tables {
		if !slices.Contains(survey.Files, name) {
			continue
		}
		if err := lsm.Verify(d.disk, d.recordsPath(name)); err != nil {
			d.noteDamage(name, err)
		}
	}
}

func (d *db) damagedTables() []string {
	d.damageMu.Lock()
	defer d.damageMu.Unlock()
	return slices.Sorted(maps.Keys(d.damage))
}

// firstDamage returns what is wrong with one of the damaged tables, if there are any.
func (d *db) firstDamage() error {
	tables := d.damagedTables()
	if len(tables) == 0 {
		return nil
	}
	d.damageMu.Lock()
	defer d.damageMu.Unlock()
	return classify(d.damage[tables[0]])
}
