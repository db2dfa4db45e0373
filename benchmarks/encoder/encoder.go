// Package encoder times the local encoder, alone or turn about with peers that
// run the same model in other processes.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package encoder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/memstone/memstone/benchmarks/internal/clock"
	"github.com/memstone/memstone/benchmarks/machine"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/nn/transformer/kernel"
)

// PeerModel is the model that the encoders in benchmarks/peers run. It has the
// same shape as the default embedder.
const PeerModel = "sentence-transformers/all-MiniLM-L6-v2"

// Options configure Run.
type Options struct {
	// Model is the default embedder, or with a peer PeerModel, unless it is set.
	Model string
	// Local says where the model is, and how many threads each side may use; 0
	// is one.
	Local local.Options
	// Rounds is how many turns each contender gets. The default is 5.
	Rounds int
	// Peer is a command that speaks the protocol of onnx_peer.py.
	Peer []string
	// Peers are more such commands.
	Peers [][]string
}

// Report is what Run measured.
type Report struct {
	Model   string `json:"model"`
	Kernels string `json:"kernels"`
	Threads int    `json:"threads"`
	Rounds  int    `json:"rounds"`
	System  string `json:"system"`
	// OpenMS is the median time to open the model and embed one query, with its
	// files downloaded, compiled and in the system's cache.
	OpenMS  float64  `json:"open_ms"`
	Results []Result `json:"results"`
}

// Result is one contender on one workload.
type Result struct {
	Workload string `json:"workload"`
	Texts    int    `json:"texts"`
	Tokens   int    `json:"tokens"` // without markers
	Engine   string `json:"engine"`
	// MS is the median time for all the texts. On one thread it is processor time,
	// where the system tells that.
	MS float64 `json:"ms"`
	// Cosine is the lowest to memstone's float32 vectors.
	Cosine float64 `json:"cosine"`
}

// turn is what a contender made of some repeats of a workload.
type turn struct {
	Name    string      `json:"name"`
	Seconds []float64   `json:"seconds"`
	Vectors [][]float32 `json:"vectors"`
}

type contender func(w workload) (turn, error)

// Run measures float32 and int8 on a query, on messages and on passages.
func Run(ctx context.Context, opts Options) (Report, error) {
	if opts.Rounds < 0 {
		return Report{}, fmt.Errorf("the number of rounds is %d; it must be positive", opts.Rounds)
	}
	peers := opts.Peers
	if len(opts.Peer) > 0 {
		peers = append([][]string{opts.Peer}, peers...)
	}
	if slices.ContainsFunc(peers, func(command []string) bool { return len(command) == 0 }) {
		return Report{}, errors.New("a peer's command is empty")
	}
	if len(peers) > 0 {
		opts.Model = cmp.Or(opts.Model, PeerModel)
	}
	opts.Local.Threads = cmp.Or(opts.Local.Threads, 1)
	report := Report{
		Kernels: kernel.Name(), Threads: opts.Local.Threads, Rounds: cmp.Or(opts.Rounds, 5),
		System: machine.String(),
	}
	var contenders []contender
	var counter embed.TokenCounter
	for _, precise := range []bool{true, false} {
		opts.Local.Float32 = precise
		e, err := local.Open(ctx, opts.Model, opts.Local)
		if err != nil {
			return Report{}, err
		}
		defer e.Close()
		contenders, counter, report.Model = append(contenders, ours(ctx, e, report.Threads, !precise && kernel.FastInt8())), e, e.Model().Name
	}
	var err error
	if report.OpenMS, err = timeOpen(ctx, opts, report.Rounds); err != nil {
		return Report{}, err
	}
	var rest time.Duration
	for _, command := range peers {
		rest = 100 * time.Millisecond // its idle threads spin for a while, and would slow the next turn
		p, err := startPeer(ctx, command)
		if err != nil {
			return Report{}, err
		}
		defer p.stop()
		contenders = append(contenders, p.contender(false, report.Threads), p.contender(true, report.Threads))
	}
	for _, w := range workloads(counter) {
		results, err := race(ctx, contenders, w, report.Rounds, rest)
		if err != nil {
			return Report{}, err
		}
		report.Results = append(report.Results, results...)
	}
	return report, nil
}

func precision(int8 bool) string {
	if int8 {
		return " int8"
	}
	return " float32"
}

func ours(ctx context.Context, e embed.Embedder, threads int, int8 bool) contender {
	return func(w workload) (t turn, err error) {
		t.Name = "memstone" + precision(int8)
		for i := 0; i < w.repeat && err == nil; i++ {
			elapsed := clock.Stopwatch(threads)
			t.Vectors, err = e.Embed(ctx, embed.Passage, w.texts)
			t.Seconds = append(t.Seconds, elapsed())
		}
		return t, err
	}
}

func timeOpen(ctx context.Context, opts Options, rounds int) (float64, error) {
	var seconds []float64
	for range rounds {
		start := time.Now()
		e, err := local.Open(ctx, opts.Model, opts.Local)
		if err != nil {
			return 0, err
		}
		_, err = e.Embed(ctx, embed.Query, []string{query})
		seconds = append(seconds, time.Since(start).Seconds())
		if err := cmp.Or(err, e.Close()); err != nil {
			return 0, err
		}
	}
	return medianMS(seconds), nil
}

// race gives each contender a turn in each round, after one round to warm up.
// The first contender's vectors are the reference.
func race(ctx context.Context, contenders []contender, w workload, rounds int, rest time.Duration) ([]Result, error) {
	totals := make([]turn, len(contenders))
	for round := range rounds + 1 {
		for i, run := range contenders {
			t, err := run(w)
			if err != nil {
				return nil, err
			}
			if round > 1 {
				t.Seconds = append(t.Seconds, totals[i].Seconds...)
			}
			totals[i] = t
			time.Sleep(rest)
			if err := ctx.Err(); err != nil {
				return nil, err
			}
		}
	}
	var results []Result
	for _, t := range totals {
		cosine := lowestCosine(totals[0].Vectors, t.Vectors)
		if cosine < 0.9 {
			return nil, fmt.Errorf("%s runs another model (cosine %.2f); the peers run %s", t.Name, cosine, PeerModel)
		}
		results = append(results, Result{w.name, len(w.texts), w.tokens, t.Name, medianMS(t.Seconds), cosine})
	}
	return results, nil
}

func medianMS(seconds []float64) float64 {
	slices.Sort(seconds)
	return 1000 * seconds[len(seconds)/2]
}

// lowestCosine compares vectors of length 1.
func lowestCosine(a, b [][]float32) float64 {
	lowest := 1.0
	for i := range a {
		var dot float64
		for j := range min(len(a[i]), len(b[i])) {
			dot += float64(a[i][j]) * float64(b[i][j])
		}
		lowest = min(lowest, dot)
	}
	return lowest
}

// String returns the report as a table.
func (r Report) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n%s, %s kernels; threads: %d; median of %d rounds\n", r.Model, r.System, r.Kernels, r.Threads, r.Rounds)
	fmt.Fprintf(table, "open and first query: %.1f ms\n\nworkload\ttexts\ttokens\tengine\tms\ttokens/s\tlowest cosine\n", r.OpenMS)
	for _, x := range r.Results {
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%.2f\t%.0f\t%.4f\n", x.Workload, x.Texts, x.Tokens, x.Engine, x.MS, 1000*float64(x.Tokens)/x.MS, x.Cosine)
	}
	_ = table.Flush() // a Builder takes any write
	return text.String()
}
