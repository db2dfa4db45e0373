// Package tiny makes small models with random weights, for tests. Their sizes are
// multiples of nothing, so that all padding is exercised.
package tiny

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// The shape of every model.
const (
	Width     = 39
	Inner     = 131
	Heads     = 3
	Layers    = 2
	Positions = 70
)

// Words is the vocabulary, by id.
var Words = []string{"[CLS]", "[PAD]", "[SEP]", "[UNK]", "a", "b", "c", "d", "##a", "##b", "##c", "##d", "."}

// Tensor is a row-major array.
type Tensor struct {
	Shape  []int
	Values []float32
}

// Model may be changed before it is written.
type Model struct {
	Config  map[string]any
	Tensors map[string]Tensor
	// Prefix begins the names of the encoder's tensors.
	Prefix string
}

// New returns a model of the family "bert" or "roberta", with or without a
// scoring head.
func New(family string, classifier bool) *Model {
	m := &Model{Tensors: map[string]Tensor{}, Config: map[string]any{
		"model_type": family, "hidden_size": Width, "intermediate_size": Inner, "num_attention_heads": Heads,
		"num_hidden_layers": Layers, "max_position_embeddings": Positions, "vocab_size": len(Words),
	}}
	rng := rand.New(rand.NewPCG(1, 1))
	add := func(name string, mean float64, shape ...int) {
		values := make([]float32, shape[0]*slices.Concat(shape, []int{1})[1])
		for i := range values {
			values[i] = float32(mean + rng.NormFloat64()/6)
		}
		m.Tensors[name] = Tensor{shape, values}
	}
	affine := func(name string, mean float64, shape ...int) {
		add(name+".weight", mean, shape...)
		add(name+".bias", 0, shape[0])
	}
	if classifier {
		m.Prefix, m.Config["architectures"] = family+".", []string{"TinyForSequenceClassification"}
		pooler, scorer := m.Head()
		affine(pooler, 0, Width, Width)
		affine(scorer, 0, 1, Width)
	}
	add(m.Prefix+"embeddings.word_embeddings.weight", 0, len(Words), Width)
	add(m.Prefix+"embeddings.position_embeddings.weight", 0, Positions, Width)
	add(m.Prefix+"embeddings.token_type_embeddings.weight", 0, 2, Width)
	affine(m.Prefix+"embeddings.LayerNorm", 1, Width)
	for i := range Layers {
		layer := fmt.Sprintf("%sencoder.layer.%d.", m.Prefix, i)
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			affine(layer+"attention."+name, 0, Width, Width)
		}
		affine(layer+"attention.output.LayerNorm", 1, Width)
		affine(layer+"intermediate.dense", 0, Inner, Width)
		affine(layer+"output.dense", 0, Width, Inner)
		affine(layer+"output.LayerNorm", 1, Width)
	}
	return m
}

// Head names a classifier's two last layers.
func (m *Model) Head() (pooler, scorer string) {
	if m.Config["model_type"] == "bert" {
		return "bert.pooler.dense", "classifier"
	}
	return "classifier.dense", "classifier.out_proj"
}

// Files returns the model's files by name.
func (m *Model) Files() map[string]string {
	vocab := map[string]int{}
	for id, word := range Words {
		vocab[word] = id
	}
	header, data := map[string]any{}, []byte(nil)
	for _, name := range slices.Sorted(maps.Keys(m.Tensors)) {
		t, start := m.Tensors[name], len(data)
		data, _ = binary.Append(data, binary.LittleEndian, t.Values) // fails only on a type of no fixed size
		header[name] = map[string]any{"dtype": "F32", "shape": t.Shape, "data_offsets": []int{start, len(data)}}
	}
	text := marshal(header)
	return map[string]string{
		"config.json":       marshal(m.Config),
		"model.safetensors": string(binary.LittleEndian.AppendUint64(nil, uint64(len(text)))) + text + string(data),
		"tokenizer.json": `{"added_tokens":[{"id":1,"content":"[PAD]"}],"pre_tokenizer":{"type":"BertPreTokenizer"},
			"post_processor":{"type":"BertProcessing","cls":["[CLS]",0],"sep":["[SEP]",2]},
			"model":{"type":"WordPiece","unk_token":"[UNK]","continuing_subword_prefix":"##",
			"max_input_chars_per_word":100,"vocab":` + marshal(vocab) + `}}`,
	}
}

func marshal(plain any) string {
	text, _ := json.Marshal(plain) // maps of numbers and strings always encode
	return string(text)
}

// Folder writes the model, and any further files, into a temporary folder.
func (m *Model) Folder(t testing.TB, more map[string]string) string {
	t.Helper()
	dir, files := t.TempDir(), m.Files()
	maps.Copy(files, more)
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
