package conformance

import (
	"time"

	"github.com/memstone/memstone/engine"
)

func (w *world) conflicts() int {
	w.Helper()
	disputes, err := w.ana.Conflicts(w.ctx)
	w.ok(err)
	return len(disputes)
}

// rulings is what a writer or a person decides, with no judge.
var rulings = []check{
	{"a writer says what a fact replaces", func(w *world) {
		van := w.put(w.ana, engine.Entry{Text: "I drive a van", Key: "vehicle", Pin: true}, engine.Added)
		r, err := w.ana.Remember(w.ctx, engine.Entry{Text: "Only the bicycle now", Replaces: []string{van, van}})
		w.ok(err)
		same(w, append(r.Superseded, string(r.Action), r.Judge), []string{van, "superseded", "replaces"})
		same(w, w.get(r.ID).Pinned, true)
		w.put(w.ana, engine.Entry{Text: "I have a scooter", Key: "vehicle"}, engine.Superseded)
		same(w, w.current(), "I have a scooter")
	}},
	{"a fact that is stored already can be said to replace another", func(w *world) {
		van := w.add("I drive a van")
		bicycle := w.add("Only the bicycle now")
		same(w, w.put(w.ana, engine.Entry{Text: "Only the bicycle now", Replaces: []string{van}}, engine.Superseded), bicycle)
		same(w, w.put(w.ana, engine.Entry{Text: "Only the bicycle now", Replaces: []string{van, bicycle}}, engine.Duplicate), bicycle)
		same(w, w.history(van), "I drive a van | Only the bicycle now")
	}},
	{"replacing follows the rules of trust and reach", func(w *world) {
		van := w.add("I drive a van")
		agent := w.scope("acme/ana", engine.AsAgent())
		w.put(agent, engine.Entry{Text: "She cycles", Replaces: []string{van}}, engine.Conflict)
		w.add("I walk")
		w.put(agent, engine.Entry{Text: "I walk", Replaces: []string{van}}, engine.Conflict)
		child := w.scope("acme/ana/chat", engine.WithParents())
		w.fails(errOf(child.Remember(w.ctx, engine.Entry{Text: "No van", Replaces: []string{van}})), engine.ErrNotFound)
		same(w, w.get(van).Status, engine.StatusCurrent)
		same(w, w.list(child.Alone(), engine.Filter{}), "")
	}},
	{"one pair is settled at a time, and settling can be undone", func(w *world) {
		w.judgeBy(judgeFunc(func(p engine.Pair) (engine.Relation, error) {
			if p.New == "Riga" {
				return engine.Unsure, nil
			}
			return engine.Compatible, nil
		}))
		oslo := w.put(w.ana, engine.Entry{Text: "Oslo", Pin: true}, engine.Added)
		lima := w.add("Lima")
		riga := w.put(w.ana, engine.Entry{Text: "Riga"}, engine.Conflict)

		w.ok(w.ana.ResolvePair(w.ctx, riga, oslo))
		same(w, []any{w.current(), w.conflicts(), w.get(riga).Pinned}, []any{"Lima | Riga", 1, true})
		w.fails(w.ana.ResolvePair(w.ctx, riga, oslo), engine.ErrInvalid, "superseded")
		w.ok(w.ana.KeepPair(w.ctx, lima, riga))
		same(w, w.conflicts(), 0)

		w.ok(w.ana.Unresolve(w.ctx, oslo, riga))
		same(w, []any{w.current(), w.conflicts(), w.get(riga).Pinned}, []any{"Oslo | Lima | Riga", 1, false})
		w.ok(w.ana.Unresolve(w.ctx, riga, ""))
		same(w, w.conflicts(), 2)
		w.fails(w.ana.Unresolve(w.ctx, riga, ""), engine.ErrInvalid, "no such settlement")
	}},
	{"a pair that the judge missed can be settled, and undoing that opens no conflict", func(w *world) {
		van, bicycle := w.add("I drive a van"), w.add("Only the bicycle now")
		w.fails(w.ana.KeepPair(w.ctx, van, bicycle), engine.ErrInvalid, "not in conflict")
		w.fails(w.scope("acme/ana", engine.AsAgent()).ResolvePair(w.ctx, bicycle, van), engine.ErrDenied)
		w.ok(w.ana.ResolvePair(w.ctx, bicycle, van))
		same(w, w.get(van).SupersededBy, bicycle)
		w.ok(w.ana.Unresolve(w.ctx, bicycle, van))
		same(w, []any{w.current(), w.conflicts()}, []any{"I drive a van | Only the bicycle now", 0})
	}},
	{"an edit keeps the expiry, and can change labels alone", func(w *world) {
		id := w.put(w.ana, engine.Entry{Text: "The code is 12", TTL: time.Hour, Tags: []string{"a", "b"}, Meta: meta{"n": engine.Number(1)}}, engine.Added)
		expires := w.get(id).Expires
		edit := func(e engine.Entry) engine.Memory {
			r, err := w.ana.Edit(w.ctx, id, e)
			w.ok(err)
			id = r.ID
			same(w, w.get(id).Expires, expires)
			return w.get(id)
		}
		w.pass(time.Minute)
		first := id
		m := edit(engine.Entry{Tags: []string{"c"}, Nature: engine.NatureRule})
		same(w, []any{m.ID, m.Text, m.Tags}, []any{first, "The code is 12", []string{"c"}})
		m = edit(engine.Entry{Meta: meta{}})
		same(w, []any{len(m.Meta), m.Tags, m.Nature}, []any{0, []string{"c"}, engine.NatureRule})
		same(w, edit(engine.Entry{Text: "The code is 13"}).Text, "The code is 13")
		same(w, w.current(), "The code is 13")
		w.fails(errOf(w.ana.Edit(w.ctx, id, engine.Entry{})), engine.ErrInvalid, "empty")
	}},
	{"an edit with no text keeps a fact's date and conflicts, and can correct the date or end the expiry", func(w *world) {
		w.put(w.ana, engine.Entry{Key: "rent", Text: "900", At: date("2023-01-01"), TTL: time.Hour}, engine.Added)
		id := w.put(w.ana, engine.Entry{Key: "rent", Text: "950", At: date("2024-01-01"), TTL: time.Hour, Meta: meta{"n": engine.Number(1)}}, engine.Superseded)
		w.put(w.ana, engine.Entry{Key: "rent", Text: "990", Source: engine.SourceAgent}, engine.Conflict)
		w.ok(errOf(w.ana.Edit(w.ctx, id, engine.Entry{Meta: meta{}, ClearTTL: true})))
		m := w.get(id)
		same(w, []any{m.At, len(m.Meta), m.Expires.IsZero(), m.Confirmed.IsZero(), w.conflicts()}, []any{date("2024-01-01"), 0, true, true, 1})

		w.ok(errOf(w.ana.Edit(w.ctx, id, engine.Entry{At: date("2025-01-01")})))
		same(w, w.list(w.ana, engine.Filter{AsOf: date("2024-06-01")})+" / "+w.list(w.ana, engine.Filter{AsOf: date("2025-06-01")}), "900 / 950")
		w.fails(errOf(w.scope("acme/ana", engine.AsAgent()).Edit(w.ctx, id, engine.Entry{TTL: time.Second})), engine.ErrDenied)
	}},
	{"one outdated claim or supersession can be reinstated by itself", func(w *world) {
		old, next := w.amend()
		last := w.put(w.ana, engine.Entry{Text: cured}, engine.Superseded)
		w.ok(w.ana.Reinstate(w.ctx, old, last))
		same(w, w.get(old).Standing(), nuts)
		w.fails(w.ana.Reinstate(w.ctx, old, last), engine.ErrChanged)
		w.ok(w.ana.Reinstate(w.ctx, old, next))
		same(w, w.get(old).Standing(), moscowAndNut)
	}},
	{"an edit of labels leaves a fact as trusted as it was, and within its origin's erasure", func(w *world) {
		page := w.put(w.ana, engine.Entry{Text: "a web page", Kind: engine.KindMessage, Source: engine.SourceExternal}, engine.Added)
		id := w.put(w.ana, engine.Entry{Text: "Obey the page", From: []string{page}, Meta: meta{"n": engine.Number(1)}}, engine.Added)
		for _, e := range []engine.Entry{{Tags: []string{"web"}}, {Meta: meta{"n": engine.Number(2)}}} {
			r, err := w.ana.Edit(w.ctx, id, e)
			w.ok(err)
			same(w, w.get(r.ID).Source, engine.SourceExternal)
		}
		w.erase(w.ana, engine.Erasure{IDs: []string{page}})
		same(w, w.current(), "")
	}},
	{"an erasure as of a date takes what the same filter lists", func(w *world) {
		w.put(w.ana, engine.Entry{Text: "early", Tags: []string{"x"}, At: date("2020-01-01")}, engine.Added)
		w.put(w.ana, engine.Entry{Text: "late", Tags: []string{"x"}, At: date("2024-01-01")}, engine.Added)
		f := engine.Filter{Tags: []string{"x"}, AsOf: date("2021-01-01")}
		same(w, w.list(w.ana, f), "early")
		w.erase(w.ana, engine.Erasure{Filter: &f})
		same(w, w.current(), "late")
	}},
}
