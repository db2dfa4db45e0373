package scale

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/agent/graph"
	"github.com/memstone/memstone/agent/notes"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

// job is work whose cost should follow the work, and not the store around it.
type job struct {
	name, unit string
	size       int // the smaller of its two sizes
	run        func(ctx context.Context, w *workshop, n int) (float64, error)
}

var jobs = []job{
	{"expiry by short commands, among %d memories", "KiB written", 20_000, expireAmong},
	{"erasing %d scopes at once", "ms", 400, eraseScopes},
	{"%d versions of a key, newest first", "ms", 200, writeBackwards},
	{"a note's edit after %d others", "ms", 200, editNote},
	{"an entity by name among %d", "ms", 2000, openEntity},
}

// Growth runs each job at one size and at ten times that size. A share below 1 shrinks both.
func Growth(ctx context.Context, dir string, share float64, out Sink) error {
	for i, j := range jobs {
		var costs [2]float64
		for k, factor := range []int{1, 10} {
			n := max(int(float64(j.size)*share), 2) * factor
			w := &workshop{dir: filepath.Join(dir, fmt.Sprint(i, "-", n)), disk: &countingFS{FS: vfs.Default}, now: time.Now()}
			if err := w.reopen(ctx); err != nil {
				return err
			}
			cost, err := j.run(ctx, w, n)
			if err = errors.Join(err, w.engine.Close()); err != nil {
				return err
			}
			costs[k] = cost
			out.put(fmt.Sprintf(j.name, n), cost, j.unit)
		}
		out.put("  growth", costs[1]/costs[0], "×")
	}
	return nil
}

// workshop is a store with a clock that stands still until it is moved.
type workshop struct {
	dir    string
	disk   *countingFS
	now    time.Time
	engine *engine.Engine
	scope  *engine.Scope
}

func (w *workshop) reopen(ctx context.Context) error {
	if w.engine != nil {
		if err := w.engine.Close(); err != nil {
			return err
		}
	}
	e, err := engine.OpenStore(ctx, store.On(w.disk, storage.Folder(w.dir, storage.Options{})), engine.Options{
		Model: engine.NoModel, Clock: func() time.Time { return w.now },
	})
	if err != nil {
		return err
	}
	w.engine = e
	w.scope, err = e.Scope("work")
	return err
}

type countingFS struct {
	vfs.FS
	written atomic.Int64
}

func (c *countingFS) Unwrap() vfs.FS { return c.FS }

func (c *countingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := c.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	return countingFile{f, &c.written}, nil
}

type countingFile struct {
	vfs.File
	written *atomic.Int64
}

func (f countingFile) Write(p []byte) (int, error) {
	f.written.Add(int64(len(p)))
	return f.File.Write(p)
}

func rememberAll(ctx context.Context, s *engine.Scope, n int, entry func(i int) engine.Entry) error {
	entries := make([]engine.Entry, n)
	for i := range entries {
		entries[i] = entry(i)
	}
	results, err := s.RememberBatch(ctx, entries)
	for _, r := range results {
		if r.Err != nil {
			return r.Err
		}
	}
	return err
}

// fastest returns the least time, in milliseconds, that any of some runs took. Other work
// on the machine only ever adds to a time.
func fastest(runs int, run func(i int) error) (float64, error) {
	var least time.Duration
	for i := range runs {
		start := time.Now()
		if err := run(i); err != nil {
			return 0, err
		}
		if took := time.Since(start); i == 0 || took < least {
			least = took
		}
	}
	return least.Seconds() * 1000, nil
}

// expireAmong lets a memory expire in each of twenty hours, and after each opens the store,
// reads and closes it.
func expireAmong(ctx context.Context, w *workshop, n int) (float64, error) {
	const expiries = 20
	err := rememberAll(ctx, w.scope, n, func(i int) engine.Entry {
		e := engine.Entry{Kind: engine.KindMessage, Text: words(i, 12)}
		if i < expiries {
			e.TTL = time.Duration(i+1) * time.Hour
		}
		return e
	})
	if err != nil {
		return 0, err
	}
	// An erasure settles the compactions that filling has left to do.
	last, err := w.scope.List(ctx, engine.Listing{Reverse: true, Limit: 1})
	if err != nil {
		return 0, err
	}
	if _, err := w.scope.Erase(ctx, engine.Erasure{IDs: []string{last[0].ID}}); err != nil {
		return 0, err
	}
	if err := w.reopen(ctx); err != nil {
		return 0, err
	}
	before := w.disk.written.Load()
	for range expiries {
		w.now = w.now.Add(time.Hour)
		if err := w.reopen(ctx); err != nil {
			return 0, err
		}
		if _, err := w.scope.List(ctx, engine.Listing{Limit: 1}); err != nil {
			return 0, err
		}
	}
	return float64(w.disk.written.Load()-before) / 1024, nil
}

func eraseScopes(ctx context.Context, w *workshop, n int) (float64, error) {
	least := 0.0
	for run := range 3 {
		for i := range n {
			s, err := w.engine.Scope(fmt.Sprint("work/", i))
			if err != nil {
				return 0, err
			}
			err = rememberAll(ctx, s, 3, func(j int) engine.Entry { return engine.Entry{Kind: engine.KindMessage, Text: words(3*i+j, 12)} })
			if err != nil {
				return 0, err
			}
		}
		took, err := fastest(1, func(int) error {
			_, err := w.scope.Erase(ctx, engine.Erasure{All: true, Recursive: true})
			return err
		})
		if err != nil {
			return 0, err
		}
		if run == 0 || took < least {
			least = took
		}
	}
	return least, nil
}

func writeBackwards(ctx context.Context, w *workshop, n int) (float64, error) {
	return fastest(3, func(run int) error {
		for i := range n {
			e := engine.Entry{Key: fmt.Sprint("key", run), Text: fmt.Sprint("version ", i), At: w.now.Add(-time.Duration(i+1) * time.Minute)}
			if _, err := w.scope.Remember(ctx, e); err != nil {
				return err
			}
		}
		return nil
	})
}

func editNote(ctx context.Context, w *workshop, n int) (float64, error) {
	h := notes.New(w.scope)
	edit := func(i int) error {
		w.now = w.now.Add(time.Second)
		_, err := h.Run(ctx, notes.Command{Command: "str_replace", Path: "/memories/n", OldStr: fmt.Sprint("<", i, ">"), NewStr: fmt.Sprint("<", i+1, ">")})
		return err
	}
	if _, err := h.Run(ctx, notes.Command{Command: "create", Path: "/memories/n", FileText: new("count <0>")}); err != nil {
		return 0, err
	}
	if _, err := fastest(n, edit); err != nil {
		return 0, err
	}
	return fastest(20, func(i int) error { return edit(n + i) })
}

func openEntity(ctx context.Context, w *workshop, n int) (float64, error) {
	g := graph.New(w.scope, graph.Options{})
	name := func(i int) string { return fmt.Sprint("entity ", i%n) }
	const part = 100
	for first := 0; first < n; first += part {
		var v graph.View
		for i := first; i < min(first+part, n); i++ {
			v.Entities = append(v.Entities, graph.Entity{Name: name(i), Type: "thing", Observations: []string{words(i, 6)}})
			v.Relations = append(v.Relations, graph.Relation{From: name(i), To: name(i + 1), Type: "precedes"})
		}
		if err := g.Merge(ctx, v); err != nil {
			return 0, err
		}
	}
	return fastest(50, func(i int) error {
		v, err := g.Open(ctx, name(37*i))
		if err == nil && len(v.Entities) != 1 {
			return errors.New("the entity was not found")
		}
		return err
	})
}
