// Package load starts `memstone serve` on a temporary store and loads it with clients.
//
// Deprecated: It serves memstone itself, and is kept only for programs that already
// import it. Run `memstone bench` instead.
package load

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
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
	// ResidentMiB is the server's memory at the end of each fifth of the run.
	ResidentMiB []float64 `json:"resident_mib"`
}

type target struct {
	URL, Token string
	client     *http.Client
	ttl        string

	mu       sync.Mutex
	times    []time.Duration
	statuses map[int]int
}

// Run has each client send, without pause: recall (60%), list (10%), a message (20%) and a
// keyed fact (10%), over 16 scopes.
func Run(ctx context.Context, o Options) (report Report, err error) {
	server := exec.CommandContext(ctx, o.Memstone, "serve", "--json", "--addr", "127.0.0.1:0", "--store", o.Dir, "--model", o.Model)
	out, err := server.StdoutPipe()
	if err = errors.Join(err, server.Start()); err != nil {
		return report, err
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	t := &target{client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: o.Clients + 1}}, statuses: map[int]int{}}
	if o.TTL > 0 {
		t.ttl = o.TTL.String()
	}
	if err := json.NewDecoder(out).Decode(t); err != nil {
		return report, fmt.Errorf("the server did not start: %w", err)
	}
	clients, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for i := range o.Clients {
		rng := rand.New(rand.NewPCG(uint64(i), 5))
		clients.Go(func() (err error) {
			for err == nil && time.Since(start) < o.Duration {
				err = t.step(ctx, rng)
			}
			return err
		})
	}
	for i := 1; i <= 5 && ctx.Err() == nil; i++ {
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(start.Add(o.Duration * time.Duration(i) / 5))):
			report.ResidentMiB = append(report.ResidentMiB, t.resident(ctx))
		}
	}
	if err := clients.Wait(); err != nil || len(t.times) == 0 {
		return report, errors.Join(errors.New("the run did not finish"), err)
	}
	slices.Sort(t.times)
	percentile := func(p int) float64 { return t.times[len(t.times)*p/100].Seconds() * 1000 }
	report.PerSecond, report.P50, report.P99, report.Statuses = float64(len(t.times))/time.Since(start).Seconds(), percentile(50), percentile(99), t.statuses
	return report, nil
}

var vocabulary = strings.Fields("garden invoice train doctor server coffee lesson river budget ticket meeting winter piano deploy recipe market letter bridge camera harvest")

func (t *target) step(ctx context.Context, rng *rand.Rand) error {
	var words []string
	for range 8 {
		words = append(words, vocabulary[rng.IntN(len(vocabulary))])
	}
	route, body := "remember", fmt.Sprintf(`{"text": %q, "kind": "message", "ttl": %q}`, strings.Join(words, " "), t.ttl)
	switch pick := rng.IntN(10); {
	case pick < 6:
		route, body = "recall", fmt.Sprintf(`{"query": %q}`, strings.Join(words[:4], " "))
	case pick == 6:
		route, body = "list", `{"reverse": true, "limit": 20}`
	case pick == 7:
		body = fmt.Sprintf(`{"text": %q, "key": %q, "ttl": %q}`, strings.Join(words[1:], " "), words[0], t.ttl)
	}
	start := time.Now()
	status, _, err := t.send(ctx, http.MethodPost, fmt.Sprintf("/v1/%s?scope=user/%d", route, rng.IntN(16)), body)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.times = append(t.times, time.Since(start))
	t.statuses[status]++
	return err
}

func (t *target) send(ctx context.Context, method, path, body string) (int, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, t.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Authorization", "Bearer "+t.Token)
	resp, err := t.client.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return resp.StatusCode, reply, err
}

// resident returns 0 on a system that does not tell.
func (t *target) resident(ctx context.Context) (size float64) {
	_, metrics, _ := t.send(ctx, http.MethodGet, "/metrics", "")
	_, value, _ := bytes.Cut(metrics, []byte("\nprocess_resident_memory_bytes "))
	_, _ = fmt.Sscan(string(value), &size)
	return size / (1 << 20)
}
