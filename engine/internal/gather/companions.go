package gather

import (
	"slices"
	"strings"

	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/prompt"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// bareWords is the most words that an answer has if it means nothing without its question.
const bareWords = 8

// accompany gives each candidate the memories that it is not shown without. A companion
// passes the caller's filter like any hit.
func accompany(v rules.View, f *store.Filter, all []*Candidate, past bool) error {
	for _, c := range all {
		c.reading = readingOf(c.Found.Record, past)
		var err error
		switch c.Record.Kind {
		case record.Message:
			err = accompanyTurn(v, f, c, past)
		case record.Fact:
			err = accompanyFact(v, f, c, past)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readingOf returns the text by which a record's relevance is judged.
func readingOf(r *record.Record, past bool) string {
	shown := *r
	if !past {
		shown.Text = judge.Without(r.Text, r.OutdatedAt(record.Never))
	}
	if r.Key != "" && r.Kind == record.Fact {
		return r.Key + ": " + shown.Searchable()
	}
	return shown.Searchable()
}

// accompanyFact adds a fact's rivals. For a request about the past it also adds what the
// fact replaced, or what replaced it.
func accompanyFact(v rules.View, f *store.Filter, c *Candidate, past bool) error {
	ids := slices.Clone(c.Found.Record.Conflicts)
	if past {
		earlier, err := v.Labelled(c.Record.Scope, record.BySuccessor(c.Record.ID))
		if err != nil {
			return err
		}
		for _, r := range earlier {
			if !r.Is(record.Wording) {
				ids = append(ids, r.ID)
			}
		}
		if !c.Record.SupersededBy.IsZero() {
			ids = append(ids, c.Record.SupersededBy)
		}
		known := *f
		known.Validity = store.Known
		f = &known
	}
	var err error
	c.With, err = passing(v, f, ids)
	return err
}

// passing returns those of some records that pass a filter.
func passing(v rules.View, f *store.Filter, ids []record.ID) ([]wire.Found, error) {
	var refs []store.Ref
	for _, id := range ids {
		ref, _, passes, err := v.Find(id, f)
		if err != nil {
			return nil, err
		}
		if passes {
			refs = append(refs, ref)
		}
	}
	if len(refs) == 0 {
		return nil, nil
	}
	records, err := v.Load(refs)
	if err != nil {
		return nil, err
	}
	return v.ShowAll(records, f.Moment)
}

// accompanyTurn hides a turn that states a forgotten or replaced fact, and otherwise joins a bare
// answer and its question, whichever of the two was found.
func accompanyTurn(v rules.View, f *store.Filter, c *Candidate, past bool) error {
	var err error
	c.hidden, err = hides(v, f, c.Record, past)
	if err != nil {
		return err
	}
	if c.hidden {
		c.successor, err = successorOf(v, f, c.Record)
		return err
	}
	bare := isBare(c.Record)
	asks := prompt.LastQuestion(c.Record.Text) != ""
	if !bare && !asks {
		return nil
	}
	other, err := neighbour(v, f, c.Record.ID, bare)
	if err != nil || other == nil {
		return err
	}
	question, answer := c.Record, other
	if bare {
		question, answer = other, c.Record
	}
	asked := prompt.LastQuestion(question.Text)
	if asked == "" || !isBare(answer) || question.Speaker == answer.Speaker && answer.Speaker != "" {
		return nil
	}
	hidden, err := hides(v, f, other, past)
	if err != nil || hidden {
		return err
	}
	if bare {
		c.reading = asked + " " + c.reading
	}
	c.With, err = v.ShowAll([]*record.Record{other}, f.Moment)
	return err
}

func isBare(r *record.Record) bool {
	return len(r.Text) < 30*bareWords && len(strings.Fields(r.Text)) <= bareWords && !strings.Contains(r.Text, "?")
}

// neighbour returns the turn just before or just after another, or nil. It returns nil
// too if that turn fails the filter: the next one that passes belongs to another exchange.
func neighbour(v rules.View, f *store.Filter, id record.ID, before bool) (*record.Record, error) {
	everything := &store.Filter{Moment: f.Moment, Validity: store.Any, Forbid: f.Forbid}
	ref, _, _, err := v.Find(id, everything)
	if err != nil {
		return nil, err
	}
	around, err := v.Neighbours([]store.Ref{ref}, 1, everything)
	if err != nil {
		return nil, err
	}
	side := around[0].After
	if before {
		side = around[0].Before
	}
	if len(side) == 0 {
		return nil, nil
	}
	records, err := v.Load(side)
	if err != nil {
		return nil, err
	}
	_, _, passes, err := v.Find(records[0].ID, f)
	if err != nil || !passes {
		return nil, err
	}
	return records[0], nil
}

// withoutRepeatedMessages drops each message that chosen facts were drawn from or repeat
// word for word, unless it holds a word of the request that they lack.
func withoutRepeatedMessages(chosen []*Candidate, request string) []*Candidate {
	drawn := map[record.ID]string{} // the texts of the facts, by message
	stated := map[string]bool{}
	for _, c := range chosen {
		if c.Record.Kind != record.Fact {
			continue
		}
		stated[record.Fold(c.Record.Text)] = true
		for _, id := range c.Record.From() {
			drawn[id] += c.Record.Text + "\n"
		}
	}
	if len(stated) == 0 {
		return chosen
	}
	asked := slices.DeleteFunc(terms.Analyze(request), terms.IsStop)
	return slices.DeleteFunc(chosen, func(c *Candidate) bool {
		if c.Record.Kind != record.Message || c.Record.Is(record.Pinned) {
			return false
		}
		facts, repeated := drawn[c.Record.ID]
		if !repeated {
			return stated[record.Fold(c.Record.Text)]
		}
		if saysNoMore(c.Record, len(facts)) {
			return true
		}
		said, kept := terms.Analyze(c.Record.Text), terms.Analyze(facts)
		return !slices.ContainsFunc(asked, func(term string) bool {
			return slices.Contains(said, term) && !slices.Contains(kept, term)
		})
	})
}
