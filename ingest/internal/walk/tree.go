package walk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Tree is a folder or a single file, on disk or in an fs.FS.
type Tree struct {
	ID string // of the root; on disk, its absolute path
	FS fs.FS  // nil on disk
}

// Entry is a file to read, or a file or folder that is not read.
type Entry struct {
	ID   string
	Info fs.FileInfo
	Err  error // a doc.Skip, or why it cannot be read

	tree Tree
	name string
}

// Open opens the entry's file.
func (e Entry) Open() (fs.File, error) { return e.tree.open(e.name) }

// Name is the file's name without its folders.
func (e Entry) Name() string { return path.Base(filepath.ToSlash(e.ID)) }

// os.DirFS is not used for the disk: it cannot name a file whose name is not UTF-8.

func (t Tree) id(name string) string {
	switch {
	case t.FS == nil:
		return filepath.Join(t.ID, filepath.FromSlash(name))
	case name == ".":
		return t.ID
	}
	return strings.TrimSuffix(t.ID, "/") + "/" + name
}

func (t Tree) open(name string) (fs.File, error) {
	if t.FS == nil {
		return os.Open(t.id(name))
	}
	return t.FS.Open(name)
}

func (t Tree) stat(name string) (fs.FileInfo, error) {
	if t.FS == nil {
		return os.Stat(t.id(name))
	}
	return fs.Stat(t.FS, name)
}

func (t Tree) readDir(name string) ([]fs.DirEntry, error) {
	if t.FS == nil {
		return os.ReadDir(t.id(name))
	}
	return fs.ReadDir(t.FS, name)
}

// start returns the first bytes of a small regular file, or nothing.
func (t Tree) start(name string, limit int64) string {
	if info, err := t.stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := t.open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, limit)) // what there is will do
	return string(data)
}

// isStore recognises any store's folder by the file that package storage marks it with.
func (t Tree) isStore(folder string) bool {
	const mark = "memstone store"
	return t.start(path.Join(folder, "FORMAT"), int64(len(mark))) == mark
}

// below returns the name of id in the tree, if it is under the root.
func (t Tree) below(id string) (string, bool) {
	separator := "/"
	if t.FS == nil {
		separator = string(filepath.Separator)
	}
	name, under := strings.CutPrefix(id, strings.TrimSuffix(t.ID, separator)+separator)
	name = filepath.ToSlash(name)
	return name, under && !slices.Contains(strings.Split(name, "/"), "..")
}

// Holds reports whether id is the root or under it.
func (t Tree) Holds(id string) bool {
	_, under := t.below(id)
	return under || id == t.ID
}

// Gone reports whether id names a file under the root that no longer exists.
func (t Tree) Gone(id string) bool {
	name, under := t.below(id)
	if !under {
		return false
	}
	// Any other error, such as a folder that may not be read, proves nothing.
	info, err := t.stat(name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return err != nil || info.IsDir()
	}
	for name = path.Dir(name); name != "." && name != "/"; name = path.Dir(name) {
		if info, err := t.stat(name); err == nil {
			return !info.IsDir() // a file has taken its folder's place
		}
	}
	return false
}

// Mounted refuses a root that is missing or empty, as an unmounted drive's is.
func (t Tree) Mounted() error {
	info, err := t.stat(".")
	if err != nil || !info.IsDir() {
		return Cause(err)
	}
	entries, err := t.readDir(".")
	if err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !isHidden(e.Name()) }) {
		err = errors.New("it is empty")
	}
	return Cause(err)
}

// Cause drops the path from a file system's error, since its result names the file.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
