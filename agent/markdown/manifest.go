// Package markdown writes a scope's facts as a folder that a person can read and
// correct, and reads the corrections back. It also imports the auto-memory folder of
// Claude Code.
package markdown

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/natefinch/atomic"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

const (
	indexName    = "MEMORY.md"
	manifestName = ".memstone.json"
	format       = 1
	maxFile      = 256 << 20
)

// manifest is what the folder held when it last agreed with the store. A difference
// from it is a person's edit; a difference from the store may be only age.
type manifest struct {
	Format int    `json:"format"`
	Scope  string `json:"scope"`
	// Files has the digest of each file's text.
	Files map[string]string `json:"files"`
	// Writing has those of an export that has not finished.
	Writing map[string]string `json:"writing,omitempty"`
	// Facts is by the id that the lines carry.
	Facts map[string]*listed `json:"facts"`
	// Added has the id of the fact that each line without one became, by its digest.
	Added map[string]string `json:"added,omitempty"`
}

// listed is a fact of the export.
type listed struct {
	// ID and Version are of the memory that the lines stand for, which after an
	// imported edit is a later one than they name.
	ID      string `json:"id"`
	Version uint64 `json:"version"`
	// Lines has the digest of each line that shows it.
	Lines []string `json:"lines"`
	// Indexed says that one of them is in the index.
	Indexed bool `json:"indexed,omitempty"`

	// These carry over to a store that does not have the fact.
	Key     string                  `json:"key,omitempty"`
	Nature  engine.Nature           `json:"nature,omitempty"`
	At      time.Time               `json:"at,omitzero"`
	Until   time.Time               `json:"until,omitzero"`
	Expires time.Time               `json:"expires,omitzero"`
	Source  engine.Source           `json:"source,omitempty"`
	Tags    []string                `json:"tags,omitempty"`
	Meta    map[string]engine.Value `json:"meta,omitempty"`
	Pinned  bool                    `json:"pinned,omitempty"`
}

// digest ignores what editors change unasked: spacing, line ends, wrapping and the
// Unicode normal form.
func digest(text string) string {
	sum := sha256.Sum256([]byte(norm.NFC.String(strings.Join(strings.Fields(text), " "))))
	return hex.EncodeToString(sum[:12])
}

// readManifest returns an empty one, with no Format, for a folder that has none.
func readManifest(dir string) (*manifest, error) {
	m := &manifest{}
	path := filepath.Join(dir, manifestName)
	text, err := readText(path)
	if err == nil && (json.Unmarshal([]byte(text), m) != nil || m.Format != format || !m.sound()) {
		return nil, fault.Invalid("%s is damaged or of another version; delete it, and an import will still take edited and new lines", path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	m.Files, m.Facts, m.Added = orEmpty(m.Files), orEmpty(m.Facts), orEmpty(m.Added)
	return m, nil
}

func orEmpty[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}

// sound checks that the manifest names only files of its own folder, since an export
// removes the ones that it no longer needs.
func (m *manifest) sound() bool {
	for _, files := range []map[string]string{m.Files, m.Writing} {
		for name := range files {
			if !filepath.IsLocal(name) || filepath.Base(name) != name || !isMarkdown(name) {
				return false
			}
		}
	}
	for _, l := range m.Facts {
		if l == nil {
			return false
		}
	}
	return true
}

func (m *manifest) write(dir string) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return atomic.WriteFile(filepath.Join(dir, manifestName), bytes.NewReader(append(data, '\n')))
}

func isMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }

// readText reads UTF-8, or UTF-16 with a byte order mark, with any line ends. It does
// not guess another encoding, since a wrong guess would be stored as an edit.
func readText(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fault.Invalid("%s is a link or something else that is not a plain file", path)
	case info.Size() > maxFile:
		return "", fault.Invalid("%s is larger than the limit of %d MiB", path, maxFile>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", fault.Invalid("%s is not text in UTF-8; save it as that", path)
	}
	return lineEnds.Replace(string(data)), nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
