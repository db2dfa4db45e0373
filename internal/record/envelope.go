package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// An encoded record is
//
//	version (1 byte) | compression (1 byte) | body | CRC-32C of all before (4 bytes)
//
// The body is in protocol buffer wire format with the field numbers of codec.go.
const (
	codecVersion = 1
	plain        = 0
	compressed   = 1

	// Below this size a zstd frame saves too little to pay for decoding it on
	// every read; Pebble's block compression covers the small records.
	compressFrom = 512
	maxBody      = 64 << 20
)

// Castagnoli is the table of every checksum in a store.
var Castagnoli = crc32.MakeTable(crc32.Castagnoli)

var (
	encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
	})
	decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBody))
	})
)

// Encode returns the stored form of r.
func Encode(r *Record) []byte {
	w := append(make(writer, 0, 160+len(r.Text)+len(r.Payload)), codecVersion, plain)
	w.record(r)
	out := []byte(w)
	if enc, err := encoder(); len(out) >= compressFrom && err == nil {
		if small := enc.EncodeAll(out[2:], []byte{codecVersion, compressed}); len(small) < len(out)*9/10 {
			out = small
		}
	}
	return binary.LittleEndian.AppendUint32(out, crc32.Checksum(out, Castagnoli))
}

// Decode reads what Encode wrote. The record keeps no reference to data.
func Decode(data []byte) (*Record, error) {
	if len(data) < 6 {
		return nil, errors.New("record is cut short")
	}
	data, sum := data[:len(data)-4], binary.LittleEndian.Uint32(data[len(data)-4:])
	if crc32.Checksum(data, Castagnoli) != sum {
		return nil, errors.New("record fails its checksum")
	}
	if data[0] != codecVersion || data[1] > compressed {
		return nil, fmt.Errorf("record has the unknown encoding %d.%d", data[0], data[1])
	}
	body := data[2:]
	if data[1] == compressed {
		dec, err := decoder()
		if err == nil {
			body, err = dec.DecodeAll(body, nil)
		}
		if err != nil {
			return nil, fmt.Errorf("record does not decompress: %w", err)
		}
	}
	return decodeBody(body)
}
