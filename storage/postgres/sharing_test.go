package postgres_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/pgtest"
	"github.com/memstone/memstone/internal/testkit/testenv"
	"github.com/memstone/memstone/storage"
	"github.com/memstone/memstone/storage/postgres"
)

// writerURL makes the test binary a writer of the store at its value.
const writerURL = "MEMSTONE_TEST_WRITER_URL"

const writers, writesEach = 4, 250

func runWriter(url, name string) {
	ctx := context.Background()
	e := must(engine.OpenStore(ctx, must(postgres.New(url, postgres.Options{})), standIn()))
	defer e.Close()
	ana := must(e.Scope("ana"))
	must(ana.Remember(ctx, engine.Entry{Text: "All agree on this"}))
	for i := range writesEach {
		must(ana.Remember(ctx, engine.Entry{Key: "count", Text: fmt.Sprintf("%s says %d", name, i)}))
	}
}

func TestFourProcessesKeepOneHistory(t *testing.T) {
	if testing.Short() {
		t.Skip("a thousand commits")
	}
	ctx, url := t.Context(), database(t)
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			cmd := exec.CommandContext(ctx, must(os.Executable()), "writer"+strconv.Itoa(i))
			cmd.Env = append(os.Environ(), writerURL+"="+url)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	group.Wait()

	e, ana := open(t, url, standIn())
	if current := must(ana.List(ctx, engine.Listing{})); len(current) != 2 {
		t.Fatalf("%d memories are current, want the agreed one and one version", len(current))
	}
	history := must(ana.History(ctx, must(ana.Lookup(ctx, engine.KindFact, "count")).ID))
	if len(history) != writers*writesEach {
		t.Fatalf("%d versions", len(history))
	}
	for i, next := range history[1:] {
		if old := history[i]; old.SupersededBy != next.ID || !old.Until.Equal(next.At) {
			t.Fatalf("version %d does not lead to the next: %+v, %+v", i, old, next)
		}
	}
	sound(t, e)
}

// await polls until something that is bound to happen has.
func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func TestARestartLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	url := server.Database(t)
	e, ana := open(t, url, standIn())
	_, idle := open(t, url, standIn())
	var acknowledged sync.Map
	var written, failed atomic.Int64
	var group sync.WaitGroup
	var stopped atomic.Bool
	stop := func() { stopped.Store(true); group.Wait() }
	defer stop()
	for writer := range 3 {
		group.Go(func() {
			for i := 0; !stopped.Load(); i++ {
				text := fmt.Sprintf("writer %d wrote %d", writer, i)
				r, err := ana.Remember(t.Context(), engine.Entry{Text: text})
				if err == nil {
					acknowledged.Store(r.ID, text)
					written.Add(1)
					continue
				}
				if failed.Add(1); !errors.Is(err, engine.ErrDisk) {
					t.Error(err)
				}
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	await(t, "writes", func() bool { return written.Load() > 20 })
	ok(t, server.Crash())
	await(t, "errors", func() bool { return failed.Load() > 5 })
	before := written.Load()
	ok(t, server.Start())
	await(t, "recovery", func() bool { return written.Load() > before+20 })
	stop()

	// This engine's connections died while it was idle, which it must not notice.
	for id, text := range acknowledged.Range {
		if m, err := idle.Get(t.Context(), id.(string)); err != nil || m.Text != text {
			t.Errorf("%q was acknowledged, and is now %q, %v", text, m.Text, err)
		}
	}
	sound(t, e)
}

func openBackend(t *testing.T, s storage.Store, width int) store.Backend {
	initial := &store.Settings{Secret: []byte("secret"), Analyzer: terms.Version}
	initial.Space.Model.Width, initial.Space.Bound = width, true
	b := must(s.Open(t.Context(), store.OpenOptions{Initial: initial}))
	t.Cleanup(func() { ok(t, b.Close()) })
	return b
}

func TestLocksHoldAcrossEngines(t *testing.T) {
	ctx, url := t.Context(), database(t)
	s := must(postgres.New(url, postgres.Options{}))
	one, other := openBackend(t, s, 0), openBackend(t, s, 0)
	blocked := func() bool {
		return pgtest.Value[bool](t, url, "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
	}
	nothing := func(store.Reader) (*store.Changes, error) { return nil, nil }
	done := make(chan error, 1)
	ok(t, one.Update(ctx, "a", func(store.Reader) (*store.Changes, error) {
		ok(t, other.Update(ctx, "b", nothing))
		ok(t, other.View(ctx, []string{"a"}, func(store.Reader) error { return nil }))
		go func() {
			done <- other.UpdateSettings(ctx, func(s *store.Settings) error { s.Config = map[string]string{"k": "v"}; return nil })
		}()
		await(t, "the change of settings to wait", blocked)
		return &store.Changes{Seq: 1}, nil
	}))
	ok(t, <-done)
	ok(t, one.Update(ctx, "a", func(r store.Reader) (*store.Changes, error) {
		if r.Settings().Config["k"] != "v" {
			t.Error("the new settings were not seen")
		}
		waiting, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() { done <- other.Update(waiting, "a", nothing) }()
		await(t, "the second writer to wait", blocked)
		cancel()
		fails(t, <-done, context.Canceled)
		return nil, nil
	}))
	ok(t, other.Update(ctx, "a", nothing))
}

func TestExportMovesAStoreBothWaysWithoutEmbedding(t *testing.T) {
	ctx, embedder := t.Context(), &testenv.Embedder{Window: 8}
	o := engine.Options{Embedder: embedder, DisableJudge: true}
	first, last := must(engine.Open(ctx, t.TempDir(), o)), must(engine.Open(ctx, t.TempDir(), o))
	defer first.Close()
	defer last.Close()
	shared, _ := open(t, database(t), o)
	entries := []engine.Entry{{Text: "I live in Moscow", Key: "home"}, {Text: "I live in Tbilisi", Key: "home"}}
	for i := range 150 {
		entries = append(entries, engine.Entry{Kind: engine.KindMessage, Text: fmt.Sprintf("Turn %d is long. It takes more than one window of the model, %d.", i, -i)})
	}
	must(must(first.Scope("ana")).RememberBatch(ctx, entries))

	embedded := embedder.Embedded.Load()
	var exports [3]bytes.Buffer
	for i, e := range []*engine.Engine{first, shared, last} {
		if i > 0 {
			if got := must(e.Import(ctx, bytes.NewReader(exports[i-1].Bytes()))); got.Imported != len(entries) || got.Embedded != 0 {
				t.Fatalf("import %d: %+v", i, got)
			}
		}
		ok(t, e.Export(ctx, &exports[i], ""))
		records := func(b *bytes.Buffer) []byte { return b.Bytes()[bytes.IndexByte(b.Bytes(), '\n'):] }
		if !bytes.Equal(records(&exports[i]), records(&exports[0])) {
			t.Errorf("export %d differs from the first", i)
		}
	}
	if n := embedder.Embedded.Load() - embedded; n != 0 {
		t.Errorf("%d texts were embedded again", n)
	}
	finds(t, must(shared.Scope("ana")), "I live in Tbilisi", "I live in Tbilisi")
}
