package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/memstone/memstone/internal/bom"
)

// File is a file of settings as it should be.
type File struct {
	Path    string `json:"path"`
	Changed bool   `json:"changed"`
	// Removed says that nothing would be left in it.
	Removed bool   `json:"removed,omitempty"`
	Content []byte `json:"-"`
}

// Write saves the file, whole or not at all, if it has changed.
func (f File) Write() error {
	if !f.Changed {
		return nil
	}
	if f.Removed {
		return os.Remove(f.Path)
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	// Settings are often a link into a repository of dotfiles.
	return atomic.WriteFile(resolve(f.Path), bytes.NewReader(f.Content))
}

// readSettings takes a missing file for an empty one.
func readSettings(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return bom.Strip(data), err
}

func readJSON(path string) (object, error) {
	data, err := readSettings(path)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return nil, err
	}
	var settings object
	if err := json.Unmarshal(data, &settings); err != nil {
		return nil, notJSON(path, err)
	}
	return settings, nil
}

func notJSON(path string, err error) error {
	return fmt.Errorf("cannot read the settings in %s, so nothing was changed: %w; make it plain JSON in UTF-8, with no comments or trailing commas", path, err)
}

func planJSON(path string, changes ...func(*object) error) (File, error) {
	settings, err := readJSON(path)
	if err != nil {
		return File{}, err
	}
	before := encode(settings)
	for _, change := range changes {
		if err := change(&settings); err != nil {
			return File{}, notJSON(path, err)
		}
	}
	after := encode(settings)
	var content bytes.Buffer
	if err := json.Indent(&content, after, "", "  "); err != nil {
		return File{}, err
	}
	content.WriteByte('\n')
	f := File{Path: path, Changed: !bytes.Equal(before, after), Content: content.Bytes()}
	f.Removed = f.Changed && len(settings) == 0 && isPlainFile(path)
	return f, nil
}

func isPlainFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}
