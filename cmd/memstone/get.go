package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(getCommand) }

func getCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "get ID...",
		Short:   "Show memories by id",
		Example: "  memstone get 01JC4Q9Z8M2X7V5T3R1N0B6K4D --around 2",
		Args:    cobra.MinimumNArgs(1),
	}
	r := reachFlags(cmd)
	around := cmd.Flags().Int("around", 0, "also show this many turns or passages on either side")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			return a.eachID(ids, func(id string) error {
				found, err := s.Around(cmd.Context(), id, *around)
				return errors.Join(err, a.emitMemories(found, true))
			})
		}, r.options()...)
	}
	return cmd
}

// eachID goes on past an id that is not found, and fails at the end.
func (a *app) eachID(ids []string, do func(id string) error) (failed error) {
	for _, id := range ids {
		if err := do(id); errors.Is(err, engine.ErrNotFound) {
			a.errorf("%v", err)
			failed = errReported
		} else if err != nil {
			return err
		}
	}
	return failed
}

// emitMemories in full also shows the outdated claims, and why each write went as it did.
func (a *app) emitMemories(all []engine.Memory, inFull bool) error {
	for _, m := range all {
		err := emit(a, m, func() string {
			if inFull {
				return a.describeInFull(m) + describeDecision(m.Decision)
			}
			return a.describe(m)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
