package storage

import (
	"bufio"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"unsafe"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/memstone/memstone/index"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/storage/internal/catalog"
	"github.com/memstone/memstone/storage/internal/mapping"
)

// An index file is
//
//	catalog | keywords | vectors | trailer, as JSON | its length (4 bytes) | CRC-32C of all before (4 bytes)
//
// with each of the three sections starting on a multiple of sectionAlign. Raise
// indexFormat when the layout of any of them changes. Files from before oldestIndexFormat
// are rebuilt.
const (
	indexFormat       = 2
	oldestIndexFormat = 1 // its vectors have no sketches
	sectionAlign      = 64
)

type trailer struct {
	Made     provenance  `json:"made"`
	Stamp    uint64      `json:"stamp"`
	Sections [3][2]int64 `json:"sections"` // start and end
}

// provenance is everything besides the records that the indexes depend on.
type provenance struct {
	Format     int    `json:"format"`
	Analyzer   string `json:"analyzer"`
	Index      string `json:"index"`
	Generation uint32 `json:"generation"`
}

func (d *db) provenance() provenance {
	return provenance{indexFormat, terms.Version, d.Index.Name(), d.settings.Load().Space.Generation}
}

var (
	errOutdated  = errors.New("the index file was made with other settings")
	errMalformed = errors.New("the index file is malformed")
)

// summing counts and checksums what passes through it.
type summing struct {
	w   io.Writer
	n   int64
	crc uint32
}

func (s *summing) Write(p []byte) (int, error) {
	s.crc = crc32.Update(s.crc, record.Castagnoli, p)
	s.n += int64(len(p))
	return s.w.Write(p)
}

// hugePage is the size of a write. Linux can then cache the file in huge pages, and map it
// in them, which spares a search most of its misses in the TLB.
const hugePage = 2 << 20

func (d *db) writeIndexFile(s *scope, stamp uint64) error {
	return writeFile(d.disk, d.indexPath(s.number, stamp), func(f io.Writer) error {
		// A vfs.File may scribble on what it is given, so it only ever gets the buffer.
		buffered := bufio.NewWriterSize(f, hugePage)
		return errors.Join(s.encode(piecewise{buffered}, trailer{Made: d.provenance(), Stamp: stamp}), buffered.Flush())
	})
}

// piecewise keeps a bufio.Writer from passing a large write straight through.
type piecewise struct{ w *bufio.Writer }

func (p piecewise) Write(data []byte) (n int, err error) {
	for n < len(data) && err == nil {
		var m int
		m, err = p.w.Write(data[n:min(len(data), n+p.w.Size()/2)])
		n += m
	}
	return n, err
}

func (x *indexes) encode(out io.Writer, t trailer) error {
	w := &summing{w: out}
	sections := []func(io.Writer) error{x.catalog.Save, x.words.Save}
	if x.vectors != nil {
		sections = append(sections, x.vectors.Save)
	}
	for i, save := range sections {
		if _, err := w.Write(make([]byte, -w.n&(sectionAlign-1))); err != nil {
			return err
		}
		start := w.n
		if err := save(w); err != nil {
			return err
		}
		t.Sections[i] = [2]int64{start, w.n}
	}
	tail, err := json.Marshal(t)
	if err != nil {
		return err
	}
	if _, err := w.Write(be.AppendUint32(tail, uint32(len(tail)))); err != nil {
		return err
	}
	_, err = out.Write(be.AppendUint32(nil, w.crc))
	return err
}

func (d *db) openIndexFile(number uint32, stamp uint64) (*indexes, error) {
	data, unmap, err := d.mapChecked(d.indexPath(number, stamp))
	if err != nil {
		return nil, err
	}
	x, err := d.decodeIndexes(data, stamp)
	if err != nil {
		unmap()
		return nil, err
	}
	x.unmap = unmap
	return x, nil
}

// decodeIndexes opens an index file, less its checksum, in place.
func (d *db) decodeIndexes(data []byte, stamp uint64) (*indexes, error) {
	if len(data) < 4 {
		return nil, errMalformed
	}
	end := int64(len(data) - 4)
	start := end - int64(be.Uint32(data[end:]))
	var t trailer
	if start < 0 || json.Unmarshal(data[start:end], &t) != nil || t.Stamp != stamp {
		return nil, errMalformed
	}
	format := t.Made.Format
	t.Made.Format = indexFormat
	if t.Made != d.provenance() || format < oldestIndexFormat || format > indexFormat {
		return nil, errOutdated
	}
	var sections [3][]byte
	for i, s := range t.Sections {
		if s[0] < 0 || s[0] > s[1] || s[1] > start || s[0]%sectionAlign != 0 {
			return nil, errMalformed
		}
		sections[i] = data[s[0]:s[1]:s[1]]
	}
	x := &indexes{oldLayout: format < indexFormat}
	var errs [3]error
	x.catalog, errs[0] = catalog.Load(sections[0], d.seed())
	x.words, errs[1] = index.LoadKeywords(sections[1])
	if len(sections[2]) > 0 {
		x.vectors, errs[2] = d.Index.Load(sections[2])
	}
	return x, errors.Join(errs[:]...)
}

// mapChecked verifies a file's checksum and returns the rest of it as private,
// writable memory. The check reads the file instead of touching the mapping, so
// that a bad disk gives an error and cold pages stay out of the process.
func (d *db) mapChecked(path string) (data []byte, unmap func(), err error) {
	f, err := d.disk.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, nil, err
	}
	size := info.Size() - 4
	if size <= 0 {
		return nil, nil, errMalformed
	}
	crc, want := crc32.New(record.Castagnoli), make([]byte, 4)
	if _, err := io.CopyBuffer(crc, io.NewSectionReader(f, 0, size), make([]byte, 256<<10)); err != nil {
		return nil, nil, err
	}
	if _, err := io.ReadFull(io.NewSectionReader(f, size, 4), want); err != nil {
		return nil, nil, err
	}
	if crc.Sum32() != be.Uint32(want) {
		return nil, nil, errors.New("the index file fails its checksum")
	}
	if d.disk == vfs.Default && size >= mapFrom {
		if m, err := mapping.Private(f.Fd(), int(size)); err == nil {
			return m, func() { d.unmapFile(m) }, nil
		}
	}
	data = aligned(size)
	_, err = io.ReadFull(io.NewSectionReader(f, 0, size), data)
	return data, func() {}, err
}

// Smaller files are read, since a process may hold only so many mappings.
const mapFrom = 1 << 20

func (d *db) unmapFile(m []byte) {
	if err := mapping.Release(m); err != nil {
		d.warnf("an index file could not be unmapped: %v", err)
	}
}

func aligned(size int64) []byte {
	b := make([]byte, size+sectionAlign)
	skip := int64(-uintptr(unsafe.Pointer(&b[0])) & (sectionAlign - 1))
	return b[skip : skip+size : skip+size]
}
