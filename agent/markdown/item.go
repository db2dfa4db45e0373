package markdown

import (
	"regexp"
	"strings"
)

// A fact is a list item. Its id is a comment at the end of its first line, and its later
// lines are indented:
//
//	- rent: 950 a month <!-- 01JC4Q9Z8M2X7V5T3R1N0B6K4D -->
//	  from March on
//
// The files are read by line and not by a Markdown parser, so that a fact's text comes
// back exactly whatever markup it holds.

// item is a list item or a paragraph. One that a person added has no id.
type item struct {
	id, text string
	line     int
}

var (
	marker     = regexp.MustCompile(`(^|[^\\])<!--\s*([0-9A-HJKMNP-TV-Z]{26})\s*-->`)
	bullet     = regexp.MustCompile(`^\s*([-*+]|\d{1,9}[.)])(\s+|$)`)
	decoration = regexp.MustCompile(`^(#{1,6}(\s|$)|[-=*_\s]+$)`)
	fileLink   = regexp.MustCompile(`^\[[^\]]*\]\(([^):]+\.md)\)[\s:—–-]*`)

	// Escapes keep a fact from being HTML, a link, an image or a marker.
	needsEscape = regexp.MustCompile(`\\+[<(]?|<|\]\(`)
	escaped     = regexp.MustCompile(`\\([\\<(])`)
)

func escape(text string) string {
	return needsEscape.ReplaceAllStringFunc(text, func(s string) string {
		switch last := s[len(s)-1:]; {
		case s == `\`:
			return s
		case s == "](":
			return `]\(`
		case last == `\`:
			return s + s
		default:
			return strings.Repeat(`\`, 2*len(s)-1) + last
		}
	})
}

func unescape(text string) string { return escaped.ReplaceAllString(text, "$1") }

func (it item) String() string {
	lines := strings.Split(escape(lineEnds.Replace(strings.TrimSpace(it.text))), "\n")
	lines[0] += " <!-- " + it.id + " -->"
	return "- " + strings.Join(lines, "\n  ") + "\n"
}

// cutMarkers takes the ids out of a line and returns the first.
func cutMarkers(line string) (rest, id string) {
	for _, match := range marker.FindAllStringSubmatch(line, 1) {
		id = match[2]
		line = strings.TrimRight(marker.ReplaceAllString(line, "$1"), " \t")
	}
	return line, id
}

// parse returns the items of a file, still escaped, without its headings and comments.
func parse(text string) (items []item) {
	var lines []string // of the open item, which is the last
	finish := func() {
		if lines != nil {
			items[len(items)-1].text, lines = strings.TrimSpace(strings.Join(lines, "\n")), nil
		}
	}
	all := strings.Split(text, "\n")
	lastClose := strings.Count(text[:max(strings.LastIndex(text, "-->"), 0)], "\n")
	inComment, afterBlank := false, false
	for i, whole := range all {
		line, id := cutMarkers(whole)
		blank, listed := strings.TrimSpace(whole) == "", bullet.MatchString(line)
		indented := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
		// An editor that wraps lines moves the id down, but never to another bullet.
		ownsID := id == "" || lines != nil && items[len(items)-1].id == "" && !listed
		opens := strings.HasPrefix(line, "<!--") && i <= lastClose
		switch {
		case inComment || opens:
			// Commenting a fact out removes it.
			finish()
			inComment = !strings.Contains(whole, "-->")
		case lines != nil && ownsID && (blank || indented || !listed && !afterBlank && !decoration.MatchString(line) && items[len(items)-1].id == ""):
			if last := &items[len(items)-1]; id != "" {
				last.id = id
			}
			lines = append(lines, strings.TrimPrefix(strings.TrimPrefix(line, "\t"), "  "))
		case id == "" && (blank || decoration.MatchString(line)):
			finish()
		default:
			finish()
			items, lines = append(items, item{id: id, line: i + 1}), []string{line[len(bullet.FindString(line)):]}
		}
		afterBlank = blank
	}
	finish()
	return items
}
