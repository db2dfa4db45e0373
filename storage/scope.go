package storage

import (
	"container/list"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/memstone/memstone/internal/store"
)

// head is what the store knows of a scope without loading it.
type head struct {
	Name      string `json:"name"`
	Seq       uint64 `json:"seq"`
	Clock     int64  `json:"clock,omitempty"`
	Retention int64  `json:"retention,omitempty"`
	Oldest    int64  `json:"oldest"` // no record was recorded earlier
	Records   int    `json:"records"`
	Slots     uint32 `json:"slots"` // one past the highest ever used
	// Saved is the random stamp of the index file that the change log continues,
	// or 0. No other file is ever trusted, so none can be ahead of the records.
	Saved   uint64 `json:"saved,omitempty"`
	Unsaved int    `json:"unsaved,omitempty"` // records changed since
	// Switching says that pieces of a switch are left; see switch.go.
	Switching bool `json:"switching,omitempty"`
}

// scope is a scope in memory.
type scope struct {
	name  string
	ready atomic.Bool

	// writer admits one commit, load or save at a time. Holding it is enough to
	// read the fields below; changing them takes view as well.
	writer sync.Mutex
	// view is shared by readers. A commit reaches Pebble and the catalog under it,
	// so a reader sees all of the commit or none.
	view   sync.RWMutex
	number uint32 // 0 until the first commit
	head   head
	// committed is no less than the number of its last commit; see db.commits.
	committed uint64
	unswapped swaps // what is left of its last switch
	*indexes

	// Guarded by db.mu.
	users int
	bytes int64
	place *list.Element
}

// acquire returns a scope, loaded, and keeps it so until release.
func (d *db) acquire(ctx context.Context, name string) (*scope, error) {
	d.mu.Lock()
	s := d.scopes[name]
	if s == nil {
		s = &scope{name: name}
		s.place = d.recent.PushFront(s)
		d.scopes[name] = s
	}
	s.users++
	d.recent.MoveToFront(s.place)
	d.mu.Unlock()
	if s.ready.Load() {
		return s, nil
	}
	if err := d.loadOnce(ctx, s); err != nil {
		return nil, err
	}
	return s, nil
}

// loadOnce loads a scope that has just been acquired, and releases it if it cannot.
func (d *db) loadOnce(ctx context.Context, s *scope) error {
	loaded := false
	defer func() {
		if !loaded {
			d.release(s)
		}
	}()
	s.writer.Lock()
	defer s.writer.Unlock()
	if !s.ready.Load() {
		if err := d.load(ctx, s); err != nil {
			return err
		}
		s.committed = d.commits.Load()
		s.ready.Store(true)
	}
	loaded = true
	return nil
}

// change runs edit with no reader in s. The caller is its writer.
func (s *scope) change(edit func()) {
	s.view.Lock()
	defer s.view.Unlock()
	edit()
}

// withWriter runs change as the only writer of a scope.
func (d *db) withWriter(ctx context.Context, name string, change func(*scope) error) error {
	s, err := d.acquire(ctx, name)
	if err != nil {
		return err
	}
	defer d.release(s)
	s.writer.Lock()
	defer s.writer.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	return change(s)
}

// weigh records how much memory s takes. The caller is its writer.
func (d *db) weigh(s *scope) {
	bytes := s.size()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.loaded += bytes - s.bytes
	s.bytes = bytes
}

func (d *db) release(s *scope) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s.users--; s.users == 0 && !s.ready.Load() {
		d.unload(s)
	}
	for e := d.recent.Back(); d.loaded > d.forIndexes() && e != nil && e != d.recent.Front(); {
		idle := e.Value.(*scope)
		e = e.Prev()
		if idle.users > 0 {
			continue
		}
		if idle.behind(unsavedAtRest) {
			d.saveIdle(idle)
			e = d.recent.Back() // the list may have changed
			if idle.users > 0 {
				continue
			}
			if e == idle.place {
				e = e.Prev()
			}
		}
		d.unload(idle)
	}
}

// saveIdle saves a scope that is about to be unloaded. The caller holds mu, which is
// let go meanwhile.
func (d *db) saveIdle(s *scope) {
	s.users++
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		s.users--
	}()
	s.writer.Lock()
	defer s.writer.Unlock()
	d.saveIfBehind(s, unsavedAtRest)
}

// unload drops a scope that nobody is using.
func (d *db) unload(s *scope) {
	delete(d.scopes, s.name)
	d.recent.Remove(s.place)
	d.loaded -= s.bytes
	if s.indexes != nil {
		s.unmap()
	}
}

// unloadAll needs the gate to be held alone.
func (d *db) unloadAll() {
	for _, s := range d.scopes {
		d.unload(s)
	}
}

func (d *db) nameKey(name string) key { return keyOf(namePrefix).hash(d.settings.Load().Hash(name)) }

// readHead returns a head with no Name if there is no such scope.
func (d *db) readHead(number uint32) (h head, err error) {
	err = d.get(partKey(number, headPart), func(value []byte) error {
		if err := json.Unmarshal(value, &h); err != nil {
			return damaged("the head of scope %d: %w", number, err)
		}
		return nil
	})
	return h, err
}

// findScope returns 0 if there is no such scope.
func (d *db) findScope(name string) (uint32, head, error) {
	number, _, err := d.numbers(d.nameKey(name))
	if err != nil || number == 0 {
		return 0, head{}, err
	}
	h, err := d.readHead(number)
	return number, h, err
}

func (b batch) setHead(number uint32, h head) {
	value, _ := json.Marshal(h) // strings and integers always encode
	b.set(partKey(number, headPart), value)
}

// newScopeNumber returns a number that has never been given out. The commit that
// uses it follows this one in the log, so it cannot survive a crash alone.
func (d *db) newScopeNumber() (uint32, error) {
	d.naming.Lock()
	defer d.naming.Unlock()
	last, _, err := d.numbers([]byte(lastScopeKey))
	if err != nil {
		return 0, err
	}
	b := d.newBatch()
	b.set([]byte(lastScopeKey), key{}.u32(last+1))
	return last + 1, d.commit(b)
}

// noteName keeps the list of names right after a scope is created or dropped.
func (d *db) noteName(name string, exists bool) {
	d.naming.Lock()
	defer d.naming.Unlock()
	switch i, listed := slices.BinarySearch(d.names, name); {
	case d.names == nil || listed == exists:
	case exists:
		d.names = slices.Insert(d.names, i, name)
	default:
		d.names = slices.Delete(d.names, i, i+1)
	}
}

// namesUnder lists root and the scopes below it, or all if root is empty.
func (d *db) namesUnder(root string) ([]string, error) {
	d.naming.Lock()
	defer d.naming.Unlock()
	if d.names == nil {
		names := []string{}
		err := d.walk(keyOf(namePrefix), func(_, number []byte) error {
			h, err := d.readHead(be.Uint32(number))
			if h.Name != "" {
				names = append(names, h.Name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		slices.Sort(names)
		d.names = names
	}
	var under []string
	first, _ := slices.BinarySearch(d.names, root)
	for _, name := range d.names[first:] {
		rest, ok := strings.CutPrefix(name, root)
		if !ok {
			break
		}
		if root == "" || rest == "" || rest[0] == '/' {
			under = append(under, name)
		}
	}
	return under, nil
}

func (d *db) Scopes(ctx context.Context, root string) (infos []store.ScopeInfo, err error) {
	err = d.open(ctx, func() error {
		names, err := d.namesUnder(root)
		for _, name := range names {
			_, h, err := d.findScope(name)
			if err != nil {
				return err
			}
			if h.Name != "" {
				infos = append(infos, store.ScopeInfo{Name: name, Records: h.Records, Retention: h.Retention})
			}
		}
		return err
	})
	return infos, err
}
