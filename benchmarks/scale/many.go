package scale

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"golang.org/x/sync/errgroup"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

const perScope = 20

// Many measures a store of many small scopes under a memory budget, beside a store with
// one such scope.
func Many(ctx context.Context, dir string, scopes int, budget int64, out Sink) error {
	d := newData(scopes * perScope)
	queries := make([]engine.Query, 500)
	for i := range queries {
		queries[i] = d.query(i % perScope)
	}
	var warm [2]time.Duration
	for i, n := range []int{1, scopes} {
		e, err := engine.Open(ctx, filepath.Join(dir, fmt.Sprint(i)), engine.Options{Model: engine.NoModel, Storage: storage.Options{MemoryBudget: budget}})
		if err != nil {
			return err
		}
		before := heapMiB()
		if err = d.fillScopes(ctx, e, n); err == nil && i == 1 {
			err = d.visitScopes(ctx, e, n, out)
			out.put("heap, after a query of each", heapMiB()-before, "MiB")
		}
		if err == nil {
			warm[i], _, err = recallTimes(ctx, numbered(e, 0), queries)
		}
		if err = errors.Join(err, e.Close()); err != nil {
			return err
		}
	}
	out.time("hybrid query in a loaded scope, p50", warm[1])
	out.put("against a store with that scope alone", warm[1].Seconds()/warm[0].Seconds(), "×")
	return nil
}

func numbered(e *engine.Engine, i int) *engine.Scope {
	s, _ := e.Scope(numberedPath(i)) // always valid
	return s
}

func numberedPath(i int) string { return fmt.Sprint("user/", i) }

func heapMiB() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc) / (1 << 20)
}

func (d data) fillScopes(ctx context.Context, e *engine.Engine, n int) error {
	var writers errgroup.Group
	writers.SetLimit(16)
	for i := range n {
		writers.Go(func() error {
			_, err := d.load(ctx, numbered(e, i), i*perScope, (i+1)*perScope, nil)
			return err
		})
	}
	return writers.Wait()
}

func (d data) visitScopes(ctx context.Context, e *engine.Engine, n int, out Sink) error {
	q := d.query(0)
	p50, _, err := percentiles(n, func(i int) error { _, err := numbered(e, i).Recall(ctx, q); return err })
	out.time("hybrid query of each scope in turn, loading it, p50", p50)
	if files, err := os.ReadDir("/proc/self/fd"); err == nil {
		out.put("open files", float64(len(files)), "")
	}
	return err
}

// GroupCommit measures durable writes to one scope from 1 and from 32 goroutines, on a disk
// whose every sync of the log takes 5 ms longer.
func GroupCommit(ctx context.Context, dir string, writes int, out Sink) error {
	slow := errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) && strings.HasSuffix(op.Path, ".log") {
			time.Sleep(5 * time.Millisecond)
		}
		return nil
	}))
	e, err := engine.OpenStore(ctx, store.On(slow, storage.Folder(filepath.Join(dir, "slow"), storage.Options{})), engine.Options{Model: engine.NoModel})
	if err != nil {
		return err
	}
	d, rates := newData(33*writes), map[int]float64{}
	for _, n := range []int{1, 32} {
		var writers errgroup.Group
		start := time.Now()
		for w := range n {
			writers.Go(func() (err error) {
				for i := 0; i < writes && err == nil; i++ {
					_, err = numbered(e, n).Remember(ctx, d.entry(w*writes+i))
				}
				return err
			})
		}
		err = errors.Join(err, writers.Wait())
		rates[n] = float64(n*writes) / time.Since(start).Seconds()
	}
	out.put("durable writes with a 5 ms sync, 1 goroutine", rates[1], "/s")
	out.put("with 32 goroutines", rates[32]/rates[1], "× that")
	return errors.Join(err, e.Close())
}
