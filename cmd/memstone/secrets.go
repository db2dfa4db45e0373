package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/secrets"
)

func init() { register(secretsCommand) }

func secretsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "secrets",
		Short: "Find the memories that hold a credential, and erase them if asked",
		Long: "secrets reads the whole store, or the scope that is named, history included. It prints no credential.\n" +
			"It also finds those that you stored on purpose, so read the list before you add --erase.",
		Example: `  memstone secrets
  memstone secrets --project --erase`,
		Args: cobra.NoArgs,
	}
	erase := cmd.Flags().Bool("erase", false, "erase them for good, with what was drawn from them alone")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		return a.withEngine(ctx, a.existing(), func(e *engine.Engine) error {
			root := ""
			if a.scopeGiven {
				root = a.scope
			}
			scopes, err := e.Scopes(ctx, root)
			if err != nil {
				return err
			}
			total := 0
			for _, info := range scopes {
				n, err := a.scanScope(ctx, e, info.Path, *erase)
				if err != nil {
					return err
				}
				total += n
			}
			a.notef("%s", summarizeSecrets(total, *erase))
			return nil
		})
	}
	return cmd
}

func (a *app) scanScope(ctx context.Context, e *engine.Engine, path string, erase bool) (int, error) {
	s, err := e.Scope(path)
	if err != nil {
		return 0, err
	}
	findings, err := secrets.Scan(ctx, s)
	if err == nil && erase {
		err = secrets.Erase(ctx, s, findings)
	}
	if err != nil {
		return 0, err
	}
	for _, f := range findings {
		err := emit(a, f, func() string {
			line := fmt.Sprintf("%s  %s  %s  in %s  %s  %s", f.ID, f.Kind, f.Status, f.Scope, strings.Join(f.Rules, ", "), f.Document)
			return strings.TrimSpace(line) + "\n" + indent(f.Excerpt)
		})
		if err != nil {
			return 0, err
		}
	}
	return len(findings), nil
}

func summarizeSecrets(total int, erased bool) string {
	switch {
	case total == 0:
		return "no credential was found"
	case erased:
		return "erased " + plural(total, "memory", "memories") + "; change the credentials too, since backups and transcripts may have them"
	}
	return plural(total, "memory holds", "memories hold") + " a credential; --erase erases them"
}
