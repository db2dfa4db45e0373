package scale

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/memstone/memstone/benchmarks/ann"
)

// The measurements that start other processes.

func (l *large) store() string { return filepath.Join(l.Dir, "store") }

func (l *large) command(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, l.Memstone, append(args, "--json", "--store", l.store(), "--scope", scopeName, "--model", l.Model)...)
}

func runQuietly(cmd *exec.Cmd) error {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd.Path, err, &stderr)
	}
	return nil
}

func (l *large) coldRecall(ctx context.Context) error {
	return runQuietly(l.command(ctx, "recall", l.queries[0].Text))
}

func (l *large) coldStarts(ctx context.Context) error {
	cold, _, err := percentiles(5, func(int) error { return l.coldRecall(ctx) })
	if err != nil {
		return err
	}
	l.cold = cold
	l.out.time("cold `memstone recall`, start to exit", cold)
	if len(l.ColdPeer) == 0 {
		return nil
	}
	peer, _, err := percentiles(3, func(int) error { return runQuietly(exec.CommandContext(ctx, l.ColdPeer[0], l.ColdPeer[1:]...)) })
	if err == nil {
		l.out.put("the cold peer takes", peer.Seconds()/cold.Seconds(), "× as long")
	}
	return err
}

// piped is a batch command that is kept running.
type piped struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
}

func pipe(cmd *exec.Cmd) (*piped, error) {
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	p := &piped{cmd, in, bufio.NewScanner(out)}
	p.out.Buffer(make([]byte, 1<<20), 1<<24)
	return p, errors.Join(inErr, outErr, cmd.Start())
}

// exchange sends lines and waits for as many answers.
func (p *piped) exchange(lines []byte) error {
	go func() { _, _ = p.in.Write(lines) }() // a failure shows as a missing answer
	for range bytes.Count(lines, []byte("\n")) {
		if !p.out.Scan() || bytes.HasPrefix(p.out.Bytes(), []byte(`{"error"`)) {
			return fmt.Errorf("the batch command failed: %s", p.out.Bytes())
		}
	}
	return nil
}

func (p *piped) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func (l *large) batchRate(ctx context.Context) error {
	var lines bytes.Buffer
	for _, q := range l.queries {
		_ = json.NewEncoder(&lines).Encode(map[string][]float32{"vector": q.Vector})
	}
	cmd := l.command(ctx, "recall", "--batch", "-", "--mode", "vector", "--no-decay")
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
	p, err := pipe(cmd)
	if err != nil {
		return err
	}
	defer p.kill()
	p50, _, err := percentiles(5, func(int) error { return p.exchange(lines.Bytes()) })
	if err != nil {
		return err
	}
	rate := float64(len(l.queries)) / p50.Seconds()
	l.out.put("`recall --batch` by vector, one thread", rate, "queries/s")
	if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid)); err == nil {
		l.out.put("its private memory", kilobytes(status, "RssAnon:")/1024, "MiB")
		l.out.put("its mapped files, with rescoring vectors", kilobytes(status, "RssFile:")/1024, "MiB")
	}
	if len(l.ANNPeer) == 0 {
		return nil
	}
	report, err := ann.Run(ctx, ann.Clustered(l.Memories, len(l.queries), width, 1), ann.Options{Peer: l.ANNPeer, Threads: 2, Rounds: 1})
	for _, peer := range report.Indexes {
		if peer.QPS95 > 0 {
			l.out.put("that rate, against bare "+peer.Name+" at recall 0.95", rate/peer.QPS95, "×")
		}
	}
	return err
}

func kilobytes(status []byte, field string) (n float64) {
	_, rest, _ := bytes.Cut(status, []byte(field))
	_, _ = fmt.Sscan(string(rest), &n) // 0 if the field is missing
	return n
}

// scanPeer sends the peer every vector and then some queries, as JSON arrays, and reads its
// median time for a query in seconds.
func (l *large) scanPeer(ctx context.Context, ours time.Duration) error {
	if len(l.ScanPeer) == 0 {
		return nil
	}
	p, err := pipe(exec.CommandContext(ctx, l.ScanPeer[0], append(l.ScanPeer[1:], fmt.Sprint(l.Memories))...))
	if err != nil {
		return err
	}
	defer p.kill()
	out := json.NewEncoder(p.in)
	for i := 0; i < l.Memories+truthQueries && err == nil; i++ {
		err = out.Encode(l.Vector(i))
	}
	var seconds float64
	if err = errors.Join(err, p.in.Close()); err != nil || !p.out.Scan() || json.Unmarshal(p.out.Bytes(), &seconds) != nil {
		return errors.Join(errors.New("the scan peer gave no time"), err)
	}
	l.out.put("the scan peer's query takes", seconds/ours.Seconds(), "× as long")
	return nil
}

// recovery kills a writer with nearly as many changes unsaved as the store ever has.
func (l *large) recovery(ctx context.Context) error {
	var lines bytes.Buffer
	for range min(l.Memories/10, 30_000) {
		e := l.entry(l.next)
		_ = json.NewEncoder(&lines).Encode(struct {
			Text   string    `json:"text"`
			Vector []float32 `json:"vector"`
		}{e.Text, e.Vector})
		l.next++
	}
	p, err := pipe(l.command(ctx, "remember", "--batch", "-", "--kind", "message"))
	if err != nil {
		return err
	}
	err = p.exchange(lines.Bytes())
	if p.kill(); err != nil {
		return err
	}
	start := time.Now()
	if p, err = pipe(l.command(ctx, "recall", "--batch", "-")); err != nil {
		return err
	}
	defer p.kill()
	err = p.exchange(fmt.Appendf(nil, "{\"query\": %q}\n", l.queries[0].Text))
	took := time.Since(start)
	l.out.time("first answer after `kill -9` of a writer", took)
	l.out.put("that, against a cold recall", took.Seconds()/l.cold.Seconds(), "×")
	return err
}
