package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// program runs one memstone binary on one store.
type program struct {
	t     *testing.T
	path  string
	flags []string
	env   []string
}

func onStore(t *testing.T, path, store string) program {
	return program{t: t, path: path, flags: []string{"--store", store, "--scope", "s"}, env: []string{"MEMSTONE_MODEL=none", "GORACE=atexit_sleep_ms=0"}}
}

func (p program) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), p.path, append(args, p.flags...)...)
	cmd.Env = append(os.Environ(), p.env...)
	return cmd
}

func (p program) try(args ...string) (string, error) {
	out, err := p.command(args...).CombinedOutput()
	return string(out), err
}

func (p program) must(args ...string) string {
	p.t.Helper()
	out, err := p.try(args...)
	if err != nil {
		p.t.Fatalf("%v: %v: %s", args, err, out)
	}
	return out
}

// daemon is a process that runs until the test ends or stops it.
type daemon struct {
	*exec.Cmd
	t     *testing.T
	in    io.WriteCloser
	lines chan string
}

func (p program) start(args ...string) *daemon {
	p.t.Helper()
	d := &daemon{Cmd: p.command(args...), t: p.t, lines: make(chan string, 100)}
	d.in, _ = d.StdinPipe()
	out, _ := d.StdoutPipe()
	if err := d.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = d.Wait() }) // the test's context has killed it by then
	go func() {
		defer close(d.lines)
		for scanner := bufio.NewScanner(out); scanner.Scan(); {
			d.lines <- scanner.Text()
		}
	}()
	return d
}

func (d *daemon) name() string { return fmt.Sprintf("process %d,", d.Process.Pid) }

// line returns the next line of output. The limit only turns a hang into a failure.
func (d *daemon) line() string {
	select {
	case line := <-d.lines:
		return line
	case <-time.After(time.Minute):
		d.t.Errorf("%v did not answer", d.Args)
		return ""
	}
}

// editor starts an MCP server and greets it.
func (p program) editor() *daemon {
	d := p.start("mcp")
	fmt.Fprintln(d.in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	d.line()
	fmt.Fprintln(d.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return d
}

func (d *daemon) tool(name, arguments string) string {
	fmt.Fprintf(d.in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", time.Now().UnixMicro(), name, arguments)
	return d.line()
}

// quit ends an MCP server as an editor does.
func (d *daemon) quit() {
	_ = d.in.Close()
	for d.line() != "" {
		continue
	}
	if err := d.Wait(); err != nil {
		d.t.Errorf("%v: %v", d.Args, err)
	}
}

// site is a running `memstone serve` on a store that had no token.
type site struct {
	*daemon
	listening
}

func (p program) serve(args ...string) site {
	p.t.Helper()
	s := site{daemon: p.start(append([]string{"serve", "--json", "--addr", "127.0.0.1:0"}, args...)...)}
	if err := json.Unmarshal([]byte(s.line()), &s.listening); err != nil {
		p.t.Fatal(err)
	}
	return s
}

// post returns the status and the body of a reply, in one string.
func (s site) post(path, body string) string {
	req, _ := http.NewRequest(http.MethodPost, s.URL+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+s.Token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(reply))
}

func holds(t *testing.T, what, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %.400q, want %q", what, got, want)
		}
	}
}
