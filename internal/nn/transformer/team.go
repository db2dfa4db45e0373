package transformer

import (
	"runtime"
	"sync/atomic"
	"time"
)

const maxSpin = 300 * time.Microsecond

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

func (t *team) size() int { return int(t.helpers.Load()) + 1 }

// recruit takes idle threads until the team has the size wanted, and returns its size.
func (t *team) recruit(wanted int) int {
	for t.size() < wanted {
		s := t.crew.borrow()
		if s == nil {
			break
		}
		t.helpers.Add(1)
		go t.help(s)
	}
	return t.size()
}

func (t *team) help(s *scratch) {
	worked := time.Now()
	for !t.over.Load() && !t.crew.wanted.Load() && time.Since(worked) < maxSpin {
		if step := t.step.Load(); step != nil && step.join(s) {
			worked = time.Now()
		}
		runtime.Gosched()
	}
	t.helpers.Add(-1)
	t.crew.giveBack(s)
}

// run returns when every part is done.
func (t *team) run(parts int, work func(s *scratch, part int)) {
	if parts == 1 || t.size() == 1 {
		for part := range parts {
			work(t.own, part)
		}
		return
	}
	current := &step{parts: int32(parts), work: work, finished: make(chan struct{})}
	t.step.Store(current)
	current.join(t.own)
	for start := time.Now(); current.done.Load() < current.parts && time.Since(start) < maxSpin; {
		runtime.Gosched()
	}
	if current.done.Load() < current.parts {
		<-current.finished
	}
}

// join works until no part is left to claim, and reports whether it found any.
func (p *step) join(s *scratch) (worked bool) {
	for p.claimed.Load() < p.parts {
		part := p.claimed.Add(1) - 1
		if part >= p.parts {
			break
		}
		p.work(s, int(part))
		worked = true
		if p.done.Add(1) == p.parts {
			close(p.finished)
		}
	}
	return worked
}

func (t *team) disband() { t.over.Store(true) }
