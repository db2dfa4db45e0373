package storage

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage/internal/guard"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// Open implements store.Opener.
//
// Nothing in the folder is changed until a survey has found it sound. A store that
// cannot be written is opened for reading.
func (f folder) Open(ctx context.Context, o store.OpenOptions) (store.Backend, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	d := newDB(f, o)
	if err := d.claim(o.Initial != nil); err != nil {
		return nil, err
	}
	if err := d.establish(o.Initial != nil); err != nil {
		return nil, errors.Join(err, d.unlock())
	}
	if o.Locked != nil && d.readOnly == nil {
		o.Locked(d.dir)
	}
	if err := d.openRecords(o.Initial != nil); err != nil {
		return nil, errors.Join(err, d.unlock())
	}
	if err := d.loadSettings(o.Initial); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if o.Failed != nil {
		d.failed.Store(&o.Failed)
	}
	if o.Opened != nil {
		o.Opened(d.stale)
	}
	d.watcher.Go(d.watch)
	return d, nil
}

func newDB(f folder, o store.OpenOptions) *db {
	d := &db{
		Options: f.Options, named: f.dir, dir: f.dir, disk: o.FS, warn: o.Warn,
		scopes: map[string]*scope{}, damage: map[string]error{}, closing: make(chan struct{}),
		unlock: func() error { return nil },
	}
	if d.disk == nil {
		d.disk = vfs.Default
	}
	return d
}

func errNoStore(dir string) error {
	return fault.New(fault.ErrNoStore, "there is no store at %s; writing a memory creates one", dir)
}

// claim finds or makes the store's folder, learns whether it can be written, and locks it.
func (d *db) claim(create bool) error {
	format, err := readFormat(d.disk, d.dir)
	switch {
	case err != nil:
		return err
	case format > 0:
		d.readOnly = d.whyUnwritable()
	case !create:
		return errNoStore(d.dir)
	default:
		if err := makeStoreDir(d.disk, d.dir); err != nil {
			return fault.New(fault.ErrDisk, "cannot create the store: %w", err)
		}
	}
	if !guard.Real(d.disk) {
		return nil
	}
	if d.named, err = filepath.Abs(d.dir); err != nil {
		return classify(err)
	}
	if d.dir, err = filepath.EvalSymlinks(d.named); err != nil {
		return classify(err)
	}
	d.unlock, err = lock(d.dir, d.readOnly != nil)
	return err
}

// establish reads the format again, since another process may have made or upgraded the
// store before this one had the lock. A new store gets its format file before any other.
func (d *db) establish(create bool) error {
	var err error
	if d.format, err = readFormat(d.disk, d.dir); err != nil || d.format > 0 {
		return err
	}
	if !create {
		return errNoStore(d.dir)
	}
	d.format = formatVersion
	return classify(writeFormat(d.disk, d.dir, d.format))
}

func (d *db) openRecords(create bool) error {
	last := readSeal(d.disk, d.dir)
	survey, err := d.survey(last)
	if err != nil {
		return err
	}
	if survey.Empty && !create {
		return fault.New(fault.ErrNoStore, "the store at %s was never finished; writing a memory creates it", d.dir)
	}
	d.recallDamage(last.Damaged, survey)
	if d.readOnly == nil && !survey.Empty {
		d.readOnly = d.lacksRoomFor(survey.LogBytes)
	}
	if d.readOnly == nil {
		err := d.openForWriting(survey)
		if !errors.Is(err, fault.ErrDisk) || survey.Empty {
			return err
		}
		d.readOnly = err
		// The attempt has left the files as a power cut would.
		if survey, err = d.survey(last); err != nil {
			return err
		}
	}
	if survey.Empty {
		return d.refuseWrites()
	}
	return d.openForReading(survey)
}

// survey fails if Pebble would lose anything by opening the records.
func (d *db) survey(last seal) (*lsm.Survey, error) {
	survey, err := lsm.Inspect(d.disk, d.recordsPath(""), last.Reached)
	if err != nil {
		return nil, classify(err)
	}
	if len(survey.Damage) > 0 {
		const most = 3
		return nil, damaged("%s", strings.Join(survey.Damage[:min(len(survey.Damage), most)], ", and "))
	}
	if !survey.Empty {
		return survey, nil
	}
	if saved, _ := d.disk.List(d.disk.PathJoin(d.dir, indexesDir)); slices.ContainsFunc(saved, isIndexFile) {
		return nil, damaged("it has saved indexes, but its records are gone")
	}
	return survey, nil
}

// newGuard puts a new guard under Pebble, pinned to the folder by both of its paths.
func (d *db) newGuard() {
	d.guard = guard.New(d.disk, d.recordsPath(""))
	d.guard.Damaged = d.noteDamage
	d.guard.Tripped = d.tripped
	for _, dir := range slices.Compact([]string{d.dir, d.named}) {
		d.guard.Pin(d.disk.PathJoin(dir, lockFile))
	}
}

func (d *db) tripped() {
	if d.compactor != nil {
		d.compactor.stop(d.failure())
	}
	d.letGo()
}

// letGo asks whoever opened the store to close it and open it afresh.
func (d *db) letGo() {
	if failed := d.failed.Swap(nil); failed != nil {
		(*failed)()
	}
}

func (d *db) openForWriting(survey *lsm.Survey) error {
	d.compactor = newCompactor(d.checkSpace)
	if err := d.firstDamage(); err != nil {
		d.compactor.stop(err)
	}
	d.newGuard()
	if err := d.prepareFolder(survey); err != nil {
		return classify(err)
	}
	var err error
	d.kv, err = openPebble(d.guard, d.guard, d.recordsPath(""), d.forPebble(), d.compactor)
	return err
}

// prepareFolder brings the folder to the current format, and makes what it lacks.
func (d *db) prepareFolder(survey *lsm.Survey) error {
	if d.format < formatVersion {
		if err := writeFormat(d.disk, d.dir, formatVersion); err != nil {
			return err
		}
		d.format = formatVersion
	}
	for _, name := range []string{recordsDir, indexesDir} {
		if err := guard.MakeDir(d.disk, d.disk.PathJoin(d.dir, name)); err != nil {
			return err
		}
	}
	for _, name := range survey.Markers {
		if err := writeFile(d.disk, d.recordsPath(name), func(io.Writer) error { return nil }); err != nil {
			return err
		}
		d.warnf("the empty file %s was missing, and has been made again", d.recordsPath(name))
	}
	return nil
}

func (d *db) openForReading(survey *lsm.Survey) error {
	d.compactor = nil
	d.readOnlySince = time.Now()
	d.newGuard()
	d.guard.Pin(d.recordsPath(survey.Files[0])) // the manifest, since there may be no lock file
	d.surveyed = survey
	var err error
	d.kv, err = openPebble(unwritten{d.guard, survey.Markers}, d.guard, d.recordsPath(""), d.forPebble(), nil)
	return err
}

// unwritten is the disk for a Pebble that only reads. It makes no lock file, and lists
// the markers that are missing as if they were there.
type unwritten struct {
	vfs.FS
	markers []string
}

func (unwritten) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

func (u unwritten) List(dir string) ([]string, error) {
	names, err := u.FS.List(dir)
	return append(names, u.markers...), err
}

// recordsPath returns the path of one of Pebble's files, or of their folder if name is empty.
func (d *db) recordsPath(name string) string { return d.disk.PathJoin(d.dir, recordsDir, name) }
