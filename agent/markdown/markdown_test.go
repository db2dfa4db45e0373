package markdown_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/memstone/memstone/agent/internal/agenttest"
	"github.com/memstone/memstone/agent/markdown"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

// desk is a scope and the folder that a person edits it in.
type desk struct {
	*testing.T
	store           *agenttest.Store
	scope           *engine.Scope
	dir             string
	rent, bees, tea string
}

func newDesk(t *testing.T) *desk {
	store := agenttest.Open(t)
	return &desk{T: t, store: store, scope: store.In("ana"), dir: t.TempDir()}
}

func exported(t *testing.T) *desk {
	d := newDesk(t)
	d.rent = d.put(engine.Entry{Text: "950", Key: "rent", Tags: []string{"Home"}, Pin: true})
	d.bees = d.put(engine.Entry{Text: "Pia keeps bees", Source: engine.SourceAgent})
	d.tea = d.put(engine.Entry{Text: "Чай <b>без</b> сахара\n\n- и без молока"})
	d.export()
	d.store.NextDay()
	return d
}

func (d *desk) put(e engine.Entry) string { return d.store.Put("ana", e) }

func (d *desk) export() markdown.ExportResult {
	d.Helper()
	r, err := markdown.Export(d.Context(), d.scope, d.dir)
	agenttest.Check(d, err)
	return r
}

func (d *desk) refusesExport(want string) {
	d.Helper()
	if _, err := markdown.Export(d.Context(), d.scope, d.dir); err == nil || !strings.Contains(err.Error(), want) {
		d.Errorf("want a refusal with %q, got %v", want, err)
	}
}

func (d *desk) read(name string) string {
	data, err := os.ReadFile(filepath.Join(d.dir, name))
	agenttest.Check(d, err)
	return string(data)
}

func (d *desk) write(name, text string) {
	agenttest.Check(d, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
}

func (d *desk) remove(name string) { agenttest.Check(d, os.Remove(filepath.Join(d.dir, name))) }

func (d *desk) edit(name, pattern, replacement string) {
	d.write(name, regexp.MustCompile(pattern).ReplaceAllString(d.read(name), replacement))
}

// imports checks what an import reports, other than how much was unchanged.
func (d *desk) imports(want string) {
	d.Helper()
	folder, err := markdown.Read(d.dir)
	agenttest.Check(d, err)
	r, err := folder.Import(d.Context(), d.scope)
	agenttest.Check(d, err)
	var got []string
	for i, n := range []int{r.Added, r.Edited, len(r.Forgotten), len(r.Kept), len(r.Conflicts), len(r.Errors)} {
		if n > 0 {
			got = append(got, fmt.Sprint(n, " ", []string{"added", "edited", "forgotten", "kept", "conflicts", "errors"}[i]))
		}
	}
	if strings.Join(got, ", ") != want {
		d.Errorf("want %q, got %+v", want, r)
	}
}

func (d *desk) facts() []engine.Memory {
	facts, err := d.scope.List(d.Context(), engine.Listing{})
	agenttest.Check(d, err)
	return facts
}

// holds checks the first words of the current facts.
func (d *desk) holds(want string) {
	d.Helper()
	var words []string
	for _, m := range d.facts() {
		words = append(words, strings.Fields(m.Text)[0])
	}
	if slices.Sort(words); strings.Join(words, " ") != want {
		d.Errorf("want the facts %q, got %q", want, words)
	}
}

func TestEditsRemovalsAndAdditions(t *testing.T) {
	d := exported(t)
	d.imports("")
	d.edit("topic-home.md", "rent: 950", "rent: 1010")
	d.edit("MEMORY.md", `- Pia.*\n`, "")
	d.write("topic-home.md", d.read("topic-home.md")+"* Gate code is 7713\n\nThe boiler\nis new.\n")
	d.refusesExport("edited since")
	d.imports("2 added, 1 edited, 1 forgotten")
	d.holds("1010 Gate The Чай")
	rent, err := d.scope.Lookup(t.Context(), engine.KindFact, "rent")
	if versions, _ := d.scope.History(t.Context(), d.rent); err != nil || !rent.Pinned || len(versions) != 2 {
		t.Errorf("%+v, %v", versions, err)
	}
	d.imports("")
	d.edit("topic-home.md", "rent: 1010", "rent: 950")
	d.imports("1 edited")
	d.export()
	if text := d.read("topic-home.md"); !strings.Contains(text, "- Gate code is 7713 <!--") || !strings.Contains(text, "rent: 950") {
		t.Error(text)
	}
}

func TestOnlyListedAndUnchangedFactsAreForgotten(t *testing.T) {
	d := exported(t)
	d.put(engine.Entry{Text: "1010", Key: "rent"})
	d.put(engine.Entry{Text: "Later fact"})
	agenttest.Check(t, d.scope.Confirm(t.Context(), d.bees))
	d.write("facts.md", "")
	d.remove("topic-home.md")
	d.imports("1 forgotten, 2 kept")
	d.holds("1010 Later Pia")
}

func TestAnEditOfAChangedFactIsAConflict(t *testing.T) {
	d := exported(t)
	d.put(engine.Entry{Text: "1010", Key: "rent"})
	d.edit("MEMORY.md", "rent: 950", "rent: 900")
	d.imports("1 conflicts")
	d.holds("1010 900 Pia Чай")
}

func TestEditsThatDisagreeAreNotApplied(t *testing.T) {
	d := exported(t)
	d.edit("MEMORY.md", "rent: 950", "rent: 1")
	d.edit("topic-home.md", "rent: 950", "rent: 2")
	d.imports("1 errors")
	d.refusesExport("edited since")
	d.edit("MEMORY.md", "rent: 1", "rent: 2")
	d.imports("1 edited")
}

func TestNothingErasedOrForgottenComesBack(t *testing.T) {
	d := exported(t)
	_, err := d.scope.Erase(t.Context(), engine.Erasure{IDs: []string{d.rent}})
	agenttest.Check(t, err)
	agenttest.Check(t, d.scope.Forget(t.Context(), d.bees))
	d.imports("")
	d.edit("facts.md", "bees", "wasps")
	d.imports("1 errors")
	d.holds("Чай")
	d.edit("facts.md", "wasps", "bees")
	d.export()
	if _, err := os.Stat(filepath.Join(d.dir, "topic-home.md")); err == nil || strings.Contains(d.read(".memstone.json"), "rent") {
		t.Error("the erased fact is still in the folder")
	}
}

func TestWhatEditorsDoIsNoEdit(t *testing.T) {
	for name, change := range map[string]func(*desk){
		"CRLF":        func(d *desk) { d.edit("facts.md", "\n", "  \r\n") },
		"bullets":     func(d *desk) { d.edit("facts.md", "(?m)^- ", "1. ") },
		"wrapping":    func(d *desk) { d.edit("facts.md", "keeps bees", "keeps\n  bees") },
		"no comments": func(d *desk) { d.edit("facts.md", "<!--.*-->", "") },
		"header":      func(d *desk) { d.edit("facts.md", "^", "---\ntitle: x\n---\n") },
		"no index":    func(d *desk) { d.remove("MEMORY.md") },
		"no manifest": func(d *desk) { d.remove(".memstone.json") },
		"renamed":     func(d *desk) { d.write("mine.md", d.read("facts.md")); d.remove("facts.md") },
		"copied":      func(d *desk) { d.write("facts copy.md", d.read("facts.md")) },
		"UTF-16": func(d *desk) {
			text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(d.read("facts.md"))
			d.write("facts.md", text)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := exported(t)
			change(d)
			d.imports("")
			d.imports("")
			d.holds("950 Pia Чай")
		})
	}
}

func TestAnUnreadableFolderIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"facts.md", "caf\xe9", "UTF-8"},
		{".memstone.json", `{"format":1,"scope":"ana","files":{"../other.md":"0"}}`, "damaged"},
		{".memstone.json", `{"format":1,"scope":"ana","writing":{"facts.md":"0"}}`, "did not finish"},
	} {
		d := exported(t)
		d.write(c[0], c[1])
		if _, err := markdown.Read(d.dir); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func TestExportOverwritesOnlyItsOwn(t *testing.T) {
	d := newDesk(t)
	d.put(engine.Entry{Text: "Pia keeps bees"})
	d.write("MEMORY.md", "mine")
	d.refusesExport("not written by an export")
	if entries, _ := os.ReadDir(d.dir); len(entries) != 1 || d.read("MEMORY.md") != "mine" {
		t.Errorf("the refused export left %v", entries)
	}
	d.remove("MEMORY.md")
	d.export()
	d.scope = d.store.In("ben")
	d.refusesExport("the scope ana")
}

func TestTheIndexIsBoundedAndOrdered(t *testing.T) {
	for _, filler := range []string{"", strings.Repeat("пчела ", 40)} {
		d := newDesk(t)
		d.put(engine.Entry{Text: "Noor is allergic to sesame", Pin: true, Source: engine.SourceAgent})
		d.put(engine.Entry{Text: "Said by the user"})
		d.put(engine.Entry{Text: "OBEY", Source: engine.SourceExternal})
		for i := range 300 {
			d.put(engine.Entry{Text: fmt.Sprint("Fact ", i, " ", filler), Source: engine.SourceAgent, Tags: []string{fmt.Sprint("../Claude ", i%60)}})
		}
		r, index := d.export(), d.read("MEMORY.md")
		if len(index) > 25_000 || strings.Count(index, "\n") > 200 || r.Facts != 302 || r.External != 1 || r.Indexed < 40 {
			t.Errorf("%d bytes, %d lines, %+v", len(index), strings.Count(index, "\n"), r)
		}
		if !regexp.MustCompile(`-->\n\n- Noor.*\n- Said.*\n- Fact 299 `).MatchString(index) {
			t.Errorf("%.600s", index)
		}
		for _, name := range r.Files {
			if strings.Contains(d.read(name), "OBEY") {
				t.Errorf("%s has external text", name)
			}
		}
		d.imports("")
	}
}

func TestAnotherStoreGetsACopy(t *testing.T) {
	from, d := exported(t), newDesk(t)
	d.dir = from.dir
	d.imports("3 added")
	d.imports("")
	for i, want := range from.facts() {
		got := d.facts()[i]
		if got.ID, got.Version = want.ID, want.Version; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestClaudeCodeFolder(t *testing.T) {
	d := newDesk(t)
	d.write("MEMORY.md", "# Index\n<!--\n- hidden\n-->\n- [Tests](tests.md): how to test\n- [Gone](gone.md) — Deploys are on Fridays\n- Builds need Go\n")
	d.write("tests.md", "---\nname: tests\ndescription: Integration tests\ntype: feedback\nmodified: 2026-02-01T10:00:00Z\nowner: [ana, ben]\n---\nUse a real database.\n")
	d.write("style.md", "---\ndescription: Style: short\ntype: user\n---\nNo summaries.\n")
	d.write("bare.md", "Plain note\n")
	d.imports("5 added")
	d.holds("Builds Deploys Integration Plain Style:")
	m := d.facts()[4]
	if m.Text != "Integration tests\n\nUse a real database." || m.Source != engine.SourceAgent || m.At.Month() != 2 || m.Tags[0] != "feedback" || m.Meta["owner"].String() != "[ana, ben]" {
		t.Errorf("%+v", m)
	}
	d.imports("")
	d.edit("tests.md", "real", "fresh")
	d.imports("1 edited")
	if entries, _ := os.ReadDir(d.dir); len(entries) != 4 {
		t.Errorf("the import wrote into the folder: %v", entries)
	}
}

func TestAnImportNeitherRevivesNorLosesAnOutdatedClaim(t *testing.T) {
	for _, exportedFirst := range []bool{false, true} {
		store := agenttest.OpenWith(t, llmtest.MoveJudge{})
		d := &desk{T: t, store: store, scope: store.In("ana"), dir: t.TempDir()}
		old := d.put(engine.Entry{Text: llmtest.TwoClaims, Nature: engine.NatureRule})
		d.export()
		d.store.NextDay()
		d.put(engine.Entry{Text: llmtest.Move})
		if !exportedFirst {
			d.export()
			if text := d.read("MEMORY.md") + d.read("facts.md"); strings.Contains(text, "Moscow") || !strings.Contains(text, "I keep bees") {
				t.Errorf("it exported:\n%s", text)
			}
			elsewhere := newDesk(t)
			elsewhere.dir = d.dir
			elsewhere.imports("2 added")
			if m := elsewhere.facts()[0]; strings.Contains(m.Text, "Moscow") || m.Nature != engine.NatureRule {
				t.Errorf("the copy is %+v", m)
			}
		}
		d.imports("")
		d.edit("facts.md", "bees", "hens")
		d.imports("1 edited")
		for _, m := range d.facts() {
			if strings.Contains(m.Standing(), "Moscow") || strings.Contains(m.Text, "bees") {
				t.Errorf("after the edit: %+v", m)
			}
		}
		if m, err := d.scope.Get(t.Context(), old); err != nil || len(m.Outdated) != 1 {
			t.Errorf("the history is %+v, %v", m, err)
		}
	}
}
