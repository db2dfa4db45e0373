package storage

import (
	"bytes"
	"errors"
	"testing"

	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

func TestWhichIndexFormatsOpen(t *testing.T) {
	d := &db{Options: Folder("", Options{}).(folder).Options}
	d.settings.Store(&store.Settings{})
	for format, opens := range map[int]bool{0: false, oldestIndexFormat: true, indexFormat: true, indexFormat + 1: false} {
		made := d.provenance()
		made.Format = format
		var file bytes.Buffer
		if err := d.newIndexes().encode(&file, trailer{Made: made, Stamp: 1}); err != nil {
			t.Fatal(err)
		}
		x, err := d.decodeIndexes(append(aligned(int64(file.Len()))[:0], file.Bytes()[:file.Len()-4]...), 1)
		if opens && (err != nil || x.oldLayout != (format < indexFormat)) || !opens && !errors.Is(err, errOutdated) {
			t.Errorf("format %d: %v", format, err)
		}
	}
}

// The checksum is left out, so that the fuzzer reaches the decoders behind it.
func FuzzIndexFile(f *testing.F) {
	d := &db{Options: Folder("", Options{}).(folder).Options}
	d.settings.Store(&store.Settings{})
	x := d.newIndexes()
	var w indexWork
	for slot := range uint32(3) {
		r := &record.Record{Seq: uint64(slot + 1), Kind: record.Message, Text: "some words", Tags: []string{"t"}, Until: record.Never, Expires: record.Never}
		x.catalog.Put(slot, r)
		w.setText(slot, r)
		w.setVectors(slot, r, [][]float32{{0.6, 0.8}})
	}
	x.provide(&w, d.Index)
	var file bytes.Buffer
	if x.add(&w) != nil || x.encode(&file, trailer{Made: d.provenance(), Stamp: 1}) != nil {
		f.Fatal("cannot make the seed")
	}
	seed := file.Bytes()[:file.Len()-4]
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		x, err := d.decodeIndexes(append(aligned(int64(len(data)))[:0], data...), 1)
		if err != nil {
			if bytes.Equal(data, seed) {
				t.Fatal(err)
			}
			return
		}
		set := x.catalog.Select(&store.Filter{Validity: store.Any})
		if set.Len() != x.catalog.Len() {
			t.Fatalf("%d rows pass of %d", set.Len(), x.catalog.Len())
		}
		for slot := range x.catalog.Select(&store.Filter{Tags: []string{"t"}}).All() {
			x.catalog.Describe(slot, new(store.Candidate))
			x.catalog.Neighbours(slot, 2, set)
		}
	})
}
