package encoder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/memstone/memstone/internal/nn/encoder/tiny"
	"github.com/memstone/memstone/internal/nn/hub"
)

const hosted = "acme/tiny"

// host serves a model as the hub does, and gives the test empty caches.
func host(t *testing.T, files map[string]string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, ok := files[filepath.Base(r.URL.Path)]
		if !ok || strings.Contains(r.URL.Path, "Pooling") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Repo-Commit", strings.Repeat("1", 40))
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_OFFLINE", "0")
	t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("MEMSTONE_CACHE", t.TempDir())
}

// rot changes a file as a failing disk would, leaving its date alone.
func rot(path string, content []byte) {
	before := must(os.Stat(path))
	must(0, os.WriteFile(path, content, 0o666))
	must(0, os.Chtimes(path, time.Time{}, before.ModTime()))
}

func embedWith(t *testing.T, name string, opts Options) (vectors [][]float32, revision string, err error) {
	e, err := Open(t.Context(), name, opts)
	if err != nil {
		return nil, "", err
	}
	defer e.Close()
	vectors, err = e.Embed(t.Context(), false, []string{"a b c d abcd da."})
	return vectors, e.Revision, err
}

func TestDamagedFilesNeverGiveOtherVectors(t *testing.T) {
	m := tiny.New("bert", false)
	files := m.Files()
	for _, where := range []string{"the cache", "a pulled folder", "a plain folder"} {
		t.Run(where, func(t *testing.T) {
			host(t, files)
			name, opts := hosted, Options{Threads: 1}
			switch where {
			case "a pulled folder":
				opts.Hub.Dir = t.TempDir()
			case "a plain folder":
				name = m.Folder(t, nil)
			}
			snapshot := must(hub.Pull(t.Context(), name, opts.Hub))
			want, revision, err := embedWith(t, name, opts)
			must(0, err)

			rng := rand.New(rand.NewPCG(1, 2))
			warm := os.Getenv("MEMSTONE_CACHE")
			refusals := 0
			for trial := range 60 {
				file := hub.WeightsFile
				t.Setenv("MEMSTONE_CACHE", warm)
				// A plain folder has only its first use to be compared with.
				if name == hosted && trial%3 == 0 {
					t.Setenv("MEMSTONE_CACHE", "off")
					file = []string{hub.WeightsFile, hub.TokenizerFile, hub.ConfigFile}[trial/3%3]
				}
				damaged := []byte(files[file])
				at := rng.IntN(len(damaged))
				if trial%2 == 0 {
					at = rng.IntN(len(damaged) / 6) // the word table is near the start
				}
				damaged[at] ^= 1 << rng.IntN(8)
				if trial%5 == 0 {
					clear(damaged[at:min(at+9000, len(damaged))])
				}
				rot(snapshot.Path(file), damaged)
				got, gotRevision, err := embedWith(t, name, opts)
				switch {
				case errors.Is(err, hub.ErrUnavailable):
					refusals++
				case err != nil:
					t.Errorf("%s at %d: %v", file, at, err)
				case gotRevision == revision && !reflect.DeepEqual(got, want):
					t.Errorf("damage to %s at %d changed a vector in silence", file, at)
				}
				rot(snapshot.Path(file), []byte(files[file]))
			}
			if refusals == 0 {
				t.Error("no damage was noticed")
			}
		})
	}
}

func TestARepairReachesAModelThatIsOpen(t *testing.T) {
	m := tiny.New("bert", false)
	files := m.Files()
	host(t, files)
	e := open(t, hosted, Options{})
	want := must(e.Embed(t.Context(), false, []string{"a"}))

	clear(m.Tensors["embeddings.word_embeddings.weight"].Values)
	rot(must(hub.Find(hosted, hub.Options{})).Path(hub.WeightsFile), []byte(m.Files()[hub.WeightsFile]))
	if _, err := e.Embed(t.Context(), false, []string{"a"}); !errors.Is(err, hub.ErrUnavailable) || !strings.Contains(err.Error(), "is damaged at byte") {
		t.Errorf("zeros in the word table: %v", err)
	}
	must(hub.Pull(t.Context(), hosted, hub.Options{}))
	if got, err := e.Embed(t.Context(), false, []string{"a"}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("after the repair: %v", err)
	}
}

func TestAHoleInAFolderIsNoticedAtItsFirstUse(t *testing.T) {
	m := tiny.New("bert", false)
	const words = 10_000
	table := m.Tensors["embeddings.word_embeddings.weight"]
	values := slices.Concat(table.Values, make([]float32, words*tiny.Width-len(table.Values)))
	m.Tensors["embeddings.word_embeddings.weight"] = tiny.Tensor{Shape: []int{words, tiny.Width}, Values: values}
	m.Config["vocab_size"] = words
	refused(t, m.Folder(t, nil), "megabyte or more of zeros")
}
