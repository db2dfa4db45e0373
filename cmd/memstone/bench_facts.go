package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/memstone/memstone/benchmarks/facts"
	"github.com/memstone/memstone/benchmarks/machine"
	"github.com/memstone/memstone/engine"
)

func init() { registerBench(benchFactsCommand) }

type factsBench struct {
	data, half    string
	sample, facts int
	misses, speed bool
	halfGiven     bool
}

func benchFactsCommand(a *app) *cobra.Command {
	var b factsBench
	cmd := &cobra.Command{
		Use:   "facts",
		Short: "Measure how facts are merged, retired and flagged on write",
		Long: `Writes facts into a temporary store and prints what became of them, by language and kind.
By default they are the built-in streams: a year of statements in each of eight scopes. With --half they
are the built-in pairs. Your own pairs are JSON Lines of {"old", "new", "expect", "lang", "kind"}, the last
two optional; expect is keep, supersede, duplicate or distinct (anything but a merge). Your own streams are
JSON Lines of {"stream", "n", "at", "text"} with labels such as "ends": [n] and "repeats": n.`,
		Example: "  memstone bench facts --misses\n  memstone bench facts --half all\n  memstone bench facts --data pairs.jsonl\n  memstone bench facts --speed",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			b.halfGiven = cmd.Flags().Changed("half")
			return b.run(cmd.Context(), a)
		},
	}
	f := cmd.Flags()
	f.StringVar(&b.data, "data", "", "a file of your own pairs or streams, or of FactConsolidation, LoCoMo, Breaking NLI, PAWS or STS-B")
	f.StringVar(&b.half, "half", "all", "which pairs: all, tuning or held-out")
	f.IntVar(&b.sample, "sample", 0, "use only this many pairs, streams or conversations")
	f.BoolVar(&b.misses, "misses", false, "list the writes that did not do as expected")
	f.BoolVar(&b.speed, "speed", false, "time writes in a full scope instead")
	f.IntVar(&b.facts, "facts", 10_000, "the size of that scope")
	cmd.MarkFlagsMutuallyExclusive("data", "speed")
	cmd.MarkFlagsMutuallyExclusive("half", "speed")
	return cmd
}

func (b factsBench) run(ctx context.Context, a *app) error {
	if b.sample < 0 || b.facts < 1 || b.facts > facts.MaxFacts {
		return usagef("--sample must not be negative, and --facts must be between 1 and %d", facts.MaxFacts)
	}
	set, err := b.load()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "memstone-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	e, err := engine.Open(ctx, dir, a.creating())
	if err != nil {
		return err
	}
	scope, err := e.Scope("bench")
	if err == nil {
		err = b.measure(ctx, a, scope, set.Sample(b.sample))
	}
	return errors.Join(err, e.Close())
}

func (b factsBench) load() (facts.Set, error) {
	var set facts.Set
	var err error
	switch {
	case b.data != "":
		set, err = facts.Load(b.data)
	case b.halfGiven:
		set, err = facts.BuiltIn()
	default:
		set, err = facts.BuiltInStreams()
	}
	if err != nil {
		return set, err
	}
	if len(set.Labelled) > 0 && !b.halfGiven {
		return set, nil
	}
	set, err = set.Half(b.half)
	if err != nil {
		return set, usageError{err}
	}
	return set, nil
}

func (b factsBench) measure(ctx context.Context, a *app, scope *engine.Scope, set facts.Set) error {
	model, err := scope.Model(ctx)
	if err != nil {
		return err
	}
	out := struct {
		Model   string `json:"model"`
		Machine string `json:"machine"`
		*facts.Report
		Speed *facts.Speed `json:"speed,omitempty"`
	}{Model: model.Name, Machine: machine.String()}
	var figures fmt.Stringer
	if b.speed {
		out.Speed = new(facts.Speed)
		*out.Speed, err = facts.MeasureSpeed(ctx, scope, b.facts)
		figures = out.Speed
	} else {
		out.Report = new(facts.Report)
		*out.Report, err = facts.Run(ctx, scope, set)
		if !b.misses {
			out.Misses = nil
		}
		figures = out.Report
	}
	if err != nil {
		return err
	}
	return emit(a, out, func() string { return fmt.Sprintf("%s on %s\n%s", out.Model, out.Machine, figures) })
}
