package format

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/memstone/memstone/ingest/internal/doc"
)

func (in *Input) html() error {
	var source strings.Builder
	err := in.decoded(func(r io.Reader) error {
		_, err := io.Copy(&source, io.LimitReader(r, maxWhole+1))
		return err
	})
	if err != nil {
		return err
	}
	if source.Len() > maxWhole {
		return tooLarge("the page", maxWhole)
	}
	return eachPiece(source.String(), func(root *html.Node, whole bool) error {
		if telegramPage.Match(in.head) {
			return in.telegramHTML(root)
		}
		title := find(root, atom.Title)
		content := []*html.Node{root}
		if whole {
			content = in.mainText(root)
		} else {
			prune(root, false)
		}
		if title != nil && find(root, atom.H1) == nil {
			if err := in.w.Heading(0, textOf(title)); err != nil {
				return err
			}
		}
		return writeNodes(in.w, content...)
	})
}

func writeNodes(w *doc.Writer, nodes ...*html.Node) error {
	p := page{w: w}
	for _, n := range nodes {
		p.walk(n)
	}
	p.end(doc.Prose)
	return p.err
}

func deeper(n *html.Node, levels int) bool {
	for c := range n.ChildNodes() {
		if levels == 0 || deeper(c, levels-1) {
			return true
		}
	}
	return false
}

// maxScored is the weight past which a page is not searched for its article. A
// long encyclopedia entry weighs a few million.
const maxScored = 20_000_000

// weight follows Readability's work, which reads a node's text again for each of
// its ancestors.
func weight(n *html.Node, depth int) int {
	total := (20 + len(n.Data)) * depth
	for c := range n.ChildNodes() {
		total += weight(c, depth+1)
	}
	return total
}

// mainText returns the parts of a page to read. Losing text is worse than keeping
// a menu, so what the page itself marks as content or as furniture comes first,
// and Readability's choice is taken only if it drops little but links.
func (in *Input) mainText(root *html.Node) []*html.Node {
	var article readability.Article
	if weight(root, 0) <= maxScored {
		article, _ = readability.FromDocument(root, nil) // without its answer the whole page is read
	}
	for _, date := range []func() (time.Time, error){article.ModifiedTime, article.PublishedTime} {
		if t, err := date(); err == nil {
			in.w.Date(t, doc.Properties)
		}
	}
	prune(root, false)
	all := proseIn(root)
	if all > 1000 && all*2 > len(textOf(root)) { // not a page of bookmarks
		pruneMenus(root)
	}
	if marked := markedContent(root, all); marked != nil {
		return withTitle(root, marked)
	}
	if article.Node == nil {
		return []*html.Node{root}
	}
	prune(article.Node, true)
	if kept := proseIn(article.Node); kept < 500 || kept*10 < all*8 || count(article.Node, atom.Tr) < count(root, atom.Tr) {
		return []*html.Node{root}
	}
	return withTitle(root, article.Node)
}

// markedContent returns the page's only article, or else its main part, if that
// has most of the page's prose.
func markedContent(root *html.Node, prose int) *html.Node {
	if article := find(root, atom.Article); count(root, atom.Article) == 1 && proseIn(article)*3 > prose*2 {
		return article
	}
	for n := range root.Descendants() {
		if (is(n, atom.Main) || attribute(n, "role") == "main") && proseIn(n)*2 > prose {
			return n
		}
	}
	return nil
}

// withTitle puts the page's first heading before content that lacks it.
func withTitle(root, content *html.Node) []*html.Node {
	if h1 := find(root, atom.H1); h1 != nil && !strings.HasPrefix(textOf(content), textOf(h1)) && find(content, atom.H1) == nil {
		return []*html.Node{h1, content}
	}
	return []*html.Node{content}
}

var (
	unseen = []atom.Atom{
		atom.Head, atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Iframe, atom.Object,
		atom.Nav, atom.Button, atom.Select, atom.Dialog,
	}
	furnitureRoles = []string{"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog", "complementary"}
	menuName       = regexp.MustCompile(`(?:^|[ _-])(?:nav|navbar|navigation|menu|sidebar|footer|breadcrumbs?|share|social|related)(?: |$)`)
	noticeName     = regexp.MustCompile(`(?:^| )(?:ads?|advert\w*|cookie[_-]?(?:banner|bar|consent|notice))(?: |$)`)
)

// prune removes what is never shown, and the furniture around the content.
func prune(n *html.Node, inContent bool) {
	for _, c := range slices.Collect(n.ChildNodes()) {
		if c.Type != html.ElementNode {
			continue
		}
		style := strings.ReplaceAll(attribute(c, "style"), " ", "")
		hidden := slices.Contains(unseen, c.DataAtom) || strings.Contains(style, "display:none") ||
			slices.ContainsFunc(c.Attr, func(a html.Attribute) bool { return a.Key == "hidden" && a.Val != "until-found" })
		if hidden || slices.Contains(furnitureRoles, attribute(c, "role")) || !inContent && isFurniture(c) {
			n.RemoveChild(c)
		} else {
			prune(c, inContent || c.DataAtom == atom.Article || c.DataAtom == atom.Main || c.DataAtom == atom.Table)
		}
	}
}

// pruneMenus removes long lists of nothing but links, such as a page's languages.
func pruneMenus(n *html.Node) {
	for _, c := range slices.Collect(n.ChildNodes()) {
		if is(c, atom.Ul) && count(c, atom.A) >= 20 && proseIn(c) == 0 {
			n.RemoveChild(c)
		} else {
			pruneMenus(c)
		}
	}
}

func isFurniture(n *html.Node) bool {
	names := attribute(n, "class") + " " + attribute(n, "id")
	var marked bool
	switch {
	case is(n, atom.Footer) || is(n, atom.Aside):
		marked = true
	case is(n, atom.Body) || is(n, atom.Html):
	case noticeName.MatchString(names):
		marked = proseIn(n) < 600
	case is(n, atom.Header) || menuName.MatchString(names):
		marked = find(n, atom.A) != nil && proseIn(n) < 300 // a restaurant's "menu" is its content
	}
	return marked && find(n, atom.H1) == nil && find(n, atom.Main) == nil
}

// proseIn counts the bytes of text outside links.
func proseIn(n *html.Node) (total int) {
	if n.Type == html.TextNode {
		return len(strings.Join(strings.Fields(doc.Clean(n.Data)), ""))
	}
	for c := range n.ChildNodes() {
		if c.DataAtom != atom.A {
			total += proseIn(c)
		}
	}
	return total
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// is goes by name, since Readability renames elements and leaves their atoms.
func is(n *html.Node, tag atom.Atom) bool {
	return n.Type == html.ElementNode && n.Data == tag.String()
}

func find(n *html.Node, tag atom.Atom) *html.Node {
	for d := range n.Descendants() {
		if is(d, tag) {
			return d
		}
	}
	return nil
}

func count(n *html.Node, tag atom.Atom) (total int) {
	for d := range n.Descendants() {
		if is(d, tag) {
			total++
		}
	}
	return total
}
