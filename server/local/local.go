// Package local lets the processes of one user share a store.
//
// The first to open a store owns it and serves a local socket. Later ones send their
// calls there, with the same results and errors, and load no local model of their
// own. When the owner exits or is killed, the next call of another process takes the
// store over. A write that is sent again across that hand-over is applied once.
// An owner whose disk fails lets go too, so all go on once the disk is mended. So does
// one whose folder is moved, replaced or removed.
// While the owner is suspended, a call fails within ten seconds with [engine.ErrLocked],
// naming its process.
package local

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/rpc"
	"github.com/memstone/memstone/storage"
)

const (
	// A store that is locked for this long with nobody on its socket is held by a
	// program that does not share it.
	silentLockPatience = 3 * time.Second
	// A request that has lost this many owners may be what is killing them.
	maxHandOvers = 25
	pollEvery    = 10 * time.Millisecond
)

// Open is engine.Open for a store that other processes may have open too.
func Open(ctx context.Context, dir string, o engine.Options) (*engine.Engine, error) {
	return join(ctx, dir, storage.Folder(dir, o.Storage), o)
}

func join(ctx context.Context, dir string, folder storage.Store, o engine.Options) (*engine.Engine, error) {
	return engine.OpenStore(ctx, rpc.Shared{Opener: folder, Join: func(ctx context.Context, open rpc.Own) (rpc.Link, error) {
		l := &link{dir: dir, electing: semaphore.NewWeighted(1)}
		l.own = func(ctx context.Context) (rpc.Link, error) { return own(ctx, open, folder, o.Warn) }
		_, err := l.elect(ctx, nil)
		return l, err
	}}, o)
}

// link implements rpc.Link.
type link struct {
	dir string
	own func(context.Context) (rpc.Link, error)

	electing *semaphore.Weighted // guards changes of closed and route
	closed   atomic.Bool
	route    atomic.Pointer[route]
	// The last election that found the store locked, which electing guards too.
	lockedErr error
	lockedAt  time.Time
}

// route is the way to the owner: this process or another.
type route struct{ rpc.Link }

func (l *link) Local() rpc.Handler { return l.route.Load().Local() }

func (l *link) Handle(ctx context.Context, req rpc.Request) (reply json.RawMessage, err error) {
	if l.closed.Load() {
		return nil, engine.ErrClosed
	}
	r := l.route.Load()
	for range maxHandOvers {
		if reply, err = r.Handle(ctx, req); !errors.Is(err, errOwnerGone) {
			return reply, err
		}
		req.Retry = true
		if r, err = l.elect(ctx, r); err != nil {
			return nil, err
		}
	}
	return nil, fault.New(engine.ErrDisk, "the store's owner went away %d times during one request, which may or may not have been applied", maxHandOvers)
}

// elect replaces a route that has failed, by owning the store or finding its owner.
func (l *link) elect(ctx context.Context, failed *route) (*route, error) {
	began := time.Now()
	if err := l.electing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer l.electing.Release(1)
	if l.closed.Load() {
		return nil, engine.ErrClosed
	}
	if r := l.route.Load(); r != failed {
		return r, nil
	}
	// Calls that waited together fail together, and do not each wait in turn.
	if l.lockedAt.After(began) {
		return nil, l.lockedErr
	}
	next, err := l.find(ctx)
	if errors.Is(err, engine.ErrLocked) {
		l.lockedErr = err
		l.lockedAt = time.Now()
	}
	if err != nil {
		return nil, err
	}
	r := &route{next}
	if l.route.Store(r); failed != nil {
		_ = failed.Close() // it has let go of the store already
	}
	return r, nil
}

func (l *link) find(ctx context.Context) (rpc.Link, error) {
	for heard := time.Now(); ; {
		owned, locked := l.own(ctx)
		if !errors.Is(locked, engine.ErrLocked) {
			return owned, locked
		}
		other, err := dial(ctx, l.dir)
		switch {
		case errors.Is(err, errOwnerLeaving):
			heard = time.Now()
		case !errors.Is(err, errOwnerGone):
			return other, err
		case time.Since(heard) > silentLockPatience:
			return nil, locked
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

func (l *link) Close() error {
	_ = l.electing.Acquire(context.Background(), 1) // fails only if the context ends
	defer l.electing.Release(1)
	if l.closed.Swap(true) {
		return nil
	}
	return l.route.Load().Close()
}
