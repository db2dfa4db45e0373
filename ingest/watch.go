package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest/internal/walk"
)

const (
	settle  = 300 * time.Millisecond // of quiet before a pass, so that a save is over
	longest = 3 * time.Second        // that a file which keeps changing delays a pass
	rescan  = 30 * time.Second       // for file systems that send no events
	poll    = 10 * time.Second       // while some folder cannot be followed
)

// Watch is Paths, run again whenever something under the paths changes, until ctx
// ends; then it returns nil. After the first pass Options.OnResult is told only of
// changes. A file that is deleted during the watch loses its document, as under
// Options.Prune. A model that is down is tried again.
func Watch(ctx context.Context, scope *engine.Scope, paths []string, o Options) error {
	trees, err := onDisk(paths)
	if err != nil {
		return err
	}
	r, err := newRun(scope, o)
	if err != nil {
		return err
	}
	events, err := newFolderEvents()
	if err != nil {
		return fmt.Errorf("cannot watch for changes: %w", err)
	}
	defer events.Close()
	w := &watcher{events: events, seen: map[string]stamp{}, refused: map[string]bool{}}
	r.watch = w
	for first := true; ctx.Err() == nil; first = false {
		r.OnResult = w.listen(o.OnResult, first)
		events.startPass()
		for _, t := range trees { // a root may be a file, or be replaced
			w.follow()(filepath.Dir(t.ID))
		}
		r.summary = Summary{}
		if err := r.sync(ctx, trees); ctx.Err() == nil && err != nil {
			if first || !errors.Is(err, errModelDown) {
				return err
			}
			r.report(outcome(Result{ID: trees[0].ID}, err))
		}
		w.wait(ctx, trees)
	}
	return nil
}

// watcher remembers the files of earlier passes. Events only say when to look: a
// pass walks everything, so renames and lost events need no cases of their own.
// Its methods do nothing on a nil watcher.
type watcher struct {
	events  *folderEvents
	seen    map[string]stamp // the files whose results were reported
	reading map[string]stamp // those of this pass
	refused map[string]bool  // roots that could not be pruned
}

// stamp tells whether a file may have changed.
type stamp struct {
	size, modified int64
	mode           fs.FileMode
	err            string
}

func (w *watcher) listen(tell func(Result), all bool) func(Result) {
	return func(r Result) {
		if s, ok := w.reading[r.ID]; ok && !errors.Is(r.Err, engine.ErrUnavailable) {
			w.seen[r.ID] = s
		}
		if tell != nil && (all || r.Status != Unchanged) {
			tell(r)
		}
	}
}

func (w *watcher) follow() func(folder string) {
	if w == nil {
		return nil
	}
	return w.events.follow
}

func (w *watcher) changed(entries []walk.Entry) []walk.Entry {
	if w == nil {
		return entries
	}
	w.reading = map[string]stamp{}
	return slices.DeleteFunc(entries, func(e walk.Entry) bool {
		var s stamp
		if e.Err != nil {
			s.err = e.Err.Error()
		} else {
			s = stamp{size: e.Info.Size(), modified: e.Info.ModTime().UnixNano(), mode: e.Info.Mode()}
		}
		old, known := w.seen[e.ID]
		w.reading[e.ID] = s
		return known && old == s
	})
}

func (w *watcher) saw(id string) bool {
	_, ok := w.seen[id]
	return ok
}

func (w *watcher) lostAny(listed map[string]int) bool {
	if w == nil {
		return false
	}
	for id := range w.seen {
		if _, ok := listed[id]; !ok {
			return true
		}
	}
	return false
}

// forget drops the files that have left the trees that were pruned.
func (w *watcher) forget(listed map[string]int, pruned []walk.Tree) {
	if w == nil {
		return
	}
	for _, t := range pruned {
		delete(w.refused, t.ID)
		maps.DeleteFunc(w.seen, func(id string, _ stamp) bool {
			_, present := listed[id]
			return !present && t.Holds(id)
		})
	}
}

func (w *watcher) firstRefusal(root string) bool {
	if w == nil {
		return true
	}
	first := !w.refused[root]
	w.refused[root] = true
	return first
}

// wait returns when something under the trees has changed and then been quiet.
func (w *watcher) wait(ctx context.Context, trees []walk.Tree) {
	quiet := time.NewTimer(rescan)
	defer quiet.Stop()
	if w.events.partial {
		quiet.Reset(poll)
	}
	var deadline <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-quiet.C:
			return
		case <-deadline:
			return
		case <-w.events.Errors: // events were lost
		case e := <-w.events.Events:
			if !slices.ContainsFunc(trees, func(t walk.Tree) bool { return t.Holds(e.Name) }) {
				continue
			}
			if s, ok := w.seen[e.Name]; ok && s.err == "" && e.Has(fsnotify.Write|fsnotify.Create) {
				w.seen[e.Name] = stamp{} // a coarse clock can give two writes one stamp
			} else if ok && e.Op == fsnotify.Write {
				continue // a file that is skipped, such as an ignored log
			}
		}
		if quiet.Reset(settle); deadline == nil {
			deadline = time.After(longest)
		}
	}
}
