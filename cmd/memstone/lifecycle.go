package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

// These commands differ only in the method that they call for each id.
func init() {
	register(changeCommand("forget", "Take memories out of recall, keeping their history", (*engine.Scope).Forget))
	register(changeCommand("restore", "Undo a forget, a supersession, a merge or the outdating of a claim", (*engine.Scope).Restore))
	register(changeCommand("pin", "Put memories first in every context", (*engine.Scope).Pin))
	register(changeCommand("unpin", "Undo a pin", (*engine.Scope).Unpin))
	register(changeCommand("confirm", "Raise memories to the source user", (*engine.Scope).Confirm))
}

func changeCommand(name, short string, change func(*engine.Scope, context.Context, ...string) error) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		return &cobra.Command{
			Use:     name + " ID...",
			Short:   short,
			Example: fmt.Sprintf("  memstone %s 01JC4Q9Z8M2X7V5T3R1N0B6K4D", name),
			Args:    cobra.MinimumNArgs(1),
			RunE: func(cmd *cobra.Command, ids []string) error {
				ctx := cmd.Context()
				return a.withScope(ctx, a.existing(), func(s *engine.Scope) error {
					return a.eachID(ids, func(id string) error {
						if err := change(s, ctx, id); err != nil {
							return err
						}
						return a.emitByID(ctx, s, id)
					})
				})
			},
		}
	}
}

func (a *app) emitByID(ctx context.Context, s *engine.Scope, id string) error {
	found, err := s.Around(ctx, id, 0)
	return errors.Join(err, a.emitMemories(found, false))
}
