package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(reviewCommand) }

func reviewCommand(a *app) *cobra.Command {
	var o engine.ReviewOptions
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Judge the scope's supersessions, merges and conflicts again, and list or mend the wrong ones",
		Long: "Judge the scope's supersessions, merges and conflicts again, and list those that the judge would now\n" +
			"decide otherwise. What a key, a writer, a person or an LLM decided is left alone.",
		Example: `  memstone review
  memstone review --apply --scope acme/ana`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&o.Apply, "apply", false, "mend them, and give a nature to each fact that has none")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withScope(cmd.Context(), a.existing(), func(s *engine.Scope) error {
			// A review that is cut short may have mended something, so that is printed too.
			review, failed := s.Review(cmd.Context(), o)
			for _, f := range review.Findings {
				if err := emit(a, f, func() string { return a.describeFinding(f) }); err != nil {
					return err
				}
			}
			if failed != nil {
				return failed
			}
			a.notef("%s", describeReview(review))
			return nil
		})
	}
	return cmd
}

var standings = map[engine.Standing]string{
	engine.StandsCurrent:    "current beside",
	engine.StandsDisputed:   "in conflict with",
	engine.StandsOutdated:   "partly outdated by",
	engine.StandsSuperseded: "superseded by",
	engine.StandsMerged:     "merged into",
}

func (a *app) describeFinding(f engine.Finding) string {
	now := standings[f.Now] + " it"
	if f.Now == engine.StandsSuperseded && f.Memory.SupersededBy != f.Other.ID {
		now = "superseded by " + f.Memory.SupersededBy
	}
	text := fmt.Sprintf("was %s %s  %s\nshould be %s", standings[f.Was], f.Other.ID, struck(f.Other), now)
	return f.Memory.ID + "  " + struck(f.Memory) + "\n" + indent(text) + describeDecision(f.Decision)
}

func describeReview(r engine.Review) string {
	text := "judged " + plural(r.Examined, "decision", "decisions") + " again"
	natures := plural(r.Natures, "fact", "facts")
	if r.Applied {
		return fmt.Sprintf("%s, mended %d, and gave a nature to %s", text, len(r.Findings), natures)
	}
	if len(r.Findings) == 0 && r.Natures == 0 {
		return text + ", and found nothing to mend"
	}
	return fmt.Sprintf("%s; --apply would mend %d and give a nature to %s", text, len(r.Findings), natures)
}
