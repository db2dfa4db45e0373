// Package intake measures ingest: its speed beside the embedder's own, and how its
// time and memory grow with its input.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package intake

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
)

// Model is an embedder with its tokenizer.
type Model interface {
	embed.Embedder
	embed.TokenCounter
}

// Speed compares ingest with the embedder alone. The rates are in chunks a second,
// each from the side's fastest round.
type Speed struct {
	Workload string  `json:"workload"`
	Chunks   int     `json:"chunks"`
	Ingest   float64 `json:"ingest"`
	// Embedder is given each chunk's text once. SameTexts is given all that the
	// engine embeds for them: their headings too, and each of their windows.
	Embedder  float64 `json:"embedder"`
	SameTexts float64 `json:"same_texts"`
}

func (s Speed) String() string {
	return fmt.Sprintf("%-24s %5d chunks  ingest %6.1f/s  embedder %6.1f/s (%3.0f%%)  on the same texts %6.1f/s (%3.0f%%)",
		s.Workload, s.Chunks, s.Ingest, s.Embedder, 100*s.Ingest/s.Embedder, s.SameTexts, 100*s.Ingest/s.SameTexts)
}

// recording keeps the texts that a model is given.
type recording struct {
	embed.Embedder
	embed.TokenCounter
	mu    sync.Mutex
	texts []string
}

func (r *recording) Embed(ctx context.Context, purpose embed.Purpose, texts []string) ([][]float32, error) {
	r.mu.Lock()
	r.texts = append(r.texts, texts...)
	r.mu.Unlock()
	return r.Embedder.Embed(ctx, purpose, texts)
}

// Throughput ingests each workload into a new store, turn about with handing the
// model all its texts in one call. size multiplies the workloads.
func Throughput(ctx context.Context, model Model, size float64, rounds int) ([]Speed, error) {
	var speeds []Speed
	for _, w := range workloads {
		s := Speed{Workload: w.name}
		for range rounds {
			if err := s.round(ctx, model, w, int(size*float64(w.embedded))); err != nil {
				return nil, err
			}
		}
		speeds = append(speeds, s)
	}
	return speeds, nil
}

func (s *Speed) round(ctx context.Context, model Model, w workload, size int) error {
	var chunks []string
	given := &recording{Embedder: model, TokenCounter: model}
	store := engine.Options{Embedder: given}
	if _, err := w.run(ctx, size, store, ingest.Options{DryRun: func(_ string, e engine.Entry) { chunks = append(chunks, e.Text) }}); err != nil {
		return err
	}
	run, err := w.run(ctx, size, store, ingest.Options{})
	if err != nil {
		return err
	}
	s.Chunks, s.Ingest = run.Chunks, max(s.Ingest, float64(run.Chunks)/run.Seconds)
	for rate, texts := range map[*float64][]string{&s.Embedder: chunks, &s.SameTexts: given.texts} {
		start := time.Now()
		if _, err := model.Embed(ctx, embed.Passage, texts); err != nil {
			return err
		}
		*rate = max(*rate, float64(run.Chunks)/time.Since(start).Seconds())
	}
	return nil
}

// Run is one ingest into a new store.
type Run struct {
	Chunks  int     `json:"chunks"`
	Seconds float64 `json:"seconds"`
	// PeakMB is the most live Go heap during the run, and KeptMB what the open store
	// holds after it, both above the heap before it.
	PeakMB float64 `json:"peak_mb"`
	KeptMB float64 `json:"kept_mb"`
}

// Growth is a workload at one size and at ten times that.
type Growth struct {
	Workload string `json:"workload"`
	Stored   bool   `json:"stored"` // or only read and cut, as in a dry run
	Small    Run    `json:"small"`
	Large    Run    `json:"large"`
}

func (g Growth) String() string {
	how := map[bool]string{true: "stored", false: "read"}[g.Stored]
	a, b := g.Small, g.Large
	return fmt.Sprintf("%-24s %-6s %6d to %6d chunks  %.2f to %.2f s (x%.1f)  peak %.1f to %.1f MB  kept %.1f to %.1f MB",
		g.Workload, how, a.Chunks, b.Chunks, a.Seconds, b.Seconds, b.Seconds/a.Seconds, a.PeakMB, b.PeakMB, a.KeptMB, b.KeptMB)
}

// Scaling runs without a model, whose even cost for each chunk would hide any that
// grows.
func Scaling(ctx context.Context, size float64) ([]Growth, error) {
	var all []Growth
	for _, w := range workloads {
		for _, o := range []ingest.Options{{DryRun: func(string, engine.Entry) {}}, {}} {
			g, chunks, none := Growth{Workload: w.name, Stored: o.DryRun == nil}, int(size*float64(w.stored)), engine.Options{Model: engine.NoModel}
			var err error
			if g.Small, err = w.run(ctx, chunks, none, o); err == nil {
				g.Large, err = w.run(ctx, 10*chunks, none, o)
			}
			if err != nil {
				return nil, err
			}
			all = append(all, g)
		}
	}
	return all, nil
}

func (w workload) run(ctx context.Context, chunks int, store engine.Options, o ingest.Options) (run Run, err error) {
	dir, err := os.MkdirTemp("", "memstone-bench")
	if err != nil {
		return run, err
	}
	defer os.RemoveAll(dir)
	files := filepath.Join(dir, "files")
	if err := errors.Join(os.Mkdir(files, 0o700), w.write(files, max(chunks, 3), rand.New(rand.NewPCG(1, 2)))); err != nil {
		return run, err
	}
	e, err := engine.Open(ctx, filepath.Join(dir, "store"), store)
	if err != nil {
		return run, err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	scope, err := e.Scope("bench")
	if err != nil {
		return run, err
	}
	runtime.GC()
	before, start := liveMB(), time.Now()
	stop := watchPeak()
	summary, err := ingest.Paths(ctx, scope, []string{files}, o)
	run = Run{Chunks: summary.Chunks, Seconds: time.Since(start).Seconds()}
	peak := stop()
	runtime.GC()
	run.KeptMB, run.PeakMB = max(0, liveMB()-before), max(0, max(peak, liveMB())-before)
	if len(summary.Failed) > 0 {
		err = summary.Failed[0].Err
	}
	return run, err
}

// liveMB is the heap that the last collection found in use.
func liveMB() float64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64()) / 1e6
}

func watchPeak() (stop func() float64) {
	result := make(chan float64)
	go func() {
		tick := time.NewTicker(10 * time.Millisecond)
		defer tick.Stop()
		for peak := 0.0; ; peak = max(peak, liveMB()) {
			select {
			case result <- peak:
				return
			case <-tick.C:
			}
		}
	}()
	return func() float64 { return <-result }
}
