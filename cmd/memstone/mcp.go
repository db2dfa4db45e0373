package main

import (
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
	cmd.AddCommand(startContextCommand(a))
	return cmd
}

func (a *app) serveMCP(ctx context.Context, f *editorFlags) error {
	if err := a.checkScopes(f); err != nil {
		return err
	}
	life, stop := context.WithCancel(ctx)
	// Which scope is the project's depends on the store, so it is known once that has opened.
	var agent *engine.Scope
	store := lazystore.New(func() (e *engine.Engine, err error) {
		e, agent, err = a.openForAgent(life, f)
		return e, err
	})
	personal := store.Opener(personalScope, append(f.rights(), engine.InZone(a.timeZone))...)
	open := func(ctx context.Context) (*engine.Scope, error) {
		if _, err := personal(ctx); err != nil {
			return nil, err
		}
		return agent, nil
	}
	o := mcp.Options{Groups: f.groups, ReadOnly: f.readOnly, Version: version()}
	if _, ok := a.repository(f); ok {
		o.Personal = personal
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
	err := mcp.Serve(ctx, a.stdin, a.stdout, open, o)
	if ctx.Err() != nil {
		err = nil // a signal is how an editor stops its servers
	}
	stop()
	warming.Wait()
	return errors.Join(err, store.Close())
}

func (a *app) openForAgent(ctx context.Context, f *editorFlags) (*engine.Engine, *engine.Scope, error) {
	o := a.creating()
	o.MustExist = f.readOnly
	e, err := a.open(ctx, o)
	if err != nil {
		return nil, nil, err
	}
	s, err := a.prepareAgent(ctx, e, f)
	if err != nil {
		return nil, nil, errors.Join(err, e.Close())
	}
	return e, s, nil
}

// prepareAgent returns the agent's handle, having merged the reference server's file into its scope.
func (a *app) prepareAgent(ctx context.Context, e *engine.Engine, f *editorFlags) (*engine.Scope, error) {
	path, r, err := a.agentScopes(ctx, e, f, !f.readOnly)
	if err != nil {
		return nil, err
	}
	if file := os.Getenv(graphFileVariable); file != "" && !f.readOnly && slices.Contains(f.groups, tools.Graph) {
		s, err := e.Scope(path)
		if err != nil {
			return nil, err
		}
		if err := graph.New(s, graph.Options{Source: engine.SourceAgent}).Adopt(ctx, file); err != nil {
			return nil, err
		}
	}
	return e.Scope(path, slices.Concat(r.options(), f.rights(), []engine.ScopeOption{engine.InZone(a.timeZone)})...)
}

func startContextCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "context",
		Short: "Print the context of the scopes that mcp would use, or nothing if there is no store yet",
		Args:  cobra.NoArgs,
	}
	f := scopeFlags(cmd)
	budget := 1500
	budgetFlag(cmd, &budget, "the most tokens that the block may take (default 1500)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		block := engine.Block{IDs: []string{}, Profile: []string{}}
		err := a.withAgentScope(ctx, f, false, func(s *engine.Scope) error {
			// With nothing to show, a conversation must not wait for a model to download.
			some, err := s.List(ctx, engine.Listing{Limit: 1})
			if len(some) > 0 {
				block, err = s.Context(ctx, engine.ContextQuery{Query: engine.Query{Budget: budget}})
			}
			return err
		})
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
