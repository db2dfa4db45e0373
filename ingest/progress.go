package ingest

import (
	"io"
	"sync"
)

// Progress is how far a run has come. Files that are skipped by name do not count.
type Progress struct {
	Files, TotalFiles int
	Bytes, TotalBytes int64
	Chunks            int // read so far
}

type meter struct {
	mu   *sync.Mutex
	tell func(Progress)
	now  Progress
}

func (m *meter) update(change func(*Progress)) {
	if m.tell == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.now)
	m.tell(m.now)
}

func (m *meter) begin(files int, bytes int64) {
	if files > 0 {
		m.update(func(p *Progress) { *p = Progress{TotalFiles: files, TotalBytes: bytes} })
	}
}

// fileMeter counts a file's bytes as done when chunks come of them. Readers make
// several passes, but only the last yields chunks.
type fileMeter struct {
	*meter
	data                  io.ReaderAt
	size, offset, counted int64
}

func (m *meter) file(size int64) *fileMeter { return &fileMeter{meter: m, size: size} }

func (f *fileMeter) track(data io.ReaderAt) io.ReaderAt {
	f.data = data
	return f
}

func (f *fileMeter) ReadAt(p []byte, offset int64) (int, error) {
	f.offset = offset
	return f.data.ReadAt(p, offset)
}

// bytesPerChunk holds back the count for a file that was read whole.
const bytesPerChunk = 2 << 10

func (f *fileMeter) chunk() {
	step := max(0, min(f.offset-f.counted, f.size-f.counted, bytesPerChunk))
	f.counted += step
	f.update(func(p *Progress) { p.Bytes, p.Chunks = p.Bytes+step, p.Chunks+1 })
}

func (f *fileMeter) finish() {
	f.update(func(p *Progress) { p.Bytes, p.Files = p.Bytes+f.size-f.counted, p.Files+1 })
}
