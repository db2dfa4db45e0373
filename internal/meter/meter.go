// Package meter bounds the memory that one client's requests hold between them.
//
// A request charges its client's account for what it reads, and is refused once the
// account is spent. It is never made to wait, since it may be holding a lock that other
// clients need.
package meter

import (
	"context"
	"sync"

	"github.com/docker/go-units"

	"github.com/memstone/memstone/internal/fault"
)

// Account names a client and the bytes that its requests may hold at once.
type Account struct {
	Name  string `json:"name"`
	Limit int64  `json:"limit"`
}

// Ledger keeps what each account holds. The zero value is ready, and it is safe for
// concurrent use.
type Ledger struct {
	mu   sync.Mutex
	held map[string]int64
}

// Meter counts for one request. A nil Meter counts nothing.
type Meter struct {
	Account
	ledger *Ledger
	// The ledger's lock guards these.
	own    int64
	closed bool
}

// Open starts a request, which must end with Close.
func (l *Ledger) Open(a Account) *Meter { return &Meter{Account: a, ledger: l} }

// Charge adds bytes to what the request holds. It refuses with fault.ErrTooLarge if the
// request alone passes the limit, and with fault.ErrBusy if it does with the others.
func (m *Meter) Charge(bytes int) error {
	if m == nil || bytes == 0 {
		return nil
	}
	l, n := m.ledger, int64(bytes)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case m.closed: // work that has outlived its request
		return context.Canceled
	case m.own+n > m.Limit:
		return fault.New(fault.ErrTooLarge, "this request needs more than the %s that a token may hold in memory; ask for less at a time", m.limitText())
	case l.held[m.Name]+n > m.Limit:
		return fault.New(fault.ErrBusy, "this token's requests in flight hold the %s of memory that it may use; try again", m.limitText())
	}
	if l.held == nil {
		l.held = map[string]int64{}
	}
	m.own += n
	l.held[m.Name] += n
	return nil
}

func (m *Meter) limitText() string { return units.BytesSize(float64(m.Limit)) }

// Close gives back all that the request held.
func (m *Meter) Close() {
	l := m.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	if left := l.held[m.Name] - m.own; left > 0 {
		l.held[m.Name] = left
	} else {
		delete(l.held, m.Name)
	}
	m.own = 0
	m.closed = true
}

type contextKey struct{}

// With returns a context under which the engine's reads charge m.
func With(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, contextKey{}, m)
}

// From returns a context's meter, or nil.
func From(ctx context.Context) *Meter {
	m, _ := ctx.Value(contextKey{}).(*Meter)
	return m
}
