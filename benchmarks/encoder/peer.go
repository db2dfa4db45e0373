package encoder

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"time"
)

// peer is another process that embeds on request.
type peer struct {
	cmd      *exec.Cmd
	kill     context.CancelFunc
	requests *json.Encoder
	answers  *json.Decoder
	stderr   bytes.Buffer
}

func startPeer(ctx context.Context, command []string) (*peer, error) {
	ctx, kill := context.WithCancel(ctx)
	p := &peer{cmd: exec.CommandContext(ctx, command[0], command[1:]...), kill: kill}
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, time.Second
	in, inErr := p.cmd.StdinPipe()
	out, outErr := p.cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, p.cmd.Start()); err != nil {
		kill()
		return nil, fmt.Errorf("starting the peer: %w", err)
	}
	p.requests, p.answers = json.NewEncoder(in), json.NewDecoder(out)
	return p, nil
}

func (p *peer) stop() {
	p.kill()
	_ = p.cmd.Wait() // it reports the kill
}

func (p *peer) contender(int8 bool, threads int) contender {
	return func(w workload) (t turn, err error) {
		err = p.requests.Encode(map[string]any{"texts": w.texts, "int8": int8, "threads": threads, "repeat": w.repeat})
		if err == nil {
			err = p.answers.Decode(&t)
		}
		if err == nil && (len(t.Seconds) != w.repeat || len(t.Vectors) != len(w.texts)) {
			err = fmt.Errorf("it gave %d times and %d vectors", len(t.Seconds), len(t.Vectors))
		}
		if err != nil {
			p.stop()
			said := bytes.TrimSpace(p.stderr.Bytes())
			return t, fmt.Errorf("the peer failed: %w\n%s", err, said[max(0, len(said)-1000):])
		}
		t.Name += precision(int8)
		return t, nil
	}
}
