package main

import (
	"bufio"
	"context"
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
	Files   []setup.File `json:"files"`
	Scope   string       `json:"scope"`
	With    []string     `json:"with"`
	Capture bool         `json:"capture"`
	Removed bool         `json:"removed,omitempty"`
	DryRun  bool         `json:"dry_run,omitempty"`

	editor setup.Editor
}

type setupFlags struct {
	*editorFlags
	user, dryRun, remove bool
	// capture is nil unless the flag was given.
	capture *bool
}

func setupCommand(a *app) *cobra.Command {
	var names []string
	for _, e := range setup.Editors {
		names = append(names, e.Name)
	}
	cmd := &cobra.Command{
		Use:   "setup " + strings.Join(names, "|"),
		Short: "Add the MCP server to an editor, and hooks that capture and recall by themselves",
		Example: `  memstone setup claude --capture   # this project
  memstone setup codex --user       # every project
  memstone setup cursor --tools memory,graph --dry-run
  memstone setup gemini --remove`,
		ValidArgs: names,
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	f := &setupFlags{editorFlags: serverFlags(cmd)}
	cmd.Flags().BoolVar(&f.user, "user", false, "change your own settings, for every project, and not this project's")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show which files would change, and change none")
	cmd.Flags().BoolVar(&f.remove, "remove", false, "take memstone out of the settings; the memories stay")
	capture := cmd.Flags().Bool("capture", false, "also store each turn and its facts, and recall on each prompt; --capture=false stops that")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flag("capture").Changed {
			f.capture = capture
		}
		editor, _ := setup.FindEditor(args[0])
		r, err := a.planSetup(cmd.Context(), editor, f)
		if err != nil {
			return err
		}
		if !f.dryRun {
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

func (a *app) planSetup(ctx context.Context, editor setup.Editor, f *setupFlags) (setupResult, error) {
	r := setupResult{Files: []setup.File{}, With: []string{}, Removed: f.remove, DryRun: f.dryRun, editor: editor}
	root, err := setup.ProjectRoot(f.folder())
	if err != nil {
		return r, err
	}
	if f.user {
		root = ""
	}
	if f.remove {
		files, err := editor.PlanRemoval(root)
		r.Files = append(r.Files, files...)
		return r, err
	}
	if editor.UserOnly { // it works in no folder, so it has no project
		a.scopeGiven = true
	}
	if err := a.checkScopes(f.editorFlags); err != nil {
		return r, err
	}
	server, err := a.editorServer(f.editorFlags)
	if err != nil {
		return r, err
	}
	server.Capture, err = a.wantsCapture(editor, root, f)
	if err != nil {
		return r, err
	}
	scope, reach, err := a.lookUpScopes(ctx, f.editorFlags)
	if err != nil {
		// The settings do not depend on the store, which may be out of reach just now.
		a.warnf("the store cannot be opened, so the scope shown may differ: %s", withHint(err))
		scope, reach, _ = a.agentScopes(ctx, nil, f.editorFlags, false)
	}
	r.Scope = scope
	r.With = append(r.With, reach.with...)
	r.Capture = server.Capture
	r.Files, err = editor.Plan(root, server)
	return r, err
}

// wantsCapture goes by the flag, then by what is installed, and then asks on a terminal.
func (a *app) wantsCapture(editor setup.Editor, root string, f *setupFlags) (bool, error) {
	asked := f.capture != nil && *f.capture
	switch {
	case asked && !editor.CanCapture():
		return false, usagef("%s gets the server alone; --capture is for claude, codex, gemini and cursor", editor.Name)
	case asked && f.readOnly:
		return false, usagef("--capture writes, so it cannot go with --read-only")
	case f.capture != nil || f.readOnly || !editor.CanCapture():
		return asked, nil
	}
	if installed, _ := editor.Inspect(root); installed.Capture {
		return true, nil
	}
	keyboard, _ := a.stdin.(*os.File)
	if keyboard == nil || !isTerminal(keyboard) || !isTerminal(a.stderr) || a.json || f.dryRun {
		return false, nil
	}
	_, _ = fmt.Fprint(a.stderr, "Also store your conversations, without credentials, and recall from them on each prompt? [y/N] ")
	answer, _ := bufio.NewReader(keyboard).ReadString('\n') // no answer is no
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y"), nil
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
		fmt.Fprintf(&b, "%s %s\n", r.verb(file), file.Path)
	}
	switch {
	case r.Removed && len(r.Files) == 0:
		return "memstone is not in these settings. `memstone doctor` lists those that it is in."
	case r.Removed:
		return b.String() + "The memories stay. Restart the editor."
	}
	fmt.Fprintf(&b, "Here the agent writes to the scope %s", r.Scope)
	if len(r.With) > 0 {
		fmt.Fprintf(&b, " and also reads %s", strings.Join(r.With, ", "))
	}
	b.WriteString(".\n")
	if r.Capture {
		b.WriteString("Each turn is stored there, without credentials and <private> spans. `memstone doctor` shows how that goes.\n")
	} else if r.editor.CanCapture() {
		b.WriteString("With --capture it also stores each turn, and recalls on each prompt.\n")
	}
	if r.editor.Name == "codex" {
		b.WriteString("Codex runs a hook only once you have trusted it, under /hooks.\n")
	}
	return b.String() + "Restart the editor, and approve the server if it asks."
}

func (r setupResult) verb(file setup.File) string {
	switch {
	case !file.Changed:
		return "unchanged"
	case file.Removed && r.DryRun:
		return "would remove"
	case file.Removed:
		return "removed"
	case r.DryRun:
		return "would write"
	}
	return "wrote"
}
