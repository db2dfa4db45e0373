package conformance

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
)

func (w *world) versions(key string, values ...string) (ids []string) {
	w.Helper()
	for _, v := range values {
		r, err := w.ana.Remember(w.ctx, engine.Entry{Key: key, Text: v})
		w.ok(err)
		w.pass(time.Hour)
		ids = append(ids, r.ID)
	}
	return ids
}

func (w *world) say(s *engine.Scope, text string) string {
	w.Helper()
	return w.put(s, engine.Entry{Text: text, Kind: engine.KindMessage}, engine.Added)
}

func (w *world) scopeNames() (names []string) {
	w.Helper()
	scopes, err := w.e.Scopes(w.ctx, "")
	w.ok(err)
	for _, s := range scopes {
		names = append(names, s.Path)
	}
	return names
}

var erasing = []check{
	{"erasing takes the chain, or one version, and revives nothing", func(w *world) {
		ids := w.versions("k", "a", "b", "c", "d")
		rival := w.put(w.ana, engine.Entry{Key: "k", Text: "rival", Source: engine.SourceAgent}, engine.Conflict)
		same(w, w.erase(w.ana, engine.Erasure{IDs: ids[:1], DryRun: true}).Count, 4)
		same(w, w.erase(w.ana, engine.Erasure{IDs: ids[1:2], Only: true}).IDs, ids[1:2])
		same(w, w.history(ids[0]), "a | c | d")
		w.erase(w.ana, engine.Erasure{IDs: ids[3:], Only: true})
		same(w, w.current(), "rival")
		same(w, w.erase(w.ana, engine.Erasure{IDs: ids[:1]}).IDs, slices.Sorted(slices.Values([]string{ids[0], ids[2]})))
		w.fails(errOf(w.ana.Get(w.ctx, ids[2])), engine.ErrNotFound)
		same(w, len(w.get(rival).Conflicts), 0)
	}},
	{"erasing by filter takes every status, and never everything", func(w *world) {
		tagged := w.put(w.ana, engine.Entry{Text: "x-ray", Tags: []string{"medical"}}, engine.Added)
		w.ok(w.ana.Forget(w.ctx, tagged))
		w.add("kept")
		same(w, w.erase(w.ana, engine.Erasure{Filter: &engine.Filter{Tags: []string{"medical"}}}).IDs, []string{tagged})
		for _, e := range []engine.Erasure{{}, {Filter: &engine.Filter{Tags: []string{}}}, {Filter: &engine.Filter{AsOf: date("2020-01-01")}}, {All: true, IDs: []string{tagged}}} {
			w.fails(errOf(w.ana.Erase(w.ctx, e)), engine.ErrInvalid)
		}
		same(w, w.current(), "kept")
	}},
	{"erasing a message takes what was drawn from it alone, in any scope", func(w *world) {
		chat, wide := w.scope("acme/ana/chat"), w.scope("acme/ana", engine.WithChildren())
		first, second := w.say(chat, "first"), w.say(chat, "second")
		only := w.put(wide, engine.Entry{Text: "drawn once", From: []string{first}}, engine.Added)
		w.put(wide, engine.Entry{Text: "a summary", Kind: "summary", From: []string{only, second}}, engine.Added)
		twice := w.put(wide, engine.Entry{Text: "drawn twice", From: []string{first}}, engine.Added)
		w.put(wide, engine.Entry{Text: "drawn twice", From: []string{second}}, engine.Duplicate)
		w.add("said directly")
		w.put(wide, engine.Entry{Text: "said directly", From: []string{first}}, engine.Duplicate)

		receipt := w.erase(chat, engine.Erasure{IDs: []string{first}})
		same(w, receipt.IDs, []string{first})
		same(w, receipt.Count, 3)
		same(w, w.current(), "drawn twice | said directly")
		same(w, w.get(twice).From, []string{second})
		w.erase(chat, engine.Erasure{All: true})
		same(w, w.current(), "said directly")
	}},
	{"a fact that was also stated elsewhere loses only that wording", func(w *world) {
		w.judgeBy(homes)
		message := w.say(w.ana, "so, Moscow")
		id := w.put(w.ana, engine.Entry{Text: moscow, From: []string{message}}, engine.Added)
		w.put(w.ana, engine.Entry{Text: home}, engine.Duplicate)
		w.erase(w.ana, engine.Erasure{IDs: []string{message}})
		same(w, w.history(id), home)
		same(w, w.recall(w.ana, engine.Query{Text: "live", Mode: engine.ModeKeyword}), "")
	}},
	{"erasing clears the reasons that quote it", func(w *world) {
		w.judgeBy(homes)
		old := w.add(moscow)
		next := w.put(w.ana, engine.Entry{Text: tbilisi}, engine.Superseded)
		w.ok(w.ana.Restore(w.ctx, old))
		w.erase(w.ana, engine.Erasure{IDs: []string{old}})
		same(w, w.get(next).Reason, "")
	}},
	{"erasing a scope takes its name, and its children only if told to", func(w *world) {
		for _, path := range []string{"acme/ana", "acme/ana/chat", "acme/anatoly"} {
			w.put(w.scope(path), engine.Entry{Text: path}, engine.Added)
		}
		w.fails(errOf(w.ana.Erase(w.ctx, engine.Erasure{All: true})), engine.ErrInvalid, "recursive")
		receipt := w.erase(w.ana, engine.Erasure{All: true, Recursive: true})
		same(w, []int{receipt.Count, receipt.Scopes}, []int{2, 2})
		same(w, w.scopeNames(), []string{"acme/anatoly"})
		w.add("acme/ana")
		w.reopen()
		same(w, w.current(), "acme/ana")
	}},
	{"the expired are never returned, and a sweep takes them alone", func(w *world) {
		brief := w.put(w.ana, engine.Entry{Text: "brief", Kind: engine.KindMessage, TTL: time.Hour, At: date("2020-01-01")}, engine.Added)
		w.put(w.ana, engine.Entry{Text: "drawn", From: []string{brief}}, engine.Added)
		same(w, w.current(), "brief | drawn")
		w.pass(time.Hour)
		same(w, w.list(w.ana, engine.Filter{Now: date("2021-01-01")}), "")
		same(w, []string{w.get(brief).Text, string(w.get(brief).Status)}, []string{"", "expired"})
		w.fails(w.ana.Restore(w.ctx, brief), engine.ErrNotFound)
		swept, err := w.e.Sweep(w.ctx)
		w.ok(err)
		same(w, swept, 1)
		w.fails(errOf(w.ana.Get(w.ctx, brief)), engine.ErrNotFound)

		w.add("newer")
		w.ok(w.ana.SetRetention(w.ctx, 90*time.Minute))
		w.pass(30 * time.Minute)
		same(w, w.current(), "newer")
		w.ok(w.ana.SetRetention(w.ctx, 0))
		same(w, w.current(), "newer")
	}},
}

func passages(entries ...engine.Entry) iter.Seq2[engine.Entry, error] {
	return func(yield func(engine.Entry, error) bool) {
		for _, e := range entries {
			if !yield(e, nil) {
				return
			}
		}
	}
}

func (w *world) putDocument(id string, want engine.DocumentResult, texts ...string) {
	w.Helper()
	var entries []engine.Entry
	for _, text := range texts {
		entries = append(entries, engine.Entry{Text: text})
	}
	got, err := w.ana.PutDocument(w.ctx, engine.Document{ID: id}, passages(entries...))
	w.ok(err)
	same(w, got, want)
}

func result(status string, chunks, embedded int) engine.DocumentResult {
	return engine.DocumentResult{Status: status, Chunks: chunks, Embedded: embedded}
}

var documents = []check{
	{"a document is replaced whole, embedding only what is new", func(w *world) {
		w.putDocument("/a", result("added", 2, 2), "intro", "port 7010")
		w.putDocument("/a", result("updated", 3, 2), "intro", "port 7020", "a new line")
		w.putDocument("/a", result("unchanged", 3, 0), "intro", "port 7020", "a new line")
		same(w, w.recall(w.ana, engine.Query{Text: "port", Mode: engine.ModeKeyword}), "port 7020")
		w.putDocument("/moved", result("added", 2, 0), "port 7020", "intro")
		same(w, w.embedder.Embedded.Load(), 4)
		all, err := w.ana.List(w.ctx, engine.Listing{All: true})
		w.ok(err)
		same(w, []string{string(all[0].Source), all[0].Document, texts(all)}, []string{"external", "/a", "intro | port 7020 | a new line | port 7020 | intro"})
	}},
	{"an interrupted document leaves the old version, and resumes", func(w *world) {
		w.putDocument("/a", result("added", 1, 1), "old")
		entries, broken := filler(300, "line %d"), errors.New("read error")
		_, err := w.ana.PutDocument(w.ctx, engine.Document{ID: "/a"}, func(yield func(engine.Entry, error) bool) {
			passages(entries...)(yield)
			yield(engine.Entry{}, broken)
		})
		w.fails(err, broken)
		same(w, w.recall(w.ana, engine.Query{Text: "line"}), "old")
		w.reopen()
		got, err := w.ana.PutDocument(w.ctx, engine.Document{ID: "/a"}, passages(entries...))
		w.ok(err)
		same(w, got, result("updated", 300, 44))
	}},
	{"a document that was never finished can be found and erased", func(w *world) {
		broken := errors.New("read error")
		_, err := w.ana.PutDocument(w.ctx, engine.Document{ID: "/a"}, func(yield func(engine.Entry, error) bool) {
			passages(filler(300, "line %d")...)(yield)
			yield(engine.Entry{}, broken)
		})
		w.fails(err, broken)
		ids, err := w.ana.UnfinishedDocuments(w.ctx)
		w.ok(err)
		same(w, ids, []string{"/a"})
		same(w, w.erase(w.ana, engine.Erasure{Documents: ids}).Count, 256)
		ids, err = w.ana.UnfinishedDocuments(w.ctx)
		w.ok(err)
		same(w, len(ids), 0)
	}},
	{"a long transcript is switched whole, and its turns keep their ids", func(w *world) {
		put := func(entries []engine.Entry) []engine.Memory {
			for i := range entries {
				entries[i].Kind = engine.KindMessage
			}
			w.ok(errOf(w.ana.PutDocument(w.ctx, engine.Document{ID: "/chat"}, passages(entries...))))
			turns, err := w.ana.List(w.ctx, engine.Listing{All: true})
			w.ok(err)
			return turns
		}
		before := put(filler(300, "turn %d"))
		after := put(slices.Concat(filler(10, "new %d"), filler(280, "turn %d")))
		same(w, len(after), 290)
		for i, turn := range after[10:] {
			same(w, []any{turn.ID, turn.Text, turn.Place.Index}, []any{before[i].ID, before[i].Text, i + 11})
		}
		same(w, w.recall(w.ana, engine.Query{Text: "299", Mode: engine.ModeKeyword}), "")
		same(w, w.recall(w.ana, engine.Query{Text: "279", Mode: engine.ModeKeyword}), "turn 279")
	}},
	{"what was drawn from a document is erased with it, however it has changed", func(w *world) {
		put := func(tag string, turns ...string) {
			var entries []engine.Entry
			for _, text := range turns {
				entries = append(entries, engine.Entry{Kind: engine.KindMessage, Text: text, Tags: []string{tag}})
			}
			w.ok(errOf(w.ana.PutDocument(w.ctx, engine.Document{ID: "/chat"}, passages(entries...))))
		}
		put("a", "I live in Porto", "I have a dog")
		turns, err := w.ana.List(w.ctx, engine.Listing{})
		w.ok(err)
		w.put(w.ana, engine.Entry{Text: "lives in Porto", From: []string{turns[0].ID}, Dependent: true}, engine.Added)
		w.put(w.ana, engine.Entry{Text: "has a dog", From: []string{turns[1].ID}, Dependent: true}, engine.Added)
		ben := w.scope("elsewhere", engine.With(w.ana.Path()))
		w.put(ben, engine.Entry{Text: "Ana is in Porto", From: []string{turns[0].ID}}, engine.Added)

		put("b", "hello", "I live in Braga", "I have a dog")
		w.reopen()
		same(w, w.list(w.ana, engine.Filter{Tags: []string{"b"}}), "hello | I live in Braga | I have a dog")
		same(w, w.get(turns[1].ID).Place.Index, 3)
		same(w, w.recall(w.ana, engine.Query{Text: "I have a dog", Mode: engine.ModeVector, K: 1}), "I have a dog")
		same(w, w.list(w.ana, engine.Filter{Kinds: []engine.Kind{engine.KindFact}}), "has a dog")
		put("b", "hello")
		same(w, w.erase(w.ana, engine.Erasure{Documents: []string{"/chat"}}).Count, 4)
		same(w, strings.Contains(w.export(""), "Porto"), false)
	}},
	{"a removed document leaves no hit", func(w *world) {
		w.putDocument("/a", result("added", 1, 1), "the spare key is under the heron")
		same(w, w.erase(w.ana, engine.Erasure{Documents: []string{"/a"}}).Count, 1)
		w.reopen()
		same(w, w.recall(w.ana, engine.Query{Text: "heron"}), "")
		left, err := w.ana.Documents(w.ctx)
		w.ok(err)
		same(w, len(left), 0)
		w.fails(errOf(w.ana.Erase(w.ctx, engine.Erasure{Documents: []string{"/a"}})), engine.ErrNotFound)
	}},
	{"a respelled filter ignores case only where nothing matches exactly", func(w *world) {
		row := func(n int, key, value string) engine.Entry {
			return engine.Entry{Text: key + ": " + value, Meta: meta{key: engine.String(value)}, Place: engine.Place{Row: n}}
		}
		w.ok(errOf(w.ana.PutDocument(w.ctx, engine.Document{ID: "/a"}, passages(row(1, "Kind", "Еда"), row(2, "KIND", "ЕДА"), row(3, "Kind", "Taxi")))))
		for text, want := range map[string]int{"kind=еда": 2, "Kind=Еда": 1, "kind!=еда": 1, "kind=bus": 0, "knid=еда": 0} {
			c, err := engine.ParseCondition(text)
			w.ok(err)
			f, warnings, err := w.ana.Respell(w.ctx, engine.Filter{Where: []engine.Condition{c}})
			w.ok(err)
			s, err := w.ana.Summarize(w.ctx, engine.Listing{Filter: f}, engine.Aggregate{})
			w.ok(err)
			same(w, s.Count, want)
			same(w, strings.Contains(strings.Join(warnings, ""), `"Kind", "KIND"`), c.Key == "knid")
		}
	}},
	{"rows that documents share count once, and repeats within one all count", func(w *world) {
		row := func(n int, text string, amount float64, at string) engine.Entry {
			return engine.Entry{Text: text, At: date(at), Meta: meta{"Amount": engine.Number(amount)}, Place: engine.Place{Row: n}}
		}
		w.ok(errOf(w.ana.PutDocument(w.ctx, engine.Document{ID: "/jan"}, passages(row(1, "tea shop", 0.1, "2026-01-31"), row(2, "tea shop", 0.1, "2026-01-31")))))
		w.ok(errOf(w.ana.PutDocument(w.ctx, engine.Document{ID: "/feb"}, passages(row(1, "tea shop", 0.1, "2026-01-31"), row(2, "bun shop", 0.1, "2026-02-01")))))
		s, err := w.ana.Summarize(w.ctx, engine.Listing{}, engine.Aggregate{Sum: "amount", GroupBy: "month"})
		w.ok(err)
		same(w, []float64{float64(s.Count), float64(s.Folded), *s.Sum, *s.Groups[0].Sum, *s.Groups[1].Sum}, []float64{3, 1, 0.3, 0.2, 0.1})
		w.fails(errOf(w.ana.Summarize(w.ctx, engine.Listing{}, engine.Aggregate{Sum: "amont"})), engine.ErrInvalid, "amont")
		results, err := w.ana.Search(w.ctx, engine.Query{Text: "which shop", K: 1})
		w.ok(err)
		same(w, results.MoreRows > 0, true)
	}},
}
