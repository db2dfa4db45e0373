package format

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/ingest/internal/table"
	"github.com/memstone/memstone/internal/record"
)

// jsonList writes a transcript as messages, and anything else as a table.
func (in *Input) jsonList(list items, c census) error {
	if c.slack*2 > c.items {
		return in.slack(list)
	}
	if c.isChat() {
		return in.transcript(list, c.spoken)
	}
	return table.Records(in.w, func(yield func(table.Row) error) error {
		return list(func(it item) error {
			row := table.Row{Place: it.place, Cells: flatten(nil, "", it.value)}
			row.Place.Row = max(row.Place.Row, 1)
			if _, ok := it.value.(object); !ok {
				row.Aside = true
			}
			if it.bad != "" {
				in.w.Warn("line %d is not valid JSON or is truncated, so it is read as text", it.place.FirstLine)
				row.Cells = []table.Cell{{Text: it.bad}}
			}
			if len(row.Cells) == 0 {
				return nil
			}
			return yield(row)
		})
	}, table.Options{})
}

// jsonDocument writes a value as lines of "path: value", but a list of objects in
// it as a table or a transcript.
func (in *Input) jsonDocument(path string, v any) error {
	if o, ok := v.(object); ok {
		for _, key := range slices.Sorted(maps.Keys(o)) {
			if err := in.jsonDocument(joinPath(path, key), o[key]); err != nil {
				return err
			}
		}
		return nil
	}
	if values, _ := v.([]any); slices.ContainsFunc(values, isObject) {
		return in.nestedList(path, values)
	}
	for _, c := range flatten(nil, path, v) {
		if text, ok := v.(string); ok {
			c.Text = text // with its paragraphs
		}
		if err := in.w.Add(doc.Block{Text: strings.TrimPrefix(c.Name+": ", ": ") + c.Text}); err != nil {
			return err
		}
	}
	return nil
}

func (in *Input) nestedList(path string, values []any) error {
	list := func(yield func(item) error) error {
		for i, v := range values {
			if err := yield(item{value: v, place: record.Place{Row: i + 1}}); err != nil {
				return err
			}
		}
		return nil
	}
	var c census
	if err := list(c.add); err != nil {
		return err
	}
	in.w.Enter(1, path)
	defer in.w.Enter(1, "")
	return in.jsonList(list, c)
}

func isObject(v any) bool { _, ok := v.(object); return ok }

// joinPath keeps a path short, since each value below repeats it.
func joinPath(path, key string) string {
	if key = cmp.Or(doc.OneLine(key), "_"); path == "" {
		return key
	}
	return doc.Shorten(path, 200) + "." + key
}

// flatten appends a cell for each value under v, by sorted keys: JSON gives their
// order no meaning, and equal rows must have equal text.
func flatten(cells []table.Cell, path string, v any) []table.Cell {
	c := table.Cell{Name: path}
	switch v := v.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			cells = flatten(cells, joinPath(path, key), v[key])
		}
	case []any:
		var parts []table.Cell
		for i, element := range v {
			parts = flatten(parts, joinPath(path, strconv.Itoa(i+1)), element)
		}
		if slices.ContainsFunc(v, isObject) {
			return append(cells, parts...)
		}
		texts := make([]string, len(parts))
		for i, part := range parts {
			texts[i] = part.Text
		}
		c.Text = strings.Join(texts, ", ")
	case string:
		c.Text = doc.OneLine(v)
	case json.Number:
		c.Text, c.Exact = v.String(), true
	case bool:
		c.Text = strconv.FormatBool(v)
	}
	if c.Text == "" {
		return cells
	}
	return append(cells, c)
}
