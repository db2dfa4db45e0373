// Package store is the seam below ranking: what the engine asks of a backend.
// Pebble with in-process indexes is one, PostgreSQL the other. A backend keeps
// records and finds them; every rule about what to keep is the engine's.
//
// Errors carry the classes of package fault.
package store

import (
	"context"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/record"
)

// Opener opens a backend.
type Opener interface {
	Open(ctx context.Context, o OpenOptions) (Backend, error)
}

// OpenOptions are the engine's options that reach a backend.
type OpenOptions struct {
	// Initial is what a new store starts with. If nil, a missing store is
	// fault.ErrNoStore and nothing is created.
	Initial *Settings
	// Warn reports trouble that was worked around. It is never given user text.
	Warn func(message string)
	// FS, if set, stands in for the disk, to simulate faults.
	FS vfs.FS
	// Locked, if set, is told the real path of a store's folder as soon as this
	// process holds its lock.
	Locked func(dir string)
	// Failed, if set, is called when a write error has made the store unusable
	// until it is opened again. It must not wait.
	Failed func()
	// Opened, if set, is given a function that reports whether the store should be
	// closed and opened afresh: its folder has been moved, replaced or removed, or it
	// is open only for reading and can now be written.
	Opened func(stale func() bool)
}

// Adjusted is an Opener that changes the options on their way to another.
type Adjusted struct {
	Opener Opener
	Adjust func(*OpenOptions)
}

// Open implements Opener.
func (a Adjusted) Open(ctx context.Context, o OpenOptions) (Backend, error) {
	a.Adjust(&o)
	return a.Opener.Open(ctx, o)
}

// On returns an Opener that uses disk in place of the real one.
func On(disk vfs.FS, opener Opener) Opener {
	return Adjusted{opener, func(o *OpenOptions) { o.FS = disk }}
}

// Backend is a store. It is safe for concurrent use.
type Backend interface {
	// Settings returns the store's settings, which the caller must not modify.
	Settings(ctx context.Context) (*Settings, error)
	// UpdateSettings lets change edit a copy of the settings and saves it
	// durably, with no Update in flight. Vectors of a generation that the new
	// settings no longer name are dropped.
	UpdateSettings(ctx context.Context, change func(*Settings) error) error

	// Scopes lists root and the scopes below it, sorted by name; all of them if
	// root is empty.
	Scopes(ctx context.Context, root string) ([]ScopeInfo, error)
	// View calls read with a consistent view of the named scopes, of which some
	// may not exist. read must not call the Backend.
	View(ctx context.Context, scopes []string, read func(Reader) error) error
	// Update calls write once, with a view of one scope and no other writer in
	// it, and commits the changes atomically; nil changes commit nothing. The
	// first commit creates the scope. write must not call the Backend.
	Update(ctx context.Context, scope string, write func(Reader) (*Changes, error)) error
	// Sync returns once every commit so far is durable.
	Sync(ctx context.Context) error

	// Locate groups those of ids that exist by scope.
	Locate(ctx context.Context, ids []record.ID) (map[string][]record.ID, error)
	// Derived returns, by scope, the records whose From holds any of ids.
	Derived(ctx context.Context, ids []record.ID) (map[string][]record.ID, error)
	// Expired returns, by scope, the records whose Deadline is at or before now.
	Expired(ctx context.Context, now int64) (map[string][]record.ID, error)

	// DropScope deletes a scope with its records and its name.
	DropScope(ctx context.Context, scope string) error
	// Purge removes from the disk all that DropScope and commits marked Erase
	// have deleted, before a restart too.
	Purge(ctx context.Context) error
	// LogErasure durably adds or replaces an entry of the erasure log.
	LogErasure(ctx context.Context, e Erasure) error
	// Erasures returns the erasure log in order of id, or only the entries that
	// are not Done.
	Erasures(ctx context.Context, pendingOnly bool) ([]Erasure, error)

	// Check verifies that all that is derived agrees with the records, and if
	// repair is set, derives again what does not.
	Check(ctx context.Context, repair bool) ([]Problem, error)
	// Backup copies the live store into a new folder.
	Backup(ctx context.Context, dir string) error
	// Size is the space that the store takes, in bytes.
	Size(ctx context.Context) (int64, error)
	// Close waits for calls in flight.
	Close() error
}

// Batcher is a Backend whose Purge costs as much for one record as for many, so
// that what has expired is better left to gather.
type Batcher interface {
	// Backlog describes what awaits removal from the disk, deleted or only expired.
	Backlog(ctx context.Context) (Backlog, error)
}

// Backlog is what awaits removal from the disk.
type Backlog struct {
	// Since is no later than the earliest deadline of a record whose text is on the
	// disk. It is 0 if an erasure awaits its purge, and record.Never if nothing
	// expires or if the backend cannot purge.
	Since int64
	// Bytes is about how much a purge may rewrite.
	Bytes int64
	// ReadOnly says that nothing can be deleted either.
	ReadOnly bool
}

// Ref points at a record for the life of one Reader.
type Ref uint64

// Scored is a record with a raw score.
type Scored struct {
	Ref   Ref
	Score float32
}

// Reader reads the scopes of one View or Update. It is for one goroutine, and
// every record that it returns is the caller's own.
type Reader interface {
	// Settings are the store's as of this view.
	Settings() *Settings
	// Head sums up the scopes.
	Head() Head

	// Get returns a record for each id, or nil where the scopes hold none.
	Get(ids ...record.ID) ([]*record.Record, error)
	// Lookup visits the records with a label until visit returns false: scope
	// by scope, latest At first and then latest Seq. visit must not call the Reader.
	Lookup(label record.Label, visit func(*record.Record) bool) error
	// LookupFrom is Lookup for one side of a time: the records whose At is no later,
	// or if later is set, the others in the opposite order. Its cost does not grow
	// with the side that it leaves out.
	LookupFrom(label record.Label, at int64, later bool, visit func(*record.Record) bool) error
	// Scan returns a page of the records that pass a filter.
	Scan(f *Filter, p Page) ([]*record.Record, error)
	// Tally counts the records that pass a filter, by kind and status.
	Tally(f *Filter) ([]Tally, error)
	// Vectors returns a record's vectors of a generation, or none.
	Vectors(id record.ID, generation uint32) ([][]float32, error)
	// Receipt returns what was committed under a request id, or nil.
	Receipt(request string) ([]byte, error)

	// Nearest returns the k records nearest to a unit vector that pass the
	// filter, best first, by the cosine of their best window. It returns k
	// whenever k with vectors exist.
	Nearest(vector []float32, k int, f *Filter) ([]Scored, error)
	// Corpus returns the statistics of terms over the indexed records.
	Corpus(terms []string) (match.Corpus, error)
	// Matching returns the k best records by BM25 that pass the filter, best first.
	Matching(q Keywords, k int, f *Filter) ([]Scored, error)
	// Neighbours returns, for each ref, up to n records on either side of it in
	// its thread that pass the filter.
	Neighbours(refs []Ref, n int, f *Filter) ([]Around, error)
	// Find returns the ref of a record, if the scopes hold it, and whether it
	// passes the filter.
	Find(id record.ID, f *Filter) (ref Ref, found, passes bool, err error)
	// Describe returns what ranking needs of each ref, scored against whichever
	// of vector and q are given.
	Describe(refs []Ref, vector []float32, q Keywords) ([]Candidate, error)
	// Cosines returns, for each of some unit vectors, the Candidate.Cosine of each ref.
	// A lone vector may be nil, as for Describe.
	Cosines(refs []Ref, vectors ...[]float32) ([][]float32, error)
	// Windows returns each ref's vectors under the store's model, or none.
	Windows(refs []Ref) ([][][]float32, error)
	// Load returns the record of each ref.
	Load(refs []Ref) ([]*record.Record, error)
}

// Head sums up the scopes of a view.
type Head struct {
	Seq     uint64 // the sum of their last sequence numbers
	Clock   int64  // the latest Changes.Clock among them
	Records int    // of every kind and status
	// Damaged counts their records that cannot be read, which no filter finds.
	Damaged int
	// Unsynced says that a commit to them may not be durable until the next Sync.
	Unsynced bool
}

// Page selects a stretch of records in order of scope name and then Seq.
type Page struct {
	// Scope and Seq are those of the previous page's last record, if any.
	Scope   string `json:"scope,omitzero"`
	Seq     uint64 `json:"seq,omitzero"`
	Limit   int    `json:"limit"` // above 0
	Reverse bool   `json:"reverse,omitzero"`
	// Bytes, if above 0, ends the page with the record that brings its record.SizeOf
	// to that much.
	Bytes int `json:"-"`
}

// Full reports whether a page of so many records and bytes has ended, so that more may follow.
func (p Page) Full(records, bytes int) bool {
	return records >= p.Limit || p.Bytes > 0 && bytes >= p.Bytes
}

// Tally is a count of records.
type Tally struct {
	Kind   string        `json:"kind"`
	Status record.Status `json:"status"`
	Count  int           `json:"count"`
}

// Keywords is a BM25 query.
type Keywords struct {
	Terms     []match.Term
	AvgLength float32
}

// Around holds a record's neighbours, nearest first.
type Around struct{ Before, After []Ref }

// Candidate is a record as ranking sees it, without its text.
type Candidate struct {
	Cosine  float32 // NaN if either side has no vector
	BM25    float32
	Matched uint64 // bit j is set if it holds term j

	Kind, Speaker string
	Source        record.Trust
	Flags         record.Flags
	At, Confirmed int64
	Seq           uint64
	Length        int    // of its text, in runes
	Thread        uint64 // equal within one thread of one scope; 0 for none
	Row           bool   // a table row
}

// Changes is one atomic commit to a scope.
type Changes struct {
	// Seq is the scope's new last sequence number, always above the old. The
	// engine numbers the records.
	Seq uint64
	// Clock, if later than the scope's, replaces it.
	Clock int64
	// Put adds records or replaces those with the same id. The terms of an
	// Indexed record are its Terms.
	Put []*record.Record
	// Switch replaces the passages of a document.
	Switch Switch
	// Vectors replaces the vectors of records that are stored or in Put; other
	// records keep theirs. Only an Indexed record's are searched.
	Vectors []Vectors
	// Delete removes records, with their vectors of every generation.
	Delete []record.ID
	// Erase asks the next Purge to remove from the disk whatever the scope has
	// deleted or replaced.
	Erase bool
	// ExpiredAt, if all that Erase is for has expired, is the earliest of the
	// deadlines. Such a purge can wait; see Backlog.
	ExpiredAt int64
	// Retention, if not nil, sets the scope's retention period; 0 is none.
	Retention *int64
	// Receipt, if Request is set, is kept for a day so that a write retried
	// through another owner is applied once. It holds no user text. A backend
	// that processes reach directly may drop it.
	Request string
	Receipt []byte
}

// Vectors are a record's unit vectors under one model, one for each window.
type Vectors struct {
	ID         record.ID   `json:"id"`
	Generation uint32      `json:"generation"`
	Windows    [][]float32 `json:"windows"`
}

// ScopeInfo describes a scope.
type ScopeInfo struct {
	Name      string `json:"name"`
	Records   int    `json:"records"`
	Retention int64  `json:"retention,omitzero"`
}

// Erasure is an entry of the erasure log. It holds no user text.
type Erasure struct {
	ID   record.ID   `json:"id"`
	Time int64       `json:"time"`
	IDs  []record.ID `json:"ids,omitempty"`
	// Scopes and Documents are keyed hashes of names.
	Scopes    []string `json:"scopes,omitempty"`
	Documents []string `json:"documents,omitempty"`
	// Claims says that the claims which IDs replaced are cut out of their facts too.
	Claims bool `json:"claims,omitempty"`
	Done   bool `json:"done,omitempty"`
}

// Problem is something that Check found.
type Problem struct {
	Scope    string `json:"scope,omitempty"`
	What     string `json:"what"`
	Repaired bool   `json:"repaired"`
}
