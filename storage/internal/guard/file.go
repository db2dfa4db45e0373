package guard

import "github.com/cockroachdb/pebble/v2/vfs"

// file swallows write errors, except a table's: Pebble must not believe in a
// table that it cannot read back, and it retries those safely.
type file struct {
	vfs.File
	guard *FS
	table bool
	// expendable says that its errors trip nothing.
	expendable bool
}

func (f *file) do(change func() error) error {
	if f.expendable && f.guard.Err() == nil {
		return change()
	}
	if !f.guard.try(change) && f.table {
		return f.guard.Err()
	}
	return nil
}

func (f *file) Write(p []byte) (int, error) {
	if err := f.do(func() error { _, err := f.File.Write(p); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *file) Sync() error     { return f.do(f.File.Sync) }
func (f *file) SyncData() error { return f.do(f.File.SyncData) }

func (f *file) SyncTo(length int64) (full bool, err error) {
	err = f.do(func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, err
}

// Preallocate does nothing. Pebble would reserve some 17 MB for each log, however little
// it comes to hold, and on a small disk that is the room that erasing needs.
func (*file) Preallocate(_, _ int64) error { return nil }

func (f *file) Close() error {
	err := f.File.Close()
	if f.expendable && err != nil {
		return err
	}
	f.guard.Trip(err)
	if f.table {
		return f.guard.Err()
	}
	return nil
}
