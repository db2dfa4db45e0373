package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/testkit/testenv"
)

const releaseCommit = "62a4b62"

// released returns the path of the released program, which it builds from the
// repository's history once and then keeps in the user's cache folder.
func released(t *testing.T) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = t.TempDir()
	}
	name := fmt.Sprintf("memstone-%s-%s-%s.exe", releaseCommit, runtime.GOOS, runtime.GOARCH)
	path := filepath.Join(cache, "memstone-tests", name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	archive, err := exec.Command(testenv.Program(t, "git"), "-C", testenv.Root(), "archive", "--format=zip", "-0", releaseCommit).Output()
	testenv.Need(t, "the release's commit "+releaseCommit, err)
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		t.Fatal(err)
	}
	source := t.TempDir()
	if err := os.CopyFS(source, files); err != nil {
		t.Fatal(err)
	}
	// It gets its name only when it is whole.
	partial := fmt.Sprint(path, ".", os.Getpid())
	build := exec.Command("go", "build", "-buildvcs=false", "-o", partial, "./cmd/memstone")
	build.Dir = source
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the release: %v: %s", err, out)
	}
	if err := os.Rename(partial, path); err != nil {
		t.Fatal(err)
	}
	return path
}

// An editor may keep a server running for weeks, across an upgrade.
func TestTheReleaseAndThisVersionMeetOnOneStore(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the release")
	}
	t.Parallel()
	release := released(t)
	// prepare gives the release a store, and returns what it must still hold afterwards.
	prepare := func(t *testing.T) (old, now program, unharmed func(texts ...string)) {
		store := t.TempDir()
		old, now = onStore(t, release, store), onStore(t, "memstone", store)
		old.must("remember", "Pia keeps bees", "--tag", "kept")
		return old, now, func(texts ...string) {
			t.Helper()
			now.must("check")
			all := now.must("list", "--all", "--json")
			holds(t, "the store", all, append(texts, "Pia keeps bees")...)
			if got := strings.Count(all, "\n"); got != len(texts)+1 {
				t.Errorf("the store holds %d memories:\n%s", got, all)
			}
		}
	}
	refused := func(t *testing.T, p program, wanted ...string) {
		t.Helper()
		for _, args := range [][]string{{"remember", "never stored"}, {"erase", "--tag", "kept"}, {"erase", "--all", "--yes"}, {"list"}} {
			out, err := p.try(args...)
			if err == nil {
				t.Errorf("%v worked: %s", args, out)
			}
			holds(t, args[0], out, wanted...)
		}
	}

	t.Run("the release owns it", func(t *testing.T) {
		old, now, unharmed := prepare(t)
		owner := old.editor()
		holds(t, "the owner", owner.tool("remember", `{"text": "Ola sails"}`), "added")
		refused(t, now, owner.name(), "older version", "restart")
		editor := now.editor()
		holds(t, "a new editor", editor.tool("remember", `{"text": "never stored"}`), owner.name(), "restart")
		holds(t, "the owner", owner.tool("remember", `{"text": "Ivo paints"}`), "added")

		owner.quit()
		holds(t, "the new editor, with no restart of its own", editor.tool("remember", `{"text": "Eva rows"}`), "added")
		unharmed("Ola sails", "Ivo paints", "Eva rows")
	})

	t.Run("this version owns it", func(t *testing.T) {
		old, now, unharmed := prepare(t)
		owner := now.editor()
		holds(t, "the owner", owner.tool("remember", `{"text": "Ola sails"}`), "added")
		// The release stops at the store's format, so it names itself and not the owner.
		refused(t, old, "upgrade memstone")
		owner.quit()
		refused(t, old, "upgrade memstone")
		unharmed("Ola sails")
	})

	t.Run("this version takes it over from under a released editor", func(t *testing.T) {
		old, now, unharmed := prepare(t)
		first := old.editor()
		holds(t, "the first owner", first.tool("recall", `{"query": "bees"}`), "Pia")
		left := old.editor()
		holds(t, "its client", left.tool("remember", `{"text": "Ola sails"}`), "added")
		first.quit()
		owner := now.editor()
		holds(t, "the new owner", owner.tool("remember", `{"text": "Eva rows"}`), "added")
		holds(t, "the editor that was left", left.tool("remember", `{"text": "never stored"}`), "upgrade memstone")
		owner.quit()
		holds(t, "the editor that was left", left.tool("remember", `{"text": "never stored"}`), "upgrade memstone")
		unharmed("Ola sails", "Eva rows")
	})
}
