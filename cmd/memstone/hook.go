package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/hook"
	"github.com/memstone/memstone/internal/setup"
)

func init() { register(editorHookCommand) }

const (
	// hookPatience is the longest that an editor is kept waiting, whatever is stuck.
	hookPatience = 8 * time.Second
	// workerPatience leaves time to download the models. What is left stays queued.
	workerPatience = time.Hour
)

// editorHook is one run of a hook, or of the worker that it starts.
type editorHook struct {
	*app
	flags  *editorFlags
	editor string
	dir    string // of the queues and the log
	// wait does the worker's job in this process.
	wait, worker bool
}

func editorHookCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook claude|codex|gemini|cursor",
		Short: "Answer one of an editor's hooks; setup --capture installs it",
		Long: "hook reads an editor's JSON from stdin. On a prompt it prints the memories that bear on it, and after a turn\n" +
			"it has the turn stored in the background. It always exits with 0; 'memstone doctor' shows its last fault.",
		// An editor takes the status of a usage error as an order to block the prompt.
		PersistentPreRunE: func(*cobra.Command, []string) error { return nil },
	}
	h := &editorHook{app: a, flags: scopeFlags(cmd)}
	cmd.Flags().BoolVar(&h.wait, "wait", false, "store the turn before exiting, and not in the background")
	cmd.Flags().BoolVar(&h.worker, "worker", false, "store the turns that wait, and read no input")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		h.quietly(context.Background(), hookPatience, func(context.Context) error { return err })
		return nil
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h.editor = strings.Join(args, " ")
		patience := hookPatience
		if h.wait || h.worker {
			patience = workerPatience
		}
		h.quietly(cmd.Context(), patience, func(ctx context.Context) error { return h.run(ctx, cmd) })
		return nil
	}
	return cmd
}

// quietly runs work for a limited time, and logs whatever goes wrong with it.
func (h *editorHook) quietly(ctx context.Context, patience time.Duration, work func(context.Context) error) {
	h.stderr = io.Discard
	var err error
	if h.dir, err = setup.HookFolder(); err != nil {
		return
	}
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- fmt.Errorf("internal error: %v", p)
			}
		}()
		done <- work(ctx)
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = fmt.Errorf("it was stopped, or gave up after %v", patience)
	}
	if err != nil {
		hook.LogIn(h.dir).Write(hook.Entry{Editor: h.editor, Fault: withHint(err)})
	}
}

func (h *editorHook) run(ctx context.Context, cmd *cobra.Command) error {
	if editor, _ := setup.FindEditor(h.editor); !editor.CanCapture() {
		return fmt.Errorf("there are no hooks for %q; name claude, codex, gemini or cursor", h.editor)
	}
	if err := h.applyEnvironment(cmd); err != nil {
		return err
	}
	if h.worker {
		return h.work(ctx)
	}
	p, err := hook.Read(h.editor, h.stdin)
	if err != nil || p.Event == hook.Ignored {
		return err
	}
	// Claude Code's cwd follows its shell, while its variable stays with the project.
	if h.flags.project == "" && (h.editor != "claude" || os.Getenv("CLAUDE_PROJECT_DIR") == "") {
		h.flags.project = p.Folder
	}
	state := h.state()
	if p.Event != hook.Start {
		if err := state.Queue(p); err != nil {
			return err
		}
	}
	if p.Event != hook.Turn {
		if err := h.recall(ctx, state, p); err != nil {
			return err
		}
	}
	// A prompt waits for its turn to end, so that the worker does not compete with the editor.
	if p.Event == hook.Prompt || !state.HasWork() {
		return nil
	}
	if h.wait {
		return h.work(ctx)
	}
	return hook.Detach(append(os.Args[1:], "--worker", "--project", absolute(h.flags.folder()))...)
}

// state is apart for each store and each place that turns go to.
func (h *editorHook) state() hook.State {
	project, _ := h.repository(h.flags)
	return hook.NewState(h.dir, h.store, h.scope, project.Root)
}

func (h *editorHook) recall(ctx context.Context, state hook.State, p hook.Payload) error {
	var text string
	err := h.withAgentScope(ctx, h.flags, false, func(s *engine.Scope) (err error) {
		text, err = state.Recall(ctx, s, p)
		return err
	})
	if _, writeErr := h.stdout.Write(p.Answer(text)); writeErr != nil {
		return writeErr
	}
	if isNoStore(err) {
		return nil
	}
	return err
}

func (h *editorHook) work(ctx context.Context) error {
	open := func(use func(*engine.Scope) error) error { return h.withAgentScope(ctx, h.flags, true, use) }
	return h.state().Work(ctx, open, hook.LogIn(h.dir))
}
