package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/memstone/memstone/internal/nn/flat"
)

// MaxFileSize is the largest tokenizer.json that Compile reads.
const MaxFileSize = 128 << 20

// Limits that keep a hostile file from making a short text slow or huge.
const (
	maxPiece       = 512 // bytes
	maxNormalizers = 16
	maxTemplate    = 16
)

// plan is all of a tokenizer but its large tables.
type plan struct {
	Added        []added
	Normalizers  []normalizer
	Split        splitter
	Single, Pair []part
	MaxID        int32
	Unknown      int32
	UnknownScore float64 // Unigram
	Prefix       string  // WordPiece
	MaxWord      int     // WordPiece, in characters
}

// part is a piece of a template: markers, or one of the texts.
type part struct {
	IDs  []int32
	Text uint8 // 1 or 2; 0 for markers
	Type uint8
}

// compiler gathers what a tokenizer.json says.
type compiler struct {
	plan
	entries  []entry
	scores   []float64
	charsmap charsmap
}

// Compile turns a tokenizer.json into a block for Load. The file's padding and
// truncation are ignored, since a model's other files override them.
func Compile(source []byte) ([]byte, error) {
	if len(source) > MaxFileSize {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxFileSize>>20)
	}
	var file struct {
		Added      []added         `json:"added_tokens"`
		Normalizer *normalizerJSON `json:"normalizer"`
		Splitter   *splitterJSON   `json:"pre_tokenizer"`
		Processor  *processorJSON  `json:"post_processor"`
		Model      modelJSON       `json:"model"`
	}
	if err := json.Unmarshal(source, &file); err != nil {
		return nil, err
	}
	c := compiler{plan: plan{Added: file.Added, Single: []part{{Text: 1}}, Pair: []part{{Text: 1}, {Text: 2, Type: 1}}}}
	if err := c.model(&file.Model); err != nil {
		return nil, err
	}
	err := errors.Join(c.normalizer(file.Normalizer), c.splitter(file.Splitter), c.processor(file.Processor))
	if err != nil {
		return nil, err
	}
	if err := c.check(); err != nil {
		return nil, err
	}
	plan, err := json.Marshal(c.plan)
	pieces := newTrie(c.entries)
	block := flat.Append(pieces.appendTo(flat.Append(nil, plan)), c.scores)
	return flat.Append(flat.Append(block, c.charsmap.units), c.charsmap.texts), err
}

// check applies the limits and finds the largest id.
func (c *compiler) check() error {
	if len(c.Normalizers) > maxNormalizers {
		return fmt.Errorf("it has more than %d normalizers", maxNormalizers)
	}
	tokens := c.entries // appending leaves c.entries as it is
	for _, token := range c.Added {
		tokens = append(tokens, entry{token.Content, token.ID})
	}
	for _, template := range [][]part{c.Single, c.Pair} {
		for _, part := range template {
			for _, id := range part.IDs {
				tokens = append(tokens, entry{id: id})
			}
		}
	}
	for _, token := range tokens {
		if token.id < 0 || len(token.text) > maxPiece {
			return fmt.Errorf("token %d has a negative id or more than %d bytes", token.id, maxPiece)
		}
		c.MaxID = max(c.MaxID, token.id)
	}
	return nil
}

func unsupported(what, kind string) error {
	return fmt.Errorf("the %s %.60q is not supported", what, kind)
}
