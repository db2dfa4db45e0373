package conformance

import (
	"context"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
)

const (
	nuts         = "I'm allergic to nuts"
	moscowAndNut = moscow + " and " + nuts
	cured        = "The allergy is gone"
)

// claimJudge says that the text under each key replaces the claim that it maps to.
type claimJudge map[string]string

func (j claimJudge) Judge(_ context.Context, pairs []engine.Pair) ([]engine.Verdict, error) {
	verdicts := make([]engine.Verdict, len(pairs))
	for i, p := range pairs {
		verdicts[i].Relation = engine.Compatible
		if claim := j[p.New]; claim != "" && strings.Contains(p.Old, claim) {
			verdicts[i] = engine.Verdict{Relation: engine.Exclusive, Stale: claim}
		}
	}
	return verdicts, nil
}

// amend stores a fact of two claims, and a later one that replaces the first.
func (w *world) amend() (old, next string) {
	w.Helper()
	w.judgeBy(claimJudge{tbilisi: moscow, cured: nuts, moscowAndNut: tbilisi})
	old = w.put(w.ana, engine.Entry{Text: moscowAndNut, At: date("2025-01-01")}, engine.Added)
	r, err := w.ana.Remember(w.ctx, engine.Entry{Text: tbilisi, At: date("2025-06-01")})
	w.ok(err)
	same(w, r.Amended, []string{old})
	return old, r.ID
}

func (w *world) block(f engine.Filter) string {
	w.Helper()
	block, err := w.ana.Context(w.ctx, engine.ContextQuery{Query: engine.Query{Budget: 300, Filter: f}})
	w.ok(err)
	return block.Text
}

var claims = []check{
	{"a replaced claim is outdated from then on, and the rest of its fact stands", func(w *world) {
		old, next := w.amend()
		w.reopen()
		m := w.get(old)
		same(w, m.Outdated, []engine.Outdated{{Text: moscow, By: next, At: date("2025-06-01")}})
		same(w, []string{string(m.Status), m.Text, m.Standing()}, []string{"current", moscowAndNut, nuts})
		same(w, strings.Contains(w.block(engine.Filter{})+m.Render(), "Moscow"), false)
		same(w, strings.Contains(w.block(engine.Filter{AsOf: date("2025-03-01")}), moscowAndNut), true)
		same(w, w.history(old)+" / "+w.history(next), moscowAndNut+" | "+tbilisi+" / "+moscowAndNut+" | "+tbilisi)

		changes, err := w.ana.Changes(w.ctx, engine.Query{})
		w.ok(err)
		same(w, len(changes), 1)
		same(w, []string{changes[0].Claim, changes[0].Old.ID, changes[0].New.ID}, []string{moscow, old, next})
	}},
	{"a fact is superseded with its last claim, and restored one step at a time", func(w *world) {
		old, _ := w.amend()
		w.put(w.ana, engine.Entry{Text: cured}, engine.Superseded)
		same(w, w.current(), tbilisi+" | "+cured)
		w.ok(w.ana.Restore(w.ctx, old))
		same(w, w.get(old).Standing(), nuts)
		w.ok(w.ana.Restore(w.ctx, old))
		same(w, w.get(old).Standing(), moscowAndNut)
	}},
	{"a late older fact arrives with its claim outdated", func(w *world) {
		w.judgeBy(claimJudge{tbilisi: moscow})
		next := w.add(tbilisi)
		old := w.put(w.ana, engine.Entry{Text: moscowAndNut, At: date("2020-01-01")}, engine.Added)
		same(w, []string{w.get(old).Standing(), w.get(old).Outdated[0].By}, []string{nuts, next})
	}},
	{"saying a fact again asserts its outdated claim afresh", func(w *world) {
		w.amend()
		again := w.put(w.ana, engine.Entry{Text: moscowAndNut}, engine.Superseded)
		same(w, []string{w.current(), w.get(again).Standing()}, []string{moscowAndNut, moscowAndNut})
	}},
	{"a less trusted fact only disputes a claim, and a misquoted claim is only disputed", func(w *world) {
		w.judgeBy(claimJudge{tbilisi: moscow, "Dogs are out": "cats"})
		old := w.add(moscowAndNut)
		w.put(w.ana, engine.Entry{Text: tbilisi, Source: engine.SourceAgent}, engine.Conflict)
		same(w, w.get(old).Standing(), moscowAndNut)
		w.add("I like cats and my son fears cats")
		w.put(w.ana, engine.Entry{Text: "Dogs are out"}, engine.Conflict)
	}},
	{"an edit keeps a claim outdated", func(w *world) {
		old, _ := w.amend()
		r, err := w.ana.Edit(w.ctx, old, engine.Entry{Text: moscow + " and I'm allergic to walnuts"})
		w.ok(err)
		same(w, w.get(r.ID).Standing(), "I'm allergic to walnuts")
	}},
	{"erasing a fact with its versions cuts out the claim that it replaced", func(w *world) {
		old, next := w.amend()
		same(w, w.erase(w.ana, engine.Erasure{IDs: []string{next}}).Trimmed, []string{old})
		same(w, w.current(), nuts)
		same(w, strings.Contains(w.export(""), "Moscow"), false)
		same(w, w.recall(w.ana, engine.Query{Text: "Moscow", Mode: engine.ModeKeyword}), "")
		hits, err := w.ana.Recall(w.ctx, engine.Query{Text: nuts, Mode: engine.ModeVector, Explain: true})
		w.ok(err)
		same(w, hits[0].Explanation.Cosine > 0.99, true)
	}},
	{"erasing only the successor revives nothing, and erasing the old fact spares it", func(w *world) {
		old, next := w.amend()
		w.erase(w.ana, engine.Erasure{IDs: []string{next}, Only: true})
		same(w, w.get(old).Outdated, []engine.Outdated{{Text: moscow, At: date("2025-06-01")}})

		other := newWorld(w.T, w.fresh)
		old, _ = other.amend()
		other.erase(other.ana, engine.Erasure{IDs: []string{old}})
		same(w, other.current(), tbilisi)
	}},
	{"an export carries claims, natures and settlements", func(w *world) {
		old, next := w.amend()
		van := w.put(w.ana, engine.Entry{Text: "I drive a van", Nature: engine.NatureState}, engine.Added)
		w.ok(w.ana.ResolvePair(w.ctx, next, van))
		other := newWorld(w.T, w.fresh)
		other.load(w.export(""))
		same(w, other.export(""), w.export(""))
		same(w, other.get(old).Outdated[0].By, next)
		w.ok(other.ana.Unresolve(w.ctx, van, next))
		same(w, []string{string(other.get(van).Status), string(other.get(van).Nature)}, []string{"current", "state"})
	}},
	{"case and dots count in code, and a relative date belongs to its day", func(w *world) {
		for _, text := range []string{"Drop it with git branch -d", "Drop it with git branch -D", "The cap is 5 Mb", "The cap is 5 MB"} {
			w.add(text)
		}
		const interview = "I have an interview tomorrow"
		w.put(w.ana, engine.Entry{Text: interview, At: date("2026-03-01")}, engine.Added)
		w.put(w.ana, engine.Entry{Text: interview, At: date("2026-03-01").Add(time.Hour)}, engine.Duplicate)
		w.put(w.ana, engine.Entry{Text: interview}, engine.Added)
	}},
	{"a passing state retires nothing, whatever a judge says", func(w *world) {
		w.judgeBy(homes)
		w.add(moscow)
		w.put(w.ana, engine.Entry{Text: tbilisi, Nature: engine.NaturePassing}, engine.Added)
		w.fails(errOf(w.ana.Remember(w.ctx, engine.Entry{Text: "x", Nature: "mood"})), engine.ErrInvalid, "unknown nature")
	}},
	{"the policy flag retires and merges nothing on a judge's word", func(w *world) {
		w.judgeBy(homes)
		w.ok(w.e.Configure(w.ctx, "judge.policy", "flag"))
		first := w.add(moscow)
		r, err := w.ana.Remember(w.ctx, engine.Entry{Text: home})
		w.ok(err)
		same(w, append(r.Related, string(r.Action)), []string{first, "added"})
		w.put(w.ana, engine.Entry{Text: tbilisi}, engine.Conflict)
		same(w, w.current(), moscow+" | "+home+" | "+tbilisi)
		w.fails(w.e.Configure(w.ctx, "judge.policy", "lose"), engine.ErrInvalid, "retire or flag")
	}},
}
