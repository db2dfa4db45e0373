package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lines"
	"github.com/memstone/memstone/internal/span"
)

func init() { register(rememberCommand) }

// rememberOptions lets other files add flags to remember that change its options.
var rememberOptions []func(*app, *cobra.Command) func(context.Context, *engine.Options) error

func rememberCommand(a *app) *cobra.Command {
	var e engine.Entry
	var batch string
	var dryRun, noJudge bool
	cmd := &cobra.Command{
		Use:   "remember TEXT",
		Short: "Store a fact, reconciling it with what is known",
		Example: `  memstone remember "I moved to Tbilisi"
  memstone remember 950 --key rent --at 2026-03-01
  memstone remember --batch turns.jsonl --kind message --json`,
		Args: textOrBatch("the text"),
	}
	f := cmd.Flags()
	f.StringVar(&batch, "batch", "", "read JSON Lines from this file, or - for stdin; the other flags give defaults")
	f.StringVar(&e.Key, "key", "", "a slot that holds one value at a time")
	f.StringVar((*string)(&e.Kind), "kind", "", "fact (the default), message, chunk or note")
	f.StringVar((*string)(&e.Source), "source", "", "user (the default), agent or external")
	f.StringVar(&e.Speaker, "speaker", "", "who said it")
	f.StringVar(&e.Session, "session", "", "the conversation that a message is part of")
	f.BoolVar(&e.Pin, "pin", false, "put it first in every context, and never decay it")
	f.BoolVar(&dryRun, "dry-run", false, "show what would happen, and write nothing")
	f.BoolVar(&noJudge, "no-judge", false, "apply only the rules for the same key and the same text")
	timeFlag(cmd, &e.At, "at", "when it became true (default: now)")
	durationFlag(cmd, &e.TTL, "ttl", "erase it after this long, such as 12h or 30d")
	listFlag(cmd, &e.Tags, "tag", "a tag to add; repeat for more")
	metaFlag(cmd, &e.Meta)
	completeWith(cmd, "kind", "fact", "message", "chunk", "note")
	completeWith(cmd, "source", "user", "agent", "external")
	cmd.MarkFlagsMutuallyExclusive("batch", "dry-run")
	var adjust []func(context.Context, *engine.Options) error
	for _, add := range rememberOptions {
		adjust = append(adjust, add(a, cmd))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := (engine.Entry{Text: "-", Source: e.Source}).Validate(); err != nil {
			return usageError{err}
		}
		ctx, o := cmd.Context(), a.creating()
		o.DisableJudge, o.MustExist = noJudge, dryRun
		for _, apply := range adjust {
			if err := apply(ctx, &o); err != nil {
				return err
			}
		}
		if len(args) == 0 {
			return a.rememberBatch(ctx, o, batch, e)
		}
		e.Text = args[0]
		return a.rememberOne(ctx, o, e, dryRun)
	}
	return cmd
}

func (a *app) rememberOne(ctx context.Context, o engine.Options, e engine.Entry, dryRun bool) error {
	if err := e.Validate(); err != nil {
		return err
	}
	write := (*engine.Scope).Remember
	if dryRun {
		write = (*engine.Scope).Preview
	}
	use := func(s *engine.Scope) error {
		result, err := write(s, ctx, e)
		if err != nil {
			return err
		}
		return a.emitResult(result)
	}
	err := a.withScope(ctx, o, use)
	if dryRun && isNoStore(err) {
		return a.withScratch(ctx, o, use)
	}
	return err
}

func (a *app) emitResult(r engine.Result) error {
	if r.Warning != "" {
		a.warnf("%s", r.Warning)
	}
	return emit(a, r, func() string {
		text := strings.TrimSpace(fmt.Sprintf("%s %s", r.Action, r.ID))
		if r.Status != engine.StatusCurrent {
			text += fmt.Sprintf(" (%s)", r.Status)
		}
		if len(r.Superseded) > 0 {
			text += "\n" + indent("replaces "+strings.Join(r.Superseded, ", "))
		}
		if len(r.Conflicts) > 0 {
			text += "\n" + indent("may contradict "+strings.Join(r.Conflicts, ", ")+"; settle it with `memstone resolve`")
		}
		return text + describeDecision(r.Decision)
	})
}

type entryLine struct {
	Text    string                  `json:"text"`
	Scope   *string                 `json:"scope"`
	Kind    engine.Kind             `json:"kind"`
	Key     string                  `json:"key"`
	At      string                  `json:"at"`
	Source  engine.Source           `json:"source"`
	Speaker string                  `json:"speaker"`
	Session string                  `json:"session"`
	Tags    []string                `json:"tags"`
	Meta    map[string]engine.Value `json:"meta"`
	Vector  lines.Vector            `json:"vector"`
	TTL     string                  `json:"ttl"`
	Pin     bool                    `json:"pin"`
}

// parseEntry lays a line over the flags' defaults.
func parseEntry(line lines.Line, e engine.Entry, scope string) (engine.Entry, string, error) {
	var l entryLine
	line, l.Vector = line.CutVector()
	if err := lines.Decode(line, &l); err != nil {
		return e, "", err
	}
	e.Text, e.Vector, e.Pin = l.Text, l.Vector, e.Pin || l.Pin
	e.Kind, e.Key, e.Source = cmp.Or(l.Kind, e.Kind), cmp.Or(l.Key, e.Key), cmp.Or(l.Source, e.Source)
	e.Speaker, e.Session, e.Tags = cmp.Or(l.Speaker, e.Speaker), cmp.Or(l.Session, e.Session), slices.Concat(e.Tags, l.Tags)
	if len(l.Meta) > 0 {
		meta := map[string]engine.Value{}
		maps.Copy(meta, e.Meta)
		maps.Copy(meta, l.Meta)
		e.Meta = meta
	}
	var err error
	if l.At != "" {
		e.At, err = span.Time(l.At)
	}
	if l.TTL != "" && err == nil {
		e.TTL, err = span.Duration(l.TTL)
	}
	return e, *cmp.Or(l.Scope, &scope), onLine(line, err)
}

func onLine(line lines.Line, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", line.Number, err)
}

func (a *app) rememberBatch(ctx context.Context, o engine.Options, path string, defaults engine.Entry) error {
	return a.withInput(path, func(in io.Reader) error {
		return a.withBoth(ctx, o, func(e *engine.Engine, _ *engine.Scope) error {
			return a.inBatches(ctx, in, 256, func(b *batcher, batch []lines.Line) error {
				for _, r := range rememberLines(ctx, e, batch, defaults, a.scope) {
					var err error
					if r.Err != nil {
						err = b.fail(r.Err)
					} else {
						err = b.emitResult(r)
					}
					if err != nil {
						return err
					}
				}
				return nil
			})
		})
	})
}

// rememberLines writes each scope's lines in order, and the scopes side by side so that
// they share a sync.
func rememberLines(ctx context.Context, e *engine.Engine, batch []lines.Line, defaults engine.Entry, scope string) []engine.Result {
	type run struct {
		scope   *engine.Scope
		entries []engine.Entry
		places  []int
	}
	results, runs := make([]engine.Result, len(batch)), map[string]*run{}
	for i, line := range batch {
		entry, path, err := parseEntry(line, defaults, scope)
		if results[i].Err = err; err != nil {
			continue
		}
		s, err := e.Scope(path)
		if results[i].Err = onLine(line, err); err == nil {
			r := cmp.Or(runs[s.Path()], &run{scope: s})
			r.entries, r.places, runs[s.Path()] = append(r.entries, entry), append(r.places, i), r
		}
	}
	var writers errgroup.Group
	writers.SetLimit(32)
	for _, r := range runs {
		writers.Go(func() error {
			written, _ := r.scope.RememberBatch(ctx, r.entries) // each result has its own error
			for j, i := range r.places {
				results[i] = written[j]
				results[i].Err = onLine(batch[i], written[j].Err)
			}
			return nil
		})
	}
	_ = writers.Wait()
	return results
}
