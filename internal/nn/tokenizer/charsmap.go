package tokenizer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// maxReplacement bounds how much one character can grow. NFKC's longest is 33.
const maxReplacement = 64

// charsmap is SentencePiece's precompiled normaliser: a double-array trie, in
// the layout of darts-clone, whose values are offsets of NUL-ended texts.
type charsmap struct {
	units []uint32
	texts []byte
	// plain marks the ASCII bytes that the map leaves alone.
	plain [256]bool
}

func parseCharsmap(blob []byte) (charsmap, error) {
	if len(blob) < 4 || uint64(binary.LittleEndian.Uint32(blob)) > uint64(len(blob)-4) {
		return charsmap{}, errors.New("the precompiled charsmap is cut short")
	}
	size := int(binary.LittleEndian.Uint32(blob))
	c := charsmap{units: make([]uint32, size/4), texts: blob[4+size:]}
	for i := range c.units {
		c.units[i] = binary.LittleEndian.Uint32(blob[4+4*i:])
	}
	for text := range bytes.SplitSeq(c.texts, []byte{0}) {
		if len(text) > maxReplacement || !utf8.Valid(text) {
			return charsmap{}, errors.New("the precompiled charsmap holds an over-long or invalid text")
		}
	}
	return c, nil
}

func (c *charsmap) prepare() {
	for b := ' '; b <= '~'; b++ {
		_, mapped := c.lookup(string(b))
		c.plain[b] = !mapped
	}
}

// append follows the tokenizers library, which departs from SentencePiece: a
// grapheme under six bytes is replaced whole by its shortest mapped prefix, and
// any other is mapped a character at a time.
func (c *charsmap) append(out []byte, text string) []byte {
	clusters := graphemes.FromString(text)
	for len(text) > 0 {
		size, next := c.simple(text), 0
		if size > 0 && size < len(text) {
			next = c.simple(text[size:])
		}
		switch {
		case size == 0 || next == 0 && size < len(text):
			clusters.SetText(text)
			clusters.Next()
			size = len(clusters.Value())
		case size == 1:
			out, text = append(out, text[0]), text[1:]
			continue
		}
		out, text = c.appendCluster(out, text[:size]), text[size:]
	}
	return out
}

// simple returns the size of text's first character if it is plain ASCII or a
// basic Cyrillic letter, and otherwise 0. Two such never share a grapheme.
func (c *charsmap) simple(text string) int {
	switch b := text[0]; {
	case c.plain[b]:
		return 1
	case (b == 0xD0 || b == 0xD1) && len(text) > 1:
		return 2
	}
	return 0
}

func (c *charsmap) appendCluster(out []byte, cluster string) []byte {
	if len(cluster) < 6 {
		if mapped, ok := c.lookup(cluster); ok {
			return append(out, mapped...)
		}
	}
	for len(cluster) > 0 {
		_, size := utf8.DecodeRuneInString(cluster)
		if mapped, ok := c.lookup(cluster[:size]); ok {
			out = append(out, mapped...)
		} else {
			out = append(out, cluster[:size]...)
		}
		cluster = cluster[size:]
	}
	return out
}

// lookup returns the replacement of key's shortest mapped prefix. The units come
// from a model's file, so every step is checked.
func (c *charsmap) lookup(key string) ([]byte, bool) {
	const leaf, hasLeaf = 1 << 31, 1 << 8
	unit := func(at uint32) uint32 {
		if uint64(at) < uint64(len(c.units)) {
			return c.units[at]
		}
		return leaf | (leaf - 1)
	}
	offset := func(u uint32) uint32 { return u >> 10 << (u & (1 << 9) >> 6) }

	at := offset(unit(0))
	for i := 0; i < len(key) && key[i] != 0; i++ {
		at ^= uint32(key[i])
		u := unit(at)
		if u&(leaf|0xFF) != uint32(key[i]) {
			break
		}
		if at ^= offset(u); u&hasLeaf != 0 {
			start := int(unit(at) &^ leaf)
			if start >= len(c.texts) || !utf8.RuneStart(c.texts[start]) {
				break
			}
			text, _, _ := bytes.Cut(c.texts[start:], []byte{0})
			return text, true
		}
	}
	return nil, false
}
