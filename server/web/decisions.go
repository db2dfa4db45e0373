package web

import (
	"slices"
	"time"

	"github.com/memstone/memstone/engine"
)

// The feed of decisions looks at this many of the latest facts, and lists this many at most.
const (
	decidedAmong  = 1000
	mostDecisions = 50
)

// byRule names the deciders that are no judge: a key, the writer or a person.
var byRule = []string{"", "key", "replaces", "edit"}

type decisionList struct {
	Decisions []decision `json:"decisions"`
}

type decision struct {
	What   engine.Standing `json:"what" jsonschema:"superseded, outdated or merged."`
	Memory engine.Memory   `json:"memory"`
	By     engine.Memory   `json:"by" jsonschema:"The memory that it gave way to."`
	Time   time.Time       `json:"time"`
	engine.Decision
}

func decisions(c *call, _ none) (decisionList, error) {
	list := decisionList{Decisions: []decision{}}
	latest := engine.Listing{Filter: engine.Filter{Kinds: []engine.Kind{engine.KindFact}}, All: true, Reverse: true, Limit: decidedAmong}
	for written, err := range c.scope.Each(c.ctx, latest) {
		if err != nil {
			return list, err
		}
		if slices.Contains(byRule, written.Judge) {
			continue
		}
		versions, err := c.scope.History(c.ctx, written.ID)
		if err != nil {
			return list, err
		}
		list.Decisions = append(list.Decisions, decidedWith(written, versions)...)
		if len(list.Decisions) >= mostDecisions {
			break
		}
	}
	return list, nil
}

// decidedWith returns the links that were made when a fact was written: those between it
// and the versions that were there before it.
func decidedWith(written engine.Memory, versions []engine.Memory) []decision {
	var found []decision
	for _, other := range versions {
		if other.ID == written.ID || other.Recorded.After(written.Recorded) {
			continue
		}
		for _, pair := range [][2]engine.Memory{{other, written}, {written, other}} {
			if what := standingOf(pair[0], pair[1]); what != "" && !other.Merged {
				found = append(found, decision{what, pair[0], pair[1], written.Recorded, written.Decision})
			}
		}
	}
	return found
}

// standingOf says how a memory gave way to another, or returns "" if it did not.
func standingOf(m, by engine.Memory) engine.Standing {
	switch {
	case m.SupersededBy == by.ID && m.Merged:
		return engine.StandsMerged
	case m.SupersededBy == by.ID && by.Judge != "edit":
		return engine.StandsSuperseded
	case slices.ContainsFunc(m.Outdated, func(claim engine.Outdated) bool { return claim.By == by.ID }):
		return engine.StandsOutdated
	}
	return ""
}
