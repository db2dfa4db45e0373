package ann

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"time"
)

// peer is another program that serves indexes. It first prints a line that names
// them, {"indexes": [...]}, and then answers each request with a reply.
type peer struct {
	command       *exec.Cmd
	in            io.WriteCloser
	out           *json.Decoder
	base, queries string // .fvecs files
	indexes       []string
}

type request struct {
	Op      string `json:"op"` // "build" or "search"
	Index   string `json:"index"`
	Vectors string `json:"vectors"` // the .fvecs file to index, or to search for
	Threads int    `json:"threads,omitempty"`
	K       int    `json:"k,omitempty"`
	Ef      int    `json:"ef,omitempty"` // the beam of a graph, or the cells to probe
	Refine  int    `json:"refine,omitempty"`
}

type reply struct {
	Indexes []string `json:"indexes"`
	Seconds float64  `json:"seconds"` // timed by the peer, in the way of stopwatch
	Bytes   int64    `json:"bytes"`
	// Refines, in the reply to a build, lists how many times K candidates the index may
	// rescore. Each is tried with each Ef.
	Refines []int      `json:"refines"`
	IDs     [][]uint32 `json:"ids"`
}

func startPeer(ctx context.Context, argv []string, set Set, dir string, log io.Writer) (*peer, error) {
	p := &peer{
		command: exec.CommandContext(ctx, argv[0], argv[1:]...),
		base:    filepath.Join(dir, "base.fvecs"),
		queries: filepath.Join(dir, "queries.fvecs"),
	}
	p.command.Stderr, p.command.WaitDelay = log, time.Second
	in, inErr := p.command.StdinPipe()
	out, outErr := p.command.StdoutPipe()
	if err := errors.Join(inErr, outErr, writeFile(p.base, set.Base), writeFile(p.queries, set.Queries)); err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, fmt.Errorf("start the peer: %w", err)
	}
	p.in, p.out = in, json.NewDecoder(out)
	var hello reply
	if err := p.out.Decode(&hello); err != nil {
		p.stop()
		return nil, fmt.Errorf("the peer did not name its indexes; see benchmarks/peers/ann_peer.py: %w", err)
	}
	p.indexes = hello.Indexes
	return p, nil
}

func (p *peer) ask(q request) (r reply, err error) {
	if err = json.NewEncoder(p.in).Encode(q); err == nil {
		err = p.out.Decode(&r)
	}
	if err == nil && r.Seconds <= 0 {
		err = errors.New("it gave no time")
	}
	if err != nil {
		return r, fmt.Errorf("the peer failed to %s: %w", q.Op, err)
	}
	return r, nil
}

// stop ends the peer, which holds nothing worth waiting for.
func (p *peer) stop() {
	_ = p.in.Close()
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
}

var efs = []int{10, 14, 20, 28, 40, 56, 80, 112, 160, 240, 400}

// peerIndex is one of a peer's indexes.
type peerIndex struct {
	*peer
	name     string
	threads  int
	searches []request // one for each setting
}

func (p *peerIndex) settings() (names []string) {
	for _, q := range p.searches {
		name := fmt.Sprint("ef ", q.Ef)
		if q.Refine > 0 {
			name += fmt.Sprint(", refine ", q.Refine)
		}
		names = append(names, name)
	}
	return names
}

func (p *peerIndex) build(context.Context) (Result, error) {
	r, err := p.ask(request{Op: "build", Index: p.name, Vectors: p.base, Threads: p.threads})
	if len(r.Refines) == 0 {
		r.Refines = []int{0}
	}
	for _, ef := range efs {
		for _, refine := range r.Refines {
			p.searches = append(p.searches, request{Op: "search", Index: p.name, Vectors: p.queries, K: K, Ef: ef, Refine: refine})
		}
	}
	return Result{Name: p.name, BuildSeconds: r.Seconds, Bytes: r.Bytes}, err
}

func (p *peerIndex) search(setting int) ([][]uint32, float64, error) {
	r, err := p.ask(p.searches[setting])
	return r.IDs, r.Seconds, err
}
