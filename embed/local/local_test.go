package local_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/nn/encoder/tiny"
)

func TestAFolder(t *testing.T) {
	t.Setenv("MEMSTONE_CACHE", "off")
	dir := tiny.New("bert", false).Folder(t, nil)
	t.Chdir(filepath.Dir(dir))
	must(t, local.Present(filepath.Base(dir), local.Options{}))
	e, err := local.Open(t.Context(), filepath.Base(dir), local.Options{})
	must(t, err)
	if m := e.Model(); m.Name != dir || m.Revision == "" || m.Width != tiny.Width || m.Window != tiny.Positions-2 {
		t.Errorf("%+v", m)
	}
	if n := e.CountTokens(strings.Repeat("ab ", 500)); n != 1000 {
		t.Errorf("%d tokens", n)
	}
	for _, texts := range [][]string{nil, {"", "\xff\x00"}} {
		if vectors, err := e.Embed(t.Context(), embed.Query, texts); err != nil || len(vectors) != len(texts) {
			t.Errorf("%q: %v, %v", texts, vectors, err)
		}
	}
	must(t, e.Close())
	if _, err := e.Embed(t.Context(), embed.Query, []string{"a"}); !errors.Is(err, local.ErrClosed) {
		t.Error(err)
	}
}

func TestTheWrongKindOfModel(t *testing.T) {
	t.Setenv("MEMSTONE_CACHE", "off")
	_, asEmbedder := local.Open(t.Context(), tiny.New("bert", true).Folder(t, nil), local.Options{})
	_, asReranker := local.OpenReranker(t.Context(), tiny.New("bert", false).Folder(t, nil), local.Options{})
	if !strings.Contains(fmt.Sprint(asEmbedder), "is a cross-encoder") || !strings.Contains(fmt.Sprint(asReranker), "is an embedder") {
		t.Error(asEmbedder, asReranker)
	}
}

func TestAnEmptyModelsFolderFailsAtOnce(t *testing.T) {
	opts := local.Options{Dir: t.TempDir()}
	_, opening := local.Open(t.Context(), "", opts)
	_, reranking := local.OpenReranker(t.Context(), "", opts)
	for _, err := range []error{opening, reranking, local.Present("", opts)} {
		if !errors.Is(err, local.ErrUnavailable) || !strings.Contains(err.Error(), opts.Dir) {
			t.Error(err)
		}
	}
}

func TestAPulledModelIsTheSameModel(t *testing.T) {
	if testing.Short() {
		t.Skip("runs a real model")
	}
	const name = "sentence-transformers/all-MiniLM-L6-v2"
	need(t, name)
	t.Setenv("MEMSTONE_CACHE", "off")
	pulled := local.Options{Dir: t.TempDir(), Float32: true}
	_, err := local.Pull(t.Context(), name, pulled)
	must(t, err)
	var models []embed.Model
	for _, opts := range []local.Options{pulled, {Float32: true}} {
		e, err := local.Open(t.Context(), name, opts)
		must(t, err)
		models = append(models, e.Model())
		must(t, e.Close())
	}
	if m := models[0]; m != models[1] || m.Name != name || len(m.Revision) != 40 || m.Window != 254 {
		t.Error(models)
	}
}
