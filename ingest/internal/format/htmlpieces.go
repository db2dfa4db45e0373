package format

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A page's tree takes hundreds of bytes for each tag, so a long page is parsed in pieces.
// The limits count tags and their attributes.
const (
	pieceTags    = 150_000   // after which a piece ends at the next block outside a table
	maxPieceTags = 600_000   // so this is the limit for a table
	maxPageTags  = 3_000_000 // for the whole page
)

var (
	formatting  = []atom.Atom{atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U}
	pieceStarts = []atom.Atom{atom.P, atom.Div, atom.Li, atom.Br, atom.H1, atom.H2, atom.H3, atom.H4, atom.Section, atom.Article, atom.Table, atom.Dt, atom.Pre}
)

// pieceEnds returns where to cut a page, without building any of it.
func pieceEnds(source string) ([]int, error) {
	var ends []int
	var unclosed []string // formatting tags, which the parser opens again in every block
	offset, inPiece, total, tables := 0, 0, 0, 0
	for tokens := html.NewTokenizer(strings.NewReader(source)); ; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			return append(ends, len(source)), nil
		}
		raw := source[offset : offset+len(tokens.Raw())]
		start := offset
		if offset += len(raw); kind == html.TextToken {
			continue
		}
		name, _ := tokens.TagName()
		tag := atom.Lookup(name)
		cost := 1 + (strings.Count(raw, " ")+strings.Count(raw, "="))/4
		if kind == html.EndTagToken {
			if tag == atom.Table {
				tables = max(tables-1, 0)
			}
			unclosed = afterEndTag(unclosed, tag)
			if tag != atom.P && tag != atom.Br { // these two make an element even with no start
				continue
			}
		} else if inPiece > pieceTags && tables == 0 && slices.Contains(pieceStarts, tag) {
			ends = append(ends, start)
			inPiece, unclosed = 0, nil
		}
		switch {
		case tag == atom.Table:
			tables++
		case tag == atom.Td || tag == atom.Th:
		case tag != atom.A && slices.Contains(formatting, tag) && len(unclosed) < maxDepth && !slices.Contains(unclosed, raw):
			unclosed = append(unclosed, raw)
		case !slices.Contains(formatting, tag):
			cost += len(unclosed)
		}
		inPiece += cost
		if total += cost; total > maxPageTags {
			return nil, fmt.Errorf("the page is past the limit of %d tags", maxPageTags)
		}
		if inPiece > maxPieceTags {
			return nil, fmt.Errorf("a table or a paragraph is past the limit of %d tags; save a large table as CSV", maxPieceTags)
		}
	}
}

func afterEndTag(unclosed []string, tag atom.Atom) []string {
	if tag == atom.Td || tag == atom.Table {
		return unclosed[:0]
	}
	if !slices.Contains(formatting, tag) {
		return unclosed
	}
	for i, raw := range slices.Backward(unclosed) {
		name, _, _ := strings.Cut(strings.Trim(raw, "<>"), " ")
		if strings.EqualFold(name, tag.String()) {
			return slices.Delete(unclosed, i, i+1)
		}
	}
	return unclosed
}

// eachPiece parses a page, in as many pieces as it takes.
func eachPiece(source string, use func(root *html.Node, whole bool) error) error {
	ends, err := pieceEnds(source)
	if err != nil {
		return err
	}
	start := 0
	for _, end := range ends {
		root, err := parsePiece(source[start:end])
		if err != nil {
			return err
		}
		if err := use(root, len(ends) == 1); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// parsePage parses a page that must be held whole.
func parsePage(source string) (*html.Node, error) {
	ends, err := pieceEnds(source)
	if err != nil {
		return nil, err
	}
	if len(ends) > maxPieceTags/pieceTags {
		return nil, fmt.Errorf("its HTML is past the limit of %d tags", maxPieceTags)
	}
	return parsePiece(source)
}

func parsePiece(source string) (*html.Node, error) {
	root, err := html.Parse(strings.NewReader(source))
	if err != nil && strings.Contains(err.Error(), "open stack") || err == nil && deeper(root, maxDepth) {
		return nil, errTooDeep
	}
	return root, err
}
