package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
)

// maxColumns bounds the survey of records that each have names of their own.
const maxColumns = 20_000

// survey is what a first pass over a table learns of its columns.
type survey struct {
	columns []*column
	byName  map[string]*column
	clock   *column // gives a row its date
	rows    int
}

type column struct {
	name     string
	saysDate bool // by its name
	counter  bool // it only numbers the rows
	next     int  // of the counter

	filled, dates, numbers, serials int
	gaps                            int // rows that leave it empty, after it has had a date
	compact                         int // numbers that could be dates such as 20250317
	credits, signed                 int // numbers marked CR, and those with a minus or DR
	orders                          shown[cell.Order]
	marks                           shown[cell.Mark]
	custom                          cell.Order

	// The first cell of each kind, for messages.
	openDate, openNumber, notDate, notNumber example

	order cell.Order
	mark  cell.Mark
}

type example struct{ where, text string }

func (e *example) keep(r Row, c Cell) {
	if e.text == "" {
		*e = example{where(r), doc.Shorten(c.Text, 40)}
	}
}

func (e example) String() string { return fmt.Sprintf("%q in %s", e.text, e.where) }

// shown gathers what cells prove of a convention.
type shown[T comparable] struct {
	value T
	mixed bool
}

func (s *shown[T]) add(v T) {
	var none T
	if v != none {
		s.mixed = s.mixed || s.value != none && s.value != v
		s.value = v
	}
}

// agreed returns the convention if all the proof is for one.
func (s shown[T]) agreed() (v T) {
	if !s.mixed {
		v = s.value
	}
	return v
}

var (
	dateName    = regexp.MustCompile(`(?i)(?:^|[^\pL])(?:date|datum|fecha|дата|timestamp|datetime|ts|created|posted)(?:[^\pL]|$)|(?-i:[a-z]Date|edAt)$|ed_at$|_time$|^time$`)
	counterName = regexp.MustCompile(`(?i)^(?:#|№(?: ?п/п)?|n[or]\.?|row|line)$`)
	compactDate = regexp.MustCompile(`^(?:199\d|20[0-4]\d)(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])$`)
	codeName    = regexp.MustCompile(`(?i)id$|\bno\b|num|code|ref|amount|sum|price|номер|код|сумма|№|#`)
	dateLike    = regexp.MustCompile(`^\d{1,4}[-/.] ?\d\d?[-/.] ?\d{2,4}|^\d\d?/\d\d?$|^\d\d?\.?[- ]\pL{3,10}\.?[- ]\d{2,4}$`)
	birthDate   = regexp.MustCompile(`(?i)birth|born|\bdob\b|рожд|geburt`)
	laterDate   = regexp.MustCompile(`(?i)due|expir|deadline|срок|until`)
)

// namesDate reports whether a column's name says that it holds dates. A long one only mentions them.
func namesDate(name string) bool {
	const mostWords = 6
	return dateName.MatchString(name) && len(strings.Fields(name)) <= mostWords
}

func (s *survey) add(r Row) {
	if r.Aside {
		return
	}
	s.rows++
	for at, name := range r.names {
		if col := s.byName[name]; col != nil && col.dates > 0 && isBlank(r.at(at).Text) {
			col.gaps++
		}
	}
	for _, c := range r.Cells {
		col := s.byName[c.Name]
		if col == nil {
			if len(s.columns) == maxColumns {
				continue
			}
			col = &column{name: c.Name, saysDate: namesDate(c.Name), counter: counterName.MatchString(c.Name)}
			s.columns, s.byName[c.Name] = append(s.columns, col), col
		}
		col.add(r, c)
	}
}

func (col *column) add(r Row, c Cell) {
	if isBlank(c.Text) || c.Code {
		return
	}
	if col.filled++; col.filled == 1 && c.Text != "0" {
		col.next = 1
	}
	col.counter = col.counter && c.Text == strconv.Itoa(col.next)
	col.next++
	n, isNumber := cell.ParseNumber(c.Text)
	if d, ok := col.date(c); ok {
		col.dates++
		col.orders.add(d.Shows())
		col.custom = cmp.Or(col.custom, d.Custom())
		if _, sure := d.Time(0); !sure {
			col.openDate.keep(r, c)
		}
		if isNumber {
			col.serials++
		}
		return
	}
	col.notDate.keep(r, c)
	if compactDate.MatchString(c.Text) {
		col.compact++
	}
	if isNumber && n.Value(0) < 0 {
		col.signed++
	} else if isNumber && strings.HasSuffix(strings.ToUpper(c.Text), "CR") {
		col.credits++
	}
	switch {
	case c.Exact:
		col.numbers++
	case isNumber:
		col.numbers++
		col.marks.add(n.Shows())
		if n.Ambiguous() {
			col.openNumber.keep(r, c)
		}
	case strings.Trim(c.Text, "0123456789") != "": // not a code such as 007
		col.notNumber.keep(r, c)
	}
}

func (col *column) date(c Cell) (cell.Date, bool) {
	if d, ok := cell.ParseDate(c.Text); ok || !col.saysDate {
		return d, ok
	}
	if n, ok := cell.ParseNumber(c.Text); ok {
		return cell.DateOfNumber(n.Value('.'))
	}
	return cell.LeadingDate(c.Text)
}

func (col *column) isDates() bool {
	return col.dates > 0 && col.dates*2 >= col.filled && (col.serials == 0 || col.numbers == 0)
}

// decide settles how each column is read. Its own cells count first, then the
// user's choice, then the table's other columns; what is still open is said.
func (s *survey) decide(w *doc.Writer, opts Options) {
	s.findCompactDates()
	var orders shown[cell.Order]
	var marks shown[cell.Mark]
	for _, col := range s.columns {
		if col.isDates() {
			orders.add(col.orders.agreed())
		} else if col.numbers*2 > col.filled {
			marks.add(col.marks.agreed())
		}
	}
	for _, col := range s.columns {
		if !col.isDates() {
			col.decideNumbers(w, cmp.Or(marks.agreed(), opts.Decimal))
			continue
		}
		col.decideDates(w, orders.agreed())
		if !birthDate.MatchString(col.name) && (s.clock == nil || col.fitness() > s.clock.fitness()) {
			s.clock = col
		}
	}
	s.reportNumbers(w, opts)
	s.reportUndated(w, opts)
}

// reportNumbers speaks of the cells that a sum would leave out or might misread. A table of
// no dates inside a document is seldom added up, and a sum says itself what it has left out,
// so there only a guess is noted.
func (s *survey) reportNumbers(w *doc.Writer, opts Options) {
	const guess = "is ambiguous, and such numbers are read as if a point marks decimals; choose with Options.Decimal point or comma"
	ledger := s.clock != nil || !opts.Headed
	var open example
	for _, col := range s.columns {
		if col.isDates() || col.numbers*2 < col.filled {
			continue
		}
		if ledger && col.numbers > 0 && col.notNumber.text != "" {
			w.Warn("%v is not a number, so sums and comparisons of column %q leave it out", col.notNumber, col.name)
		}
		if col.mark == 0 {
			open = cmp.Or(open, col.openNumber)
		}
	}
	switch {
	case open.text == "":
	case ledger:
		w.Warn("%v %s", open, guess)
	default:
		w.Note("%v %s", open, guess)
	}
}

// findCompactDates takes a column of numbers such as 20250317 for dates, if the table has no
// others and the column's name does not say that they are something else.
func (s *survey) findCompactDates() {
	if slices.ContainsFunc(s.columns, (*column).isDates) {
		return
	}
	for _, col := range s.columns {
		if col.compact > 0 && col.compact == col.filled && !codeName.MatchString(col.name) {
			*col = column{name: col.name, saysDate: true, filled: col.filled, dates: col.filled, serials: col.filled}
			return
		}
	}
}

// reportUndated speaks of the rows that a filter by time will miss.
func (s *survey) reportUndated(w *doc.Writer, opts Options) {
	switch {
	case s.clock != nil && s.clock.notDate.text != "":
		w.Warn("%v is not a date, so that row has none (column %q)", s.clock.notDate, s.clock.name)
	case s.clock != nil && s.clock.gaps > 0:
		w.Warn("column %q is empty in %s, so a filter by time misses them", s.clock.name, doc.Count(s.clock.gaps, "row"))
	case s.clock != nil || s.rows == 0:
	default:
		for _, col := range s.columns {
			if !col.isDates() && col.filled > 0 && (col.saysDate && strings.ContainsAny(col.notDate.text, "0123456789") && !strings.EqualFold(col.name, "time") ||
				col.numbers == 0 && dateLike.MatchString(col.notDate.text)) {
				w.Warn("no row gets a date: %v is not a date in a known spelling (column %q)", col.notDate, col.name)
				return
			}
		}
		if !opts.Headed {
			w.Note("no row gets a date of its own, since no column holds dates")
		}
	}
}

// fitness ranks the columns that could date a row; the first of equals is taken.
func (col *column) fitness() int {
	switch strings.ToLower(col.name) {
	case "date", "дата", "datum", "fecha", "timestamp":
		return 2
	}
	if laterDate.MatchString(col.name) {
		return -1
	}
	if col.saysDate {
		return 1
	}
	return 0
}

func (col *column) decideDates(w *doc.Writer, others cell.Order) {
	if col.serials > 0 {
		w.Note("the numbers in column %q are read as dates", col.name)
	}
	col.order = cmp.Or(col.orders.agreed(), w.Style.Order)
	if col.order == 0 && !col.orders.mixed {
		col.order = cmp.Or(others, col.custom)
	}
	if col.order == 0 && col.openDate.text != "" {
		w.Warn("day and month are ambiguous in column %q (%v), so such rows have no date; choose with Options.DateOrder dmy or mdy",
			col.name, col.openDate)
	}
}

func (col *column) decideNumbers(w *doc.Writer, others cell.Mark) {
	if col.credits > 0 && col.signed == 0 && col.credits < col.numbers {
		w.Warn("column %q marks its credits with CR and leaves its debits unsigned, so a sum of it adds both", col.name)
	}
	col.mark = cmp.Or(col.marks.agreed(), w.Style.Decimal)
	if col.mark == 0 && !col.marks.mixed {
		col.mark = others
	}
}
