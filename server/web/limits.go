package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/docker/go-units"
	"golang.org/x/time/rate"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/meter"
)

// What keeps one token from harming the others.

const (
	defaultInFlight   = 256
	defaultReplyBytes = 32 << 20
	// minHeldBytes leaves room to rank long texts, however small the replies are.
	minHeldBytes = 128 << 20
	// exportBytes is what an export is charged for the page that it holds.
	exportBytes = 4 << 20
)

// limits are one token's: its own where it has them, and otherwise the server's.
type limits struct {
	inFlight   int
	rate       float64 // requests a second; 0 is any number
	replyBytes int64
	heldBytes  int64 // of bodies and memories, across its requests in flight
}

func (s *server) limitsOf(t engine.Token) limits {
	l := limits{
		inFlight:   cmp.Or(t.MaxInFlight, s.TokenInFlight),
		rate:       cmp.Or(t.MaxRate, s.TokenRate),
		replyBytes: cmp.Or(t.MaxReplyBytes, s.MaxReplyBytes),
	}
	l.heldBytes = max(minHeldBytes, 4*min(max(l.replyBytes, s.MaxBodyBytes), math.MaxInt64/8))
	return l
}

// gate counts the requests of each token, by its id.
type gate struct {
	capacity int

	mu       sync.Mutex
	total    int
	inFlight map[string]int
	rates    map[string]*rate.Limiter
}

func newGate(capacity int) *gate {
	return &gate{capacity: capacity, inFlight: map[string]int{}, rates: map[string]*rate.Limiter{}}
}

// enter admits a request, which must then leave. Otherwise it says how long to wait.
func (g *gate) enter(token string, l limits) (wait time.Duration, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inFlight[token] >= l.inFlight {
		return time.Second, fault.New(fault.ErrBusy, "this token has %d requests in flight, which is its limit; try again", l.inFlight)
	}
	if g.full(token) {
		return time.Second, fault.New(fault.ErrBusy, "the server is busy; try again")
	}
	if wait := g.pace(token, l.rate); wait > 0 {
		return wait, fault.New(fault.ErrBusy, "this token may make %g requests a second; try again", l.rate)
	}
	g.inFlight[token]++
	g.total++
	return 0, nil
}

// full leaves the busiest of the other tokens out of the count. So one token alone has
// the whole capacity, and whatever it does, the rest still have as much between them.
// The total never passes twice the capacity.
func (g *gate) full(token string) bool {
	if g.total < g.capacity {
		return false
	}
	busiest := 0
	for other, n := range g.inFlight {
		if other != token {
			busiest = max(busiest, n)
		}
	}
	return g.total-busiest >= g.capacity
}

// pace takes a request out of a token's rate, or returns the time until it could.
func (g *gate) pace(token string, perSecond float64) time.Duration {
	if perSecond <= 0 {
		return 0
	}
	limiter := g.rates[token]
	if limiter == nil {
		g.forgetIdleRates()
		burst := int(math.Ceil(min(perSecond, math.MaxInt32))) // a second's worth
		limiter = rate.NewLimiter(rate.Limit(perSecond), burst)
		g.rates[token] = limiter
	}
	if limiter.Allow() {
		return 0
	}
	seconds := (1 - limiter.Tokens()) / perSecond
	return max(time.Duration(min(seconds, 24*3600)*float64(time.Second)), time.Millisecond)
}

// forgetIdleRates drops the limiters that are as good as new, such as a revoked token's.
func (g *gate) forgetIdleRates() {
	for token, limiter := range g.rates {
		if limiter.Tokens() >= float64(limiter.Burst()) {
			delete(g.rates, token)
		}
	}
}

func (g *gate) leave(token string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.total--
	g.inFlight[token]--
	if g.inFlight[token] == 0 {
		delete(g.inFlight, token)
	}
}

func setRetryAfter(w http.ResponseWriter, wait time.Duration) {
	w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
}

// readBody replaces the request's body with a copy in memory, for which the token is
// charged as it arrives.
func (c *call) readBody() error {
	body := chargedReader{http.MaxBytesReader(c.w, c.r.Body, c.MaxBodyBytes), meter.From(c.ctx)}
	data, err := io.ReadAll(body)
	if err != nil && fault.Code(err) == "internal" {
		return fault.Invalid("the body could not be read: %w", err)
	}
	if err != nil {
		return err
	}
	c.body = data
	c.r.Body = io.NopCloser(bytes.NewReader(data))
	return nil
}

type chargedReader struct {
	io.Reader
	meter *meter.Meter
}

func (r chargedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if refusal := r.meter.Charge(n); refusal != nil {
		return 0, refusal
	}
	return n, err
}

// boundedReply refuses a reply that is over the token's limit. It relies on being given
// the whole reply in one Write, as a json.Encoder does.
type boundedReply struct {
	*call
	refusal error
}

func (b *boundedReply) Write(reply []byte) (int, error) {
	if int64(len(reply)) > b.limits.replyBytes {
		b.refusal = b.replyTooLarge()
		return 0, b.refusal
	}
	return b.w.Write(reply)
}

// answerRead sends the reply to a read. That to a write is never refused, since the write
// has been made.
func (c *call) answerRead(reply any) error {
	c.w.Header().Set("Content-Type", "application/json")
	bounded := &boundedReply{call: c}
	_ = json.NewEncoder(bounded).Encode(reply) // otherwise it fails only if the caller has gone
	return bounded.refusal
}

func (c *call) replyTooLarge() error {
	return fault.New(fault.ErrTooLarge, "the reply would be larger than this token's limit of %s; ask for less at a time", units.BytesSize(float64(c.limits.replyBytes)))
}
