package transformer

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

const maxSpin = 300 * time.Microsecond

// scratch is one thread's working memory.
type scratch struct {
	// A pack's tokens, which the leader of a team shares with its helpers.
	states, projected, attended []float32
	// A block of rows.
	update, inner, steps, turned []float32
	codes                        []uint8
	// One head's attention.
	keys, values, mask, scores, mixed, zeros []float32
}

// grow returns the buffer at length n. Its contents are stale.
func grow[T any](buffer *[]T, n int) []T {
	if len(*buffer) < n {
		*buffer = make([]T, n+n/4)
	}
	return (*buffer)[:n]
}

// crew rations threads among all of a model's callers: to compute, a goroutine
// must hold one of its scratches. They are handed out in order of asking and
// returned after each pack, so a query waits for one pack of a large batch, not
// for all of it.
type crew struct {
	idle    chan *scratch
	waiting atomic.Int32
}

func newCrew(threads int) *crew {
	c := &crew{idle: make(chan *scratch, max(1, threads))}
	for range cap(c.idle) {
		c.idle <- new(scratch)
	}
	return c
}

// A team is the goroutine that runs a pack, and helpers on threads that would
// otherwise be idle. Steps last about as long as it takes to wake a sleeping
// thread, so its members spin between them, though never for long: on a crowded
// machine the one they wait for may not be running. A helper also leaves as soon
// as its thread is wanted.
type team struct {
	crew    *crew
	own     *scratch
	helpers atomic.Int32
	step    atomic.Pointer[step]
	over    atomic.Bool
}

// step is work in parts that anyone may claim.
type step struct {
	parts         int32
	work          func(s *scratch, part int)
	claimed, done atomic.Int32
	finished      chan struct{}
}

func (c *crew) lead(ctx context.Context) (*team, error) {
	c.waiting.Add(1)
	defer c.waiting.Add(-1)
	select {
	case s := <-c.idle:
		return &team{crew: c, own: s}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// recruit takes idle threads until the team has the size wanted, and returns its size.
func (t *team) recruit(wanted int) int {
	for int(t.helpers.Load())+1 < wanted && t.crew.waiting.Load() == 0 {
		select {
		case s := <-t.crew.idle:
			t.helpers.Add(1)
			go t.help(s)
		default:
			wanted = 0
		}
	}
	return int(t.helpers.Load()) + 1
}

func (t *team) help(s *scratch) {
	for worked := time.Now(); !t.over.Load() && t.crew.waiting.Load() == 0 && time.Since(worked) < maxSpin; runtime.Gosched() {
		if step := t.step.Load(); step != nil && step.join(s) {
			worked = time.Now()
		}
	}
	t.helpers.Add(-1)
	t.crew.idle <- s
}

// run returns when every part is done.
func (t *team) run(parts int, work func(s *scratch, part int)) {
	current := &step{parts: int32(parts), work: work, finished: make(chan struct{})}
	t.step.Store(current)
	current.join(t.own)
	for start := time.Now(); current.done.Load() < current.parts && time.Since(start) < maxSpin; {
		runtime.Gosched()
	}
	<-current.finished
}

// join works until no part is left to claim, and reports whether it found any.
func (p *step) join(s *scratch) (worked bool) {
	for p.claimed.Load() < p.parts {
		part := p.claimed.Add(1) - 1
		if part >= p.parts {
			break
		}
		p.work(s, int(part))
		if worked = true; p.done.Add(1) == p.parts {
			close(p.finished)
		}
	}
	return worked
}

func (t *team) disband() {
	t.over.Store(true)
	t.crew.idle <- t.own
}
