package durability

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/server/local"
)

const (
	clients        = 4
	callsPerClient = 16
	keys           = 2
)

// call is one call on a key: a write of text, or a read if text is empty.
type call struct{ key, text string }

// registers is what a client may expect of keys: a read returns the latest write's text.
var registers = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byKey := map[string][]porcupine.Operation{}
		for _, op := range history {
			key := op.Input.(call).key
			byKey[key] = append(byKey[key], op)
		}
		var parts [][]porcupine.Operation
		for _, part := range byKey {
			parts = append(parts, part)
		}
		return parts
	},
	Init: func() any { return "" },
	Step: func(state, input, output any) (bool, any) {
		if text := input.(call).text; text != "" {
			return true, text
		}
		return output == state, state
	},
}

// HandOvers makes n histories of four clients that write and read two keys while the
// store's owner goes away, and checks each for linearizability. The owner of one history
// in two is a process of the program memstone, which is killed. The other owners, and all
// if memstone is empty, close the store.
func HandOvers(ctx context.Context, memstone, dir string, n int, seed uint64) (Report, error) {
	report := Report{Fault: "hand-over", Problems: []string{}}
	rng := rand.New(rand.NewPCG(seed, 6))
	store := filepath.Join(dir, "shared")
	for ; report.Faults < n && len(report.Problems) == 0; report.Faults++ {
		start := ownHere
		if memstone != "" && report.Faults%2 == 0 {
			start = func(ctx context.Context, store string) (func() error, error) {
				return ownElsewhere(ctx, memstone, store)
			}
		}
		leave, err := start(ctx, store)
		if err != nil {
			return report, err
		}
		h := &history{start: time.Now(), leave: leave, leaveAt: 1 + rng.IntN(clients*callsPerClient*3/4)}
		if err := errors.Join(h.record(ctx, store, rng), h.left(), os.RemoveAll(store)); err != nil {
			return report, err
		}
		report.Acknowledged += h.writes
		for _, problem := range h.judge() {
			report.Problems = append(report.Problems, fmt.Sprintf("history %d: %s", report.Faults, problem))
		}
	}
	return report, nil
}

func join(ctx context.Context, store string) (*engine.Engine, error) {
	return local.Open(ctx, store, engine.Options{Model: engine.NoModel})
}

func ownHere(ctx context.Context, store string) (leave func() error, err error) {
	e, err := join(ctx, store)
	if err != nil {
		return nil, err
	}
	return e.Close, nil
}

func ownElsewhere(ctx context.Context, memstone, store string) (kill func() error, err error) {
	owner := exec.CommandContext(ctx, memstone, "remember", "--batch", "-", "--json", "--store", store, "--model", engine.NoModel)
	in, err := owner.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := owner.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := owner.Start(); err != nil {
		return nil, err
	}
	kill = func() error {
		err := owner.Process.Kill()
		_ = owner.Wait() // it reports the kill
		return err
	}
	// It owns the store once it has answered.
	_, err = io.WriteString(in, `{"text":"first"}`+"\n")
	if err == nil {
		_, err = bufio.NewReader(out).ReadString('\n')
	}
	if err != nil {
		return nil, errors.Join(err, kill())
	}
	return kill, nil
}

// history is the calls of all clients.
type history struct {
	start   time.Time
	leave   func() error
	leaveAt int // the owner leaves once so many calls have returned
	leaving sync.WaitGroup

	mu       sync.Mutex
	ops      []porcupine.Operation
	writes   int
	failures []string
	leaveErr error
}

func (h *history) record(ctx context.Context, store string, rng *rand.Rand) error {
	var running sync.WaitGroup
	for client := range clients {
		e, err := join(ctx, store)
		if err != nil {
			running.Wait()
			return err
		}
		rng := rand.New(rand.NewPCG(rng.Uint64(), 7))
		// A client that has taken the store over hands it on as it ends.
		running.Go(func() {
			defer e.Close()
			scope, _ := e.Scope(root) // the name is one of ours
			for i := range callsPerClient {
				c := call{key: fmt.Sprint("key ", rng.IntN(keys))}
				if rng.IntN(2) == 0 {
					c.text = fmt.Sprint("client ", client, " call ", i)
				}
				h.make(ctx, scope, client, c)
			}
		})
	}
	running.Wait()
	return nil
}

func (h *history) make(ctx context.Context, scope *engine.Scope, client int, c call) {
	op := porcupine.Operation{ClientId: client, Input: c, Call: int64(time.Since(h.start))}
	var m engine.Memory
	var err error
	if c.text != "" {
		_, err = scope.Remember(ctx, engine.Entry{Key: c.key, Text: c.text})
	} else if m, err = scope.Lookup(ctx, engine.KindFact, c.key); errors.Is(err, engine.ErrNotFound) {
		err = nil
	}
	op.Output = m.Text
	op.Return = int64(time.Since(h.start))
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil {
		h.failures = append(h.failures, err.Error())
	}
	if c.text != "" {
		h.writes++
	}
	h.ops = append(h.ops, op)
	if len(h.ops) == h.leaveAt {
		h.leaving.Go(func() { h.leaveErr = h.leave() })
	}
}

// left waits until the first owner has gone.
func (h *history) left() error {
	h.leaving.Wait()
	if len(h.ops) < h.leaveAt {
		return h.leave()
	}
	return h.leaveErr
}

func (h *history) judge() []string {
	if len(h.failures) > 0 {
		return h.failures
	}
	if result := porcupine.CheckOperationsTimeout(registers, h.ops, time.Minute); result != porcupine.Ok {
		return []string{fmt.Sprintf("it is not linearizable (%s): %+v", result, h.ops)}
	}
	return nil
}
