// Package extract turns talk into standing facts. Each fact is drawn from its messages,
// has their speaker, time and trust, and is reconciled like any other. Erasing a message
// erases what was drawn from it alone; forgetting one ends that.
//
// With no LLM, rules of grammar make each sentence stand alone with the help of the turns
// before it, and the local judge's model says which are worth keeping. An LLM reads any
// language, splits claims apart and writes relations to package graph. Credentials and
// <private> spans reach neither.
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
	"github.com/memstone/memstone/internal/redact"
)

// Options adjust a run. The zero value reads people's turns with no LLM.
type Options struct {
	// LLM extracts if it is set. Where it fails, the messages are read without it, with a warning.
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

	// corrects is the text of an earlier fact of the session that this one puts right.
	corrects string
}

// Report is the outcome of a run, or of as much as was done before an error.
type Report struct {
	// Messages counts those that were read.
	Messages int
	Facts    []Fact
	// Dropped counts the LLM's facts that their messages do not bear out.
	Dropped int
	// Redacted counts the credentials in the messages, which were left out of their facts.
	Redacted int
	// Warnings say where a model failed, and what could not be read.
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
	read, err := r.alreadyRead(ctx, f.Session, 0)
	if err != nil {
		return Report{}, err
	}
	for m, err := range scope.Alone().Each(ctx, engine.Listing{Filter: f}) {
		if err != nil {
			return Report{}, err
		}
		r.add(m, !read[m.ID])
	}
	return r.all(ctx)
}

// Recent is Run for the messages of a session that follow the last one which was read. Its
// cost does not grow with the session, so it suits a call after every turn.
func Recent(ctx context.Context, scope *engine.Scope, session string, o Options) (Report, error) {
	if session == "" {
		return Report{}, fault.Invalid("name the session to read")
	}
	r := &run{Options: o, scope: scope, noting: !o.DryRun}
	const lastNotes = 4
	read, err := r.alreadyRead(ctx, session, lastNotes)
	if err != nil {
		return Report{}, err
	}
	// The last message that was read may have been forgotten since, so all are listed.
	l := engine.Listing{Filter: engine.Filter{Kinds: []engine.Kind{engine.KindMessage}, Session: session}, All: true, Reverse: true}
	var newest []engine.Memory
	unread := -1
	for l.Limit = 2 * historyTurns; ; l.Limit *= 4 {
		newest, err = scope.Alone().List(ctx, l)
		if err != nil {
			return Report{}, err
		}
		unread = slices.IndexFunc(newest, func(m engine.Memory) bool { return read[m.ID] })
		if len(newest) < l.Limit || unread >= 0 && unread+historyTurns <= len(newest) {
			break
		}
	}
	for i, m := range slices.Backward(newest) {
		if m.Status == engine.StatusCurrent {
			r.add(m, unread < 0 || i < unread)
		}
	}
	return r.all(ctx)
}

// Messages extracts from these memories, in order, whether or not they have been read
// before. They must be within the handle's reach; under DryRun they need not be stored.
func Messages(ctx context.Context, scope *engine.Scope, memories []engine.Memory, o Options) (Report, error) {
	r := &run{Options: o, scope: scope}
	for i, m := range memories {
		if m.ID == "" && !o.DryRun {
			return Report{}, fault.Invalid("message %d has no id; store it first, so that its facts can be linked to it", i)
		}
		m.Source = cmp.Or(m.Source, engine.SourceUser)
		r.add(m, true)
	}
	return r.all(ctx)
}

// message is a turn to draw facts from. Its text is without credentials and private spans.
type message struct {
	engine.Memory
	// earlier holds the turns just before it, oldest first, as they are stored.
	earlier []engine.Memory
}

// historyTurns is how many turns before a message can bear on how it is read.
const historyTurns = 12

// before returns the turn that the message may answer, redacted, or nil.
func (m message) before() *engine.Memory {
	if len(m.earlier) == 0 {
		return nil
	}
	return new(cleaned(m.earlier[len(m.earlier)-1]))
}

func cleaned(m engine.Memory) engine.Memory {
	m.Text, _ = redact.Clean(m.Text)
	return m
}

type run struct {
	Options
	scope    *engine.Scope
	noting   bool
	messages []message
	history  map[string][]engine.Memory // by session
	failures int                        // of the LLM, in a row
	noModel  bool                       // the local model is not to be had
	foreign  int                        // messages in a language that the rules cannot read
	report   Report
}

// add takes the next turn, which is only context unless it is new.
func (r *run) add(m engine.Memory, isNew bool) {
	if r.history == nil {
		r.history = map[string][]engine.Memory{}
	}
	earlier := r.history[m.Session]
	earlier = earlier[max(0, len(earlier)-historyTurns):]
	r.history[m.Session] = append(earlier, m)
	if isNew && r.reads(m) {
		var redacted int
		m.Text, redacted = redact.Clean(m.Text)
		r.report.Redacted += redacted
		r.messages = append(r.messages, message{m, earlier})
	}
}

func (r *run) reads(m engine.Memory) bool {
	role := talk.Role(m)
	return role != "system" && role != "developer" && (role != "assistant" || r.Assistant)
}

func (r *run) all(ctx context.Context) (Report, error) {
	messages := r.messages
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
	if r.foreign > 0 {
		r.report.Warnings = append(r.report.Warnings, fmt.Sprintf("%d of the messages seem to be in neither English nor Russian, and only an LLM can read those for facts", r.foreign))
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
		r.report.Warnings = append(r.report.Warnings, fmt.Sprintf("%s were read without it: %v", which, err))
	}
	facts, err = r.findLocally(ctx, batch)
	return facts, false, err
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

// store writes facts in order. A correction waits for those before it, since it may replace one.
func (r *run) store(ctx context.Context, facts []Fact) error {
	for len(facts) > 0 {
		n := 1
		for n < len(facts) && facts[n].corrects == "" {
			n++
		}
		if err := r.storeTogether(ctx, facts[:n]); err != nil {
			return err
		}
		facts = facts[n:]
	}
	return nil
}

// corrected returns the id of the fact that f puts right, if that is still current.
func (r *run) corrected(ctx context.Context, f Fact) ([]string, error) {
	if f.corrects == "" {
		return nil, nil
	}
	const recent = 32
	same := engine.Filter{Kinds: []engine.Kind{engine.KindFact}, Session: f.Session, Speaker: f.Speaker}
	facts, err := r.scope.Alone().List(ctx, engine.Listing{Filter: same, Reverse: true, Limit: recent})
	for _, old := range facts {
		if old.Text == f.corrects && len(old.From) > 0 {
			return []string{old.ID}, nil
		}
	}
	return nil, err
}

func (r *run) storeTogether(ctx context.Context, facts []Fact) error {
	entries := make([]engine.Entry, len(facts))
	for i, f := range facts {
		entries[i] = engine.Entry{Text: f.Text, At: f.At, Source: f.Source, Speaker: f.Speaker, Session: f.Session, Tags: r.Tags, From: f.From, Dependent: len(f.From) > 0}
	}
	var failed error
	if entries[0].Replaces, failed = r.corrected(ctx, facts[0]); failed != nil {
		return failed
	}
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
