package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/charset"
	"github.com/memstone/memstone/ingest/internal/format"
	"github.com/memstone/memstone/ingest/internal/walk"
	"github.com/memstone/memstone/internal/fault"
)

// Options adjust a run. The zero value reads every format but PDF.
type Options struct {
	// Source is engine.SourceExternal if empty.
	Source engine.Source
	// Tags and Meta are put on every chunk. Meta wins over a document's own.
	Tags []string
	Meta map[string]engine.Value

	// Include, if not empty, admits only the files that match a pattern. Exclude
	// leaves out those that do. A pattern is a glob with ** and {a,b}, matched from
	// the root; one without a slash matches a name at any depth.
	Include, Exclude []string
	// Hidden reads names that start with a dot. Key files are never read.
	Hidden bool
	// NoIgnore reads what .gitignore files leave out.
	NoIgnore bool
	// FollowLinks follows symbolic links inside folders, wherever they lead.
	FollowLinks bool
	// Prune erases the documents under the given roots whose files are gone. It
	// refuses a root that is missing or empty, as an unmounted drive's is.
	Prune bool

	// Format overrides detection: text, markdown, code, html, csv, tsv, json,
	// jsonl, pdf, docx, xlsx, xls, pptx, odf, epub, ipynb, ofx, eml, mbox, whatsapp or zip.
	Format string
	// Encoding overrides detection in files without a BOM, as in "koi8-r".
	Encoding string
	// DateOrder reads 03/04/2024 where the file does not show which is the month.
	// Without it such a date is left unread, with a warning.
	DateOrder DateOrder
	// Decimal is '.' or ',', and reads 1,234 where the file does not show its
	// decimal mark.
	Decimal rune
	// NoHeader reads the first row of CSV, TSV and XLSX tables as data. A table of
	// words alone does not show whether it has a header.
	NoHeader bool
	// PDF reads PDF files, which fail without it. Package ingest/pdf has one.
	PDF PDFReader
	// OCR reads the scanned pages of PDFs, and PNG, JPEG and TIFF files, with the
	// program tesseract, which must be on the PATH.
	OCR bool
	// OCRLanguages are Tesseract's, as in "eng+deu". If empty, they are English and,
	// where it is installed, Russian.
	OCRLanguages string

	// ChunkTokens is the most that a chunk of prose holds; 256 if zero. Smaller
	// chunks match more sharply, and larger ones carry more context. The model's
	// window always caps it.
	ChunkTokens int
	// MaxFileSize is in bytes; 256 MiB if zero.
	MaxFileSize int64
	// MaxUnpacked limits what a compressed file or an archive unpacks to. If zero
	// it is 200 times the file's size, but at least 32 MiB and at most 512 MiB.
	MaxUnpacked int64
	// MaxIndexed limits the bytes that one document adds to its scope's indexes, vectors
	// aside. If zero it is 160 MiB, which is about 600,000 rows of four columns.
	MaxIndexed int64

	// DryRun, if set, is given each chunk, and nothing is embedded or changed.
	// The results say what a real run would do.
	DryRun func(id string, chunk engine.Entry)
	// OnResult is told of each file, in order. No two of the callbacks run at once.
	OnResult func(Result)
	// OnProgress is told how far the run has come, many times a second.
	OnProgress func(Progress)
}

// DateOrder is the order of day and month.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

const (
	defaultChunkTokens = 256
	minChunkTokens     = 16
	defaultMaxFileSize = 256 << 20
	defaultMaxIndexed  = 160 << 20
)

var languageList = regexp.MustCompile(`^\w+(?:\+\w+)*$`)

var dateOrders = map[DateOrder]cell.Order{"": 0, DayFirst: cell.DayFirst, MonthFirst: cell.MonthFirst}

// Validate reports what a run would refuse in the options, without a store.
func (o Options) Validate() error {
	_, knownOrder := dateOrders[o.DateOrder]
	switch {
	case o.Format != "" && !slices.Contains(format.Names, o.Format):
		return fault.Invalid("unknown format %q; use one of %s", o.Format, strings.Join(format.Names, ", "))
	case !knownOrder:
		return fault.Invalid("unknown date order %q; use dmy or mdy", o.DateOrder)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fault.Invalid("%q is not a decimal mark; use a point or a comma", o.Decimal)
	case o.ChunkTokens != 0 && o.ChunkTokens < minChunkTokens:
		return fault.Invalid("chunks of %d tokens are too small; the least is %d", o.ChunkTokens, minChunkTokens)
	case o.OCRLanguages != "" && !languageList.MatchString(o.OCRLanguages):
		return fault.Invalid("%q is not a list of languages for OCR; write it as eng+rus", o.OCRLanguages)
	case o.MaxFileSize < 0 || o.MaxUnpacked < 0 || o.MaxIndexed < 0:
		return fault.Invalid("a limit of size cannot be negative")
	}
	err := o.rules().Check()
	if o.Encoding != "" && err == nil {
		_, err = charset.Named(o.Encoding)
	}
	if err != nil {
		return fault.Invalid("%w", err)
	}
	return engine.Entry{Text: "-", Kind: engine.KindChunk, Source: o.Source, Tags: o.Tags, Meta: o.Meta}.Validate()
}

func (o Options) withDefaults() Options {
	o.Source = cmp.Or(o.Source, engine.SourceExternal)
	o.ChunkTokens = cmp.Or(o.ChunkTokens, defaultChunkTokens)
	o.MaxFileSize = min(cmp.Or(o.MaxFileSize, defaultMaxFileSize), 1<<62)
	o.MaxIndexed = cmp.Or(o.MaxIndexed, defaultMaxIndexed)
	return o
}

func (o Options) rules() walk.Rules {
	return walk.Rules{
		Include: o.Include, Exclude: o.Exclude, Hidden: o.Hidden, NoIgnore: o.NoIgnore, FollowLinks: o.FollowLinks,
	}
}

func (o Options) reading() format.Options {
	return format.Options{
		Format: o.Format, Encoding: o.Encoding, MaxUnpacked: o.MaxUnpacked,
		PDF: adaptPDF(o.PDF), OCR: o.OCR, OCRLanguages: o.OCRLanguages,
	}
}
