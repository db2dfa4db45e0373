package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/memstone/memstone/agent/extract"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/redact"
)

const lockFile = "worker.lock"

// Opener calls use with a handle on the scope that turns go to.
type Opener func(use func(*engine.Scope) error) error

// Work carries out the waiting jobs, unless another worker is at it. A job that fails
// through no fault of its own stays, and the worker of the next turn tries it again.
func (s State) Work(ctx context.Context, open Opener, log Log) error {
	// A job that comes just as a worker is leaving finds the lock taken, so the worker
	// looks again once it has let go.
	for s.HasWork() {
		lock := flock.New(filepath.Join(s.dir, lockFile))
		locked, err := lock.TryLock()
		if err != nil || !locked {
			return err
		}
		err = open(func(scope *engine.Scope) error { return s.drain(ctx, scope, log) })
		if err := errors.Join(err, lock.Unlock()); err != nil {
			return err
		}
	}
	s.sweep()
	return nil
}

// errHopeless marks the failure of a job that would only fail again.
var errHopeless = errors.New("the turn is not captured")

func (s State) drain(ctx context.Context, scope *engine.Scope, log Log) error {
	for jobs := s.jobs(); len(jobs) > 0; jobs = s.jobs() {
		for _, path := range jobs {
			c := capture{state: s, scope: scope}
			err := c.run(ctx, path)
			c.done.Editor = c.job.Editor
			c.done.Scope = scope.Path()
			if c.done.Turns > 0 {
				log.Write(c.done)
			}
			if errors.Is(err, errHopeless) || errors.Is(err, engine.ErrInvalid) {
				log.Write(Entry{Editor: c.job.Editor, Fault: err.Error()})
			} else if err != nil {
				return err
			}
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// capture carries out one job. It may be cut short anywhere and run again.
type capture struct {
	state State
	scope *engine.Scope
	job   job
	place place
	done  Entry
}

func (c *capture) run(ctx context.Context, path string) error {
	if err := readJSON(path, &c.job); err != nil {
		return fmt.Errorf("%w: %w", errHopeless, err)
	}
	c.place = c.state.place(c.job.Session)
	var err error
	if c.job.Transcript == "" {
		err = c.store(ctx, c.job.Turns)
	} else {
		err = c.follow(ctx)
	}
	if err != nil {
		return err
	}
	report, err := extract.Recent(ctx, c.scope, c.job.Session, extract.Options{})
	c.done.Facts = len(report.Facts)
	c.done.Warnings = report.Warnings
	var ids []string
	for _, f := range report.Facts {
		ids = append(ids, f.ID)
	}
	return errors.Join(err, c.state.addKnown(c.job.Session, ids))
}

// The metadata of a captured turn.
const (
	editorKey = "editor"
	// turnKey is the same wherever a turn is repeated, as in the log of a forked conversation.
	turnKey = "turn"
)

// store writes the turns that are new, and then the conversation's place.
func (c *capture) store(ctx context.Context, turns []turn) error {
	var entries []engine.Entry
	seen := map[engine.Value]bool{}
	for _, t := range c.place.advance(turns) {
		e := c.entryOf(t)
		id := e.Meta[turnKey]
		same := engine.Filter{Kinds: []engine.Kind{engine.KindMessage}, Where: []engine.Condition{{Key: turnKey, Op: "=", Value: id}}}
		stored, err := c.scope.Alone().List(ctx, engine.Listing{Filter: same, All: true, Limit: 1})
		if err != nil {
			return err
		}
		if len(stored) == 0 && !seen[id] {
			entries = append(entries, e)
			c.done.Redacted += strings.Count(e.Text, redact.Mark)
		}
		seen[id] = true
	}
	results, err := c.scope.RememberBatch(ctx, entries)
	var ids []string
	for _, r := range results {
		if r.Err == nil {
			ids = append(ids, r.ID)
		}
	}
	c.done.Turns += len(ids)
	if err := errors.Join(err, c.state.addKnown(c.job.Session, ids)); err != nil {
		return err
	}
	return writeJSON(c.state.file(c.job.Session, ".place"), c.place)
}

func (c *capture) entryOf(t turn) engine.Entry {
	e := engine.Entry{
		Kind:    engine.KindMessage,
		Text:    strings.ToValidUTF8(strings.ReplaceAll(t.Text, "\x00", " "), "\uFFFD"),
		Source:  engine.SourceUser,
		Speaker: t.Role,
		Session: c.job.Session,
	}
	if t.Role != "user" {
		e.Source = engine.SourceAgent
	}
	// A clock that is ahead would keep the turn out of recall until then.
	if t.At.Before(time.Now()) {
		e.At = t.At
	}
	when := c.job.Session
	if !t.At.IsZero() {
		when = fmt.Sprint(t.At.UnixNano())
	}
	e.Meta = map[string]engine.Value{editorKey: engine.String(c.job.Editor), turnKey: engine.String("t" + digest(t.Role, t.Text, when))}
	return e
}

// advance returns turns without those at their start that repeat the last ones captured.
// An editor may tell of a prompt both before and after its turn, and a hook that is in
// the project's settings and in the user's runs twice.
func (p *place) advance(turns []turn) []turn {
	const remembered = 2
	digests := make([]string, len(turns))
	for i, t := range turns {
		digests[i] = digest(t.Role, t.Text)
	}
	repeated := min(len(p.Last), len(turns))
	for !slices.Equal(p.Last[len(p.Last)-repeated:], digests[:repeated]) {
		repeated--
	}
	p.Last = append(p.Last, digests[repeated:]...)
	p.Last = p.Last[max(0, len(p.Last)-remembered):]
	return turns[repeated:]
}
