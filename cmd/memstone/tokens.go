package main

import (
	"cmp"
	"fmt"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
)

func init() { register(tokensCommand) }

func tokensCommand(a *app) *cobra.Command {
	list := func(cmd *cobra.Command, _ []string) error {
		return a.withEngine(cmd.Context(), a.existing(), func(e *engine.Engine) error {
			tokens, err := e.Tokens(cmd.Context())
			for i := 0; i < len(tokens) && err == nil; i++ {
				err = emit(a, tokens[i], func() string { return describeToken(tokens[i]) })
			}
			return err
		})
	}
	revoke := func(cmd *cobra.Command, args []string) error {
		return a.withEngine(cmd.Context(), a.existing(), func(e *engine.Engine) error { return e.RevokeToken(cmd.Context(), args[0]) })
	}
	cmd := &cobra.Command{
		Use:   "tokens",
		Short: "List, create or revoke the tokens of `memstone serve`",
		Example: `  memstone tokens create --scope acme/ana --write --name "Ana's bot"
  memstone tokens revoke 01JC4Q9Z8M2X7V5T3R1N0B6K4D`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the tokens, without their secrets", Args: cobra.NoArgs, RunE: list},
		&cobra.Command{Use: "revoke ID", Short: "End a token at once", Args: cobra.ExactArgs(1), RunE: revoke},
		createTokenCommand(a),
	)
	return cmd
}

func createTokenCommand(a *app) *cobra.Command {
	var t engine.Token
	cmd := &cobra.Command{Use: "create", Short: "Make a token for --scope and the scopes below it, and print it once", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&t.Name, "name", "", "what it is for")
	cmd.Flags().BoolVar(&t.Write, "write", false, "let it write and erase, not only read")
	countFlag(cmd, &t.MaxInFlight, "max-in-flight", "its requests at once (default: the server's --token-in-flight)")
	rateFlag(cmd, &t.MaxRate, "max-rate", "its requests a second (default: the server's --token-rate)")
	cmd.Flags().Var(size(&t.MaxReplyBytes), "max-reply", "its largest reply (default: the server's --max-reply)")
	all := cmd.Flags().Bool("all-scopes", false, "let it reach every scope")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*all {
			t.Scope = a.scope
		} else if cmd.Flag("scope").Changed {
			return usagef("give --scope or --all-scopes, not both")
		}
		return a.withEngine(cmd.Context(), a.creating(), func(e *engine.Engine) error {
			created, secret, err := e.CreateToken(cmd.Context(), t)
			if err != nil {
				return err
			}
			return emit(a, struct {
				engine.Token
				Secret string `json:"token"`
			}{created, secret}, func() string { return describeToken(created) + "\n" + secret })
		})
	}
	return cmd
}

func describeToken(t engine.Token) string {
	access := "read"
	if t.Write {
		access = "write"
	}
	text := fmt.Sprintf("%s  %-5s  %s  %s", t.ID, access, cmp.Or(t.Scope, "(every scope)"), t.Name)
	if t.MaxInFlight > 0 {
		text += fmt.Sprintf("  [%d at once]", t.MaxInFlight)
	}
	if t.MaxRate > 0 {
		text += fmt.Sprintf("  [%g a second]", t.MaxRate)
	}
	if t.MaxReplyBytes > 0 {
		text += fmt.Sprintf("  [replies up to %s]", units.BytesSize(float64(t.MaxReplyBytes)))
	}
	return text
}
