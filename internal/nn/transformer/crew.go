package transformer

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// scratch is one thread's working memory.
type scratch struct {
	// A pack's tokens, which the leader of a team shares with its helpers.
	states, projected, attended []float32
	// A block of rows.
	update, inner, steps, turned []float32
	codes                        []uint8
	// One head's attention.
	attention []float32
}

// grow returns the buffer at length n. Its contents are stale.
func grow[T any](buffer *[]T, n int) []T {
	if len(*buffer) < n {
		*buffer = make([]T, n+n/4)
	}
	return (*buffer)[:n]
}

// A job is some of one caller's inputs, no more than fit a pack.
type job struct {
	ctx    context.Context
	output Output
	inputs []Input
	tokens int

	// These may be read once done is closed.
	results [][]float32
	err     error
	done    chan struct{}
}

// crew rations threads among all of a model's callers: to compute, a goroutine must
// hold one of its scratches. Jobs wait in one queue, and a thread that comes free takes
// as many as fit a pack. A short text costs little more than reading the weights, so
// jobs that share a pack share most of their cost. Nothing waits for company: a job that
// finds the model idle starts at once.
type crew struct {
	threads int
	// unshared gives each job a pack of its own.
	unshared bool
	// run does some jobs as one pack, and sets their results.
	run func(t *team, jobs []*job)

	mu    sync.Mutex
	idle  []*scratch
	queue []*job
	// starting says that a thread is on its way to the queue.
	starting bool
	// wanted says that jobs are waiting for a thread, which helpers then give up.
	wanted atomic.Bool
}

func newCrew(opts Options, run func(*team, []*job)) *crew {
	c := &crew{threads: max(1, opts.Threads), unshared: opts.Unshared, run: run}
	for range c.threads {
		c.idle = append(c.idle, new(scratch))
	}
	return c
}

// do returns a job's results. If its context ends first, it returns at once, and the
// other jobs of its pack go on.
func (c *crew) do(j *job) ([][]float32, error) {
	if err := j.ctx.Err(); err != nil {
		return nil, err
	}
	j.done = make(chan struct{})
	c.change(func() { c.queue = append(c.queue, j) })
	select {
	case <-j.done:
		if j.err != nil {
			return nil, j.err
		}
		return j.results, nil
	case <-j.ctx.Done():
		c.change(func() { c.queue = slices.DeleteFunc(c.queue, func(queued *job) bool { return queued == j }) })
		return nil, j.ctx.Err()
	}
}

// change edits the crew under its lock, and then sends a thread to the queue if one is needed.
func (c *crew) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	waiting := len(c.queue) > 0 && !c.starting
	if waiting && len(c.idle) > 0 {
		c.starting = true
		waiting = false
		go c.lead(c.takeIdle())
	}
	c.wanted.Store(waiting)
}

func (c *crew) takeIdle() *scratch {
	last := len(c.idle) - 1
	s := c.idle[last]
	c.idle = c.idle[:last]
	return s
}

// lead runs one pack from the front of the queue.
func (c *crew) lead(s *scratch) {
	// Goroutines that are ready to run may be about to add jobs. Let them go first.
	runtime.Gosched()
	var jobs []*job
	c.change(func() {
		jobs = c.takeJobs()
		c.starting = false
	})
	if len(jobs) > 0 {
		t := &team{crew: c, own: s}
		c.run(t, jobs)
		t.disband()
	}
	c.giveBack(s)
	for _, j := range jobs {
		close(j.done)
	}
}

// takeJobs removes from the queue as many of its first jobs as can share a pack.
func (c *crew) takeJobs() []*job {
	n, tokens := 0, 0
	for _, j := range c.queue {
		tokens += j.tokens
		if n > 0 && (c.unshared || tokens > packTokens || j.output != c.queue[0].output) {
			break
		}
		n++
	}
	jobs := slices.Clone(c.queue[:n])
	c.queue = slices.Delete(c.queue, 0, n)
	return jobs
}

// borrow returns an idle thread's scratch, or nil if there is none.
func (c *crew) borrow() *scratch {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 || len(c.queue) > 0 {
		return nil
	}
	return c.takeIdle()
}

func (c *crew) giveBack(s *scratch) {
	c.change(func() { c.idle = append(c.idle, s) })
}
