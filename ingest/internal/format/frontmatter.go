package format

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/record"
)

// Every chunk of a document carries its front matter, so that is kept small.
const (
	maxFrontBytes  = 16 << 10
	maxFrontFields = 50
	maxFrontValue  = 300
)

var (
	frontKey = regexp.MustCompile(`^["']?[\pL\d_][\pL\d_ .-]*["']?\s*[:=]`)
	tomlKey  = regexp.MustCompile(`(?m)^([\w.-]+)\s*=\s*`)
	decimal  = regexp.MustCompile(`^-?(?:0|[1-9]\d{0,14})(?:\.\d*[1-9])?$`) // not 007, nor version 1.10
	dateKeys = []string{"date", "at", "дата", "created", "created_at", "published", "pubdate", "publishdate", "updated", "modified", "lastmod"}
)

// frontMatter reads the YAML, or flat TOML, that opens a Markdown file. If it
// cannot be parsed it is left to be read as text.
func frontMatter(ls *lines, w *doc.Writer) error {
	source, length := findFrontMatter(ls)
	if length == 0 {
		return nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(source), &root); err != nil {
		w.Warn("its front matter cannot be parsed (%v), so it is read as text", err)
		return paragraphOf(ls, w, length)
	}
	if len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	f := front{w: w}
	f.mapping("", root.Content[0])
	f.date()
	if title, ok := f.get("title"); ok {
		w.Enter(0, title)
	}
	body := length
	for l, ok := ls.peek(body); ok && l.blank() && body < length+100; l, ok = ls.peek(body) {
		body++
	}
	if _, hasBody := ls.peek(body); f.overflow || !hasBody {
		return paragraphOf(ls, w, length) // what metadata cannot hold stays as text
	}
	ls.ahead = ls.ahead[length:]
	return nil
}

// findFrontMatter returns front matter as YAML, and its length with its fences.
func findFrontMatter(ls *lines) (string, int) {
	first, _ := ls.peek(0)
	fence := strings.TrimSpace(first.text)
	if fence != "---" && fence != "+++" {
		return "", 0
	}
	var source strings.Builder
	keyed := false
	for i := 1; source.Len() < maxFrontBytes; i++ {
		l, ok := ls.peek(i)
		text := strings.TrimRight(l.text, " \t")
		keyed = keyed || frontKey.MatchString(text)
		switch {
		case !ok || !keyed && text != "" && text[0] != '#':
			return "", 0 // a rule at the top of the page
		case text == fence || text == "...":
			return source.String(), i + 1
		case fence == "+++":
			text = tomlKey.ReplaceAllString(text, "$1: ")
		}
		source.WriteString(doc.Clean(text) + "\n")
	}
	return "", 0
}

func paragraphOf(ls *lines, w *doc.Writer, length int) error {
	p := paragraph{w: w, shape: doc.Code}
	for range length {
		l, _ := ls.next()
		if err := p.add(l); err != nil {
			return err
		}
	}
	return p.end()
}

type front struct {
	w        *doc.Writer
	overflow bool
}

// mapping does not follow aliases, which can make a few lines into gigabytes.
func (f *front) mapping(prefix string, n *yaml.Node) {
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := prefix+doc.OneLine(pair[0].Value), pair[1]
		switch value.Kind {
		case yaml.MappingNode:
			f.mapping(key+".", value)
		case yaml.SequenceNode:
			var items []string
			for _, item := range value.Content {
				f.overflow = f.overflow || item.Kind != yaml.ScalarNode
				items = append(items, item.Value)
			}
			f.add(key, strings.Join(items, ", "), "!!str")
		case yaml.ScalarNode:
			f.add(key, value.Value, value.Tag)
		default:
			f.overflow = true
		}
	}
}

func (f *front) add(key, text, tag string) {
	text = doc.OneLine(text)
	if _, repeated := f.get(key); repeated || key == "" || len(key) > maxFrontValue/3 || len(text) > maxFrontValue || len(f.w.Meta) == maxFrontFields {
		f.overflow = true
		return
	}
	field := record.Field{Key: key, Text: text}
	switch {
	case tag == "!!null" || strings.Trim(text, ", ") == "":
		return
	case tag == "!!bool":
		field.Type, field.Text = record.BoolField, strings.ToLower(text)
	case tag != "!!str" && decimal.MatchString(text):
		field.Type, field.Text = record.NumberField, ""
		field.Number, _ = strconv.ParseFloat(text, 64)
	}
	if strings.EqualFold(key, "tags") {
		for tag := range strings.SplitSeq(text, ",") {
			if tag = strings.Trim(tag, " #"); tag != "" && len(f.w.Tags) < maxFrontFields/2 {
				f.w.Tags = append(f.w.Tags, doc.Shorten(tag, 60))
			}
		}
	}
	f.w.Meta = append(f.w.Meta, field)
}

func (f *front) get(key string) (string, bool) {
	for _, field := range f.w.Meta {
		if !strings.EqualFold(field.Key, key) {
			continue
		}
		if field.Type == record.NumberField {
			return strconv.FormatFloat(field.Number, 'f', -1, 64), true
		}
		return field.Text, true
	}
	return "", false
}

func (f *front) date() {
	for _, key := range dateKeys {
		text, found := f.get(key)
		date, ok := cell.ParseDate(text)
		if !ok {
			date, ok = cell.FindDate(text)
		}
		if ok {
			f.w.Date(f.w.Resolve(date, text), doc.FrontMatter)
		} else if found && key == dateKeys[0] {
			f.w.Warn("the date %q in its front matter is not in a known spelling; write it as 2024-01-31", text)
		}
	}
}
