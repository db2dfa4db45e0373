package storage

import (
	"context"
	"time"

	"github.com/memstone/memstone/internal/match"
)

// The vectors that a scope's index file lacks are put into the index unlinked, since
// linking them would take most of the time before its first answer. Searches scan them
// until they have been linked in the background, or the scope is saved.

// linkAfter leaves the processor to the call that loaded the scope.
const linkAfter = time.Second

// catchUp is add for a scope that is being loaded.
func (x *indexes) catchUp(w *indexWork) error {
	late, ok := x.vectors.(match.LateLinker)
	if !ok {
		return x.add(w)
	}
	x.unlinked = true
	if len(w.texts) > 0 {
		x.words.Put(w.texts)
	}
	return late.PutUnlinked(w.items)
}

// linkSoon links what catchUp has left. It gives up once the scope is unloaded or the
// store is closed, so nothing needs to wait for it.
func (d *db) linkSoon(s *scope) {
	if !s.unlinked {
		return
	}
	time.AfterFunc(linkAfter, func() {
		for d.linkSome(s) {
		}
	})
}

// linkSome takes one short turn as the scope's writer, and reports whether to take another.
func (d *db) linkSome(s *scope) (more bool) {
	err := d.open(context.Background(), func() error {
		if !d.keepLoaded(s) {
			return nil
		}
		defer d.release(s)
		s.writer.Lock()
		defer s.writer.Unlock()
		defer d.freezeOnPanic()
		if late, ok := s.vectors.(match.LateLinker); ok {
			more = late.LinkSome()
			d.weigh(s)
		}
		return nil
	})
	return more && err == nil
}

// keepLoaded is acquire for a scope that is still loaded, and does not count as a use.
func (d *db) keepLoaded(s *scope) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.scopes[s.name] != s {
		return false
	}
	s.users++
	return true
}
