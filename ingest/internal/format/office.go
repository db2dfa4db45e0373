package format

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html/charset"

	"github.com/memstone/memstone/ingest/internal/doc"
)

// office is a document made of XML parts in a ZIP archive.
type office struct {
	*Input
	parts map[string]*zip.File // by lower-case name
}

func (in *Input) office() (*office, error) {
	archive, err := in.openZip()
	if err != nil {
		return nil, err
	}
	o := &office{in, map[string]*zip.File{}}
	for _, f := range archive.File {
		o.parts[strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(f.Name, `\`, "/"), "/"))] = f
	}
	return o, nil
}

// zippedFormat goes by what the archive holds, whatever it is called. Programs and packages
// are archives too, so any other is read only if its name says that it is one.
func (in *Input) zippedFormat(named string) (string, error) {
	claimed := slices.Contains(zippedFormats, named) || named == "zip" || named == "xls"
	o, err := in.office()
	switch {
	case err != nil && claimed:
		return "", err
	case err != nil:
		return "", doc.Skip("binary file")
	}
	folder, _, _ := strings.Cut(o.mainPart(), "/")
	format := map[string]string{"word": "docx", "xl": "xlsx", "ppt": "pptx"}[folder]
	switch {
	case format != "":
	case o.parts["meta-inf/container.xml"] != nil:
		format = "epub"
	case o.parts["meta-inf/manifest.xml"] != nil && (o.parts["content.xml"] != nil || named == "odf"):
		format = "odf"
	case named == "zip" || in.Name == "":
		return "zip", nil
	case claimed:
		return "", errors.New("it is a ZIP archive with no document, workbook, slides or book in it")
	default:
		return "", doc.Skip("binary file")
	}
	return format, o.checkSize()
}

var mediaPart = regexp.MustCompile(`/media/|^pictures/|\.(?:jpe?g|png|gif|mp[34]|[ot]tf|woff2?)$`)

// checkSize can trust the sizes that the archive declares, because archive/zip
// fails a part that exceeds its own. Pictures are never unpacked.
func (o *office) checkSize() error {
	for name, f := range o.parts {
		if mediaPart.MatchString(name) {
			continue
		}
		if err := o.spend(f.UncompressedSize64); err != nil {
			return err
		}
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
	for _, name := range []string{"word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"} {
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
	var held holding
	folder, name := path.Split(from)
	err := o.scan(folder+"_rels/"+name+".rels", handler{start: func(e element) error {
		target := strings.ToLower(e.get("Target"))
		if !strings.HasPrefix(target, "/") {
			target = path.Join(folder, target)
		}
		links = append(links, relationship{e.get("Id"), path.Base(e.get("Type")), strings.TrimPrefix(target, "/")})
		return held.add(cellCost+len(target)+len(e.get("Id"))+len(e.get("Type")), "a list of links")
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
	return scanXML(name, o.meter(r, "ZIP"), charset.NewReaderLabel, h)
}

func scanXML(name string, r io.Reader, decode func(string, io.Reader) (io.Reader, error), h handler) (err error) {
	limited := &io.LimitedReader{R: r}
	d := xml.NewDecoder(limited)
	d.CharsetReader = decode
	d.Entity = xml.HTMLEntity
	var open []string
	skipping := 0 // the depth of the element being skipped
	for err == nil {
		var token xml.Token
		limited.N = maxLine / 2
		if token, err = d.RawToken(); limited.N == 0 {
			return tooLarge("a tag or a run of text in "+name, maxLine/2)
		}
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
