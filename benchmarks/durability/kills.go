package durability

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/memstone/memstone/engine"
)

// Kills runs four `memstone remember --batch` processes on a new store in dir and kills
// whichever owns it, n times, starting another in its place. A survivor must see no error.
func Kills(ctx context.Context, memstone, dir string, n int, seed uint64) (Report, error) {
	report := Report{Fault: "kill -9 of the owner", Problems: []string{}}
	f := &fleet{memstone: memstone, dir: dir, ledger: newLedger(), alive: map[int]*writer{}}
	rng := rand.New(rand.NewPCG(seed, 3))
	var err error
	for err == nil && report.Faults < n && f.failure.Load() == nil {
		for err == nil && len(f.alive) < writers {
			err = f.start(ctx)
		}
		// Most kills land among writes, and some while the last hand-over is still going on.
		for goal := f.ledger.count() + max(rng.IntN(120)-20, 0); ; {
			if time.Sleep(time.Duration(1+rng.IntN(10)) * time.Millisecond); f.ledger.count() >= goal || f.failure.Load() != nil || err != nil {
				break
			}
		}
		if w := f.alive[f.owner()]; w != nil {
			w.killed.Store(true)
			err = errors.Join(err, w.Process.Kill())
			delete(f.alive, w.Process.Pid)
			report.Faults++
		}
		err = errors.Join(err, ctx.Err())
	}
	f.stopping.Store(true)
	f.running.Wait()
	if failure := f.failure.Load(); failure != nil {
		report.Problems = append(report.Problems, *failure)
	}
	if err != nil {
		return report, err
	}
	e, err := engine.Open(ctx, dir, engine.Options{})
	if err != nil {
		return report, err
	}
	problems, err := f.ledger.audit(ctx, e)
	report.Acknowledged, report.Problems = f.ledger.total, append(report.Problems, problems...)
	return report, errors.Join(err, e.Close())
}

type fleet struct {
	memstone, dir string
	ledger        *ledger
	alive         map[int]*writer // by process id
	started       int

	running  sync.WaitGroup
	stopping atomic.Bool
	failure  atomic.Pointer[string]
}

type writer struct {
	*exec.Cmd
	killed atomic.Bool
}

func (f *fleet) owner() int {
	var address struct{ PID int }
	data, _ := os.ReadFile(filepath.Join(f.dir, "owner"))
	_ = json.Unmarshal(data, &address) // no owner yet reads as 0
	return address.PID
}

func (f *fleet) start(ctx context.Context) error {
	w := &writer{Cmd: exec.CommandContext(ctx, f.memstone, "remember", "--batch", "-", "--json", "--store", f.dir, "--scope", root, "--model", engine.NoModel)}
	var stderr strings.Builder
	w.Stderr = &stderr
	in, inErr := w.StdinPipe()
	out, outErr := w.StdoutPipe()
	if err := errors.Join(inErr, outErr, w.Start()); err != nil {
		return err
	}
	f.started++
	f.alive[w.Process.Pid] = w
	name := fmt.Sprint("p", f.started)
	f.running.Go(func() {
		err := f.converse(name, json.NewEncoder(in), json.NewDecoder(bufio.NewReader(out)))
		if err = errors.Join(err, in.Close(), w.Wait()); err != nil && !w.killed.Load() {
			f.failure.CompareAndSwap(nil, new(fmt.Sprintf("a process that was not killed failed: %v: %s", err, &stderr)))
		}
	})
	return nil
}

func (f *fleet) converse(name string, in *json.Encoder, out *json.Decoder) error {
	for i := 0; !f.stopping.Load(); i++ {
		line := map[string]string{"text": fmt.Sprint(name, " ", i), "kind": "message"}
		if i%4 == 0 {
			line["kind"], line["key"] = "fact", fmt.Sprint("key ", i%3)
		}
		var result struct{ ID, Error string }
		if err := errors.Join(in.Encode(line), out.Decode(&result)); err != nil {
			return err
		}
		if result.Error != "" {
			return errors.New(result.Error)
		}
		f.ledger.wrote(result.ID, line["text"])
	}
	return nil
}
