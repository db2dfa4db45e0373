package local

import (
	"context"
	"sync"
	"time"
)

// A request may rightly take an hour, so its age says nothing of the owner. While one is
// waiting, the owner is asked on the side whether it is there. A busy owner answers at
// once, and a suspended one does not.

const (
	// beat is how long a request waits before the owner is asked, and between askings.
	beat = time.Second
	// silentBeats is how long the owner may take to answer.
	silentBeats = 9
	// ownerPatience is therefore the longest that a call waits on a suspended owner.
	ownerPatience = (1 + silentBeats) * beat
)

// pulse keeps at most one question to the owner open, which all requests share.
type pulse struct {
	// ask returns once the owner has answered or gone, or ctx has ended.
	ask func(ctx context.Context)

	mu   sync.Mutex
	open *question
}

// question stays open for as long as the owner is suspended, so its answer is also the
// sign that the owner has resumed.
type question struct {
	answered chan struct{}
	overdue  chan struct{}
	withdraw context.CancelFunc
}

// watch calls silent if the owner stops answering before ctx ends.
func (p *pulse) watch(ctx context.Context, silent func()) {
	for ctx.Err() == nil {
		q := p.question()
		select {
		case <-ctx.Done():
		case <-q.overdue:
			silent()
			return
		case <-q.answered:
			time.Sleep(beat)
		}
	}
}

// suspended reports whether the owner is known to be silent. It gives an owner that has
// just resumed a moment to say so.
func (p *pulse) suspended(ctx context.Context) bool {
	p.mu.Lock()
	q := p.open
	p.mu.Unlock()
	if q == nil {
		return false
	}
	select {
	case <-q.overdue:
	default:
		return false
	}
	select {
	case <-q.answered:
		return false
	case <-ctx.Done():
		return false
	case <-time.After(beat):
		return true
	}
}

// question returns the open question, asking one if there is none.
func (p *pulse) question() *question {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open != nil {
		return p.open
	}
	ctx, withdraw := context.WithCancel(context.Background())
	q := &question{answered: make(chan struct{}), overdue: make(chan struct{}), withdraw: withdraw}
	p.open = q
	go q.count()
	go func() {
		defer withdraw()
		p.ask(ctx)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.open = nil
		close(q.answered)
	}()
	return q
}

// count counts beats and reads no clock, so that time in which this process was itself
// suspended, or the machine asleep, is not held against the owner.
func (q *question) count() {
	for range silentBeats {
		select {
		case <-q.answered:
			return
		case <-time.After(beat):
		}
	}
	close(q.overdue)
}

func (p *pulse) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open != nil {
		p.open.withdraw()
	}
}
