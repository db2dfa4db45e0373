package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

// desk is a folder of documents and a store.
type desk struct {
	*testing.T
	dir, store string
	model      *testenv.Embedder
	engine     *engine.Engine
	scope      *engine.Scope
}

func newDesk(t *testing.T, files map[string]string) *desk {
	d := &desk{T: t, dir: t.TempDir(), store: t.TempDir(), model: &testenv.Embedder{}}
	for name, content := range files {
		d.write(name, content)
	}
	d.reopen()
	t.Cleanup(func() { d.must(d.engine.Close()) })
	return d
}

func (d *desk) must(err error) {
	if d.Helper(); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) reopen() {
	var err error
	if d.engine != nil {
		d.must(d.engine.Close())
	}
	d.engine, err = engine.Open(d.Context(), d.store, engine.Options{Embedder: d.model, DisableJudge: true})
	d.must(err)
	d.scope, err = d.engine.Scope("docs")
	d.must(err)
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, filepath.FromSlash(name)) }

func (d *desk) write(name, content string) {
	d.must(os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	d.must(os.WriteFile(d.path(name), []byte(content), 0o644))
}

func (d *desk) line(r ingest.Result) string {
	name, _ := filepath.Rel(d.dir, r.ID)
	return strings.TrimSpace(fmt.Sprint(filepath.ToSlash(name), " ", r.Status, " ", r.Reason))
}

// ingest reads the named roots, or the whole folder, and checks the results.
func (d *desk) ingest(o ingest.Options, want string, roots ...string) (results []ingest.Result) {
	d.Helper()
	paths := []string{d.dir}
	if len(roots) > 0 {
		paths = nil
	}
	for _, root := range roots {
		paths = append(paths, d.path(root))
	}
	var got []string
	o.OnResult = func(r ingest.Result) { results, got = append(results, r), append(got, d.line(r)) }
	_, err := ingest.Paths(d.Context(), d.scope, paths, o)
	d.must(err)
	if strings.Join(got, "; ") != want {
		d.Fatalf("got  %s\nwant %s\n%+v", strings.Join(got, "; "), want, results)
	}
	return results
}

func (d *desk) memories() (all []engine.Memory) {
	for m, err := range d.scope.Each(d.Context(), engine.Listing{}) {
		d.must(err)
		all = append(all, m)
	}
	return all
}

func (d *desk) texts() string {
	var texts []string
	for _, m := range d.memories() {
		texts = append(texts, m.Text)
	}
	slices.Sort(texts)
	return strings.Join(texts, "; ")
}

func (d *desk) holds(want string) {
	if d.Helper(); d.texts() != want {
		d.Errorf("the store holds %q, want %q", d.texts(), want)
	}
}

func (d *desk) recall(text string, mode engine.Mode) []engine.Hit {
	hits, err := d.scope.Recall(d.Context(), engine.Query{Text: text, Mode: mode})
	d.must(err)
	return hits
}

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestASecondRunEmbedsOnlyWhatChanged(t *testing.T) {
	rest := numbered("# Part %d\n\nNothing new here.\n\n", 20)
	d := newDesk(t, map[string]string{"a.md": "# Server\n\nIt listens on port 7010.\n\n" + rest})
	d.ingest(ingest.Options{}, "a.md added")
	d.write("a.md", "# Server\n\nIt listens on port 7020.\n\n"+rest+"# Last\n\nThe walrus is new.\n")
	before := d.model.Embedded.Load()
	d.ingest(ingest.Options{}, "a.md updated")
	if texts := d.texts(); strings.Contains(texts, "7010") || !strings.Contains(texts, "7020") || len(d.recall("walrus", engine.ModeKeyword)) != 1 {
		t.Errorf("the store holds %q", texts)
	}
	if r := d.ingest(ingest.Options{}, "a.md unchanged"); r[0].Chunks != 22 || d.model.Embedded.Load() != before+2 {
		t.Errorf("%d chunks, %d embedded", r[0].Chunks, d.model.Embedded.Load()-before)
	}

	d.must(os.Rename(d.path("a.md"), d.path("b.md")))
	d.ingest(ingest.Options{Prune: true}, "b.md added; a.md removed")
	d.ingest(ingest.Options{Tags: []string{"ops"}}, "b.md updated")
	if all := d.memories(); len(all) != 22 || d.model.Embedded.Load() != before+2 || !slices.Equal(all[0].Tags, []string{"ops"}) {
		t.Errorf("a move and a tag left %d chunks and embedded %d", len(all), d.model.Embedded.Load()-before-2)
	}

	d.write("b.md", "\n")
	d.ingest(ingest.Options{}, "b.md updated")
	d.holds("")
}

func TestARemovedDocumentLeavesNothing(t *testing.T) {
	d := newDesk(t, map[string]string{"a.txt": "the spare key is under the heron", "b.txt": "other"})
	d.ingest(ingest.Options{}, "a.txt added; b.txt added")
	id := d.recall("heron", engine.ModeKeyword)[0].ID
	d.must(os.Remove(d.path("a.txt")))
	d.ingest(ingest.Options{}, "b.txt unchanged")
	d.ingest(ingest.Options{Prune: true}, "b.txt unchanged; a.txt removed")
	for range 2 {
		hits := slices.Concat(d.recall("spare key heron", engine.ModeVector), d.recall("heron", engine.ModeKeyword))
		if _, err := d.scope.Get(t.Context(), id); !errors.Is(err, engine.ErrNotFound) || slices.ContainsFunc(hits, func(h engine.Hit) bool { return h.Text != "other" }) {
			t.Errorf("by id: %v; hits: %+v", err, hits)
		}
		d.reopen()
	}
}

func TestPruneKeepsToItsRootsAndRefusesAnEmptyOne(t *testing.T) {
	d := newDesk(t, map[string]string{"notes/a.txt": "a", "notes/b.txt": "b", "notes2/c.txt": "c", "drive/d.txt": "d"})
	d.ingest(ingest.Options{}, "drive/d.txt added; notes/a.txt added; notes/b.txt added; notes2/c.txt added")
	for _, name := range []string{"notes/a.txt", "notes2/c.txt", "notes2", "drive/d.txt"} {
		d.must(os.Remove(d.path(name)))
	}
	o := ingest.Options{Prune: true, Exclude: []string{"b.txt"}}
	d.ingest(o, "notes/b.txt skipped excluded; notes/a.txt removed", "notes")
	if r := d.ingest(o, "notes2 failed; drive failed", "notes2", "drive"); !strings.Contains(r[1].Err.Error(), "unmounted") {
		t.Error(r[1].Err)
	}
	d.holds("b; c; d")
}

func TestTheEndOfALongTextIsFound(t *testing.T) {
	d := newDesk(t, map[string]string{"a.txt": numbered("Line %d says nothing much.\n", 299) + "otter-lantern\n"})
	d.ingest(ingest.Options{}, "a.txt added")
	for _, mode := range []engine.Mode{engine.ModeKeyword, engine.ModeVector} {
		if top := d.recall("otter lantern", mode)[0]; !strings.HasSuffix(top.Text, "otter-lantern") || top.Place.LastLine != 300 {
			t.Errorf("by %v the first hit is %s", mode, top.Citation())
		}
	}
}

func TestOneBadFileStopsNothing(t *testing.T) {
	files := map[string]string{
		"a.md": "one", "b.md": "---\ntitle: \"open\n---\ntwo", "c.md": "three", "d.json": `[{"a":1}]`, "e.txt": strings.Repeat("x ", 600), "f.txt": "poison",
	}
	d := newDesk(t, files)
	d.ingest(ingest.Options{}, "d.json added", "d.json")
	files["d.json"] = `[{"a":2},{"a`
	d.write("d.json", files["d.json"])
	d.model.Fail = func(text string) error { return map[string]error{"poison": errors.New("refused")}[text] }
	r := d.ingest(ingest.Options{MaxFileSize: 1 << 10}, "a.md added; b.md added; c.md added; d.json failed; e.txt failed; f.txt failed")
	if len(r[0].Warnings)+len(r[2].Warnings) != 0 || len(r[1].Warnings) != 1 || !strings.Contains(r[4].Err.Error(), "limit of 1 KiB") {
		t.Errorf("%+v", r)
	}
	d.holds(files["b.md"][:20] + "\n\ntwo; a: 1; one; three")
	for name, want := range files {
		if got, _ := os.ReadFile(d.path(name)); string(got) != want {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestAModelThatIsDownEndsTheRun(t *testing.T) {
	d := newDesk(t, map[string]string{"a.txt": "a", "b.txt": "b"})
	d.model.Fail = func(string) error { return errors.New("no route") }
	if _, err := ingest.Paths(t.Context(), d.scope, []string{d.dir}, ingest.Options{}); !errors.Is(err, engine.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestAnInterruptedRunKeepsTheOldVersionAndResumes(t *testing.T) {
	d := newDesk(t, map[string]string{"a.csv": "Item,Kind\nold,row\n"})
	d.ingest(ingest.Options{}, "a.csv added")
	d.write("a.csv", "Item,Kind\n"+numbered("item %d,new\n", 1500))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := ingest.Paths(ctx, d.scope, []string{d.dir}, ingest.Options{OnProgress: func(p ingest.Progress) {
		if p.Chunks == 1400 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	d.reopen()
	d.holds("Item: old; Kind: row")
	var last ingest.Progress
	r := d.ingest(ingest.Options{OnProgress: func(p ingest.Progress) { last = p }}, "a.csv updated")[0]
	if r.Chunks != 1500 || r.Embedded >= 1000 || len(d.memories()) != 1500 || last.Bytes != last.TotalBytes || last.Files != 1 {
		t.Errorf("the second run gave %+v after %+v", r, last)
	}
}

func TestTwoRunsAtOnce(t *testing.T) {
	d := newDesk(t, map[string]string{"a.csv": "Item,Kind\n" + numbered("item %d,new\n", 300)})
	var runs sync.WaitGroup
	for range 2 {
		runs.Go(func() {
			if s, err := ingest.Paths(t.Context(), d.scope, []string{d.dir}, ingest.Options{}); err != nil || s.Failed != nil {
				t.Error(err, s.Failed)
			}
		})
	}
	if runs.Wait(); len(d.memories()) != 300 {
		t.Errorf("%d rows", len(d.memories()))
	}
}

func TestOneTextInFourEncodings(t *testing.T) {
	const text = "Señora Ødegård"
	wide := "\xff\xfe"
	for _, r := range text {
		wide += string([]byte{byte(r), 0})
	}
	d := newDesk(t, map[string]string{"a.txt": text, "b.txt": "\ufeff" + text, "c.txt": wide, "d.txt": "Se\xf1ora \xd8deg\xe5rd"})
	d.ingest(ingest.Options{}, "a.txt added; b.txt added; c.txt added; d.txt added")
	d.holds(strings.Repeat(text+"; ", 3) + text)
	d.ingest(ingest.Options{Encoding: "koi8-r"}, "d.txt updated", "d.txt")
}

func TestATranscriptGrowsByItsNewTurns(t *testing.T) {
	const line = `{"type":"%s","sessionId":"s1","timestamp":"2025-05-01T10:00:00Z","message":{"role":"%[1]s","content":%s}}` + "\n"
	log := fmt.Sprintf(line, "user", `"Why is it slow?"`) +
		fmt.Sprintf(line, "assistant", `[{"type":"text","text":"The index is missing."},{"type":"tool_use","name":"sql"}]`) +
		fmt.Sprintf(line, "user", `[{"type":"tool_result","content":"`+strings.Repeat("dump ", 1<<20)+`"}]`)
	d := newDesk(t, map[string]string{"a.jsonl": log})
	notes := d.ingest(ingest.Options{}, "a.jsonl added")[0].Notes
	before := d.memories()
	d.write("a.jsonl", log+fmt.Sprintf(line, "user", `"Thanks"`))
	r := d.ingest(ingest.Options{}, "a.jsonl updated")[0]
	var got []string
	for i, m := range d.memories() {
		got = append(got, fmt.Sprintln(m.Kind, m.Session, m.Speaker, m.At.Year(), m.Text, i < 2 && m.ID == before[i].ID))
	}
	want := "message s1 user 2025 Why is it slow? true\nmessage s1 assistant 2025 The index is missing. true\nmessage s1 user 2025 Thanks false\n"
	if strings.Join(got, "") != want || r.Embedded != 1 || !strings.Contains(fmt.Sprint(notes), "1 tool result") {
		t.Errorf("got %q, %d embedded, notes %q", got, r.Embedded, notes)
	}
}

func TestOverlappingStatementsCountOnce(t *testing.T) {
	d := newDesk(t, map[string]string{
		"feb.csv": "#,Date,Place,Amount\n1,2024-02-01,Bakery Tbilisi,-2.5\n2,2024-02-28,Metro Tbilisi,-1\n3,2024-02-28,Metro Tbilisi,-1\nTotal,,,-4.5\n",
		"mar.csv": "Statement\n\n#;Date;Place;Amount\n1;28.02.2024;Metro Tbilisi;-1\n2;28.02.2024;Metro Tbilisi;-1\n3;02.03.2024;Hotel Batumi;-1.200,50\n",
	})
	d.ingest(ingest.Options{}, "feb.csv added; mar.csv added")
	sum, err := d.scope.Summarize(t.Context(), engine.Listing{}, engine.Aggregate{Sum: "Amount"})
	d.must(err)
	if *sum.Sum != -1205 || sum.Folded != 2 || len(d.memories()) != 8 {
		t.Errorf("the sum is %v, with %d folded of %d", *sum.Sum, sum.Folded, len(d.memories()))
	}
	if m := d.recall("Batumi", engine.ModeKeyword)[0]; m.At.Format(time.DateOnly) != "2024-03-02" || m.Place.Row != 6 || m.Source != engine.SourceExternal {
		t.Errorf("got %+v", m)
	}
}

func TestRowsFoldByValueNotBySpelling(t *testing.T) {
	d := newDesk(t, map[string]string{
		"a.csv": "Place,Amount\nBakery,12.5\nMetro,$3\n",
		"b.csv": "Amount;Place\n12,50;Bakery\n€3;Metro\n",
	})
	d.ingest(ingest.Options{}, "a.csv added; b.csv added")
	sum, err := d.scope.Summarize(t.Context(), engine.Listing{}, engine.Aggregate{Sum: "Amount"})
	d.must(err)
	if hits := d.recall("Bakery", engine.ModeKeyword); *sum.Sum != 18.5 || sum.Folded != 1 || len(hits) != 1 {
		t.Errorf("the sum is %v, with %d folded, and recall gives %d", *sum.Sum, sum.Folded, len(hits))
	}
}

func TestATableOfWordsMayHaveNoHeader(t *testing.T) {
	d := newDesk(t, map[string]string{"pets.csv": "Ana,cat\nBen,dog\n"})
	if notes := d.ingest(ingest.Options{}, "pets.csv added")[0].Notes; !strings.Contains(strings.Join(notes, ""), "Options.NoHeader") {
		t.Errorf("the guess is not noted: %q", notes)
	}
	d.ingest(ingest.Options{NoHeader: true}, "pets.csv updated")
	if hits := d.recall("Ana", engine.ModeKeyword); len(hits) != 1 || hits[0].Text != "A: Ana; B: cat" {
		t.Errorf("got %+v", hits)
	}
}

func TestDryRunChangesNothing(t *testing.T) {
	d := newDesk(t, map[string]string{"a.txt": "old"})
	d.ingest(ingest.Options{}, "a.txt added")
	d.must(os.Remove(d.path("a.txt")))
	d.write("b.txt", "new")
	var shown []string
	d.ingest(ingest.Options{Prune: true, DryRun: func(_ string, e engine.Entry) { shown = append(shown, e.Text) }}, "b.txt added; a.txt removed")
	if d.holds("old"); !slices.Equal(shown, []string{"new"}) || d.model.Embedded.Load() != 1 {
		t.Errorf("shown %q, embedded %d", shown, d.model.Embedded.Load())
	}
}

func TestFSAndReader(t *testing.T) {
	d := newDesk(t, nil)
	files := fstest.MapFS{"guide/a.md": {Data: []byte("alpha")}, "b.md": {Data: []byte("beta")}}
	for _, want := range []ingest.Summary{{Added: 2, Chunks: 2, Embedded: 2}, {Unchanged: 1, Removed: 1}} {
		got, err := ingest.FS(t.Context(), d.scope, files, "embed:docs", ingest.Options{Prune: true})
		if delete(files, "b.md"); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("got %+v (%v), want %+v", got, err, want)
		}
	}
	page := ingest.Document{ID: "wiki:7", URL: "https://example.com/7", Name: "7.md"}
	o := ingest.Options{Source: engine.SourceUser, Meta: map[string]engine.Value{"team": engine.String("ops")}}
	for _, text := range []string{"draft", "---\nteam: x\nrev: 2\n---\ngamma"} {
		_, err := ingest.Reader(t.Context(), d.scope, strings.NewReader(text), page, o)
		d.must(err)
	}
	d.holds("alpha; gamma")
	all := d.memories()
	if m := all[1]; all[0].Document != "embed:docs/guide/a.md" || m.Document != page.ID || m.Place.URL != page.URL ||
		m.Source != engine.SourceUser || m.Meta["team"] != engine.String("ops") || m.Meta["rev"] != engine.Number(2) {
		t.Errorf("got %+v", all)
	}
	for _, text := range []string{"delta", "epsilon", "delta"} { // with no id, one does not replace another
		_, err := ingest.Reader(t.Context(), d.scope, strings.NewReader(text), ingest.Document{}, o)
		d.must(err)
	}
	d.holds("alpha; delta; epsilon; gamma")
}

func TestBadOptionsAreRefused(t *testing.T) {
	d := newDesk(t, nil)
	for _, o := range []ingest.Options{
		{Format: "doc"}, {Encoding: "latin-99"}, {DateOrder: "ymd"}, {Decimal: ';'}, {ChunkTokens: 1}, {MaxFileSize: -1},
		{Include: []string{"[a"}}, {Source: "god"}, {Tags: []string{""}},
	} {
		if _, err := ingest.Paths(t.Context(), d.scope, []string{d.dir}, o); !errors.Is(err, engine.ErrInvalid) {
			t.Errorf("%+v: got %v", o, err)
		}
	}
}
