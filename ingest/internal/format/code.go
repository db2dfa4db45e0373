package format

import (
	"errors"
	"regexp"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
)

var (
	// goesOn is a line at the margin that still belongs to the declaration above it.
	goesOn = regexp.MustCompile(`^(?:[{}()\]]|</|(?:end|else|elif|elsif|except|finally|catch|fi|done|esac|where)\b|#\s*(?:if|el|endif)|\w+:$)`)
	closes = regexp.MustCompile(`^(?:[})\]]+[;,]?|end)$`)
)

// writeCode makes a block of each top-level declaration, with the comments above it, so
// that a chunk ends inside one only if it is too long for a chunk. It goes by indentation,
// which every language is written with.
func writeCode(w *doc.Writer, ls *lines) error {
	p := paragraph{w: w, shape: doc.Code}
	var above string // the last line that is not blank
	blank := false
	for l, ok := ls.next(); ok; l, ok = ls.next() {
		if l.blank() {
			blank = true
			continue
		}
		text := strings.TrimRight(l.text, " \t")
		indent := doc.Indent(text)
		declares := indent == 0 && !goesOn.MatchString(text) && (blank || doc.Indent(above) > 0 || closes.MatchString(above))
		// A class too long to hold is passed on between its members.
		member := blank && indent <= 4 && len(p.text) > maxBlock/4
		if declares || member {
			if err := p.end(); err != nil {
				return err
			}
		}
		if err := p.add(l); err != nil {
			return err
		}
		above, blank = text, false
	}
	return errors.Join(ls.scanner.Err(), p.end())
}
