package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lines"
	"github.com/memstone/memstone/internal/request"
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
  memstone remember "We deploy with Nomad" --replaces 01JC4Q9Z8M2X7V5T3R1N0B6K4D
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
	natureFlag(cmd, &e.Nature, "the fact's nature, if the judge is not to read it from the text")
	listFlag(cmd, &e.Replaces, "replaces", "the id of a memory that it supersedes, with no judge; repeat for more")
	timeFlag(cmd, &e.At, "at", "when it became true (default: now)")
	durationFlag(cmd, &e.TTL, "ttl", "erase it after this long, such as 12h or 30d")
	listFlag(cmd, &e.Tags, "tag", "a tag to add; repeat for more")
	metaFlag(cmd, &e.Meta)
	completeWith(cmd, "kind", "fact", "message", "chunk", "note")
	completeWith(cmd, "source", "user", "agent", "external")
	cmd.MarkFlagsMutuallyExclusive("batch", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("batch", "replaces")
	var adjust []func(context.Context, *engine.Options) error
	for _, add := range rememberOptions {
		adjust = append(adjust, add(a, cmd))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := (engine.Entry{Text: "-", Source: e.Source}).Validate(); err != nil {
			return usageError{err}
		}
		ctx := cmd.Context()
		o := a.creating()
		o.DisableJudge = noJudge
		o.MustExist = dryRun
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

// natureFlag refuses an unknown nature as wrong usage.
func natureFlag(cmd *cobra.Command, nature *engine.Nature, usage string) {
	cmd.Flags().Var(parsed{"nature", func(s string) error {
		*nature = engine.Nature(s)
		return engine.Entry{Text: "-", Nature: *nature}.Validate()
	}}, "nature", usage+": rule, state, event or passing")
	completeWith(cmd, "nature", "rule", "state", "event", "passing")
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
		if len(r.Amended) > 0 {
			text += "\n" + indent("outdates a part of "+strings.Join(r.Amended, ", "))
		}
		if len(r.Related) > 0 {
			text += "\n" + indent("leaves standing the related "+strings.Join(r.Related, ", "))
		}
		if len(r.Conflicts) > 0 {
			text += "\n" + indent("may contradict "+strings.Join(r.Conflicts, ", ")+"; settle it with `memstone resolve`")
		}
		return text + describeDecision(r.Decision)
	})
}

func (a *app) rememberBatch(ctx context.Context, o engine.Options, path string, defaults engine.Entry) error {
	return a.withInput(path, func(in io.Reader) error {
		return a.withBoth(ctx, o, func(e *engine.Engine, _ *engine.Scope) error {
			requests := request.Batch{Engine: e, Scope: a.scope, Reach: []engine.ScopeOption{engine.InZone(a.timeZone)}}
			return a.inBatches(ctx, in, 256, func(b *batcher, batch []lines.Line) error {
				return emitAnswers(b, requests.Remember(ctx, batch, defaults), b.emitResult)
			})
		})
	})
}
