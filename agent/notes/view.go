package notes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/memstone/memstone/engine"
	"github.com/memstone/memstone/internal/fault"
)

const (
	maxLines = 999_999
	// maxView is in characters. The model is told that a longer view is cut.
	maxView = 16_000
)

func (h *Handler) view(ctx context.Context, c Command) (string, error) {
	path, err := canonical("path", c.Path)
	if err != nil {
		return "", err
	}
	m, err := h.file(ctx, path)
	if err != nil {
		return "", err
	}
	if m.ID != "" && path != root {
		return viewFile(m, c.ViewRange)
	}
	files, err := h.tree(ctx, path)
	if err == nil && len(files) == 0 && path != root {
		err = fault.New(engine.ErrNotFound, "The path %s does not exist. Please provide a valid path.", path)
	}
	return viewDirectory(path, files), err
}

func viewFile(m engine.Memory, lineRange []int) (string, error) {
	lines := strings.Split(m.Text, "\n")
	if len(lines) > maxLines {
		return "", fault.Invalid("File %s exceeds maximum line limit of 999,999 lines.", m.Key)
	}
	first, last := 1, len(lines)
	if len(lineRange) == 2 {
		if first = max(lineRange[0], 1); lineRange[1] != -1 {
			last = min(lineRange[1], last)
		}
	}
	if first > last || len(lineRange) != 0 && len(lineRange) != 2 {
		return "", fault.Invalid("Error: Invalid `view_range` parameter. It should be [first, last] within the lines of the file: [1, %d]", len(lines))
	}
	return "Here's the content of " + m.Key + " with line numbers:\n" + excerpt(m.Source, lines, first, last), nil
}

// excerpt numbers some lines, which count from 1, as far as a view holds them.
func excerpt(source engine.Source, lines []string, first, last int) string {
	var shown []string
	notice := ""
	for n, left := first, maxView; n <= last && notice == ""; n++ {
		line := fmt.Sprintf("%6d\t%s", n, lines[n-1])
		switch left -= utf8.RuneCountInString(line) + 1; {
		case left >= 0:
			shown = append(shown, line)
		case n == first:
			shown, notice = append(shown, fmt.Sprintf("%.*s", maxView, line)), fmt.Sprintf("\n(Line %d of %d is too long to show whole.)", n, len(lines))
		default:
			notice = fmt.Sprintf("\n(The view is cut. Use view_range [%d, %d] for the rest.)", n, last)
		}
	}
	text := strings.Join(shown, "\n")
	if source == engine.SourceExternal {
		text = engine.Memory{Text: text, Source: source, Status: engine.StatusCurrent, Undated: true}.Render()
	}
	return text + notice
}

func viewDirectory(path string, files []engine.Memory) string {
	sizes := map[string]int{path: 0}
	for _, m := range files {
		sizes[path] += len(m.Text)
		segments := strings.Split(strings.TrimPrefix(m.Key, path+"/"), "/")
		for depth, name := range segments[:min(len(segments), 2)] {
			if name == "" || name[0] == '.' || name == "node_modules" || m.Key == path {
				break
			}
			entry := path + "/" + strings.Join(segments[:depth+1], "/")
			if depth+1 < len(segments) {
				entry += "/"
			}
			sizes[entry] += len(m.Text)
		}
	}
	var b strings.Builder
	b.WriteString("Here're the files and directories up to 2 levels deep in " + path + ", excluding hidden items and node_modules:")
	byName := func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) }
	for i, entry := range slices.SortedFunc(maps.Keys(sizes), byName) {
		if b.Len() > maxView {
			fmt.Fprintf(&b, "\n(The view is cut: %d more entries.)", len(sizes)-i)
			break
		}
		b.WriteString("\n" + size(sizes[entry]) + "\t" + entry)
	}
	return b.String()
}

func size(bytes int) string {
	n, unit := float64(bytes), 0
	for ; n >= 1024 && unit < 3; unit++ {
		n /= 1024
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0") + "BKMG"[unit:unit+1]
}
