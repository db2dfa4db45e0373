package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/bom"
)

func init() { register(editCommand) }

func editCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "edit ID [TEXT]",
		Short: "Write a new version of a memory, in $EDITOR unless TEXT is given",
		Example: `  memstone edit 01JC4Q9Z8M2X7V5T3R1N0B6K4D
  memstone edit 01JC4Q9Z8M2X7V5T3R1N0B6K4D "My desk is on floor 6"`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return a.withScope(ctx, a.existing(), func(s *engine.Scope) error {
				old, err := s.Get(ctx, args[0])
				text := args[len(args)-1]
				if err == nil && len(args) == 1 {
					text, err = a.inEditor(ctx, old.Text)
				}
				if err != nil {
					return err
				}
				if text == old.Text {
					a.notef("unchanged")
					return nil
				}
				result, err := s.Edit(ctx, old.ID, engine.Entry{Text: text})
				if err != nil {
					return err
				}
				return a.emitResult(result)
			})
		},
	}
}

// inEditor returns text as the user has edited it, in a private file that is then removed.
func (a *app) inEditor(ctx context.Context, text string) (string, error) {
	f, err := os.CreateTemp("", "memstone-*.txt")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(text + "\n")
	if err = errors.Join(err, f.Close()); err != nil {
		return "", err
	}
	editor := cmp.Or(os.Getenv("EDITOR"), os.Getenv("VISUAL"))
	// As for git, the variable is a shell command; the file's name is only ever an argument.
	argv := []string{"sh", "-c", cmp.Or(editor, "vi") + ` "$1"`, "editor", f.Name()}
	if runtime.GOOS == "windows" {
		argv = append(strings.Fields(cmp.Or(editor, "notepad")), f.Name())
	}
	run := exec.CommandContext(ctx, argv[0], argv[1:]...)
	run.Stdin, run.Stdout, run.Stderr = a.stdin, a.stderr, a.stderr
	if err := run.Run(); err != nil {
		return "", fmt.Errorf("the editor failed, so nothing was changed: %w", err)
	}
	edited, err := os.ReadFile(f.Name())
	return strings.TrimSuffix(strings.TrimSuffix(bom.Strip(string(edited)), "\n"), "\r"), err
}
