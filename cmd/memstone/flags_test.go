package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestSizesCountIn1024s(t *testing.T) {
	for want, spellings := range map[int64][]string{
		500:       {"500", "500B", "500 b", "+500", "0500"},
		500 << 10: {"500K", "500k", "500KB", "500Ki", "500KiB", "500 kib", "500  K", "500K "},
		20 << 20:  {"20M", "20MB", "20Mi", "20 MiB"},
		3 << 29:   {"1536M", "1.5G"},
		0:         {"", "K", "0", "-1K", "0.1", "5X", "five", "NaN", "1e30", "1,5G"},
	} {
		for _, spelling := range spellings {
			var got int64
			if err := size(&got).set(spelling); got != want || (err == nil) != (want > 0) {
				t.Errorf("%q is %d, %v; want %d", spelling, got, err, want)
			}
		}
	}
}

func TestAnExportedFileIsWholeAndPrivate(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "memory.jsonl")
	if err := os.WriteFile(path, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	for want, failure := range []error{errors.New("the store failed"), nil} {
		err := replaceFile(path, func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return errors.Join(err, failure)
		})
		content, _ := os.ReadFile(path)
		files, _ := os.ReadDir(dir)
		if !errors.Is(err, failure) || string(content) != []string{"old", "new"}[want] || len(files) != 1 {
			t.Errorf("got %v, %q and %d files", err, content, len(files))
		}
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the export is open to others: %v, %v", info, err)
	}
}
