// Package top keeps the best of many scored ids.
package top

import (
	"math"
	"slices"
)

// Key packs a score with a slot or id, so that the better key is the smaller
// number: a comparison is one instruction, and ties fall the same way every time.
type Key uint64

// MakeKey returns the key of a slot or id with a score.
func MakeKey(score float32, of uint32) Key {
	return Key(flip(math.Float32bits(score)))<<32 | Key(of)
}

// Score returns the score.
func (k Key) Score() float32 { return math.Float32frombits(flip(uint32(k >> 32))) }

// Of returns what was scored.
func (k Key) Of() uint32 { return uint32(k) }

// flip turns a float's bits into a number that falls as the float rises, and back.
func flip(bits uint32) uint32 { return bits ^ ^uint32(int32(bits)>>31)>>1 }

// Heap has its smallest key first.
type Heap []Key

// Push adds k.
func (h *Heap) Push(k Key) {
	s := append(*h, k)
	i := len(s) - 1
	for ; i > 0 && s[(i-1)/2] > k; i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i], *h = k, s
}

// Pop removes the smallest key, which is the best.
func (h *Heap) Pop() Key {
	s := *h
	top, last := s[0], s[len(s)-1]
	*h = s[:len(s)-1]
	if len(s) > 1 {
		h.replaceTop(last)
	}
	return top
}

func (h *Heap) replaceTop(k Key) {
	s, i := *h, 0
	for child := 1; child < len(s); child = 2*i + 1 {
		if child+1 < len(s) {
			right := 0 // set apart so that it compiles without a branch
			if s[child+1] < s[child] {
				right = 1
			}
			child += right
		}
		if s[child] >= k {
			break
		}
		s[i], i = s[child], child
	}
	s[i] = k
}

// Beam keeps the best few of the keys that it is offered.
type Beam struct {
	size     int
	inverted Heap // so that the worst is first
}

// Reset empties the beam and sets how many keys it keeps, at least one.
func (b *Beam) Reset(size int) { b.size, b.inverted = size, b.inverted[:0] }

// Offer reports whether k took a place.
func (b *Beam) Offer(k Key) bool {
	switch {
	case len(b.inverted) < b.size:
		b.inverted.Push(^k)
	case ^k > b.inverted[0]:
		b.inverted.replaceTop(^k)
	default:
		return false
	}
	return true
}

// Full reports whether a new key must push another out.
func (b *Beam) Full() bool { return len(b.inverted) == b.size }

// Floor returns the worst score of a beam that is not empty.
func (b *Beam) Floor() float32 { return (^b.inverted[0]).Score() }

// Take empties the beam and returns its keys in no order. They last until the
// next Offer.
func (b *Beam) Take() []Key {
	keys := b.inverted
	for i := range keys {
		keys[i] = ^keys[i]
	}
	b.inverted = keys[:0]
	return keys
}

// Sorted is Take with the best key first.
func (b *Beam) Sorted() []Key {
	keys := b.Take()
	slices.Sort(keys)
	return keys
}
