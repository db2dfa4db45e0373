package main

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/span"
)

// parsed is a flag that a function reads, so that a bad value is a usage error.
type parsed struct {
	kind string
	set  func(string) error
}

func (p parsed) String() string     { return "" }
func (p parsed) Type() string       { return p.kind }
func (p parsed) Set(s string) error { return p.set(s) }

func timeFlag(cmd *cobra.Command, t *time.Time, name, usage string) {
	cmd.Flags().Var(parsed{"time", func(s string) (err error) { *t, err = span.Time(s); return err }}, name, usage)
}

func durationFlag(cmd *cobra.Command, d *time.Duration, name, usage string) {
	cmd.Flags().Var(parsed{"duration", func(s string) (err error) { *d, err = span.Duration(s); return err }}, name, usage)
}

// size is a flag in bytes. K, M and G count in 1,024s, with or without "i" and "B".
func size(bytes *int64) parsed {
	return parsed{"size", func(s string) error {
		short := strings.ReplaceAll(strings.TrimRight(s, "iIbB "), " ", "")
		n, err := units.RAMInBytes(short)
		if err != nil || n < 1 || n == math.MaxInt64 {
			return usagef("write it as bytes, or as in 500K, 20M or 1G")
		}
		*bytes = n
		return nil
	}}
}

func positive(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 {
		return 0, usagef("it must be a whole number, at least 1")
	}
	return n, nil
}

// countFlag is a whole number, at least 1.
func countFlag(cmd *cobra.Command, n *int, name, usage string) {
	cmd.Flags().Var(parsed{"int", func(s string) (err error) { *n, err = positive(s); return err }}, name, usage)
}

// rateFlag is a number of requests a second, which may be a fraction.
func rateFlag(cmd *cobra.Command, rate *float64, name, usage string) {
	cmd.Flags().Var(parsed{"number", func(s string) error {
		n, err := strconv.ParseFloat(s, 64)
		if err != nil || !(n > 0) || math.IsInf(n, 0) {
			return usagef("it must be a number above 0")
		}
		*rate = n
		return nil
	}}, name, usage)
}

// listFlag is a flag that may be repeated.
func listFlag[T ~string](cmd *cobra.Command, list *[]T, name, usage string) {
	cmd.Flags().Var(parsed{"string", func(s string) error { *list = append(*list, T(s)); return nil }}, name, usage)
}

func metaFlag(cmd *cobra.Command, meta *map[string]engine.Value) {
	cmd.Flags().Var(parsed{"k=v", func(s string) error {
		key, value, ok := strings.Cut(s, "=")
		if !ok || key == "" {
			return usagef("write it as KEY=VALUE")
		}
		if *meta == nil {
			*meta = map[string]engine.Value{}
		}
		(*meta)[key] = engine.ParseValue(value)
		return nil
	}}, "meta", "metadata to add; repeat for more")
}

func completeWith(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// filterFlags adds the flags that narrow a search, a list or an erasure.
func filterFlags(cmd *cobra.Command, f *engine.Filter) {
	listFlag(cmd, &f.Kinds, "kind", "only this kind; repeat to allow several")
	listFlag(cmd, &f.Sources, "source", "only this source: user, agent or external; repeat to allow several")
	listFlag(cmd, &f.Tags, "tag", "only with this tag; repeat to need several")
	cmd.Flags().Var(parsed{"expr", func(s string) error {
		c, err := engine.ParseCondition(s)
		f.Where = append(f.Where, c)
		return err
	}}, "where", "only where metadata is so: k=v, k!=v, k>=n, k<=n, k>n or k<n; repeat to need several")
	cmd.Flags().Var(parsed{"path", func(s string) error { f.Document = documentID(s); return nil }}, "document", "only from this document")
	cmd.Flags().StringVar(&f.Match, "match", "", "only those that hold all these words")
	cmd.Flags().StringVar(&f.Speaker, "speaker", "", "only from this speaker")
	cmd.Flags().StringVar(&f.Session, "session", "", "only from this session")
	cmd.Flags().BoolVar(&f.Pinned, "pinned", false, "only pinned memories")
	timeFlag(cmd, &f.From, "from", "only from this time on")
	cmd.Flags().Var(parsed{"time", func(s string) (err error) { f.To, err = span.End(s); return err }}, "to", "only before this time, or to the end of this date")
	timeFlag(cmd, &f.AsOf, "as-of", "answer with what was true at this time")
	timeFlag(cmd, &f.Now, "now", "the clock, for decay and for words such as \"last week\"")
	completeWith(cmd, "kind", "fact", "message", "chunk", "note")
	completeWith(cmd, "source", "user", "agent", "external")
}

// documentID takes the name of a file that exists for its absolute path, and anything
// else for an id as it stands.
func documentID(name string) string {
	if _, err := os.Lstat(name); err == nil {
		if path, err := filepath.Abs(name); err == nil {
			return path
		}
	}
	return name
}

// reach is the flags that widen what a command reads.
type reach struct {
	with              []string
	parents, children bool
}

func reachFlags(cmd *cobra.Command) *reach {
	r := &reach{}
	listFlag(cmd, &r.with, "with", "also read this scope; repeat for more")
	cmd.Flags().BoolVar(&r.parents, "with-parents", false, "also read the scopes above")
	cmd.Flags().BoolVar(&r.children, "with-children", false, "also read the scopes below")
	return r
}

func (r *reach) options() []engine.ScopeOption {
	options := []engine.ScopeOption{engine.With(r.with...)}
	if r.parents {
		options = append(options, engine.WithParents())
	}
	if r.children {
		options = append(options, engine.WithChildren())
	}
	return options
}

// textOrBatch accepts one argument, or none with --batch.
func textOrBatch(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch batch := cmd.Flag("batch").Changed; {
		case batch && len(args) > 0:
			return usagef("give %s or --batch, not both", what)
		case !batch && len(args) != 1:
			return usagef("give %s as one argument, in quotes", what)
		}
		return nil
	}
}
