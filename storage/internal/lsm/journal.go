package lsm

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/cockroachdb/pebble/v2/batchrepr"
)

// Logs and manifests are journals: records cut into chunks, none of which crosses a
// 32 KiB page. A chunk's header is
//
//	checksum (4) | length (2) | type (1) [| log number (4) [| synced offset (8)]]
//
// Types 1 to 4 have the short header, 5 to 8 the middle one, and 9 to 12 the long
// one. Within each four, the chunk is a whole record, or its first, a middle or its
// last part.
const (
	pageSize = 32 << 10

	shortHeader  = 7
	middleHeader = 11
	longHeader   = 19
)

const (
	wholeChunk = iota
	firstChunk
	middleChunk
	lastChunk
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// masked turns a CRC-32C into the form that Pebble stores.
func masked(crc uint32) uint32 { return (crc>>15 | crc<<17) + 0xa282ead8 }

type chunk struct {
	part   int
	body   []byte
	end    int
	synced uint64 // how much of the file was durable when the chunk was written
}

// chunkAt returns the chunk at an offset, if a sound one starts there. A manifest's
// number is 0.
func chunkAt(data []byte, offset int, number uint64) (chunk, bool) {
	page := data[offset:min(len(data), offset-offset%pageSize+pageSize)]
	if len(page) < shortHeader || page[6] < 1 || page[6] > 12 {
		return chunk{}, false
	}
	kind := int(page[6] - 1)
	header := [...]int{shortHeader, middleHeader, longHeader}[kind/4]
	size := header + int(le.Uint16(page[4:]))
	if size > len(page) || (header == shortHeader) != (number == 0) {
		return chunk{}, false
	}
	if header >= middleHeader && le.Uint32(page[7:]) != uint32(number) {
		return chunk{}, false
	}
	if masked(crc32.Checksum(page[6:size], castagnoli)) != le.Uint32(page) {
		return chunk{}, false
	}
	c := chunk{part: kind % 4, body: page[header:size], end: offset + size}
	if header == longHeader {
		c.synced = le.Uint64(page[11:])
	}
	return c, true
}

// journal is what a log or a manifest holds.
type journal struct {
	records [][]byte
	// unbroken counts the records before the first stretch that cannot be read. They
	// are all that Pebble would take, and they end at the offset length.
	unbroken, length int
	// holed says that the stretch had reached the disk, so no crash explains it.
	holed bool
}

func readJournal(data []byte, number uint64) journal {
	var j journal
	var partial []byte
	inRecord := false
	broken := -1 // the offset of the first stretch that cannot be read
	for offset := 0; offset < len(data); {
		c, ok := chunkAt(data, offset, number)
		if !ok {
			padding := pageSize-offset%pageSize < longHeader && data[offset] == 0
			if !padding {
				inRecord = false
			}
			if !padding && broken < 0 {
				broken = offset
			}
			offset++
			continue
		}
		offset = c.end
		starts := c.part == wholeChunk || c.part == firstChunk
		// Each record of a manifest is synced before the next is begun.
		if broken >= 0 && (c.synced > uint64(broken) || number == 0 && starts) {
			j.holed = true
		}
		if starts {
			partial = nil
			inRecord = true
		}
		if !inRecord {
			continue
		}
		partial = append(partial, c.body...)
		if c.part == firstChunk || c.part == middleChunk {
			continue
		}
		inRecord = false
		j.records = append(j.records, partial)
		if broken < 0 {
			j.unbroken = len(j.records)
			j.length = offset
		}
	}
	return j
}

// sequenceOf returns the sequence numbers that a log's record uses: from first up to,
// and not including, end.
func sequenceOf(batch []byte) (first, end uint64) {
	header, _ := batchrepr.ReadHeader(batch) // a record that is too short uses none
	return uint64(header.SeqNum), uint64(header.SeqNum) + uint64(header.Count)
}
