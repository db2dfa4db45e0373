package table

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
	"github.com/memstone/memstone/internal/record"
)

// What of a row goes into its metadata. The rest is in its text alone.
const (
	maxFields     = 150
	maxFieldBytes = 200
	maxMetaBytes  = 24 << 10
)

// Records writes rows whose cells are named and clean.
func Records(w *doc.Writer, rows Rows, opts Options) error {
	s := survey{byName: map[string]*column{}}
	fields := 0
	err := rows(func(r Row) error {
		s.add(r)
		if !r.Aside {
			fields += min(len(r.Cells), maxFields)
		}
		return w.Expect(s.rows, fields)
	})
	if err != nil {
		return err
	}
	s.decide(w, opts)
	return rows(func(r Row) error {
		if r.Aside {
			r.Place.Row = 0
			return w.Add(doc.Block{Text: Join(r.Cells), Place: r.Place})
		}
		return w.Add(s.block(w, r))
	})
}

// block writes a row as "Name: value; Name: value". The text holds nothing of the
// file, not even a column that numbers its rows, so that the same row in two
// statements has the same text.
func (s *survey) block(w *doc.Writer, r Row) doc.Block {
	b := doc.Block{Shape: doc.Row, Place: r.Place, OwnDate: s.clock != nil}
	var text []string
	room := maxMetaBytes
	for _, c := range r.Cells {
		col := cmp.Or(s.byName[c.Name], &column{})
		field := col.field(c)
		if t, ok := col.time(c); ok {
			if _, leads := cell.LeadingDate(c.Text); !leads { // what follows a date is kept as it is
				c.Text = cell.FormatTime(t)
			}
			field = record.Field{Key: c.Name, Text: c.Text}
			if col == s.clock {
				b.At = t
			}
		}
		if !col.counter || len(text) == 0 && c == r.Cells[len(r.Cells)-1] {
			text = append(text, c.Name+": "+c.Text)
		}
		if len(c.Name) > maxFieldBytes || len(field.Text) > maxFieldBytes {
			continue
		}
		if room -= len(c.Name) + len(field.Text) + 8; room < 0 || len(b.Meta) == maxFields {
			w.Warn("only the first %d or so columns of a row can be used in filters and sums; the rest are in its text", maxFields)
			continue
		}
		b.Meta = append(b.Meta, field)
	}
	if b.At.After(w.Now.Add(doc.Soon)) {
		b.At = time.Time{}
		w.Note("rows dated in the future are stored without a date, so that recall finds them now")
	}
	b.Text = strings.Join(text, "; ")
	return b
}

func (col *column) field(c Cell) record.Field {
	f := record.Field{Key: c.Name, Text: c.Text}
	if v, ok := col.number(c); ok {
		f.Type, f.Text, f.Number = record.NumberField, "", v
	} else if strings.EqualFold(c.Text, "true") || strings.EqualFold(c.Text, "false") {
		f.Type, f.Text = record.BoolField, strings.ToLower(c.Text)
	}
	return f
}

func (col *column) number(c Cell) (float64, bool) {
	if c.Code {
		return 0, false
	}
	if c.Exact {
		v, err := strconv.ParseFloat(strings.TrimSuffix(c.Text, "%"), 64)
		identifier := math.Abs(v) >= 1<<53 && !strings.ContainsAny(c.Text, ".eE")
		return v, err == nil && !identifier && !math.IsInf(v, 0) && !math.IsNaN(v)
	}
	n, ok := cell.ParseNumber(c.Text)
	return n.Value(col.mark), ok
}

func (col *column) time(c Cell) (time.Time, bool) {
	if !col.isDates() || c.Code {
		return time.Time{}, false
	}
	d, ok := col.date(c)
	if !ok {
		return time.Time{}, false
	}
	return d.Time(col.order)
}
