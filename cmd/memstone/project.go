package main

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/setup"
)

// personalScope is read beside a project's.
const personalScope = "default"

func (f *editorFlags) folder() string { return cmp.Or(f.project, os.Getenv("CLAUDE_PROJECT_DIR"), ".") }

// repository returns the git repository whose scope an agent is to use, if there is one.
func (a *app) repository(f *editorFlags) (setup.Project, bool) {
	if a.scopeGiven {
		return setup.Project{}, false
	}
	return setup.FindProject(f.folder())
}

// agentScopes returns where an editor's agent writes and what else it reads. e is nil if
// there is no store yet. A writer claims the scope for its repository.
func (a *app) agentScopes(ctx context.Context, e *engine.Engine, f *editorFlags, writer bool) (string, reach, error) {
	r := *f.reach
	project, ok := a.repository(f)
	if !ok {
		return a.scope, r, nil
	}
	find := project.Scopes
	if writer {
		find = project.Claim
	}
	scopes, err := find(ctx, e)
	r.with = slices.Concat(r.with, scopes.Read, []string{personalScope})
	return scopes.Write, r, err
}

// lookUpScopes is agentScopes for a command that has not opened the store. It creates none.
func (a *app) lookUpScopes(ctx context.Context, f *editorFlags) (scope string, r reach, err error) {
	if _, ok := a.repository(f); ok {
		err = a.withEngine(ctx, a.existing(), func(e *engine.Engine) (err error) {
			scope, r, err = a.agentScopes(ctx, e, f, false)
			return err
		})
		if !isNoStore(err) {
			return scope, r, err
		}
	}
	return a.agentScopes(ctx, nil, f, false)
}

// withAgentScope runs use with a handle on an agent's scopes. Only a writer creates a store.
func (a *app) withAgentScope(ctx context.Context, f *editorFlags, writer bool, use func(*engine.Scope) error) error {
	o := a.creating()
	o.MustExist = !writer
	return a.withBoth(ctx, o, func(e *engine.Engine, _ *engine.Scope) error {
		path, r, err := a.agentScopes(ctx, e, f, writer)
		if err != nil {
			return err
		}
		s, err := e.Scope(path, append(r.options(), engine.InZone(a.timeZone))...)
		if err != nil {
			return err
		}
		return use(s)
	}, f.options()...)
}

func (a *app) checkScopes(f *editorFlags) error {
	if _, err := new(engine.Engine).Scope(a.scope, f.options()...); err != nil {
		return usageError{err}
	}
	return nil
}

// applyProject carries out the global --project: the command gets the scope that an agent
// here writes to, and if it can read others, those that the agent reads.
func (a *app) applyProject(cmd *cobra.Command) error {
	if !a.inProject {
		return nil
	}
	if cmd.Flag("scope").Changed {
		return usagef("give --project or --scope, not both")
	}
	a.scopeGiven = false
	f := &editorFlags{reach: &reach{}, project: "."}
	if _, ok := a.repository(f); !ok {
		return usagef("--project needs a git repository, and this folder is in none")
	}
	scope, r, err := a.lookUpScopes(cmd.Context(), f)
	if err != nil {
		return err
	}
	a.scope = scope
	a.scopeGiven = true
	if cmd.Flag("with") == nil {
		return nil
	}
	for _, other := range r.with {
		if err := cmd.Flags().Set("with", other); err != nil {
			return err
		}
	}
	return nil
}

// noteNothingFound points to --project in a repository, where agents use another scope.
func (a *app) noteNothingFound() {
	if _, ok := setup.FindProject("."); ok && !a.scopeGiven {
		a.notef("nothing found in the scope %s; add --project for what agents have stored for this repository", a.scope)
	} else {
		a.notef("nothing found")
	}
}
