package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

func init() { register(checkCommand) }

type checkReport struct {
	OK       bool             `json:"ok"`
	Problems []engine.Problem `json:"problems"`
}

func checkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Verify that records and indexes agree; exits with 1 on damage that remains",
		Example: "  memstone check --repair",
		Args:    cobra.NoArgs,
	}
	repair := cmd.Flags().Bool("repair", false, "derive again whatever disagrees with the records")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		check := (*engine.Engine).Check
		if *repair {
			check = (*engine.Engine).Repair
		}
		return a.withEngine(cmd.Context(), a.existing(), func(e *engine.Engine) error {
			problems, err := check(e, cmd.Context())
			if err != nil {
				return err
			}
			report := checkReport{!slices.ContainsFunc(problems, func(p engine.Problem) bool { return !p.Repaired }), append([]engine.Problem{}, problems...)}
			if err := emit(a, report, func() string { return report.describe() + a.wayOut(report, *repair) }); err != nil || report.OK {
				return err
			}
			return errReported
		})
	}
	return cmd
}

// wayOut advises a repair only while one has not been tried and could work.
func (a *app) wayOut(r checkReport, repaired bool) string {
	unreadable := slices.ContainsFunc(r.Problems, func(p engine.Problem) bool { return !p.Repaired && p.Scope == "" })
	switch {
	case r.OK:
		return ""
	case strings.Contains(a.store, "://") && repaired:
		return "; restore it from a backup"
	case strings.Contains(a.store, "://") || !repaired && !unreadable:
		return "; `memstone check --repair` derives again what disagrees with the records"
	}
	return "; " + hints[fault.Rescue]
}

func (r checkReport) describe() (text string) {
	for _, p := range r.Problems {
		if p.Repaired {
			text += "repaired: "
		}
		if p.Scope != "" {
			text += "scope " + p.Scope + ": "
		}
		text += p.What + "\n"
	}
	if r.OK {
		return text + "ok"
	}
	return text + "the store is damaged"
}
