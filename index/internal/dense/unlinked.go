package dense

import (
	"slices"

	"github.com/memstone/memstone/internal/match"
)

// Linking a vector takes twenty times as long as storing it. So one that has to be
// found at once may wait outside the graph, where every search scans it. Nothing is
// tidied while any waits, so a waiting slot is never freed or made the entry.

var _ match.LateLinker = (*Index)(nil)

// PutUnlinked implements match.LateLinker.
func (x *Index) PutUnlinked(items []match.Item) error { return x.putAll(items, true) }

// LinkSome implements match.LateLinker.
func (x *Index) LinkSome() (more bool) {
	x.writer.Lock()
	defer x.writer.Unlock()
	x.linkWaiting(roundSize)
	return len(x.unlinked) > 0
}

// linkWaiting links up to n of the slots that wait.
func (x *Index) linkWaiting(n int) {
	n = min(n, len(x.unlinked))
	if n == 0 {
		return
	}
	if x.graph != nil {
		x.link(x.graph, slices.DeleteFunc(slices.Clone(x.unlinked[:n]), func(slot uint32) bool { return !x.live(slot) }))
	}
	x.alone(func() { x.unlinked = x.unlinked[n:] })
	x.tidy(n)
}

// scanUnlinked adds the slots that wait to the results of a walk.
func (w *walker) scanUnlinked() {
	w.errors = scanErrors
	w.margin = w.marginAt(w.floor)
	w.scanListed(w.x.unlinked)
}
