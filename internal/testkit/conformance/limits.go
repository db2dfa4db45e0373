package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/meter"
)

func (w *world) usage(root string) []engine.QuotaUsage {
	w.Helper()
	found, err := w.e.Quotas(w.ctx, root)
	w.ok(err)
	return found
}

func messages(texts ...string) []engine.Entry {
	var entries []engine.Entry
	for _, text := range texts {
		entries = append(entries, engine.Entry{Kind: engine.KindMessage, Text: text})
	}
	return entries
}

var quotas = []check{
	{"a quota covers the scopes below, and refuses only what adds", func(w *world) {
		quota := engine.Quota{MaxRecords: 3}
		w.ok(w.scope("acme").SetQuota(w.ctx, quota))
		w.fails(w.scope("acme", engine.AsAgent()).SetQuota(w.ctx, engine.Quota{}), engine.ErrDenied)
		home := w.put(w.ana, engine.Entry{Key: "home", Text: "Moscow"}, engine.Added)
		bees := w.add("keeps bees")
		w.put(w.scope("acme/ben"), engine.Entry{Text: "sails"}, engine.Added)
		w.reopen()
		same(w, w.usage(""), []engine.QuotaUsage{{Scope: "acme", Records: 3, Quota: quota}})
		same(w, len(w.usage("acme/ana")), 0)

		w.fails(errOf(w.ana.Remember(w.ctx, engine.Entry{Key: "home", Text: "Tbilisi"})), engine.ErrQuota, "3 records", "acme")
		w.fails(errOf(w.scope("acme/new").Remember(w.ctx, engine.Entry{Text: "x"})), engine.ErrQuota)
		w.fails(errOf(w.ana.Apply(w.ctx, engine.Transaction{Forget: []string{bees}, Put: messages("x")})), engine.ErrQuota)
		w.fails(errOf(w.ana.PutDocument(w.ctx, engine.Document{ID: "empty"}, func(func(engine.Entry, error) bool) {})), engine.ErrQuota)
		same(w, w.current(), "Moscow | keeps bees")
		w.put(w.scope("acmeist"), engine.Entry{Text: "another tenant"}, engine.Added)
		w.put(w.ana, engine.Entry{Text: "keeps bees"}, engine.Duplicate)

		// A scope that is far over its quota can still be emptied.
		w.ok(w.scope("acme").SetQuota(w.ctx, engine.Quota{MaxRecords: 1, MaxRecordBytes: 1}))
		w.ok(w.ana.Pin(w.ctx, home))
		w.ok(w.ana.Forget(w.ctx, bees))
		w.erase(w.ana, engine.Erasure{IDs: []string{bees}})
		w.erase(w.scope("acme"), engine.Erasure{All: true, Recursive: true})
		w.put(w.ana, engine.Entry{Text: "a"}, engine.Added)
		w.fails(errOf(w.ana.Remember(w.ctx, engine.Entry{Text: "b"})), engine.ErrQuota)
		w.ok(w.scope("acme").SetQuota(w.ctx, engine.Quota{}))
		w.add("b")
	}},
	{"a batch fills the room that its tightest quota leaves", func(w *world) {
		w.ok(w.scope("acme").SetQuota(w.ctx, engine.Quota{MaxRecords: 100, MaxRecordBytes: 10}))
		w.ok(w.ana.SetQuota(w.ctx, engine.Quota{MaxRecords: 2}))
		results, _ := w.ana.RememberBatch(w.ctx, messages("one", "far too long", "two", "three"))
		w.fails(results[1].Err, engine.ErrQuota, "12 bytes", "allows 10")
		w.fails(results[3].Err, engine.ErrQuota, "2 records", "acme/ana")
		same(w, w.current(), "one | two")
	}},
	{"an import stops at a quota", func(w *world) {
		w.batch(w.ana, messages("one", "two")...)
		var export bytes.Buffer
		w.ok(w.e.Export(w.ctx, &export, ""))
		w.erase(w.ana, engine.Erasure{All: true})
		w.ok(w.ana.SetQuota(w.ctx, engine.Quota{MaxRecords: 1}))
		w.fails(errOf(w.e.Import(w.ctx, &export)), engine.ErrQuota)
		same(w, w.current(), "")
	}},
	{"writers in many scopes share one quota exactly", func(w *world) {
		w.ok(w.scope("acme").SetQuota(w.ctx, engine.Quota{MaxRecords: 10}))
		var stored atomic.Int32
		var writers sync.WaitGroup
		for i := range 24 {
			s := w.scope(fmt.Sprint("acme/", i%6))
			writers.Go(func() {
				_, err := s.Remember(w.ctx, messages("hello")[0])
				if err == nil {
					stored.Add(1)
				} else if !errors.Is(err, engine.ErrQuota) {
					w.Error(err)
				}
			})
		}
		writers.Wait()
		same(w, stored.Load(), 10)
		same(w, w.usage("acme")[0].Records, 10)
	}},
}

var longRecords = []check{
	{"long records come a few at a time, and all of them come", func(w *world) {
		const count, size = 12, 600 << 10
		var ids []string
		for i := range count {
			ids = append(ids, w.put(w.ana, engine.Entry{Kind: engine.KindMessage, Text: fmt.Sprint("long ", i), Payload: make([]byte, size)}, engine.Added))
		}
		for _, l := range []engine.Listing{{}, {Reverse: true}, {Limit: 5}} {
			found, err := w.ana.List(w.ctx, l)
			w.ok(err)
			if l.Reverse {
				slices.Reverse(found)
			}
			var got []string
			for _, m := range found {
				got = append(got, m.ID)
			}
			if l.Limit == 0 {
				l.Limit = count
			}
			same(w, got, ids[:l.Limit])
		}
		summary, err := w.ana.Summarize(w.ctx, engine.Listing{}, engine.Aggregate{GroupBy: "kind"})
		w.ok(err)
		same(w, summary.Count, count)
		var export strings.Builder
		w.ok(w.e.Export(w.ctx, &export, ""))
		same(w, strings.Count(export.String(), `"text":"long `), count)

		// One page fits an account that the whole does not.
		var ledger meter.Ledger
		account := meter.Account{Name: "a", Limit: 4 << 20}
		page := ledger.Open(account)
		for _, err := range w.ana.Each(meter.With(w.ctx, page), engine.Listing{}) {
			w.ok(err)
			break
		}
		page.Close()
		search := ledger.Open(account)
		defer search.Close()
		w.fails(errOf(w.ana.Recall(meter.With(w.ctx, search), engine.Query{Text: "long", K: count})), fault.ErrTooLarge, "4MiB")
	}},
}
