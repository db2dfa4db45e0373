package format

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	gmtext "github.com/yuin/goldmark/text"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/testkit/testenv"
)

func TestMarkdown(t *testing.T) {
	check(t, map[string]sample{
		"headings": {"a.md", "# A\none\n## [B](u) `c` ##\n```\n# not\n\nx\n```\nD\n-\ntwo\n", `[A] # A
			[A] one
			[A > B c] ## [B](u) ` + "`c` ##\n[A > B c] ```⏎# not⏎⏎x⏎```\n[A > D] D⏎-\n[A > D] two", ""},
		"table":             {"a.md", "| Item | Sum |\n|:--|--:|\n| a \\| b | **3** |\nafter\n", "Item: a | b; Sum: 3 {Sum=3}\nafter", ""},
		"front matter wins": {"2020-01-01.md", "---\ntitle: T\ndate: 2024-03-05\n---\n# 2021-01-01\n", "[T > 2021-01-01] @2024-03-05 # 2021-01-01", ""},
		"TOML":              {"a.md", "+++\ndate = 2024-03-05T10:00:00Z\n+++\nx\n", "@2024-03-05 10:00:00 x", ""},
		"dated name":        {"standup 2024-03-05.md", "x\n", "@2024-03-05 x", ""},
		"open name":         {"03-04-2024.md", "x\n", "x", "Options.DateOrder"},
		"dated sections":    {"a.md", "# 5 March 2024\n## x\n# 2099-01-01\n", "[5 March 2024] @2024-03-05 # 5 March 2024\n[5 March 2024 > x] @2024-03-05 ## x\n[2099-01-01] # 2099-01-01", ""},
		"bad front matter":  {"a.md", "---\ntitle: \"open\n---\nx\n", "---⏎title: \"open⏎---\nx", "front matter"},
		"only front matter": {"a.md", "---\na: b\n---\n", "---⏎a: b⏎---", ""},
		"a rule on top":     {"a.md", "---\n\nSome words\n\n---\n", "---\nSome words\n---", ""},
		"dated text":        {"a.txt", "5 March 2024\n\nx\n", "@2024-03-05 5 March 2024\n@2024-03-05 x", ""},
	})
}

func TestFrontMatterBecomesMetadata(t *testing.T) {
	r := read(t, "a.md", "---\ntags: [trip, '#food']\nn: 3\ncode: 007\ndraft: True\nby: {name: Ana}\nnone:\n---\n\nx\n")
	want := "[{tags 0 trip, #food 0} {n 1  3} {code 0 007 0} {draft 2 true 0} {by.name 0 Ana 0}] [trip food] 10"
	if got := fmt.Sprint(r.Meta, r.Tags, r.blocks[0].Place.FirstLine); got != want {
		t.Errorf("got %s", got)
	}
}

func TestHeadingsAreThoseOfAFullParser(t *testing.T) {
	sources := []string{"#no\n####### no\n- item\n---\n\n    # code\n\n~~~~\n~~~\n# no\n~~~~\ntwo\nlines\n===\n\n***\n---\n\n1. ```\n   # no\n   ```\n\n # yes\n"}
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	for _, page := range pages {
		if source, err := os.ReadFile(page); err == nil && !strings.HasPrefix(string(source), "---") {
			sources = append(sources, string(source))
		}
	}
	for _, source := range sources {
		var got, want []int
		for n := goldmark.DefaultParser().Parse(gmtext.NewReader([]byte(source))).FirstChild(); n != nil; n = n.NextSibling() {
			if n.Kind() == ast.KindHeading && n.Lines().Len() > 0 {
				want = append(want, 1+strings.Count(source[:n.Lines().At(0).Start], "\n"))
			}
		}
		for _, b := range read(t, "a.md", source).blocks {
			if b.Shape == doc.Heading {
				got = append(got, b.Place.FirstLine)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%.30q has headings on lines %v, want %v", source, got, want)
		}
	}
}

func TestHTML(t *testing.T) {
	check(t, map[string]sample{
		"furniture": {"a.html", `<title>T</title><script>x()</script><nav>Home</nav><header><a href=/>Site</a></header>
			<h1>A</h1><!-- no --><p>sp<b>l</b>it &amp; <a href=u>linked</a><br>next</p><p hidden>no</p><ul><li><p>one</ul><div class="cookie-banner">We use cookies</div><footer>Legal</footer>`,
			"[A] A\n[A] split & linked⏎next\n[A] - one", ""},
		"date and title": {"a.html", `<title>T</title><meta property="article:published_time" content="2024-03-05"><p>x`, "[T] @2024-03-05 T\n[T] @2024-03-05 x", ""},
		"declared":       {"a.html", "<meta charset=iso-8859-2><p>\xb3\xf3d\xbc", "łódź", ""},
		"data":           {"a.html", "<table><tr><th>Item<th>Kind<th>Sum<tr><td rowspan=2>Tea<td>red<td>3<tr><td>green<td>4</table>", "Item: Tea; Kind: red; Sum: 3 {Sum=3}\nKind: green; Sum: 4 {Sum=4}", ""},
		"labels":         {"a.html", "<table><tr><th>Name<td>Ana<tr><th>Age<td>3</table>", "Name | Ana\nAge | 3", ""},
		"a real menu":    {"a.html", `<div class=menu>Soup</div>`, "Soup", ""},
	})
}

func TestTheArticleIsFoundInUnmarkedHTML(t *testing.T) {
	paragraph := "<p>" + strings.Repeat("The river rose in spring, and the ferry stayed ashore for a week. ", 6) + "</p>"
	got := read(t, "a.html", `<div id=top><a href=/a>Subscribe</a> <a href=/b>Log in</a></div><div class=post><h1>Flood</h1>`+
		strings.Repeat(paragraph, 4)+`</div><div class=related>Read <a href=/c>Ten tricks</a></div>`).outline()
	if strings.Count(got, "[Flood] The river") != 4 || strings.Contains(got, "Subscribe") || strings.Contains(got, "tricks") {
		t.Errorf("got\n%s", got)
	}
}
