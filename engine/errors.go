package engine

import "github.com/memstone/memstone/internal/fault"

// Errors to test for with errors.Is. They hold across processes too.
var (
	// ErrInvalid is bad input. Nothing was changed.
	ErrInvalid = fault.ErrInvalid
	// ErrNotFound is an unknown id, key or document, or one out of the handle's reach.
	ErrNotFound = fault.ErrNotFound
	// ErrChanged is a Transaction whose precondition no longer holds.
	ErrChanged = fault.ErrChanged
	// ErrDenied is a write that a ReadOnly or AsAgent handle may not make.
	ErrDenied = fault.ErrDenied
	// ErrNoStore is a folder that is not a store, or a store that does not exist.
	ErrNoStore = fault.ErrNoStore
	// ErrLocked is a store that another program has open and does not share, or whose
	// owning process is suspended.
	ErrLocked = fault.ErrLocked
	// ErrVersion is a store, export or owning process of a version that this one
	// cannot work with.
	ErrVersion = fault.ErrVersion
	// ErrCorrupt is damage found in the store.
	ErrCorrupt = fault.ErrCorrupt
	// ErrDisk is a full or failing disk, or a database that cannot be reached. A
	// write that returns it may or may not have been kept.
	ErrDisk = fault.ErrDisk
	// ErrWrongModel is another embedding model than the store's.
	ErrWrongModel = fault.ErrWrongModel
	// ErrUnavailable is a model that could not be loaded or did not answer.
	ErrUnavailable = fault.ErrUnavailable
	// ErrQuota is a write that a scope's Quota does not allow. It was not stored.
	ErrQuota = fault.ErrQuota
	// ErrClosed is a call after Close.
	ErrClosed = fault.ErrClosed
)
