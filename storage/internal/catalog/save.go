package catalog

import (
	"bufio"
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

// Save writes the catalog with no trace of removed records. It goes row by row, since a copy
// would double the memory of a large one.
func (c *Catalog) Save(w io.Writer) error {
	facets := 0
	for i := range c.rows {
		facets += int(c.rows[i].facets)
	}
	buffered := bufio.NewWriterSize(w, 64<<10) // it keeps the first error for Flush
	_, _ = buffered.Write(bytesOf([]uint64{uint64(len(c.rows)), uint64(facets)}))
	used := New(c.seed)
	next := uint32(0)
	saved := make([]row, 1)
	for _, r := range c.rows {
		if r.state == live {
			r.firstFacet = next
			r.kind = used.intern(c.names[r.kind])
			r.speaker = used.intern(c.names[r.speaker])
			next += uint32(r.facets)
		}
		saved[0] = r
		_, _ = buffered.Write(bytesOf(saved))
	}
	for i := range c.rows {
		_, _ = buffered.Write(bytesOf(c.facetsOf(&c.rows[i])))
	}
	_, _ = buffered.WriteString(strings.Join(used.names, "\x00"))
	return buffered.Flush()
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
