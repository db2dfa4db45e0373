package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/internal/setup"
	"github.com/memstone/memstone/internal/span"
)

// app is what every command shares: the global flags and the streams.
type app struct {
	store, scope, model, modelsDir string
	timeZone                       string
	memoryBudget                   int64
	json                           bool
	scopeGiven                     bool // by the flag or the environment
	inProject                      bool

	stdin          io.Reader
	stdout, stderr io.Writer
}

// Each command's file adds itself to one of these from init.
var commands, benchmarks []func(*app) *cobra.Command

func register(command func(*app) *cobra.Command)    { commands = append(commands, command) }
func registerBench(suite func(*app) *cobra.Command) { benchmarks = append(benchmarks, suite) }

// usageError is a wrong command line, which exits with 2.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported exits with 1 when the failures have been printed already.
var errReported = errors.New("some of the work failed")

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.root()
	root.SetArgs(args)
	started := false
	a.markStart(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !started || errors.As(err, new(usageError)):
		a.errorf("%v\nRun '%s --help' for usage.", err, cmd.CommandPath())
		return 2
	case errors.Is(err, context.Canceled):
		a.errorf("interrupted")
	case !errors.Is(err, errReported):
		a.errorf("%s", withHint(err))
	}
	return 1
}

// markStart notes when a command begins to run: any error before that is Cobra's,
// about the command line. --project is applied after that, since it opens the store.
func (a *app) markStart(cmd *cobra.Command, started *bool) {
	if body := cmd.RunE; body != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			if err := a.applyProject(cmd); err != nil {
				return err
			}
			return body(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		a.markStart(sub, started)
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "memstone",
		Short: "Long-term memory for AI agents",
		Long:  "memstone stores facts, messages and documents, and finds them by meaning and by keyword.\nIt needs no key or server.",
		Example: `  memstone remember "I live in Moscow"
  memstone ingest ~/notes
  memstone recall "where is my home?"`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.applyEnvironment(cmd) },
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	f := root.PersistentFlags()
	f.StringVar(&a.store, "store", "", "the store's folder or postgres:// URL (MEMSTONE_STORE; default: the user's data folder)")
	f.StringVar(&a.scope, "scope", "", "the scope, such as acme/ana (MEMSTONE_SCOPE; default: default)")
	f.BoolVar(&a.inProject, "project", false, "use the scopes that an agent in this git repository uses")
	f.StringVar(&a.model, "model", "", "a Hugging Face name, a folder, openai:NAME or none (MEMSTONE_MODEL; default: the store's own)")
	f.StringVar(&a.modelsDir, "models-dir", "", "load models only from this folder, made by 'models pull --dir' (MEMSTONE_MODELS_DIR)")
	f.Var(size(&a.memoryBudget), "memory-budget", "about how much memory the store's owner keeps, models aside (MEMSTONE_MEMORY_BUDGET; default 1G)")
	f.StringVar(&a.timeZone, "time-zone", "", "an IANA zone for plain dates, \"yesterday\" and dates shown (MEMSTONE_TIME_ZONE; default: the store's)")
	f.BoolVar(&a.json, "json", false, "print one JSON value per result")
	bench := group("bench", "Measure quality, speed and durability")
	for _, suite := range benchmarks {
		bench.AddCommand(suite(a))
	}
	root.AddCommand(bench)
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	return root
}

// group makes a command that only holds others.
func group(name, short string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
		return usagef("%s needs a subcommand", name)
	}}
}

func (a *app) applyEnvironment(cmd *cobra.Command) error {
	// An empty variable in a script must not fall through to the default.
	for _, name := range []string{"store", "scope"} {
		if f := cmd.Flag(name); f.Changed && f.Value.String() == "" {
			return usagef("--%s is empty", name)
		}
	}
	a.store = cmp.Or(a.store, os.Getenv("MEMSTONE_STORE"))
	a.model = cmp.Or(a.model, os.Getenv("MEMSTONE_MODEL"))
	a.modelsDir = cmp.Or(a.modelsDir, os.Getenv("MEMSTONE_MODELS_DIR"))
	a.timeZone = cmp.Or(a.timeZone, os.Getenv("MEMSTONE_TIME_ZONE"))
	if _, err := span.Zone(a.timeZone); err != nil {
		return usageError{err}
	}
	a.store = setup.ExpandHome(a.store)
	a.modelsDir = setup.ExpandHome(a.modelsDir)
	a.scope = cmp.Or(a.scope, os.Getenv("MEMSTONE_SCOPE"))
	a.scopeGiven = a.scope != ""
	a.scope = cmp.Or(a.scope, "default")
	if budget := os.Getenv("MEMSTONE_MEMORY_BUDGET"); budget != "" && a.memoryBudget == 0 {
		if err := size(&a.memoryBudget).set(budget); err != nil {
			return usagef("MEMSTONE_MEMORY_BUDGET: %w", err)
		}
	}
	return nil
}

// release is the version that .goreleaser.yaml links in.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
