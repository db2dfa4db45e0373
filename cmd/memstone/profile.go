package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(profileCommand) }

func profileCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile",
		Short: "List the facts that every context holds: rules, then the core of who this is",
		Example: `  memstone profile
  memstone profile remove 01JC4Q9Z8M2X7V5T3R1N0B6K4D`,
		Args: cobra.NoArgs,
	}
	r := reachFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			members, err := s.Profile(cmd.Context())
			if err != nil {
				return err
			}
			return a.emitMemories(members, false)
		}, r.options()...)
	}
	remove := changeCommand("remove", "Take facts out of the profile; they are still found where they are relevant", (*engine.Scope).LeaveProfile)(a)
	restore := changeCommand("restore", "Undo a profile remove", (*engine.Scope).RejoinProfile)(a)
	for _, sub := range []*cobra.Command{remove, restore} {
		sub.Example = strings.Replace(sub.Example, "memstone", "memstone profile", 1)
		cmd.AddCommand(sub)
	}
	return cmd
}
