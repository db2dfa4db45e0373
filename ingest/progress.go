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

// fileMeter estimates how much of a file is done by the text that has come of it.
// That text can be longer than its source, so the count never passes the reader.
type fileMeter struct {
	*meter
	data                   io.ReaderAt
	size, reached, counted int64
}

func (m *meter) file(size int64) *fileMeter { return &fileMeter{meter: m, size: size} }

func (f *fileMeter) track(data io.ReaderAt) io.ReaderAt {
	f.data = data
	return f
}

func (f *fileMeter) ReadAt(p []byte, offset int64) (int, error) {
	f.reached = min(offset+int64(len(p)), f.size)
	return f.data.ReadAt(p, offset)
}

func (f *fileMeter) chunk(text string) {
	step := max(0, min(int64(len(text)), f.reached-f.counted, f.size*19/20-f.counted))
	f.counted += step
	f.update(func(p *Progress) { p.Bytes, p.Chunks = p.Bytes+step, p.Chunks+1 })
}

func (f *fileMeter) finish() {
	f.update(func(p *Progress) { p.Bytes, p.Files = p.Bytes+f.size-f.counted, p.Files+1 })
}
