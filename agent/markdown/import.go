package markdown

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
)

// ImportResult counts what an import did.
type ImportResult struct {
	Added     int `json:"added"`
	Edited    int `json:"edited"`
	Unchanged int `json:"unchanged"`
	// Forgotten lists the facts whose lines were removed. Restore brings them back.
	Forgotten []string `json:"forgotten,omitempty"`
	// Kept lists the facts whose lines were removed but which have changed since the export.
	Kept []string `json:"kept,omitempty"`
	// Conflicts lists the new memories that may contradict others.
	Conflicts []string `json:"conflicts,omitempty"`
	// Errors has one for each line or file that failed. The rest went on.
	Errors []string `json:"errors,omitempty"`
}

// Import applies a folder to the handle's own scope.
//
// In an export, an edited line makes a new version of its fact, or a conflict if the
// fact has changed since. A removed line forgets its fact, unless that has changed since.
// A new line is remembered. The folder's manifest is then brought up to date, so that the
// same edits are not applied twice and the next export may overwrite them. A scope that
// has none of the export's facts gets a copy of them.
//
// In a Claude Code folder, each topic file becomes a fact.
func (f *Folder) Import(ctx context.Context, scope *engine.Scope) (ImportResult, error) {
	im := &importer{Folder: f, scope: scope.Alone()}
	run := im.claude
	if f.exported {
		run = im.export
	}
	err := run(ctx)
	return im.ImportResult, cmp.Or(im.fatal, err)
}

type importer struct {
	*Folder
	ImportResult
	scope *engine.Scope
	// fatal is a failure of the store or the model, after which nothing more is tried.
	fatal error
}

// line is an item of an export, unescaped.
type line struct{ text, digest, place, file string }

func place(file string, it item) string { return fmt.Sprintf("%s:%d", file, it.line) }

// failed notes an error, if there is one.
func (im *importer) failed(place string, err error) bool {
	switch {
	case err == nil:
	case errors.Is(err, engine.ErrInvalid) || errors.Is(err, engine.ErrDenied):
		im.Errors = append(im.Errors, place+": "+err.Error())
	default:
		im.fatal = cmp.Or(im.fatal, err)
	}
	return err != nil
}

// count notes the outcome of a write, and reports whether it succeeded.
func (im *importer) count(place string, r engine.Result, err error) bool {
	switch {
	case im.failed(place, err):
		return false
	case r.Action == engine.Duplicate:
		im.Unchanged++
	case r.Action == engine.Conflict:
		im.Conflicts = append(im.Conflicts, r.ID)
	case r.Action == engine.Superseded:
		im.Edited++
	default:
		im.Added++
	}
	return true
}

// write returns the id of what it remembered, or nothing if it failed.
func (im *importer) write(ctx context.Context, place string, e engine.Entry) string {
	if im.fatal != nil {
		return ""
	}
	r, err := im.scope.Remember(ctx, e)
	im.count(place, r, err)
	return r.ID
}

// gather sorts the lines into those of known facts, by id, and new ones.
func (im *importer) gather() (known map[string][]line, added []line) {
	// A line that has lost its id is still known by its text.
	ids := map[string]string{}
	for id, l := range im.manifest.Facts {
		for _, sum := range l.Lines {
			ids[sum] = max(id, ids[sum])
		}
	}
	known = map[string][]line{}
	for _, f := range im.files {
		for _, it := range f.items {
			text := unescape(it.text)
			l := line{text, digest(text), place(f.name, it), f.name}
			switch id := cmp.Or(it.id, ids[l.digest]); {
			case text == "" || it.id == "" && f.name == indexName && fileLink.MatchString(it.text):
			case id != "":
				known[id] = append(known[id], l)
			default:
				added = append(added, l)
			}
		}
	}
	return known, added
}

func (im *importer) export(ctx context.Context) error {
	known, added := im.gather()
	facts := map[string]engine.Memory{}
	for m, err := range im.scope.Each(ctx, engine.Listing{Filter: engine.Filter{Kinds: []engine.Kind{engine.KindFact}}, All: true}) {
		if err != nil {
			return err
		}
		facts[m.ID] = m
	}
	m := im.manifest
	ids := slices.Concat(slices.Collect(maps.Keys(m.Facts)), slices.Collect(maps.Keys(known)))
	slices.Sort(ids)
	ids = slices.Compact(ids)
	home := len(ids) == 0 && m.Scope == im.scope.Path() || slices.ContainsFunc(ids, func(id string) bool { return facts[id].ID != "" })
	if !home {
		im.copyAll(ctx, ids, known, added)
		return nil
	}
	for _, id := range ids {
		if m.Facts[id] == nil {
			// With no record of the export, the fact itself says what the line was.
			m.Facts[id] = &listed{ID: id, Key: facts[id].Key, Lines: slices.Repeat([]string{digest(itemOf(facts[id]).text)}, len(known[id]))}
		}
		if im.fatal == nil {
			im.reconcile(ctx, m.Facts[id], known[id], facts[m.Facts[id].ID])
		}
	}
	im.addLines(ctx, added)
	return im.save()
}

// save records how far the import got. Only a whole one lets an export overwrite the files.
func (im *importer) save() error {
	m := im.manifest
	if m.Format == 0 {
		return nil
	}
	for _, f := range im.files {
		if im.fatal == nil && len(im.Errors) == 0 && (m.Files[f.name] != "" || strings.HasPrefix(f.name, "topic-")) {
			m.Files[f.name] = digest(f.text)
		}
	}
	if err := m.write(im.dir); err != nil {
		return fmt.Errorf("the edits were imported, but the folder could not be marked as such: %w", err)
	}
	return nil
}

// changed returns the distinct lines of a fact that the manifest does not account for.
func (l *listed) changed(lines []line) (edits []line) {
	before := slices.Clone(l.Lines)
	for _, now := range lines {
		sameText := func(other line) bool { return other.digest == now.digest }
		if i := slices.Index(before, now.digest); i >= 0 {
			before = slices.Delete(before, i, i+1)
		} else if len(before) > 0 || !slices.Contains(l.Lines, now.digest) { // else only a copy
			edits = append(slices.DeleteFunc(edits, sameText), now)
		}
	}
	return edits
}

// reconcile applies to one fact, whose memory has no ID if it has been erased, what was
// done to its lines.
func (im *importer) reconcile(ctx context.Context, l *listed, lines []line, m engine.Memory) {
	expected := len(l.Lines)
	if l.Indexed && !im.has(indexName) {
		expected, l.Indexed = expected-1, false // to delete the index is not to forget the best facts
	}
	done := true
	switch edits := l.changed(lines); {
	case len(edits) > 1:
		im.Errors = append(im.Errors, fmt.Sprintf("%s and %s change one fact in different ways; make them agree", edits[0].place, edits[1].place))
		return
	case len(edits) == 1:
		done = im.edit(ctx, l, edits[0], m)
	case len(lines) < expected:
		done = im.forget(ctx, l, m)
	case len(lines) > 0:
		im.Unchanged++
	}
	if done {
		l.Lines = nil
		for _, now := range lines {
			l.Lines = append(l.Lines, now.digest)
		}
	}
}

func (l *listed) textOf(shown line) string {
	return cmp.Or(strings.TrimPrefix(shown.text, keyPrefix(l.Key)), shown.text)
}

func (im *importer) edit(ctx context.Context, l *listed, edited line, m engine.Memory) bool {
	if m.ID == "" || m.Status == engine.StatusExpired || m.Status == engine.StatusForgotten {
		// Writing it would bring back what was taken out on purpose.
		im.Errors = append(im.Errors, fmt.Sprintf("%s: the fact %s has been forgotten or erased since the export; remove the line, or its comment to add it anew", edited.place, l.ID))
		return false
	}
	r, err := im.scope.Edit(ctx, m.ID, engine.Entry{Text: l.textOf(edited)})
	if !im.count(edited.place, r, err) {
		return false
	}
	m, err = im.scope.Get(ctx, r.ID)
	l.ID, l.Version = r.ID, m.Version
	return !im.failed(edited.place, err)
}

func (im *importer) forget(ctx context.Context, l *listed, m engine.Memory) bool {
	if m.ID == "" || m.Status == engine.StatusForgotten || m.Status == engine.StatusExpired {
		return true
	}
	_, err := im.scope.Apply(ctx, engine.Transaction{If: []engine.Precondition{{ID: l.ID, Version: l.Version}}, Forget: []string{l.ID}})
	switch {
	case errors.Is(err, engine.ErrChanged):
		im.Kept = append(im.Kept, l.ID)
	case im.failed(l.ID, err):
		return false
	default:
		im.Forgotten = append(im.Forgotten, l.ID)
	}
	return true
}

func topicTags(file string) []string {
	if name, ok := strings.CutPrefix(strings.TrimSuffix(file, ".md"), "topic-"); ok && name != "" {
		return []string{name}
	}
	return nil
}

// addLines remembers the lines that no earlier import has.
func (im *importer) addLines(ctx context.Context, lines []line) {
	before, now := im.manifest.Added, map[string]string{}
	for _, l := range lines {
		if now[l.digest] = cmp.Or(now[l.digest], before[l.digest]); now[l.digest] == "" {
			now[l.digest] = im.write(ctx, l.place, engine.Entry{Text: l.text, Tags: topicTags(l.file)})
		}
	}
	im.manifest.Added = now
}

// copyAll writes an export of another store or scope. Its facts stood side by side
// there, so they are not judged here.
func (im *importer) copyAll(ctx context.Context, ids []string, known map[string][]line, added []line) {
	var entries []engine.Entry
	listing := func(id string) *listed { return cmp.Or(im.manifest.Facts[id], &listed{}) }
	// Ids of one millisecond are in no order.
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(listing(a).Version, listing(b).Version) })
	for _, id := range ids {
		l := listing(id)
		edits := l.changed(known[id])
		if len(known[id]) == 0 || len(edits) == 0 && len(known[id]) < len(l.Lines) && im.has(indexName) {
			continue
		}
		shown := append(edits, known[id]...)[0]
		e := engine.Entry{Text: l.textOf(shown), Key: l.Key, Nature: l.Nature, At: l.At, Until: l.Until, Source: l.Source, Tags: l.Tags, Meta: l.Meta, Pin: l.Pinned}
		if !l.Expires.IsZero() {
			if e.TTL = time.Until(l.Expires); e.TTL <= 0 {
				continue
			}
		}
		if !im.failed(shown.place, e.Validate()) {
			entries = append(entries, e)
		}
	}
	for part := range slices.Chunk(entries, 256) {
		results, err := im.scope.Apply(ctx, engine.Transaction{Put: part})
		if im.failed(im.dir, err) {
			return
		}
		for _, r := range results {
			im.count(im.dir, r, nil)
		}
	}
	im.manifest.Added = nil
	im.addLines(ctx, added)
}
