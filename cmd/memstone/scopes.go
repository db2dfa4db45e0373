package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/span"
)

func init() { register(scopesCommand) }

type scopeLine struct {
	Scope     string `json:"scope"`
	Records   int    `json:"records"`
	Retention string `json:"retention,omitempty"`
}

func scopesCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "scopes [ROOT]",
		Short:   "List the scopes, or those under ROOT",
		Example: "  memstone scopes acme",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withEngine(cmd.Context(), a.existing(), func(e *engine.Engine) error {
				scopes, err := e.Scopes(cmd.Context(), strings.Join(args, ""))
				for i := 0; i < len(scopes) && err == nil; i++ {
					line := scopeLine{Scope: scopes[i].Path, Records: scopes[i].Records}
					text := fmt.Sprintf("%8d  %s", line.Records, line.Scope)
					if scopes[i].Retention > 0 {
						line.Retention = span.Format(scopes[i].Retention)
						text += " (kept for " + line.Retention + ")"
					}
					err = emit(a, line, func() string { return text })
				}
				return err
			})
		},
	}
}
