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
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const scopes = 16

// server is a running `memstone serve`, its clients, and what they have measured.
type server struct {
	URL, Token string
	process    *exec.Cmd
	client     *http.Client
	ttl        string
	clients    []*rand.Rand

	elapsed          time.Duration
	processorSeconds float64
	residentMiB      []float64

	mu       sync.Mutex
	times    []time.Duration
	statuses map[int]int
}

// startServer returns once the server has loaded the models that the requests need.
func startServer(ctx context.Context, o Options, dir string, env ...string) (*server, error) {
	s := &server{
		process:  exec.CommandContext(ctx, o.Memstone, "serve", "--json", "--addr", "127.0.0.1:0", "--store", dir, "--model", o.Model),
		client:   &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: o.Clients + 1}},
		statuses: map[int]int{},
	}
	s.process.Env = append(os.Environ(), env...)
	if o.TTL > 0 {
		s.ttl = o.TTL.String()
	}
	for i := range o.Clients {
		s.clients = append(s.clients, rand.New(rand.NewPCG(uint64(i), 5)))
	}
	out, err := s.process.StdoutPipe()
	if err = errors.Join(err, s.process.Start()); err != nil {
		return nil, err
	}
	err = json.NewDecoder(out).Decode(s)
	if err == nil {
		_, _, err = s.send(ctx, http.MethodPost, "/v1/remember?scope=warm", `{"text": "The server is up.", "key": "server"}`)
	}
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("the server did not start: %w", err)
	}
	return s, nil
}

func (s *server) stop() {
	_ = s.process.Process.Kill() // it may have ended already
	_ = s.process.Wait()         // it reports the kill
}

// load runs every client for a while, and for one request at least.
func (s *server) load(ctx context.Context, duration time.Duration) error {
	const processorMetric = "process_cpu_seconds_total"
	before := s.metric(ctx, processorMetric)
	clients, running := errgroup.WithContext(ctx)
	start := time.Now()
	for _, rng := range s.clients {
		clients.Go(func() error {
			for {
				if err := s.step(running, rng); err != nil || time.Since(start) >= duration {
					return err
				}
			}
		})
	}
	if err := clients.Wait(); err != nil || len(s.times) == 0 {
		return errors.Join(errors.New("the run did not finish"), err)
	}
	s.elapsed += time.Since(start)
	s.processorSeconds += s.metric(ctx, processorMetric) - before
	s.residentMiB = append(s.residentMiB, s.metric(ctx, "process_resident_memory_bytes")/(1<<20))
	return nil
}

func (s *server) report() Report {
	slices.Sort(s.times)
	percentile := func(p int) float64 { return s.times[len(s.times)*p/100].Seconds() * 1000 }
	requests := float64(len(s.times))
	return Report{
		PerSecond:   requests / s.elapsed.Seconds(),
		P50:         percentile(50),
		P99:         percentile(99),
		Statuses:    s.statuses,
		ProcessorMS: 1000 * s.processorSeconds / requests,
		ResidentMiB: s.residentMiB,
	}
}

var vocabulary = strings.Fields("garden invoice train doctor server coffee lesson river budget ticket meeting winter piano deploy recipe market letter bridge camera harvest")

func (s *server) step(ctx context.Context, rng *rand.Rand) error {
	var words []string
	for range 8 {
		words = append(words, vocabulary[rng.IntN(len(vocabulary))])
	}
	route, body := "remember", fmt.Sprintf(`{"text": %q, "kind": "message", "ttl": %q}`, strings.Join(words, " "), s.ttl)
	switch pick := rng.IntN(10); {
	case pick < 6:
		route, body = "recall", fmt.Sprintf(`{"query": %q}`, strings.Join(words[:4], " "))
	case pick == 6:
		route, body = "list", `{"reverse": true, "limit": 20}`
	case pick == 7:
		body = fmt.Sprintf(`{"text": %q, "key": %q, "ttl": %q}`, strings.Join(words[1:], " "), words[0], s.ttl)
	}
	start := time.Now()
	status, _, err := s.send(ctx, http.MethodPost, fmt.Sprintf("/v1/%s?scope=user/%d", route, rng.IntN(scopes)), body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.times = append(s.times, time.Since(start))
	s.statuses[status]++
	return err
}

func (s *server) send(ctx context.Context, method, path, body string) (int, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Authorization", "Bearer "+s.Token)
	resp, err := s.client.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return resp.StatusCode, reply, err
}

// metric returns 0 on a system that does not tell.
func (s *server) metric(ctx context.Context, name string) (value float64) {
	_, metrics, _ := s.send(ctx, http.MethodGet, "/metrics", "")
	_, rest, _ := bytes.Cut(metrics, []byte("\n"+name+" "))
	_, _ = fmt.Sscan(string(rest), &value)
	return value
}
