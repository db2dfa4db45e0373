package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// The write path. Text is embedded and judged outside any lock. Under the scope's
// lock the nearest facts are looked up again, and if one has no verdict yet the
// write goes round once more. A commit is visible at once, to the indexes too, and
// the reply waits until it is durable: also for a duplicate, whose original may
// have been committed a moment ago.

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
	Decision
	// Warning says why a judge could not be asked.
	Warning string `json:"warning,omitempty"`
	// Err is why this entry of a batch was not written.
	Err error `json:"-"`
}

// Remember stores an entry. A fact is first reconciled with the scope's others.
func (s *Scope) Remember(ctx context.Context, e Entry) (Result, error) {
	results := s.write(ctx, []Entry{e}, rememberRequest{}, record.ID{})
	return results[0], results[0].Err
}

// RememberBatch has the outcome of remembering the entries one by one, and is much
// faster. It always returns a result for each. An entry that fails has its Err set
// and does not stop the rest; the error returned is that of the first.
func (s *Scope) RememberBatch(ctx context.Context, entries []Entry) ([]Result, error) {
	results := make([]Result, 0, len(entries))
	for part := range slices.Chunk(entries, batchSize) {
		results = append(results, s.write(ctx, part, rememberRequest{}, record.ID{})...)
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
	r := s.write(ctx, []Entry{e}, rememberRequest{DryRun: true}, record.ID{})[0]
	if r.Action != Duplicate {
		r.ID = ""
	}
	return r, r.Err
}

// Edit writes e as the next version of a memory, without a judge. The new version
// has the old one's kind, key, speaker and session, and its tags, metadata and
// payload unless e has its own. If the memory has been superseded meanwhile, the
// edit conflicts with its current version.
func (s *Scope) Edit(ctx context.Context, id string, e Entry) (Result, error) {
	old, err := s.Alone().Get(ctx, id)
	if err != nil {
		return Result{}, err
	}
	if old.Document != "" {
		return Result{}, fault.Invalid("memory %s is part of a document; change the document and ingest it again", id)
	}
	e.Kind, e.Key, e.Speaker, e.Session = old.Kind, old.Key, old.Speaker, old.Session
	if e.Tags == nil {
		e.Tags = old.Tags
	}
	if e.Meta == nil {
		e.Meta = old.Meta
	}
	if e.Payload == nil {
		e.Payload = old.Payload
	}
	ids, err := parseIDs([]string{id})
	if err != nil {
		return Result{}, err
	}
	r := s.write(ctx, []Entry{e}, rememberRequest{}, ids[0])[0]
	return r, r.Err
}

type rememberRequest struct {
	Model  embed.Model // that made the drafts' vectors
	Drafts []draft
	Judges judging
	DryRun bool
}

// outcome is the owner's answer for one draft: a result, an error or a question.
type outcome struct {
	Result   Result
	Err      *fault.Wire `json:",omitempty"`
	Question []pending   `json:",omitempty"` // for the caller's own judge
}

// prepare checks and embeds entries. The drafts of those that failed are unusable.
func (s *Scope) prepare(ctx context.Context, entries []Entry) (drafts []draft, model embed.Model, errs []error) {
	drafts, errs = make([]draft, len(entries)), make([]error, len(entries))
	v, err := s.engine.vectorizer(ctx)
	for i, e := range entries {
		drafts[i], errs[i] = e.draft()
		errs[i] = cmp.Or(s.who.mayWrite(), errs[i], err)
	}
	return drafts, v.fill(ctx, drafts, errs), errs
}

func (s *Scope) write(ctx context.Context, entries []Entry, req rememberRequest, replaces record.ID) []Result {
	drafts, model, errs := s.prepare(ctx, entries)
	req.Model, req.Judges = model, s.engine.judging()
	results := make([]Result, len(entries))
	var places []int
	for i, d := range drafts {
		if results[i].Err = errs[i]; errs[i] == nil {
			d.Replaces = replaces
			req.Drafts, places = append(req.Drafts, d), append(places, i)
		}
		// The caller's judges must answer about a fact before the next entry is written.
		if len(places) > 0 && (i == len(drafts)-1 || req.Judges.askCaller() && errs[i] == nil && d.judged()) {
			for j, r := range s.send(ctx, req) {
				results[places[j]] = r
			}
			req.Drafts, places = nil, nil
		}
	}
	return results
}

// send writes drafts, of which only the last can come back as a question.
func (s *Scope) send(ctx context.Context, req rememberRequest) []Result {
	results := make([]Result, len(req.Drafts))
	outcomes, err := rememberOp.on(ctx, s, req)
	for i := range results {
		if results[i].Err = err; err == nil {
			results[i] = outcomes[i].Result
			results[i].Err = outcomes[i].Err.Unpack()
		}
	}
	if last := len(results) - 1; err == nil && outcomes[last].Question != nil {
		d := req.Drafts[last]
		warning := s.engine.answer(ctx, &d, outcomes[last].Question)
		req.Drafts = []draft{d}
		results[last] = s.send(ctx, req)[0]
		results[last].Warning = cmp.Or(warning, outcomes[last].Result.Warning, results[last].Warning)
	}
	return results
}

var rememberOp = newOp("remember", (*core).remember)

func (c *core) remember(ctx context.Context, who caller, req rememberRequest) ([]outcome, error) {
	settings, err := c.backend.Settings(ctx)
	if err == nil && !req.DryRun {
		settings, err = c.bind(ctx, req.Model)
	}
	if err != nil {
		return nil, err
	}
	if req.Model.Name == NoModel || settings.Config[judgeSetting] == off {
		req.Judges = noJudge
	}
	judged := func(d draft) bool { return req.Judges != noJudge && d.judged() }
	var outcomes []outcome
	// A judged fact has a commit of its own; a run of other drafts shares one.
	for next := 0; next < len(req.Drafts); next = len(outcomes) {
		var more []outcome
		if rest := req.Drafts[next:]; judged(rest[0]) {
			more, err = c.writeJudged(ctx, who, req, next)
		} else if n := slices.IndexFunc(rest, judged); n >= 0 {
			more, err = c.writePlain(ctx, who, req, next, next+n)
		} else {
			more, err = c.writePlain(ctx, who, req, next, len(req.Drafts))
		}
		if err != nil {
			return c.failRest(ctx, outcomes, len(req.Drafts), err)
		}
		outcomes = append(outcomes, more...)
	}
	return outcomes, c.sync(ctx)
}

// failRest still acknowledges the drafts that were committed before an error.
func (c *core) failRest(ctx context.Context, done []outcome, n int, err error) ([]outcome, error) {
	if len(done) == 0 || c.sync(ctx) != nil {
		return nil, err
	}
	for len(done) < n {
		done = append(done, outcome{Err: fault.Pack(err)})
	}
	return done, nil
}

func (c *core) writePlain(ctx context.Context, who caller, req rememberRequest, from, to int) ([]outcome, error) {
	drafts := req.Drafts[from:to]
	refusals, err := c.checkOrigins(ctx, who, drafts)
	if err != nil {
		return nil, err
	}
	return once(ctx, c, who, from, func(t *txn) ([]outcome, error) {
		if req.DryRun {
			defer t.discard()
		}
		if err := checkModel(t.Settings().Space.Model, req.Model); err != nil {
			return nil, err
		}
		outcomes := make([]outcome, len(drafts))
		for i, d := range drafts {
			if outcomes[i].Err = fault.Pack(cmp.Or(refusals[i], t.refuse(d))); outcomes[i].Err != nil {
				continue
			}
			if outcomes[i].Result, err = t.write(d); err != nil {
				return nil, err
			}
		}
		return outcomes, nil
	})
}

// checkOrigins refuses each draft that claims to be drawn from a memory out of the
// caller's reach, and lowers its source to that of the least trusted one.
func (c *core) checkOrigins(ctx context.Context, who caller, drafts []draft) ([]error, error) {
	refusals := make([]error, len(drafts))
	if !slices.ContainsFunc(drafts, func(d draft) bool { return len(d.Record.Origins) > 0 }) {
		return refusals, nil
	}
	return refusals, c.read(ctx, who, func(v view) error {
		for i, d := range drafts {
			ids := d.Record.From()
			origins, err := v.Get(ids...)
			if err != nil {
				return err
			}
			for j, origin := range origins {
				if origin == nil {
					refusals[i] = notFound(ids[j].String())
				} else {
					d.Record.Source = min(d.Record.Source, origin.Source)
				}
			}
		}
		return nil
	})
}
