package coder

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/memstone/memstone/index/internal/layout"
	"github.com/memstone/memstone/internal/match"
	"github.com/memstone/memstone/internal/vec"
)

// A file is this word, the width and the number of vectors; then the id of each
// vector; then the vectors.
const magic = 0x3163736d // "msc1"

func (a *adapter) Save(to io.Writer) error {
	a.mu.RLock()
	defer a.mu.RUnlock()
	ids := slices.Sorted(maps.Keys(a.items))
	w := layout.NewWriter(to, 4*int64(a.live)*int64(a.width))
	layout.Write(w, []uint32{magic, uint32(a.width), uint32(a.live)})
	for _, id := range ids {
		layout.Append(w, slices.Repeat([]uint32{id}, len(a.items[id].vectors)))
	}
	w.End()
	for _, id := range ids {
		for _, v := range a.items[id].vectors {
			layout.Append(w, v)
		}
	}
	w.End()
	return w.Close()
}

func (k kind) Load(data []byte) (match.Vectors, error) {
	r := layout.NewReader(data)
	header := layout.Read[uint32](r, 3)
	if header == nil || header[0] != magic || header[1] > vec.MaxWidth {
		return nil, fmt.Errorf("index: not saved by the coder index: %w", layout.ErrMalformed)
	}
	width, n := int(header[1]), uint64(header[2])
	ids, values := layout.Read[uint32](r, n), layout.Read[float32](r, n*uint64(width))
	if err := r.Close(); err != nil {
		return nil, fmt.Errorf("index: size: %w", err)
	}
	var items []match.Item
	for i, id := range ids {
		if i == 0 || id != ids[i-1] {
			items = append(items, match.Item{ID: id})
		}
		last := &items[len(items)-1]
		last.Vectors = append(last.Vectors, values[i*width:(i+1)*width])
	}
	x := k.New(width)
	if err := x.Put(items); err != nil {
		return nil, err
	}
	return x, nil
}
