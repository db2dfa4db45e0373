package durability

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

const (
	writers = 4
	// A store is kept for this many faults, so that recovery is itself interrupted.
	faultsPerStore = 4
	// One store in so many starts large enough to have an index file, and one in so many
	// starts at format 1.
	largeEvery, oldEvery = 25, 2

	formatOne = "memstone store, format 1\n"
)

// PowerCuts cuts the power n times, each at a random disk operation of a session that
// opens a store, writes, erases and closes it. Unsynced data is lost wholly or in part.
func PowerCuts(ctx context.Context, n int, seed uint64) (Report, error) {
	return simulate(ctx, "power cut", n, seed, func(s *simulation) errorfs.InjectorFunc {
		cut := vfs.CrashCloneCfg{UnsyncedDataPercent: []int{0, 50, 100}[s.rng.IntN(3)], RNG: rand.New(rand.NewPCG(s.rng.Uint64(), 0))}
		return s.atRandomWrite(func(first bool) error {
			if first {
				told := s.ledger.clone() // before the disk, so that it holds nothing later
				s.after, s.toldBefore = s.disk.CrashClone(cut), told
			}
			return nil
		})
	})
}

// DiskErrors fails the disk n times, each at a random write of such a session: that write
// alone, or it and all that follow.
func DiskErrors(ctx context.Context, n int, seed uint64) (Report, error) {
	return simulate(ctx, "disk error", n, seed, func(s *simulation) errorfs.InjectorFunc {
		lasting := s.rng.IntN(2) == 0
		return s.atRandomWrite(func(first bool) error {
			if first || lasting {
				return syscall.ENOSPC
			}
			return nil
		})
	})
}

type simulation struct {
	rng    *rand.Rand
	disk   *vfs.MemFS
	ledger *ledger
	serial int

	mu         sync.Mutex
	writes     int // in this session so far
	lastWrites int // in the last whole session
	struck     bool
	after      *vfs.MemFS // the disk as a power cut left it
	toldBefore *ledger    // and what had been acknowledged by then
}

// atRandomWrite calls strike for one write of the next session, and for each after it.
func (s *simulation) atRandomWrite(strike func(first bool) error) errorfs.InjectorFunc {
	at := s.rng.IntN(s.lastWrites + 1)
	return func(op errorfs.Op) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if op.Kind.ReadOrWrite() != errorfs.OpIsWrite {
			return nil
		}
		if s.writes++; s.writes <= at {
			return nil
		}
		first := !s.struck
		s.struck = true
		return strike(first)
	}
}

func open(ctx context.Context, disk vfs.FS) (*engine.Engine, error) {
	return engine.OpenStore(ctx, store.On(disk, storage.Folder("/store", storage.Options{})), engine.Options{Model: engine.NoModel})
}

func simulate(ctx context.Context, fault string, n int, seed uint64, arm func(*simulation) errorfs.InjectorFunc) (Report, error) {
	report := Report{Fault: fault, Problems: []string{}}
	s := &simulation{rng: rand.New(rand.NewPCG(seed, 1)), lastWrites: 150}
	report.Outcomes = map[string]int{}
	for round := 0; report.Faults < n && len(report.Problems) == 0; round++ {
		if round%faultsPerStore == 0 {
			if err := s.newStore(ctx, round/faultsPerStore); err != nil {
				return report, err
			}
		}
		s.writes, s.struck, s.after = 0, false, nil
		before := s.ledger.total
		migrating := s.atFormatOne()
		s.session(ctx, errorfs.Wrap(s.disk, arm(s)))
		if s.after != nil {
			s.disk, s.ledger = s.after, s.toldBefore
		}
		if s.after != nil || !s.struck {
			s.lastWrites = s.writes
		}
		if report.Acknowledged += s.ledger.total - before; s.struck {
			report.Faults++
			if migrating {
				report.Outcomes["struck a session that began at format 1"]++
			}
		}
		if s.atFormatOne() && s.ledger.total > before {
			report.Problems = append(report.Problems, "a store was written to and left at format 1")
		}
		// The audit works on a copy, so that the next session has the recovery to do.
		e, err := open(ctx, s.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: s.rng}))
		if err != nil {
			return report, fmt.Errorf("opening after %s %d: %w", fault, report.Faults, err)
		}
		problems, err := s.ledger.audit(ctx, e)
		if report.Problems = append(report.Problems, problems...); err == nil {
			err = e.Close()
		}
		if err != nil {
			return report, err
		}
	}
	return report, nil
}

// newStore starts the nth store: none yet, or one with memories in its log, as format 1
// leaves them.
func (s *simulation) newStore(ctx context.Context, n int) error {
	s.disk = vfs.NewCrashableMem()
	s.ledger = newLedger()
	count := 0
	if n%oldEvery == 1 {
		count = 5
	}
	if n%largeEvery == 1 {
		count = 250
	}
	if count == 0 {
		return nil
	}
	e, err := open(ctx, s.disk)
	if err != nil {
		return err
	}
	defer e.Close()
	scope, _ := e.Scope(root + "/0") // the name is one of ours
	s.write(ctx, scope, s.rng, "first", count)
	s.disk = s.disk.CrashClone(vfs.CrashCloneCfg{})
	if n%oldEvery != 1 {
		return nil
	}
	f, err := s.disk.OpenReadWrite(formatPath, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.WriteAt([]byte(formatOne), 0)
	return errors.Join(err, f.Sync(), f.Close())
}

const formatPath = "/store/FORMAT"

func (s *simulation) atFormatOne() bool {
	f, err := s.disk.Open(formatPath)
	if err != nil {
		return false
	}
	defer f.Close()
	line, _ := io.ReadAll(f) // memory does not fail
	return string(line) == formatOne
}

// session ignores errors: all that matters is that what was acknowledged holds.
func (s *simulation) session(ctx context.Context, disk vfs.FS) {
	e, err := open(ctx, disk)
	if err != nil {
		return
	}
	defer e.Close()
	var running sync.WaitGroup
	for w := range writers {
		s.serial++
		rng, name := rand.New(rand.NewPCG(s.rng.Uint64(), 2)), fmt.Sprint("w", s.serial)
		scope, _ := e.Scope(fmt.Sprint(root, "/", w%2))
		running.Go(func() {
			for step := range 3 {
				s.step(ctx, scope, rng, fmt.Sprint(name, " ", step))
			}
		})
	}
	running.Wait()
}

// step writes a batch of messages and keyed facts, and now and then erases a message.
func (s *simulation) step(ctx context.Context, scope *engine.Scope, rng *rand.Rand, name string) {
	first := s.write(ctx, scope, rng, name, 1+rng.IntN(4))
	if first.Err == nil && rng.IntN(20) == 0 {
		s.ledger.erasing(first.ID, false)
		_, err := scope.Erase(ctx, engine.Erasure{IDs: []string{first.ID}})
		s.ledger.erasing(first.ID, err == nil)
	}
}

// write returns the result for its first entry, which is a message.
func (s *simulation) write(ctx context.Context, scope *engine.Scope, rng *rand.Rand, name string, count int) engine.Result {
	entries := make([]engine.Entry, count)
	for i := range entries {
		entries[i] = engine.Entry{Text: fmt.Sprint(name, " ", i), Kind: engine.KindMessage, Vector: []float32{1, rng.Float32(), rng.Float32(), rng.Float32()}}
		if i > 0 && rng.IntN(3) == 0 {
			entries[i].Kind, entries[i].Key = engine.KindFact, fmt.Sprint("key ", rng.IntN(3))
		}
	}
	results, _ := scope.RememberBatch(ctx, entries)
	for i, r := range results {
		if r.Err == nil {
			s.ledger.wrote(r.ID, entries[i].Text)
		}
	}
	return results[0]
}
