package ingest_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest"
)

func TestWhatIsSkippedIsSaid(t *testing.T) {
	d := newDesk(t, map[string]string{
		".git/HEAD": "ref", ".gitignore": "*.log\r\n!keep.log\nbuild/\n", "a.bin": "\x00\x01\x02", "a.log": "x", "build/a.txt": "x", "empty.txt": "",
		"keep.log": "kept", "server.pem": "x", "sub/.env": "x", "sub/.gitignore": "/own.txt", "sub/.plan": "plan", "sub/b.log": "x", "sub/own.txt": "x",
	})
	other, err := engine.Open(t.Context(), d.path("memory"), engine.Options{Model: engine.NoModel})
	d.must(err)
	defer other.Close()
	d.ingest(ingest.Options{}, ".git skipped hidden; .gitignore skipped hidden; a.bin skipped binary file; a.log skipped in .gitignore; "+
		"build skipped in .gitignore; empty.txt skipped no text; keep.log added; memory skipped memstone store; server.pem skipped key file; "+
		"sub/.env skipped hidden; sub/.gitignore skipped hidden; sub/.plan skipped hidden; sub/b.log skipped in .gitignore; sub/own.txt skipped in .gitignore")
	d.ingest(ingest.Options{Hidden: true, Exclude: []string{".git*"}}, "sub/.env skipped key file; sub/.gitignore skipped excluded; "+
		"sub/.plan added; sub/b.log skipped in .gitignore; sub/own.txt skipped in .gitignore", "sub")
	d.ingest(ingest.Options{}, "build/a.txt added; a.log added; sub/.env skipped key file; memory/FORMAT skipped memstone store",
		"build", "a.log", "sub/.env", "memory/FORMAT", "build/a.txt")
}

func TestIncludeAndExclude(t *testing.T) {
	d := newDesk(t, map[string]string{"a.md": "a", "b.txt": "b", "docs/c.md": "c", "docs/old/d.md": "d", "src/e.go": "e"})
	d.ingest(ingest.Options{Include: []string{"*.md", "src/"}, Exclude: []string{"docs/old"}},
		"a.md added; b.txt skipped not included; docs/c.md added; docs/old skipped excluded; src/e.go added")
}

func TestLinks(t *testing.T) {
	d := newDesk(t, map[string]string{"in/a.txt": "a", "out/b.txt": "b", "out/id_rsa": "secret"})
	for name, target := range map[string]string{
		"in/key.txt": "../out/id_rsa", "in/loop": ".", "in/out": "../out", "in/self": "self", "in/up": "..", "out/again": "../out",
	} {
		if err := os.Symlink(target, d.path(name)); err != nil {
			t.Skip("needs symbolic links:", err)
		}
	}
	const unfollowed, back = " skipped symbolic link (see Options.FollowLinks)", " skipped link that leads back"
	d.ingest(ingest.Options{}, "in/a.txt added; in/key.txt"+unfollowed+"; in/loop"+unfollowed+"; in/out"+unfollowed+"; in/self"+unfollowed+"; in/up"+unfollowed, "in")
	d.ingest(ingest.Options{FollowLinks: true}, "in/a.txt unchanged; in/key.txt skipped key file; in/loop"+back+"; in/out/again"+back+
		"; in/out/b.txt added; in/out/id_rsa skipped key file; in/self skipped link that leads nowhere; in/up"+back, "in")
}

func TestWatch(t *testing.T) {
	d := newDesk(t, map[string]string{"a.txt": "one", "keep.txt": "keep"})
	ctx, cancel := context.WithCancel(t.Context())
	results, done := make(chan string, 100), make(chan error, 1)
	go func() {
		done <- ingest.Watch(ctx, d.scope, []string{d.dir}, ingest.Options{OnResult: func(r ingest.Result) { results <- d.line(r) }})
	}()
	defer func() { cancel(); d.must(<-done) }()
	await := func(want string) {
		t.Helper()
		for limit := time.After(time.Minute); ; {
			select {
			case got := <-results:
				if got == want {
					return
				}
			case <-limit:
				t.Fatalf("no %q", want)
			}
		}
	}
	await("keep.txt added")
	d.write("a.txt", "two")
	await("a.txt updated")
	d.write("new/deep/b.txt", "three")
	await("new/deep/b.txt added")
	d.must(os.Rename(d.path("new"), d.path("moved")))
	await("new/deep/b.txt removed")
	d.must(os.Remove(d.path("a.txt")))
	await("a.txt removed")
	if d.holds("keep; three"); d.model.Embedded.Load() > 4 {
		t.Errorf("embedded %d texts", d.model.Embedded.Load())
	}
}
