// Package storage keeps a store in a folder: the records in Pebble, and beside
// them each scope's saved indexes. Package engine opens one by default; use this
// package to set its options.
package storage

import (
	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/store"
)

// Store says where memories are kept, for engine.OpenStore. Only Folder and the
// subpackages of storage make one.
type Store = store.Opener

// Options tune a store in a folder. The zero value is a good default.
type Options struct {
	// Index is the kind of vector index; index.Auto if nil. Changing it rebuilds
	// each scope's index when the scope is next used.
	Index index.Kind
	// MemoryBudget is about how many bytes the store keeps in memory, models
	// aside; 1 GiB if 0. Past it the scopes used longest ago are unloaded. Scopes
	// in use and the last one used always stay.
	MemoryBudget int64
}

// The budget's shares. The rest is for open tables and the list of scopes.
func (o Options) forIndexes() int64 { return o.MemoryBudget / 4 * 3 }
func (o Options) forPebble() int64  { return min(max(o.MemoryBudget/8, 8<<20), 96<<20) }

// Folder returns the store in dir. One process at a time can open it.
func Folder(dir string, o Options) Store {
	if o.Index == nil {
		o.Index = index.Auto(index.HNSWOptions{})
	}
	if o.MemoryBudget <= 0 {
		o.MemoryBudget = 1 << 30
	}
	return folder{dir, o}
}

type folder struct {
	dir string
	Options
}
