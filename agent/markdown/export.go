package markdown

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/natefinch/atomic"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

const (
	// Claude Code loads this much of an index.
	maxIndexLines = 200
	maxIndexBytes = 25_000
	// Past this many topics, the rarer ones share the file of the untagged facts.
	maxTopics    = 40
	untaggedName = "facts.md"

	advice = "<!-- Written by memstone. Edit a line to correct its fact, delete it to forget the fact, or add a line. Then run: memstone import FOLDER -->\n"
)

// ExportResult says what an export wrote.
type ExportResult struct {
	Files []string `json:"files"`
	Facts int      `json:"facts"`
	// Indexed counts the facts that MEMORY.md has room for.
	Indexed int `json:"indexed"`
	// External counts the facts that were left out for being from outside: a model may
	// read these files as instructions.
	External int `json:"external"`
}

// Export writes the current facts of the handle's own scope to a folder: each in a file
// for its first tag, and the most important also in the index, MEMORY.md. It changes
// nothing if that would overwrite a file that it did not write, or an edit that has not
// been imported.
func Export(ctx context.Context, scope *engine.Scope, dir string) (ExportResult, error) {
	old, err := readManifest(dir)
	if err != nil {
		return ExportResult{}, err
	}
	if old.Format != 0 && old.Scope != scope.Path() {
		return ExportResult{}, fault.Invalid("%s holds an export of the scope %s; choose another folder", dir, old.Scope)
	}
	all, err := scope.Alone().List(ctx, engine.Listing{Filter: engine.Filter{Kinds: []engine.Kind{engine.KindFact}}})
	if err != nil {
		return ExportResult{}, err
	}
	facts := slices.DeleteFunc(slices.Clone(all), func(m engine.Memory) bool { return m.Source == engine.SourceExternal })
	next := &manifest{Format: format, Scope: scope.Path(), Files: map[string]string{}, Facts: map[string]*listed{}}
	files, indexed := next.layOut(facts)
	if err := replace(dir, old, next, files); err != nil {
		return ExportResult{}, err
	}
	return ExportResult{slices.Sorted(maps.Keys(files)), len(facts), indexed, len(all) - len(facts)}, nil
}

// itemOf leaves out outdated claims. They stay in the store, whatever is done to the line.
func itemOf(m engine.Memory) item { return item{id: m.ID, text: keyPrefix(m.Key) + m.Standing()} }

func keyPrefix(key string) string {
	if key = strings.Join(strings.Fields(key), " "); key != "" {
		return key + ": "
	}
	return ""
}

// layOut returns the text of each file, and lists the facts in the manifest.
func (m *manifest) layOut(facts []engine.Memory) (files map[string]string, indexed int) {
	files = map[string]string{}
	links, topics := "\n## Topics\n\n", byTopic(facts)
	for _, name := range slices.Sorted(maps.Keys(topics)) {
		title := strings.TrimSuffix(strings.TrimPrefix(name, "topic-"), ".md")
		var b strings.Builder
		b.WriteString("# " + title + "\n\n" + advice + "\n")
		for _, f := range topics[name] {
			b.WriteString(itemOf(f).String())
			m.Facts[f.ID] = &listed{
				ID: f.ID, Version: f.Version, Lines: []string{digest(itemOf(f).text)},
				Key: f.Key, Nature: f.Nature, At: f.At, Until: f.Until, Expires: f.Expires, Source: f.Source, Tags: f.Tags, Meta: f.Meta, Pinned: f.Pinned,
			}
		}
		files[name] = b.String()
		links += fmt.Sprintf("- [%s](%s): %d in all\n", title, name, len(topics[name]))
	}
	index := "# Memory\n\n" + advice + "\n"
	linesLeft := maxIndexLines - strings.Count(index+links, "\n")
	for _, f := range byImportance(facts) {
		line := itemOf(f).String()
		lines := strings.Count(line, "\n")
		// One long fact may not crowd out the rest, unless it is pinned.
		short := f.Pinned || len(line) <= maxIndexBytes/20 && lines <= maxIndexLines/20
		if !short || len(index)+len(line)+len(links) >= maxIndexBytes || lines >= linesLeft {
			continue
		}
		l := m.Facts[f.ID]
		l.Indexed, l.Lines = true, append(l.Lines, l.Lines[0])
		index, indexed, linesLeft = index+line, indexed+1, linesLeft-lines
	}
	files[indexName] = index + links
	for name, text := range files {
		m.Files[name] = digest(text)
	}
	return files, indexed
}

// byImportance puts what is pinned first, then what the user said, then the latest.
func byImportance(facts []engine.Memory) []engine.Memory {
	first := func(is bool) int {
		if is {
			return 0
		}
		return 1
	}
	said := func(m engine.Memory) time.Time { return cmp.Or(m.Confirmed, m.At) }
	return slices.SortedFunc(slices.Values(facts), func(a, b engine.Memory) int {
		return cmp.Or(
			first(a.Pinned)-first(b.Pinned), first(a.Source == engine.SourceUser)-first(b.Source == engine.SourceUser),
			said(b).Compare(said(a)), cmp.Compare(b.Version, a.Version),
		)
	})
}

func byTopic(facts []engine.Memory) map[string][]engine.Memory {
	names, counts := make([]string, len(facts)), map[string]int{}
	for i, f := range facts {
		names[i] = topicFile(f.Tags)
		counts[names[i]]++
	}
	common := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	common = common[:min(len(common), maxTopics)]
	topics := map[string][]engine.Memory{}
	for i, name := range names {
		if !slices.Contains(common, name) {
			name = untaggedName
		}
		topics[name] = append(topics[name], facts[i])
	}
	return topics
}

// topicFile has a prefix so that no tag can name the index, a device, or a file of
// instructions such as CLAUDE.md.
func topicFile(tags []string) string {
	if len(tags) > 0 {
		folded := norm.NFC.String(cases.Fold().String(tags[0]))
		if words := strings.FieldsFunc(folded, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }); len(words) > 0 {
			return fmt.Sprintf("topic-%.32s.md", strings.Join(words, "-"))
		}
	}
	return untaggedName
}

// replace notes its intent in the manifest first. After a crash the next export then
// knows both sets of files as its own, and no import takes the mixture for edits.
func replace(dir string, old, next *manifest, files map[string]string) error {
	found := map[string]string{}
	names := slices.Concat(slices.Collect(maps.Keys(old.Files)), slices.Collect(maps.Keys(old.Writing)), slices.Collect(maps.Keys(files)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		path := filepath.Join(dir, name)
		text, err := readText(path)
		switch sum := digest(text); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case sum == old.Files[name] || sum == old.Writing[name]:
			found[name] = sum
		case old.Files[name] == "":
			return fault.Invalid("%s was not written by an export, so nothing was changed; move it, or choose another folder", path)
		default:
			return fault.Invalid("%s has been edited since it was exported, so nothing was changed; import the folder first, or delete the file to drop the edits", path)
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	err := (&manifest{Format: format, Scope: next.Scope, Files: found, Writing: next.Files}).write(dir)
	for name, text := range files {
		if err == nil {
			err = atomic.WriteFile(filepath.Join(dir, name), strings.NewReader(text))
		}
	}
	for name := range found {
		if err == nil && files[name] == "" {
			err = os.Remove(filepath.Join(dir, name))
		}
	}
	if err != nil {
		return err
	}
	return next.write(dir)
}
