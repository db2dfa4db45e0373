package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/agent/graph"
	"github.com/memstone/memstone/agent/tools"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lazystore"
	"github.com/memstone/memstone/internal/setup"
	"github.com/memstone/memstone/server/mcp"
)

func init() { register(mcpCommand) }

// editorFlags say what an editor's agent gets. setup passes them on to mcp.
type editorFlags struct {
	*reach
	project              string
	groups               []tools.Group
	readOnly, trustAgent bool
}

func scopeFlags(cmd *cobra.Command) *editorFlags {
	f := &editorFlags{reach: reachFlags(cmd)}
	cmd.Flags().StringVar(&f.project, "project", "", "a folder of the git repository that names the scope (CLAUDE_PROJECT_DIR; default: the current one)")
	return f
}

func serverFlags(cmd *cobra.Command) *editorFlags {
	f := scopeFlags(cmd)
	cmd.Flags().BoolVar(&f.readOnly, "read-only", false, "offer no tool that writes")
	cmd.Flags().BoolVar(&f.trustAgent, "trust-agent", false, "let the tools forget, overrule and unpin what the user said")
	cmd.Flags().Var(parsed{"list", func(s string) error {
		for name := range strings.SplitSeq(s, ",") {
			group := tools.Group(strings.TrimSpace(name))
			if !slices.Contains([]tools.Group{tools.Memory, tools.Graph, tools.Notes}, group) {
				return usagef("name memory, graph or notes, or several with commas between")
			}
			f.groups = append(f.groups, group)
		}
		return nil
	}}, "tools", "memory (the default), graph, notes, or several with commas between")
	completeWith(cmd, "tools", "memory", "graph", "notes")
	return f
}

func (f *editorFlags) folder() string { return cmp.Or(f.project, os.Getenv("CLAUDE_PROJECT_DIR"), ".") }

// useProjectScope makes the git repository's scope the one to write to, unless another
// was given. It then returns the personal scope, which is read beside it.
func (a *app) useProjectScope(f *editorFlags) (personal string, err error) {
	if project, ok := setup.FindProject(f.folder()); ok && !a.scopeGiven {
		personal = a.scope
		a.scope = project.Scope
		f.with = append(f.with, personal)
	}
	if _, err := new(engine.Engine).Scope(a.scope, f.options()...); err != nil {
		return "", usageError{err}
	}
	return personal, nil
}

func (f *editorFlags) rights() (options []engine.ScopeOption) {
	if f.readOnly {
		options = append(options, engine.ReadOnly())
	}
	if !f.trustAgent {
		options = append(options, engine.AsAgent())
	}
	return options
}

func mcpCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve memory to an editor or agent over MCP, on stdin and stdout",
		Long: "Serve memory to an editor or agent over MCP, on stdin and stdout.\n" +
			"With no --scope, it uses the git repository's own scope beside the personal one, default.",
		Example: `  memstone mcp
  memstone mcp --scope acme/ana --with shared/docs --read-only
  MEMORY_FILE_PATH=~/memory.jsonl memstone mcp --tools graph --scope default`,
		Args: cobra.NoArgs,
	}
	f := serverFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.serveMCP(cmd.Context(), f) }
	cmd.AddCommand(hookCommand(a))
	return cmd
}

func (a *app) serveMCP(ctx context.Context, f *editorFlags) error {
	personal, err := a.useProjectScope(f)
	if err != nil {
		return err
	}
	life, stop := context.WithCancel(ctx)
	store := lazystore.New(func() (*engine.Engine, error) { return a.openForAgent(life, f) })
	shared := append(f.rights(), engine.InZone(a.timeZone))
	open := store.Opener(a.scope, append(f.options(), shared...)...)
	o := mcp.Options{Groups: f.groups, ReadOnly: f.readOnly, Version: version()}
	if personal != "" {
		o.Personal = store.Opener(personal, shared...)
	}
	// The store and the model are made ready while the editor is still starting.
	var warming sync.WaitGroup
	warming.Go(func() {
		s, err := open(life)
		if err == nil {
			_, err = s.CountTokens(life, "memstone")
		}
		if err != nil && life.Err() == nil {
			a.warnf("%v", err)
		}
	})
	if err = mcp.Serve(ctx, a.stdin, a.stdout, open, o); ctx.Err() != nil {
		err = nil // a signal is how an editor stops its servers
	}
	stop()
	warming.Wait()
	return errors.Join(err, store.Close())
}

func (a *app) openForAgent(ctx context.Context, f *editorFlags) (*engine.Engine, error) {
	o := a.creating()
	o.MustExist = f.readOnly
	e, err := a.open(ctx, o)
	file := os.Getenv(graphFileVariable)
	if err != nil || file == "" || f.readOnly || !slices.Contains(f.groups, tools.Graph) {
		return e, err
	}
	s, err := e.Scope(a.scope)
	if err == nil {
		err = graph.New(s, graph.Options{Source: engine.SourceAgent}).Adopt(ctx, file)
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func hookCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "context",
		Short: "Print the context of the scopes that mcp would use, or nothing if there is no store yet",
		Args:  cobra.NoArgs,
	}
	f := scopeFlags(cmd)
	budget := 1500
	budgetFlag(cmd, &budget, "the most tokens that the block may take (default 1500)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := a.useProjectScope(f); err != nil {
			return err
		}
		ctx := cmd.Context()
		block := engine.Block{IDs: []string{}}
		err := a.withScope(ctx, a.existing(), func(s *engine.Scope) error {
			// With nothing to show, a conversation must not wait for a model to download.
			some, err := s.List(ctx, engine.Listing{Limit: 1})
			if len(some) > 0 {
				block, err = s.Context(ctx, engine.ContextQuery{Query: engine.Query{Budget: budget}})
			}
			return err
		}, f.options()...)
		if err != nil && !isNoStore(err) {
			return err
		}
		return emit(a, block, func() string {
			if block.Text == "" {
				return ""
			}
			return "From long-term memory (memstone's context; its recall tool finds more):\n" + block.Text
		})
	}
	return cmd
}
