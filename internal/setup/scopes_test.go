package setup

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/testkit/llmtest"
)

func repository(t *testing.T, dir, remote string) Project {
	config := ""
	if remote != "" {
		config = "[remote \"upstream\"]\n\turl = https://example.com/x/y\n[remote \"origin\"]\n\turl = " + filepath.ToSlash(remote) + "\n"
	}
	put(t, filepath.Join(dir, ".git", "config"), config)
	p, _ := FindProject(dir)
	return p
}

func TestEverySpellingOfARemoteIsOneProject(t *testing.T) {
	first := t.TempDir()
	want := repository(t, first, "git@Example.com:Ana/Shop.git").byRemote
	for _, address := range []string{"https://ana:t0k/en@example.com/ana/shop.git", "ssh://git@example.com:2222/ana/shop/", "https://example.com/ana/shop?token=1", first} {
		if got := repository(t, t.TempDir(), address).byRemote; got != want {
			t.Errorf("%s: %s, not %s", address, got, want)
		}
	}
	if other := repository(t, t.TempDir(), "git@example.com:ben/shop.git").byRemote; other == want || !projectScope.MatchString(other) {
		t.Error(other)
	}
}

func TestAProjectKeepsItsMemory(t *testing.T) {
	e, _ := llmtest.Scope(t, engine.Options{})
	write := func(scope string) {
		llmtest.Must(llmtest.Must(e.Scope(scope)).Remember(t.Context(), engine.Entry{Text: "The port is 7010"}))
	}
	want := func(what string, p Project, scope string, others ...string) {
		t.Helper()
		if s := llmtest.Must(p.Claim(t.Context(), e)); s.Write != scope || !slices.Equal(s.Read, others) {
			t.Errorf("%s: %+v, want %s and %v", what, s, scope, others)
		}
	}
	top := t.TempDir()
	const remote = "git@example.com:ana/shop.git"

	old := repository(t, filepath.Join(top, "shop"), remote)
	write(old.byPath)
	want("a scope that was named by its path", old, old.byPath)
	want("a clone", repository(t, filepath.Join(top, "clone"), remote), old.byPath)
	second := repository(t, filepath.Join(top, "second"), remote)
	write(second.byPath)
	want("a clone with a scope of its own", second, second.byPath, old.byPath)

	alone := repository(t, filepath.Join(top, "alone"), "")
	want("no remote", alone, alone.byPath)
	write(alone.byPath)
	if err := os.Rename(alone.Root, filepath.Join(top, "renamed")); err != nil {
		t.Fatal(err)
	}
	want("renamed", repository(t, filepath.Join(top, "renamed"), ""), alone.byPath)
	want("given a remote", repository(t, filepath.Join(top, "renamed"), "host:new"), alone.byPath)
	want("cloned from there", repository(t, filepath.Join(top, "other"), "host:new"), alone.byPath)

	fresh := repository(t, filepath.Join(top, "fresh"), "host:fresh")
	want("new", fresh, fresh.byRemote)
}
