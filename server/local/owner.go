package local

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/rpc"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage"
)

// On the socket, a GET asks if the owner is there, and a POST carries an rpc.Request.
// The status says what the reply is.
const (
	statusFailed  = http.StatusUnprocessableEntity // a fault.Wire
	statusLeaving = http.StatusServiceUnavailable  // send it to the next owner

	tokenHeader = "Memstone-Token"
	// A closing owner lets other processes' requests run for this long.
	closingGrace = 2 * time.Second
)

// owner is the store in this process, served to the others.
type owner struct {
	rpc.Link
	opened chan struct{} // closed once Link is set, or will never be

	server *http.Server
	socket string
	token  string

	stale    func() bool // reports that the store should be opened afresh
	resigned atomic.Bool
	closing  sync.Once
	closeErr error

	mu      sync.Mutex
	leaving bool
	running sync.WaitGroup
	cutOff  context.Context
	cut     context.CancelFunc
}

// own opens the store. It listens from the moment that it holds the lock until it has
// let go, so that others can tell a slow owner from a program that does not share.
func own(ctx context.Context, open rpc.Own, folder storage.Store, warn func(string)) (rpc.Link, error) {
	o := &owner{opened: make(chan struct{})}
	o.cutOff, o.cut = context.WithCancel(context.Background())
	serve := func(dir string) {
		if err := o.serve(dir); err != nil && warn != nil {
			warn(fmt.Sprintf("other processes cannot use the store while this one has it open: %v", err))
		}
	}
	link, err := open(ctx, store.Adjusted{Opener: folder, Adjust: func(s *store.OpenOptions) {
		s.Locked = serve
		s.Failed = func() { go o.resign() }
		s.Opened = func(stale func() bool) { o.stale = stale }
	}})
	o.Link = link
	close(o.opened)
	if err != nil {
		o.stopServing()
		return nil, err
	}
	return o, nil
}

func (o *owner) serve(dir string) error {
	l, a, err := listen(dir)
	if err != nil {
		return err
	}
	o.socket, o.token = l.Addr().String(), a.Token
	o.server = &http.Server{
		Handler: o, ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return o.cutOff },
	}
	go func() { _ = o.server.Serve(l) }() // it ends when the server is closed
	return nil
}

func (o *owner) stopServing() {
	o.cut()
	if o.server != nil {
		_ = o.server.Close()
		removeSocket(o.socket)
	}
}

// admit counts a request in, unless the owner is leaving.
func (o *owner) admit() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.leaving {
		o.running.Add(1)
	}
	return !o.leaving
}

func (o *owner) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get(tokenHeader)), []byte(o.token)) != 1 {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if !o.admit() {
		w.WriteHeader(statusLeaving)
		return
	}
	defer o.running.Done()
	if r.Method != http.MethodPost {
		return
	}
	reply, err := o.answer(r)
	switch {
	case o.cutOff.Err() != nil || errors.Is(err, errOwnerGone):
		w.WriteHeader(statusLeaving)
	case err != nil:
		w.WriteHeader(statusFailed)
		_ = json.NewEncoder(w).Encode(fault.Pack(err)) // a caller that misses this asks again
	default:
		_, _ = w.Write(reply)
	}
}

func (o *owner) answer(r *http.Request) (json.RawMessage, error) {
	var req rpc.Request
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		return nil, fault.Invalid("the request is malformed: %w", err)
	}
	if <-o.opened; o.Link == nil || o.hasResigned() {
		return nil, errOwnerGone
	}
	return o.Link.Handle(r.Context(), req)
}

// hasResigned comes before every request, so that none is given to a store whose
// folder has gone, and the request goes on to whatever is at the path now.
func (o *owner) hasResigned() bool {
	if !o.resigned.Load() && o.stale() && !o.resigned.Swap(true) {
		go o.resign()
	}
	return o.resigned.Load()
}

// resign gives up a store that is stale, or that a write error has frozen, so that the
// next call of any process, this one too, opens it afresh.
func (o *owner) resign() {
	if <-o.opened; o.Link != nil {
		o.resigned.Store(true)
		_ = o.Close() // the call that met the error has reported it
	}
}

func (o *owner) Local() rpc.Handler {
	if o.hasResigned() {
		return nil
	}
	return o.Link.Local()
}

func (o *owner) Handle(ctx context.Context, req rpc.Request) (json.RawMessage, error) {
	if o.hasResigned() {
		return nil, errOwnerGone
	}
	return o.Link.Handle(ctx, req)
}

func (o *owner) Close() error {
	o.closing.Do(func() { o.closeErr = o.leave() })
	return o.closeErr
}

// leave lets requests end before it lets go of the lock, so that none is still being
// applied here when its retry reaches the next owner.
func (o *owner) leave() error {
	o.mu.Lock()
	o.leaving = true
	o.mu.Unlock()
	idle := make(chan struct{})
	go func() { o.running.Wait(); close(idle) }()
	select {
	case <-idle:
	case <-time.After(closingGrace):
		o.cut()
	}
	defer o.stopServing()
	return o.Link.Close()
}
