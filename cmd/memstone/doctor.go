package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/hook"
	"github.com/memstone/memstone/internal/redact"
	"github.com/memstone/memstone/internal/setup"
)

func init() { register(doctorCommand) }

type diagnosis struct {
	Version string `json:"version"`
	// Here is what an agent would use if it were given this command's flags.
	Here      agentMemory       `json:"here"`
	Installed []installedEditor `json:"installed"`
	Log       string            `json:"log"`
	// Waiting counts the turns that are queued and not stored yet.
	Waiting     int         `json:"waiting"`
	LastCapture *hook.Entry `json:"last_capture"`
	LastFault   *hook.Entry `json:"last_fault"`
}

type installedEditor struct {
	setup.Installation
	Memory agentMemory `json:"memory,omitzero"`
}

// agentMemory is the store and the scopes that an agent uses.
type agentMemory struct {
	Store string   `json:"store"`
	Scope string   `json:"scope"`
	With  []string `json:"with"`
	// Memories counts the current ones in all those scopes.
	Memories int    `json:"memories"`
	Problem  string `json:"problem,omitempty"`
}

func doctorCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show which editors are set up, the store and scopes that each uses, and the hooks' last fault",
		Args:  cobra.NoArgs,
	}
	f := scopeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		root, err := setup.ProjectRoot(f.folder())
		if err != nil {
			return err
		}
		dir, err := setup.HookFolder()
		if err != nil {
			return err
		}
		log := hook.LogIn(dir)
		d := diagnosis{Version: version(), Here: a.agentMemory(cmd.Context(), f), Installed: []installedEditor{}, Log: log.Path, Waiting: hook.Waiting(dir)}
		d.LastFault, d.LastCapture = log.Last()
		for _, in := range setup.Installations(root) {
			d.Installed = append(d.Installed, installedEditor{in, memoryOfServer(cmd.Context(), in.Args, root)})
		}
		return emit(a, d, d.describe)
	}
	return cmd
}

// memoryOfServer reads a server's arguments as the server would.
func memoryOfServer(ctx context.Context, args []string, folder string) agentMemory {
	if len(args) == 0 {
		return agentMemory{}
	}
	a := &app{stdout: io.Discard, stderr: io.Discard}
	cmd := &cobra.Command{}
	f := serverFlags(cmd)
	a.root().AddCommand(cmd)
	if err := cmd.ParseFlags(args); err != nil {
		return agentMemory{Problem: err.Error()}
	}
	if err := a.applyEnvironment(cmd); err != nil {
		return agentMemory{Problem: err.Error()}
	}
	f.project = folder
	return a.agentMemory(ctx, f)
}

func (a *app) agentMemory(ctx context.Context, f *editorFlags) agentMemory {
	where, _ := a.location() // opening the store reports it
	m := agentMemory{With: []string{}}
	m.Store, _ = redact.Secrets(where)
	scope, r, err := a.lookUpScopes(ctx, f)
	if err == nil {
		m.Scope = scope
		m.With = append(m.With, r.with...)
		err = a.withAgentScope(ctx, f, false, func(s *engine.Scope) error {
			counts, err := s.Count(ctx, engine.Filter{})
			m.Memories = counts.ByStatus[engine.StatusCurrent]
			return err
		})
	}
	if err != nil && !isNoStore(err) {
		m.Problem = withHint(err)
	}
	return m
}

func (m agentMemory) describe() string {
	text := "store: " + m.Store
	if m.Problem != "" {
		return text + "\nproblem: " + m.Problem
	}
	text += "\nwrites to " + m.Scope
	if len(m.With) > 0 {
		text += " and also reads " + strings.Join(m.With, ", ")
	}
	return text + "; " + plural(m.Memories, "memory", "memories")
}

func (in installedEditor) describe() string {
	title := in.Editor + ", this project"
	if in.User {
		title = in.Editor + ", every project"
	}
	var lines []string
	add := func(when bool, line string) {
		if when {
			lines = append(lines, line)
		}
	}
	add(len(in.Files) > 0, "settings: "+strings.Join(in.Files, ", "))
	add(in.Program != "", "server: "+in.Program)
	add(len(in.Hooks) > 0, "hooks: "+strings.Join(in.Hooks, ", "))
	add(in.Capture, "capture is on")
	add(!in.Capture && in.Problem == "", "capture is off")
	add(len(in.Args) > 0, in.Memory.describe())
	add(in.Problem != "", "problem: "+in.Problem)
	return title + "\n" + indent(strings.Join(lines, "\n"))
}

func (d diagnosis) describe() string {
	lines := []string{"memstone " + d.Version}
	for _, in := range d.Installed {
		lines = append(lines, in.describe())
	}
	if len(d.Installed) == 0 {
		lines = append(lines, "No editor is set up; see `memstone setup --help`. An agent here would use:", indent(d.Here.describe()))
	}
	if e := d.LastCapture; e != nil {
		lines = append(lines, fmt.Sprintf("last capture: %s, %s: %s and %s in %s",
			e.Time.Format(time.RFC3339), e.Editor, plural(e.Turns, "turn", "turns"), plural(e.Facts, "fact", "facts"), e.Scope))
		if e.Redacted > 0 {
			lines = append(lines, indent(redact.Notice(e.Redacted)))
		}
		for _, warning := range e.Warnings {
			lines = append(lines, indent("warning: "+warning))
		}
	}
	if d.Waiting > 0 {
		lines = append(lines, plural(d.Waiting, "turn waits", "turns wait")+" to be stored")
	}
	fault := "none"
	if e := d.LastFault; e != nil {
		fault = fmt.Sprintf("%s, %s: %s", e.Time.Format(time.RFC3339), e.Editor, e.Fault)
	}
	return strings.Join(append(lines, "last fault: "+fault, "log: "+d.Log), "\n")
}
