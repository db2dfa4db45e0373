// Command fit makes engine/internal/judge/calibration.json from the labelled streams that
// it is given. Run it from the top of the repository whenever the adapter changes.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/viterin/vek/vek32"

	"github.com/memstone/memstone/benchmarks/facts"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/engine/internal/judge"
	"github.com/memstone/memstone/engine/internal/logistic"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

// fitter gathers an example for each regression from each pair that the judge reads.
type fitter struct {
	judge         *judge.Judge
	embedder      embed.Embedder
	changes, same []logistic.Example
}

func run(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return errors.New("name the files of streams to fit on; training/judge/README.md lists them")
	}
	j, err := judge.Open(ctx, local.Options{})
	if err != nil {
		return err
	}
	defer j.Close()
	embedder, err := local.Open(ctx, local.DefaultEmbedder, local.Options{})
	if err != nil {
		return err
	}
	defer embedder.Close()

	f := fitter{judge: j, embedder: embedder}
	for _, path := range paths {
		set, err := facts.Load(path)
		if err != nil {
			return err
		}
		for _, stream := range set.Labelled {
			if err := f.write(ctx, stream.Statements); err != nil {
				return fmt.Errorf("stream %q: %w", stream.Name, err)
			}
		}
	}

	c := judge.Calibration{Adapter: judge.AdapterDigest()}
	copy(c.Weights.Change[:], rounded(logistic.Regress(f.changes)))
	copy(c.Weights.Same[:], rounded(logistic.Regress(f.same)))
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	fmt.Printf("%d pairs: %s\n", len(f.changes), data)
	return os.WriteFile("engine/internal/judge/calibration.json", append(data, '\n'), 0o644)
}

// fact is a statement that is still current.
type fact struct {
	facts.Statement
	vector []float32
}

// write goes through a stream as the engine would if its judge were always right.
func (f *fitter) write(ctx context.Context, statements []facts.Statement) error {
	var current []fact
	for _, s := range statements {
		vectors, err := f.embedder.Embed(ctx, embed.Passage, []string{s.Text})
		if err != nil {
			return err
		}
		newer := fact{s, vectors[0]}
		if err := f.compare(ctx, current, newer); err != nil {
			return err
		}
		current = slices.DeleteFunc(current, func(older fact) bool { return slices.Contains(s.Ends, older.N) })
		for i, older := range current {
			a, amended := amendmentOf(older, newer)
			start := strings.Index(older.Text, a.Stale)
			if amended && start >= 0 {
				current[i].Text = judge.Remainder(older.Text, []judge.Span{{Start: start, End: start + len(a.Stale)}})
			}
		}
		if s.Repeats == 0 {
			current = append(current, newer)
		}
	}
	return nil
}

// compare adds the examples of one write.
func (f *fitter) compare(ctx context.Context, current []fact, newer fact) error {
	neighbours := make([]judge.Neighbour, len(current))
	for i, older := range current {
		neighbours[i] = judge.Neighbour{Text: older.Text, Cosine: vek32.Dot(older.vector, newer.vector)}
	}
	candidates := judge.Select(newer.Text, local.DefaultEmbedder, neighbours)
	pairs := make([]judge.Pair, len(candidates))
	for i, c := range candidates {
		pairs[i] = judge.Pair{Old: judge.Fact{Text: current[c.Index].Text}, New: judge.Fact{Text: newer.Text}, Nearness: c.Nearness}
	}
	signals, err := f.judge.Signals(ctx, pairs)
	if err != nil {
		return err
	}
	for i, c := range candidates {
		older := current[c.Index]
		s, read := signals[i]
		if !read || older.Passing {
			continue // What happens to a passing state is not labelled.
		}
		_, amended := amendmentOf(older, newer)
		f.changes = append(f.changes, example(s.Change[:], amended || slices.Contains(newer.Ends, older.N)))
		f.same = append(f.same, example(s.Same[:], newer.Repeats == older.N))
	}
	return nil
}

func amendmentOf(older, newer fact) (facts.Amendment, bool) {
	i := slices.IndexFunc(newer.Amends, func(a facts.Amendment) bool { return a.N == older.N })
	if i < 0 {
		return facts.Amendment{}, false
	}
	return newer.Amends[i], true
}

func example(signals []float64, yes bool) logistic.Example {
	if yes {
		return logistic.Example{X: signals, Label: 1}
	}
	return logistic.Example{X: signals}
}

func rounded(weights []float64) []float64 {
	for i, w := range weights {
		weights[i] = math.Round(w*100) / 100
	}
	return weights
}
