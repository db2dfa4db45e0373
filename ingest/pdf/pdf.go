// Package pdf reads PDF files for package ingest, with PDFium compiled to
// WebAssembly. It adds about 10 MB to a program, so it is linked only by choice:
//
//	reader := pdf.New(pdf.Options{})
//	defer reader.Close()
//	ingest.Paths(ctx, scope, paths, ingest.Options{PDF: reader})
//
// PDFium runs in a sandbox with no files, no network and bounded memory.
package pdf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/memstone/memstone/ingest"
	"github.com/memstone/memstone/ingest/internal/layout"
)

// ErrPassword is a PDF that none of Options.Passwords opens.
var ErrPassword = errors.New("it needs a password")

// Options configure a Reader.
type Options struct {
	// Passwords are tried in turn on a locked file.
	Passwords []string
	// CacheDir keeps PDFium's compiled code, which saves seconds at each start. If
	// empty it is memstone/pdfium in the user's cache directory. No document's
	// content goes there, and a folder that cannot be written is done without.
	CacheDir string
}

// The limits for one file.
const (
	memoryPages = 1 << 12 // of 64 KiB: 256 MiB, which takes twice that while it grows
	maxPages    = 50_000
	maxText     = 64 << 20
	pageTimeout = time.Minute
	parallel    = 2

	// A word's place takes many times the memory of its letters. Past these limits a
	// page is read in the order of drawing.
	maxWords       = 500_000
	maxPageLetters = 100_000

	// copyUpTo is the size up to which a file is copied into the sandbox. A larger one
	// is read from outside it.
	copyUpTo = 16 << 20

	scanDPI       = 300
	maxScanPixels = 40_000_000
)

// Reader is an ingest.PDFRenderer. It starts PDFium on first use.
type Reader struct {
	options Options
	life    sync.RWMutex // held for reading while a file is open
	closed  bool

	once  sync.Once
	pool  pdfium.Pool
	cache wazero.CompilationCache
	err   error
}

// New returns a Reader, to be closed after use.
func New(o Options) *Reader { return &Reader{options: o} }

// Close waits for the files being read, and frees PDFium.
func (r *Reader) Close() (err error) {
	r.life.Lock()
	defer r.life.Unlock()
	if r.pool != nil && !r.closed {
		err = r.pool.Close()
		r.dropCache()
	}
	r.closed = true
	return err
}

func (r *Reader) dropCache() {
	if r.cache != nil {
		_ = r.cache.Close(context.Background()) // frees memory only
		r.cache = nil
	}
}

func (r *Reader) start() {
	dir := r.options.CacheDir
	if base, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(base, "memstone", "pdfium")
	}
	if dir != "" {
		r.cache, _ = wazero.NewCompilationCacheWithDir(dir)
	}
	if r.pool, r.err = r.compile(); r.err != nil && r.cache != nil { // it may be damaged or read-only
		r.dropCache()
		r.pool, r.err = r.compile()
	}
}

func (r *Reader) compile() (pdfium.Pool, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(memoryPages).WithCloseOnContextDone(true)
	if r.cache != nil {
		config = config.WithCompilationCache(r.cache)
	}
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: parallel, RuntimeConfig: config,
		// The defaults would mount the whole disk, and write to this process's stdout.
		FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
}

// ReadPDF implements ingest.PDFReader. Each file gets a fresh sandbox.
func (r *Reader) ReadPDF(ctx context.Context, data []byte) (ingest.PDF, error) {
	var pdf ingest.PDF
	err := r.open(ctx, data, func(f file) (err error) {
		pdf, err = r.read(f)
		return err
	})
	if err != nil {
		return ingest.PDF{}, err
	}
	return pdf, nil
}

// RenderPDF implements ingest.PDFRenderer.
func (r *Reader) RenderPDF(ctx context.Context, data []byte, pages []int, use func(page int, picture image.Image) error) error {
	return r.open(ctx, data, func(f file) error {
		for _, i := range pages {
			f.watchdog.Reset(pageTimeout)
			picture, err := f.render(i)
			if err != nil {
				return fmt.Errorf("page %d: %w", i+1, r.explain(err))
			}
			f.watchdog.Stop()
			if err := use(i, picture); err != nil {
				return err
			}
		}
		return nil
	})
}

// file is a document that is open in a sandbox.
type file struct {
	sandbox  pdfium.Pdfium
	document references.FPDF_DOCUMENT
	watchdog *time.Timer // ends the sandbox when it fires
}

func (f file) page(i int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: f.document, Index: i}}
}

// render returns a copy of the picture, since the sandbox's memory may go at any time.
func (f file) render(i int) (image.Image, error) {
	size, err := f.sandbox.GetPageSize(&requests.GetPageSize{Page: f.page(i)})
	if err != nil {
		return nil, err
	}
	const pointsPerInch = 72
	dpi := min(scanDPI, pointsPerInch*math.Sqrt(maxScanPixels/max(size.Width*size.Height, 1)))
	drawn, err := f.sandbox.RenderPageInDPI(&requests.RenderPageInDPI{Page: f.page(i), DPI: max(int(dpi), 1), ImageFormat: requests.RenderImageFormatGrayscale})
	if err != nil {
		return nil, err
	}
	defer drawn.Cleanup()
	picture := image.NewGray(drawn.Result.RenderedImage.Bounds())
	draw.Draw(picture, picture.Rect, drawn.Result.RenderedImage, picture.Rect.Min, draw.Src)
	return picture, nil
}

func (r *Reader) open(ctx context.Context, data []byte, use func(file) error) error {
	r.life.RLock()
	defer r.life.RUnlock()
	switch {
	case r.closed:
		return errors.New("the PDF reader is closed")
	case !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")):
		return errors.New("it is not a PDF file, or is truncated")
	case truncated(data):
		// PDFium would salvage the first pages without a word of the rest.
		return errors.New("it is truncated: the PDF has no end marker")
	}
	if r.once.Do(r.start); r.err != nil {
		return fmt.Errorf("starting PDFium: %w", r.err)
	}
	sandbox, err := r.pool.GetInstanceWithContext(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(pageTimeout, func() { cancel(fmt.Errorf("a page is past the limit of %v to read", pageTimeout)) })
	defer watchdog.Stop()
	killed := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(killed)
		_ = sandbox.Kill() // the call in flight reports it
	})
	document, err := r.unlock(sandbox, data)
	if err == nil {
		err = use(file{sandbox, document, watchdog})
	}
	if !spare() {
		<-killed
		return context.Cause(ctx)
	}
	_ = sandbox.Close() // the text is out, and the sandbox is discarded either way
	return err
}

// truncated looks for objects after the last end marker: a file that was saved in
// steps has several.
func truncated(data []byte) bool {
	end := bytes.LastIndex(data, []byte("%%EOF"))
	return end < 0 || bytes.Contains(data[end:], []byte(" obj"))
}

// unlock opens a document, with each password in turn if it needs one.
func (r *Reader) unlock(sandbox pdfium.Pdfium, data []byte) (references.FPDF_DOCUMENT, error) {
	request := requests.OpenDocument{File: &data}
	if len(data) > copyUpTo {
		request = requests.OpenDocument{FileReader: bytes.NewReader(data), FileReaderSize: int64(len(data))}
	}
	opened, err := sandbox.OpenDocument(&request)
	for i := 0; errors.Is(err, pdferrors.ErrPassword) && i < len(r.options.Passwords); i++ {
		request.Password = &r.options.Passwords[i]
		opened, err = sandbox.OpenDocument(&request)
	}
	if err != nil {
		return "", r.explain(err)
	}
	return opened.Document, nil
}

func (r *Reader) read(f file) (ingest.PDF, error) {
	var pdf ingest.PDF
	count, err := f.sandbox.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: f.document})
	if err != nil {
		return pdf, r.explain(err)
	}
	if count.PageCount > maxPages {
		return pdf, fmt.Errorf("it is past the limit of %d pages", maxPages)
	}
	if created, err := f.sandbox.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: f.document, Tag: "CreationDate"}); err == nil {
		pdf.Created = parseDate(created.Value)
	}
	size, placed := 0, 0
	for i := range count.PageCount {
		f.watchdog.Reset(pageTimeout)
		maxLetters := maxPageLetters
		if placed > maxWords {
			maxLetters = 0
		}
		text, words, err := readPage(f.sandbox, f.page(i), maxLetters)
		if err != nil {
			return pdf, fmt.Errorf("page %d: %w", i+1, r.explain(err))
		}
		if size += len(text); size > maxText {
			return pdf, fmt.Errorf("its text is past the limit of %d MiB", maxText>>20)
		}
		placed += len(words)
		pdf.Pages = append(pdf.Pages, text)
		pdf.Words = append(pdf.Words, words)
	}
	layout.Mend(pdf.Pages)
	return pdf, nil
}

func (r *Reader) explain(err error) error {
	switch {
	case errors.Is(err, pdferrors.ErrPassword) && len(r.options.Passwords) == 0:
		return fmt.Errorf("%w; give it with Options.Passwords", ErrPassword)
	case errors.Is(err, pdferrors.ErrPassword):
		return fmt.Errorf("%w, and none of those given opens it", ErrPassword)
	case errors.Is(err, pdferrors.ErrSecurity):
		return errors.New("it is encrypted in a way that a password cannot open; save an unprotected copy")
	}
	return fmt.Errorf("the PDF is damaged or truncated, or needs more than %d MiB of memory (PDFium: %.100s)", memoryPages/16, err.Error())
}
