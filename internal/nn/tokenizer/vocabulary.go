package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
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

// unigram reads a list of [piece, score]. The list is known to be valid JSON, so
// its strings and numbers are simply picked out in turn, at several times the
// speed of encoding/json.
func (c *compiler) unigram(m *modelJSON) error {
	for rest := string(m.Vocab); ; {
		_, after, found := strings.Cut(rest, `"`)
		if !found {
			break
		}
		text, after, textErr := cutString(after)
		number, after, _ := strings.Cut(after, "]")
		score, err := parseScore(strings.Trim(number, ", \t\r\n"))
		if textErr != nil || err != nil {
			return fmt.Errorf("entry %d of its vocabulary is not a piece and a score", len(c.scores))
		}
		c.entries, c.scores, rest = append(c.entries, entry{text, int32(len(c.scores))}), append(c.scores, score), after
	}
	if m.UnknownID == nil || *m.UnknownID < 0 || int(*m.UnknownID) >= len(c.scores) {
		return errors.New("its vocabulary lacks the unknown token")
	}
	c.Unknown, c.UnknownScore = *m.UnknownID, slices.Min(c.scores)-unknownPenalty
	return nil
}

// cutString reads a JSON string from just after its opening quote.
func cutString(source string) (text, rest string, err error) {
	for i := 0; i < len(source); i++ {
		switch source[i] {
		case '\\':
			i++
		case '"':
			if text = source[:i]; strings.Contains(text, `\`) || !utf8.ValidString(text) {
				var decoded string
				err = json.Unmarshal([]byte(`"`+text+`"`), &decoded)
				text = decoded
			}
			return text, source[i+1:], err
		}
	}
	return "", "", io.ErrUnexpectedEOF
}

// parseScore rounds as the reference library's JSON parser does: the digits to a
// float, then a division by a power of ten. That is sometimes a last bit away
// from the nearest float, and the bit breaks ties between orders of the same
// pieces, as in a row of dots.
func parseScore(number string) (float64, error) {
	whole, fraction, _ := strings.Cut(number, ".")
	digits, err := strconv.ParseInt(whole+fraction, 10, 64)
	if err != nil {
		return strconv.ParseFloat(number, 64)
	}
	return float64(digits) / math.Pow10(len(fraction)), nil
}
