package main

import (
	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(backupCommand) }

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "backup DIR",
		Short:   "Copy the live store into a new folder, which is then a store itself",
		Example: "  memstone backup /backups/memory-2026-03-01",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withEngine(cmd.Context(), a.existing(), func(e *engine.Engine) error {
				if err := e.Backup(cmd.Context(), args[0]); err != nil {
					return err
				}
				return emit(a, struct {
					Path string `json:"path"`
				}{args[0]}, func() string { return "backed up to " + args[0] })
			})
		},
	}
}
