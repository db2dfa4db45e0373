package main

import (
	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/editor"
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
					text, err = editor.Edit(ctx, old.Text, a.stdin, a.stderr)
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
