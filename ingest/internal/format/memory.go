package format

import (
	"io"
	"slices"
)

// What costs memory is not a file's size but what a reader builds of it. These limits keep
// the reading of any one file under about half a gigabyte.
const (
	maxHeldFile = 128 << 20 // a compressed file that needs random access, such as a PDF in an archive
	maxWhole    = 64 << 20  // an HTML page, a JSON value, a line of JSON Lines, an e-mail, an XLS file
	maxLine     = 16 << 20  // of CSV, and a run of text in XML
	maxHeld     = 128 << 20 // the cells of a table in a document, or a workbook's strings and styles
	maxValues   = 1_500_000 // in one JSON value
	maxDepth    = 500       // of JSON, HTML and XML

	// MaxMemory is the most that Memory returns.
	MaxMemory = 400 << 20
)

// Memory estimates the most memory that reading the file takes, so that costly files can
// take turns.
func (in *Input) Memory() int64 {
	size := in.Size
	if len(in.packing) > 0 {
		size = in.opts.MaxUnpacked
	}
	factor := int64(60) // a tree, or a compressed format
	switch {
	case slices.Contains([]string{"text", "code"}, in.Format):
		return 1 << 20
	case slices.Contains([]string{"csv", "tsv", "markdown", "pdf", "picture"}, in.Format):
		factor = 10
	case in.Format == "zip":
		return MaxMemory // its files can be of any kind and size
	case slices.Contains(zippedFormats, in.Format):
		size = max(size, *in.unpacked)
	}
	return min(min(size, MaxMemory)*factor, MaxMemory)
}

// shared divides a limit for a file that lies deep in others, since those are held too.
func (in *Input) shared(limit int) int { return limit >> max(in.nesting-1, 0) }

// MayBeLarge reports whether the file could give very many chunks, and is cheap to read twice.
func (in *Input) MayBeLarge() bool {
	const small = 1 << 20
	switch {
	case in.Format == "pdf" || in.Format == "picture":
		return false
	case in.Format == "odf" || in.Format == "xls" || in.MayHoldParts(): // a few bytes can stand for many rows
		return true
	}
	return len(in.packing) > 0 || max(in.Size, *in.unpacked) > small
}

// holding counts what a reader keeps until the end of a table or a workbook.
type holding struct{ bytes int }

// cellCost is the memory of a cell or a row apart from its text.
const cellCost = 128

func (h *holding) add(bytes int, what string) error {
	if h.bytes += bytes; h.bytes > maxHeld {
		return tooLarge("the memory for "+what, maxHeld)
	}
	return nil
}

// jsonMeter ends a stream of JSON once the value being decoded has too many bytes or parts.
type jsonMeter struct {
	r             io.Reader
	bytes, values int
	counter       valueCounter
}

// next starts the count for another value.
func (m *jsonMeter) next() {
	m.bytes = 0
	m.values = 0
}

func (m *jsonMeter) Read(p []byte) (int, error) {
	n, err := m.r.Read(p[:min(len(p), 1<<20)])
	m.bytes += n
	m.values += m.counter.count(p[:n])
	switch {
	case m.bytes > maxWhole:
		return 0, tooLarge("a JSON value", maxWhole)
	case m.values > maxValues:
		return 0, errTooManyValues
	}
	return n, err
}

// valueCounter weighs JSON by the values that decoding it makes.
type valueCounter struct{ inString, escaped bool }

func (c *valueCounter) count(text []byte) (values int) {
	const objectWeight = 6 // a map takes that much more memory than a number
	for _, b := range text {
		switch {
		case c.escaped:
			c.escaped = false
		case b == '"':
			c.inString = !c.inString
		case c.inString:
			c.escaped = b == '\\'
		case b == ',' || b == '[':
			values++
		case b == '{':
			values += objectWeight
		}
	}
	return values
}
