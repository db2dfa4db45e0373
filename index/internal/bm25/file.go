package bm25

import (
	"fmt"
	"io"
	"slices"

	"github.com/memstone/memstone/index/internal/layout"
)

// A saved index is a header of these words, and then one segment's arrays.
const (
	hMagic = iota
	hVersion
	hDocs
	hTerms
	hText
	hPostings
	headerWords

	magic   = 0x776b736d // "mskw"
	version = 1
)

// Save implements match.Keywords.
func (x *Index) Save(to io.Writer) error {
	var s *segment
	if parts := x.parts(); len(parts) == 1 && parts[0].dead.Len() == 0 {
		s = parts[0].segment
	} else {
		s = merge(parts)
	}
	w := layout.NewWriter(to, s.bytes())
	layout.Write(w, []uint32{
		hMagic: magic, hVersion: version, hDocs: uint32(len(s.ids)),
		hTerms: uint32(s.terms()), hText: uint32(len(s.text)), hPostings: uint32(len(s.docs)),
	})
	for _, array := range [][]uint32{s.ids, s.lengths, s.textAt, s.listAt, s.docs} {
		layout.Write(w, array)
	}
	layout.Write(w, s.freqs)
	layout.Write(w, s.text)
	layout.Write(w, s.peakFreq)
	layout.Write(w, s.peakDensity)
	return w.Close()
}

// Load opens what Save wrote, and copies nothing. It does not read the postings,
// so whatever does must bear docs that are out of range or out of order.
func Load(data []byte) (*Index, error) {
	r := layout.NewReader(data)
	h := layout.Read[uint32](r, headerWords)
	switch {
	case h == nil || h[hMagic] != magic:
		return nil, fmt.Errorf("index: not a keyword index: %w", layout.ErrMalformed)
	case h[hVersion] != version:
		return nil, fmt.Errorf("index: keywords saved in format %d, and this program reads %d; rebuild them", h[hVersion], version)
	}
	docs, terms, postings := uint64(h[hDocs]), uint64(h[hTerms]), uint64(h[hPostings])
	s := &segment{
		ids:         layout.Read[uint32](r, docs),
		lengths:     layout.Read[uint32](r, docs),
		textAt:      layout.Read[uint32](r, terms+1),
		listAt:      layout.Read[uint32](r, terms+1),
		docs:        layout.Read[uint32](r, postings),
		freqs:       layout.Read[uint16](r, postings),
		text:        layout.Read[byte](r, uint64(h[hText])),
		peakFreq:    layout.Read[uint16](r, terms),
		peakDensity: layout.Read[float32](r, terms),
	}
	if err := r.Close(); err != nil {
		return nil, fmt.Errorf("index: size of keywords: %w", err)
	}
	if !ascending(s.ids) || !cuts(s.textAt, len(s.text)) || !cuts(s.listAt, len(s.docs)) {
		return nil, fmt.Errorf("index: keywords: %w", layout.ErrMalformed)
	}
	x := New()
	x.publish([]part{newPart(s)})
	return x, nil
}

func ascending(ids []uint32) bool {
	for i := 1; i < len(ids); i++ {
		if ids[i-1] >= ids[i] {
			return false
		}
	}
	return true
}

// cuts reports whether offsets divide an array of n values.
func cuts(offsets []uint32, n int) bool {
	return offsets[0] == 0 && int(offsets[len(offsets)-1]) == n && slices.IsSorted(offsets)
}
