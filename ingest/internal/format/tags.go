package format

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/memstone/memstone/ingest/internal/doc"
)

// maxTags is how many tags a document may give each of its chunks.
const maxTags = maxFrontFields / 2

var (
	inlineTag = regexp.MustCompile(`(?:^|\s)#([\pL\pN_][\pL\pN\pM_/-]*)`)
	// notProse matches code spans, HTML tags and links, where # starts no tag.
	notProse = regexp.MustCompile("`[^`]*`|<[^<>]*>|\\[[^\\]]*\\]\\([^)]*\\)")
	colour   = regexp.MustCompile(`^(?:[0-9a-fA-F]{3}){1,2}$`)
)

// inlineTags returns the #tags in the prose of a Markdown file, each once, and stops
// at one more than maxTags. A tag belongs to the whole note wherever it stands, so
// they are gathered before the first chunk is made.
func inlineTags(r io.Reader) ([]string, error) {
	ls := newLines(r)
	_, frontLines := findFrontMatter(ls)
	ls.ahead = ls.ahead[frontLines:]
	var tags []string
	fence := ""
	for l, ok := ls.next(); ok && len(tags) <= maxTags; l, ok = ls.next() {
		switch {
		case fence != "":
			if strings.HasPrefix(strings.TrimSpace(l.text), fence) {
				fence = ""
			}
		case strings.Contains(l.text, "```") || strings.Contains(l.text, "~~~"):
			if f := fenceStart.FindStringSubmatch(l.text); f != nil {
				fence = f[1] + f[2]
			}
		case strings.Contains(l.text, "#") && !isIndentedCode(l.text):
			tags = appendTags(tags, l.text)
		}
	}
	return tags, ls.scanner.Err()
}

// isIndentedCode tells an indented line from an item of a nested list.
func isIndentedCode(text string) bool {
	indented := strings.HasPrefix(text, "    ") || strings.HasPrefix(text, "\t")
	return indented && strings.IndexAny(strings.TrimSpace(text), "-*+0123456789") != 0
}

func appendTags(tags []string, text string) []string {
	for _, m := range inlineTag.FindAllStringSubmatch(notProse.ReplaceAllString(text, "."), -1) {
		tag := doc.Shorten(strings.TrimRight(m[1], "/-"), 60)
		isColour := colour.MatchString(tag) && strings.ContainsFunc(tag, unicode.IsDigit)
		if strings.ContainsFunc(tag, unicode.IsLetter) && !isColour && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// addTags adds inline tags to those of the front matter, as far as there is room.
func addTags(w *doc.Writer, tags []string) {
	for _, tag := range tags {
		if slices.Contains(w.Tags, tag) {
			continue
		}
		if len(w.Tags) >= maxTags {
			w.Warn("it has more than %d tags, so #%s and those after it are only text", maxTags, tag)
			return
		}
		w.Tags = append(w.Tags, tag)
	}
}
