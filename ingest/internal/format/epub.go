package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/memstone/memstone/ingest/internal/charset"
	"github.com/memstone/memstone/ingest/internal/doc"
)

// book is what an EPUB's package file says of it.
type book struct {
	title, date string
	files       map[string]string // by id
	spine       []string          // ids, in the order of reading
}

// epub reads a book's chapters in order, under its title.
func (in *Input) epub() error {
	o, err := in.office()
	if err != nil {
		return err
	}
	b, err := o.book()
	if err != nil {
		return err
	}
	locked := map[string]bool{}
	err = o.scan("meta-inf/encryption.xml", handler{start: func(e element) error {
		locked[partName("", e.get("URI"))] = true
		return nil
	}})
	if err != nil {
		return err
	}
	in.w.DateIn(b.date, doc.Properties)
	if err := in.w.Heading(0, b.title); err != nil {
		return err
	}
	for _, id := range b.spine {
		name, listed := b.files[id]
		switch delete(b.files, id); {
		case !listed:
		case locked[name]:
			return errors.New("the book is locked with DRM")
		case o.parts[name] == nil:
			in.w.Warn("the chapter %s is missing from the book", name)
		default:
			if err := o.chapter(name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// partName resolves a link to the name of a part.
func partName(folder, link string) string {
	link, _, _ = strings.Cut(link, "#")
	if unescaped, err := url.PathUnescape(link); err == nil {
		link = unescaped
	}
	return strings.ToLower(path.Join(folder, link))
}

func (o *office) book() (book, error) {
	var main string
	err := o.scan("meta-inf/container.xml", handler{start: func(e element) error {
		if e.Name.Local == "rootfile" && main == "" {
			main = partName("", e.get("full-path"))
		}
		return nil
	}})
	if err != nil {
		return book{}, err
	}
	if o.parts[main] == nil {
		return book{}, damaged("EPUB", errors.New("its list of chapters is missing"))
	}
	b := book{files: map[string]string{}}
	var held holding
	err = o.scan(main, handler{
		start: func(e element) error {
			if e.Name.Local == "item" && strings.Contains(e.get("media-type"), "html") {
				b.files[e.get("id")] = partName(path.Dir(main), e.get("href"))
			} else if e.Name.Local == "itemref" {
				b.spine = append(b.spine, e.get("idref"))
			}
			return held.add(cellCost+len(e.get("id"))+len(e.get("href"))+len(e.get("idref")), "the list of chapters")
		},
		text: func(in, text string) {
			if in == "title" && b.title == "" {
				b.title = text
			} else if in == "date" && b.date == "" {
				b.date = text
			}
		},
	})
	return b, err
}

// emptyElement is XHTML's <title/>, which HTML takes for a start that never ends.
var emptyElement = regexp.MustCompile(`<(title|script|style|a|span|div|p|td|th|iframe|textarea)(\s[^<>]*)?/>`)

func (o *office) chapter(name string) error {
	r, err := o.parts[name].Open()
	if err != nil {
		return damaged("ZIP", err)
	}
	defer r.Close()
	delete(o.parts, name) // so that no part is unpacked twice
	data, err := io.ReadAll(io.LimitReader(o.meter(r, "ZIP"), maxWhole+1))
	if err != nil {
		return err
	}
	if len(data) > maxWhole {
		return tooLarge("the page", maxWhole)
	}
	c, wide := charset.Wide(data[:min(len(data), headSize)])
	if !wide {
		c, _ = charset.Detect(bytes.NewReader(data), declaredEncoding(data[:min(len(data), headSize)])) // reading from memory does not fail
	}
	source, _ := io.ReadAll(c.Decode(bytes.NewReader(data)))
	return eachPiece(emptyElement.ReplaceAllString(string(source), "<$1$2></$1>"), func(root *html.Node, _ bool) error {
		prune(root, true)
		return writeNodes(o.w, root)
	})
}
