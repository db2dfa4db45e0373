// Package tokenizer turns text into the ids that Hugging Face's tokenizers
// library gives, for WordPiece and Unigram models described by a tokenizer.json.
//
// Parsing that file takes far longer than answering a query, so it is done in
// two steps: Compile makes a flat block that may be kept on disk, and Load uses
// such a block in place. Time and memory are linear in the length of a text.
package tokenizer

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/memstone/memstone/internal/nn/flat"
)

// Format names the layout and meaning of a compiled block.
const Format = "tokenizer-1"

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	plan
	pieces   trie
	scores   []float64 // Unigram's, by id
	charsmap charsmap
	// continuation is the node of pieces under WordPiece's prefix, or noNode.
	continuation int32
	// Added tokens are found either before normalising or after.
	raw, normalized addedTokens
	scratch         sync.Pool
}

// Input is what a model reads.
type Input struct {
	IDs   []int32
	Types []uint8 // the segment of each id
}

// Load opens a block made by Compile, which must outlive the Tokenizer.
func Load(block []byte) (*Tokenizer, error) {
	r := flat.NewReader(block)
	plan := flat.Next[byte](r)
	t := &Tokenizer{pieces: readTrie(r), scores: flat.Next[float64](r)}
	t.charsmap = charsmap{units: flat.Next[uint32](r), texts: flat.Next[byte](r)}
	if r.Err() != nil || json.Unmarshal(plan, &t.plan) != nil || !t.pieces.consistent() {
		return nil, fmt.Errorf("tokenizer: %w", flat.ErrDamaged)
	}
	t.continuation = t.pieces.descend(rootNode, t.Prefix)
	t.charsmap.prepare()
	t.prepareAdded()
	t.scratch.New = func() any { return new(encoding) }
	return t, nil
}

// Size returns one more than the largest id.
func (t *Tokenizer) Size() int { return int(t.MaxID) + 1 }

// Markers returns how many ids are put around a single text or a pair.
func (t *Tokenizer) Markers(pair bool) int {
	n, template := 0, t.Single
	if pair {
		template = t.Pair
	}
	for _, part := range template {
		n += len(part.IDs)
	}
	return n
}

// Count returns the length of text in tokens, without markers.
func (t *Tokenizer) Count(text string) int {
	e := t.encode(text, math.MaxInt)
	defer t.release(e)
	return len(e.ids)
}

// Tokens returns the ids of text, without markers.
func (t *Tokenizer) Tokens(text string) []int32 {
	e := t.encode(text, math.MaxInt)
	defer t.release(e)
	return slices.Clone(e.ids)
}

// Encode returns the ids of text between its markers, at most limit in all.
func (t *Tokenizer) Encode(text string, limit int) Input {
	room := max(0, limit-t.Markers(false))
	e := t.encode(text, room)
	defer t.release(e)
	return fill(t.Single, e.ids[:min(room, len(e.ids))], nil)
}

// Join returns two texts' Tokens between their markers, at most limit in all.
// The longer is cut first.
func (t *Tokenizer) Join(a, b []int32, limit int) Input {
	room := max(0, limit-t.Markers(true))
	if len(a)+len(b) > room {
		short := min(len(a), len(b), room/2)
		if len(a) > len(b) {
			a, b = a[:room-short], b[:short]
		} else {
			a, b = a[:short], b[:room-short]
		}
	}
	return fill(t.Pair, a, b)
}

func fill(template []part, a, b []int32) Input {
	size := len(a) + len(b) + len(template)
	in := Input{IDs: make([]int32, 0, size), Types: make([]uint8, 0, size)}
	for _, part := range template {
		in.IDs = append(in.IDs, [...][]int32{part.IDs, a, b}[part.Text]...)
		for len(in.Types) < len(in.IDs) {
			in.Types = append(in.Types, part.Type)
		}
	}
	return in
}

// encoding is the state of one call, pooled for its buffers.
type encoding struct {
	ids     []int32
	enough  int // no word is begun once there are this many ids
	buffers [2][]byte
	word    []byte
	lattice []step
}

func (e *encoding) full() bool { return len(e.ids) >= e.enough }

func (t *Tokenizer) encode(text string, enough int) *encoding {
	e := t.scratch.Get().(*encoding)
	e.ids, e.enough = e.ids[:0], enough
	first := true
	t.raw.split(e, strings.ToValidUTF8(text, "\uFFFD"), func(span string) {
		t.normalized.split(e, t.normalize(e, span), func(span string) {
			t.split(e, span, first && len(e.ids) == 0)
			first = false
		})
	})
	return e
}

// release pools e, unless a huge text has swollen it.
func (t *Tokenizer) release(e *encoding) {
	if max(cap(e.ids), cap(e.buffers[0]), cap(e.buffers[1]), cap(e.lattice)) <= 1<<18 {
		t.scratch.Put(e)
	}
}
