package recall

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"time"

	"github.com/memstone/memstone/benchmarks/recall/dataset"
	"github.com/memstone/memstone/embed"
)

// peerRequest and peerReply are the lines of the protocol, which
// docs/benchmarks/recall.md describes.
type peerRequest struct {
	Op       string           `json:"op"`
	Model    string           `json:"model,omitempty"`
	Width    int              `json:"width,omitempty"`
	Memories []dataset.Memory `json:"memories,omitempty"`
	Query    string           `json:"query,omitempty"`
	K        int              `json:"k,omitempty"`
	Now      time.Time        `json:"now,omitzero"`
	Vectors  [][]float32      `json:"vectors,omitempty"`
}

type peerReply struct {
	Name  string   `json:"name"`
	IDs   []string `json:"ids"`
	Error string   `json:"error"`
	// Embed asks for vectors before the reply proper.
	Embed   []string `json:"embed"`
	Purpose string   `json:"purpose"`
}

type embedFunc func(ctx context.Context, purpose embed.Purpose, texts ...string) ([][]float32, error)

// peer is another system, in a process of its own.
type peer struct {
	name  string
	cmd   *exec.Cmd
	stdin io.WriteCloser
	lines *bufio.Scanner
	embed embedFunc
	stop  func()
}

const (
	maxPeerLine = 64 << 20
	peerGrace   = 5 * time.Second // to exit once its input has ended
)

// startPeer runs a command line through the shell.
func startPeer(ctx context.Context, command string, log io.Writer, model embed.Model, vectors embedFunc) (*peer, error) {
	ctx, cancel := context.WithCancel(ctx)
	shell := []string{"sh", "-c"}
	if runtime.GOOS == "windows" {
		shell = []string{"cmd", "/C"}
	}
	p := &peer{name: command, cmd: exec.CommandContext(ctx, shell[0], shell[1], command), embed: vectors, stop: cancel}
	p.cmd.Stderr, p.cmd.WaitDelay = log, peerGrace
	stdin, errIn := p.cmd.StdinPipe()
	stdout, errOut := p.cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, p.cmd.Start()); err != nil {
		cancel()
		return nil, fmt.Errorf("peer %s: %w", command, err)
	}
	// Killing the shell does not end its children, who hold the pipes open.
	context.AfterFunc(ctx, func() { stdin.Close(); stdout.Close() })
	p.stdin, p.lines = stdin, bufio.NewScanner(stdout)
	p.lines.Buffer(nil, maxPeerLine)
	reply, err := p.call(ctx, peerRequest{Op: "start", Model: model.Name, Width: model.Width})
	if err != nil {
		p.close()
		return nil, err
	}
	p.name = cmp.Or(reply.Name, command)
	return p, nil
}

// call sends a request, and serves the peer's calls for vectors until it answers.
func (p *peer) call(ctx context.Context, req peerRequest) (peerReply, error) {
	op := req.Op
	for {
		reply, err := p.exchange(req)
		if err == nil && reply.Embed != nil {
			purpose := embed.Passage
			if reply.Purpose == "query" {
				purpose = embed.Query
			}
			req = peerRequest{Op: "vectors"}
			req.Vectors, err = p.embed(ctx, purpose, reply.Embed...)
		}
		if err != nil {
			return reply, fmt.Errorf("peer %s, during %s: %w", p.name, op, cmp.Or(ctx.Err(), err))
		}
		if reply.Embed == nil {
			return reply, nil
		}
	}
}

func (p *peer) exchange(req peerRequest) (reply peerReply, err error) {
	if json.NewEncoder(p.stdin).Encode(req) != nil || !p.lines.Scan() {
		return reply, cmp.Or(p.lines.Err(), errors.New("it ended without answering"))
	}
	if err := json.Unmarshal(p.lines.Bytes(), &reply); err != nil {
		return reply, fmt.Errorf("it wrote %.80q, which is not a reply; logs belong on stderr", p.lines.Bytes())
	}
	if reply.Error != "" {
		return reply, errors.New(reply.Error)
	}
	return reply, nil
}

func (p *peer) load(ctx context.Context, c *dataset.Corpus) error {
	_, err := p.call(ctx, peerRequest{Op: "load", Memories: c.Memories})
	return err
}

func (p *peer) search(ctx context.Context, q dataset.Question, k int) ([]string, error) {
	reply, err := p.call(ctx, peerRequest{Op: "search", Query: q.Text, K: k, Now: q.Now})
	return reply.IDs, err
}

func (p *peer) close() {
	p.stdin.Close()
	timer := time.AfterFunc(peerGrace, p.stop)
	_ = p.cmd.Wait() // its answers are in, or its failure has been reported
	timer.Stop()
	p.stop()
}
