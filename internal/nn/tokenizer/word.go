package tokenizer

import (
	"slices"
	"unicode/utf8"
)

func (t *Tokenizer) encodeWord(e *encoding, word string) {
	if t.scores != nil {
		t.unigram(e, word)
	} else {
		t.wordPiece(e, word)
	}
}

// wordPiece takes the longest piece again and again. A word that is too long, or
// has a part with no piece, is unknown as a whole.
func (t *Tokenizer) wordPiece(e *encoding, word string) {
	before, node := len(e.ids), int32(rootNode)
	tooLong := len(word) > t.MaxWord && utf8.RuneCountInString(word) > t.MaxWord
	for word != "" {
		id, length := t.pieces.longest(node, word)
		if length == 0 || tooLong {
			e.ids = append(e.ids[:before], t.Unknown)
			return
		}
		e.ids, word, node = append(e.ids, id), word[length:], t.continuation
	}
}

// step is the last piece of the best way to reach a byte of a word.
type step struct {
	score  float64
	id     int32
	length int32 // 0 until the byte is reached
}

func (s *step) offer(score float64, id int32, length int) {
	if s.length == 0 || score > s.score {
		*s = step{score, id, int32(length)}
	}
}

// unigram finds the likeliest pieces by Viterbi's algorithm. Of equal scores the
// first offered wins, and unknown characters in a row make one token.
func (t *Tokenizer) unigram(e *encoding, word string) {
	best := slices.Grow(e.lattice[:0], len(word)+1)[:len(word)+1]
	clear(best)
	e.lattice = best
	for start, size := 0, 0; start < len(word); start += size {
		_, size = utf8.DecodeRuneInString(word[start:])
		base, known := best[start].score, false
		for end, node := start+1, int32(rootNode); end <= len(word); end++ {
			if node = t.pieces.child(node, word[end-1]); node == noNode {
				break
			}
			if id := t.pieces.ids[node]; id != noID {
				best[end].offer(base+t.scores[id], id, end-start)
				known = known || end-start == size
			}
		}
		if !known {
			best[start+size].offer(base+t.UnknownScore, t.Unknown, size)
		}
	}
	before := len(e.ids)
	for end := len(word); end > 0; end -= int(best[end].length) {
		if id := best[end].id; id != t.Unknown || len(e.ids) == before || e.ids[len(e.ids)-1] != id {
			e.ids = append(e.ids, id)
		}
	}
	slices.Reverse(e.ids[before:])
}
