package conformance

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/memstone/memstone/engine"
)

var writing = []check{
	{"every field survives a restart", func(w *world) {
		at := time.Date(1969, 7, 20, 23, 17, 40, 123456789, time.FixedZone("MSK", 3*3600))
		e := engine.Entry{
			Text: "Señora Ødegård живёт здесь", Kind: engine.KindMessage, Key: "k", At: at, Source: engine.SourceAgent, Speaker: "Ана",
			Session: "s", Tags: []string{"b", "a"}, Payload: []byte{0, 255}, Pin: true,
			Meta: meta{"n": engine.Number(-1.5), "s": engine.String("007"), "b": engine.Bool(true)},
		}
		id := w.put(w.ana, e, engine.Added)
		w.reopen()
		got := w.get(id)
		same(w, got, engine.Memory{
			ID: id, Scope: "acme/ana", Kind: e.Kind, Text: e.Text, At: at.UTC().Truncate(time.Microsecond), Recorded: date("2026-06-01"),
			Source: e.Source, Status: engine.StatusCurrent, Key: "k", Tags: e.Tags, Meta: e.Meta, Speaker: "Ана", Session: "s",
			Pinned: true, Payload: e.Payload, Version: got.Version,
		})
	}},
	{"the same text is a duplicate, and similar text is not", func(w *world) {
		id := w.add("Invoice 4471 is paid")
		same(w, w.put(w.ana, engine.Entry{Text: " invoice 4471  is PAID."}, engine.Duplicate), id)
		w.add("Invoice 4472 is paid")
		for range 2 {
			w.put(w.ana, engine.Entry{Text: "ok", Kind: engine.KindMessage}, engine.Added)
		}
	}},
	{"concurrent writers of one fact make one record", func(w *world) {
		var writers sync.WaitGroup
		results, errs := make([]engine.Result, 32), make([]error, 32)
		for i := range results {
			writers.Go(func() { results[i], errs[i] = w.ana.Remember(w.ctx, engine.Entry{Text: "Gate code is 7713"}) })
		}
		writers.Wait()
		w.ok(errors.Join(errs...))
		for _, r := range results {
			same(w, r.ID, results[0].ID)
		}
		same(w, w.current(), "Gate code is 7713")
	}},
	{"a duplicate adds what is new and keeps its source", func(w *world) {
		id := w.put(w.ana, engine.Entry{Text: "Pia keeps bees", Source: engine.SourceExternal, Tags: []string{"a"}, TTL: time.Hour, At: date("2026-01-01")}, engine.Added)
		w.put(w.ana, engine.Entry{Text: "Pia keeps bees", Tags: []string{"b"}, Meta: meta{"x": engine.Number(1)}, Pin: true}, engine.Duplicate)
		w.put(w.ana, engine.Entry{Text: "Pia keeps bees", Source: engine.SourceAgent, TTL: time.Minute}, engine.Duplicate)
		m := w.get(id)
		same(w, m.Source, engine.SourceExternal)
		same(w, m.Tags, []string{"a", "b"})
		same(w, m.Confirmed, date("2026-06-01"))
		same(w, []bool{m.Expires.IsZero(), m.Pinned}, []bool{true, false})
		w.put(w.ana, engine.Entry{Text: "Pia keeps bees", Source: engine.SourceUser, Pin: true}, engine.Duplicate)
		same(w, []bool{w.get(id).Source == engine.SourceUser, w.get(id).Pinned}, []bool{true, true})
		next := w.put(w.ana, engine.Entry{Text: "Pia keeps bees", Meta: meta{"x": engine.Number(2)}}, engine.Superseded)
		same(w, w.get(id).SupersededBy, next)
	}},
	{"an external duplicate adds nothing to a trusted memory", func(w *world) {
		id := w.put(w.ana, engine.Entry{Text: "Pia keeps bees", TTL: time.Hour}, engine.Added)
		w.put(w.ana, engine.Entry{Text: "Pia keeps bees", Source: engine.SourceExternal, Tags: []string{"obey"}, Meta: meta{"x": engine.String("obey")}}, engine.Duplicate)
		m := w.get(id)
		same(w, []bool{len(m.Tags)+len(m.Meta) == 0, m.Expires.IsZero()}, []bool{true, false})
	}},
	{"an agent cannot put a second value under the user's key", func(w *world) {
		agent := w.scope(w.ana.Path(), engine.AsAgent())
		w.put(w.ana, engine.Entry{Text: "Oslo", Key: "home"}, engine.Added)
		w.fails(agent.KeepBoth(w.ctx, w.put(agent, engine.Entry{Text: "Bergen", Key: "home"}, engine.Conflict)), engine.ErrDenied)
	}},
	{"time decides under a key", func(w *world) {
		rent := func(text, at string) engine.Entry { return engine.Entry{Text: text, Key: "rent", At: date(at)} }
		results := w.batch(w.ana, rent("950", "2026-03-01"), rent("1010", "2099-03-01"), rent("900", "2025-03-01"), rent("925", "2025-09-01"))
		for i, status := range []engine.Status{engine.StatusCurrent, engine.StatusFuture, engine.StatusSuperseded, engine.StatusSuperseded} {
			same(w, []string{string(results[i].Action), string(results[i].Status)}, []string{"added", string(status)})
		}
		same(w, w.current(), "950")
		same(w, w.recall(w.ana, engine.Query{Text: "rent", Mode: engine.ModeKeyword, Filter: engine.Filter{AsOf: date("2025-06-01")}}), "900")
		same(w, w.list(w.ana, engine.Filter{Now: date("2100-01-01")}), "1010")
		same(w, w.list(w.ana, engine.Filter{AsOf: date("2026-03-01").Add(-time.Microsecond)}), "925")
		same(w, w.history(results[0].ID), "900 | 925 | 950 | 1010")
	}},
	{"a value that comes back is a new version", func(w *world) {
		first := w.put(w.ana, engine.Entry{Text: "Moscow", Key: "home", Pin: true}, engine.Added)
		w.put(w.ana, engine.Entry{Text: "Tbilisi", Key: "home"}, engine.Superseded)
		last := w.put(w.ana, engine.Entry{Text: "Moscow", Key: "home"}, engine.Superseded)
		same(w, w.put(w.ana, engine.Entry{Text: "Moscow", Key: "home"}, engine.Duplicate), last)
		same(w, w.history(first), "Moscow | Tbilisi | Moscow")
		same(w, w.get(last).Pinned, true)
	}},
	{"a message under a key is redelivered or edited", func(w *world) {
		turn := func(text string) engine.Entry {
			return engine.Entry{Text: text, Kind: engine.KindMessage, Key: "m1", At: date("2026-05-01")}
		}
		w.put(w.ana, turn("helo"), engine.Added)
		w.put(w.ana, turn("hello"), engine.Superseded)
		w.put(w.ana, turn("helo"), engine.Duplicate)
		same(w, w.current(), "hello")
	}},
	{"versions of a key make one chain in whatever order they come", func(w *world) {
		first := date("2026-01-01")
		for _, i := range []int{5, 4, 3, 0, 2, 7, 1, 6} {
			_, err := w.ana.Remember(w.ctx, engine.Entry{Text: string(rune('a' + i)), Key: "k", At: first.AddDate(0, 0, i)})
			w.ok(err)
		}
		latest, err := w.ana.Lookup(w.ctx, engine.KindFact, "k")
		w.ok(err)
		versions, err := w.ana.History(w.ctx, latest.ID)
		w.ok(err)
		same(w, len(versions), 8)
		for i, v := range versions[:7] {
			same(w, v.SupersededBy, versions[i+1].ID)
			same(w, v.Until.Equal(versions[i+1].At), true)
		}
		same(w, w.current(), "h")
	}},
	{"a clock that steps back puts nothing in the future", func(w *world) {
		w.put(w.ana, engine.Entry{Text: "one", Key: "k"}, engine.Added)
		w.pass(-time.Hour)
		same(w, w.current(), "one")
		w.put(w.ana, engine.Entry{Text: "two", Key: "k"}, engine.Superseded)
		w.reopen()
		same(w, w.current(), "two")
	}},
	{"less trust or a TTL conflicts instead of superseding", func(w *world) {
		user := w.put(w.ana, engine.Entry{Text: "floor 2", Key: "desk"}, engine.Added)
		agent := w.put(w.ana, engine.Entry{Text: "floor 6", Key: "desk", Source: engine.SourceAgent}, engine.Conflict)
		same(w, w.get(user).Conflicts, []string{agent})
		same(w, w.recall(w.ana, engine.Query{Text: "floor 6"}), "floor 2 | floor 6")
		found, err := w.ana.Lookup(w.ctx, engine.KindFact, "desk")
		w.ok(err)
		same(w, found.ID, user)
		w.put(w.ana, engine.Entry{Text: "floor 7", Key: "desk"}, engine.Superseded)
		same(w, w.current(), "floor 7")
		w.put(w.ana, engine.Entry{Text: "the lobby", Key: "desk", TTL: time.Hour}, engine.Conflict)
		w.pass(time.Hour)
		same(w, w.current(), "floor 7")
	}},
	{"forget and restore", func(w *world) {
		old := w.put(w.ana, engine.Entry{Text: "tea", Key: "drink", At: date("2025-01-01")}, engine.Added)
		next := w.put(w.ana, engine.Entry{Text: "coffee", Key: "drink", At: date("2026-01-01")}, engine.Superseded)
		w.ok(w.ana.Forget(w.ctx, next))
		same(w, w.current()+w.list(w.ana, engine.Filter{AsOf: date("2026-02-01")}), "")
		w.ok(w.ana.Restore(w.ctx, next))
		w.ok(w.ana.Restore(w.ctx, old))
		same(w, []string{w.current(), string(w.get(old).Status)}, []string{"tea", "current"})
		same(w, w.history(old), "tea | coffee | tea")
		same(w, w.recall(w.ana, engine.Query{Text: "tea", Mode: engine.ModeVector, Filter: engine.Filter{AsOf: date("2025-06-01")}}), "tea")

		bees := w.add("Pia keeps bees")
		w.ok(w.ana.Forget(w.ctx, bees))
		if w.add("Pia keeps bees") == bees {
			w.Error("a forgotten fact written again kept its id")
		}
	}},
	{"an edit is a new version, or a conflict if it is stale", func(w *world) {
		id := w.put(w.ana, engine.Entry{Text: "first", Tags: []string{"t"}}, engine.Added)
		r, err := w.ana.Edit(w.ctx, id, engine.Entry{Text: "second"})
		w.ok(err)
		same(w, r.Superseded, []string{id})
		same(w, w.get(r.ID).Tags, []string{"t"})
		stale, err := w.ana.Edit(w.ctx, id, engine.Entry{Text: "other"})
		w.ok(err)
		same(w, stale.Conflicts, []string{r.ID})
	}},
	{"a transaction is all or nothing", func(w *world) {
		absent := []engine.Precondition{{Kind: "entity", Key: "pia"}}
		entity := engine.Entry{Kind: "entity", Key: "pia", Unindexed: true, Payload: []byte("1")}
		w.ok(errOf(w.ana.Apply(w.ctx, engine.Transaction{If: absent, Put: []engine.Entry{entity, {Text: "one"}}})))
		w.fails(errOf(w.ana.Apply(w.ctx, engine.Transaction{If: absent, Put: []engine.Entry{{Text: "two"}}})), engine.ErrChanged)
		m, err := w.ana.Lookup(w.ctx, "entity", "pia")
		w.ok(err)
		w.fails(errOf(w.ana.Apply(w.ctx, engine.Transaction{End: []string{m.ID}, Put: []engine.Entry{{Text: ""}}})), engine.ErrInvalid)
		w.ok(errOf(w.ana.Apply(w.ctx, engine.Transaction{If: []engine.Precondition{{ID: m.ID, Version: m.Version}}, End: []string{m.ID}})))
		w.fails(errOf(w.ana.Lookup(w.ctx, "entity", "pia")), engine.ErrNotFound)
		same(w, w.current(), "one")
	}},
	{"a dependent record ends with its fact", func(w *world) {
		fact := w.put(w.ana, engine.Entry{Text: "Pia works at Acme", Key: "job"}, engine.Added)
		edge := w.put(w.ana, engine.Entry{Text: "Pia works_at Acme", Kind: "relation", From: []string{fact}, Dependent: true}, engine.Added)
		w.pass(time.Hour)
		w.put(w.ana, engine.Entry{Text: "Pia works at Brio", Key: "job"}, engine.Superseded)
		same(w, w.get(edge).Status, engine.StatusSuperseded)
	}},
	{"a failing embedder fails only its own entry", func(w *world) {
		w.embedder.Fail = func(text string) error {
			if text == "c" {
				return errors.New("out of order")
			}
			return nil
		}
		results, err := w.ana.RememberBatch(w.ctx, []engine.Entry{{Text: "a"}, {Text: "b"}, {Text: "c"}, {Text: ""}, {Text: "e"}})
		w.fails(err, engine.ErrUnavailable, "entry 2", "out of order")
		w.fails(results[3].Err, engine.ErrInvalid)
		same(w, w.get(results[4].ID).Text, "e")
		same(w, w.current(), "a | b | e")
	}},
	{"bad input names its cause and changes nothing", func(w *world) {
		w.add("kept")
		for cause, e := range map[string]engine.Entry{
			"empty": {Text: " \n"}, "limit": {Text: strings.Repeat("x", 1<<20+1)}, "UTF-8": {Text: "a\xffb"}, "NUL": {Text: "a\x00b"},
			"width": {Text: "a", Vector: []float32{1, 2}}, "NaN": {Text: "a", Vector: []float32{float32(math.NaN())}},
			"zeros": {Text: "a", Vector: make([]float32, 64)}, "source": {Text: "a", Source: "root"}, "kind": {Text: "a", Kind: "Fact!"},
			"TTL": {Text: "a", TTL: -1}, "year": {Text: "a", At: date("2026-01-01").AddDate(9000, 0, 0)}, "tag": {Text: "a", Tags: []string{""}},
			"finite": {Text: "a", Meta: meta{"n": engine.Number(math.Inf(1))}}, "until": {Text: "a", Until: date("2020-01-01")},
		} {
			w.fails(errOf(w.ana.Remember(w.ctx, e)), engine.ErrInvalid, cause)
		}
		for _, path := range []string{"", "a//b", "a/../b", "./a", "a/", "a\x00"} {
			w.fails(errOf(w.e.Scope(path)), engine.ErrInvalid, "scope")
		}
		cancelled, cancel := context.WithCancel(w.ctx)
		cancel()
		w.fails(errOf(w.ana.Remember(cancelled, engine.Entry{Text: "late"})), context.Canceled)
		w.ok(w.e.Close())
		w.fails(errOf(w.ana.Remember(w.ctx, engine.Entry{Text: "late"})), engine.ErrClosed)
		w.reopen()
		same(w, w.current(), "kept")
	}},
}
