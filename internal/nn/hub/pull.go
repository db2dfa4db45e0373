package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

func (r repo) pull(ctx context.Context, c *client, vet func(Snapshot) error) (Snapshot, error) {
	commit, err := r.resolve(ctx, c)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := r.snapshot(commit)
	_, incomplete := r.find()
	pinned := r.pinned(commit)
	for _, file := range slices.Concat(optionalFiles, requiredFiles) {
		optional := slices.Contains(optionalFiles, file)
		if pinned != nil && pinned[file] == "" || optional && r.absent(commit, file) ||
			incomplete == nil && !exists(snapshot.Path(file)) {
			continue
		}
		if file == TokenizerFile && vet != nil {
			if err := vet(snapshot); err != nil {
				return Snapshot{}, err
			}
		}
		err := r.pullFile(ctx, c, snapshot, file)
		if errors.Is(err, errNoFile) && optional && pinned == nil {
			err = writeFile(r.path(".no_exist", commit, file), "")
		}
		if err != nil {
			return Snapshot{}, fmt.Errorf("fetching %s: %w", file, err)
		}
	}
	if r.commit() != commit {
		err = writeFile(r.path("refs", r.revision), commit)
	}
	return snapshot, err
}

// resolve returns the commit to fetch. A branch that is on disk stays where it
// is, since moving it would change what a store's vectors mean.
func (r repo) resolve(ctx context.Context, c *client) (string, error) {
	if commit := r.commit(); commit != "" {
		return commit, nil
	}
	if cache, ok := r.cache(); ok && cache.commit() != "" {
		return cache.commit(), nil
	}
	// Asking after the weights refuses an unusable model before any download.
	weights, err := c.stat(ctx, r.name, r.revision, WeightsFile)
	if errors.Is(err, errNoFile) {
		err = fmt.Errorf("there is no such model, or it has no %s: %w", WeightsFile, err)
	}
	return weights.commit, err
}

// cache returns the same model in the standard cache, if it is whole there and r
// is somewhere else.
func (r repo) cache() (repo, bool) {
	cache, err := newRepo(r.name, Options{Revision: r.revision})
	if err == nil {
		_, err = cache.find()
	}
	return cache, err == nil && cache.root != r.root
}

func (r repo) pullFile(ctx context.Context, c *client, s Snapshot, file string) error {
	if hash := s.Hash(file); hash != "" && verify(s.Path(file), hash) == nil {
		return nil
	}
	source, err := r.source(ctx, c, s, file)
	if err != nil {
		if exists(s.Path(file)) && s.Hash(file) == "" {
			return nil // nothing to check it against, and no reason to doubt it
		}
		return err
	}
	lock := flock.New(filepath.Join(r.root, ".locks", r.folderName(), source.hash+".lock"), flock.SetPermissions(0o666))
	for _, dir := range []string{filepath.Dir(lock.Path()), r.path("blobs"), filepath.Dir(s.Path(file))} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	sound := func(path string) error { return verify(path, source.hash, s.pinned(file)) }
	if sound(s.Path(file)) == nil {
		return s.noteHash(file, source.hash) // whoever held the lock fetched it
	}
	blob := r.path("blobs", source.hash)
	if sound(blob) != nil {
		partial := blob + ".incomplete"
		if err := fill(partial, source.copy, sound); err != nil {
			return err
		}
		if err := os.Rename(partial, blob); err != nil {
			return err
		}
	}
	if err := r.place(blob, s.Path(file)); err != nil {
		return err
	}
	return s.noteHash(file, source.hash)
}

// A source is somewhere to get a file from.
type source struct {
	hash string
	// copy completes dst, which may already hold the file's beginning.
	copy func(dst *os.File) error
}

// source prefers the standard cache to the network.
func (r repo) source(ctx context.Context, c *client, s Snapshot, file string) (source, error) {
	if cache, ok := r.cache(); ok && cache.commit() == s.Commit {
		cached := cache.snapshot(s.Commit)
		path, hash := cached.Path(file), cached.Hash(file)
		if !exists(path) {
			return source{}, errNoFile
		}
		if hash != "" && verify(path, hash) == nil {
			return source{hash, func(dst *os.File) error { return copyFile(dst, path) }}, nil
		}
	}
	remote, err := c.stat(ctx, r.name, s.Commit, file)
	return source{remote.hash, func(dst *os.File) error { return c.download(ctx, remote, dst) }}, err
}

func copyFile(dst *os.File, path string) error {
	src, err := os.Open(path)
	if err != nil {
		return err
	}
	defer src.Close()
	if err := restart(dst); err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return err
}

func restart(f *os.File) error {
	_, err := f.Seek(0, io.SeekStart)
	return errors.Join(err, f.Truncate(0))
}

// fill completes the file at path and checks it. What an interrupted download
// leaves is kept for the next; if that proves damaged, fill starts afresh.
func fill(path string, complete func(*os.File) error, sound func(path string) error) error {
	resumed := exists(path)
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err := errors.Join(complete(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err = sound(path); err != nil && os.Remove(path) == nil && resumed {
		return fill(path, complete, sound)
	}
	return err
}

// place makes a blob appear in a snapshot.
func (r repo) place(blob, path string) error {
	if target, err := filepath.Rel(filepath.Dir(path), blob); err == nil && !r.portable {
		link := path + ".link"
		_ = os.Remove(link) // left by a crash, if anything
		if os.Symlink(target, link) == nil {
			return os.Rename(link, path)
		}
	}
	return os.Rename(blob, path)
}
