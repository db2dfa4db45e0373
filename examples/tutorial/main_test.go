package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestThePageShowsThisProgram(t *testing.T) {
	program := strings.ReplaceAll(read(t, "main.go"), "\n\t", "\n")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/tutorial.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no code")
	}
	for _, block := range blocks {
		if !strings.Contains(program, block[1]) {
			t.Errorf("main.go does not have:\n%s", block[1])
		}
	}
}

func TestItPrintsWhatItsCommentsSay(t *testing.T) {
	if testing.Short() {
		t.Skip("runs both models")
	}
	for _, name := range []string{local.DefaultEmbedder, local.DefaultReranker} {
		_, err := local.Pull(t.Context(), name, local.Options{})
		testenv.Need(t, name, err)
	}
	var want strings.Builder
	for _, comment := range regexp.MustCompile(`fmt.Println\(.*\) // (.*\n)`).FindAllStringSubmatch(read(t, "main.go"), -1) {
		want.WriteString(comment[1])
	}
	out, err := os.CreateTemp(t.TempDir(), "stdout")
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	stdout := os.Stdout
	os.Stdout = out
	defer func() { os.Stdout = stdout }()

	main()
	if got := read(t, out.Name()); got != want.String() {
		t.Errorf("it printed:\n%swant:\n%s", got, &want)
	}
}
