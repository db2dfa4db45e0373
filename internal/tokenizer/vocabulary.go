package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// unknownPenalty is how far Unigram scores an unknown character below any piece.
const unknownPenalty = 10

type modelJSON struct {
	Type         string          `json:"type"`
	Vocab        json.RawMessage `json:"vocab"`
	Merges       json.RawMessage `json:"merges"`
	UnknownID    *int32          `json:"unk_id"`
	ByteFallback bool            `json:"byte_fallback"`
	UnknownToken string          `json:"unk_token"`
	Prefix       string          `json:"continuing_subword_prefix"`
	MaxWord      int             `json:"max_input_chars_per_word"`
}

// model reads the vocabulary. Old files do not name their model's type.
func (c *compiler) model(m *modelJSON) error {
	switch {
	case m.ByteFallback:
		return unsupported("option", "byte_fallback")
	case m.Type == "Unigram" || m.Type == "" && m.UnknownID != nil:
		return c.unigram(m)
	case m.Type == "WordPiece" || m.Type == "" && m.Merges == nil && m.MaxWord > 0:
		return c.wordPiece(m)
	}
	return fmt.Errorf("%w; WordPiece and Unigram are", unsupported("kind of tokenizer", m.Type))
}

func (c *compiler) wordPiece(m *modelJSON) error {
	var vocab map[string]int32
	if err := json.Unmarshal(m.Vocab, &vocab); err != nil {
		return fmt.Errorf("its vocabulary: %w", err)
	}
	unknown, ok := vocab[m.UnknownToken]
	if !ok {
		return errors.New("its vocabulary lacks the unknown token")
	}
	c.Unknown, c.Prefix, c.MaxWord = unknown, m.Prefix, m.MaxWord
	for text, id := range vocab {
		c.entries = append(c.entries, entry{text, id})
	}
	return nil
}

func (c *compiler) unigram(m *modelJSON) error {
	var vocab [][2]textOrScore
	if err := json.Unmarshal(m.Vocab, &vocab); err != nil {
		return fmt.Errorf("its vocabulary: %w", err)
	}
	if m.UnknownID == nil || *m.UnknownID < 0 || int(*m.UnknownID) >= len(vocab) {
		return errors.New("its vocabulary lacks the unknown token")
	}
	c.entries, c.scores = make([]entry, len(vocab)), make([]float64, len(vocab))
	for id, piece := range vocab {
		c.entries[id], c.scores[id] = entry{piece[0].text, int32(id)}, piece[1].score
	}
	c.Unknown, c.UnknownScore = *m.UnknownID, slices.Min(c.scores)-unknownPenalty
	return nil
}

// textOrScore is either half of a Unigram entry.
type textOrScore struct {
	text  string
	score float64
}

func (v *textOrScore) UnmarshalJSON(data []byte) (err error) {
	switch {
	case data[0] != '"':
		v.score, err = parseScore(data)
	case bytes.IndexByte(data, '\\') < 0:
		v.text = string(bytes.ToValidUTF8(data[1:len(data)-1], []byte("\uFFFD")))
	default:
		err = json.Unmarshal(data, &v.text)
	}
	return err
}

// parseScore rounds as the reference library's JSON parser does: the digits to a
// float, then a division by a power of ten. That is sometimes a last bit away
// from the nearest float, and the bit breaks ties between orders of the same
// pieces, as in a row of dots.
func parseScore(number []byte) (float64, error) {
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	digits, err := strconv.ParseInt(string(whole)+string(fraction), 10, 64)
	if err != nil {
		return strconv.ParseFloat(string(number), 64)
	}
	return float64(digits) / math.Pow10(len(fraction)), nil
}
