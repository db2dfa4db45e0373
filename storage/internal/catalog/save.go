package catalog

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"unsafe"
)

// A saved catalog is the number of rows and of facets (8 bytes each), the rows,
// the facets, and the names joined by NUL. Every supported processor is
// little-endian, so rows and facets are used where they lie.

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(*new(T))))
}

// cut takes n values off the front of data, without copying.
func cut[T any](data []byte, n uint64) (values []T, rest []byte, ok bool) {
	size := uint64(unsafe.Sizeof(*new(T)))
	if n == 0 || n > uint64(len(data))/size {
		return nil, data, n == 0
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), n), data[n*size:], true
}

// Save writes the catalog with no trace of removed records.
func (c *Catalog) Save(w io.Writer) error {
	tidy := c.compacted()
	counts := []uint64{uint64(len(tidy.rows)), uint64(len(tidy.facets))}
	for _, part := range [][]byte{bytesOf(counts), bytesOf(tidy.rows), bytesOf(tidy.facets), []byte(strings.Join(tidy.names, "\x00"))} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

var errMalformed = errors.New("the catalog is malformed")

// Load opens what Save wrote. It keeps and modifies data, which must be aligned
// to 8 bytes.
func Load(data []byte, seed uint64) (*Catalog, error) {
	if len(data) < 16 {
		return nil, errMalformed
	}
	c := New(seed)
	rows, rest, rowsOK := cut[row](data[16:], binary.LittleEndian.Uint64(data))
	facets, rest, facetsOK := cut[facet](rest, binary.LittleEndian.Uint64(data[8:]))
	if !rowsOK || !facetsOK {
		return nil, errMalformed
	}
	c.rows, c.facets, c.names = rows, facets, strings.Split(string(rest), "\x00")
	for id, name := range c.names {
		c.nameIDs[name] = uint32(id)
	}
	for slot := range c.rows {
		r := &c.rows[slot]
		switch {
		case r.state > damaged, int(r.firstFacet)+int(r.facets) > len(facets), int(max(r.kind, r.speaker)) >= len(c.names):
			return nil, errMalformed
		case r.state == live:
			c.count++
		case r.state == damaged:
			c.damaged = append(c.damaged, uint32(slot))
		case r.state == free:
			c.free = append(c.free, uint32(slot))
		}
	}
	slices.Reverse(c.free) // lowest slots first out
	return c, nil
}
