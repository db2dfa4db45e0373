package modelcache

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func TestAnswersOutliveTheProcessAndATornWrite(t *testing.T) {
	path, texts := filepath.Join(t.TempDir(), "cache"), []string{"bees", "rowing"}
	run := func(model *testenv.Embedder, wantAsked int64) {
		t.Helper()
		c, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		got, err := Embedder{Embedder: model, Cache: c}.Embed(t.Context(), embed.Passage, texts)
		if asked := model.Embedded.Load(); err != nil || asked != wantAsked {
			t.Fatalf("the model was asked %d times, want %d; error %v", asked, wantAsked, err)
		}
		if want, _ := model.Embed(t.Context(), embed.Passage, texts); !reflect.DeepEqual(got, want) {
			t.Fatal("the cached vectors differ")
		}
	}
	run(&testenv.Embedder{}, 2)
	run(&testenv.Embedder{}, 0)
	info, _ := os.Stat(path)
	if err := os.Truncate(path, info.Size()-5); err != nil {
		t.Fatal(err)
	}
	run(&testenv.Embedder{}, 1)
	run(&testenv.Embedder{}, 0)
	run(&testenv.Embedder{Name: "another"}, 2)
}
