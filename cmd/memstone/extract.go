package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/agent/extract"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
	"github.com/memstone/memstone/internal/redact"
	"github.com/memstone/memstone/internal/transcript"
)

func init() { register(extractCommand) }

type extractFlags struct {
	extract.Options
	engine.Filter
	source engine.Source
	all    bool
}

func extractCommand(a *app) *cobra.Command {
	var x extractFlags
	cmd := &cobra.Command{
		Use:   "extract [FILE]",
		Short: "Turn a conversation into standing facts",
		Long: "extract reads stored messages, or ingests a chat transcript and reads that. It stores the standing facts,\n" +
			"each linked to its messages. Run it again at any time: only new messages are read.",
		Example: `  memstone extract --session chat-7
  memstone extract chat.jsonl --source user --dry-run
  memstone extract --all --llm llama3.2 --llm-url http://localhost:11434/v1`,
		Args: func(cmd *cobra.Command, args []string) error {
			if stored := x.Session != "" || x.all; stored != (len(args) == 0) || len(args) > 1 {
				return usagef("give one transcript file, --session ID or --all")
			} else if stored && x.source != "" {
				return usagef("--source is for a file; stored messages have their own")
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVar(&x.Session, "session", "", "read the stored messages of this conversation")
	f.BoolVar(&x.all, "all", false, "read all the scope's messages")
	f.StringVar((*string)(&x.source), "source", "", "the file's trust: external (the default), agent, or user for a chat of your own")
	f.BoolVar(&x.Assistant, "assistant", false, "also take facts from the assistant's turns")
	f.BoolVar(&x.Again, "again", false, "also read messages that have been read before")
	f.BoolVar(&x.DryRun, "dry-run", false, "show the facts and what each would do, and write nothing")
	listFlag(cmd, &x.Options.Tags, "tag", "a tag for the facts; repeat for more")
	completeWith(cmd, "source", "external", "agent", "user")
	cmd.MarkFlagsMutuallyExclusive("session", "all")
	choice := llmFlags(cmd, "extract with this chat model, and ask it where the local judge is unsure")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ctx, o := cmd.Context(), a.existing()
		if x.LLM, err = choice.asSecondJudge(ctx, a, &o); err != nil {
			return err
		}
		bar := a.bar("extracting", -1, false)
		x.OnProgress = func(done, total int) { bar.ChangeMax(total); _ = bar.Set(done) }
		if len(args) == 1 {
			return a.extractFile(ctx, o, args[0], x)
		}
		return a.withScope(ctx, o, func(s *engine.Scope) error {
			counts, err := s.Count(ctx, x.Filter)
			if err == nil && !x.all && counts.Total == 0 {
				err = fmt.Errorf("scope %s has no session %q", a.scope, x.Session)
			}
			if err != nil {
				return err
			}
			return a.emitExtracted(extract.Run(ctx, s, x.Filter, x.Options))
		})
	}
	return cmd
}

func (a *app) extractFile(ctx context.Context, o engine.Options, path string, x extractFlags) error {
	if info, err := os.Stat(path); err != nil {
		return err
	} else if info.IsDir() {
		return usagef("%s is a folder; ingest it, then run `memstone extract --all`", path)
	}
	if err := (ingest.Options{Source: x.source}).Validate(); err != nil {
		return usageError{err}
	}
	// Nothing is stored, and no store made, for a file that turns out to be no transcript.
	var file *transcript.Transcript
	err := a.withModel(ctx, func(s *engine.Scope) (err error) {
		file, err = transcript.Read(ctx, s, path, x.source)
		return err
	})
	if err != nil {
		return err
	}
	if len(file.Warnings) > 0 {
		a.warnf("%s: %s", path, strings.Join(file.Warnings, "; "))
	}
	o.MustExist = x.DryRun
	if x.DryRun {
		preview := func(s *engine.Scope) error { return a.emitExtracted(extract.Messages(ctx, s, file.Turns, x.Options)) }
		err := a.withScope(ctx, o, preview)
		if isNoStore(err) {
			return a.withScratch(ctx, o, preview)
		}
		return err
	}
	return a.withScope(ctx, o, func(s *engine.Scope) error {
		if err := file.Store(ctx, s); err != nil {
			return err
		}
		return a.emitExtracted(extract.Run(ctx, s, engine.Filter{Document: file.Document}, x.Options))
	})
}

// emitExtracted prints what was stored, also when an error cut the run short.
func (a *app) emitExtracted(report extract.Report, failed error) error {
	for _, warning := range report.Warnings {
		a.warnf("%s", warning)
	}
	for _, f := range report.Facts {
		if f.Warning != "" {
			a.warnf("%s", f.Warning)
		}
		if err := emit(a, f, func() string { return describeFact(f) }); err != nil {
			return err
		}
	}
	summary := plural(len(report.Facts), "fact", "facts") + " from " + plural(report.Messages, "new message", "new messages")
	if report.Dropped > 0 {
		summary += fmt.Sprintf("; %d more dropped, which the messages do not bear out", report.Dropped)
	}
	if report.Redacted > 0 {
		summary += "; " + redact.Notice(report.Redacted)
	}
	a.notef("%s", summary)
	return failed
}

func describeFact(f extract.Fact) string {
	text := f.Text
	if f.Speaker != "" {
		text = f.Speaker + ": " + text
	}
	for _, r := range f.Relations {
		text += fmt.Sprintf("\n%s —%s→ %s", r.From, r.Type, r.To)
	}
	if len(f.Superseded) > 0 {
		text += "\nreplaces " + strings.Join(f.Superseded, ", ")
	}
	if len(f.Amended) > 0 {
		text += "\noutdates a part of " + strings.Join(f.Amended, ", ")
	}
	if len(f.Conflicts) > 0 {
		text += "\nmay contradict " + strings.Join(f.Conflicts, ", ")
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%s %s (%s)", f.Action, f.ID, f.Source)), " ") + "\n" + indent(text)
}
