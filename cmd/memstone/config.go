package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(configCommand) }

func configCommand(a *app) *cobra.Command {
	show := func(cmd *cobra.Command, keys []string) error { return a.showConfig(cmd.Context(), keys) }
	set := func(cmd *cobra.Command, args []string) error {
		return a.withEngine(cmd.Context(), a.creating(), func(e *engine.Engine) error {
			return e.Configure(cmd.Context(), args[0], append(args, "")[1])
		})
	}
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show or change the settings that are kept in the store",
		Long: `Show or change the settings that are kept in the store. API keys never are.

  judge                  on or off
  judge.policy           retire, or flag to retire and merge nothing on a judge's word alone
  time_zone              an IANA name, for plain dates, "yesterday" and dates shown; UTC until set
  decay.half_life        a duration such as 90d, or off
  decay.floor            the weight that remains at any age, from 0 to 1
  decay.KIND.half_life   the same two, for one kind
  decay.KIND.floor
  base_url               the server of an openai: model
  llm.model              the chat model of --llm
  llm.base_url           its server`,
		Example: `  memstone config
  memstone config set decay.message.half_life 30d`,
		Args: cobra.NoArgs,
		RunE: show,
	}
	cmd.AddCommand(
		&cobra.Command{Use: "get KEY", Short: "Show one setting", Args: cobra.ExactArgs(1), RunE: show},
		&cobra.Command{Use: "set KEY VALUE", Short: "Change a setting", Args: cobra.ExactArgs(2), RunE: set},
		&cobra.Command{Use: "unset KEY", Short: "Restore a setting's default", Args: cobra.ExactArgs(1), RunE: set},
	)
	return cmd
}

func (a *app) showConfig(ctx context.Context, keys []string) error {
	return a.withEngine(ctx, a.existing(), func(e *engine.Engine) error {
		config, err := e.Config(ctx)
		if err != nil {
			return err
		}
		if len(keys) == 1 {
			value, set := config[keys[0]]
			if !set {
				return fmt.Errorf("%q is not set", keys[0])
			}
			return emit(a, map[string]string{keys[0]: value}, func() string { return value })
		}
		return emit(a, config, func() (text string) {
			for _, key := range slices.Sorted(maps.Keys(config)) {
				text += fmt.Sprintf("%-24s %s\n", key, config[key])
			}
			return text
		})
	})
}
