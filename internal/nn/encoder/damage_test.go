package encoder

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/nn/encoder/tiny"
	"github.com/memstone/memstone/internal/nn/hub"
)

func refused(t *testing.T, dir, want string) {
	t.Helper()
	if _, err := Open(t.Context(), dir, Options{}); !errors.Is(err, hub.ErrUnavailable) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestUnusableFilesAreRefused(t *testing.T) {
	m := tiny.New("bert", false)
	weights := m.Files()[hub.WeightsFile]
	for _, c := range [][3]string{
		{hub.WeightsFile, "", "not a safetensors file"},
		{hub.WeightsFile, "version https://git-lfs.github.com/spec/v1\n", "git-lfs"},
		{hub.WeightsFile, weights[:len(weights)-1], "cut short"},
		{hub.ConfigFile, "<html>", hub.ConfigFile},
		{hub.TokenizerFile, strings.Repeat("[", 1<<20), hub.TokenizerFile},
		{hub.ModulesFile, `[{"type":"sentence_transformers.models.Dense"}]`, `"Dense" is not supported`},
		{hub.ModulesFile, `[{"type":"sentence_transformers.models.Pooling"}]`, hub.PoolingFile},
		{hub.PoolingFile, `{"pooling_mode_max_tokens":true}`, "max_tokens"},
		{hub.SentenceConfigFile, `{"max_seq_length":2}`, "no room"},
	} {
		refused(t, m.Folder(t, map[string]string{c[0]: c[1]}), c[2])
	}
}

func TestUnusableShapesAreRefused(t *testing.T) {
	for _, c := range []struct {
		key   string
		value any
		want  string
	}{
		{"model_type", "mpnet", "BERT and XLM-R are"},
		{"hidden_act", "swish", "not supported"},
		{"hidden_size", 1 << 40, "hidden_size"},
		{"hidden_size", 3 * 1024, "should have"},
		{"num_attention_heads", 0, "num_attention_heads"},
		{"num_attention_heads", 4, "heads"},
		{"num_hidden_layers", 3, "encoder.layer.2"},
		{"vocab_size", 5, "tokenizer has 13 tokens"},
	} {
		m := tiny.New("bert", false)
		m.Config[c.key] = c.value
		refused(t, m.Folder(t, nil), c.want)
	}
	m := tiny.New("bert", false)
	m.Tensors["encoder.layer.1.output.dense.weight"].Values[7] = float32(math.Inf(1))
	refused(t, m.Folder(t, nil), "not finite")
}

// Word rows are read only when they are used.
func TestLateDamageIsAnError(t *testing.T) {
	m := tiny.New("bert", false)
	m.Tensors["embeddings.word_embeddings.weight"].Values[slices.Index(tiny.Words, "##d")*tiny.Width] = float32(math.NaN())
	dir := m.Folder(t, nil)
	e := open(t, dir, Options{})
	if _, err := e.Embed(t.Context(), false, []string{"ad"}); !strings.Contains(fmt.Sprint(err), "damaged") {
		t.Errorf("a NaN row: %v", err)
	}
	must(e.Embed(t.Context(), false, []string{"a"}))
	must(0, os.Truncate(filepath.Join(dir, hub.WeightsFile), 100))
	if _, err := e.Embed(t.Context(), false, []string{"a"}); !strings.Contains(fmt.Sprint(err), "word_embeddings") {
		t.Errorf("a file cut short: %v", err)
	}
}

// The weights are too large to mutate usefully, so a patch is laid over them.
func FuzzOpen(f *testing.F) {
	m := tiny.New("roberta", true)
	files := m.Files()
	f.Add(files[hub.ConfigFile], files[hub.TokenizerFile], uint32(0), []byte{})
	f.Add(files[hub.ConfigFile], files[hub.TokenizerFile], uint32(9000), []byte("\x7f\x7f\x7f\x7f\x7f\x7f\x7f\x7f"))
	f.Fuzz(func(t *testing.T, config, tokenizer string, at uint32, patch []byte) {
		weights := []byte(files[hub.WeightsFile])
		copy(weights[int(at)%len(weights):], patch)
		dir := m.Folder(t, map[string]string{hub.ConfigFile: config, hub.TokenizerFile: tokenizer, hub.WeightsFile: string(weights)})
		e, err := Open(t.Context(), dir, Options{Threads: 1, Float32: at%2 == 1})
		if err != nil {
			return
		}
		defer e.Close()
		_, _ = e.Score(t.Context(), "a", texts(0, 90))
		vectors, _ := e.Embed(t.Context(), false, texts(0, 90))
		for _, v := range vectors {
			if length := vector(v).dot(v); len(v) != e.Width || !(math.Abs(length-1) < 1e-3) {
				t.Errorf("a vector of width %d and length %g", len(v), length)
			}
		}
	})
}
