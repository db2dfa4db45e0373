package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/editor"
	"github.com/memstone/memstone/internal/request"
)

func init() { register(editCommand) }

func editCommand(a *app) *cobra.Command {
	var e engine.Entry
	var labels request.Relabel
	cmd := &cobra.Command{
		Use:   "edit ID [TEXT]",
		Short: "Change a memory's text, tags, metadata or nature",
		Long:  "Change a memory's text, tags, metadata or nature. With neither TEXT nor a flag, it opens $EDITOR.",
		Example: `  memstone edit 01JC4Q9Z8M2X7V5T3R1N0B6K4D
  memstone edit 01JC4Q9Z8M2X7V5T3R1N0B6K4D "My desk is on floor 6"
  memstone edit 01JC4Q9Z8M2X7V5T3R1N0B6K4D --nature rule --tag health`,
		Args: cobra.RangeArgs(1, 2),
	}
	natureFlag(cmd, &e.Nature, "correct its nature")
	listFlag(cmd, &labels.AddTags, "tag", "a tag to add; repeat for more")
	listFlag(cmd, &labels.RemoveTags, "remove-tag", "a tag to remove; repeat for more")
	metaFlag(cmd, &labels.SetMeta)
	listFlag(cmd, &labels.RemoveMeta, "remove-meta", "a metadata key to remove; repeat for more")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		relabels := slices.ContainsFunc([]string{"nature", "tag", "remove-tag", "meta", "remove-meta"}, cmd.Flags().Changed)
		return a.withScope(ctx, a.existing(), func(s *engine.Scope) error {
			old, err := s.Get(ctx, args[0])
			if err != nil {
				return err
			}
			e.Text, err = a.newText(ctx, old, args[1:], relabels)
			if err != nil {
				return err
			}
			if e.Text == "" && !relabels {
				a.notef("unchanged")
				return nil
			}
			e.Tags = labels.Tags(old)
			e.Meta = labels.Meta(old)
			result, err := s.Edit(ctx, old.ID, e)
			if err != nil {
				return err
			}
			if result.ID == old.ID && !a.json {
				return a.emitByID(ctx, s, old.ID) // It changed in place, which "duplicate" would not say.
			}
			return a.emitResult(result)
		})
	}
	return cmd
}

// newText returns the text that was given or typed, or nothing if it stays as it is.
func (a *app) newText(ctx context.Context, old engine.Memory, given []string, relabels bool) (string, error) {
	if len(given) == 0 && relabels {
		return "", nil
	}
	var text string
	if len(given) > 0 {
		text = given[0]
	} else {
		typed, err := editor.Edit(ctx, old.Standing(), a.stdin, a.stderr)
		if err != nil || typed == old.Standing() {
			return "", err
		}
		text = typed
	}
	if text == old.Text {
		return "", nil
	}
	// The engine would take an empty text for one that is to be kept.
	return text, engine.Entry{Text: text}.Validate()
}
