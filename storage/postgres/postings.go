package postgres

import (
	"encoding/binary"
	"iter"
	"math"
	"sort"

	"github.com/memstone/memstone/internal/record"
)

// A row for each posting would cost a search a third of a microsecond for each record that
// holds one of its words, and a row on a page of its own costs five. So a term's postings are
// packed into few rows, and scored here.
//
// Slots are divided into blocks. A rare term has one row in a block, and a common one has a
// row for each stretch of it. A row is named by the last slot of its stretch, and the stretch
// starts after that of the row before it, or with the block.

// blockSlots is how many slots a block has. It is part of the stored format. Longer blocks
// would save searches more rows, but a write rewrites a row for each of its terms.
const blockSlots = 1 << 14

// rowPostings is the most that a row is given, so that it fits a page.
const rowPostings = 1500

// blockStart returns the first slot of the block that holds slot.
func blockStart(slot int64) int64 { return slot - slot%blockSlots }

// posting says that a record holds a term.
type posting struct {
	offset uint16 // of the record's slot in its block
	freq   int32
	length int32 // of the record, in terms
}

// postingList is postings in order of offset. Each is its offset in two bytes, big-endian,
// and its frequency and length as varints.
type postingList []byte

func packed(postings []posting) postingList {
	l := make(postingList, 0, 4*len(postings))
	for _, p := range postings {
		l = binary.BigEndian.AppendUint16(l, p.offset)
		l = binary.AppendUvarint(l, uint64(p.freq))
		l = binary.AppendUvarint(l, uint64(p.length))
	}
	return l
}

// all ends early at what is malformed, which a check reports.
func (l postingList) all() iter.Seq[posting] {
	return func(yield func(posting) bool) {
		for rest := l; len(rest) >= 4; {
			p := posting{offset: binary.BigEndian.Uint16(rest), freq: int32(rest[2]), length: int32(rest[3])}
			size := 4
			if rest[2]|rest[3] >= 0x80 {
				p.freq, p.length, size = rest.longNumbers()
			}
			if size == 0 || p.offset >= blockSlots || !yield(p) {
				return
			}
			rest = rest[size:]
		}
	}
}

// find returns the posting with an offset, in a list of n.
func (l postingList) find(offset uint16, n int) (posting, bool) {
	const shortest = 4
	if len(l) == shortest*n { // so each one's place is known
		l = l[shortest*sort.Search(n, func(i int) bool { return binary.BigEndian.Uint16(l[shortest*i:]) >= offset }):]
	}
	for p := range l.all() {
		if p.offset >= offset {
			return p, p.offset == offset
		}
	}
	return posting{}, false
}

// longNumbers reads the numbers of the first posting, and its size, which is 0 if it is malformed.
func (l postingList) longNumbers() (freq, length int32, size int) {
	first, m := binary.Uvarint(l[2:])
	if m <= 0 {
		return 0, 0, 0
	}
	second, n := binary.Uvarint(l[2+m:])
	if n <= 0 {
		return 0, 0, 0
	}
	return int32(first), int32(second), 2 + m + n
}

func indexed(r *record.Record) bool { return r != nil && r.Indexed() }

// terms returns how often each term occurs in a record, and its length in terms.
func (h hasher) terms(r *record.Record) (freqs map[int64]int32, length int32) {
	if !indexed(r) {
		return nil, 0
	}
	words := r.Terms()
	freqs = make(map[int64]int32, len(words))
	for _, term := range h.hashAll(ofTerm, words) {
		freqs[term] = min(freqs[term]+1, math.MaxUint16) // as the embedded index counts
	}
	return freqs, int32(len(words))
}
