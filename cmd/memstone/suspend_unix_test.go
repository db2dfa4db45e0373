//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/server/local"
)

func (d *daemon) signal(s syscall.Signal) {
	if err := d.Process.Signal(s); err != nil {
		d.t.Fatal(err)
	}
}

func TestASuspendedOwnerIsNamedAndNothingIsAppliedTwice(t *testing.T) {
	t.Parallel()
	p := onStore(t, "memstone", t.TempDir())
	owner := p.editor()
	holds(t, "the owner", owner.tool("remember", `{"text": "Pia keeps bees"}`), "added")
	editor, web := p.editor(), p.serve()
	holds(t, "the editor", editor.tool("recall", `{"query": "bees"}`), "Pia")

	const message = `{"text": "sent once", "kind": "message"}`
	owner.signal(syscall.SIGSTOP)
	var stopped syscall.WaitStatus
	if _, err := syscall.Wait4(owner.Process.Pid, &stopped, syscall.WUNTRACED, nil); err != nil {
		t.Fatal(err)
	}
	late := p.editor()
	var callers sync.WaitGroup
	callers.Go(func() {
		holds(t, "a connected editor", editor.tool("remember", `{"text": "Ola sails"}`), owner.name(), "did not reach it", `"isError":true`)
		holds(t, "its next call", editor.tool("recall", `{"query": "bees"}`), owner.name())
	})
	callers.Go(func() { holds(t, "a new editor", late.tool("recall", `{"query": "bees"}`), owner.name()) })
	callers.Go(func() { holds(t, "HTTP", web.post("/v1/remember", message), "503", owner.name()) })
	callers.Go(func() {
		out, _ := p.try("remember", "sent once", "--kind", "message")
		holds(t, "a command", out, owner.name(), "Ctrl-Z")
	})
	callers.Wait()

	owner.signal(syscall.SIGCONT)
	holds(t, "the write that had failed", editor.tool("remember", `{"text": "Ola sails"}`), "added")
	holds(t, "the new editor", late.tool("recall", `{"query": "bees"}`), "Pia")
	holds(t, "HTTP", web.post("/v1/remember", message), "200")
	if all := p.must("list", "--all"); strings.Count(all, "sent once") != 1 || strings.Count(all, "Ola sails") != 1 {
		t.Errorf("the store holds:\n%s", all)
	}
}

// The owner waits on a hub that takes longer to refuse a model than a suspended owner is
// waited for.
func TestALongRequestIsNotTakenForASuspendedOwner(t *testing.T) {
	t.Parallel()
	var slow sync.Once
	asked := make(chan struct{})
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		slow.Do(func() {
			close(asked)
			time.Sleep(13 * time.Second)
		})
		w.Header().Set("X-Error-Code", "RepoNotFound")
		http.NotFound(w, r)
	}))
	defer hub.Close()
	store := t.TempDir()
	p := onStore(t, "memstone", store)
	p.env = append(p.env, "MEMSTONE_MODEL=acme/slow", "HF_ENDPOINT="+hub.URL, "HF_HUB_OFFLINE=0", "HF_HOME="+t.TempDir(), "HF_HUB_ETAG_TIMEOUT=60")
	p.editor()
	<-asked

	e, err := local.Open(t.Context(), store, engine.Options{Model: "acme/slow"})
	if err == nil {
		defer e.Close()
		s, _ := e.Scope("s")
		_, err = s.Remember(t.Context(), engine.Entry{Text: "hello"})
	}
	if err == nil || !strings.Contains(err.Error(), "no such model") {
		t.Errorf("got %v, want the hub's own answer", err)
	}
}
