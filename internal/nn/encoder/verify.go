package encoder

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/nn/flat"
	"github.com/memstone/memstone/internal/nn/hub"
)

// Hashing a model's weights takes several times as long as a whole start, and a file's
// size and date say nothing of rot. So the weights are hashed once, and that pass notes
// a checksum for each page. From then on every page is checked as it is read, which
// for the word table is as a text needs it.

const (
	pageSize = 4 << 10
	// maxZeroPages is the longest run of zeros in weights that have no hash to be
	// checked against. Trained weights have none nearly so long; a hole in a file does.
	maxZeroPages = 256
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	pageBuffer = sync.Pool{New: func() any { return new([pageSize]byte) }}
)

// checkedFile reads weights, and returns no byte that differs from the verified file.
type checkedFile struct {
	file *os.File
	size int64
	sums []uint32
	// damaged makes the error for a page that fails its check.
	damaged func(offset int64) error
}

// openChecked verifies the weights unless the cache shows that this has been done.
// A folder's weights have no hash, so they are held to what they were when first seen
// with the same sample. The sample is part of a model's revision: weights that differ
// in it count as another model, and weights that differ elsewhere as damaged.
func openChecked(files hub.Snapshot, f *os.File, info os.FileInfo, sample string) (*checkedFile, error) {
	hash := files.Hash(hub.WeightsFile)
	key := digest("pages", pageSize, hash, stampOf(f.Name(), info))
	c := &checkedFile{file: f, size: info.Size()}
	c.damaged = func(offset int64) error {
		return fault.Advise(fault.New(hub.ErrUnavailable, "%s is damaged at byte %d", f.Name(), offset), fault.RepairModel)
	}
	if hash == "" {
		key = digest("pages", pageSize, f.Name(), info.Size(), files.Commit, sample)
		c.damaged = func(offset int64) error {
			path, _ := cachePath(key)
			return fault.New(hub.ErrUnavailable, "%s is damaged at byte %d, or was changed there after its first use; restore it, or delete %s to accept it as it is",
				f.Name(), offset, path)
		}
	}
	scan := func() ([]byte, error) {
		sums, err := sumPages(f, info.Size(), hash)
		return flat.Append(nil, sums), err
	}
	use := func(block []byte) error {
		r := flat.NewReader(block)
		c.sums = flat.Exactly[uint32](r, int((c.size+pageSize-1)/pageSize))
		return r.Err()
	}
	return c, cachedFrom(0, key, scan, use)
}

// sumPages returns the checksum of each page. The bytes that it sums are the very ones
// that it hashes.
func sumPages(f *os.File, size int64, hash string) ([]uint32, error) {
	var s pageSummer
	content := io.TeeReader(bufio.NewReaderSize(io.NewSectionReader(f, 0, size), 1<<20), &s)
	if hash != "" {
		err := hub.Verify(content, size, hash)
		return s.sums, err
	}
	if _, err := io.Copy(io.Discard, content); err != nil {
		return nil, err
	}
	zeroPage := crc32.Checksum(make([]byte, pageSize), castagnoli)
	run := 0
	for i, sum := range s.sums {
		run++
		if sum != zeroPage {
			run = 0
		}
		if run == maxZeroPages {
			return nil, fmt.Errorf("it is damaged: from byte %d it holds a megabyte or more of zeros", int64(i+1-run)*pageSize)
		}
	}
	return s.sums, nil
}

// pageSummer is a writer that keeps a checksum for each page that passes.
type pageSummer struct {
	sums []uint32
	room int // what the last page still lacks
}

func (s *pageSummer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if s.room == 0 {
			s.sums = append(s.sums, 0)
			s.room = pageSize
		}
		n := min(len(rest), s.room)
		last := &s.sums[len(s.sums)-1]
		*last = crc32.Update(*last, castagnoli, rest[:n])
		s.room -= n
		rest = rest[n:]
	}
	return len(data), nil
}

// ReadAt implements io.ReaderAt.
func (c *checkedFile) ReadAt(dst []byte, offset int64) (n int, err error) {
	buffer := pageBuffer.Get().(*[pageSize]byte)
	defer pageBuffer.Put(buffer)
	for n < len(dst) {
		at := offset + int64(n)
		if at >= c.size {
			return n, io.EOF
		}
		start := at - at%pageSize
		page := buffer[:min(pageSize, c.size-start)]
		if err := c.readPage(page, start); err != nil {
			return n, err
		}
		n += copy(dst[n:], page[at-start:])
	}
	return n, nil
}

func (c *checkedFile) readPage(page []byte, start int64) error {
	sound := func(f *os.File) (bool, error) {
		_, err := f.ReadAt(page, start)
		if errors.Is(err, io.EOF) {
			return false, nil // the file has been cut short
		}
		return err == nil && crc32.Checksum(page, castagnoli) == c.sums[start/pageSize], err
	}
	ok, err := sound(c.file)
	if ok || err != nil {
		return err
	}
	// A repair puts a new file in the place of the one that is open, and a server that
	// is running should not need a restart for that.
	if repaired, err := os.Open(c.file.Name()); err == nil {
		defer repaired.Close()
		if ok, _ := sound(repaired); ok {
			return nil
		}
	}
	return c.damaged(start)
}
