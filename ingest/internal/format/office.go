package format

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"golang.org/x/net/html/charset"

	"github.com/memstone/memstone/ingest/internal/doc"
)

// office is a DOCX or XLSX file: XML parts in a ZIP archive.
type office struct {
	*Input
	parts map[string]*zip.File // by lower-case name
}

func (in *Input) office() (*office, error) {
	data, size := in.Data, in.Size
	if len(in.packing) > 0 {
		unpacked, err := in.whole()
		if err != nil {
			return nil, err
		}
		data, size = bytes.NewReader(unpacked), int64(len(unpacked))
	}
	archive, err := zip.NewReader(data, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged("ZIP", err)
	}
	o := &office{in, map[string]*zip.File{}}
	for _, f := range archive.File {
		o.parts[strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(f.Name, `\`, "/"), "/"))] = f
	}
	return o, nil
}

// officeFormat goes by what the archive holds, whatever it is called.
func (in *Input) officeFormat(named string) (string, error) {
	o, err := in.office()
	if err == nil {
		switch folder, _, _ := strings.Cut(o.mainPart(), "/"); folder {
		case "word":
			return "docx", o.checkSize()
		case "xl":
			return "xlsx", o.checkSize()
		}
		err = errors.New("it is a ZIP archive with no document or workbook in it")
	}
	if named != "docx" && named != "xlsx" {
		err = doc.Skip("binary file")
	}
	return "", err
}

// checkSize can trust the sizes that the archive declares, because archive/zip
// fails a part that exceeds its own. Pictures are never unpacked.
func (o *office) checkSize() error {
	left := uint64(o.opts.MaxUnpacked)
	for name, f := range o.parts {
		if strings.Contains(name, "/media/") {
			continue
		}
		if f.UncompressedSize64 > left {
			return unpackedTooLarge(o.opts.MaxUnpacked)
		}
		left -= f.UncompressedSize64
	}
	return nil
}

func (o *office) mainPart() string {
	links, _ := o.links("") // without them, the usual names serve
	for _, l := range links {
		if l.kind == "officeDocument" && o.parts[l.target] != nil {
			return l.target
		}
	}
	for _, name := range []string{"word/document.xml", "xl/workbook.xml"} {
		if o.parts[name] != nil {
			return name
		}
	}
	return ""
}

type relationship struct{ id, kind, target string }

// links lists the parts that a part refers to.
func (o *office) links(from string) ([]relationship, error) {
	var links []relationship
	folder, name := path.Split(from)
	err := o.scan(folder+"_rels/"+name+".rels", handler{start: func(e element) error {
		target := strings.ToLower(e.get("Target"))
		if !strings.HasPrefix(target, "/") {
			target = path.Join(folder, target)
		}
		links = append(links, relationship{e.get("Id"), path.Base(e.get("Type")), strings.TrimPrefix(target, "/")})
		return nil
	}})
	return links, err
}

// date offers the day on which the file was last saved, or else created: the
// creation date is often that of its template.
func (o *office) date() {
	dates := map[string]time.Time{}
	_ = o.scan("docprops/core.xml", handler{text: func(in, text string) { // a file is readable without it
		dates[in], _ = time.Parse(time.RFC3339, text)
	}})
	o.w.Date(dates["modified"], doc.Properties)
	o.w.Date(dates["created"], doc.Properties)
}

type element xml.StartElement

func (e element) get(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// handler receives a part's XML by local names. Any function may be nil.
type handler struct {
	start func(element) error // may return errSkipElement
	text  func(in, text string)
	end   func(name string) error
}

var errSkipElement = errors.New("skip this element")

// scan streams a part to h. A part that is absent is empty.
func (o *office) scan(name string, h handler) error {
	part := o.parts[name]
	if part == nil {
		return nil
	}
	r, err := part.Open()
	if err != nil {
		return damaged("ZIP", err)
	}
	defer r.Close()
	d := xml.NewDecoder(o.meter(r, "ZIP"))
	d.CharsetReader = charset.NewReaderLabel
	var open []string
	skipping := 0 // the depth of the element being skipped
	for err == nil {
		var token xml.Token
		token, err = d.RawToken()
		switch t := token.(type) {
		case xml.StartElement:
			if open = append(open, t.Name.Local); len(open) > maxDepth {
				return errTooDeep
			}
			if skipping == 0 && h.start != nil {
				if err = h.start(element(t)); errors.Is(err, errSkipElement) {
					skipping, err = len(open), nil
				}
			}
		case xml.CharData:
			if skipping == 0 && h.text != nil && len(open) > 0 {
				h.text(open[len(open)-1], string(t))
			}
		case xml.EndElement:
			if len(open) == 0 || open[len(open)-1] != t.Name.Local {
				return damaged("XML", fmt.Errorf("%s has a stray </%s>", name, t.Name.Local))
			}
			if skipping == len(open) {
				skipping = 0
			} else if skipping == 0 && h.end != nil {
				err = h.end(t.Name.Local)
			}
			open = open[:len(open)-1]
		}
	}
	switch {
	case errors.Is(err, io.EOF) && len(open) == 0:
		return nil
	case errors.Is(err, io.EOF) || errors.As(err, new(*xml.SyntaxError)):
		return damaged("XML", fmt.Errorf("%s: %w", name, err))
	}
	return err
}
