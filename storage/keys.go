package storage

import (
	"encoding/binary"
	"math"

	"github.com/memstone/memstone/internal/record"
)

// The keys. Pebble's manifest and tombstones remember keys long after they are
// deleted, so none holds user text or an unkeyed hash of it. All user text is in
// values under the scope's own prefix, so erasing compacts one range.
//
//	S                          settings, as JSON
//	N                          the last scope number given out
//	n hash(name)               scope number
//	i id                       scope number, slot
//	d origin-id id             scope number     (what was drawn from what)
//	x expires id               scope number
//	y scope                    nothing          (it has a retention period)
//	p scope                    a purgeMark      (it awaits a purge)
//	e id                       an erasure, as JSON
//	w id                       nothing          (that erasure is not done)
//	q request                  a receipt
//	s scope h                  its head, as JSON
//	s scope r slot             a record
//	s scope v parity slot      generation, width and vectors
//	s scope l hash(label) ^at ^seq   slot
//	s scope u slot             a piece of an unfinished switch, which starts at that slot
//	s scope c seq              the slots that a commit changed since the indexes were saved
const (
	settingsKey  = "S"
	lastScopeKey = "N"
	namePrefix   = 'n'
	idPrefix     = 'i'
	originPrefix = 'd'
	expiryPrefix = 'x'
	retainPrefix = 'y'
	purgePrefix  = 'p'
	erasePrefix  = 'e'
	undonePrefix = 'w'
	replyPrefix  = 'q'
	scopePrefix  = 's'

	headPart   = 'h'
	recordPart = 'r'
	vectorPart = 'v'
	labelPart  = 'l'
	changePart = 'c'
	switchPart = 'u'
)

// The lengths of the keys that are taken apart.
const (
	idKeyLength     = 1 + len(record.ID{})
	headKeyLength   = 1 + 4 + 1
	recordKeyLength = headKeyLength + 4
	vectorKeyLength = headKeyLength + 1 + 4
)

var be = binary.BigEndian

type key []byte

func keyOf(prefix byte) key       { return append(make(key, 0, 40), prefix) }
func (k key) u32(v uint32) key    { return be.AppendUint32(k, v) }
func (k key) u64(v uint64) key    { return be.AppendUint64(k, v) }
func (k key) id(id record.ID) key { return append(k, id[:]...) }
func (k key) hash(h [16]byte) key { return append(k, h[:]...) }

// ordered maps a time to a number that sorts the same as bytes.
func ordered(t int64) uint64 { return uint64(t) ^ 1<<63 }

// timeOf undoes ordered.
func timeOf(n uint64) int64 { return int64(n ^ 1<<63) }

// end returns the first key past all that start with k.
func (k key) end() key {
	end := append(key(nil), k...)
	for end[len(end)-1] == math.MaxUint8 {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}

func scopeKey(scope uint32) key           { return keyOf(scopePrefix).u32(scope) }
func partKey(scope uint32, part byte) key { return append(scopeKey(scope), part) }
func recordKey(scope, slot uint32) key    { return partKey(scope, recordPart).u32(slot) }
func markKey(scope uint32) key            { return keyOf(purgePrefix).u32(scope) }
func replyKey(request string) key         { return append(keyOf(replyPrefix), request...) }

// Two generations can be live at once, and they differ in parity.
func vectorsKey(scope, generation uint32) key {
	return append(partKey(scope, vectorPart), byte(generation%2))
}

// encodeVectors lays vectors out as generation, width, and little-endian floats.
func encodeVectors(generation uint32, windows [][]float32) []byte {
	out := make(key, 0, 8+4*len(windows)*len(windows[0])).u32(generation).u32(uint32(len(windows[0])))
	for _, v := range windows {
		for _, x := range v {
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(x))
		}
	}
	return out
}

// decodeVectors returns none for another generation, and false for a malformed value.
func decodeVectors(value []byte, generation uint32) ([][]float32, bool) {
	if len(value) < 8 {
		return nil, false
	}
	width, body := int(be.Uint32(value[4:])), value[8:]
	if width == 0 || len(body)%(4*width) != 0 {
		return nil, false
	}
	if be.Uint32(value) != generation {
		return nil, true
	}
	windows := make([][]float32, len(body)/(4*width))
	for i := range windows {
		windows[i] = make([]float32, width)
		for j := range windows[i] {
			windows[i][j] = math.Float32frombits(binary.LittleEndian.Uint32(body[4*(i*width+j):]))
		}
	}
	return windows, true
}
