package ann

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSentences(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.txt":   "The kettle is on. Yes.\nThe cat  sleeps here\n",
		"b.jsonl": `{"id": "x1", "turns": [{"text": "The kettle is on."}]}` + "\n" + `{"text": "Кот спит на окне."}`,
		"c.csv":   `"First, wash the cups",3.5` + "\n",
		"d.png":   "not read at all",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, err := Sentences([]string{dir}, 1)
	want := []string{"First, wash the cups", "The cat sleeps here", "The kettle is on.", "Кот спит на окне."}
	if err != nil || !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Errorf("got %q, %v", got, err)
	}
	if again, _ := Sentences([]string{dir}, 1); !slices.Equal(again, got) {
		t.Errorf("one seed gave %q and %q", got, again)
	}
	for path, want := range map[string]string{filepath.Join(dir, "d.png"): "must end in", t.TempDir(): "no sentence"} {
		if _, err := Sentences([]string{path}, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
