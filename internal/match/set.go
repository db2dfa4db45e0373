package match

import (
	"iter"
	"math/bits"
	"slices"
)

// Set is a set of dense ids, a bit each. It is a flat array because a graph
// walk tests one bit for every node that it visits. The zero Set is empty.
type Set struct {
	words []uint64
	count int
}

// Has reports whether id is in the set.
func (s *Set) Has(id uint32) bool {
	w := int(id >> 6)
	return w < len(s.words) && s.words[w]&(1<<(id&63)) != 0
}

// Put adds id to the set, or removes it.
func (s *Set) Put(id uint32, in bool) {
	if s.Has(id) == in {
		return
	}
	if short := int(id>>6) + 1 - len(s.words); short > 0 {
		s.words = append(s.words, make([]uint64, short)...)
	}
	s.words[id>>6] ^= 1 << (id & 63)
	if in {
		s.count++
	} else {
		s.count--
	}
}

// Len is the number of ids in the set.
func (s *Set) Len() int { return s.count }

// Words exposes the bits for reading: id is bit id%64 of word id/64.
func (s *Set) Words() []uint64 { return s.words }

// Clone returns an independent copy.
func (s *Set) Clone() *Set { return &Set{words: slices.Clone(s.words), count: s.count} }

// All yields the ids in ascending order.
func (s *Set) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i, w := range s.words {
			for ; w != 0; w &= w - 1 {
				if !yield(uint32(i<<6 + bits.TrailingZeros64(w))) {
					return
				}
			}
		}
	}
}
