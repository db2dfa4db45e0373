package engine_test

import (
	"archive/zip"
	"bytes"
	"context"
	"flag"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

var writeFixture = flag.String("write-fixture", "", "write testdata/NAME.zip and NAME.jsonl, for a new format version")

// fixtures has a store of each released format, with its export. They are never rewritten.
var fixtures = []string{"format-1", "format-2"}

func fixtureOptions() engine.Options {
	return engine.Options{Model: engine.NoModel, Clock: func() time.Time { return day(5) }}
}

func exportOf(t *testing.T, e *engine.Engine) []byte {
	var out bytes.Buffer
	check(t, e.Export(t.Context(), &out, ""))
	return out.Bytes()
}

// body returns an export without its header and its end mark, which are its format's own.
func body(export []byte) string {
	_, rest, _ := strings.Cut(string(export), "\n")
	rest, _, _ = strings.Cut(rest, `{"memstone_export_end"`)
	return rest
}

// staleMoscow finds that moving replaces the claim about Moscow.
type staleMoscow struct{}

func (staleMoscow) Judge(_ context.Context, pairs []engine.Pair) ([]engine.Verdict, error) {
	verdicts := make([]engine.Verdict, len(pairs))
	for i := range pairs {
		verdicts[i] = engine.Verdict{Relation: engine.Exclusive, Stale: "I live in Moscow"}
	}
	return verdicts, nil
}

// amendedExport returns the export of a scope with an outdated claim and a settlement, as
// if from a store with no model.
func amendedExport(t *testing.T) io.Reader {
	o := fixtureOptions()
	o.Model, o.Embedder, o.Judge = "", &testenv.Embedder{}, staleMoscow{}
	e := openDir(t, t.TempDir(), o)
	ben := scopeOf(t, e, "acme/ben")
	results, err := ben.RememberBatch(t.Context(), []engine.Entry{
		{Text: "I live in Moscow and I'm allergic to nuts", At: day(0), Nature: engine.NatureRule},
		{Text: "I moved to Tbilisi", At: day(1), Nature: engine.NatureEvent},
		{Text: "I drive a van", Key: "van"},
		{Text: "I ride a bicycle", Key: "bicycle"},
	})
	check(t, err)
	check(t, ben.ResolvePair(t.Context(), results[3].ID, results[2].ID))
	return bytes.NewReader(exportOf(t, e))
}

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	for _, name := range fixtures {
		want, err := os.ReadFile("testdata/" + name + ".jsonl")
		check(t, err)
		archive, err := zip.OpenReader("testdata/" + name + ".zip")
		check(t, err)
		dir := t.TempDir()
		check(t, os.CopyFS(dir, archive))
		check(t, archive.Close())
		stored, imported := openDir(t, dir, fixtureOptions()), openDir(t, t.TempDir(), fixtureOptions())
		_, err = imported.Import(t.Context(), bytes.NewReader(want))
		check(t, err)
		for _, e := range []*engine.Engine{stored, imported} {
			if problems, err := e.Check(t.Context()); len(problems) > 0 || err != nil || body(exportOf(t, e)) != body(want) {
				t.Fatalf("%s does not read as it was written: %v, %v", name, problems, err)
			}
			ana := scopeOf(t, e, "acme/ana")
			for _, q := range []engine.Query{{Text: "тбилиси"}, {Vector: []float32{0, 1, 0}, Mode: engine.ModeVector}} {
				if hits, err := ana.Recall(t.Context(), q); err != nil || len(hits) == 0 || hits[0].Text != "Я живу в Тбилиси" {
					t.Errorf("%s: %+v found %+v, %v", name, q, hits, err)
				}
			}
			if r, err := ana.Remember(t.Context(), engine.Entry{Text: "я живу в Тбилиси."}); err != nil || r.Action != engine.Duplicate {
				t.Errorf("%s: its labels no longer match: %+v, %v", name, r, err)
			}
		}
	}
}

func TestWriteFixture(t *testing.T) {
	if *writeFixture == "" {
		t.Skip("runs only with -write-fixture")
	}
	ctx, dir := t.Context(), t.TempDir()
	e := openDir(t, dir, fixtureOptions())
	fill(t, scopeOf(t, e, "bulk"), 256) // enough for a saved index
	check(t, e.Close())
	e = openDir(t, dir, fixtureOptions())
	fill(t, scopeOf(t, e, "bulk"), 1)
	ana := scopeOf(t, e, "acme/ana")
	results, err := ana.RememberBatch(ctx, []engine.Entry{
		{Text: "so I moved", Kind: engine.KindMessage, Speaker: "Ana", Session: "s1", TTL: time.Hour},
		{Text: "I live in Moscow", Key: "home", At: day(0), Vector: []float32{1, 0, 0}, Pin: true, Tags: []string{"place"}},
		{Text: "Я живу в Тбилиси", Key: "home", Vector: []float32{0, 1, 0}, Meta: map[string]engine.Value{"n": engine.Number(1.5), "b": engine.Bool(true), "s": engine.String("007")}},
		{Text: "Riga", Key: "home", Source: engine.SourceAgent},
		{Text: strings.Repeat("a long note, compressed. ", 30), Kind: engine.KindNote, Key: "/n", Payload: []byte{0, 1}},
		{Text: "to be erased"},
	})
	check(t, err)
	check(t, erase(ana, engine.Erasure{IDs: []string{results[5].ID}}))
	_, err = ana.Apply(ctx, engine.Transaction{Forget: []string{results[4].ID}, Put: []engine.Entry{{Text: "Ana moved", From: []string{results[0].ID}, Dependent: true}}})
	check(t, err)
	_, err = ana.PutDocument(ctx, engine.Document{ID: "/doc", URL: "https://example.com/doc", Digest: "d"}, func(yield func(engine.Entry, error) bool) {
		yield(engine.Entry{Text: "a row", Place: engine.Place{Headings: []string{"H"}, Sheet: "S", Row: 2, Page: 1, FirstLine: 3, LastLine: 4}}, nil)
	})
	check(t, err)
	_, err = e.Import(ctx, amendedExport(t))
	check(t, err)
	check(t, ana.SetRetention(ctx, 24*time.Hour))
	check(t, os.WriteFile("testdata/"+*writeFixture+".jsonl", exportOf(t, e), 0o644))
	check(t, e.Close())
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	check(t, w.AddFS(os.DirFS(dir)))
	check(t, w.Close())
	check(t, os.WriteFile("testdata/"+*writeFixture+".zip", archive.Bytes(), 0o644))
}
