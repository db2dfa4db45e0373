package storage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// RescueReport says what Rescue found and what it could not. It holds no text of a memory.
type RescueReport struct {
	// Records counts the records in the new store, of every kind and status.
	Records int `json:"records"`
	// Missing counts the records that are known to be lost. If Damage is not empty,
	// more may be: a write can be lost along with every trace of it.
	Missing int `json:"missing"`
	// Damage describes what is wrong with the old store, and what was lost besides records.
	Damage []string       `json:"damage"`
	Scopes []RescuedScope `json:"scopes"`
}

// RescuedScope is what Rescue made of one scope.
type RescuedScope struct {
	// Path is the scope's name, or "rescued/N" if NameLost is set. Its retention period
	// is then lost too.
	Path     string `json:"path"`
	NameLost bool   `json:"name_lost,omitempty"`
	Records  int    `json:"records"`
	// Missing counts its lost records, and MissingIDs lists those whose ids are known.
	Missing    int      `json:"missing"`
	MissingIDs []string `json:"missing_ids,omitempty"`
	// Doubtful lists records of which a later state may have been lost: one may have
	// been superseded, forgotten or deleted since.
	Doubtful []string `json:"doubtful,omitempty"`
	// Unembedded lists records whose vectors may have been lost. They are found by
	// keyword, and by meaning again after Engine.Reembed.
	Unembedded []string `json:"unembedded,omitempty"`
}

// Rescue copies all that can be read of the store in the folder from, however damaged,
// into a new store in the folder to, which must be new or empty.
//
// It changes nothing in from, takes no lock and loads no model. What was erased stays
// erased, and an erasure that was cut short is finished when the new store is opened.
func Rescue(ctx context.Context, from, to string) (RescueReport, error) {
	disk := vfs.Default
	last := readSeal(disk, from)
	formatDamage, err := checkRescuable(disk, from, to, last)
	if err != nil {
		return RescueReport{}, err
	}
	salvage, err := lsm.OpenSalvage(ctx, disk, disk.PathJoin(from, recordsDir), last.Reached)
	if errors.Is(err, lsm.ErrBusy) {
		return RescueReport{}, fault.New(fault.ErrLocked, "the store at %s cannot be rescued while %w; end the programs that write to it", from, err)
	}
	if err != nil {
		return RescueReport{}, classify(err)
	}
	defer salvage.Close()
	if err := makeCopyDir(disk, from, to); err != nil {
		return RescueReport{}, err
	}
	report, err := copySalvage(ctx, disk, to, salvage, last)
	if err != nil {
		emptyCopyDir(disk, to)
		return RescueReport{}, classify(err)
	}
	if formatDamage != "" {
		report.Damage = append(report.Damage, formatDamage)
	}
	return report, nil
}

// checkRescuable fails unless from is a store of a known format, and to lies outside it.
// It returns what is wrong with the format file, if anything is.
func checkRescuable(disk vfs.FS, from, to string, last seal) (string, error) {
	if to == "" || within(to, from) {
		return "", fault.Invalid("name a new or empty folder, outside the damaged store, to copy it into")
	}
	format, err := readFormat(disk, from)
	switch {
	case err == nil && format == 0:
		return "", fault.New(fault.ErrNoStore, "there is no store at %s", from)
	case errors.Is(err, fault.ErrCorrupt), errors.Is(err, fault.ErrVersion) && last.Format > 0 && last.Format <= formatVersion:
		return fmt.Sprintf("its %s file is missing or wrong", formatFile), nil
	}
	return "", err
}

// within reports whether path, which need not exist, is the folder dir or lies below it.
func within(path, dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	dir, _ = filepath.Abs(dir)
	path, _ = filepath.Abs(path)
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, _ := filepath.EvalSymlinks(path); resolved == dir {
			return true
		}
	}
	return false
}

// copySalvage writes the new store. Until its format file is there, nothing opens it.
func copySalvage(ctx context.Context, disk vfs.FS, to string, salvage *lsm.Salvage, last seal) (RescueReport, error) {
	d := newDB(Folder(to, Options{}).(folder), store.OpenOptions{FS: disk})
	d.format = formatVersion
	if err := d.openForWriting(&lsm.Survey{}); err != nil {
		return RescueReport{}, err
	}
	r := newRescuer(d, salvage, last.Settings)
	err := r.run(ctx)
	if err = errors.Join(err, d.Close()); err != nil {
		return RescueReport{}, err
	}
	return r.report, writeFormat(disk, to, formatVersion)
}
