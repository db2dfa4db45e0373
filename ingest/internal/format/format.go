// Package format recognises a file and reads it into blocks.
//
// Text, Markdown, code, CSV, JSON Lines and JSON arrays are streamed, so their
// size does not show in memory. The other formats are held whole, within limits.
package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/memstone/memstone/ingest/internal/charset"
	"github.com/memstone/memstone/ingest/internal/doc"
)

// File is a document's name and content.
type File struct {
	Name string // without folders
	Data io.ReaderAt
	Size int64
}

// Options are the user's choices.
type Options struct {
	Format       string // one of Names, or empty to go by name and content
	Encoding     string // or empty to detect it
	MaxUnpacked  int64  // or 0 for the default, which depends on the file
	PDF          PDFReader
	OCR          bool
	OCRLanguages string
}

// Limits that do not depend on the options.
const (
	maxWhole = 64 << 20 // an HTML page, a JSON object, a line of JSON Lines or CSV
	maxDepth = 500      // of JSON, HTML and XML
	headSize = 8 << 10
)

// Names lists the formats.
var Names = []string{"text", "markdown", "code", "html", "csv", "tsv", "json", "jsonl", "pdf", "docx", "xlsx"}

var byExtension = invert(map[string]string{
	"text":     "txt text log rst adoc org tex srt vtt",
	"markdown": "md markdown mdown mkd mdx mdc qmd rmd",
	"html":     "html htm xhtml",
	"csv":      "csv",
	"tsv":      "tsv tab",
	"json":     "json",
	"jsonl":    "jsonl ndjson",
	"pdf":      "pdf",
	"docx":     "docx docm dotx",
	"xlsx":     "xlsx xlsm xltx",
	"code": `go py js mjs cjs ts tsx jsx java kt scala c h cc cpp hpp cs rs rb php swift m sh bash zsh ps1 bat sql lua pl r jl
		ex exs erl hs ml clj dart zig s css scss vue svelte xml yaml yml toml ini cfg conf proto tf gradle cmake mk jsonc`,
	"unread": "doc xls ppt pptx odt ods odp rtf epub pages numbers",
	"image":  "svg eps",
})

func invert(extensions map[string]string) map[string]string {
	formats := map[string]string{}
	for format, list := range extensions {
		for extension := range strings.FieldsSeq(list) {
			formats["."+extension] = format
		}
	}
	return formats
}

// Input is a file whose format is known.
type Input struct {
	File
	Format string

	opts    Options
	packing []packing
	head    []byte // unpacked
	charset charset.Charset
	mended  []byte // the text, if it had to be mended

	ctx context.Context // of Read
	w   *doc.Writer
}

// Open recognises a file by its name and its first bytes. The error is a
// doc.Skip for a file that is not a document.
func Open(ctx context.Context, f File, opts Options) (*Input, error) {
	if opts.MaxUnpacked == 0 {
		// Real files shrink a hundredfold at most; one that does more is a bomb.
		opts.MaxUnpacked = min(max(200*f.Size>>20, 32), 512) << 20
	}
	in := &Input{File: f, opts: opts, ctx: ctx}
	if err := in.unwrap(); err != nil {
		return nil, err
	}
	named := opts.Format
	if named == "" {
		named = byExtension[strings.ToLower(path.Ext(in.Name))]
	}
	var err error
	in.Format, err = in.recognise(named)
	return in, err
}

const officeMagic = "\xd0\xcf\x11\xe0" // old Office files, and new ones with a password

func (in *Input) recognise(named string) (string, error) {
	office := named == "docx" || named == "xlsx"
	starts := func(magic string) bool { return bytes.HasPrefix(in.head, []byte(magic)) }
	switch {
	case starts("%PDF-") || named == "pdf":
		return "pdf", nil
	case in.opts.OCR && isPicture(in.head):
		return "picture", nil
	case starts("PK\x03\x04") && (office || slices.Contains([]string{"csv", "text", ""}, named)):
		return in.officeFormat(named)
	case office && starts(officeMagic):
		return "", errors.New("it needs a password or is in the old binary format; save a copy without a password as " + strings.ToUpper(named))
	case office:
		return "", fmt.Errorf("it is truncated or is not in %s format", strings.ToUpper(named))
	case named == "unread":
		return "", doc.Skip("a format that is not read; save it as DOCX, XLSX, PDF or text")
	case named == "image" || charset.Binary(in.head, named != ""):
		return "", doc.Skip("binary file")
	case named != "":
		return named, nil
	}
	return in.sniff(), nil
}

var (
	htmlStart     = regexp.MustCompile(`(?is)^\s*(?:<\?xml.*?>\s*|<!--.*?-->\s*)*<(?:!doctype html|html|head|body)`)
	jsonStart     = regexp.MustCompile(`^\s*(?:\[\s*)?\{\s*"`)
	markdownStart = regexp.MustCompile(`^\s*(?:#{1,3} \S.*\n\n|---\n\w+:)`)
)

// headText is the start of the file as text, good enough to tell its syntax.
func (in *Input) headText() []byte {
	c, _ := charset.Wide(in.head)
	head, _ := io.ReadAll(c.Decode(bytes.NewReader(in.head))) // it may end inside a letter
	return head
}

// sniff names the format of text whose name does not tell, such as stdin.
func (in *Input) sniff() string {
	head := in.headText()
	switch {
	case htmlStart.Match(head):
		return "html"
	case jsonStart.Match(head):
		return "json"
	case markdownStart.Match(head):
		return "markdown"
	case path.Ext(in.Name) == "" && looksTabular(string(head)):
		return "csv"
	}
	return "text"
}

// MayHoldScans reports whether OCR can change how the file is read.
func (in *Input) MayHoldScans() bool {
	return slices.Contains([]string{"pdf", "picture", "zip", "eml", "mbox"}, in.Format)
}

// Read writes the document to w.
func (in *Input) Read(w *doc.Writer) (err error) {
	defer func() {
		if p := recover(); p != nil { // in a parser that is not ours; the other files go on
			err = fmt.Errorf("the %s reader could not cope with it: %v", in.Format, p)
		}
	}()
	in.w = w
	w.DateIn(in.Name, doc.FileName)
	switch in.Format {
	case "pdf":
		return in.pdf()
	case "picture":
		return in.picture()
	case "docx":
		return in.docx()
	case "xlsx":
		return in.xlsx()
	}
	if err := in.detectCharset(); err != nil {
		return err
	}
	switch in.Format {
	case "markdown":
		return in.markdown()
	case "html":
		return in.html()
	case "csv", "tsv":
		return in.csv()
	case "json", "jsonl":
		return in.json()
	case "code":
		return in.plain(doc.Code)
	}
	return in.plain(doc.Prose)
}

var declaration = regexp.MustCompile(`(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)`)

func (in *Input) detectCharset() (err error) {
	var wide bool
	if in.charset, wide = charset.Wide(in.head); wide {
		return nil
	}
	if in.opts.Encoding != "" {
		in.charset, err = charset.Named(in.opts.Encoding)
		return err
	}
	var declared string
	if m := declaration.FindSubmatch(in.head); m != nil && (in.Format == "html" || in.Format == "code") {
		declared = string(m[1])
	}
	err = in.raw(func(r io.Reader) (err error) {
		in.charset, err = charset.Detect(r, declared)
		return err
	})
	if in.charset.Unsure {
		in.w.Warn("the encoding is unclear, and is read as %s; if letters come out wrong, name it with Options.Encoding", in.charset.Name)
	} else if in.charset.Guessed {
		in.w.Note("the encoding is read as %s; if that is wrong, give Options.Encoding", in.charset.Name)
	}
	if n := in.charset.Stray; n > 0 {
		in.w.Warn("the file is UTF-8 but for %s, read as windows-1252: it mixes encodings or is truncated", doc.Count(n, "byte"))
	}
	return err
}

// decoded calls read with the text from its start.
func (in *Input) decoded(read func(io.Reader) error) error {
	if in.mended != nil {
		return read(bytes.NewReader(in.mended))
	}
	return in.raw(func(r io.Reader) error { return read(in.charset.Decode(r)) })
}

func tooLarge(what string, limit int64) error {
	return fmt.Errorf("%s is past the limit of %s", what, Size(limit))
}

var errTooDeep = fmt.Errorf("it is nested past the limit of %d levels", maxDepth)

// Size writes a number of bytes in the largest unit that keeps it whole.
func Size(n int64) string {
	unit := 0
	for ; unit < 3 && n >= 1024 && n%1024 == 0; unit++ {
		n /= 1024
	}
	return fmt.Sprintf("%d %s", n, []string{"bytes", "KiB", "MiB", "GiB"}[unit])
}
