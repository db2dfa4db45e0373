package postgres

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/memstone/memstone/internal/fault"
)

// db is an open store. It caches nothing, so it cannot be behind another process.
//
// Locks are taken in this order: gate, a turn, a connection, the store's advisory
// lock, a scope's advisory lock.
type db struct {
	Options
	pool   *pgxpool.Pool
	server string            // for messages
	names  *strings.Replacer // qualifies the names in a statement

	// gate is shared by every call, and taken alone to close.
	gate   sync.RWMutex
	closed bool
	// turns queue this process's writers of a scope before they take a connection,
	// so that one busy scope cannot hold the whole pool.
	turns [256]chan struct{}
}

func (d *db) Close() error {
	d.gate.Lock()
	defer d.gate.Unlock()
	d.closed = true
	d.pool.Close()
	return nil
}

// open runs a call while the store is open.
func (d *db) open(ctx context.Context, call func() error) error {
	d.gate.RLock()
	defer d.gate.RUnlock()
	if d.closed {
		return fault.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return call()
}

// Sync has nothing to wait for: a commit is durable before anyone can see it.
func (d *db) Sync(ctx context.Context) error { return d.open(ctx, func() error { return nil }) }

// lockKey is the advisory lock of a scope, of a store if scope is empty, or of the
// database if both are. Scopes that collide only wait for each other.
func lockKey(schema, scope string) int64 {
	return int64(xxhash.Sum64String("memstone\x00" + schema + "\x00" + scope))
}

// batch is statements that share one round trip.
type batch struct {
	*db
	queue pgx.Batch
}

func (b *batch) exec(sql string, args ...any) { b.queue.Queue(b.names.Replace(sql), args...) }

// rows scans each row of a query into dest, and then calls each if it is not nil.
func (b *batch) rows(sql string, args, dest []any, each func()) {
	b.queue.Queue(b.names.Replace(sql), args...).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, dest, func() error {
			if each != nil {
				each()
			}
			return nil
		})
		return err
	})
}

// row scans the row of a query into dest, which is left alone if there is none.
func (b *batch) row(sql string, args []any, dest ...any) { b.rows(sql, args, dest, nil) }

// Every statement is written to follow one index. A plan made while a table was
// nearly empty would scan it instead, and go on doing so as it grew.
const planning = `SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`

// plannedOnce queues statements whose best plan does not depend on their arguments. The server
// would plan them again at each call, which takes about as long as running them.
func (b *batch) plannedOnce(queue func()) {
	b.exec(`SET LOCAL plan_cache_mode = force_generic_plan`)
	queue()
	b.exec(`SET LOCAL plan_cache_mode = auto`)
}

// durability overrides a server that would acknowledge a commit before flushing it.
const durability = `SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

func (b *batch) beginReading() {
	b.exec(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	b.exec(planning)
}

// beginWriting starts a transaction that sees what was committed while it waited
// for its locks, and that loses them if its process freezes.
func (b *batch) beginWriting() {
	b.exec(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	b.exec(planning + `, set_config('idle_in_transaction_session_timeout', '60s', true)`)
	b.exec(durability)
}

// session is a connection for the length of one call.
type session struct {
	*db
	ctx  context.Context
	conn *pgxpool.Conn
}

func (t *session) send(build func(*batch)) error {
	b := batch{db: t.db}
	if build(&b); b.queue.Len() == 0 {
		return nil
	}
	return t.classify(t.ctx, t.conn.SendBatch(t.ctx, &b.queue).Close())
}

// grace is how long the end of a transaction may outlast its context.
const grace = 10 * time.Second

// commit sends the last statements of a transaction and commits it. Cancelling
// midway would leave the outcome unknown, so the server is given time to answer.
func (t *session) commit(build func(*batch)) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	patient, cancel := context.WithCancel(context.WithoutCancel(t.ctx))
	defer cancel()
	defer context.AfterFunc(t.ctx, func() { time.AfterFunc(grace, cancel) })()
	err := (&session{t.db, patient, t.conn}).send(func(b *batch) {
		build(b)
		b.exec(`COMMIT`)
	})
	if err != nil && t.conn.Conn().IsClosed() {
		return fmt.Errorf("%w; the write may or may not have been committed", err)
	}
	return err
}

// end rolls back what was not committed. If it cannot, the pool closes the
// connection, which has the same effect.
func (t *session) end() {
	if c := t.conn.Conn(); !c.IsClosed() && c.PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), grace)
		defer cancel()
		_, _ = c.Exec(ctx, `ROLLBACK`)
	}
	t.conn.Release()
}

// connect takes a connection, sends first, and calls then. A pooled connection may
// have died with its server, so first must be safe to build and send twice.
func (d *db) connect(ctx context.Context, first func(*batch), then func(*session) error) error {
	for retried := false; ; retried = true {
		conn, err := d.pool.Acquire(ctx)
		if err != nil {
			return d.classify(ctx, err)
		}
		t := &session{d, ctx, conn}
		if err = t.send(first); err == nil {
			defer t.end()
			return then(t)
		}
		dead := conn.Conn().IsClosed()
		if t.end(); !dead || retried || ctx.Err() != nil {
			return err
		}
		d.pool.Reset()
	}
}

// transact is connect while the store is open.
func (d *db) transact(ctx context.Context, first func(*batch), then func(*session) error) error {
	return d.open(ctx, func() error { return d.connect(ctx, first, then) })
}

// send is a whole call in one round trip and one transaction.
func (d *db) send(ctx context.Context, build func(*batch)) error {
	return d.transact(ctx, build, func(*session) error { return nil })
}
