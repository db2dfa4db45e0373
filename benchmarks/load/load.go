// Package load starts `memstone serve` on a temporary store and loads it with clients.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package load

import (
	"context"
	"path/filepath"
	"time"
)

// Options say what to run.
type Options struct {
	Memstone, Dir, Model string
	Clients              int
	Duration             time.Duration
	// TTL, if set, is given to every write, so that the store stops growing.
	TTL time.Duration
}

// Report is the outcome of a run. Times are in milliseconds.
type Report struct {
	PerSecond float64     `json:"requests_per_second"`
	P50       float64     `json:"p50_ms"`
	P99       float64     `json:"p99_ms"`
	Statuses  map[int]int `json:"statuses"`
	// ProcessorMS is the server's processor time for each request, or 0 on a system that does not tell.
	ProcessorMS float64 `json:"processor_ms"`
	// ResidentMiB is the server's memory at the end of each fifth of the run.
	ResidentMiB []float64 `json:"resident_mib"`
}

// Comparison is the same load on two servers.
type Comparison struct {
	// Shared is a server as it comes, where requests that arrive together share a model batch.
	Shared Report `json:"shared"`
	// Unshared gives each request a batch of its own.
	Unshared Report `json:"unshared"`
}

// fifths is how many times a server's memory is read.
const fifths = 5

// Run has each client send, without pause: recall (60%), list (10%), a message (20%) and a
// keyed fact (10%), over 16 scopes.
func Run(ctx context.Context, o Options) (Report, error) {
	s, err := startServer(ctx, o, o.Dir)
	if err != nil {
		return Report{}, err
	}
	defer s.stop()
	for range fifths {
		if err := s.load(ctx, o.Duration/fifths); err != nil {
			return Report{}, err
		}
	}
	return s.report(), nil
}

// Compare is Run on two servers, each for the whole duration. They take turns, a fifth at
// a time, so that whatever else the machine is doing slows both.
func Compare(ctx context.Context, o Options) (Comparison, error) {
	shared, err := startServer(ctx, o, filepath.Join(o.Dir, "shared"), "MEMSTONE_SHARED_BATCHES=on")
	if err != nil {
		return Comparison{}, err
	}
	defer shared.stop()
	unshared, err := startServer(ctx, o, filepath.Join(o.Dir, "unshared"), "MEMSTONE_SHARED_BATCHES=off")
	if err != nil {
		return Comparison{}, err
	}
	defer unshared.stop()
	for range fifths {
		for _, s := range []*server{shared, unshared} {
			if err := s.load(ctx, o.Duration/fifths); err != nil {
				return Comparison{}, err
			}
		}
	}
	return Comparison{Shared: shared.report(), Unshared: unshared.report()}, nil
}
