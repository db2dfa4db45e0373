package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/memstone/memstone/internal/fault"
)

func failsWith(t *testing.T, want string) func(Snapshot, error) {
	return func(_ Snapshot, err error) {
		t.Helper()
		if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), want) || fault.RemedyOf(err) != fault.BringModel {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestADownloadFillsTheStandardCacheOnce(t *testing.T) {
	m := newMock(t)
	failsWith(t, "is not in "+m.cache)(Find(model, Options{}))
	reported := map[string]bool{}
	m.whole(t)(Get(t.Context(), model, Options{Progress: func(file string, done, total int64) { reported[file] = done == total }}))
	if len(reported) != len(m.files) || !reported[WeightsFile] {
		t.Errorf("progress: %v", reported)
	}
	for path, want := range map[string]string{
		"refs/main": commit, ".no_exist/" + commit + "/" + PromptsFile: "", "snapshots/" + commit + "/" + PoolingFile: "pooling",
	} {
		if got, err := os.ReadFile(filepath.Join(m.cache, "models--acme--small", path)); err != nil || string(got) != want {
			t.Errorf("%s: %q, %v", path, got, err)
		}
	}
	m.seen("")
	m.whole(t)(Get(t.Context(), model, Options{}))
	m.whole(t)(Get(t.Context(), model, Options{Revision: commit}))
	if requests := m.seen(""); requests != nil {
		t.Errorf("a cached model made requests: %v", requests)
	}
	m.whole(t)(Get(t.Context(), "acme/renamed", Options{}))
}

func TestAPulledFolderStandsAlone(t *testing.T) {
	for _, cached := range []bool{false, true} {
		m, opts := newMock(t), Options{Dir: filepath.Join(t.TempDir(), "models")}
		if cached {
			m.whole(t)(Get(t.Context(), model, Options{}))
			m.seen("")
		}
		failsWith(t, "is not in "+opts.Dir)(Get(t.Context(), model, opts))
		if requests := m.seen(""); requests != nil {
			t.Errorf("a folder forbids the network, yet: %v", requests)
		}
		m.whole(t)(Pull(t.Context(), model, opts))
		if requests := m.seen(""); cached != (requests == nil) {
			t.Errorf("cached %t, and requests %v", cached, requests)
		}
		m.hub.Close()
		check(t, os.RemoveAll(m.cache))
		check(t, fs.WalkDir(os.DirFS(opts.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type() == fs.ModeSymlink {
				t.Errorf("%s is a link", path)
			}
			return err
		}))
		check(t, os.Rename(opts.Dir, opts.Dir+"-moved"))
		opts.Dir += "-moved"
		if s := m.whole(t)(Get(t.Context(), model, opts)); s.Name != model {
			t.Errorf("its name is %s", s.Name)
		}
		m.whole(t)(Pull(t.Context(), model, opts))
	}
}

func TestABrokenDownloadResumes(t *testing.T) {
	for _, stalls := range []bool{false, true} {
		m := newMock(t)
		t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
		m.on("GET /cdn", 1, func(w http.ResponseWriter, r *http.Request) {
			if m.half(w, r); stalls {
				<-r.Context().Done()
			}
		})
		m.whole(t)(Get(t.Context(), model, Options{}))
		if got := m.seen("GET /cdn"); !slices.Equal(got, []string{"GET /cdn", "GET /cdn bytes=4000-"}) {
			t.Error(got)
		}
	}
}

func TestAnInterruptedDownloadIsTakenUpLater(t *testing.T) {
	for _, mishap := range []string{"none", "range ignored", "part damaged"} {
		m := newMock(t)
		m.on("GET /cdn", 1, m.half)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Get(ctx, model, Options{Progress: func(_ string, done, _ int64) {
			if done == 4000 {
				cancel()
			}
		}})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		failsWith(t, "is not in")(Find(model, Options{Revision: commit}))
		switch m.seen(""); mishap {
		case "range ignored":
			m.on("GET /cdn", 1, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, m.files[WeightsFile]) })
		case "part damaged":
			part := filepath.Join(m.cache, "models--acme--small", "blobs", sha(m.files[WeightsFile])+".incomplete")
			check(t, os.WriteFile(part, make([]byte, 4000), 0o666))
		}
		m.whole(t)(Get(t.Context(), model, Options{}))
		if got := m.seen("GET /cdn"); got[0] != "GET /cdn bytes=4000-" || len(got) > 1 != (mishap == "part damaged") {
			t.Errorf("%s: %v", mishap, got)
		}
	}
}

func TestWrongBytesNeverAppear(t *testing.T) {
	m := newMock(t)
	m.on("GET /cdn", 1, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.ToUpper(m.files[WeightsFile])+"more")
	})
	failsWith(t, "its hash is")(Get(t.Context(), model, Options{}))
	failsWith(t, WeightsFile)(Find(model, Options{Revision: commit}))

	// A pin holds even against a hub that agrees with itself.
	pins[model] = pin{commit, map[string]string{ConfigFile: sha("config"), TokenizerFile: sha("tokenizer"), WeightsFile: sha("others")}}
	defer delete(pins, model)
	failsWith(t, "should be "+sha("others"))(Get(t.Context(), model, Options{}))
	pins[model].files[WeightsFile] = sha(m.files[WeightsFile])
	m.whole(t)(Get(t.Context(), model, Options{}))
}

func TestPullRepairsDamage(t *testing.T) {
	m := newMock(t)
	for _, opts := range []Options{{Dir: t.TempDir()}, {}} {
		s := m.whole(t)(Pull(t.Context(), model, opts))
		check(t, os.WriteFile(s.Path(WeightsFile), []byte("rot"), 0o666))
		m.seen("")
		m.whole(t)(Pull(t.Context(), model, opts))
		if got := m.seen("GET /acme"); len(got) != 1 {
			t.Errorf("only the weights should be fetched: %v", got)
		}
	}
}

func TestWeightsWithoutTheirPoolingAreIncomplete(t *testing.T) {
	m := newMock(t)
	s := m.whole(t)(Get(t.Context(), model, Options{}))
	check(t, os.Remove(s.Path(PoolingFile)))
	failsWith(t, PoolingFile)(Find(model, Options{}))
	m.whole(t)(Get(t.Context(), model, Options{}))
}

func TestARefusedModelsWeightsAreNotFetched(t *testing.T) {
	m := newMock(t)
	failsWith(t, ": unsupported")(Get(t.Context(), model, Options{Vet: func(s Snapshot) error {
		return errors.New(s.missing(ConfigFile, PoolingFile) + "unsupported")
	}}))
	if got := m.seen("GET /cdn"); got != nil {
		t.Error(got)
	}
}

func TestConcurrentDownloadsShareOne(t *testing.T) {
	m := newMock(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { m.whole(t)(Get(t.Context(), model, Options{})) })
	}
	all.Wait()
	if got := m.seen("GET /acme"); len(got) != len(m.files) {
		t.Error(got)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	m := newMock(t)
	get := func(name string) (Snapshot, error) { return Get(t.Context(), name, Options{}) }
	failsWith(t, "no such model")(get("acme/other"))
	failsWith(t, "no such revision")(Get(t.Context(), model, Options{Revision: "v9"}))
	failsWith(t, "not a branch")(Get(t.Context(), model, Options{Revision: "../../x"}))
	failsWith(t, "neither a folder")(get("../no/such/folder"))
	failsWith(t, "has no config.json")(get(t.TempDir()))

	m.on("HEAD", 1, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Repo-Commit", commit)
		w.Header().Set("ETag", `"../../escape"`)
		w.Header().Set("Content-Length", "1")
	})
	failsWith(t, "not a Hugging Face hub")(get(model))

	m.seen("")
	m.on("HEAD", -1, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("RateLimit", `"api";r=0;t=0`)
		w.WriteHeader(http.StatusTooManyRequests)
	})
	failsWith(t, "answered 429")(get(model))
	if got := m.seen(""); len(got) != 1+maxRetries {
		t.Error(got)
	}

	m.on("HEAD", -1, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	t.Setenv("HF_HUB_ETAG_TIMEOUT", "0.05")
	failsWith(t, "stopped answering")(get(model))
	m.hub.Close()
	failsWith(t, "cannot reach")(get(model))
	t.Setenv("HF_HUB_OFFLINE", "yes")
	failsWith(t, "HF_HUB_OFFLINE")(get(model))
}

func TestWhereTheCacheIs(t *testing.T) {
	steps := [][3]string{
		{"HF_HUB_CACHE", "a", "a"}, {"HUGGINGFACE_HUB_CACHE", "b", "b"}, {"HF_HOME", "c", "c/hub"}, {"XDG_CACHE_HOME", "d", "d/huggingface/hub"},
	}
	for _, step := range steps {
		t.Setenv(step[0], step[1])
	}
	for _, step := range steps {
		if got, err := cacheRoot(); err != nil || got != filepath.FromSlash(step[2]) {
			t.Errorf("with %s: %s, %v", step[0], got, err)
		}
		t.Setenv(step[0], "")
	}
}
