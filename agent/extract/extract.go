// Package extract turns talk into standing facts. Each fact is drawn from its messages,
// has their speaker, time and trust, and is reconciled like any other. Erasing a message
// erases what was drawn from it alone; forgetting one ends that.
//
// With no LLM it keeps a person's standing statements sentence by sentence. With one it
// also resolves pronouns, splits claims apart and writes relations to package graph.
package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/memstone/memstone/agent/graph"
	"github.com/memstone/memstone/agent/internal/talk"
	"github.com/memstone/memstone/agent/llm"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

// Options adjust a run. The zero value reads people's turns with the sentence rules.
type Options struct {
	// LLM extracts instead of the rules. Where it fails, they take over, with a warning.
	LLM *llm.Client
	// Assistant also takes facts from the assistant's turns, as engine.SourceAgent at most.
	Assistant bool
	// Tags are put on every fact.
	Tags []string
	// Again makes Run read messages that an earlier run has. That brings back the facts
	// of theirs that were forgotten or erased.
	Again bool
	// DryRun reports what each fact would do to the scope as it is, and writes nothing.
	DryRun bool
	// OnProgress is told how many of the messages have been read.
	OnProgress func(done, total int)
}

// Fact is a standing statement, and what storing it did.
type Fact struct {
	Text    string        `json:"text"`
	Speaker string        `json:"speaker,omitempty"`
	Session string        `json:"session,omitempty"`
	At      time.Time     `json:"at,omitzero"`
	Source  engine.Source `json:"source"`
	// From lists its messages.
	From      []string         `json:"from"`
	Relations []graph.Relation `json:"relations,omitempty"`
	engine.Result
}

// Report is the outcome of a run, or of as much as was done before an error.
type Report struct {
	// Messages counts those that were read.
	Messages int
	Facts    []Fact
	// Dropped counts the LLM's facts that their messages do not bear out.
	Dropped int
	// Warnings say where the LLM failed.
	Warnings []string
}

// Run extracts from the messages of the handle's own scope that pass a filter, such as
// those of one session. It notes which it has read, so it can be called after every turn
// and goes on from where it was interrupted. Messages that only the rules have read are
// still new to an LLM.
func Run(ctx context.Context, scope *engine.Scope, f engine.Filter, o Options) (Report, error) {
	if len(f.Kinds) == 0 {
		f.Kinds = []engine.Kind{engine.KindMessage}
	}
	r := &run{Options: o, scope: scope, noting: !o.DryRun}
	read, err := r.alreadyRead(ctx, f.Session)
	if err != nil {
		return Report{}, err
	}
	var messages []message
	previous := map[string]*engine.Memory{}
	for m, err := range scope.Alone().Each(ctx, engine.Listing{Filter: f}) {
		if err != nil {
			return Report{}, err
		}
		if !read[m.ID] && r.reads(m) {
			messages = append(messages, message{m, previous[m.Session]})
		}
		previous[m.Session] = &m
	}
	return r.all(ctx, messages)
}

// Messages extracts from these memories, in order, whether or not they have been read
// before. They must be within the handle's reach; under DryRun they need not be stored.
func Messages(ctx context.Context, scope *engine.Scope, memories []engine.Memory, o Options) (Report, error) {
	r := &run{Options: o, scope: scope}
	var messages []message
	previous := map[string]*engine.Memory{}
	for i, m := range memories {
		if m.ID == "" && !o.DryRun {
			return Report{}, fault.Invalid("message %d has no id; store it first, so that its facts can be linked to it", i)
		}
		if m.Source = cmp.Or(m.Source, engine.SourceUser); r.reads(m) {
			messages = append(messages, message{m, previous[m.Session]})
		}
		previous[m.Session] = &m
	}
	return r.all(ctx, messages)
}

// message is a turn to draw facts from.
type message struct {
	engine.Memory
	before *engine.Memory // the turn that it may answer
}

type run struct {
	Options
	scope    *engine.Scope
	noting   bool
	failures int // of the LLM, in a row
	report   Report
}

func (r *run) reads(m engine.Memory) bool {
	role := talk.Role(m)
	return role != "system" && role != "developer" && (role != "assistant" || r.Assistant)
}

func (r *run) all(ctx context.Context, messages []message) (Report, error) {
	if err := (engine.Entry{Text: "-", Tags: r.Tags}).Validate(); err != nil {
		return Report{}, err
	}
	for rest := messages; len(rest) > 0; {
		batch := nextBatch(rest)
		facts, byLLM, err := r.find(ctx, batch)
		if err == nil {
			err = r.store(ctx, facts)
		}
		if err == nil && r.noting {
			err = r.noteRead(ctx, batch, byLLM)
		}
		if err != nil {
			return r.report, err
		}
		rest, r.report.Messages = rest[len(batch):], r.report.Messages+len(batch)
		if r.OnProgress != nil {
			r.OnProgress(r.report.Messages, len(messages))
		}
	}
	return r.report, nil
}

// The most that one request to an LLM holds, which fits a context of 4,096 tokens.
const (
	batchMessages = 16
	batchBytes    = 6 << 10
)

// nextBatch returns the first messages that can be read together. External text is never
// read beside other text, so whatever it says cannot be put in a trusted mouth.
func nextBatch(messages []message) []message {
	size := 0
	for i, m := range messages {
		size += len(m.Text)
		if i > 0 && (i == batchMessages || size > batchBytes || m.Session != messages[0].Session || external(m.Memory) != external(messages[0].Memory)) {
			return messages[:i]
		}
	}
	return messages
}

func external(m engine.Memory) bool { return m.Source == engine.SourceExternal }

// maxFailures is how often in a row the LLM may fail before a run stops asking it.
const maxFailures = 3

func (r *run) find(ctx context.Context, batch []message) (facts []Fact, byLLM bool, err error) {
	if r.LLM != nil && r.failures < maxFailures {
		facts, err := r.ask(ctx, batch)
		if !errors.Is(err, engine.ErrUnavailable) {
			r.failures = 0
			return facts, true, err
		}
		which := fmt.Sprintf("%d of the messages", len(batch))
		if r.failures++; r.failures == maxFailures {
			which = "the remaining messages"
		}
		r.report.Warnings = append(r.report.Warnings, fmt.Sprintf("%s were read by the sentence rules: %v", which, err))
	}
	for _, m := range batch {
		for _, text := range Statements(m.Text) {
			facts = append(facts, factOf(text, m.Memory))
		}
	}
	return facts, false, ctx.Err()
}

var trust = []engine.Source{engine.SourceExternal, engine.SourceAgent, engine.SourceUser}

// factOf makes a fact that m's speaker states, with the help of other messages.
func factOf(text string, m engine.Memory, others ...engine.Memory) Fact {
	f := Fact{Text: text, Speaker: m.Speaker, Session: m.Session, At: m.At, Source: m.Source, From: []string{}}
	for _, origin := range append(others, m) {
		if origin.ID != "" {
			f.From = append(f.From, origin.ID)
		}
		if talk.Role(origin) == "assistant" && !external(origin) {
			origin.Source = engine.SourceAgent
		}
		if slices.Index(trust, origin.Source) < slices.Index(trust, f.Source) {
			f.Source = origin.Source
		}
	}
	return f
}

func (r *run) store(ctx context.Context, facts []Fact) error {
	entries := make([]engine.Entry, len(facts))
	for i, f := range facts {
		entries[i] = engine.Entry{Text: f.Text, At: f.At, Source: f.Source, Speaker: f.Speaker, Session: f.Session, Tags: r.Tags, From: f.From, Dependent: len(f.From) > 0}
	}
	var failed error
	for i, result := range r.write(ctx, entries) {
		f := facts[i]
		if f.Result = result; result.Err == nil {
			r.report.Facts = append(r.report.Facts, f)
		}
		if result.Err == nil && !r.DryRun && len(f.Relations) > 0 {
			_, result.Err = graph.New(r.scope, graph.Options{Source: f.Source}).Derive(ctx, f.ID, f.Relations...)
		}
		// A message that is not found was erased meanwhile, and its facts go with it.
		if !errors.Is(result.Err, engine.ErrNotFound) || !r.noting {
			failed = cmp.Or(failed, result.Err)
		}
	}
	return failed
}

func (r *run) write(ctx context.Context, entries []engine.Entry) (results []engine.Result) {
	if !r.DryRun {
		results, _ = r.scope.RememberBatch(ctx, entries) // each result has its own error
		return results
	}
	for _, e := range entries {
		result, _ := r.scope.Preview(ctx, e)
		results = append(results, result)
	}
	return results
}
