package hub

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
)

// repo is one revision of a model under a cache's root:
//
//	models--owner--name/blobs/HASH
//	models--owner--name/snapshots/COMMIT/FILE   a link to a blob, or the file itself
//	models--owner--name/refs/REVISION           the commit
//	models--owner--name/.no_exist/COMMIT/FILE   known to be absent
//	models--owner--name/.hashes/COMMIT/FILE     the hash of a file that is no link
//	.locks/models--owner--name/HASH.lock
//
// A folder made by Pull has the same layout without links, so that it survives
// any way of copying it.
type repo struct {
	name, revision string
	root           string
	portable       bool
}

func newRepo(name string, opts Options) (repo, error) {
	r := repo{name: name, revision: cmp.Or(opts.Revision, pins[name].commit, "main"), root: opts.Dir, portable: opts.Dir != ""}
	if !revisionName.MatchString(r.revision) {
		return r, unavailable(name, fmt.Errorf("revision %q is not a branch, tag or commit", r.revision))
	}
	var err error
	if r.root == "" {
		r.root, err = cacheRoot()
	}
	if err == nil {
		r.root, err = filepath.Abs(r.root)
	}
	return r, unavailable(name, err)
}

func (r repo) folderName() string { return "models--" + strings.ReplaceAll(r.name, "/", "--") }

func (r repo) path(parts ...string) string {
	return filepath.Join(r.root, r.folderName(), filepath.Join(parts...))
}

func (r repo) snapshot(commit string) Snapshot {
	return Snapshot{Name: r.name, Commit: commit, Dir: r.path("snapshots", commit)}
}

// commit returns the commit that the revision is known to name, or "".
func (r repo) commit() string {
	if commitHash.MatchString(r.revision) {
		return r.revision
	}
	ref, _ := os.ReadFile(r.path("refs", r.revision))
	return string(commitHash.Find(bytes.TrimSpace(ref)))
}

// pinned returns the hashes of a built-in model's files, or nil.
func (r repo) pinned(commit string) map[string]string {
	if pin := pins[r.name]; pin.commit == commit {
		return pin.files
	}
	return nil
}

func (r repo) find() (Snapshot, error) {
	commit := r.commit()
	snapshot := r.snapshot(commit)
	if _, err := os.Stat(snapshot.Dir); commit == "" || errors.Is(err, os.ErrNotExist) {
		return Snapshot{}, fmt.Errorf("revision %s is not in %s", r.revision, r.root)
	} else if err != nil {
		return Snapshot{}, err
	}
	if file := snapshot.missing(r.needed(snapshot)...); file != "" {
		return Snapshot{}, fmt.Errorf("its %s is not in %s", file, r.root)
	}
	return snapshot, nil
}

// needed lists the files without which a snapshot is incomplete. Another client
// may have fetched an embedder's weights without its pooling rule, and guessing
// that rule would give wrong vectors silently.
func (r repo) needed(s Snapshot) []string {
	if files := r.pinned(s.Commit); files != nil {
		return slices.Sorted(maps.Keys(files))
	}
	needed := slices.Clone(requiredFiles)
	if config, _ := os.ReadFile(s.Path(ConfigFile)); bytes.Contains(config, []byte("ForSequenceClassification")) {
		return needed
	}
	for _, file := range []string{ModulesFile, PoolingFile, SentenceConfigFile} {
		if !r.absent(s.Commit, file) {
			needed = append(needed, file)
		} else if file == ModulesFile {
			break
		}
	}
	return needed
}

func (r repo) absent(commit, file string) bool { return exists(r.path(".no_exist", commit, file)) }

// writeFile replaces a small file in one step.
func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := atomic.WriteFile(path, strings.NewReader(content)); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) // a cache may be filled by one user and read by another
}
