package markdown

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/fault"
)

const maxFiles = 10_000

// Folder is a folder of memories that has been read, and can be imported once.
type Folder struct {
	dir      string
	manifest *manifest
	// exported says that Export wrote it, even if the manifest has been lost.
	exported bool
	files    []file
}

type file struct {
	name, text string
	items      []item
}

// Read reads a folder that Export or Claude Code wrote. It fails if any of the files
// cannot be read, since their lines would otherwise count as removed.
func Read(dir string) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir}
	if f.manifest, err = readManifest(dir); err != nil {
		return nil, err
	}
	if f.manifest.Writing != nil {
		return nil, fault.Invalid("the export to %s did not finish; run it again", dir)
	}
	if f.exported = f.manifest.Format != 0; !f.exported {
		if _, err := os.Lstat(filepath.Join(dir, indexName)); err != nil {
			err := fault.Invalid("%s has no %s, so it is neither a Markdown export nor a Claude Code memory folder", dir, indexName)
			return nil, fault.Advise(err, fault.Ingest)
		}
	}
	if err := fs.WalkDir(os.DirFS(dir), ".", f.visit); err != nil {
		return nil, err
	}
	if len(f.files) == 0 {
		return nil, fault.Invalid("%s has no Markdown files left; to forget everything, empty them instead", dir)
	}
	return f, nil
}

func (f *Folder) visit(name string, entry fs.DirEntry, err error) error {
	hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", f.dir, err)
	case entry.IsDir() && (hidden || name != "." && f.manifest.Format != 0):
		return fs.SkipDir
	case entry.IsDir() || hidden || !isMarkdown(name):
		return nil
	case len(f.files) == maxFiles:
		return fault.Invalid("%s has more than the limit of %d Markdown files", f.dir, maxFiles)
	}
	text, err := readText(filepath.Join(f.dir, name))
	if err != nil {
		return err
	}
	header, body := cutFrontMatter(text)
	items := parse(strings.Repeat("\n", strings.Count(text, "\n")-strings.Count(body, "\n")) + body)
	if marker.MatchString(header) { // a rule between facts, not front matter
		items = parse(text)
	}
	f.exported = f.exported || slices.ContainsFunc(items, func(it item) bool { return it.id != "" })
	f.files = append(f.files, file{name, text, items})
	return nil
}

func (f *Folder) has(name string) bool {
	return slices.ContainsFunc(f.files, func(other file) bool { return other.name == name })
}

func cutFrontMatter(text string) (header, body string) {
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(first) != "---" {
		return "", text
	}
	at := 0
	for line := range strings.Lines(rest) {
		if strings.TrimSpace(line) == "---" {
			return rest[:at], rest[at+len(line):]
		}
		at += len(line)
	}
	return "", text
}
