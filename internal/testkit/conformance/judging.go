package conformance

import (
	"context"
	"errors"
	"fmt"

	"github.com/memstone/memstone/engine"
)

// judgeFunc is a judge that the test scripts. Its reasons quote both facts, as an LLM's might.
type judgeFunc func(engine.Pair) (engine.Relation, error)

func (f judgeFunc) Judge(_ context.Context, pairs []engine.Pair) (verdicts []engine.Verdict, err error) {
	for _, p := range pairs {
		relation, err := f(p)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, engine.Verdict{Relation: relation, Decision: engine.Decision{Judge: "script", Reason: p.Old + " / " + p.New, Confidence: 0.9}})
	}
	return verdicts, nil
}

// script gives a relation for each "old > new", and calls other pairs compatible.
func script(relations map[string]engine.Relation) judgeFunc {
	return func(p engine.Pair) (engine.Relation, error) {
		if r, ok := relations[p.Old+" > "+p.New]; ok {
			return r, nil
		}
		return engine.Compatible, nil
	}
}

func (w *world) judgeBy(j engine.Judge) {
	w.options.DisableJudge, w.options.Judge = false, j
	w.reopen()
}

const (
	moscow  = "I live in Moscow"
	tbilisi = "I live in Tbilisi"
	home    = "My home is in Moscow"
)

var homes = script(map[string]engine.Relation{
	moscow + " > " + tbilisi: engine.Exclusive, home + " > " + tbilisi: engine.Exclusive, moscow + " > " + home: engine.Same,
	"My flat is in Moscow > " + tbilisi: engine.Exclusive, moscow + " > I may live in Riga": engine.Unsure,
})

var judging = []check{
	{"one fact retires several, in a batch too, and says why", func(w *world) {
		w.judgeBy(homes)
		results := w.batch(w.ana, engine.Entry{Text: moscow}, engine.Entry{Text: "My flat is in Moscow"}, engine.Entry{Text: "hi", Kind: engine.KindMessage}, engine.Entry{Text: tbilisi})
		same(w, len(results[3].Superseded), 2)
		same(w, w.current(), "hi | "+tbilisi)
		same(w, w.get(results[3].ID).Judge, "script")
		same(w, results[3].Decision, w.get(results[3].ID).Decision)

		w.ok(w.ana.Restore(w.ctx, results[0].ID))
		w.put(w.ana, engine.Entry{Text: moscow}, engine.Duplicate)
		same(w, w.current(), moscow+" | hi | "+tbilisi)
		same(w, w.history(results[0].ID), moscow)
	}},
	{"a fact that comes back retires the one that replaced it, with no verdict", func(w *world) {
		w.judgeBy(homes)
		w.add(moscow)
		w.put(w.ana, engine.Entry{Text: tbilisi}, engine.Superseded)
		id := w.put(w.ana, engine.Entry{Text: moscow}, engine.Superseded)
		same(w, w.history(id), moscow+" | "+tbilisi+" | "+moscow)
		same(w, w.current(), moscow)
	}},
	{"a late older fact goes into history", func(w *world) {
		w.judgeBy(homes)
		id := w.add(tbilisi)
		old := w.put(w.ana, engine.Entry{Text: moscow, At: date("2020-01-01")}, engine.Added)
		same(w, w.get(old).SupersededBy, id)
		same(w, w.list(w.ana, engine.Filter{AsOf: date("2021-01-01")})+" / "+w.current(), moscow+" / "+tbilisi)
	}},
	{"a merged wording stays in history and can be restored", func(w *world) {
		w.judgeBy(homes)
		id := w.add(moscow)
		for range 2 {
			same(w, w.put(w.ana, engine.Entry{Text: home}, engine.Duplicate), id)
		}
		versions, err := w.ana.History(w.ctx, id)
		w.ok(err)
		same(w, texts(versions), moscow+" | "+home)
		w.ok(w.ana.Restore(w.ctx, versions[1].ID))
		same(w, w.recall(w.ana, engine.Query{Text: home, Mode: engine.ModeVector}), home+" | "+moscow)
	}},
	{"a dependent fact lasts while any wording of it has an origin", func(w *world) {
		w.judgeBy(homes)
		first, second := w.say(w.ana, "one"), w.say(w.ana, "two")
		id := w.put(w.ana, engine.Entry{Text: moscow, From: []string{first}, Dependent: true}, engine.Added)
		w.put(w.ana, engine.Entry{Text: home, From: []string{second}, Dependent: true}, engine.Duplicate)
		w.ok(w.ana.Forget(w.ctx, first))
		same(w, w.get(id).Status, engine.StatusCurrent)
		w.ok(w.ana.Forget(w.ctx, second))
		same(w, w.get(id).Status, engine.StatusSuperseded)
	}},
	{"conflicts are listed and settled", func(w *world) {
		w.judgeBy(homes)
		old := w.add(moscow)
		next := w.put(w.ana, engine.Entry{Text: "I may live in Riga"}, engine.Conflict)
		disputes, err := w.ana.Conflicts(w.ctx)
		w.ok(err)
		same(w, []string{disputes[0].Old.ID, disputes[0].New.ID, fmt.Sprint(len(disputes))}, []string{old, next, "1"})
		w.fails(w.scope("acme/ana", engine.AsAgent()).Resolve(w.ctx, next), engine.ErrDenied)
		w.ok(w.ana.Resolve(w.ctx, old))
		same(w, w.current(), moscow)
		w.fails(w.ana.Resolve(w.ctx, old), engine.ErrInvalid, "no open conflict")

		agent := w.put(w.ana, engine.Entry{Text: tbilisi, Source: engine.SourceAgent}, engine.Conflict)
		w.ok(w.ana.KeepBoth(w.ctx, agent))
		same(w, []int{len(w.get(old).Conflicts), len(w.get(agent).Conflicts)}, []int{0, 0})
	}},
	{"a preview writes nothing", func(w *world) {
		w.judgeBy(homes)
		id := w.add(moscow)
		r, err := w.ana.Preview(w.ctx, engine.Entry{Text: tbilisi})
		w.ok(err)
		same(w, r.Superseded, []string{id})
		same(w, w.history(id)+w.current(), moscow+moscow)
	}},
	{"two speakers are two subjects", func(w *world) {
		w.judgeBy(homes)
		w.put(w.ana, engine.Entry{Text: moscow, Speaker: "Ana"}, engine.Added)
		w.put(w.ana, engine.Entry{Text: tbilisi, Speaker: "Ben"}, engine.Added)
		w.put(w.ana, engine.Entry{Text: moscow, Speaker: "Cy"}, engine.Added)
		w.put(w.ana, engine.Entry{Text: tbilisi, Speaker: "Ana"}, engine.Superseded)
	}},
	{"no judge can merge different numbers or retire half of a fact", func(w *world) {
		w.judgeBy(script(map[string]engine.Relation{
			"Invoice 4471 is paid > Invoice 4472 is paid":             engine.Same,
			"I live in Moscow and I am allergic to nuts > " + tbilisi: engine.Exclusive,
		}))
		w.add("Invoice 4471 is paid")
		w.put(w.ana, engine.Entry{Text: "Invoice 4472 is paid"}, engine.Conflict)
		w.add("I live in Moscow and I am allergic to nuts")
		w.put(w.ana, engine.Entry{Text: tbilisi}, engine.Conflict)
	}},
	{"a failing judge leaves a conflict and a warning", func(w *world) {
		w.judgeBy(judgeFunc(func(engine.Pair) (engine.Relation, error) { return "", errors.New("asleep") }))
		w.add(moscow)
		r, err := w.ana.Remember(w.ctx, engine.Entry{Text: tbilisi})
		w.ok(err)
		if r.Action != engine.Conflict || r.Warning == "" {
			w.Errorf("got %+v", r)
		}
	}},
	{"a second judge hears only the doubts", func(w *world) {
		w.options.SecondJudge = judgeFunc(func(engine.Pair) (engine.Relation, error) { return engine.Exclusive, nil })
		w.judgeBy(homes)
		w.add(moscow)
		w.add("Pia keeps bees")
		w.put(w.ana, engine.Entry{Text: "I may live in Riga"}, engine.Superseded)
		same(w, w.current(), "Pia keeps bees | I may live in Riga")
	}},
	{"facts that arrive while one is judged are judged too, three times", func(w *world) {
		rounds := 0
		w.judgeBy(judgeFunc(func(engine.Pair) (engine.Relation, error) {
			rounds++
			_, err := w.ana.Apply(w.ctx, engine.Transaction{Put: []engine.Entry{{Text: fmt.Sprint("newcomer ", rounds)}}})
			return engine.Compatible, err
		}))
		w.add(moscow)
		w.put(w.ana, engine.Entry{Text: tbilisi}, engine.Conflict)
		same(w, rounds, 4)
	}},
}
