package markdown

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/redact"
)

// Claude Code keeps one memory in each topic file, and a line for it in the index. A
// model wrote them, so they get the agent's trust.

func (im *importer) claude(ctx context.Context) error {
	for _, f := range im.files {
		if f.name != indexName {
			if e := im.topic(f); e.Text != "" {
				im.writeClean(ctx, f.name, e)
			}
			continue
		}
		for _, it := range f.items {
			// The summary of a file that is gone is all that is left of that memory.
			link := fileLink.FindStringSubmatch(it.text)
			if link != nil && im.has(linkTarget(link[1])) {
				continue
			}
			if text := fileLink.ReplaceAllString(it.text, ""); text != "" {
				im.writeClean(ctx, place(f.name, it), engine.Entry{Text: text, Source: engine.SourceAgent})
			}
		}
	}
	return ctx.Err()
}

func linkTarget(link string) string {
	name, _ := url.PathUnescape(link) // a bare percent sign stands for itself
	return path.Clean(cmp.Or(name, link))
}

// topic keys a file by its name, so that importing it again after a change makes a new
// version, and by its folder, so that two projects' files do not replace each other.
func (im *importer) topic(f file) engine.Entry {
	header, body := cutFrontMatter(f.text)
	fields := frontMatter(header)
	// Claude Code 2.1 moved the type and the date under "metadata".
	if nested, ok := fields["metadata"]; ok && (nested == "" || strings.HasPrefix(nested, "{")) {
		delete(fields, "metadata")
		for name, value := range frontMatter(nested) {
			fields[name] = cmp.Or(fields[name], value)
		}
	}
	e := engine.Entry{
		Key:  strings.TrimSuffix(f.name, path.Ext(f.name)) + "@" + digest(im.dir)[:6],
		Text: strings.TrimSpace(body), Source: engine.SourceAgent, Meta: map[string]engine.Value{},
	}
	if summary := fields["description"]; !strings.Contains(e.Text, summary) {
		e.Text = strings.TrimSpace(summary + "\n\n" + e.Text)
	}
	if tag := fields["type"]; tag != "" {
		e.Tags = []string{tag}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if at, err := time.Parse(layout, fields["modified"]); err == nil && at.Before(time.Now()) {
			e.At = at
			delete(fields, "modified")
		}
	}
	for name, value := range fields {
		if name != "description" && name != "" {
			e.Meta[name] = engine.ParseValue(value)
		}
	}
	return e
}

// frontMatter reads each line as "name: value" if the whole is not YAML, which it is not
// whenever a description has a colon in it.
func frontMatter(header string) map[string]string {
	fields := map[string]string{}
	var nodes map[string]yaml.Node
	if len(header) > 64<<10 || yaml.Unmarshal([]byte(header), &nodes) != nil {
		for line := range strings.Lines(header) {
			if name, value, ok := strings.Cut(line, ":"); ok {
				fields[strings.TrimSpace(name)] = strings.Trim(value, " \t\n\"'")
			}
		}
		return fields
	}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		node := nodes[name]
		fields[name] = strings.TrimSpace(node.Value)
		if len(node.Content) > 0 {
			node.Style = yaml.FlowStyle
			flow, _ := yaml.Marshal(&node) // what was decoded encodes
			fields[name] = strings.TrimSpace(string(flow))
		}
	}
	return fields
}

// writeClean is write for what a model wrote, which may hold a credential.
func (im *importer) writeClean(ctx context.Context, place string, e engine.Entry) {
	if e.Text, _ = redact.Clean(e.Text); strings.TrimSpace(e.Text) != "" {
		im.write(ctx, place, e)
	}
}
