package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/packed"
)

func init() { register(importCommand) }

func importCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Read an export back, keeping scopes, ids, times and history; - is stdin",
		Example: `  memstone import memory.jsonl.zst --store ./copy
  memstone import ./memory   # a Markdown export, or a Claude Code memory folder`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
				return a.importMarkdown(cmd.Context(), args[0])
			}
			return a.withInput(args[0], func(in io.Reader) error {
				unpacked, err := packed.Read(in)
				if err != nil {
					return err
				}
				defer unpacked.Close()
				ctx := cmd.Context()
				buffered := bufio.NewReader(unpacked)
				// The engine checks this too, but only once a store has been made for it.
				if head, err := buffered.Peek(buffered.Size()); (err == nil || errors.Is(err, io.EOF)) && !bytes.Contains(head, []byte(`"memstone_export"`)) {
					return fmt.Errorf("%s is not a memstone export: it does not start with the header; for plain JSON Lines use `memstone remember --batch`", args[0])
				}
				return a.withEngine(ctx, a.creating(), func(e *engine.Engine) error { return a.importLines(ctx, e, buffered) })
			})
		},
	}
}

func (a *app) importLines(ctx context.Context, e *engine.Engine, in io.Reader) error {
	r, err := e.Import(ctx, in)
	if err != nil && r.Imported+r.Skipped+r.Failed == 0 {
		return err
	}
	text := fmt.Sprintf("imported %d (%d embedded again), already there %d, failed %d", r.Imported, r.Embedded, r.Skipped, r.Failed)
	return a.emitPartial(r, text, r.Errors, err)
}

// emitPartial prints what an import got done, and fails if any of it went wrong.
func (a *app) emitPartial(result any, text string, problems []string, failed error) error {
	for _, problem := range problems {
		a.errorf("%s", problem)
	}
	if err := emit(a, result, func() string { return text }); err != nil {
		return err
	}
	if failed == nil && len(problems) > 0 {
		return errReported
	}
	return failed
}
