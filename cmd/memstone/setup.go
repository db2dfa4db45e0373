package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/internal/setup"
)

func init() { register(setupCommand) }

type setupResult struct {
	Files  []setup.File `json:"files"`
	Scope  string       `json:"scope"`
	With   []string     `json:"with"`
	DryRun bool         `json:"dry_run,omitempty"`
}

func setupCommand(a *app) *cobra.Command {
	editors := map[string]func(string, setup.Server) ([]setup.File, error){"claude": setup.Claude, "cursor": setup.Cursor}
	cmd := &cobra.Command{
		Use:   "setup claude|cursor",
		Short: "Add the MCP server to an editor, with a hook or rule that loads the context",
		Example: `  memstone setup claude          # this project
  memstone setup claude --user   # every project
  memstone setup cursor --tools memory,graph --dry-run`,
		ValidArgs: []string{"claude", "cursor"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	f := serverFlags(cmd)
	user := cmd.Flags().Bool("user", false, "change your own settings, for every project, and not this project's")
	dryRun := cmd.Flags().Bool("dry-run", false, "show which files would change, and change none")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		server, err := a.editorServer(f)
		if err != nil {
			return err
		}
		if _, err := a.useProjectScope(f); err != nil {
			return err
		}
		root, err := setup.ProjectRoot(f.folder())
		if err != nil {
			return err
		}
		if *user {
			root = ""
		}
		r := setupResult{Scope: a.scope, With: append([]string{}, f.with...), DryRun: *dryRun}
		r.Files, err = editors[args[0]](root, server)
		if err != nil {
			return err
		}
		if !*dryRun {
			for _, file := range r.Files {
				if err := file.Write(); err != nil {
					return err
				}
			}
		}
		return emit(a, r, r.describe)
	}
	return cmd
}

// editorServer spells out what this command was given, by flag or by environment, since
// an editor has neither this shell's variables nor its folder.
func (a *app) editorServer(f *editorFlags) (s setup.Server, err error) {
	add := func(flags *[]string, when bool, words ...string) {
		if when {
			*flags = append(*flags, words...)
		}
	}
	store, model := a.store, a.model
	if !strings.Contains(store, "://") {
		store = absolute(store)
	} else if u, err := url.Parse(store); err != nil || hasPassword(u) {
		return s, usagef("the store's URL would put a password into the editor's settings; leave it out, and keep it in ~/.pgpass")
	}
	if _, err := os.Stat(model); err == nil {
		model = absolute(model)
	}
	add(&s.Shared, a.store != "", "--store", store)
	add(&s.Shared, a.scopeGiven, "--scope", a.scope)
	add(&s.Shared, a.model != "", "--model", model)
	add(&s.Shared, a.modelsDir != "", "--models-dir", absolute(a.modelsDir))
	for _, scope := range f.with {
		add(&s.Shared, true, "--with", scope)
	}
	add(&s.Shared, f.parents, "--with-parents")
	add(&s.Shared, f.children, "--with-children")
	for _, group := range f.groups {
		add(&s.Own, true, "--tools", string(group))
	}
	add(&s.Own, f.readOnly, "--read-only")
	add(&s.Own, f.trustAgent, "--trust-agent")
	s.Program, err = setup.OwnPath()
	return s, err
}

func hasPassword(u *url.URL) bool {
	_, ok := u.User.Password()
	return ok || u.Query().Has("password")
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

func (r setupResult) describe() string {
	var b strings.Builder
	for _, file := range r.Files {
		verb := "unchanged"
		if file.Changed && r.DryRun {
			verb = "would write"
		} else if file.Changed {
			verb = "wrote"
		}
		fmt.Fprintf(&b, "%s %s\n", verb, file.Path)
	}
	fmt.Fprintf(&b, "Here the agent writes to the scope %s", r.Scope)
	if len(r.With) > 0 {
		fmt.Fprintf(&b, " and also reads %s", strings.Join(r.With, ", "))
	}
	return b.String() + ".\nRestart the editor, and approve the server if it asks."
}
