package hub

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// Hash returns what one of the model's files should hash to, or "" if nothing on disk
// says so. It comes from a pin, from the name of the blob that the file links to, or
// from the note that Pull leaves where it makes no link.
func (s Snapshot) Hash(file string) string {
	if hash := s.pinned(file); hash != "" {
		return hash
	}
	if blob, err := os.Readlink(s.Path(file)); err == nil && filepath.Base(filepath.Dir(blob)) == "blobs" {
		return contentHash.FindString(filepath.Base(blob))
	}
	if s.Commit == "" {
		return ""
	}
	note, _ := os.ReadFile(s.hashNote(file)) // another client leaves none
	return string(contentHash.Find(note))
}

func (s Snapshot) pinned(file string) string {
	if pin := pins[s.Name]; pin.commit == s.Commit {
		return pin.files[file]
	}
	return ""
}

func (s Snapshot) hashNote(file string) string {
	return filepath.Join(s.Dir, "..", "..", ".hashes", s.Commit, filepath.FromSlash(file))
}

// noteHash keeps the hash of a file that has been verified, unless it is known anyway.
func (s Snapshot) noteHash(file, hash string) error {
	if s.Hash(file) == hash || s.pinned(file) != "" {
		return nil
	}
	return writeFile(s.hashNote(file), hash)
}

// Verify reads content of the given size to its end, and checks it against a hash: 64
// digits are a SHA-256, and 40 are the SHA-1 that git gives a blob.
func Verify(content io.Reader, size int64, want string) error {
	h := sha256.New()
	if len(want) == 2*sha1.Size {
		h = sha1.New()
		fmt.Fprintf(h, "blob %d\x00", size)
	}
	if _, err := io.Copy(h, content); err != nil {
		return err
	}
	if got := hex.EncodeToString(h.Sum(nil)); got != want {
		return fmt.Errorf("it is damaged: its hash is %s and should be %s", got, want)
	}
	return nil
}

// verify checks a file against each hash that is not empty.
func verify(path string, hashes ...string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	for _, want := range slices.Compact(hashes) {
		if want == "" {
			continue
		}
		if err := Verify(io.NewSectionReader(f, 0, info.Size()), info.Size(), want); err != nil {
			return err
		}
	}
	return nil
}
