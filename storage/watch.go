package storage

import "time"

// watchEvery is how soon an idle owner notices that it should let go of the store.
const watchEvery = 500 * time.Millisecond

// watch does what no call would otherwise prompt, until the store is closed.
func (d *db) watch() {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		if d.stale() {
			d.letGo()
		}
		select {
		case <-d.closing:
			return
		case <-ticker.C:
		}
		if d.compactor != nil {
			_ = d.guard.RemoveAgain() // a purge reports the files that stay
			d.compactor.offer()
		}
	}
}

// stale reports whether the store should be closed and opened afresh.
func (d *db) stale() bool {
	if d.inPlace() != nil {
		return true
	}
	if d.readOnly == nil {
		return false
	}
	// A disk may only look as if it could be written. The pause keeps its store from
	// being opened again for every read.
	if !d.refusedWrite.Load() && time.Since(d.readOnlySince) < watchEvery {
		return false
	}
	return d.lacksRoomFor(d.surveyed.LogBytes) == nil && d.whyUnwritable() == nil
}
