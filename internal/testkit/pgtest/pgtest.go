// Package pgtest runs private PostgreSQL servers for tests.
//
// It uses the initdb and pg_ctl in MEMSTONE_TEST_PG_BIN, or else on PATH. Outside
// CI, a test skips if that server cannot start or lacks pgvector.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

// Password is that of every server's user.
const Password = "pgtest-s3cret"

const (
	user   = "tester"
	needed = "PostgreSQL with pgvector, on PATH or in MEMSTONE_TEST_PG_BIN"
)

// Server is a server on a loopback port, with its files in a temporary folder.
type Server struct {
	bin, dir  string
	port      int
	owner     owner
	unwatch   func()
	databases atomic.Int64
}

var shared struct {
	once   sync.Once
	server *Server
	err    error
}

// Shared returns the server that a package's tests share, starting it on first use,
// or skips the test. The package's TestMain must call StopShared.
func Shared(t testing.TB) *Server {
	t.Helper()
	shared.once.Do(func() { shared.server, shared.err = start() })
	testenv.Need(t, needed, shared.err)
	return shared.server
}

// StopShared stops the shared server, if it was started.
func StopShared() {
	if shared.server != nil {
		shared.server.remove()
	}
}

// New starts a server for one test, or skips the test.
func New(t testing.TB) *Server {
	t.Helper()
	s, err := start()
	testenv.Need(t, needed, err)
	t.Cleanup(s.remove)
	return s
}

func findBin() (string, error) {
	initdb, err := exec.LookPath(filepath.Join(os.Getenv("MEMSTONE_TEST_PG_BIN"), "initdb"))
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Dir(initdb))
}

// FreePort returns a loopback port that has just been opened and closed.
func FreePort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}

func start() (*Server, error) {
	bin, err := findBin()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return nil, err
	}
	s := &Server{bin: bin, dir: dir}
	err = s.create()
	if err == nil {
		err = s.checkVector()
	}
	if err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

// checkVector fails unless the server has a pgvector that a store can use.
// Debian, for one, packages the extension apart from the server.
func (s *Server) checkVector() error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	const query = `SELECT EXISTS (SELECT FROM pg_available_extensions
		WHERE name = 'vector' AND string_to_array(default_version, '.')::int[] >= '{0,8}')`
	var found bool
	if err := conn.QueryRow(ctx, query).Scan(&found); err != nil {
		return err
	}
	if !found {
		return fmt.Errorf("the PostgreSQL in %s has no pgvector 0.8 or later", s.bin)
	}
	return nil
}

func (s *Server) create() (err error) {
	if s.owner, err = claim(s.dir); err != nil {
		return err
	}
	if s.unwatch, err = s.watch(); err != nil {
		return err
	}
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(Password), 0o644); err != nil {
		return err
	}
	err = s.run("initdb", "-D", s.Data(), "-U", user, "--pwfile", passwordFile, "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	if s.port, err = FreePort(); err != nil {
		return err
	}
	// Without fsync a commit still outlives the server, though not the machine.
	config, err := os.OpenFile(filepath.Join(s.Data(), "postgresql.conf"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(config, "port = %d\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nfsync = off\nmax_connections = 200\n", s.port)
	if err := errors.Join(err, config.Close()); err != nil {
		return err
	}
	return s.Start()
}

func (s *Server) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	s.owner.runs(cmd)
	if out, err := cmd.CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return fmt.Errorf("%s: %w\n%s%s", program, err, out, log)
	}
	return nil
}

// Data is the server's data folder.
func (s *Server) Data() string { return filepath.Join(s.dir, "data") }

// Start starts the server again after Crash, on the same port.
func (s *Server) Start() error {
	return s.run("pg_ctl", "start", "-w", "-D", s.Data(), "-l", filepath.Join(s.dir, "log"))
}

// Crash stops the server without a checkpoint, so that it has to recover.
func (s *Server) Crash() error {
	return s.run("pg_ctl", "stop", "-w", "-D", s.Data(), "-m", "immediate")
}

func (s *Server) remove() {
	_ = s.Crash() // it may be down already
	_ = os.RemoveAll(s.dir)
	if s.unwatch != nil {
		s.unwatch()
	}
}

func (s *Server) url(database string) string {
	u := url.URL{
		Scheme: "postgres", User: url.UserPassword(user, Password),
		Host: net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)), Path: database, RawQuery: "sslmode=disable",
	}
	return u.String()
}

// Database creates an empty database, with any options of CREATE DATABASE, and
// returns its URL, which ends in a query. It lasts as long as the server.
func (s *Server) Database(t testing.TB, options ...string) string {
	t.Helper()
	name := "test" + strconv.FormatInt(s.databases.Add(1), 10)
	create := "CREATE DATABASE " + name + " TEMPLATE template0"
	for _, option := range options {
		create += " " + option
	}
	Exec(t, s.url("postgres"), create)
	return s.url(name)
}

// Exec runs statements in the database at a URL.
func Exec(t testing.TB, url, sql string) {
	t.Helper()
	with(t, url, func(c *pgx.Conn) error { _, err := c.Exec(t.Context(), sql); return err })
}

// Value returns the one value of a query.
func Value[T any](t testing.TB, url, sql string) (value T) {
	t.Helper()
	with(t, url, func(c *pgx.Conn) error { return c.QueryRow(t.Context(), sql).Scan(&value) })
	return value
}

func with(t testing.TB, url string, use func(*pgx.Conn) error) {
	t.Helper()
	c, err := pgx.Connect(t.Context(), url)
	if err == nil {
		err = errors.Join(use(c), c.Close(context.Background()))
	}
	if err != nil {
		t.Fatal(err)
	}
}
