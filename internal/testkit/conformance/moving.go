package conformance

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func (w *world) export(root string) string {
	w.Helper()
	var out bytes.Buffer
	w.ok(w.e.Export(w.ctx, &out, root))
	return out.String()
}

func (w *world) load(export string) engine.ImportResult {
	w.Helper()
	r, err := w.e.Import(w.ctx, strings.NewReader(export))
	w.ok(err)
	return r
}

// populate writes a little of everything that an export must carry.
func (w *world) populate() {
	w.judgeBy(homes)
	message := w.say(w.ana, "hello <there>")
	w.put(w.ana, engine.Entry{Text: moscow, From: []string{message}, Meta: meta{"n": engine.Number(7), "s": engine.String("7")}}, engine.Added)
	w.put(w.ana, engine.Entry{Text: home, TTL: time.Hour}, engine.Duplicate)
	w.put(w.ana, engine.Entry{Text: "I may live in Riga", Pin: true}, engine.Conflict)
	w.ok(w.ana.Forget(w.ctx, w.put(w.ana, engine.Entry{Kind: "state", Key: "k", Unindexed: true, Payload: []byte{1}}, engine.Added)))
	w.put(w.ana, engine.Entry{Key: "rent", Text: "900", At: date("2025-01-01")}, engine.Added)
	w.put(w.ana, engine.Entry{Key: "rent", Text: "950"}, engine.Superseded)
	w.putDocument("/a", result("added", 1, 1), "a passage")
	w.say(w.scope("acme/ana/chat"), "below")
	w.ok(w.scope("acme/ana/chat").SetRetention(w.ctx, 48*time.Hour))
	w.say(w.scope("ben"), "elsewhere")
}

var moving = []check{
	{"an export round-trips, and a second import changes nothing", func(w *world) {
		w.populate()
		export := w.export("acme")
		same(w, strings.Contains(export, "elsewhere"), false)
		other := newWorld(w.T, w.fresh)
		same(w, other.load(export), engine.ImportResult{Imported: 10})
		same(w, other.load(export), engine.ImportResult{Skipped: 10})
		same(w, other.export(""), export)
		same(w, other.embedder.Embedded.Load(), 0)
		q := engine.Query{Text: "Moscow rent"}
		same(w, other.recall(other.ana, q), w.recall(w.ana, q))
		other.put(other.ana, engine.Entry{Key: "rent", Text: "990"}, engine.Superseded)
	}},
	{"an import fails bad lines alone", func(w *world) {
		w.add("one")
		w.add("two")
		export := w.export("")
		r := w.load(strings.Replace(strings.Replace(export, `"one"`, `"changed"`, 1), `acme/ana","kind":"fact","text":"two"`, `ben","kind":"fact","text":"two"`, 1) + "{not json\n")
		same(w, []int{r.Failed, r.Imported}, []int{3, 0})
		same(w, w.current()+w.list(w.scope("ben"), engine.Filter{}), "one | two")
		w.fails(errOf(w.e.Import(w.ctx, strings.NewReader(`{"text":"x"}`))), engine.ErrInvalid, "not a memstone export")
		w.fails(errOf(w.e.Import(w.ctx, strings.NewReader(`{"memstone_export":99,"new":1}`))), engine.ErrVersion, "upgrade")
	}},
	{"an export that has lost lines is imported as far as it goes, and reported", func(w *world) {
		w.add("one")
		w.add("two")
		lines := strings.SplitAfter(w.export(""), "\n")
		for want, damaged := range map[string]string{"cut short": lines[0] + lines[1], "1 of the 2": lines[0] + lines[1] + lines[3]} {
			other := newWorld(w.T, w.fresh)
			r, err := other.e.Import(w.ctx, strings.NewReader(damaged))
			w.fails(err, engine.ErrInvalid, want)
			same(w, r.Imported, 1)
		}
	}},
	{"an import embeds again for another model", func(w *world) {
		w.add("bees make honey")
		other := newWorld(w.T, w.fresh)
		other.options.Embedder = &testenv.Embedder{Name: "other"}
		other.reopen()
		same(w, other.load(w.export("")), engine.ImportResult{Imported: 1, Embedded: 1})
		hits, err := other.ana.Recall(w.ctx, engine.Query{Text: "bees make honey", Mode: engine.ModeVector})
		w.ok(err)
		same(w, hits[0].Score > 0.99, true)
	}},
	{"another model is refused until reembed has run", func(w *world) {
		w.batch(w.ana, filler(300, "note number %d")...)
		w.ok(w.e.Close())
		for _, other := range []*testenv.Embedder{{Name: "bravo"}, {Name: "charlie", Width: 32}} {
			w.fails(errOf(w.open(engine.Options{Embedder: other})), engine.ErrWrongModel, "words", other.Name, "reembed")
		}
		w.reopen()
		broken := errors.New("interrupted")
		next := &testenv.Embedder{Name: "charlie", Width: 32, Fail: func(text string) error {
			if text == "note number 280" {
				return broken
			}
			return nil
		}}
		w.fails(errOf(w.e.Reembed(w.ctx, engine.ReembedOptions{Embedder: next})), broken)
		w.reopen()
		find := func(text string) {
			same(w, w.recall(w.ana, engine.Query{Text: text, Mode: engine.ModeVector, K: 1}), text)
		}
		find("note number 7")
		w.add("written meanwhile")
		next.Fail = nil
		embedded, err := w.e.Reembed(w.ctx, engine.ReembedOptions{Embedder: next})
		w.ok(err)
		same(w, embedded, 45)
		find("written meanwhile")
		w.options.Embedder = next
		w.reopen()
		find("note number 7")
	}},
	{"with no model, the first vector fixes the width", func(w *world) {
		w.options = engine.Options{Model: engine.NoModel}
		w.reopen()
		w.add("words alone")
		w.batch(w.ana, engine.Entry{Text: "east", Vector: []float32{5, 0}}, engine.Entry{Text: "north", Vector: []float32{0, 1}})
		w.fails(errOf(w.ana.Remember(w.ctx, engine.Entry{Text: "up", Vector: []float32{0, 0, 1}})), engine.ErrInvalid, "width")
		w.fails(errOf(w.ana.Recall(w.ctx, engine.Query{Vector: []float32{1}})), engine.ErrInvalid, "width")
		w.options.Model = ""
		w.reopen()
		same(w, w.recall(w.ana, engine.Query{Vector: []float32{1, 3}, Mode: engine.ModeVector}), "north | east")
		same(w, w.recall(w.ana, engine.Query{Text: "word"}), "words alone")
	}},
}
