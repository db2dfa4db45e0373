package format

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/richardlehane/mscfb"

	"github.com/memstone/memstone/ingest/internal/charset"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

// An XLS file is a stream of BIFF records inside a compound file. Go's libraries for it are
// under the GPL or print to stdout, so the records that hold values are read here.
const (
	biffFormula     = 0x0006
	biffEOF         = 0x000A
	biffDateMode    = 0x0022
	biffFilePass    = 0x002F
	biffContinue    = 0x003C
	biffCodePage    = 0x0042
	biffBoundSheet  = 0x0085
	biffMulRK       = 0x00BD
	biffRichLabel   = 0x00D6
	biffXF          = 0x00E0
	biffSST         = 0x00FC
	biffLabelSST    = 0x00FD
	biffNumber      = 0x0203
	biffLabel       = 0x0204
	biffBoolOrError = 0x0205
	biffString      = 0x0207
	biffRK          = 0x027E
	biffFormat      = 0x041E
	biffBOF         = 0x0809

	biff8 = 0x0600 // Excel 97 and later; before it, text is in a code page
)

var errXLSPassword = errors.New("it needs a password; save a copy without one")

func (in *Input) xls() error {
	if in.Size > maxWhole {
		return tooLarge("an XLS file", maxWhole)
	}
	data, err := in.whole()
	if err != nil {
		return err
	}
	stream, err := workbookStream(data)
	if err != nil {
		return err
	}
	return readBIFF(in.w, stream, in.opts)
}

func workbookStream(data []byte) ([]byte, error) {
	file, err := mscfb.New(bytes.NewReader(data))
	if err != nil {
		return nil, damaged("XLS", err)
	}
	for _, f := range file.File {
		switch {
		case f.Name == "EncryptedPackage":
			return nil, errXLSPassword
		case f.Name != "Workbook" && f.Name != "Book" || len(f.Path) > 0:
		case f.Size > int64(len(data)) || f.Size < 0:
			return nil, damaged("XLS", io.ErrUnexpectedEOF)
		default:
			stream := make([]byte, f.Size)
			if _, err := io.ReadFull(f, stream); err != nil {
				return nil, damaged("XLS", err)
			}
			return stream, nil
		}
	}
	return nil, errors.New("it is an old Office file with no workbook in it")
}

// biffRecord is a record with those that continue it. Reading past its end gives zeros.
type biffRecord struct {
	kind  uint16
	data  []byte
	more  [][]byte
	short bool
}

// nextRecord takes the first record off stream.
func nextRecord(stream []byte) (r biffRecord, rest []byte, err error) {
	for first := true; first || len(stream) >= 4 && binary.LittleEndian.Uint16(stream) == biffContinue; first = false {
		if len(stream) < 4 || len(stream) < 4+int(binary.LittleEndian.Uint16(stream[2:])) {
			return r, nil, damaged("XLS", io.ErrUnexpectedEOF)
		}
		end := 4 + int(binary.LittleEndian.Uint16(stream[2:]))
		if first {
			r = biffRecord{kind: binary.LittleEndian.Uint16(stream), data: stream[4:end]}
		} else if end > 4 {
			r.more = append(r.more, stream[4:end])
		}
		stream = stream[end:]
	}
	return r, stream, nil
}

// continues moves on to the next piece if this one is used up, and reports whether it did.
func (r *biffRecord) continues() bool {
	if len(r.data) > 0 || len(r.more) == 0 {
		return false
	}
	r.data, r.more = r.more[0], r.more[1:]
	return true
}

// uint reads a little-endian number of the given bytes.
func (r *biffRecord) uint(size int) (n uint64) {
	for i := range size {
		if r.continues(); len(r.data) == 0 {
			r.short = true
			break
		}
		n |= uint64(r.data[0]) << (8 * i)
		r.data = r.data[1:]
	}
	return n
}

func (r *biffRecord) skip(size uint64) {
	for ; size > 0 && !r.short; size-- {
		r.uint(1)
	}
}

// oldWorkbook is an XLS file's shared parts.
type oldWorkbook struct {
	workbook
	w       *doc.Writer
	version uint64
	charset charset.Charset
	room    int64 // for text, since one shared string can be used any number of times
}

// text reads a string whose length takes lengthSize bytes.
func (b *oldWorkbook) text(r *biffRecord, lengthSize int) string {
	const wide, phonetic, rich = 1, 4, 8
	length := r.uint(lengthSize)
	if b.version < biff8 {
		raw := r.data[:min(length, uint64(len(r.data)))]
		decoded, _ := io.ReadAll(b.charset.Decode(bytes.NewReader(raw))) // reading from memory does not fail
		return string(decoded)
	}
	flags := r.uint(1)
	var extra uint64
	if flags&rich != 0 {
		extra += 4 * r.uint(2)
	}
	if flags&phonetic != 0 {
		extra += r.uint(4)
	}
	var units []uint16
	for ; length > 0 && !r.short; length-- {
		if r.continues() { // each piece says anew how wide its letters are
			flags = r.uint(1)
		}
		units = append(units, uint16(r.uint(1+int(flags&wide))))
	}
	r.skip(extra)
	return string(utf16.Decode(units))
}

func readBIFF(w *doc.Writer, stream []byte, opts Options) error {
	b := oldWorkbook{w: w, room: opts.MaxUnpacked}
	b.charset, _ = charset.Named(opts.Encoding) // without one, the workbook names its own
	sheets, err := b.readShared(stream)
	if err != nil {
		return err
	}
	end := uint64(0) // of the sheet before, so that no record is read twice
	for _, offset := range slices.Sorted(maps.Keys(sheets)) {
		if offset < end || offset >= uint64(len(stream)) {
			return damaged("XLS", fmt.Errorf("sheet %q is missing", sheets[offset]))
		}
		rows, rest, err := b.readSheet(sheets[offset], stream[offset:])
		if err != nil {
			return err
		}
		if err := writeSheet(w, sheets[offset], rows); err != nil {
			return err
		}
		end = uint64(len(stream) - len(rest))
	}
	return nil
}

// readShared reads what comes before the sheets, and returns their names by their offsets.
func (b *oldWorkbook) readShared(stream []byte) (map[uint64]string, error) {
	sheets, formats := map[uint64]string{}, maps.Clone(builtInFormats)
	for {
		r, rest, err := nextRecord(stream)
		if stream = rest; err != nil {
			return nil, err
		}
		switch r.kind {
		case biffEOF:
			return sheets, nil
		case biffFilePass:
			return nil, errXLSPassword
		case biffBOF:
			b.version = r.uint(2)
		case biffCodePage:
			if named, err := charset.Named("cp" + strconv.FormatUint(r.uint(2), 10)); err == nil && b.charset.Name == "" {
				b.charset = named
			}
		case biffDateMode:
			b.epoch = 1462 * float64(r.uint(2)&1)
		case biffFormat:
			id := strconv.FormatUint(r.uint(2), 10)
			formats[id] = b.text(&r, 1+int(min(b.version/biff8, 1)))
		case biffXF:
			r.skip(2)
			b.styles = append(b.styles, styleOf(formats[strconv.FormatUint(r.uint(2), 10)]))
			err = b.held.add(cellCost, "the workbook's styles")
		case biffBoundSheet:
			offset := r.uint(4)
			if isWorksheet := r.uint(2)>>8 == 0; isWorksheet {
				sheets[offset] = doc.Shorten(doc.OneLine(b.text(&r, 1)), 100)
			}
		case biffSST:
			r.skip(4)
			for n := r.uint(4); n > 0 && !r.short && err == nil; n-- {
				b.strings = append(b.strings, b.text(&r, 2))
				err = b.held.add(cellCost/4, "the workbook's strings")
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

func (b *oldWorkbook) readSheet(name string, stream []byte) (rows []table.Row, rest []byte, err error) {
	cells := map[int][]table.Cell{}
	held := b.held
	var row, column int // of the latest cell, which a formula's text follows
	put := func(c table.Cell) {
		if c.Column = column; c.Text != "" && column < maxColumns && err == nil {
			cells[row] = append(cells[row], c)
			if err = held.add(cellCost/2, "a sheet"); b.room < int64(len(c.Text)) {
				err = errors.New("its text unpacks to more than the limit; raise Options.MaxUnpacked")
			}
			b.room -= int64(len(c.Text))
		}
	}
	for depth := 0; err == nil; { // a chart inside the sheet has its own start and end
		var r biffRecord
		if r, stream, err = nextRecord(stream); err != nil {
			break
		}
		switch {
		case r.kind == biffBOF:
			depth++
		case r.kind == biffEOF:
			if depth--; depth <= 0 {
				return sortedRows(name, cells), stream, nil
			}
		case depth > 1:
		case r.kind == biffString:
			put(table.Cell{Text: b.text(&r, 2)})
		case r.kind == biffMulRK:
			row, column = int(r.uint(2)), int(r.uint(2))
			for ; len(r.data) >= 6; column++ {
				style := b.style(r.uint(2))
				put(b.finite(rkValue(uint32(r.uint(4))), style))
			}
		case slices.Contains([]uint16{biffLabelSST, biffLabel, biffRichLabel, biffNumber, biffRK, biffFormula, biffBoolOrError}, r.kind):
			row, column = int(r.uint(2)), int(r.uint(2))
			put(b.cell(&r))
		}
	}
	return nil, nil, err
}

func (b *oldWorkbook) style(i uint64) numberStyle {
	if i < uint64(len(b.styles)) {
		return b.styles[i]
	}
	return numberStyle{}
}

func (b *oldWorkbook) cell(r *biffRecord) table.Cell {
	style := b.style(r.uint(2))
	switch r.kind {
	case biffLabelSST:
		if i := r.uint(4); i < uint64(len(b.strings)) {
			return table.Cell{Text: b.strings[i]}
		}
		b.w.Warn("a cell refers to text that the workbook lacks, and is left out: the file is damaged")
	case biffLabel, biffRichLabel:
		return table.Cell{Text: b.text(r, 2)}
	case biffRK:
		return b.finite(rkValue(uint32(r.uint(4))), style)
	case biffNumber, biffFormula: // a formula's result is not a number if it is text, which follows
		return b.finite(math.Float64frombits(r.uint(8)), style)
	case biffBoolOrError:
		if value := r.uint(2); value <= 1 {
			return table.Cell{Text: strconv.FormatBool(value == 1)}
		}
		return table.Cell{Text: "#ERROR"}
	}
	return table.Cell{}
}

func (b *oldWorkbook) finite(n float64, style numberStyle) table.Cell {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return table.Cell{}
	}
	return b.number(n, style)
}

// rkValue unpacks a number from 30 bits. The two low bits say how.
func rkValue(rk uint32) float64 {
	const hundredths, integer = 1, 2
	n := math.Float64frombits(uint64(rk&^3) << 32)
	if rk&integer != 0 {
		n = float64(int32(rk) >> 2)
	}
	if rk&hundredths != 0 {
		n /= 100
	}
	return n
}

func sortedRows(sheet string, cells map[int][]table.Cell) (rows []table.Row) {
	for _, number := range slices.Sorted(maps.Keys(cells)) {
		row := cells[number]
		slices.SortStableFunc(row, func(a, b table.Cell) int { return cmp.Compare(a.Column, b.Column) })
		row = slices.CompactFunc(row, func(a, b table.Cell) bool { return a.Column == b.Column })
		rows = append(rows, table.Row{Cells: row, Place: record.Place{Sheet: sheet, Row: number + 1}})
	}
	return rows
}
