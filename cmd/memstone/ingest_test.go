package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// ingestDesk runs commands in a new folder that holds the files.
type ingestDesk struct {
	*testing.T
	store, stdin string
}

func newIngestDesk(t *testing.T, files map[string]string) *ingestDesk {
	d := &ingestDesk{T: t, store: filepath.Join(t.TempDir(), "store")}
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil || os.WriteFile(name, []byte(content), 0o644) != nil {
			t.Fatal("cannot write", name)
		}
	}
	return d
}

// run checks the exit status, and that stdout and stderr together say each of want.
func (d *ingestDesk) run(command string, status int, want ...string) string {
	d.Helper()
	var stdout, stderr strings.Builder
	args := append(strings.Fields(command), "--store", d.store, "--model", "none", "--scope", "docs")
	got := run(d.Context(), args, strings.NewReader(d.stdin), &stdout, &stderr)
	said := stdout.String() + stderr.String()
	for _, words := range want {
		if !strings.Contains(said, words) {
			d.Errorf("%s did not say %q:\n%s", command, words, said)
		}
	}
	if got != status {
		d.Errorf("%s exited with %d, want %d:\n%s", command, got, status, said)
	}
	return stdout.String()
}

func TestIngestReportsEachFile(t *testing.T) {
	d := newIngestDesk(t, map[string]string{
		"in/.env": "A=1", "in/a.md": "# Keys\n\nUnder the heron.", "in/b.json": `[{"a"`, "in/c.csv": "Date,Sum\n03/04/2024,5\n",
	})
	out := d.run("ingest in --json --tag home", 1, "b.json: it is truncated", "warning:", "--date-order", "2 added, 1 failed, 1 skipped (hidden: 1)")
	var got []string
	for line := range strings.Lines(out) {
		var r ingestLine
		if err := json.Unmarshal([]byte(line), &r); err != nil || !filepath.IsAbs(r.Path) || (r.Error != "") != (r.Status == "failed") {
			t.Errorf("bad line %q: %v", line, err)
		}
		got = append(got, filepath.Base(r.Path)+" "+string(r.Status))
	}
	if want := ".env skipped, a.md added, b.json failed, c.csv added"; strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
	d.run("recall heron --tag home", 0, "a.md > Keys", "a.md, lines 1-3")
	d.run("ingest in/c.csv --date-order dmy", 0, "updated")
	d.run("list --from 2024-04-01 --to 2024-04-30 --where Sum>4", 0, "Date: 2024-04-03; Sum: 5")
}

func TestIngestCreatesNoStoreWithoutNeed(t *testing.T) {
	d := newIngestDesk(t, map[string]string{"a.md": "# Keys\n\nUnder the heron."})
	d.run("ingest a.md --dry-run", 0, "a.md, Keys, lines 1-3", "    Under the heron.", "nothing was stored")
	d.run("ingest a.md --dry-run --json", 0, `"preview":[{"kind":"chunk","text":"# Keys`)
	d.run("ingest a.md --dry-run --max-size 10", 1, "limit of 10 bytes")
	d.run("ingest missing", 1, "missing: ")
	d.run("ingest a.md --password-file missing", 1, "--password-file")
	d.run("documents", 1, "no store")
	for _, flags := range []string{
		"", "a.md --format doc", "a.md --decimal dot", "a.md --max-size 1X", "a.md --max-size ɐ", "a.md --id x", "- --watch", "a.md --watch --dry-run",
	} {
		d.run("ingest "+flags, 2)
	}
	if _, err := os.Stat(d.store); err == nil {
		t.Error("a store was created")
	}
}

func TestIngestStdinAndRemoveDocuments(t *testing.T) {
	d := newIngestDesk(t, map[string]string{"notes/a.txt": "alpha", "notes/b.txt": "beta", "notes2/c.txt": "gamma"})
	d.stdin = "Item;Sum\nTea;3,5\n"
	d.run("ingest - notes notes2 --id bill.csv --url https://example.com/bill", 0, "4 added")
	d.run("recall tea", 0, "https://example.com/bill, row 2")
	if out := d.run("documents list notes --json", 0, `"chunks":1`); strings.Count(out, "\n") != 2 {
		t.Errorf("listed %s", out)
	}
	d.run("documents remove notes bill.csv nothing", 1, "removed bill.csv (1 chunk)", `"nothing" not found`)
	if out := d.run("list", 0, "gamma"); strings.Count(out, "chunk") != 1 {
		t.Errorf("left %s", out)
	}
	if _, err := os.Stat("notes/a.txt"); err != nil {
		t.Error(err)
	}
}
