package transformer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/nn/transformer/kernel"
)

// Config is what a model's config.json says of its shape.
type Config struct {
	Family        string   `json:"model_type"`
	Architectures []string `json:"architectures"`
	Width         int      `json:"hidden_size"`
	Inner         int      `json:"intermediate_size"`
	Layers        int      `json:"num_hidden_layers"`
	Heads         int      `json:"num_attention_heads"`
	Words         int      `json:"vocab_size"`
	Positions     int      `json:"max_position_embeddings"`
	Segments      int      `json:"type_vocab_size"`
	Padding       int      `json:"pad_token_id"`
	Epsilon       float32  `json:"layer_norm_eps"`
	Activation    string   `json:"hidden_act"`
	PositionKind  string   `json:"position_embedding_type"`
}

// ParseConfig reads a config.json, and refuses a model that this package cannot run.
func ParseConfig(data []byte) (Config, error) {
	c := Config{Segments: 2, Padding: 1, Epsilon: 1e-12, Activation: "gelu", PositionKind: "absolute"}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, err
	}
	switch {
	case !slices.Contains([]string{"bert", "xlm-roberta", "roberta", "camembert"}, c.Family):
		return c, fmt.Errorf("models of type %.40q are not supported; BERT and XLM-R are", c.Family)
	case c.Activation != "gelu" || c.PositionKind != "absolute":
		return c, fmt.Errorf("%.40q activations with %.40q positions are not supported", c.Activation, c.PositionKind)
	}
	for _, size := range []struct {
		name        string
		value, most int
	}{
		{"hidden_size", c.Width, 4096}, {"intermediate_size", c.Inner, 16384},
		{"num_hidden_layers", c.Layers, 64}, {"num_attention_heads", c.Heads, 64},
		{"vocab_size", c.Words, 1 << 22}, {"max_position_embeddings", c.Positions, 1 << 15},
		{"type_vocab_size", c.Segments, 256},
	} {
		if size.value < 1 || size.value > size.most {
			return c, fmt.Errorf("%s is %d; it must be between 1 and %d", size.name, size.value, size.most)
		}
	}
	if c.Width%c.Heads != 0 || c.Padding < 0 || c.Padding >= c.Words || c.MaxTokens() < 1 || c.Epsilon <= 0 {
		return c, fmt.Errorf("its heads (%d), padding token (%d) or epsilon (%g) do not fit its other sizes", c.Heads, c.Padding, c.Epsilon)
	}
	return c, nil
}

// Classifier reports whether the model ends in a scoring head.
func (c *Config) Classifier() bool {
	return slices.ContainsFunc(c.Architectures, func(a string) bool { return strings.HasSuffix(a, "ForSequenceClassification") })
}

// MaxTokens is the longest input, markers included.
func (c *Config) MaxTokens() int { return c.Positions - c.firstPosition() }

// firstPosition is after the padding token's in RoBERTa's family.
func (c *Config) firstPosition() int {
	if c.Family == "bert" {
		return 0
	}
	return c.Padding + 1
}

// sizes are a model's widths once padded with zeros for the kernels.
type sizes struct {
	width, inner int
	head         int // one head
	heads        int // all of them, side by side
	// projected is a token's queries, keys and values, and a gap. Without the gap, the keys
	// of one head would all fall into a few sets of the nearest cache.
	projected int
}

func (c *Config) padded() sizes {
	head := kernel.RoundUp(c.Width/c.Heads, kernel.Panel)
	heads := kernel.RoundUp(head*c.Heads, kernel.Block)
	return sizes{
		width: kernel.RoundUp(c.Width, kernel.Block), inner: kernel.RoundUp(c.Inner, kernel.Block),
		head: head, heads: heads, projected: 3*heads + kernel.Panel,
	}
}
