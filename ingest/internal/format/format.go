// Package format recognises a file and reads it into blocks.
//
// Most formats are streamed, so their size does not show in memory. What must be held
// whole is held within the limits of memory.go.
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
	Name   string // without folders
	Folder string // the name of the folder that holds it, if known
	Data   io.ReaderAt
	Size   int64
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

const headSize = 8 << 10

// Names lists the formats.
var Names = []string{
	"text", "markdown", "code", "html", "csv", "tsv", "json", "jsonl", "pdf", "docx", "xlsx", "xls", "pptx", "odf", "epub",
	"ipynb", "ofx", "eml", "mbox", "whatsapp", "zip",
}

// zippedFormats are ZIP archives with a document inside.
var zippedFormats = []string{"docx", "xlsx", "pptx", "odf", "epub"}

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
	"xls":      "xls",
	"pptx":     "pptx pptm ppsx potx",
	"odf":      "odt ott ods odp",
	"epub":     "epub",
	"ipynb":    "ipynb",
	"ofx":      "ofx qfx qbo",
	"eml":      "eml mht mhtml",
	"mbox":     "mbox mbx",
	"zip":      "zip",
	"code": `go py js mjs cjs ts tsx jsx java kt scala c h cc cpp hpp cs rs rb php swift m sh bash zsh ps1 bat sql lua pl r jl
		ex exs erl hs ml clj dart zig s css scss vue svelte xml yaml yml toml ini cfg conf proto tf gradle cmake mk jsonc`,
	"unread": "doc ppt rtf pages numbers msg pst mobi",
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
	open    func() (io.ReadCloser, error) // gives the content of a file in an archive, which has no Data
	packing []packing
	head    []byte // unpacked
	charset charset.Charset
	mended  []byte // the text, if it had to be mended

	// A file inside another shares these with it.
	nesting  int
	unpacked *int64            // bytes so far
	people   map[string]string // names by their ids, in an export of Slack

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
	in := &Input{File: f, opts: opts, ctx: ctx, unpacked: new(int64)}
	return in, in.identify()
}

func (in *Input) identify() (err error) {
	if err := in.unwrap(); err != nil {
		return err
	}
	named := in.opts.Format
	if named == "" {
		named = byExtension[strings.ToLower(path.Ext(in.Name))]
	}
	in.Format, err = in.recognise(named)
	return err
}

const officeMagic = "\xd0\xcf\x11\xe0" // old Office files, and new ones with a password

func (in *Input) recognise(named string) (string, error) {
	zipped := slices.Contains(zippedFormats, named) || named == "zip"
	starts := func(magic string) bool { return bytes.HasPrefix(in.head, []byte(magic)) }
	switch {
	case starts("%PDF-") || named == "pdf":
		return "pdf", nil
	case in.opts.OCR && isPicture(in.head):
		return "picture", nil
	case (starts("PK\x03\x04") || starts("PK\x05\x06")) && (zipped || slices.Contains([]string{"csv", "text", "xls", ""}, named)):
		return in.zippedFormat(named)
	case starts(officeMagic) && (named == "xls" || named == "xlsx"):
		return "xls", nil
	case zipped && starts(officeMagic):
		return "", errors.New("it needs a password or is in the old binary format; save a copy without a password as " + strings.ToUpper(named))
	case zipped:
		return "", fmt.Errorf("it is truncated or is not in %s format", strings.ToUpper(named))
	case named == "unread":
		return "", doc.Skip("a format that is not read; save it as DOCX, PPTX, PDF, EML or text")
	case named == "xls" && charset.Binary(in.head, true):
		return "", errors.New("it is damaged, or is from before Excel 5; save it as XLSX")
	case named == "image" || named != "eml" && named != "mbox" && charset.Binary(in.head, named != ""):
		return "", doc.Skip("binary file")
	case in.opts.Format != "" && named != "xls":
		return named, nil
	}
	return in.textFormat(named), nil
}

var (
	htmlStart     = regexp.MustCompile(`(?is)^\s*(?:<\?xml.*?>\s*|<!--.*?-->\s*)*<(?:!doctype html|html|head|body)`)
	jsonStart     = regexp.MustCompile(`^\s*(?:\[\s*)?\{\s*"`)
	markdownStart = regexp.MustCompile(`^\s*(?:#{1,3} \S.*\n\n|---\n\w+:)`)
	notebookStart = regexp.MustCompile(`^\s*\{\s*"cells"\s*:\s*\[\s*\{[^}]*"(?:cell_type|attachments)"`)
)

// textFormat looks for what a text file's name does not tell: that it is a chat, an e-mail,
// or one of the things that banks save as .xls.
func (in *Input) textFormat(named string) string {
	head := in.headText()
	loose := named == "" || named == "text" && !strings.EqualFold(path.Ext(in.Name), ".log")
	switch {
	case (loose || named == "xls" || named == "code") && bytes.Contains(head, []byte(xmlSheetMark)) && bytes.HasPrefix(bytes.TrimSpace(head), []byte("<?xml")):
		return "xmlsheet"
	case named == "xls" && bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")):
		return "html"
	case (loose || named == "xls") && startsMail(head):
		return "eml"
	case named == "xls":
		return "csv"
	case loose && startsMbox(head):
		return "mbox"
	case loose && startsWhatsApp(head):
		return "whatsapp"
	case loose && ofxStart.Match(head):
		return "ofx"
	case (named == "" || named == "json") && notebookStart.Match(head):
		return "ipynb"
	case named != "":
		return named
	}
	return in.sniff(head)
}

// headText is the start of the file as text, good enough to tell its syntax.
func (in *Input) headText() []byte {
	c, _ := charset.Wide(in.head)
	head, _ := io.ReadAll(c.Decode(bytes.NewReader(in.head))) // it may end inside a letter
	return head
}

// sniff names the format of text whose name does not tell, such as stdin.
func (in *Input) sniff(head []byte) string {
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

// MayHoldParts reports whether the file can have others inside it.
func (in *Input) MayHoldParts() bool {
	return slices.Contains([]string{"zip", "eml", "mbox"}, in.Format)
}

// MayHoldScans reports whether OCR can change how the file is read.
func (in *Input) MayHoldScans() bool {
	return in.Format == "pdf" || in.Format == "picture" || in.MayHoldParts()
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
	binary := map[string]func() error{
		"pdf": in.pdf, "picture": in.picture, "docx": in.docx, "xlsx": in.xlsx, "xls": in.xls, "pptx": in.pptx, "odf": in.odf,
		"epub": in.epub, "zip": in.archive, "eml": in.mail, "mbox": in.mail,
	}
	if read, ok := binary[in.Format]; ok {
		return read()
	}
	if err := in.detectCharset(); err != nil {
		return err
	}
	return map[string]func() error{
		"text": in.prose, "code": in.code, "markdown": in.markdown, "html": in.html, "csv": in.csv, "tsv": in.csv, "json": in.json,
		"jsonl": in.json, "ipynb": in.notebook, "ofx": in.ofx, "whatsapp": in.whatsApp, "xmlsheet": in.xmlSheet,
	}[in.Format]()
}

var declaration = regexp.MustCompile(`(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)|CHARSET:(\d+)`)

// declaredEncoding returns the encoding that HTML, XML or OFX names at its start, or "".
func declaredEncoding(head []byte) string {
	switch m := declaration.FindSubmatch(head); {
	case m == nil:
		return ""
	case len(m[2]) > 0:
		return "cp" + string(m[2])
	default:
		return string(m[1])
	}
}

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
	if slices.Contains([]string{"html", "code", "ofx", "xmlsheet"}, in.Format) {
		declared = declaredEncoding(in.head)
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

var (
	errTooDeep       = fmt.Errorf("it is nested past the limit of %d levels", maxDepth)
	errTooManyValues = fmt.Errorf("a JSON value is past the limit of %d parts", maxValues)
)

// Size writes a number of bytes in the largest unit that keeps it whole.
func Size(n int64) string {
	unit := 0
	for ; unit < 3 && n >= 1024 && n%1024 == 0; unit++ {
		n /= 1024
	}
	return fmt.Sprintf("%d %s", n, []string{"bytes", "KiB", "MiB", "GiB"}[unit])
}
