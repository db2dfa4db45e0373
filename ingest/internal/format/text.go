package format

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/record"
)

// maxBlock is the size at which a paragraph or a line is passed on unfinished.
const maxBlock = 64 << 10

// line is a line of text without its end, or a piece of a very long one.
type line struct {
	text   string
	number int
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// lines reads text by lines, with a look at those ahead.
type lines struct {
	scanner *bufio.Scanner
	ahead   []line
	read    int // whole lines
}

func newLines(r io.Reader) *lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, 2*maxBlock)
	scanner.Split(lineOrPiece)
	return &lines{scanner: scanner}
}

func lineOrPiece(data []byte, atEOF bool) (int, []byte, error) {
	n := bytes.IndexByte(data[:min(len(data), maxBlock)], '\n') + 1
	switch {
	case n > 0:
	case len(data) > maxBlock:
		if n = bytes.LastIndex(data[:maxBlock], []byte(". ")) + 2; n < maxBlock/2 {
			n = bytes.LastIndexByte(data[:maxBlock], ' ') + 1
		}
		if n < maxBlock/2 {
			n = maxBlock
		}
		for !utf8.RuneStart(data[n]) {
			n--
		}
	case atEOF && len(data) > 0:
		n = len(data)
	default:
		return 0, nil, nil
	}
	return n, data[:n], nil
}

// peek returns the line i places ahead.
func (ls *lines) peek(i int) (line, bool) {
	for len(ls.ahead) <= i {
		if !ls.scanner.Scan() {
			return line{}, false
		}
		text, ended := strings.CutSuffix(ls.scanner.Text(), "\n")
		ls.ahead = append(ls.ahead, line{text, ls.read + 1})
		if ended {
			ls.read++
		}
	}
	return ls.ahead[i], true
}

func (ls *lines) next() (line, bool) {
	l, ok := ls.peek(0)
	if ok {
		ls.ahead = ls.ahead[1:]
	}
	return l, ok
}

// paragraph gathers lines into a block.
type paragraph struct {
	w           *doc.Writer
	shape       doc.Shape
	text        []byte
	first, last int
}

func (p *paragraph) add(l line) error {
	if len(p.text) == 0 {
		p.first = l.number
	} else {
		p.text = append(p.text, strings.Repeat("\n", min(l.number-p.last, maxBlock))...)
	}
	if p.text, p.last = append(p.text, l.text...), l.number; len(p.text) < maxBlock/2 {
		return nil
	}
	return p.end()
}

func (p *paragraph) end() error {
	text := string(p.text)
	p.text = p.text[:0]
	return p.w.Add(doc.Block{Text: text, Shape: p.shape, Place: record.Place{FirstLine: p.first}})
}

func (in *Input) code() error {
	return in.decoded(func(r io.Reader) error { return writeCode(in.w, newLines(r)) })
}

// prose reads text whose only structure is its blank lines.
func (in *Input) prose() error {
	return in.decoded(func(r io.Reader) error {
		ls, p := newLines(r), paragraph{w: in.w}
		if first, _ := ls.peek(0); utf8.RuneCountInString(first.text) <= 60 {
			if second, _ := ls.peek(1); second.blank() || len(strings.Fields(first.text)) <= 4 {
				in.w.DateIn(first.text, doc.Title)
			}
		}
		for l, ok := ls.next(); ok; l, ok = ls.next() {
			var err error
			if l.blank() {
				err = p.end()
			} else {
				err = p.add(l)
			}
			if err != nil {
				return err
			}
		}
		return errors.Join(ls.scanner.Err(), p.end())
	})
}
