package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"sync"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protowire"
)

// An encoded record is
//
//	version (1 byte) | compression (1 byte) | body | CRC-32C of all before (4 bytes)
//
// The body is in protocol buffer wire format with the field numbers below, so a
// later release can add a field without a migration.
const (
	codecVersion = 1
	plain        = 0
	compressed   = 1

	// Below this size a zstd frame saves too little to pay for decoding it on
	// every read; Pebble's block compression covers the small records.
	compressFrom = 512
	maxBody      = 64 << 20
)

const (
	fID protowire.Number = iota + 1
	fSeq
	fVersion
	fKind
	fText
	fKey
	fSpeaker
	fSession
	fSource
	fFlags
	fTag
	fMeta // type, key, NUL, value
	fPayload
	fAt
	fUntil // XOR Never, so that it is absent when there is none
	fRecorded
	fConfirmed
	fExpires // XOR Never
	fSupersededBy
	fConflicts
	fOrigin
	fJudge
	fReason
	fConfidence
	fDocument
	fIndex
	fHeading
	fPage
	fFirstLine
	fLastLine
	fSheet
	fRow
	fURL
	fAbout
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

type writer []byte

func (w *writer) number(n protowire.Number, v uint64) {
	if v != 0 {
		*w = protowire.AppendVarint(protowire.AppendTag(*w, n, protowire.VarintType), v)
	}
}

func (w *writer) always(n protowire.Number, s string) {
	*w = protowire.AppendString(protowire.AppendTag(*w, n, protowire.BytesType), s)
}

func (w *writer) text(n protowire.Number, s string) {
	if s != "" {
		w.always(n, s)
	}
}

func joinIDs(ids ...ID) string {
	b := make([]byte, 0, len(ids)*len(ID{}))
	for _, id := range ids {
		b = append(b, id[:]...)
	}
	return string(b)
}

func (w *writer) record(r *Record) {
	w.text(fID, joinIDs(r.ID))
	w.number(fSeq, r.Seq)
	w.number(fVersion, r.Version)
	w.text(fKind, r.Kind)
	w.text(fText, r.Text)
	w.text(fKey, r.Key)
	w.text(fSpeaker, r.Speaker)
	w.text(fSession, r.Session)
	w.number(fSource, uint64(r.Source))
	w.number(fFlags, uint64(r.Flags))
	for _, tag := range r.Tags {
		w.always(fTag, tag)
	}
	for _, f := range r.Meta {
		value := f.Text
		if f.Type == NumberField {
			value = string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(f.Number)))
		}
		w.always(fMeta, string([]byte{byte(f.Type)})+f.Key+"\x00"+value)
	}
	w.text(fPayload, string(r.Payload))
	w.number(fAt, uint64(r.At))
	w.number(fUntil, uint64(r.Until^Never))
	w.number(fRecorded, uint64(r.Recorded))
	w.number(fConfirmed, uint64(r.Confirmed))
	w.number(fExpires, uint64(r.Expires^Never))
	if !r.SupersededBy.IsZero() {
		w.text(fSupersededBy, joinIDs(r.SupersededBy))
	}
	w.text(fConflicts, joinIDs(r.Conflicts...))
	for _, origin := range r.Origins {
		w.always(fOrigin, joinIDs(origin...))
	}
	w.text(fJudge, r.Decision.Judge)
	w.text(fReason, r.Decision.Reason)
	w.number(fConfidence, math.Float64bits(r.Decision.Confidence))
	w.text(fAbout, joinIDs(r.Decision.About...))
	w.text(fDocument, r.Document)
	w.place(r.Place)
}

func (w *writer) place(p Place) {
	w.number(fIndex, uint64(p.Index))
	for _, heading := range p.Headings {
		w.always(fHeading, heading)
	}
	w.number(fPage, uint64(p.Page))
	w.number(fFirstLine, uint64(p.FirstLine))
	w.number(fLastLine, uint64(p.LastLine))
	w.text(fSheet, p.Sheet)
	w.number(fRow, uint64(p.Row))
	w.text(fURL, p.URL)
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
