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
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/memstone/memstone/ingest"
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
	memoryPages = 1 << 14 // of 64 KiB: 1 GiB
	maxPages    = 50_000
	maxText     = 128 << 20
	pageTimeout = time.Minute
	parallel    = 2
)

// Reader is an ingest.PDFReader. It starts PDFium on first use.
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
	r.life.RLock()
	defer r.life.RUnlock()
	switch {
	case r.closed:
		return ingest.PDF{}, errors.New("the PDF reader is closed")
	case !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")):
		return ingest.PDF{}, errors.New("it is not a PDF file, or is truncated")
	case truncated(data):
		// PDFium would salvage the first pages without a word of the rest.
		return ingest.PDF{}, errors.New("it is truncated: the PDF has no end marker")
	}
	if r.once.Do(r.start); r.err != nil {
		return ingest.PDF{}, fmt.Errorf("starting PDFium: %w", r.err)
	}
	sandbox, err := r.pool.GetInstanceWithContext(ctx)
	if err != nil {
		return ingest.PDF{}, cmp.Or(ctx.Err(), err)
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
	pdf, err := r.read(sandbox, data, watchdog)
	if !spare() {
		<-killed
		return ingest.PDF{}, context.Cause(ctx)
	}
	_ = sandbox.Close() // the text is out, and the sandbox is discarded either way
	return pdf, err
}

// truncated looks for objects after the last end marker: a file that was saved in
// steps has several.
func truncated(data []byte) bool {
	end := bytes.LastIndex(data, []byte("%%EOF"))
	return end < 0 || bytes.Contains(data[end:], []byte(" obj"))
}

func (r *Reader) read(sandbox pdfium.Pdfium, data []byte, watchdog *time.Timer) (ingest.PDF, error) {
	var pdf ingest.PDF
	opened, err := sandbox.OpenDocument(&requests.OpenDocument{File: &data})
	for i := 0; errors.Is(err, pdferrors.ErrPassword) && i < len(r.options.Passwords); i++ {
		opened, err = sandbox.OpenDocument(&requests.OpenDocument{File: &data, Password: &r.options.Passwords[i]})
	}
	if err != nil {
		return pdf, r.explain(err)
	}
	file := opened.Document
	count, err := sandbox.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file})
	if err != nil {
		return pdf, r.explain(err)
	}
	if count.PageCount > maxPages {
		return pdf, fmt.Errorf("it is past the limit of %d pages", maxPages)
	}
	if created, err := sandbox.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: file, Tag: "CreationDate"}); err == nil {
		pdf.Created = parseDate(created.Value)
	}
	size := 0
	for i := range count.PageCount {
		watchdog.Reset(pageTimeout)
		page, err := sandbox.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: file, Index: i}}})
		if err != nil {
			return pdf, fmt.Errorf("page %d: %w", i+1, r.explain(err))
		}
		if size += len(page.Text); size > maxText {
			return pdf, fmt.Errorf("its text is past the limit of %d MiB", maxText>>20)
		}
		pdf.Pages = append(pdf.Pages, page.Text)
	}
	mend(pdf.Pages)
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
