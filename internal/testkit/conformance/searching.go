package conformance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
)

// store remembers an entry in w.ana, and returns its id.
func (w *world) store(e engine.Entry) string {
	w.Helper()
	result, err := w.ana.Remember(w.ctx, e)
	w.ok(err)
	return result.ID
}

func (w *world) putPassages(id string, passages ...engine.Entry) {
	w.Helper()
	_, err := w.ana.PutDocument(w.ctx, engine.Document{ID: id}, func(yield func(engine.Entry, error) bool) {
		for _, p := range passages {
			if !yield(p, nil) {
				return
			}
		}
	})
	w.ok(err)
}

// days returns each day of a handle's memories in a period, with how many it has.
func (w *world) days(s *engine.Scope, from, to time.Time) string {
	w.Helper()
	summary, err := s.Summarize(w.ctx, engine.Listing{Filter: engine.Filter{From: from, To: to}}, engine.Aggregate{GroupBy: "day"})
	w.ok(err)
	var days []string
	for _, g := range summary.Groups {
		days = append(days, fmt.Sprint(g.Value, ":", g.Count))
	}
	return strings.Join(days, " ")
}

var searching = []check{
	{"days are counted in the store's zone, or the handle's", func(w *world) {
		w.fails(w.e.Configure(w.ctx, "time_zone", "Pacific"), engine.ErrInvalid, "IANA")
		w.ok(w.e.Configure(w.ctx, "time_zone", "America/Los_Angeles"))
		dinner := w.store(engine.Entry{Text: "We had dinner out", At: time.Date(2025, 12, 24, 3, 30, 0, 0, time.UTC)})
		w.store(engine.Entry{Text: "Out we had dinner", At: engine.Date(2025, 12, 24)})
		same(w, w.days(w.ana, time.Time{}, time.Time{}), "2025-12-23:1 2025-12-24:1")
		same(w, w.days(w.ana, engine.Date(2025, 12, 23), engine.Date(2025, 12, 24)), "2025-12-23:1")

		asked := engine.Query{Text: "dinner yesterday", Filter: engine.Filter{Now: time.Date(2025, 12, 25, 5, 0, 0, 0, time.UTC)}}
		hits, err := w.ana.Recall(w.ctx, asked)
		w.ok(err)
		same(w, hits[0].ID, dinner)
		same(w, hits[0].At.Location(), time.UTC)
		same(w, hits[0].Render(), "- [2025-12-23, user] We had dinner out")
		asked.Budget = 300
		block, err := w.ana.Context(w.ctx, engine.ContextQuery{Query: asked})
		w.ok(err)
		same(w, strings.Contains(block.Text, "[2025-12-23, user] We had dinner out"), true)

		inTokyo, err := w.ana.InZone("Asia/Tokyo")
		w.ok(err)
		same(w, w.days(inTokyo, engine.Date(2025, 12, 24), engine.Date(2025, 12, 25)), "2025-12-24:2")
		w.fails(errOf(w.ana.InZone("Local")), engine.ErrInvalid, "IANA")
	}},
	{"no zone moves a date that a document wrote", func(w *world) {
		w.putPassages("card.csv", engine.Entry{Text: "rent", At: date("2025-03-01")}, engine.Entry{Text: "fuel", At: date("2025-03-02")})
		for _, zone := range []string{"America/Los_Angeles", "Asia/Tokyo"} {
			s := w.scope("acme/ana", engine.InZone(zone))
			same(w, w.days(s, engine.Date(2025, 3, 1), engine.Date(2025, 3, 2)), "2025-03-01:1")
			hits, err := s.Recall(w.ctx, engine.Query{Text: "what was paid on 1 March 2025?"})
			w.ok(err)
			same(w, strings.HasPrefix(hits[0].Render(), "- [2025-03-01,"), true)
		}
	}},
	{"a search of history finds the superseded and forgotten, and not the expired", func(w *world) {
		w.store(engine.Entry{Key: "desk", Text: "desk one", At: date("2026-01-01")})
		w.store(engine.Entry{Key: "desk", Text: "desk two", At: date("2026-02-01")})
		w.store(engine.Entry{Text: "desk to come", At: date("2027-01-01")})
		w.store(engine.Entry{Text: "desk on loan", TTL: time.Hour})
		w.ok(w.ana.Forget(w.ctx, w.store(engine.Entry{Text: "desk lamp"})))
		w.pass(2 * time.Hour)
		for _, mode := range []engine.Mode{engine.ModeHybrid, engine.ModeVector, engine.ModeKeyword} {
			hits, err := w.ana.Recall(w.ctx, engine.Query{Text: "desk", Mode: mode, History: true})
			w.ok(err)
			var got []string
			for _, h := range hits {
				got = append(got, fmt.Sprint(h.Text, " ", h.Status))
			}
			slices.Sort(got)
			same(w, got, []string{"desk lamp forgotten", "desk one superseded", "desk two current"})
		}
	}},
	{"a document is found by its name, and once if asked", func(w *world) {
		var passages []engine.Entry
		for i := range 60 {
			passages = append(passages, engine.Entry{Text: fmt.Sprint("heron heron ", i)})
		}
		w.putPassages("/notes/Birds.md", passages...)
		w.putPassages("/notes/Walks.md", engine.Entry{Text: "by the weir we saw a heron and other birds"})
		documents := func(q engine.Query) (ids []string) {
			hits, err := w.ana.Recall(w.ctx, q)
			w.ok(err)
			for _, h := range hits {
				ids = append(ids, h.Document)
			}
			return ids
		}
		same(w, documents(engine.Query{Text: "heron", PerDocument: true}), []string{"/notes/Birds.md", "/notes/Walks.md"})
		same(w, documents(engine.Query{Text: "walks", Mode: engine.ModeKeyword}), []string{"/notes/Walks.md"})
		same(w, documents(engine.Query{Text: "heron", Filter: engine.Filter{Match: "birds"}}), []string{"/notes/Walks.md"})
	}},
}
