package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/memstone/memstone/benchmarks/durability"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

// TestMain puts this binary on the PATH as memstone, so that tests run real processes.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"memstone": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("MEMSTONE_STORE", filepath.Join(env.WorkDir, "store"))
			env.Setenv("MEMSTONE_MODEL", "none")
			env.Setenv("HF_HUB_OFFLINE", "1")
			env.Setenv("HF_HOME", filepath.Join(env.WorkDir, "hub"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "id": captureID, "fill": fill},
	})
}

// exits runs memstone and requires an exit status: exits 2 recall
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("memstone", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// fill replaces the variables in a file with their values: fill FILE
func fill(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}

// captureID sets a variable to the first id that the last command printed: id NAME
func captureID(ts *testscript.TestScript, _ bool, args []string) {
	id := regexp.MustCompile(`[0-9A-Z]{26}`).FindString(ts.ReadFile("stdout"))
	if id == "" {
		ts.Fatalf("no id was printed")
	}
	ts.Setenv(args[0], id)
}

func TestKillingTheOwnerLosesNothing(t *testing.T) {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	report, err := durability.Kills(t.Context(), testenv.Program(t, "memstone"), t.TempDir(), 12, 1)
	if err != nil || len(report.Problems) > 0 || report.Acknowledged == 0 {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestABatchAnswersEachLineBeforeTheNextIsSent(t *testing.T) {
	cmd := exec.Command("memstone", "remember", "--batch", "-", "--json", "--model", "none", "--store", t.TempDir())
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	answers := bufio.NewScanner(out)
	for _, want := range []string{"added", "duplicate"} {
		_, _ = fmt.Fprint(in, "{\"text\": \"Pia keeps bees\"}\n\n")
		if !answers.Scan() || !strings.Contains(answers.Text(), want) {
			t.Errorf("got %q, want %s", answers.Text(), want)
		}
	}
	if _ = in.Close(); cmd.Wait() != nil {
		t.Error("it did not exit cleanly")
	}
}

// The program in the README is examples/first, and another module can build and run it.
func TestTheReadmeProgramRunsInAnotherModule(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program and runs both models")
	}
	root, dir := testenv.Root(), t.TempDir()
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	program := read("examples/first/main.go")
	if !strings.Contains(read("README.md"), program[strings.Index(program, "package main"):]) {
		t.Error("the README's program differs from examples/first")
	}
	testenv.Need(t, "the default models", exec.Command("memstone", "models", "pull").Run())
	const module = "github.com/memstone/memstone"
	mod := strings.Replace(read("go.mod"), module, "example.com/first", 1) + fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, root)
	for name, text := range map[string]string{"main.go": program, "go.mod": mod, "go.sum": read("go.sum")} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	goCommand := func(args ...string) string {
		cmd := exec.Command("go", args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	if out := goCommand("run", "."); out != "superseded\nI moved to Tbilisi\n" {
		t.Errorf("it printed %q", out)
	}
	if heavy := regexp.MustCompile(`pdfium|modelcontextprotocol|jackc|cobra|progressbar|coder/hnsw`).FindString(goCommand("list", "-deps", ".")); heavy != "" {
		t.Errorf("importing engine links %s", heavy)
	}
}
