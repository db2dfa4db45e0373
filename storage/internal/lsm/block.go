package lsm

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"unsafe"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/colblk"
	"github.com/klauspost/compress/snappy"
)

// A table is its data blocks in order of key, then its index and other blocks, then a
// footer. Each block ends with a trailer: how it is compressed (1 byte), and a
// checksum (4 bytes) of all before.
const (
	trailerSize = 5

	uncompressed = 0
	withSnappy   = 1

	// maxBlock is far above a block that holds the largest record.
	maxBlock = 64 << 20
)

// blockSignature follows the first byte of every data block: the high bytes of the
// length of its longest key, the layout's version, and its number of columns. No four
// bytes repeat in it, so Snappy leaves it as it is.
var blockSignature = []byte{0, 0, 0, 1, 7, 0}

var keySchema = colblk.DefaultKeySchema(pebble.DefaultComparer, 16)

// SoundBlock reports whether a block with its trailer passes its checksum.
func SoundBlock(block []byte) bool {
	summed := len(block) - 4
	return summed > 0 && masked(crc32.Checksum(block[:summed], castagnoli)) == le.Uint32(block[summed:])
}

// Entry is a key's value, or its deletion.
type Entry struct {
	Key, Value []byte
	Deleted    bool
	// Sequence is higher for a later write of the same key.
	Sequence uint64
	// Doubtful says that a later write of the key may have been lost.
	Doubtful bool
}

// dataBlock is a sound data block of a table.
type dataBlock struct {
	start, end        int // with its trailer
	firstKey, lastKey []byte
	lastSequence      uint64
}

// findBlocks returns the sound data blocks in what is left of a table. It needs no
// index or footer: it finds each block by its signature and ends it where a checksum fits.
func findBlocks(table []byte) []dataBlock {
	var blocks []dataBlock
	for from := 0; ; {
		i := bytes.Index(table[from:], blockSignature)
		if i < 0 {
			return blocks
		}
		signature := from + i
		from = signature + 1
		if b, ok := blockAround(table, signature-1); ok {
			blocks = append(blocks, b)
			from = b.end
		}
	}
}

// blockAround returns the block whose content starts at an offset. If it is compressed,
// the content is preceded by its length and by the tag of a literal.
func blockAround(table []byte, content int) (dataBlock, bool) {
	const longestPreamble = 8
	for start := content - 2; start >= max(content-longestPreamble, 0); start-- {
		length, size := binary.Uvarint(table[start:content])
		if size <= 0 || length > maxBlock || start+size+literalTagSize(table[start+size]) != content {
			continue
		}
		if b, ok := blockFrom(table, start, snappy.MaxEncodedLen(int(length)), withSnappy); ok {
			return b, true
		}
	}
	if content < 0 {
		return dataBlock{}, false
	}
	return blockFrom(table, content, maxBlock, uncompressed)
}

// literalTagSize returns the size of the Snappy tag that starts with a byte, or -1 if
// it is not that of a literal.
func literalTagSize(first byte) int {
	const longestInline = 59
	if first&3 != 0 {
		return -1
	}
	return 1 + max(int(first>>2)-longestInline, 0)
}

func blockFrom(table []byte, start, longest int, compression byte) (dataBlock, bool) {
	crc := uint32(0)
	summed := start
	for summed-start <= longest {
		i := bytes.IndexByte(table[summed:], compression)
		if i < 0 || summed+i+trailerSize > len(table) {
			break
		}
		crc = crc32.Update(crc, castagnoli, table[summed:summed+i+1])
		summed += i + 1
		if masked(crc) != le.Uint32(table[summed:]) {
			continue
		}
		if entries := decodeBlock(table[start : summed+4]); len(entries) > 0 {
			return describeBlock(entries, start, summed+4), true
		}
	}
	return dataBlock{}, false
}

func describeBlock(entries []Entry, start, end int) dataBlock {
	b := dataBlock{start: start, end: end, firstKey: entries[0].Key, lastKey: entries[len(entries)-1].Key}
	for _, e := range entries {
		b.lastSequence = max(b.lastSequence, e.Sequence)
	}
	return b
}

// decodeBlock returns the entries of a data block with its trailer, or none if it is no such block.
func decodeBlock(block []byte) (entries []Entry) {
	if len(block) <= trailerSize || !SoundBlock(block) {
		return nil
	}
	content := block[:len(block)-trailerSize]
	if block[len(content)] == withSnappy {
		var err error
		if content, err = snappy.Decode(nil, content); err != nil {
			return nil
		}
	}
	// Pebble's decoder needs aligned memory, and panics at what it cannot read.
	words := make([]uint64, len(content)/8+1)
	aligned := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), len(content))
	copy(aligned, content)
	defer func() {
		if recover() != nil {
			entries = nil
		}
	}()
	var decoder colblk.DataBlockDecoder
	decoder.Init(&keySchema, aligned)
	var rows colblk.DataBlockIter
	rows.InitOnce(&keySchema, pebble.DefaultComparer, nil)
	if err := rows.Init(&decoder, sstable.NoTransforms); err != nil {
		return nil
	}
	for row := rows.First(); row != nil; row = rows.Next() {
		entries = append(entries, Entry{
			Key: bytes.Clone(row.K.UserKey), Value: row.InPlaceValue(),
			Deleted: !sets(row.Kind()), Sequence: uint64(row.SeqNum()),
		})
	}
	return entries
}

func sets(kind pebble.InternalKeyKind) bool {
	return kind == pebble.InternalKeyKindSet || kind == pebble.InternalKeyKindSetWithDelete
}
