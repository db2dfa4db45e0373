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
	// The pause keeps a store from being opened over and over on a disk that only
	// looks as if it could be written.
	if d.readOnly == nil || time.Since(d.readOnlySince) < watchEvery {
		return false
	}
	return d.lacksRoomFor(d.surveyed.LogBytes) == nil && d.whyUnwritable() == nil
}
