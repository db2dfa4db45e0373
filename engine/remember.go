package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/memstone/memstone/engine/internal/consult"
	"github.com/memstone/memstone/engine/internal/limit"
	"github.com/memstone/memstone/engine/internal/rules"
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
)

// Action is what a write did.
type Action string

// The actions.
const (
	Added      Action = "added"      // a new memory; its Status says if it is history or still to come
	Duplicate  Action = "duplicate"  // already known; ID is the memory that says it
	Superseded Action = "superseded" // a new memory that retired others
	Conflict   Action = "conflict"   // a new memory that may contradict others; all stay current
)

// Result is the outcome of one write.
type Result struct {
	ID         string   `json:"id"`
	Action     Action   `json:"action"`
	Status     Status   `json:"status"`
	Superseded []string `json:"superseded"`
	Conflicts  []string `json:"conflicts"`
	// Related lists current facts on the same matter that were left standing. If the new
	// fact replaces one after all, remember it again with that id in Replaces.
	Related []string `json:"related"`
	// Amended lists the facts of which it replaced a claim. They stay current.
	Amended []string `json:"amended,omitempty"`
	Nature  Nature   `json:"nature,omitempty"`
	Decision
	// Warning says why a judge could not be asked.
	Warning string `json:"warning,omitempty"`
	// Err is why this entry of a batch was not written.
	Err error `json:"-"`
}

// Remember stores an entry. A fact is first reconciled with the scope's others.
func (s *Scope) Remember(ctx context.Context, e Entry) (Result, error) {
	result := s.write(ctx, []Entry{e}, false)[0]
	return result, result.Err
}

// RememberBatch has the outcome of remembering the entries one by one, and is much
// faster. It always returns a result for each. An entry that fails has its Err set
// and does not stop the rest; the error returned is that of the first.
func (s *Scope) RememberBatch(ctx context.Context, entries []Entry) ([]Result, error) {
	results := make([]Result, 0, len(entries))
	for part := range slices.Chunk(entries, batchSize) {
		results = append(results, s.write(ctx, part, false)...)
	}
	for i, r := range results {
		if r.Err != nil {
			return results, fmt.Errorf("entry %d: %w", i, r.Err)
		}
	}
	return results, nil
}

// batchSize bounds the entries of one request, and so how long it holds a scope.
const batchSize = 256

// Preview returns what Remember would, and writes nothing. The result has an ID
// only for a duplicate.
func (s *Scope) Preview(ctx context.Context, e Entry) (Result, error) {
	r := s.write(ctx, []Entry{e}, true)[0]
	if r.Action != Duplicate {
		r.ID = ""
	}
	return r, r.Err
}

// Edit writes e as the next version of a memory, without a judge. The new version has
// the old one's kind, key, speaker and session. It also has its text, tags, metadata,
// payload and expiry, unless e has its own; an empty slice or map removes them all.
//
// With no Text, it changes the tags, metadata, nature, time or expiry in place, and the
// result is a Duplicate with the same id. If the memory has been superseded meanwhile, an
// edit of its text conflicts with its current version.
func (s *Scope) Edit(ctx context.Context, id string, e Entry) (Result, error) {
	old, err := s.Alone().Get(ctx, id)
	if err != nil {
		return Result{}, err
	}
	switch {
	case old.Status == StatusExpired:
		return Result{}, fault.NoSuchMemory(id)
	case old.Document != "":
		return Result{}, fault.Invalid("memory %s is part of a document; change the document and ingest it again", id)
	case len(e.Replaces) > 0:
		return Result{}, fault.Invalid("an edit replaces only the memory that it edits")
	}
	d, err := e.inheriting(old).draft()
	if err != nil {
		return Result{}, err
	}
	d.LabelsOnly = e.labelsOnly()
	d.Edits, err = parseID(id)
	if err != nil {
		return Result{}, err
	}
	result := s.send(ctx, []wire.Draft{d}, false)[0]
	return result, result.Err
}

// Validate reports what Remember would refuse in the entry itself, without a store.
func (e Entry) Validate() error {
	if _, err := parseIDs(e.From); err != nil {
		return fault.Invalid("from: %v", err)
	}
	if _, err := parseIDs(e.Replaces); err != nil {
		return fault.Invalid("replaces: %v", err)
	}
	_, err := e.draft()
	return err
}

// write checks entries, and sends those that pass.
func (s *Scope) write(ctx context.Context, entries []Entry, dryRun bool) []Result {
	results := make([]Result, len(entries))
	var drafts []wire.Draft
	var places []int
	for i, e := range entries {
		d, err := e.draft()
		results[i].Err = limit.First(rules.MayWrite(s.who), err)
		if results[i].Err == nil {
			drafts = append(drafts, d)
			places = append(places, i)
		}
	}
	for n, result := range s.send(ctx, drafts, dryRun) {
		results[places[n]] = result
	}
	return results
}

// written is the results of some drafts.
type written struct {
	wire.Embeds
	results []Result
}

// send writes drafts in order, and returns a result for each.
func (s *Scope) send(ctx context.Context, drafts []wire.Draft, dryRun bool) []Result {
	var results []Result
	for len(results) < len(drafts) {
		// If the store moves to another model midway, the rest goes by the new route.
		_, err := withVectors(ctx, s.engine, func(route vectorRoute) (written, error) {
			done := s.sendBy(ctx, route, drafts[len(results):], dryRun)
			results = append(results, done.results...)
			return done, nil
		})
		for err != nil && len(results) < len(drafts) {
			results = append(results, Result{Err: err})
		}
	}
	return results
}

// sendBy sends drafts in as few requests as it can. It stops early if the owner declines.
func (s *Scope) sendBy(ctx context.Context, route vectorRoute, drafts []wire.Draft, dryRun bool) written {
	req := wire.RememberRequest{Judging: s.engine.judging(), DryRun: dryRun}
	var errs []error
	req.Embedding, errs = route.fill(ctx, drafts)
	callerJudges := req.Judging == wire.CallerJudge || req.Judging == wire.SecondJudge
	results := make([]Result, len(drafts))
	var places []int
	for i, d := range drafts {
		results[i].Err = errs[i]
		if errs[i] == nil {
			req.Drafts = append(req.Drafts, d)
			places = append(places, i)
		}
		// The caller's judges must answer about a fact before the next entry is written.
		mustWait := callerJudges && errs[i] == nil && rules.NeedsJudge(d)
		if len(places) == 0 || !mustWait && i < len(drafts)-1 {
			continue
		}
		part := s.exchange(ctx, req)
		for n, result := range part.results {
			results[places[n]] = result
		}
		if part.Declined {
			return written{part.Embeds, results[:places[len(part.results)]]}
		}
		req.Drafts = nil
		places = nil
	}
	return written{results: results}
}

// exchange makes one request. Only its last draft can come back as questions for the
// caller's judges, and that draft is then sent again with their verdicts.
func (s *Scope) exchange(ctx context.Context, req wire.RememberRequest) written {
	reply, err := call(ctx, s, wire.Remember, req)
	if err != nil {
		return written{results: slices.Repeat([]Result{{Err: err}}, len(req.Drafts))}
	}
	var results []Result
	for i, outcome := range reply.Outcomes {
		switch {
		case outcome.Err != nil:
			results = append(results, Result{Err: outcome.Err.Unpack()})
		case len(outcome.Questions) == 0:
			results = append(results, resultOf(outcome.Result))
		default:
			warning := s.engine.answer(ctx, outcome.Questions)
			d := req.Drafts[i]
			d.Verdicts = outcome.Verdicts
			consult.AddRound(&d, outcome.Questions)
			req.Drafts = []wire.Draft{d}
			again := s.exchange(ctx, req)
			for _, result := range again.results {
				result.Warning = cmp.Or(warning, outcome.Result.Warning, result.Warning)
				results = append(results, result)
			}
			return written{again.Embeds, results}
		}
	}
	return written{reply.Embeds, results}
}

func resultOf(r wire.Result) Result {
	return Result{
		ID:         r.ID.String(),
		Action:     Action(r.Action),
		Status:     Status(r.Status),
		Superseded: idStrings(r.Superseded),
		Conflicts:  idStrings(r.Conflicts),
		Related:    idStrings(r.Related),
		Amended:    optionalIDs(r.Amended),
		Nature:     Nature(r.Nature),
		Decision:   decisionOf(r.Decision),
		Warning:    r.Warning,
	}
}
