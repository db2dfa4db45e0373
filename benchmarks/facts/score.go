package facts

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lang"
)

// Measure is one figure of labelled streams: Count out of Of. For questions, Count
// sums a share or a number over Of questions.
type Measure struct {
	Name  string  `json:"name"`
	By    string  `json:"by"` // "all", "language" or "kind"
	Group string  `json:"group,omitempty"`
	Count float64 `json:"count"`
	Of    int     `json:"of"`
}

// The names of the measures. docs/benchmarks/judge.md defines them.
const (
	trueLost      = "true facts lost"
	trueDisputed  = "true facts disputed"
	endedRetired  = "ended facts retired"
	endedNoticed  = "ended facts noticed"
	repeatsMerged = "repeats merged"
	amendedMarked = "amended facts marked"
	amendedLost   = "amended facts lost"
	needsFound    = "needed facts found"
	contextItems  = "items in a context"
)

var measureNames = []string{
	trueLost, trueDisputed, endedRetired, endedNoticed, repeatsMerged, amendedMarked, amendedLost, needsFound, contextItems,
}

const (
	contextBudget = 300
	// actionOutdated is the Action of a Miss in which a part of the older fact was marked.
	actionOutdated engine.Action = "outdated"
)

// askedOn is when the questions are asked, unless a stream goes on for longer.
var askedOn = time.Date(2026, 1, 20, 0, 0, 0, 0, time.UTC)

// written is a statement and what became of it.
type written struct {
	Statement
	result engine.Result
	memory engine.Memory // at the end; if it was merged, the one that it was merged into
}

func (w *written) merged() bool  { return w.result.Action == engine.Duplicate }
func (w *written) retired() bool { return w.memory.Status == engine.StatusSuperseded }

// original is the number of the statement that w repeats, or its own.
func (w *written) original() int { return cmp.Or(w.Repeats, w.N) }

// updates reports whether a label says that w ends or amends the other.
func (w *written) updates(other *written) bool {
	n := other.original()
	return slices.Contains(w.Ends, n) || slices.ContainsFunc(w.Amends, func(a Amendment) bool { return a.N == n })
}

// scorer adds one stream to a report.
type scorer struct {
	*Report
	stream Stream
	all    []*written
	byID   map[string]*written // by the memory that it made
}

func (r *Report) runStream(ctx context.Context, scope *engine.Scope, stream Stream) error {
	entries := make([]engine.Entry, len(stream.Statements))
	now := askedOn
	for i, st := range stream.Statements {
		entries[i] = engine.Entry{Text: st.Text, At: st.At}
		if st.At.After(now) {
			now = st.At
		}
	}
	results, err := rememberAll(ctx, scope, entries)
	if err != nil {
		return err
	}
	s := scorer{Report: r, stream: stream, byID: map[string]*written{}}
	for i, result := range results {
		memory, err := scope.Get(ctx, result.ID)
		if err != nil {
			return err
		}
		w := &written{Statement: stream.Statements[i], result: result, memory: memory}
		s.all = append(s.all, w)
		if !w.merged() {
			s.byID[result.ID] = w
		}
	}
	for _, w := range s.all {
		s.scoreStatement(w)
	}
	for _, q := range stream.Questions {
		query := engine.Query{Text: q.Query, Budget: contextBudget, Filter: engine.Filter{Now: now}}
		block, err := scope.Context(ctx, engine.ContextQuery{Query: query})
		if err != nil {
			return err
		}
		s.scoreQuestion(q, block)
	}
	return nil
}

func (s *scorer) numbered(n int) *written { return s.all[s.stream.index(n)] }

func (s *scorer) scoreStatement(w *written) {
	for _, n := range w.Ends {
		s.scoreEnded(s.numbered(n), w)
	}
	for _, a := range w.Amends {
		s.scoreAmended(s.numbered(a.N), w, a)
	}
	updated := slices.ContainsFunc(s.all, func(later *written) bool { return later.updates(w) })
	switch {
	case w.Repeats != 0:
		s.scoreRepeat(s.numbered(w.Repeats), w)
	case !updated && !w.Passing:
		s.scoreTrue(w)
	}
}

func (s *scorer) scoreEnded(old, by *written) {
	action := standing(old, by)
	s.add(endedRetired, by.How, languageOf(old.Text, by.Text), one(action == engine.Superseded))
	s.add(endedNoticed, by.How, languageOf(old.Text, by.Text), one(action != engine.Added))
	if action != engine.Superseded {
		s.miss(old, by, ExpectSupersede, action)
	}
}

// standing says how the older of two statements has ended up.
func standing(old, by *written) engine.Action {
	switch {
	case old.retired():
		return engine.Superseded
	case len(old.memory.Outdated) > 0:
		return actionOutdated
	case slices.Contains(by.result.Conflicts, old.result.ID):
		return engine.Conflict
	}
	return engine.Added
}

func (s *scorer) scoreAmended(old, by *written, a Amendment) {
	if slices.ContainsFunc(s.all, func(later *written) bool { return slices.Contains(later.Ends, a.N) }) {
		return // It is scored as an ended fact.
	}
	lost, marked := old.merged() || old.retired(), false
	for _, span := range old.memory.Outdated {
		// What held after this amendment may have been replaced by a later one.
		later := s.byID[span.By]
		rightly := later != nil && later != by && later.updates(old)
		if a.Holds != "" && strings.Contains(span.Text, strings.TrimRight(a.Holds, ".")) && !rightly {
			lost = true
		}
		if strings.Contains(span.Text, strings.TrimRight(a.Stale, ".")) || strings.Contains(a.Stale, span.Text) {
			marked = true
		}
	}
	s.add(amendedMarked, "", languageOf(old.Text, by.Text), one(marked && !lost))
	s.add(amendedLost, "", languageOf(old.Text, by.Text), one(lost))
	if lost || !marked {
		s.miss(old, by, "amend", standing(old, by))
	}
}

func (s *scorer) scoreRepeat(old, repeat *written) {
	into := s.byID[repeat.result.ID]
	merged := repeat.merged() && into != nil && into.original() == old.original()
	s.add(repeatsMerged, "", languageOf(old.Text, repeat.Text), one(merged))
	if !merged {
		s.miss(old, repeat, ExpectDuplicate, repeat.result.Action)
	}
}

func (s *scorer) scoreTrue(w *written) {
	lost := true
	switch {
	case w.merged():
		s.miss(s.byID[w.result.ID], w, ExpectKeep, engine.Duplicate)
	case w.retired():
		s.miss(w, s.byID[w.memory.SupersededBy], ExpectKeep, engine.Superseded)
	case len(w.memory.Outdated) > 0:
		s.miss(w, s.byID[w.memory.Outdated[0].By], ExpectKeep, actionOutdated)
	default:
		lost = false
	}
	disputed := false
	for _, id := range w.memory.Conflicts {
		rival := s.byID[id]
		if lost || rival == nil || w.updates(rival) {
			continue
		}
		disputed = true
		if rival.N < w.N {
			s.miss(rival, w, ExpectKeep, engine.Conflict)
		} else {
			s.miss(w, rival, ExpectKeep, engine.Conflict)
		}
	}
	s.add(trueLost, "", languageOf(w.Text, w.Text), one(lost))
	s.add(trueDisputed, "", languageOf(w.Text, w.Text), one(disputed))
}

func (s *scorer) scoreQuestion(q Question, block engine.Block) {
	language := languageOf(q.Query, q.Query)
	s.add(contextItems, q.Type, language, float64(len(block.IDs)-len(block.Profile)))
	if len(q.Needs) == 0 {
		return
	}
	found := 0.0
	for _, n := range q.Needs {
		shown := func(w *written) bool { return w.original() == n && slices.Contains(block.IDs, w.result.ID) }
		found += one(slices.ContainsFunc(s.all, shown))
	}
	s.add(needsFound, q.Type, language, found/float64(len(q.Needs)))
}

// add counts one case towards a measure: overall, for its language, and for its kind if it has one.
func (r *Report) add(name, kind, language string, count float64) {
	groups := []Measure{{Name: name, By: "all"}, {Name: name, By: "language", Group: language}}
	if kind != "" {
		groups = append(groups, Measure{Name: name, By: "kind", Group: kind})
	}
	for _, g := range groups {
		i := slices.IndexFunc(r.Measures, func(m Measure) bool { return m.Name == name && m.By == g.By && m.Group == g.Group })
		if i < 0 {
			i = len(r.Measures)
			r.Measures = append(r.Measures, g)
		}
		r.Measures[i].Count += count
		r.Measures[i].Of++
	}
}

// miss lists a pair once, though both of its facts may report it.
func (s *scorer) miss(older, newer *written, expect string, action engine.Action) {
	if older == nil || newer == nil {
		return
	}
	m := Miss{Pair: Pair{Old: older.Text, New: newer.Text, Expect: expect, Lang: languageOf(older.Text, newer.Text)}, Action: action}
	if expect == ExpectSupersede {
		m.Kind = newer.How
	}
	if action != engine.Added {
		m.Confidence = newer.result.Confidence
	}
	if action == actionOutdated {
		var spans []string
		for _, span := range older.memory.Outdated {
			spans = append(spans, span.Text)
		}
		m.Outdated = strings.Join(spans, " … ")
	}
	if !slices.Contains(s.Misses, m) {
		s.Misses = append(s.Misses, m)
	}
}

func languageOf(a, b string) string {
	switch {
	case lang.Cyrillic(a) != lang.Cyrillic(b):
		return "mixed"
	case lang.Cyrillic(a):
		return "ru"
	}
	return "en"
}

func one(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
