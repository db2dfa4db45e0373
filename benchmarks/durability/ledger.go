// Package durability breaks a store on purpose, under concurrent writers, and counts
// what was lost: by simulated power cuts, injected disk errors, real kills, hand-overs
// and damage to its files.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package durability

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/memstone/memstone/engine"
)

// Report is the outcome of a run. All is well if Problems is empty.
type Report struct {
	Fault        string `json:"fault"`
	Faults       int    `json:"faults"`
	Acknowledged int    `json:"acknowledged"`
	// Problems lists acknowledged writes that were lost or doubled, erased ones that came
	// back, half-done supersessions and whatever Check found.
	Problems []string `json:"problems"`
	// Outcomes counts what became of the stores, where that varies.
	Outcomes map[string]int `json:"outcomes,omitempty"`
}

// ledger is what writers were told. Every text that they write is unique.
type ledger struct {
	mu     sync.Mutex
	kept   map[string]string // text by id
	erased map[string]bool
	total  int
}

func newLedger() *ledger { return &ledger{kept: map[string]string{}, erased: map[string]bool{}} }

func (l *ledger) wrote(id, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kept[id] = text
	l.total++
}

func (l *ledger) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total
}

// erasing notes that an id may now be there or not; done says that it must not be.
func (l *ledger) erasing(id string, done bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.kept, id); done {
		l.erased[id] = true
	}
}

func (l *ledger) clone() *ledger {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &ledger{kept: maps.Clone(l.kept), erased: maps.Clone(l.erased), total: l.total}
}

const root = "test"

// audit compares a store with the ledger.
func (l *ledger) audit(ctx context.Context, e *engine.Engine) (problems []string, err error) {
	s, err := e.Scope(root, engine.WithChildren())
	if err != nil {
		return nil, err
	}
	report := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	missing, seen, current := maps.Clone(l.kept), map[string]bool{}, map[string]int{}
	for m, err := range s.Each(ctx, engine.Listing{All: true}) {
		if err != nil {
			return nil, err
		}
		if missing[m.ID] == m.Text {
			delete(missing, m.ID)
		}
		if seen[m.Text] || l.erased[m.ID] {
			report("%q is doubled, or back from erasure", m.Text)
		}
		if seen[m.Text] = true; m.Key != "" {
			current[m.Scope+" "+m.Key] += map[bool]int{true: 1}[m.Status == engine.StatusCurrent]
		}
	}
	for id, text := range missing {
		report("%q (%s) is lost", text, id)
	}
	for key, n := range current {
		if n != 1 {
			report("%s has %d current versions", key, n)
		}
	}
	found, err := e.Check(ctx)
	for _, p := range found {
		report("check: %s %s", p.Scope, p.What)
	}
	return problems, err
}
