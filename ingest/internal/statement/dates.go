package statement

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/memstone/memstone/ingest/internal/cell"
	"github.com/memstone/memstone/ingest/internal/doc"
)

const day = 24 * time.Hour

// trust is how surely a date in the text is the document's own.
type trust uint8

const (
	mentioned trust = iota
	alone           // it stands by itself near the top of the first page
	labelled        // "Date:", "от"
	closing         // "Statement date"
	period          // it ends a span of dates
)

// stated is a date with its year that is written outside the rows.
type stated struct {
	date  cell.Date
	from  *token // the start of its period, if it has one
	trust trust
	page  int
}

var (
	closingDate = anyOf(`(?:statement|closing|billing|ending|cycle)_(?:\pL+_)?date:?$ (?:period|cycle)_end*:?$ as_(?:of|at):?$ дата_(?:выписки|формирования)`)
	anyDate     = anyOf(`date:?$ dated:?$ date_of_issue:?$ issued(?:_on)?:?$ дата:?$ ^от$ №.+_от$ datum:?$`)
	otherDate   = anyOf(`due next previous last birth expir* until open* effective рожден* открыт* договор*`)
	through     = regexp.MustCompile(`(?i)^(?:[-–—]|to|through|thru|until|по|до|bis|au|al)$`)
	joinedDates = regexp.MustCompile(`^(\d\d?[/.]\d\d?[/.]\d{2,4})[-–](\d\d?[/.]\d\d?[/.]\d{2,4})$`)
)

// statedDates lists the full dates of a page that are in no row.
func statedDates(page []line, number int) []stated {
	var dates []stated
	for n, l := range page {
		for i, t := range l {
			if s, ok := statedAt(l, i); ok && !t.words[0].Taken {
				s.page = number
				if s.trust == mentioned {
					s.trust = trustOf(page, n, i, number)
				}
				dates = append(dates, s)
			}
		}
	}
	return dates
}

func statedAt(l line, i int) (stated, bool) {
	t := l[i]
	if m := joinedDates.FindStringSubmatch(t.words[0].Text); m != nil {
		from, _, okFrom := parseDate(m[1])
		to, _, okTo := parseDate(m[2])
		return stated{date: to, from: &token{date: from}, trust: period}, okFrom && okTo
	}
	if t.kind != dateKind || t.yearless {
		// A date with a full stop after it, or a month with its year.
		text := strings.Trim(t.words.Text(), "().,;")
		if i+1 < len(l) && cell.IsMonth(text) && len(strings.Trim(l[i+1].words.Text(), ".,)")) == 4 {
			text = "28 " + text + " " + strings.Trim(l[i+1].words.Text(), ".,)")
			date, yearless, ok := parseDate(text)
			return stated{date: date}, ok && !yearless
		}
		date, yearless, ok := parseDate(text)
		return stated{date: date}, ok && !yearless
	}
	s := stated{date: t.date}
	if i > 1 && l[i-2].kind == dateKind && through.MatchString(l[i-1].words.Text()) {
		s.from = l[i-2]
		s.trust = period
	}
	return s, true
}

// trustOf reads the label of token i of line n: the words before it, or the cell above it.
func trustOf(page []line, n, i, pageNumber int) trust {
	l, t := page[n], page[n][i]
	if t.kind != dateKind {
		return mentioned
	}
	var labels []string
	if before := l[:i].cells(); len(before) > 0 {
		labels = append(labels, before[len(before)-1].text())
	}
	if n > 0 && t.starts && step(page[n-1], l) < 2.5 {
		for _, c := range page[n-1].cells() {
			if c[0].left() < t.right() && c[len(c)-1].right() > t.left() {
				labels = append(labels, c.text())
			}
		}
	}
	for _, label := range labels {
		switch {
		case otherDate.MatchString(label):
			return mentioned
		case closingDate.MatchString(label):
			return closing
		case anyDate.MatchString(label):
			return labelled
		}
	}
	if pageNumber == 0 && n < 15 && (t.starts && t.ends || len(l) <= 4) {
		return alone
	}
	return mentioned
}

// calendar gives the rows their dates.
type calendar struct {
	w       *doc.Writer
	stated  []stated
	created time.Time // the file's, as a last resort
	order   cell.Order
}

// settleOrder decides between day and month: by what any date of the document proves, by
// the user's choice, and then by which keeps the rows nearer to one another and to the
// statement's own date.
func (c *calendar) settleOrder(rows []*row) {
	votes := map[cell.Order]int{}
	var open *token
	for _, r := range rows {
		for i := range r.table.columns {
			if v := r.value(i); v != nil && v.kind == dateKind {
				votes[v.date.Shows()] += 100
			}
		}
		if _, sure := r.date.date.Time(0); !sure {
			open = r.date
		}
	}
	for _, s := range c.stated {
		votes[s.date.Shows()]++
	}
	switch dayFirst, monthFirst := votes[cell.DayFirst], votes[cell.MonthFirst]; {
	case dayFirst > monthFirst:
		c.order = cell.DayFirst
	case monthFirst > dayFirst:
		c.order = cell.MonthFirst
	case c.w.Style.Order != 0:
		c.order = c.w.Style.Order
	case open == nil: // only the statement's own date can be in doubt, and the rows are near it
		switch dayFirst, monthFirst := c.spread(rows, cell.DayFirst), c.spread(rows, cell.MonthFirst); {
		case dayFirst*2 < monthFirst:
			c.order = cell.DayFirst
		case monthFirst*2 < dayFirst:
			c.order = cell.MonthFirst
		}
	case open.date.Custom() != 0:
		c.order = open.date.Custom()
	default:
		c.guessOrder(rows, open)
	}
}

func (c *calendar) guessOrder(rows []*row, example *token) {
	dayFirst, monthFirst := c.spread(rows, cell.DayFirst), c.spread(rows, cell.MonthFirst)
	const doubt = "day and month are ambiguous in %q, so %s; choose with Options.DateOrder dmy or mdy"
	switch {
	case dayFirst*2 < monthFirst:
		c.order = cell.DayFirst
		c.w.Warn(doubt, example.words.Text(), "the day is taken to be first, which keeps the dates together")
	case monthFirst*2 < dayFirst:
		c.order = cell.MonthFirst
		c.w.Warn(doubt, example.words.Text(), "the month is taken to be first, which keeps the dates together")
	default:
		c.w.Warn(doubt, example.words.Text(), "such rows have no date")
	}
}

// spread is the time from the earliest to the latest of the rows and the statement's own date.
func (c calendar) spread(rows []*row, order cell.Order) time.Duration {
	c.order = order
	from, to, _ := c.periodOf(0, rows)
	var times []time.Time
	if best, ok := c.best(0); ok && best.trust >= closing {
		times = append(times, to)
	}
	for _, r := range rows {
		times = append(times, c.time(r.date, from, to))
	}
	return slices.MaxFunc(times, time.Time.Compare).Sub(slices.MinFunc(times, time.Time.Compare))
}

// best returns the most trusted date for a page. A file may join many statements, so
// among those that close one, it is the first on the nearest page up to this one.
func (c *calendar) best(page int) (stated, bool) {
	if len(c.stated) == 0 {
		return stated{}, false
	}
	rank := func(s stated) int {
		if s.trust >= closing && s.page <= page {
			return (s.page+1)*10 + int(s.trust)
		}
		return int(s.trust)
	}
	return slices.MaxFunc(c.stated, func(a, b stated) int { return cmp.Compare(rank(a), rank(b)) }), true
}

// usualPeriod is how far a statement is taken to reach back if it does not say.
const usualPeriod = 95 * day

// periodOf returns the days that the rows of a page are expected in, and whether the
// document states them.
func (c *calendar) periodOf(page int, rows []*row) (from, to time.Time, isStated bool) {
	order := cmp.Or(c.order, cell.DayFirst)
	best, ok := c.best(page)
	if !ok {
		return c.created.Add(-300 * day), c.created, false
	}
	to, _ = best.date.Time(order)
	if best.trust < closing {
		// Any date may be the statement's, so take the one that the rows come closest to.
		least := time.Duration(math.MaxInt64)
		for _, s := range c.stated[:min(len(c.stated), 50)] {
			end, _ := s.date.Time(order)
			if d := c.distance(rows[:min(len(rows), 50)], end); d < least {
				least, to = d, end
			}
		}
	}
	from = to.Add(-usualPeriod)
	if best.from != nil {
		from = c.time(best.from, to.AddDate(-1, 0, 1), to)
	}
	return from, to, true
}

func (c *calendar) distance(rows []*row, end time.Time) (sum time.Duration) {
	for _, r := range rows {
		if r.date.yearless {
			sum += c.time(r.date, end.Add(-usualPeriod), end).Sub(end).Abs()
		}
	}
	return sum
}

// time reads a date. One without a year takes the year that puts it nearest to the period.
func (c *calendar) time(date *token, from, to time.Time) time.Time {
	t, ok := date.date.Time(c.order)
	if !ok || !date.yearless {
		return t
	}
	var best time.Time
	least := time.Duration(math.MaxInt64)
	for year := to.Year() + 1; year >= to.Year()-1; year-- {
		candidate := time.Date(year, t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
		// A statement lists what happened long before it more often than what comes after.
		if d := max(from.Sub(candidate), 4*candidate.Sub(to), 0); d < least && candidate.Day() == t.Day() {
			least, best = d, candidate
		}
	}
	return best
}

// date gives each row its time.
func (c *calendar) date(rows []*row) {
	c.settleOrder(rows)
	var from, to time.Time
	var isStated bool
	// A year under only a few of the dates heads the rows below it.
	yearless := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !r.date.yearless || r.undated })
	withYear := slices.DeleteFunc(slices.Clone(yearless), func(r *row) bool { return r.wrappedYear() == 0 })
	yearsWrap := len(withYear)*4 >= len(yearless)*3
	for i, r := range rows {
		if i == 0 || r.table.page != rows[i-1].table.page {
			from, to, isStated = c.periodOf(r.table.page, rows)
		}
		if year := r.wrappedYear(); year != 0 && yearsWrap {
			first := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
			r.at = c.time(r.date, first, first.AddDate(1, 0, -1))
			continue
		}
		// Interest and fees that a statement does not date are charged as it closes.
		if best, _ := c.best(r.table.page); r.undated && r.doubtful && best.trust >= closing && chargeLabel.MatchString(r.label()) {
			r.at = to
			continue
		}
		switch {
		case !r.date.yearless || isStated:
		case to.IsZero():
			c.w.Warn("the statement states no year, so its rows have no date; put a date in the file's name")
			continue
		default:
			c.w.Warn("the statement states no year, so its rows are dated by the file (%s)", to.Format(time.DateOnly))
		}
		r.at = c.time(r.date, from, to)
	}
}

// wrappedYear returns the year that stands under the row's date, or 0.
func (r *row) wrappedYear() int {
	for _, e := range r.entries {
		if e.year >= 1970 && e.year < 2100 {
			return e.year
		}
	}
	return 0
}

// own returns the date that the document gives as its own, or the zero time.
func (c *calendar) own() time.Time {
	best, ok := c.best(0)
	if !ok || best.trust == mentioned || best.page > 0 {
		return time.Time{}
	}
	t, _ := best.date.Time(cmp.Or(c.order, c.w.Style.Order, best.date.Custom()))
	return t
}
